"""Itemsets in uncertain transactions, whose counts are random."""

import dataclasses
import math
from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import partial
from typing import TypeAlias, Unpack

import numpy as np

from _fimcore.base.t_norms import TNorm
from _fimcore.base.workspace import Workspace
from _fimcore.derive.set_table import SetTable
from _fimcore.miners.uncertain import Expectation, Root
from _fimcore.report.depth_first import DepthFirst
from _fimcore.report.reporter import Reporter
from fimcore import checks
from fimcore.imperfect.scoring import (
    ROUNDING,
    Found,
    begin_scoring,
    find_scored,
    finished,
    least_sum,
)
from fimcore.imperfect.uncertain import Uncertain
from fimcore.mining import find_itemsets
from fimcore.options import FrequentSelection, Search, count_for, proportion
from fimcore.problem import Problem
from fimcore.results import Itemsets, Origin
from fimcore.results.columns import ItemColumn, code_type
from fimcore.run import Run
from fimcore.transactions.covers import codes_in, count_sets

UncertainData: TypeAlias = Uncertain | Iterable[Mapping[Hashable, float]]


def expected(data: UncertainData, **options: Unpack[FrequentSelection]) -> Itemsets:
    """The sets whose expected count, which is their `count`, reaches the threshold.

    >>> expected([{"tea": 0.9, "milk": 0.5}, {"tea": 0.6}], min_count=1).counts
    array([1.5])
    """
    search, run = begin_scoring(options, "Raise min_support or min_count")
    with run:
        data = _as_uncertain(run, data)
        least = least_sum(search, len(data))
        sets, means, _ = _find(run, data, search, "expected", max(math.ceil(least), 1), least)
        return finished(sets._with(count=means), data=None)


def probable(
    data: UncertainData,
    *,
    min_probability: float | str,
    method: str = "normal",
    n_samples: int = 200,
    seed: int = 0,
    **options: Unpack[FrequentSelection],
) -> Itemsets:
    """The sets whose `probability` of being frequent is at least `min_probability`.

    The method "normal" approximates each count by a normal distribution, with a continuity
    correction, and `count` is the expected count. "sampling" gives the share of `n_samples` samples
    of the data in which the set is frequent, and `count` is its mean count in all of them.
    """
    least = proportion("min_probability", min_probability)
    method = checks.one_of("method", method, ("normal", "sampling"))
    n_samples = checks.whole_number("n_samples", n_samples)
    search, run = begin_scoring(options, "Raise min_support or min_count")
    with run:
        data = _as_uncertain(run, data)
        if method == "normal":
            return finished(_by_normal(run, data, search, least), data=None)
        return finished(_by_sampling(run, data, search, least, n_samples, seed))


def expectation_miners(
    run: Run, data: Uncertain, min_mean: float, norm: TNorm, problem: Problem
) -> Callable[[Reporter], DepthFirst]:
    """What `find_scored` takes as `prepare`, once it has all but the problem."""
    ranks, n_items, min_rows = problem.ranks(), problem.n_items, problem.min_count
    root = Root(run, problem.data, data.probabilities, ranks, n_items, min_rows, min_mean, norm)
    return lambda reporter: Expectation(reporter, root)


def _as_uncertain(run: Run, data: UncertainData) -> Uncertain:
    return data if isinstance(data, Uncertain) else Uncertain.__new__(Uncertain)._read(run, data)


def _find(
    run: Run, data: Uncertain, search: Search, kind: str, min_rows: int, min_mean: float
) -> Found:
    prepare = partial(expectation_miners, run, data, min_mean, TNorm.PRODUCT)
    return find_scored(run, data.possible, search, kind, min_rows, prepare)


def _by_normal(run: Run, data: Uncertain, search: Search, least: float) -> Itemsets:
    from scipy.special import ndtr, ndtri

    count = min(search.threshold(len(data)), len(data) + 1)
    # The approximation can rise as a set grows, so the search prunes by the mean. No variance
    # exceeds its mean, which gives the lowest mean that may be within reach.
    deviations = max(-float(ndtri(least)), 0)
    min_mean = (math.sqrt(deviations**2 / 4 + count - 0.5) - deviations / 2) ** 2
    sets, means, variances = _find(run, data, search, "probable", count, min_mean * (1 - ROUNDING))
    with np.errstate(divide="ignore"):
        chances = ndtr((means - count + 0.5) / np.sqrt(variances))
    return sets._with(count=means, probability=chances).where(min_probability=least)


def _by_sampling(
    run: Run, data: Uncertain, search: Search, least: float, n_samples: int, seed: int
) -> Itemsets:
    workspace, possible = Workspace(run), data.possible
    table = SetTable(workspace, len(possible.labels))
    hits, totals = np.zeros((2, 0), np.int64)
    for number in range(n_samples):
        sets = find_itemsets(data.sample(seed, number), search, run)
        codes = run.empty(len(sets._items.codes), np.int32)
        codes_in(possible, sets.labels).take(sets._items.codes, out=codes, mode="clip")
        ids = table.add(workspace, codes, sets._items.offsets)
        if (known := len(hits)) < table.n_sets:
            hits, totals = run.grown(hits, table.n_sets), run.grown(totals, table.n_sets)
            hits[known:] = totals[known:] = 0
        hits[ids] += 1
        totals[ids] += sets.counts
    kept = np.flatnonzero(hits >= count_for(least, n_samples))
    found = ItemColumn(*table.sets(), possible.labels)[kept]
    hits, totals = hits[kept], totals[kept]
    # A search tells nothing of the sets that are infrequent in its sample.
    if len(unsure := np.flatnonzero(hits < n_samples)):
        some, totals[unsure] = found[unsure], 0
        for number in range(n_samples):
            sample = data.sample(seed, number)
            totals[unsure] += count_sets(run, sample, some.codes, some.offsets, some.labels)
    origin = dataclasses.replace(Origin.of(search, len(data), stats=run.stats()), kind="probable")
    codes = found.codes.astype(code_type(len(found.labels)))
    sets = Itemsets(codes, found.offsets, totals, found.labels, origin)
    return sets._with(count=totals / n_samples, probability=hits / n_samples)
