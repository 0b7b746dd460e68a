"""What the tests of Ctrl-C, timeouts and failed allocations share."""

import itertools
import os
import signal
import sys
import time
import traceback
from unittest import mock

import numpy as np
import pytest

import fimcore
from fimcore.parallel.pool import Team
from fimcore.run import Run

CTRL_C_SECONDS = 0.2

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals, pipes and fork")


def random_rows(n_rows, n_items, density):
    cells = np.random.default_rng(0).random((n_rows, n_items)) < density
    return [np.flatnonzero(row).tolist() for row in cells]


# More sets of every kind than any computer can find.
ENDLESS = {"data": random_rows(400, 120, 0.7), "min_count": 2}


def n_working_threads():
    """Those that fimcore has started, and that are still inside their work."""
    callers = (
        traceback.walk_stack(top.f_back) for top in sys._current_frames().values() if top.f_back
    )
    return sum(frame.f_code is Team._guard.__code__ for stack in callers for frame, _ in stack)


def assert_usable():
    assert not n_working_threads()
    assert fimcore.mine([[1, 2], [1]], min_count=1, kind="closed").to_dict() == {
        frozenset({1}): 2,
        frozenset({1, 2}): 1,
    }


def cpu_seconds_to_stop(call, after):
    """Interrupts `call` as Ctrl-C does, once the process has worked for `after` more seconds.

    CPU time, unlike the wall clock, does not depend on what else the machine is doing.
    """
    previous = signal.signal(signal.SIGPROF, signal.default_int_handler)
    try:
        started = time.process_time()
        with pytest.raises(KeyboardInterrupt):  # noqa: PT012
            signal.setitimer(signal.ITIMER_PROF, after)
            call()
        return time.process_time() - started - after
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, previous)


def fail_each_allocation(call):
    """Repeats `call` with its first allocation failing, then its second, until it gets through."""

    def require(run, size):
        if next(countdown) == 0:
            raise MemoryError

    with mock.patch.object(Run, "require", require):
        for failing in itertools.count():
            countdown = itertools.count(failing, -1)
            try:
                call()
            except (MemoryError, fimcore.LimitExceeded):
                continue
            break
    assert next(countdown) >= 0, "a failure was swallowed"
    assert failing > 3
