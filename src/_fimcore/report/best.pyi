from typing import final

import numpy as np
from numpy.typing import NDArray

from _fimcore.base.workspace import Workspace
from _fimcore.report.ranking import Ranking
from _fimcore.report.reporter import Judge, Sink

@final
class Best(Sink):
    def __new__(
        cls,
        workspace: Workspace,
        k: int,
        min_count: int,
        code_of: NDArray[np.int32],
        bar: NDArray[np.int32],
    ) -> Best: ...
    @property
    def n_sets(self) -> int: ...
    def ranked(self, others: list[Best]) -> Ranking: ...

@final
class Contender(Judge):
    def __new__(cls, best: Best) -> Contender: ...
