"""Counting itemsets: fimcore from a file, against pyfim from lists already in memory."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from bench import peers
from bench.cases import STANDARD_CASES, Case, case_parser, chosen_cases, read_cases, totals_of
from bench.measure import Measurement, measure
from bench.table import Table, geomean

Spectrum = dict[tuple[int, int], int]


def count_file(path: Path, case: Case, algorithm: str, threads: int) -> Callable[[], Any]:
    import fimcore

    options = {"kind": case.kind, "min_count": case.min_count, "algorithm": algorithm}
    return partial(fimcore.count, path, threads=threads, progress=False, **options)


def our_spectrum(result: Any) -> Spectrum:
    return dict(result.to_dict())


def pyfim_spectrum(result: Any) -> Spectrum:
    return {key: int(number) for key, number in dict(result).items()}


def disagreement(case: Case, n_rows: int, ours: Measurement, peer: Measurement) -> str:
    """What is wrong with fimcore's run, if anything. Compares the sets per size and count."""
    if ours.failure:
        return f"fimcore failed: {ours.failure}"
    if case.expected and totals_of(ours.answer) != case.expected:
        return f"fimcore found {totals_of(ours.answer)}, not {case.expected}"
    if peer.failure:
        return f"pyfim failed: {peer.failure}"
    # pyfim is no judge of the sets that lie in every row.
    mine, theirs = (
        {(size, count): number for (size, count), number in answer.items() if count < n_rows}
        for answer in (ours.answer, peer.answer)
    )
    return "" if mine == theirs else f"fimcore found {totals_of(mine)}, pyfim {totals_of(theirs)}"


def main() -> None:
    parser = case_parser(__doc__)
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2], help="(default 1 2)")
    parser.add_argument("--algorithm", default="auto", help="fimcore's (default auto)")
    options = parser.parse_args()
    timed = partial(measure, repeats=options.repeats, limit=options.limit)
    cases = chosen_cases(options, read_cases(STANDARD_CASES))
    # With a file of cases, the ratios are given a second time, divided by its native_lead.
    leads = options.cases and any(case.native_lead != 1 for case in read_cases(options.cases))
    groups = ["s", "MiB", "x pyfim", *(["x best"] if leads else [])]
    columns = [f"{threads}T {group}" for group in groups for threads in options.threads]
    table = Table("case", "itemsets in all", "pyfim s", "pyfim MiB", *columns, tsv=options.tsv)

    ratios: dict[Case, list[float]] = {}
    faults = []
    for case, path in cases:
        peer = timed(peers.pyfim, path, case, "#", answer=pyfim_spectrum)
        runs = [
            timed(count_file, path, case, options.algorithm, threads, answer=our_spectrum)
            for threads in options.threads
        ]
        with path.open("rb") as lines:
            n_rows = sum(not line.isspace() for line in lines)
        faults += {
            f"{case}: {why}" for run in runs if (why := disagreement(case, n_rows, run, peer))
        }
        ratios[case] = [peer.seconds / run.seconds for run in runs]
        if leads:
            ratios[case] += [ratio / case.native_lead for ratio in ratios[case]]
        table.row(
            str(case),
            runs[0].failure or totals_of(runs[0].answer).itemsets,
            peer.failure or peer.seconds,
            peer.added_mib,
            *(run.failure or run.seconds for run in runs),
            *(run.added_mib for run in runs),
            *ratios[case],
        )

    blank = [""] * (3 + 2 * len(options.threads))
    for kind in dict.fromkeys(case.kind for case in ratios):
        of_kind = [row for case, row in ratios.items() if case.kind == kind]
        table.row(f"geomean, kind={kind}", *blank, *map(geomean, zip(*of_kind, strict=True)))
    by_column = list(zip(*ratios.values(), strict=True))
    table.row(f"geomean of {len(ratios)} cases", *blank, *map(geomean, by_column))
    table.row("lowest", *blank, *np.min(by_column, axis=1).tolist())  # NaN if any failed
    if faults:
        sys.exit("\n".join(faults))
