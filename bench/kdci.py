"""kDCI-3 against kDCI++: Tables 1 and 3 of Prado, Targa and Plastino, beside their ratios."""

import argparse
import math
import re
import statistics
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from bench import datasets
from bench.cases import Totals, timing_parser, totals_of
from bench.measure import measure
from bench.table import Table


class Workload(NamedTuple):
    name: str
    #: Arguments of `fimcore.generate`, for data of this shape.
    shape: dict[str, Any]
    #: For each support, the paper's percentages: the third pass of kDCI++ in its total (Table 1),
    #: and kDCI-3 to kDCI++ in the third pass and in total (Table 3).
    paper: dict[str, tuple[int, int, int]]


def _quest(rows: int, size: float, pattern_size: float, **others: float) -> dict[str, Any]:
    return {"n_transactions": rows, "mean_size": size, "mean_pattern_size": pattern_size, **others}


_p5 = partial(_quest, 200_000, n_patterns=5000, correlation=0.25)
WORKLOADS = (
    Workload("T20I10N1KP5C0.25D200K", _p5(20, 10), {"0.1%": (65, 11, 35), "0.3%": (67, 29, 53)}),
    Workload("T10I5N1KP5C0.25D200K", _p5(10, 5), {"0.01%": (74, 5, 30), "0.03%": (67, 10, 46)}),
    Workload("T30I15N1KP5C0.25D200K", _p5(30, 15), {"0.25%": (83, 16, 32), "0.5%": (83, 27, 43)}),
    Workload("T25I10D10K", _quest(10_000, 25, 10), {"0.1%": (81, 19, 35), "0.2%": (47, 68, 93)}),
    Workload("T40I10D100K", _quest(100_000, 40, 10), {"0.5%": (70, 25, 54), "0.75%": (76, 39, 54)}),
    Workload("T10I4D100K", _quest(100_000, 10, 4), {"0.01%": (34, 6, 66), "0.03%": (78, 11, 44)}),
    Workload("T30I16D400K", _quest(400_000, 30, 16), {"0.4%": (63, 27, 63), "0.6%": (69, 42, 66)}),
    Workload(
        "BMS-POS",
        _quest(515_597, 6.5, 4, n_items=1657),
        {"0.1%": (37, 6, 51), "0.3%": (47, 23, 53)},
    ),
)


class Timing(NamedTuple):
    """Both times are NaN after a failure."""

    total: float
    third: float
    answer: Totals | str


@contextmanager
def file_of(workload: Workload, folder: Path) -> Iterator[tuple[str, Path]]:
    """A plain file for the workload, and a name that says whether it is the published one."""
    import fimcore

    for name in (workload.name, f"{workload.name}-regen"):
        if path := datasets.find(folder, name):
            with datasets.unpacked(path) as plain:
                yield name, plain
            return
    with tempfile.TemporaryDirectory() as scratch:
        plain = Path(scratch) / "generated.dat"
        with plain.open("wb") as file:
            file.writelines(fimcore.generate_text(**workload.shape, progress=False))
        yield f"{workload.name}-generated", plain


def count_file(path: Path, support: str, algorithm: str) -> Callable[[], Any]:
    import fimcore

    fimcore.count([[1]], min_count=1, algorithm=algorithm)  # loads its modules
    options = {"min_support": support, "algorithm": algorithm, "threads": 1, "progress": False}
    return partial(fimcore.count, path, **options)


def third_pass_and_totals(result: Any) -> tuple[float, Totals]:
    third = [each["seconds"] for each in result.stats["passes"] if each["size"] == 3]
    return third[0] if third else math.nan, totals_of(result.to_dict())


def best_timing(path: Path, support: str, algorithm: str, options: argparse.Namespace) -> Timing:
    timings = []
    for _ in range(options.repeats):
        run = measure(
            count_file, path, support, algorithm, answer=third_pass_and_totals, limit=options.limit
        )
        if run.failure:
            return Timing(math.nan, math.nan, run.failure)
        timings.append(Timing(run.seconds, *run.answer))
    return min(timings)


def main() -> None:
    parser = timing_parser(__doc__)
    parser.add_argument("--only", default="", metavar="REGEX", help='such as "T10|POS"')
    options = parser.parse_args()
    chosen = [workload for workload in WORKLOADS if re.search(options.only, workload.name)]
    if not chosen:
        sys.exit("There is no case to run.")
    seconds = ["kdci 3rd s", "kdci3 3rd s", "kdci s", "kdci3 s"]
    percents = ["3rd in kdci %", "paper", "3rd kdci3/kdci %", "paper", "kdci3/kdci %", "paper"]
    table = Table("case", "itemsets", *seconds, *percents, tsv=options.tsv, first_width=38)

    rows, faults = [], []
    for workload in chosen:
        with file_of(workload, options.folder) as (name, path):
            for support, paper in workload.paper.items():
                old, new = (best_timing(path, support, each, options) for each in ("kdci", "kdci3"))
                ours = old.third / old.total, new.third / old.third, new.total / old.total
                rows.append([x for a, b in zip(ours, paper, strict=True) for x in (100 * a, b)])
                found = new.answer if isinstance(new.answer, str) else new.answer.itemsets
                times = old.third, new.third, old.total, new.total
                table.row(f"{name} {support}", found, *times, *rows[-1])
                if old.answer != new.answer or isinstance(found, str):
                    faults.append(f"{name} {support}: kdci {old.answer}, kdci3 {new.answer}")
    table.row("mean", *[""] * 5, *map(statistics.fmean, zip(*rows, strict=True)))
    if faults:
        sys.exit("\n".join(faults))
