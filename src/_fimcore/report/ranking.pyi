from typing import final

import numpy as np
from numpy.typing import NDArray

from _fimcore.base.workspace import Workspace

@final
class Ranking:
    def __new__(cls, workspace: Workspace, k: int, code_of: NDArray[np.int32]) -> Ranking: ...
    def absorb(self, other: Ranking) -> None: ...
    def take(
        self, is_used: NDArray[np.uint8]
    ) -> tuple[NDArray[np.int32], NDArray[np.int64], NDArray[np.int64]]: ...
