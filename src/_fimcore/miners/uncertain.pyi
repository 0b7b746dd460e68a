from typing import Any, Self, final

import numpy as np
from numpy.typing import NDArray

from _fimcore.base.control import Control
from _fimcore.base.t_norms import TNorm
from _fimcore.base.workspace import Workspace
from _fimcore.report.depth_first import DepthFirst
from _fimcore.report.reporter import Reporter

@final
class Projector:
    def __new__(
        cls, workspace: Workspace, n_items: int, min_rows: int, min_score: float, t_norm: TNorm
    ) -> Self: ...

@final
class Root:
    def __new__(
        cls,
        control: Control,
        data: Any,
        probabilities: NDArray[np.float64],
        ranks: NDArray[np.int32],
        n_items: int,
        min_rows: int,
        min_score: float,
        t_norm: TNorm,
    ) -> Self: ...

@final
class Expectation(DepthFirst):
    def __new__(cls, reporter: Reporter, root: Root) -> Self: ...
