"""Shares one search tree among threads, and hands over what they find in the tree's order."""

import heapq
import math
import threading
import time
from collections.abc import Callable, Generator
from typing import Generic, TypeAlias, TypeVar

from _fimcore.base.control import Stopped
from _fimcore.report.depth_first import WHOLE_TREE, DepthFirst
from fimcore.parallel.pool import WAKE_SECONDS, Team
from fimcore.run import Run

Piece = TypeVar("Piece")
Path: TypeAlias = tuple[int, ...]
Task: TypeAlias = tuple[Path, int, int]

# In units of work, which are roughly nanoseconds. A miner comes back this often to tell of its
# progress. It works for at least the patience before it serves an idle thread, which also keeps
# a tiny search from starting threads at all.
SLICE = 30_000_000
PATIENCE = 150_000
# A stream's threads stay about this close together, so that little waits for its turn.
STREAM_HORIZON = 2_000_000
# They stay closer still where little work yields many bytes, or the thread ahead would fill the
# room for waiting pieces and idle. Later branches are larger than estimated, hence this factor.
_WAITING_MARGIN = 16


class Scheduler(Generic[Piece]):
    """`harvest` empties a miner's sink after each task, and gives a piece with its bytes or None.

    The calling thread mines too. A busy thread gives part of its task away whenever one is idle.
    """

    def __init__(
        self,
        run: Run,
        make_miner: Callable[[], DepthFirst],
        harvest: Callable[[DepthFirst], tuple[Piece, int] | None],
        threads: int,
        waiting_bytes: float = math.inf,
    ) -> None:
        self.miners: list[DepthFirst] = []
        self.task_seconds: list[float] = []
        self._run = run
        self._make_miner = make_miner
        self._harvest = harvest
        self._unstarted = threads - 1
        self._waiting_limit = waiting_bytes
        self._streaming = waiting_bytes < math.inf
        # Entering the condition instead runs Python code, where Ctrl-C could leave it locked.
        self._lock = threading.RLock()
        self._changed = threading.Condition(self._lock)
        self._pending: list[Task] = [WHOLE_TREE]
        self._running: set[Path] = set()
        self._done: list[tuple[Path, Piece, int]] = []
        self._waiting_bytes = 0
        self._idle = 0

    def share_done(self) -> float:
        return sum(miner.share_done for miner in self.miners)

    def pieces(self) -> Generator[Piece, None, None]:
        """With a limit on waiting bytes each comes as soon as it can; otherwise all come last."""
        miner = self._new_miner()
        with Team(self._run) as team:
            try:
                while task := self._next_task(consumer=self._streaming):
                    if task is _DELIVER:
                        yield self._deliver()
                    else:
                        self._work(miner, task, team)
            except BaseException:
                self._run.stop()
                raise
            finally:
                with self._lock:
                    self._changed.notify_all()
        while self._done:
            yield self._deliver()

    def _new_miner(self) -> DepthFirst:
        miner = self._make_miner()
        self.miners.append(miner)
        return miner

    def _help(self, team: Team) -> None:
        miner = self._new_miner()
        while task := self._next_task(consumer=False):
            self._work(miner, task, team)

    def _work(self, miner: DepthFirst, task: Task, team: Team) -> None:
        started, work_before = time.thread_time(), miner.work
        budget = PATIENCE if self._unstarted else SLICE
        rest = miner.run(task, budget, PATIENCE)
        self.task_seconds.append(time.thread_time() - started)
        harvest = self._harvest(miner)
        self._run.poll()
        parts = [] if rest is None else [rest]
        if rest is not None and (self._unstarted or self._idle > len(self._pending)):
            parts = miner.split(rest, self._horizon(miner.work - work_before, harvest))
        with self._lock:
            self._running.remove(task[0])
            if harvest is not None:
                heapq.heappush(self._done, (task[0], *harvest))
                self._waiting_bytes += harvest[1]
            for part in parts:
                heapq.heappush(self._pending, part)
            self._changed.notify_all()
            if self._unstarted and len(parts) > 1 and not self._idle:
                self._unstarted -= 1
                team.start(lambda: self._help(team))

    def _horizon(self, work: int, harvest: tuple[Piece, int] | None) -> float:
        """How much work to keep, given what the last stretch of it has yielded."""
        if not self._streaming:
            return math.inf
        if harvest is None or not harvest[1]:
            return STREAM_HORIZON
        return min(STREAM_HORIZON, work * self._waiting_limit / harvest[1] / _WAITING_MARGIN)

    def _next_task(self, consumer: bool) -> Task | None:
        """The earliest task, once there is one that may start. None when the search is over."""
        with self._lock:
            while self._pending or self._running:
                if self._run.stopped:
                    raise Stopped
                can_deliver = self._can_deliver()
                if consumer and can_deliver:
                    return _DELIVER
                if self._pending and (
                    self._waiting_bytes < self._waiting_limit
                    or not (
                        can_deliver or any(path < self._pending[0][0] for path in self._running)
                    )
                ):
                    task = heapq.heappop(self._pending)
                    self._running.add(task[0])
                    self._run.set_hungry(self._idle > len(self._pending))
                    return task
                self._idle += 1
                self._run.set_hungry(self._idle > len(self._pending))
                self._changed.wait(WAKE_SECONDS)
                self._idle -= 1
                self._run.poll()
        return None

    def _can_deliver(self) -> bool:
        if not self._done:
            return False
        unfinished = [*self._running, *(task[0] for task in self._pending[:1])]
        return all(self._done[0][0] < path for path in unfinished)

    def _deliver(self) -> Piece:
        with self._lock:
            _, piece, size = heapq.heappop(self._done)
            self._waiting_bytes -= size
            self._changed.notify_all()
        return piece


#: Stands for a task when the consumer should take a finished piece instead.
_DELIVER: Task = ((), -1, -1)
