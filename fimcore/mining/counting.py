"""A search that keeps only the number of sets of each size and count."""

import math
import sys
from collections import Counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from _fimcore.report.tally import Tally
from fimcore.mining.job import Job
from fimcore.results import Spectrum


def tally(job: Job) -> Spectrum:
    tallies: list[Tally] = []
    search_into(tallies, job)
    return spectrum_of(tallies, job)


def search_into(tallies: list[Tally], job: Job) -> None:
    """Adds each thread's tally to the list, where it stays if the search is cut short."""

    run, problem = job.run, job.problem

    def make_sink() -> Tally:
        room = (run.memory_limit or sys.maxsize) // job.threads
        tallies.append(sink := Tally(run, problem.min_count, problem.total, room))
        return sink

    def n_found() -> int:
        return sum(sink.n_found for sink in tallies)

    list(job.search(make_sink, lambda sink: None, n_found))


def spectrum_of(tallies: list[Tally], job: Job) -> Spectrum:
    whole = tallies[0]
    for other in tallies[1:]:
        whole.absorb(other)
    columns = whole.columns(job.problem.min_size, job.problem.max_size)
    if whole.oversized:
        columns = _with_oversized(columns, whole.oversized, job)
    return Spectrum(*columns, job.origin(is_empty=not len(columns[0])))


def _with_oversized(
    columns: tuple[NDArray[Any], ...], oversized: dict[tuple[int, int, int], int], job: Job
) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
    """Adds, in Python integers, the sets that the native table had no room for."""
    sizes, counts, numbers = (column.tolist() for column in columns)
    cells = Counter(dict(zip(zip(sizes, counts, strict=True), numbers, strict=True)))
    for (size, n_optional, count), times in oversized.items():
        fewest = max(job.problem.min_size - size, 0)
        most = min(job.problem.max_size - size, n_optional)
        job.run.require((most - fewest + 1) * min(n_optional, 24 * most) // 8)
        n_sets = times * math.comb(n_optional, fewest)
        for added in range(fewest, most + 1):
            cells[size + added, count] += n_sets
            n_sets = n_sets * (n_optional - added) // (added + 1)
        job.run.poll()
    keys = sorted(cells)
    numbers = [cells[key] for key in keys]
    new_sizes, new_counts = np.array(keys, np.int64).reshape(-1, 2).T.copy()
    return new_sizes, new_counts, np.array(numbers, np.int64 if sum(numbers) < 2**63 else object)
