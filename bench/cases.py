"""The cases that a benchmark runs, and the options that choose among them."""

import argparse
import csv
import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from bench import datasets

STANDARD_CASES = Path(__file__).with_name("cases.tsv")


class Totals(NamedTuple):
    itemsets: int
    sum_of_sizes: int
    sum_of_counts: int


class Case(NamedTuple):
    dataset: str
    kind: str
    min_count: int
    pyfim_function: str = "fpgrowth"
    #: How many times as fast as pyfim the best program is known to be on this case.
    native_lead: float = 1.0
    expected: Totals | None = None

    def __str__(self) -> str:
        return f"{self.dataset} {self.kind} {self.min_count}"


def read_cases(path: Path) -> list[Case]:
    """From a tab-separated file. The columns after dataset, kind and min_count are optional."""
    with path.open(newline="", encoding="utf-8") as lines:
        return [
            Case(
                row["dataset"],
                row["kind"],
                int(row["min_count"]),
                row.get("pyfim_function") or "fpgrowth",
                float(row.get("native_lead") or 1),
                Totals(*(int(row[name]) for name in Totals._fields))
                if row.get("itemsets")
                else None,
            )
            for row in csv.DictReader(lines, delimiter="\t")
        ]


def totals_of(spectrum: dict[tuple[int, int], int]) -> Totals:
    return Totals(
        sum(spectrum.values()),
        sum(size * number for (size, _), number in spectrum.items()),
        sum(count * number for (_, count), number in spectrum.items()),
    )


def timing_parser(description: str | None, repeats: int = 3) -> argparse.ArgumentParser:
    """For a benchmark on a folder of data sets."""
    parser = argparse.ArgumentParser(sys.argv[0], description=description)
    parser.add_argument("folder", type=Path, help="holds NAME.dat or NAME.dat.gz files")
    parser.add_argument(
        "--repeats", type=int, default=repeats, help=f"the best counts (default {repeats})"
    )
    parser.add_argument("--limit", type=float, default=120, help="seconds a call (default 120)")
    parser.add_argument("--tsv", action="store_true", help="instead of Markdown")
    return parser


def case_parser(description: str | None, repeats: int = 3) -> argparse.ArgumentParser:
    parser = timing_parser(description, repeats)
    parser.add_argument("--cases", type=Path, metavar="FILE", help="instead of the standard cases")
    parser.add_argument("--only", default="", metavar="REGEX", help='such as "chess|closed"')
    return parser


def chosen_cases(
    options: argparse.Namespace, standard: Iterable[Case]
) -> Iterator[tuple[Case, Path]]:
    """Each case that was asked for, with its unpacked file. Absent files are reported first."""
    cases = read_cases(options.cases) if options.cases else standard
    wanted = [case for case in cases if re.search(options.only, str(case))]
    paths = {case.dataset: datasets.find(options.folder, case.dataset) for case in wanted}
    if absent := [dataset for dataset, path in paths.items() if path is None]:
        print(f"Left out, as {options.folder} lacks them: {', '.join(absent)}", file=sys.stderr)
    if len(absent) == len(paths):
        sys.exit("There is no case to run.")
    return _unpacked_in_turn((case, path) for case in wanted if (path := paths[case.dataset]))


def _unpacked_in_turn(cases: Iterable[tuple[Case, Path]]) -> Iterator[tuple[Case, Path]]:
    for case, path in cases:
        with datasets.unpacked(path) as plain:
            yield case, plain
