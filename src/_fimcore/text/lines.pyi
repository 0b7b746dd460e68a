from typing import Any, final

import numpy as np
from numpy.typing import NDArray

from _fimcore.base.workspace import Workspace

@final
class Tokens:
    def __new__(cls, text: bytes, starts: NDArray[Any], separator_size: int) -> Tokens: ...

def format_lines(
    workspace: Workspace, n_rows: int, fields: list[tuple[Any, ...]], ending: bytes
) -> NDArray[np.uint8]: ...
