"""What makes any miner find non-derivable sets, or their closures."""

import dataclasses
from collections.abc import Iterable

import numpy as np

from _fimcore.base.workspace import Workspace
from _fimcore.judges.nonderivable import Closer, NonderivableJudge
from _fimcore.report.reporter import Judge, Perfect, Reporter, Sink
from fimcore.options import Search
from fimcore.problem import MakeJudge, Problem
from fimcore.run import Run
from fimcore.transactions import Transactions
from fimcore.transactions.covers import covers_of_codes


def nonderivable_judges(problem: Problem, run: Run) -> MakeJudge:
    """For a problem that branches on perfect extensions."""
    codes = problem.data_codes
    covers = covers_of_codes(run, problem.data, codes)
    return lambda workspace: NonderivableJudge(workspace, covers, codes, False)


class Closures(Problem):
    """The closed non-derivable sets. Miners look for non-derivable generators instead."""

    def __init__(self, data: Transactions, search: Search, run: Run) -> None:
        super().__init__(data, search, run, Perfect.BRANCH)
        self._covers = covers = covers_of_codes(run, data, self.data_codes)
        # A closure may reach a size, or hold an included item, where its generator does not.
        min_count = search.threshold(data.n_transactions)
        others = np.setdiff1d(np.flatnonzero(data.item_counts >= min_count), self.data_codes)
        relaxed = dataclasses.replace(
            search, min_size=1, include=None, exclude=[data.labels[code] for code in others]
        )
        self._generators = Problem(data, relaxed, run, Perfect.BRANCH)
        codes = self._generators.data_codes
        self._generators.judges.append(lambda space: NonderivableJudge(space, covers, codes, True))

    def for_miners(self) -> Problem:
        return self._generators

    def reporter(self, workspace: Workspace, sink: Sink, judges: Iterable[Judge]) -> Reporter:
        closer = Closer(workspace, self._covers, self, self._generators, sink)
        return self._generators.reporter(workspace, closer, judges)
