from typing import Any, Self, final

from typing_extensions import disjoint_base

from _fimcore.base.control import Control
from _fimcore.judges.condenser import Condenser
from _fimcore.report.depth_first import DepthFirst
from _fimcore.report.reporter import Reporter

@final
class Root:
    def __new__(
        cls, control: Control, problem: Any, rows: Any, max_packed: int, max_tabled: int
    ) -> Self: ...
    def list_occurrences(self) -> None: ...

@disjoint_base
class Divide(DepthFirst):
    def __new__(cls, reporter: Reporter, root: Root, condenser: Condenser | None) -> Self: ...
