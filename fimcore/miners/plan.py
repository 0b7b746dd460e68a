"""What an algorithm is, and what it hands to the scheduler."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from _fimcore.report.depth_first import DepthFirst
from _fimcore.report.reporter import Reporter
from fimcore.options import KINDS
from fimcore.problem import Problem
from fimcore.run import Run


@dataclass(eq=False, repr=False)
class Plan:
    """A prepared search."""

    #: Makes one thread's miner. What the threads share has been built already.
    make_miner: Callable[[Reporter], DepthFirst]
    #: Goes into the result's `stats`.
    stats: dict[str, Any] = field(default_factory=dict)
    #: False if one thread must take all branches in order.
    parallel: bool = True


@dataclass(frozen=True)
class Algorithm:
    """One row of `fimcore.algorithms()`."""

    name: str
    #: What it is good for.
    summary: str
    #: May add to the problem's judges, and change how it treats perfect extensions.
    prepare: Callable[[Problem, Run], Plan] = field(repr=False)
    kinds: tuple[str, ...] = KINDS
