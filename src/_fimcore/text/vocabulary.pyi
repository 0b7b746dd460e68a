from typing import Any, final

import numpy as np
from numpy.typing import NDArray

from _fimcore.base.control import Control

@final
class Vocabulary:
    def __new__(cls, control: Control) -> Vocabulary: ...
    def add(
        self, text: Any, starts: NDArray[Any], stops: NDArray[Any], codes: NDArray[np.int32]
    ) -> None: ...
    def contents(self) -> tuple[NDArray[np.uint8], NDArray[np.int64]]: ...
    def texts(self) -> list[str]: ...
