from typing import Self, final

from _fimcore.base.workspace import Workspace

@final
class Machine:
    def __new__(cls, workspace: Workspace, max_packed: int, max_tabled: int) -> Self: ...
