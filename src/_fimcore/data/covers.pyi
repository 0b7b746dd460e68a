from typing import Self, final

import numpy as np
from numpy.typing import NDArray

from _fimcore.base.control import Control

@final
class Covers:
    def __new__(
        cls,
        control: Control,
        offsets: NDArray[np.int64],
        codes: NDArray[np.int32],
        weights: NDArray[np.int32] | None,
        lengths: NDArray[np.int64],
    ) -> Self: ...
    @property
    def n_rows(self) -> int: ...
    @property
    def n_items(self) -> int: ...
