"""A few patterns that stand for many, and patterns as features."""

import importlib
from typing import TYPE_CHECKING

from fimcore.summaries.compression import code_table, encode
from fimcore.summaries.greedy import chosen_few, tiling
from fimcore.summaries.matrices import features

__all__ = ["chosen_few", "code_table", "encode", "features", "tiling"]

if TYPE_CHECKING:
    from fimcore.summaries import estimator as estimator
else:

    def __getattr__(name: str) -> object:
        # Imported when first used, since it needs scikit-learn.
        if name != "estimator":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return importlib.import_module(f"{__name__}.{name}")
