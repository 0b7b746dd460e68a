"""One search, ready to run into any kind of sink."""

import math
from collections.abc import Callable, Generator
from typing import Any, Self, TypeVar

from _fimcore.base.workspace import Workspace
from _fimcore.report.depth_first import DepthFirst
from _fimcore.report.reporter import Judge, Perfect, Sink
from fimcore.miners import table
from fimcore.miners.plan import Algorithm
from fimcore.options import Search
from fimcore.parallel.scheduler import Scheduler
from fimcore.problem import Part, Problem
from fimcore.results import Origin
from fimcore.run import Run
from fimcore.transactions import Transactions

Piece = TypeVar("Piece")
AnySink = TypeVar("AnySink", bound=Sink)

_PERFECT_BY_KIND = {"generators": Perfect.DROP, "nonderivable": Perfect.BRANCH}


def _problem_for(data: Transactions, search: Search, run: Run, part: Part | None) -> Problem:
    """The problem, with the judges that its kind needs."""
    if search.kind == "closed-nonderivable":
        from fimcore.mining.nonderivable import Closures

        return Closures(data, search, run)
    perfect = _PERFECT_BY_KIND.get(search.kind)
    if search.criterion is not None and search.kind == "all":
        perfect = Perfect.BRANCH
    problem = Problem(data, search, run, perfect, part)
    if search.criterion is not None:
        problem.judges.append(search.criterion(problem, run))
    if search.kind == "generators":
        from fimcore.mining.generators import generator_judges

        problem.judges.append(generator_judges(problem, run))
    elif search.kind == "nonderivable":
        from fimcore.mining.nonderivable import nonderivable_judges

        problem.judges.append(nonderivable_judges(problem, run))
    return problem


class Job:
    def __init__(self, problem: Problem, run: Run, algorithm: Algorithm) -> None:
        self.problem = problem
        self.run = run
        self.threads = run.threads
        with run.phase("preparing"):
            self._plan = algorithm.prepare(problem.for_miners(), run)
        self._stats: dict[str, Any] = {"algorithm": algorithm.name, **self._plan.stats}

    @classmethod
    def of(cls, data: Transactions, search: Search, run: Run, part: Part | None = None) -> Self:
        with run.phase("preparing"):
            problem = _problem_for(data, search, run, part)
        return cls(problem, run, table.find(search.algorithm, search.kind))

    def search(
        self,
        make_sink: Callable[[], AnySink],
        harvest: Callable[[AnySink], tuple[Piece, int] | None],
        n_found: Callable[[], int],
        *,
        waiting_bytes: float = math.inf,
        judge_for: Callable[[AnySink], Judge] | None = None,
    ) -> Generator[Piece, None, None]:
        """Search with a sink for each thread, and yield in order what `harvest` takes from them."""
        run, problem, plan = self.run, self.problem, self._plan
        del self._plan  # a job searches once, and its result needs the memory afterwards

        def make_miner() -> DepthFirst:
            sink = make_sink()
            judges = [] if judge_for is None else [judge_for(sink)]
            return plan.make_miner(problem.reporter(Workspace(run), sink, judges))

        def harvest_of(miner: Any) -> tuple[Piece, int] | None:
            return harvest(miner.reporter.sink.open())

        threads = self.threads if plan.parallel else 1
        scheduler = Scheduler(run, make_miner, harvest_of, threads, waiting_bytes)
        run.status = lambda: (scheduler.share_done(), f"{n_found():,} itemsets found")
        try:
            with run.phase("searching"):
                yield from scheduler.pieces()
        finally:
            run.status = None
        self._stats["threads"] = len(scheduler.miners)
        seconds = scheduler.task_seconds
        self._stats["largest_task_share"] = max(seconds) / sum(seconds) if any(seconds) else 1.0

    def origin(self, *, is_empty: bool, is_whole: bool = True) -> Origin:
        data, search = self.problem.data, self.problem.search
        return Origin.of(
            search,
            data.n_transactions,
            stats=self._stats | self.run.stats(),
            data=data,
            complete=is_whole and not len(self.problem.included) and search.criterion is None,
            has_exclusions=self.problem.has_exclusions,
            empty_reason=_why_empty(self.problem) if is_empty else "",
        )


def _why_empty(problem: Problem) -> str:
    data, search = problem.data, problem.search
    if not data.item_counts.any():
        return "The data holds no items."
    threshold = search.threshold(data.n_transactions)
    if len(problem.included) and problem.source.n_transactions < threshold:
        return f"The included items are together in only {problem.source.n_transactions:,}."
    commonest = int(data.item_counts.argmax())
    if (count := int(data.item_counts[commonest])) < threshold:
        return f"The most frequent item, {data.labels[commonest]!r}, is in only {count:,}."
    if not len(problem.data_codes):
        return "Every frequent item is excluded."
    if search.min_size > 1 or search.max_size is not None:
        return "No frequent set of this kind has a size within min_size and max_size."
    return "No frequent set meets all the options."
