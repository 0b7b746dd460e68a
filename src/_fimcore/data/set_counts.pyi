from typing import Any

import numpy as np
from numpy.typing import NDArray

from _fimcore.base.workspace import Workspace
from _fimcore.data.covers import Covers

def count_sets(
    workspace: Workspace,
    covers: Covers,
    codes: NDArray[Any],
    offsets: NDArray[np.int64],
    item_of: NDArray[np.int32],
    counts: NDArray[np.int64],
) -> None: ...
