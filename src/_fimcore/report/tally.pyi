from typing import final

import numpy as np
from numpy.typing import NDArray

from _fimcore.base.control import Control
from _fimcore.report.reporter import Sink

@final
class Tally(Sink):
    def __new__(cls, control: Control, min_count: int, max_count: int, room: int) -> Tally: ...
    @property
    def n_found(self) -> int: ...
    @property
    def oversized(self) -> dict[tuple[int, int, int], int]: ...
    def absorb(self, other: Tally) -> None: ...
    def columns(
        self, min_size: int, max_size: int
    ) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.int64]]: ...
