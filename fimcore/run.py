"""The limits of one call: threads, memory, time, and the progress bar."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from types import TracebackType
from typing import Any, Self, TypedDict

from _fimcore.base.control import Control
from fimcore import checks, machine
from fimcore.errors import InputError, LimitExceeded

MAX_THREADS = 1024
# Leaves room for the caller to do something with the result.
_SHARE_OF_AVAILABLE_MEMORY = 0.6
# Asking the system costs more than a tiny search, so it is asked once per this many bytes. Asking
# again, rather than once per call, notices what concurrent calls have taken.
_ALLOWANCE_STEP = 16 << 20
_SECONDS_BEFORE_PROGRESS = 2.0

_default_threads: ContextVar[int | None] = ContextVar("default_threads", default=None)


@contextmanager
def threads_by_default(threads: int | None) -> Iterator[None]:
    """Also reaches the steps that take no options, such as working out a result's columns."""
    token = _default_threads.set(threads)
    try:
        yield
    finally:
        _default_threads.reset(token)


class Limits(TypedDict, total=False):
    """The options that every long call takes."""

    threads: int | None
    memory_limit: int | str | None
    timeout: float | None
    progress: bool | None


class Run(Control):
    """One call's budget and clock. Use it as a context manager around the work."""

    def __init__(
        self,
        *,
        threads: int | None = None,
        memory_limit: int | str | None = None,
        timeout: float | None = None,
        progress: bool | None = None,
    ) -> None:
        if threads is None:
            threads = _default_threads.get() or machine.usable_cores()
        if progress is not None and not isinstance(progress, bool):
            raise InputError(f"progress must be True, False or None, not {progress!r}.")
        self.threads = min(checks.whole_number("threads", threads), MAX_THREADS)
        self.memory_limit = (
            None if memory_limit is None else checks.byte_size("memory_limit", memory_limit)
        )
        self.timeout = None if timeout is None else checks.positive_number("timeout", timeout)
        self.allowance = self.memory_limit or _ALLOWANCE_STEP
        self.seconds: dict[str, float] = {}
        #: What a `LimitExceeded` message suggests.
        self.ways_out = ""
        #: The share of the current phase that is done, and a few words on what it has found.
        self.status: Callable[[], tuple[float, str]] | None = None
        #: Closes the call's temporary files, however it ends.
        self.cleanup = ExitStack()
        self._phase = "starting"
        self._progress = progress
        self._bar: Any = None
        self._bar_lock = threading.Lock()
        self._started = time.perf_counter()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        self.status = None
        self.cleanup.close()
        if self._bar is not None:
            self._bar.close()

    @contextmanager
    def phase(self, name: str) -> Iterator[None]:
        """Name what is being done, for the progress bar, for errors and for `seconds`."""
        outer, self._phase = self._phase, name
        started = time.perf_counter()
        try:
            yield
        finally:
            self.seconds[name] = self.seconds.get(name, 0.0) + time.perf_counter() - started
            self._phase = outer

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Stop the clock while a stream's consumer has control."""
        timeout, self.timeout = self.timeout, None
        started = time.perf_counter()
        try:
            yield
        finally:
            self._started += time.perf_counter() - started
            self.timeout = timeout

    def stats(self) -> dict[str, Any]:
        """The time and the memory so far, for a result's `stats`."""
        return {"seconds": dict(self.seconds), "peak_bytes": self.peak_bytes}

    def spare_bytes(self) -> int:
        """How much more may be allocated, for code that can trade memory for time."""
        return max(self._limit() - self.used_bytes, 0)

    def extend_allowance(self, needed: int) -> None:
        limit = self._limit()
        if needed > limit:
            origin = "memory_limit" if self.memory_limit else "the default memory_limit"
            raise self.exceeded(
                f"This needs {checks.format_bytes(needed)} or more, "
                f"over {origin} of {checks.format_bytes(limit)}"
            )
        self.allowance = min(needed + _ALLOWANCE_STEP, limit)

    def poll(self) -> None:
        elapsed = time.perf_counter() - self._started
        timeout = self.timeout
        if timeout is not None and elapsed > timeout:
            raise self.exceeded(f"The timeout of {timeout:g} s has passed")
        if self._progress or (self._progress is None and elapsed > _SECONDS_BEFORE_PROGRESS):
            with self._bar_lock:
                self._show_progress()

    def exceeded(self, cause: str) -> LimitExceeded:
        """The error for a limit, with how far the call came and the ways out."""
        where = f"while {self._phase}"
        if self.status is not None:
            share, found = self.status()
            where += f", about {share:.0%} through, with {found}"
        return LimitExceeded(f"{cause} ({where}). {self.ways_out}".rstrip())

    def _limit(self) -> int:
        if self.memory_limit is not None:
            return self.memory_limit
        return int((machine.available_memory() + self.used_bytes) * _SHARE_OF_AVAILABLE_MEMORY)

    def _show_progress(self) -> None:
        if self._bar is None:
            # Another thread may have just set `_progress` to False.
            if not self._progress and not _someone_is_watching():
                self._progress = False
                return
            # The text bar also works in a notebook, where the widget needs a further package.
            from tqdm import tqdm

            layout = "{desc} {percentage:3.0f}%|{bar}| {elapsed}{postfix}"
            self._bar = tqdm(desc=self._phase, total=1, bar_format=layout, leave=False, miniters=0)
        share, found = self.status() if self.status else (0.0, "")
        self._bar.set_description_str(self._phase, refresh=False)
        self._bar.set_postfix_str(found, refresh=False)
        self._bar.update(min(share, 1.0) - self._bar.n)


def _someone_is_watching() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
