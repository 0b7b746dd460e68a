"""The longest that Ctrl-C or a timeout would have waited, at any moment of each large operation.

python -m stress.delays [GROUP:NAME [ROWS [MIN_COUNT]]]
"""

import signal
import sys
import tempfile
import time
import traceback
from contextlib import suppress
from pathlib import Path
from unittest import mock

from fimcore.run import Run
from limits import CTRL_C_SECONDS
from stress.operations import operations

MAX_SECONDS = 4  # an operation is watched for this long


class Gaps:
    """The longest CPU time between two calls, and the line of fimcore at which it ended."""

    def __init__(self):
        self.last, self.longest, self.where = time.process_time(), 0, ""

    def __call__(self):
        gap = time.process_time() - self.last
        if gap > self.longest:
            stack = [line for line in traceback.extract_stack() if "/fimcore/" in line.filename]
            self.longest = gap
            self.where = " ".join(f"{Path(at.filename).name}:{at.lineno}" for at in stack[-3:])
        self.last = time.process_time()


def watch(operation):
    """The gaps between chances to handle a signal, and between looks at the call's own clock."""
    signals, polls, started = Gaps(), Gaps(), time.process_time()

    def on_signal(*_):
        signals()
        if signals.last > started + MAX_SECONDS:
            raise KeyboardInterrupt
        signal.setitimer(signal.ITIMER_PROF, 0.01)

    signal.signal(signal.SIGPROF, on_signal)
    signal.setitimer(signal.ITIMER_PROF, 0.01)
    polling = mock.patch.object(Run, "poll", lambda run: run.timeout and polls())
    with polling, suppress(KeyboardInterrupt):
        operation(threads=1, timeout=10**6)
    signal.setitimer(signal.ITIMER_PROF, 0)
    signals()
    if polls.longest:
        polls()
    return time.process_time() - started, signals, polls


def main(pattern="", n_rows=500_000, min_count=10):
    n_late = 0
    print(f"{'seconds of':44} {'all':>5} {'Ctrl-C':>7} {'timeout':>7}")
    with tempfile.TemporaryDirectory() as folder:
        for name, operation in operations(Path(folder), int(n_rows), 1000, int(min_count), pattern):
            seconds, *both = watch(operation)
            late = [gaps.where for gaps in both if gaps.longest > CTRL_C_SECONDS]
            n_late += both[0].longest > CTRL_C_SECONDS
            longest = (f"{gaps.longest:7.2f}" for gaps in both)
            print(f"{name:44} {seconds:5.2f}", *longest, " | ".join(late), flush=True)
    return n_late > 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
