from typing import final

import numpy as np
from numpy.typing import NDArray

from _fimcore.base.workspace import Workspace
from _fimcore.data.covers import Covers
from _fimcore.judges.hereditary import Hereditary

@final
class GeneratorJudge(Hereditary):
    def __new__(
        cls,
        workspace: Workspace,
        covers: Covers,
        data_codes: NDArray[np.int32],
        n_unsifted: int,
        n_trusted: int,
    ) -> GeneratorJudge: ...
