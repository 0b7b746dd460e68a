"""Every public call and command on a tiny and a large input, the furthest from its peer first."""

import argparse
import gc
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

import fimcore
from bench import datasets
from bench.operations import Inputs, Operation, command, operations
from bench.table import Table
from fimcore.results.columnar import Columnar

# A call is repeated until it has had this long, and the best time counts.
_SECONDS_PER_CALL = 0.05
_ONCE = 1e-9
# Programs that are compared run in turn, so that a slow spell of the machine hits both.
_IMPORT_TURNS = 31
_WRITE_TURNS = 9
_BYTES_BEYOND_CACHES = 1 << 27
_RAM_DISK = Path("/dev/shm")


def best_seconds(call: Callable[[], Any] | list[Any], seconds: float = _SECONDS_PER_CALL) -> float:
    if isinstance(call, list):
        call = partial(run_program, call)
    times: list[float] = []
    while sum(times) < seconds:
        started = time.perf_counter()
        call()
        times.append(time.perf_counter() - started)
    return min(times)


def run_program(arguments: list[Any]) -> None:
    subprocess.run(list(map(str, arguments)), stdout=subprocess.DEVNULL, check=True)


def bytes_in(value: Any) -> int:
    """The size of a file, or of the arrays behind an input or a result. Other objects count 0."""
    if isinstance(value, Path):
        return value.stat().st_size
    if isinstance(value, Columnar):
        return sum(map(bytes_in, value._stored.values()))
    if hasattr(value, "codes"):
        return int(value.codes.nbytes + value.offsets.nbytes)
    if hasattr(value, "memory_usage"):
        return int(value.memory_usage().sum())
    if isinstance(value, pl.DataFrame):
        return int(value.estimated_size())
    return len(value) if isinstance(value, bytes) else int(getattr(value, "nbytes", 0))


@cache
def seconds_per_byte() -> float:
    source, target = np.ones((2, _BYTES_BEYOND_CACHES), np.uint8)
    return best_seconds(partial(np.copyto, target, source)) / len(source)


def row(tiny: Operation, large: Operation) -> tuple[Any, ...]:
    """The tiny input goes first, and twice, which takes lazy imports off the clock."""
    best_seconds(tiny.call, _ONCE)
    tiny_seconds = best_seconds(tiny.call, _SECONDS_PER_CALL / 5)
    if isinstance(large.against, tuple):
        peer, peer_call = large.against
        seconds, theirs = best_seconds(large.call), best_seconds(peer_call)
    else:
        call: Any = large.call
        last: list[Any] = [None]
        seconds = best_seconds(lambda: last.__setitem__(0, call()))
        size = bytes_in(large.against) + bytes_in(last[0])
        peer, theirs = f"copying {size / 1e6:.0f} MB", size * seconds_per_byte()
    return large.name, tiny_seconds * 1e3, seconds * 1e3, peer, theirs * 1e3, seconds / theirs


def sweep(scratch: Path, n_rows: int, only: str, tsv: bool) -> None:
    (scratch / "tiny").mkdir()
    tiny = Inputs(scratch / "tiny", 10, 8, 2)
    large = Inputs(scratch, n_rows, 1000, max(n_rows // 5000, 2))
    gc.freeze()  # or each collection would walk the input's lists
    pairs = zip(operations(tiny), operations(large), strict=True)
    rows = [row(*pair) for pair in pairs if re.search(only, pair[0].name)]
    print(f"\nLarge: {n_rows:,} rows, {len(large.sets):,} itemsets, {len(large.rules):,} rules\n")
    columns = ("tiny ms", "large ms", "held against".rjust(16), "its ms", "ratio")
    table = Table("operation", *columns, tsv=tsv, first_width=34)
    for cells in sorted(rows, key=lambda cells: -cells[-1]):
        table.row(*cells)


def targets(scratch: Path, chess: Path | None, tsv: bool) -> None:
    table = Table("target", "measured", "at most", tsv=tsv, first_width=46)
    rows = list(map(list, fimcore.generate(10, mean_size=4, n_items=8)))
    mining = best_seconds(partial(fimcore.mine, rows, min_count=2))
    table.row("mine on ten rows, ms", mining * 1e3, 0.3)
    imports = [[sys.executable, "-c", f"import {name}"] for name in ("fimcore", "numpy")]
    turns = [[best_seconds(program, _ONCE) for program in imports] for _ in range(_IMPORT_TURNS)]
    extra = np.median([ours - numpy for ours, numpy in turns])
    table.row("import fimcore less import numpy, ms", extra * 1e3, 40)
    if chess is None:
        return
    written, copied = scratch / "chess.txt", scratch / "copy.txt"

    def into(path: Path, arguments: list[Any]) -> float:
        path.unlink(missing_ok=True)
        return best_seconds([*arguments, path], _ONCE)

    with datasets.unpacked(chess) as plain:
        mine = command("mine", plain, "--min-count=1000", "-o")
        turns = [[into(written, mine), into(copied, ["cp", written])] for _ in range(_WRITE_TURNS)]
    ours, copying = np.min(turns, axis=0)
    table.row(f"chess at count 1000 ({ours:.2f} s) over cp ({copying:.2f} s)", ours / copying, 1.5)


def main() -> None:
    parser = argparse.ArgumentParser(sys.argv[0], description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?", help="holds chess.dat, for writing 1 GB")
    parser.add_argument("--rows", type=int, default=100_000, help="of the large input")
    parser.add_argument("--only", default="", metavar="REGEX", help='operations, or "targets"')
    parser.add_argument("--tsv", action="store_true", help="print tab-separated values")
    options = parser.parse_args()
    chess = options.folder and datasets.find(options.folder, "chess")
    if options.folder and not chess:
        sys.exit(f"{options.folder} lacks chess.")
    with tempfile.TemporaryDirectory(dir=_RAM_DISK if _RAM_DISK.is_dir() else None) as scratch:
        # An installed package has its bytecode cached.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        if re.search(options.only, "targets"):
            targets(Path(scratch), chess, options.tsv)
        if options.only != "targets":
            sweep(Path(scratch), options.rows, options.only, options.tsv)
