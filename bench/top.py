"""`top_k` against a run that is given the threshold at which it ends."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from bench import datasets
from bench.cases import timing_parser
from bench.measure import measure
from bench.table import Table


def search(path: Path, options: dict[str, Any]) -> Callable[[], Any]:
    import fimcore

    return partial(fimcore.mine, fimcore.read(path), progress=False, **options)


def threshold_and_length(sets: Any) -> tuple[int, int]:
    return sets.min_count, len(sets)


def main() -> None:
    parser = timing_parser(__doc__, repeats=10)
    parser.add_argument(
        "--datasets", nargs="+", metavar="NAME", help="(default: all in the folder)"
    )
    parser.add_argument("-k", type=int, default=1000, help="(default 1,000)")
    parser.add_argument("--kind", default="all", choices=["all", "closed", "generators"])
    parser.add_argument("--min-size", type=int, default=1)
    parser.add_argument("--threads", type=int, default=2, help="(default 2)")
    options = parser.parse_args()
    names = options.datasets or sorted(
        {path.name.partition(".dat")[0] for path in options.folder.glob("*.dat*")}
    )
    shared = {"kind": options.kind, "min_size": options.min_size, "threads": options.threads}
    timed = partial(
        measure, search, answer=threshold_and_length, repeats=options.repeats, limit=options.limit
    )
    table = Table(
        f"top {options.k:,}",
        "count",
        "sets",
        "top_k ms",
        "given ms",
        "top_k / given",
        tsv=options.tsv,
    )
    for name in names:
        path = datasets.find(options.folder, name) or sys.exit(f"{options.folder} lacks {name}.")
        top = timed(path, {"top_k": options.k, **shared})
        if top.failure:
            sys.exit(f"{name}: {top.failure}")
        given = timed(path, {"min_count": top.answer[0], **shared})
        ratio = top.seconds / given.seconds
        count, n_sets = given.answer or (top.answer[0], given.failure)
        table.row(name, count, n_sets, top.seconds * 1e3, given.seconds * 1e3, ratio)
        if given.answer and min(given.answer[1], options.k) != top.answer[1]:
            sys.exit(f"{name}: top_k found {top.answer[1]:,} sets, and its threshold {n_sets:,}.")
