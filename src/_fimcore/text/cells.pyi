import numpy as np
from numpy.typing import NDArray

from _fimcore.base.workspace import Workspace

def split_lines(
    workspace: Workspace, text: bytes, separator: int, quote: int
) -> tuple[NDArray[np.uint8], NDArray[np.int32], NDArray[np.int32]] | None: ...
