from typing import Any, Self, final

from _fimcore.base.workspace import Workspace
from _fimcore.data.covers import Covers
from _fimcore.report.reporter import Judge

@final
class Condenser(Judge):
    def __new__(cls, workspace: Workspace, problem: Any, rows: Any, covers: Covers) -> Self: ...
    @property
    def maximal(self) -> bool: ...
