from collections.abc import Callable
from typing import Any, Self, final

import numpy as np
from numpy.typing import NDArray

from _fimcore.base.control import Control

@final
class Merger:
    def __new__(
        cls,
        control: Control,
        n_words: int,
        n_items: int,
        n_buckets: int,
        flush: Callable[
            [NDArray[np.int64], NDArray[np.int64], NDArray[np.int32], NDArray[np.int32]], None
        ],
    ) -> Self: ...
    def add(self, rows: Any) -> None: ...
    def project(
        self, rows: Any, partners: NDArray[np.uint64], whole_rows: bool, intersects: bool
    ) -> None: ...
    def finish(self) -> None: ...

def count_pairs(control: Control, rows: Any, n_paired: int, pairs: NDArray[np.int32]) -> None: ...
