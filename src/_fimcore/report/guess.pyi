import numpy as np
from numpy.typing import NDArray

from _fimcore.base.workspace import Workspace

def likely_count(
    workspace: Workspace,
    counts: NDArray[np.int32],
    total: int,
    n_sets: int,
    min_size: int,
    max_size: int,
) -> int: ...
