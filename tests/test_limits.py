"""What happens when a call is interrupted, runs out of something, or shares its process."""

import gc
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

import fimcore
import oracle
from fimcore import machine
from fimcore import run as run_module
from fimcore.parallel.pool import Team
from fimcore.run import Run
from limits import (
    CTRL_C_SECONDS,
    ENDLESS,
    assert_usable,
    cpu_seconds_to_stop,
    fail_each_allocation,
    posix_only,
    random_rows,
)

each_kind = pytest.mark.parametrize("kind", oracle.KINDS)

SMALL = random_rows(300, 12, 0.35)


def drain(data, **options):
    return sum(map(len, fimcore.stream(data, **options)))


@pytest.fixture
def runs(monkeypatch):
    """Every `Run` that the test starts."""
    started, start = [], Run.__init__

    def record(run, **limits):
        start(run, **limits)
        started.append(run)

    monkeypatch.setattr(Run, "__init__", record)
    return started


def assert_all_freed(runs):
    if any(run.used_bytes for run in runs):
        gc.collect()
    assert runs
    assert [run.used_bytes for run in runs if run.used_bytes] == []


def run_script(script):
    """For what could crash or hang the process."""
    finished = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, timeout=300
    )
    assert finished.returncode == 0, finished.stderr
    return finished.stdout


@each_kind
@pytest.mark.parametrize("threads", [1, 3])
def test_timeout(kind, threads):
    with pytest.raises(fimcore.LimitExceeded, match=r"timeout of 0\.03 s.*min_(support|count)"):
        fimcore.count(**ENDLESS, kind=kind, threads=threads, timeout=0.03)
    assert_usable()


@posix_only
@each_kind
@pytest.mark.parametrize("call", [fimcore.mine, fimcore.count, drain])
@pytest.mark.parametrize("threads", [1, 3])
def test_ctrl_c_stops_a_search(kind, call, threads):
    search = partial(call, **ENDLESS, kind=kind, threads=threads, timeout=60)
    assert cpu_seconds_to_stop(search, after=0.04) < CTRL_C_SECONDS * threads
    assert_usable()


@posix_only
def test_ctrl_c_stops_every_phase_from_reading_to_collecting(tmp_path):
    path = tmp_path / "large.dat"
    with path.open("wb") as file:
        file.writelines(fimcore.generate_text(300_000))

    def mine_for_ever():
        while True:
            fimcore.mine(path, min_count=600, threads=1)

    started = time.process_time()
    fimcore.mine(path, min_count=600, threads=1)
    whole = time.process_time() - started
    for share in (0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.95):
        assert cpu_seconds_to_stop(mine_for_ever, after=share * whole) < CTRL_C_SECONDS
        assert_usable()


@posix_only
def test_ctrl_c_while_waiting_for_a_thread_still_waits_for_it():
    run, began, ended = Run(), threading.Event(), []

    def work():
        began.set()
        time.sleep(0.03)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGUSR1)
        while not run.stopped:
            time.sleep(0.001)
        time.sleep(0.05)
        ended.append(True)

    previous = signal.signal(signal.SIGUSR1, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt), Team(run) as team:  # noqa: PT012
        team.start(work)
        began.wait()
    signal.signal(signal.SIGUSR1, previous)
    assert ended


def test_threads_run_none_of_the_code_of_threading_that_ctrl_c_can_break(monkeypatch):
    monkeypatch.setattr(threading.Thread, "__init__", None)
    found = fimcore.count(random_rows(400, 40, 0.5), min_count=4, threads=2)
    assert found.stats["threads"] == 2


def test_a_streams_consumer_is_off_the_clock(monkeypatch):
    batches = fimcore.stream([range(22)], min_count=1, timeout=1000)
    first = len(next(batches))
    clock = time.perf_counter
    monkeypatch.setattr(time, "perf_counter", lambda: clock() + 2000)
    assert 0 < sum(map(len, batches)) == 2**22 - 1 - first


@each_kind
@pytest.mark.parametrize("threads", [1, 3])
def test_an_explosion_raises_before_the_machine_runs_out(kind, threads, monkeypatch, runs):
    memory = 30_000_000
    monkeypatch.setattr(
        machine, "available_memory", lambda: memory - sum(run.used_bytes for run in runs)
    )
    explosive = ENDLESS
    if kind == "maximal":  # those of ENDLESS come late; here every 20 of the 40 items are one
        explosive = {"data": [set(range(40)) - {item} for item in range(40)], "min_count": 20}
    with pytest.raises(fimcore.LimitExceeded, match=r"default memory_limit.*stream"):
        fimcore.mine(**explosive, kind=kind, threads=threads, timeout=60)
    assert max(run.peak_bytes for run in runs) < memory
    assert_usable()


def test_count_and_stream_need_no_room_for_the_results():
    options = {"data": random_rows(60, 22, 0.9), "min_count": 1, "memory_limit": "30MB"}
    with pytest.raises(fimcore.LimitExceeded, match=r"memory_limit of 30\.0 MB"):
        fimcore.mine(**options)
    assert drain(**options, threads=2) == fimcore.count(**options, threads=2).total == 2**22 - 1


@pytest.mark.parametrize("threads", [1, 3])
def test_an_abandoned_stream_ends_its_threads(threads, runs):
    batches = fimcore.stream(**ENDLESS, threads=threads)
    assert len(next(batches))
    del batches
    assert_usable()
    assert_all_freed(runs)


@each_kind
@pytest.mark.parametrize("call", [fimcore.mine, fimcore.count, drain])
@pytest.mark.parametrize("threads", [1, 3])
def test_each_allocation_may_fail(kind, call, threads, runs):
    fail_each_allocation(partial(call, SMALL, min_count=3, kind=kind, threads=threads))
    assert_usable()
    assert_all_freed(runs)


@pytest.mark.parametrize("k", [5, 300])
def test_each_allocation_of_the_top_k_may_fail(k, runs):
    fail_each_allocation(partial(fimcore.mine, SMALL, top_k=k))
    assert_all_freed(runs)


@pytest.mark.parametrize("kind", ["closed", "maximal"])
def test_deep_searches_fit_a_small_stack(kind):
    printed = run_script(f"""
import threading, fimcore

def search():
    for rows in [range(5000)], [range(size) for size in range(1, 3001)]:
        for threads in 1, 2:
            print(len(fimcore.mine(rows, min_count=1, kind={kind!r}, threads=threads)))

threading.stack_size(256 * 1024)
thread = threading.Thread(target=search)
thread.start()
thread.join()
""")
    nested = "3000" if kind == "closed" else "1"
    assert printed.split() == ["1", "1", nested, nested]


def test_concurrent_calls_share_one_database():
    rows = random_rows(1500, 40, 0.3)
    data = fimcore.Transactions(rows)
    alone = {kind: list(fimcore.mine(rows, min_count=15, kind=kind)) for kind in oracle.KINDS}

    def agrees(kind):
        return list(fimcore.mine(data, min_count=15, kind=kind, threads=2)) == alone[kind]

    with ThreadPoolExecutor(6) as pool:
        doomed = pool.submit(fimcore.count, **ENDLESS, threads=2, timeout=0.05)
        assert all(pool.map(agrees, oracle.KINDS * 3))
    assert isinstance(doomed.exception(), fimcore.LimitExceeded)


@posix_only
def test_mining_works_after_fork():
    printed = run_script("""
import os, signal, fimcore

def total():
    return fimcore.count(fimcore.generate(50_000), min_count=20, threads=3).total

print(total(), flush=True)
if not os.fork():
    signal.alarm(200)
    print(total(), flush=True)
    os._exit(0)
assert os.wait()[1] == 0
""")
    parent, child = map(int, printed.split())
    assert parent == child > 0


@pytest.mark.parametrize(
    ("progress", "terminal", "wait", "shown"),
    [
        (True, False, 1000, True),
        (False, True, 0, False),
        (None, True, 0, True),
        (None, True, 1000, False),
        (None, False, 0, False),
    ],
)
def test_progress_bar(progress, terminal, wait, shown, monkeypatch, capsys):
    monkeypatch.setattr(run_module, "_SECONDS_BEFORE_PROGRESS", wait)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    with pytest.raises(fimcore.LimitExceeded):
        fimcore.count(**ENDLESS, progress=progress, timeout=0.15)
    output = capsys.readouterr()
    assert output.out == ""
    assert "%|" in output.err if shown else output.err == ""
