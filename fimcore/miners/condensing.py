"""Closed and maximal sets from a miner that finds all frequent sets."""

import weakref
from collections.abc import Callable

from _fimcore.base.workspace import Workspace
from _fimcore.data import intake
from _fimcore.data.covers import Covers
from _fimcore.judges.condenser import Condenser
from fimcore.problem import Problem, RankedRows
from fimcore.run import Run


def condenser_for(problem: Problem, run: Run, rows: RankedRows) -> Callable[[Workspace], Condenser]:
    """Makes one thread's judge of `problem.target`, which is "closed" or "maximal"."""
    lengths = intake.count_items(run, rows.offsets, rows.items, None, rows.n_items)
    covers = Covers(run, rows.offsets, rows.items, rows.weights, lengths)
    return lambda workspace: Condenser(workspace, problem, rows, covers)


def add_condenser(problem: Problem, run: Run) -> None:
    """Withhold the sets that are not of `problem.target`, unless that is "all".

    The miner may report its sets in any order, and may join perfect extensions or branch on them.
    """
    if problem.target != "all":
        problem.judges.append(condenser_for(weakref.proxy(problem), run, problem.ranked_rows(run)))
