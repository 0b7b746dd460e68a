"""Threads that end with the call, and a parallel map on them."""

import _thread
import itertools
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from types import TracebackType
from typing import Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from _fimcore.base.control import Stopped
from fimcore.run import Run

Task = TypeVar("Task")
Result = TypeVar("Result")

#: How long a waiting thread sleeps between looks at the timeout and the progress bar.
WAKE_SECONDS = 0.02
# Fewer items than this are handled in less time than it takes to start a thread.
_MIN_BLOCK_ITEMS = 100_000
_TASKS_AHEAD_PER_THREAD = 2


class Team:
    """Threads beside the calling one. The first error in any of them stops all, and leaving
    the `with` block waits for their work and raises it.

    `threading.Thread` runs Python code as it is started, joined and freed. Ctrl-C in that code can
    be lost, or leave the thread blocked for ever, so these threads come from `_thread`.
    """

    def __init__(self, run: Run) -> None:
        self._run = run
        # Each thread's work, and a lock that it holds while working and that `_join` then keeps.
        self._threads: list[tuple[list[Callable[[], None]], threading.RLock]] = []
        self._errors: list[BaseException] = []

    def start(self, work: Callable[[], None]) -> bool:
        """Run `work` on a new thread, unless the block has ended by the time that the thread
        begins. False if the system has no thread to give."""
        self._threads.append(thread := ([work], threading.RLock()))
        try:
            _thread.start_new_thread(self._guard, thread)
        except RuntimeError:
            return False
        return True

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        try:
            if error is None:
                self._join(self._run.poll)
        except BaseException:
            self._abandon()
            raise
        if error is not None:
            self._abandon()
        if self._errors and (error is None or isinstance(error, Stopped)):
            # Taken out of the list, or the traceback would hold the call's buffers in a cycle.
            del self._errors[1:]
            raise self._errors.pop() from None
        self._errors.clear()

    def _guard(self, work: list[Callable[[], None]], working: "threading.RLock") -> None:
        if not working.acquire(blocking=False):
            return
        try:
            work.pop()()  # so that nothing of it is held once the lock is free
        except Stopped:
            pass
        except BaseException as error:
            self._errors.append(error)
            self._run.stop()
        finally:
            working.release()

    def _join(self, while_waiting: Callable[[], None]) -> None:
        """May be interrupted anywhere and called again."""
        for work, working in self._threads:
            while not working.acquire(timeout=WAKE_SECONDS):
                while_waiting()
            work.clear()

    def _abandon(self) -> None:
        self._run.stop()
        # A stream that is still open at exit is closed after its threads have been frozen.
        if not sys.is_finalizing():
            self._join(lambda: None)


def map_in_order(
    run: Run, function: Callable[[Task], Result], tasks: Sequence[Task]
) -> list[Result]:
    """`[function(task) for task in tasks]` on the run's threads; `function` drops the GIL."""
    results: dict[int, Result] = {}
    tickets = itertools.count()

    def work() -> None:
        while (index := next(tickets)) < len(tasks):
            if run.stopped:
                raise Stopped
            run.poll()
            results[index] = function(tasks[index])

    with Team(run) as team:
        for _ in range(min(run.threads, len(tasks)) - 1):
            team.start(work)
        work()
    return [results[index] for index in range(len(tasks))]


def map_ahead(
    run: Run, function: Callable[[Task], Result], tasks: Sequence[Task]
) -> Generator[Result, None, None]:
    """`map(function, tasks)`, with the run's threads a few tasks ahead of the consumer.

    Closing it early stops the run.
    """
    from queue import Empty, SimpleQueue

    orders: SimpleQueue[tuple[Task, SimpleQueue[Result]] | None] = SimpleQueue()
    boxes: deque[SimpleQueue[Result]] = deque()

    def work() -> None:
        while (order := orders.get()) and not run.stopped:
            order[1].put(function(order[0]))
        orders.put(None)  # for the next thread

    def oldest() -> Result:
        while not run.stopped:
            with suppress(Empty):
                result = boxes[0].get(timeout=WAKE_SECONDS)
                boxes.popleft()
                return result
        raise Stopped

    wanted = min(run.threads, len(tasks))
    with Team(run) as team:
        try:
            if wanted < 2 or not sum(team.start(work) for _ in range(wanted)):
                yield from map(function, tasks)
                return
            for task in tasks:
                boxes.append(SimpleQueue())
                orders.put((task, boxes[-1]))
                if len(boxes) > _TASKS_AHEAD_PER_THREAD * wanted:
                    yield oldest()
            while boxes:
                yield oldest()
        finally:
            orders.put(None)


def split_rows(offsets: NDArray[np.int64], parts: int) -> list[tuple[int, int]]:
    """At most `parts` (start, stop) ranges that cover the rows, with about as many items each."""
    n_rows, n_items = len(offsets) - 1, int(offsets[-1] - offsets[0])
    parts = min(parts, n_items // _MIN_BLOCK_ITEMS)
    if parts <= 1:
        return [(0, n_rows)]
    cuts = np.searchsorted(offsets, offsets[0] + np.arange(1, parts) * n_items // parts)
    return list(itertools.pairwise(sorted({0, *cuts.tolist(), n_rows})))
