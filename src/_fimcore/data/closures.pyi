from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from typing_extensions import disjoint_base

from _fimcore.base.workspace import Workspace
from _fimcore.data.covers import Covers

@disjoint_base
class Closures:
    def __new__(cls, workspace: Workspace, covers: Covers, data: Any) -> Self: ...
    def of_sets(
        self,
        codes: NDArray[Any],
        offsets: NDArray[np.int64],
        item_of: NDArray[np.int32],
    ) -> tuple[NDArray[np.int32], NDArray[np.int64]]: ...
