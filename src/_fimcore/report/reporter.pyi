from collections.abc import Iterable
from enum import IntEnum
from typing import Any, final

from typing_extensions import disjoint_base

from _fimcore.base.workspace import Workspace

class Perfect(IntEnum):
    FOLD = 0
    JOIN = 1
    DROP = 2
    BRANCH = 3

@disjoint_base
class Sink:
    def open(self) -> Sink: ...

@disjoint_base
class Judge: ...

@final
class Both(Judge):
    def __new__(cls, first: Judge, second: Judge) -> Both: ...

@final
class Reporter:
    def __new__(
        cls, workspace: Workspace, problem: Any, sink: Sink, judges: Iterable[Judge]
    ) -> Reporter: ...
    @property
    def workspace(self) -> Workspace: ...
    @property
    def sink(self) -> Sink: ...
    @property
    def perfect(self) -> Perfect: ...
    @property
    def min_count(self) -> int: ...
    @property
    def total(self) -> int: ...
