from typing import Self, final

from _fimcore.base.workspace import Workspace

@final
class Projector:
    def __new__(cls, workspace: Workspace, n_items: int) -> Self: ...
