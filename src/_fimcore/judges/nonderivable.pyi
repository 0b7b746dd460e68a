from typing import Any, Self, final

import numpy as np
from numpy.typing import NDArray

from _fimcore.base.workspace import Workspace
from _fimcore.data.covers import Covers
from _fimcore.judges.hereditary import Hereditary
from _fimcore.report.reporter import Sink

@final
class NonderivableJudge(Hereditary):
    def __new__(
        cls, workspace: Workspace, covers: Covers, data_codes: NDArray[np.int32], minimal: bool
    ) -> Self: ...

@final
class Closer(Sink):
    def __new__(
        cls, workspace: Workspace, covers: Covers, problem: Any, searched: Any, sink: Sink
    ) -> Self: ...
    def open(self) -> Sink: ...
