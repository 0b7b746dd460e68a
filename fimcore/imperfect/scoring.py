"""Runs a miner that scores sets in its own way, under the usual options and limits."""

import dataclasses
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from _fimcore.base.t_norms import TNorm
from _fimcore.report.depth_first import DepthFirst
from _fimcore.report.reporter import Perfect, Reporter
from _fimcore.report.scored import Inclusion, Scored
from fimcore import checks
from fimcore.miners.plan import Algorithm, Plan
from fimcore.mining.job import Job
from fimcore.options import FrequentSelection, Search, begin, only
from fimcore.problem import Problem, included_and_excluded
from fimcore.results import Itemsets
from fimcore.results.columns import code_type
from fimcore.run import Run
from fimcore.transactions import Transactions
from fimcore.transactions.covers import count_sets

#: A sum or product of fractions that is short of a bound by less than this share has reached it.
ROUNDING = 1e-10


class Found(NamedTuple):
    sets: Itemsets
    scores: NDArray[np.float64]
    spreads: NDArray[np.float64]


def begin_scoring(options: FrequentSelection, ways_out: str) -> tuple[Search, Run]:
    return begin(only(options, FrequentSelection), f"{ways_out}, or use max_size.")


def t_norm_named(name: str) -> TNorm:
    return TNorm[checks.one_of("t_norm", name, [norm.name.lower() for norm in TNorm]).upper()]


def least_sum(search: Search, n_transactions: int) -> float:
    """The threshold for a score that need not be whole, and so is not rounded up."""
    if search.min_support is None:
        return min(search.min_count or 1, n_transactions + 1) * (1 - ROUNDING)
    return float(search.min_support) * n_transactions * (1 - ROUNDING)


def find_scored(
    run: Run,
    data: Transactions,
    search: Search,
    kind: str,
    min_item_count: int,
    prepare: Callable[[Problem], Callable[[Reporter], DepthFirst]],
) -> Found:
    """`prepare` returns what makes each thread's miner, which goes from high ranks to low ones."""
    with run.phase("preparing"):
        problem = _problem(run, data, search, min_item_count)
        code_of, labels = problem.result_codes()
    job = Job(problem, run, Algorithm(kind, "", lambda problem, _: Plan(prepare(problem))))
    dtype, n_sets = code_type(len(labels)), 0

    def harvest(sink: Scored) -> tuple[tuple[NDArray[Any], NDArray[np.float64]], int]:
        nonlocal n_sets
        piece = sink.take(dtype)
        n_sets += len(piece[1])
        return piece, 0

    pieces = list(job.search(lambda: Scored(run, code_of), harvest, lambda: n_sets))
    with run.phase("collecting"):
        numbers = run.empty((3, sum(len(lines) for _, lines in pieces)), np.float64)
        np.concatenate([lines.T for _, lines in pieces], axis=1, out=numbers)
        offsets = run.zeros(numbers.shape[1] + 1, np.int64)
        offsets[1:] = numbers[0]
        codes = run.empty(offsets.cumsum(out=offsets)[-1], dtype)
        np.concatenate([codes for codes, _ in pieces], out=codes)
        del pieces
        counts = count_sets(run, data, codes, offsets, labels)
    origin = dataclasses.replace(
        job.origin(is_empty=False, is_whole=False),
        kind=kind,
        min_count=search.threshold(data.n_transactions),
    )
    sets = Itemsets(codes, offsets, counts, labels, origin)
    return Found(sets, numbers[1], numbers[2])


def finished(sets: Itemsets, **changes: Any) -> Itemsets:
    """The sets, with these changes to their origin and a reason if there are none."""
    reason = "" if len(sets) else "No set meets all the options."
    sets.origin = dataclasses.replace(sets.origin, empty_reason=reason, **changes)
    return sets


def _problem(run: Run, data: Transactions, search: Search, min_item_count: int) -> Problem:
    """Keeps the rows that lack an included item, and gives those items the last ranks instead."""
    included, _ = included_and_excluded(data, search)
    if (data.item_counts[included] < min_item_count).any():
        min_item_count = data.n_transactions + 1
    relaxed = search.at_count(min_item_count, include=None)
    problem = Problem(data, relaxed, run, Perfect.BRANCH)
    if included:
        order = np.argsort(np.isin(problem.data_codes, included), kind="stable")
        problem.data_codes, problem.counts = problem.data_codes[order], problem.counts[order]
        problem.judges.append(lambda _: Inclusion(len(order), len(included)))
    return problem
