from typing import Any, final

import numpy as np
from numpy.typing import NDArray

from _fimcore.base.control import Control
from _fimcore.base.workspace import Workspace

@final
class RowMasks:
    def __new__(cls, control: Control, problem: Any) -> RowMasks: ...
    def sample_overlap(self, control: Control, n_samples: int) -> float: ...

def shortest_first(
    workspace: Workspace,
    offsets: NDArray[np.int64],
    codes: NDArray[np.int32],
    ranks: NDArray[np.int32],
) -> NDArray[np.intp]: ...
