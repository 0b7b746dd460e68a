from typing import Any, Self, TypeAlias

from typing_extensions import disjoint_base

from _fimcore.report.reporter import Reporter

_Task: TypeAlias = tuple[tuple[int, ...], int, int]

WHOLE_TREE: _Task

@disjoint_base
class DepthFirst:
    def __new__(cls, reporter: Reporter, *args: Any, **kwargs: Any) -> Self: ...
    @property
    def reporter(self) -> Reporter: ...
    @property
    def share_done(self) -> float: ...
    @property
    def work(self) -> int: ...
    def run(self, task: _Task, budget: int, patience: int) -> _Task | None: ...
    def split(self, task: _Task, horizon: float) -> list[_Task]: ...
