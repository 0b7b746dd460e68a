"""Ends every operation early in many ways, and checks that it raises and leaves nothing behind.

python -m stress.failures allocations|interrupts|repeats [GROUP:NAME]
"""

import gc
import itertools
import os
import random
import signal
import sys
import tempfile
import time
import traceback
import tracemalloc
from collections import Counter
from pathlib import Path
from unittest import mock

import fimcore
from fimcore.parallel import scheduler
from fimcore.run import Run
from limits import n_working_threads
from stress.operations import operations

N_IN_TURN = 250
N_MOMENTS = 10
N_REPEATS = 1000
# Less than the smallest Python object for each repeat.
MAX_GROWTH_BYTES = 16 * N_REPEATS


def next_to_fail(number, _):
    """A search on disk repeats its steps thousands of times, so late ones are only sampled."""
    return number + 1 if number < N_IN_TURN else number * 5 // 4


def allocations(operation, tally):
    def require(run, size):
        if next(countdown) == 0:
            raise MemoryError

    for threads in (1, 3):
        with mock.patch.object(Run, "require", require):
            for failing in itertools.accumulate(itertools.count(), next_to_fail):
                countdown = itertools.count(failing, -1)
                try:
                    operation(threads=threads)
                except (MemoryError, fimcore.LimitExceeded):
                    tally["failed allocations"] += 1
                else:
                    assert next(countdown) >= 0, f"the failure of number {failing} was swallowed"
                    break


def interrupts(operation, tally):
    rng = random.Random(0)
    started = time.perf_counter()
    operation(threads=2)
    whole = time.perf_counter() - started
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    for _ in range(N_MOMENTS):
        threads = rng.choice([1, 3])
        try:
            try:
                signal.setitimer(signal.ITIMER_REAL, max(rng.random() * whole, 1e-5))
                operation(threads=threads)
            finally:
                left, _ = signal.setitimer(signal.ITIMER_REAL, 0)
            assert left, "Ctrl-C was swallowed"
        except KeyboardInterrupt:
            tally["interrupts"] += 1
        try:
            operation(threads=threads, timeout=rng.random() * whole)
        except fimcore.LimitExceeded:
            tally["timeouts"] += 1


def repeats(operation, tally):
    """All native memory is NumPy's, which reports it to tracemalloc."""

    def held_after(n_calls):
        for _ in range(n_calls):
            operation(threads=2)
        sys._clear_type_cache()  # it holds thousands of names
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        warm = held_after(N_REPEATS // 10)
        growth = (held := held_after(N_REPEATS)) - warm
        if growth >= MAX_GROWTH_BYTES:  # Python's table of interned strings may have moved, once
            growth = held_after(N_REPEATS) - held
    finally:
        tracemalloc.stop()
    tally["calls"] += N_REPEATS
    tally["most bytes gained"] = max(tally["most bytes gained"], growth)
    assert growth < MAX_GROWTH_BYTES, f"grew by {growth} bytes"


def check(trial, operation, tally):
    operation(threads=1)  # what it imports and caches is no leak
    runs, start = [], Run.__init__

    def record(run, **limits):
        runs.append(run)
        start(run, **limits)

    gc.collect()
    n_files = len(os.listdir("/dev/fd"))
    with mock.patch.object(Run, "__init__", start if trial is repeats else record):
        trial(operation, tally)
    gc.collect()
    assert not any(run.used_bytes for run in runs), "memory is still held"
    assert len(os.listdir("/dev/fd")) <= n_files, "a file is still open"
    assert not n_working_threads(), "a thread is left"
    operation(threads=2)


def main(name, pattern=""):
    trial, sizes = {
        "allocations": (allocations, (300, 40, 4)),
        "interrupts": (interrupts, (10_000, 200, 10)),
        "repeats": (repeats, (40, 15, 5)),
    }[name]
    if trial is allocations:
        scheduler.PATIENCE = 20_000  # so that small searches start threads too
    tally = Counter()
    with tempfile.TemporaryDirectory() as folder:
        for name, operation in operations(Path(folder), *sizes, pattern):
            tally["operations"] += 1
            gc.freeze()  # the collections then skip the imported modules
            try:
                check(trial, operation, tally)
            except Exception:
                tally["FAILED"] += 1
                print(traceback.format_exc(limit=-4))
            print(f"{name:45} so far {dict(tally)}", flush=True)
    return tally["FAILED"] > 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
