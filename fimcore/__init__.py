"""Fast, exact frequent itemset mining and association rules."""

import importlib
from typing import TYPE_CHECKING

from fimcore.errors import FimcoreError, InputError, LimitExceeded
from fimcore.io import read
from fimcore.miners.table import algorithms
from fimcore.mining import count, mine, stream
from fimcore.results import Itemsets, Spectrum
from fimcore.transactions import Transactions

__all__ = [
    "FimcoreError",
    "InputError",
    "Itemsets",
    "LimitExceeded",
    "Profile",
    "Rules",
    "Spectrum",
    "Transactions",
    "algorithms",
    "count",
    "generate",
    "generate_text",
    "load",
    "mine",
    "profile",
    "read",
    "rules",
    "stream",
    "support",
]

# Modules that few calls need are imported when they are first used.
_LAZY_MODULES = (
    "chance",
    "condensed",
    "criteria",
    "imperfect",
    "items",
    "mlxtend",
    "spark",
    "summaries",
)
_LAZY_NAMES = {
    "Profile": "results.profile",
    "Rules": "results.rules",
    "generate": "quest",
    "generate_text": "quest",
    "load": "results.loading",
    "profile": "mining.profiling",
    "rules": "rule_mining",
    "support": "supports",
}

if TYPE_CHECKING:
    from fimcore import chance as chance
    from fimcore import condensed as condensed
    from fimcore import criteria as criteria
    from fimcore import imperfect as imperfect
    from fimcore import items as items
    from fimcore import mlxtend as mlxtend
    from fimcore import spark as spark
    from fimcore import summaries as summaries
    from fimcore.mining.profiling import profile
    from fimcore.quest import generate, generate_text
    from fimcore.results.loading import load
    from fimcore.results.profile import Profile
    from fimcore.results.rules import Rules
    from fimcore.rule_mining import rules
    from fimcore.supports import support
else:

    def __getattr__(name: str) -> object:
        if name in _LAZY_NAMES:
            return getattr(importlib.import_module(f"fimcore.{_LAZY_NAMES[name]}"), name)
        if name not in _LAZY_MODULES:
            raise AttributeError(f"module 'fimcore' has no attribute {name!r}")
        return importlib.import_module(f"fimcore.{name}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *_LAZY_MODULES, *_LAZY_NAMES})
