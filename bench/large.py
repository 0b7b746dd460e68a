"""Mining a generated file far larger than `memory_limit`, against the same search in memory."""

import argparse
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import fimcore
from bench.measure import measure
from bench.table import Table
from fimcore import checks

# More than any machine has, so that nothing goes to disk.
NO_LIMIT = 1 << 50


def write_file(path: Path, size: int, mean_size: int) -> None:
    with path.open("wb") as file:
        for block in fimcore.generate_text(2**31 - 1, mean_size=mean_size, progress=False):
            file.write(block)
            if file.tell() >= size:
                break


def mining(path: Path, options: dict[str, Any]) -> Callable[[], Any]:
    return partial(fimcore.mine, path, progress=False, **options)


def digest(sets: fimcore.Itemsets) -> tuple[int, int]:
    """The number of sets, and a checksum of their items and counts that ignores their order."""
    checksums = np.fromiter(map(hash, sets), np.int64, len(sets))
    return len(sets), int(checksums.sum())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", default="2GB", help="of the file (default: %(default)s)")
    parser.add_argument("--memory-limit", default="256MB", help="default: %(default)s")
    parser.add_argument("--mean-size", type=int, default=10, help="of a basket (default: 10)")
    parser.add_argument("--min-support", default="0.1%", help="default: %(default)s")
    parser.add_argument("--kind", action="append", help="may be repeated (default: all)")
    parser.add_argument("--file", type=Path, help="a file of integers to mine instead")
    parser.add_argument("--tsv", action="store_true")
    arguments = parser.parse_args()
    limit = checks.byte_size("--memory-limit", arguments.memory_limit)

    with tempfile.TemporaryDirectory() as folder:
        path = arguments.file or Path(folder, "baskets.dat")
        if arguments.file is None:
            write_file(path, checks.byte_size("--size", arguments.size), arguments.mean_size)
        print(f"{path.stat().st_size / 2**20:,.0f} MiB under a limit of {limit / 2**20:,.0f} MiB\n")
        columns = ("itemsets", "in memory s", "MiB", "limited s", "MiB", "ratio", "same sets")
        table = Table("kind", *columns, tsv=arguments.tsv, first_width=12)
        for kind in arguments.kind or ["all"]:
            options = {"min_support": arguments.min_support, "kind": kind}
            free, limited = (
                measure(mining, path, options | {"memory_limit": room}, answer=digest, limit=3600)
                for room in (NO_LIMIT, limit)
            )
            same = "yes" if free.answer == limited.answer else "NO"
            verdict = free.failure or limited.failure or same
            table.row(
                kind,
                limited.answer[0] if limited.answer else "",
                *(free.seconds, free.added_mib, limited.seconds, limited.added_mib),
                limited.seconds / free.seconds,
                verdict,
            )
            if verdict != "yes":
                sys.exit(f"kind={kind}: the two runs did not give the same sets.")
