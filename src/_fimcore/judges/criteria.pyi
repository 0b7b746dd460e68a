from typing import Any, Self, final

import numpy as np
from numpy.typing import NDArray

from _fimcore.base.workspace import Workspace
from _fimcore.data.covers import Covers
from _fimcore.report.reporter import Judge

@final
class SizeJudge(Judge):
    def __new__(cls, needed: NDArray[np.int64], min_size: int) -> Self: ...

@final
class Carrier:
    def __new__(cls, workspace: Workspace, covers: Covers, n_items: int) -> Self: ...
    def extents(
        self,
        codes: NDArray[Any],
        offsets: NDArray[np.int64],
        item_of: NDArray[np.int32],
        extents: NDArray[np.int64],
    ) -> None: ...

@final
class JaccardJudge(Judge):
    def __new__(
        cls,
        workspace: Workspace,
        covers: Covers,
        data_codes: NDArray[np.int32],
        counts: NDArray[np.int64],
        min_jaccard: float,
    ) -> Self: ...
