from typing import Self, final

import numpy as np
from numpy.typing import NDArray

from _fimcore.base.workspace import Workspace
from _fimcore.report.reporter import Judge

@final
class KinshipJudge(Judge):
    def __new__(
        cls,
        workspace: Workspace,
        names: NDArray[np.int32],
        offsets: NDArray[np.int64],
        barred: NDArray[np.int32],
    ) -> Self: ...
