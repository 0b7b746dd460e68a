"""Fault-tolerant itemsets: a transaction may support a set although it lacks some of the items."""

import dataclasses
from collections.abc import Callable, Hashable, Mapping
from typing import Any, Unpack

import numpy as np
from numpy.typing import NDArray

from _fimcore.base.workspace import Workspace
from _fimcore.derive.set_table import SetTable
from _fimcore.miners.tolerant import FewMissing, Insertions, WeaklyDense
from _fimcore.report.depth_first import DepthFirst
from _fimcore.report.reporter import Reporter
from fimcore import checks
from fimcore.errors import InputError
from fimcore.imperfect.scoring import (
    ROUNDING,
    begin_scoring,
    find_scored,
    finished,
    least_sum,
    t_norm_named,
)
from fimcore.io import Data, as_transactions
from fimcore.options import FrequentSelection, Support, count_for, proportion, share
from fimcore.problem import Problem, included_and_excluded
from fimcore.results import Itemsets
from fimcore.run import Run
from fimcore.transactions import Transactions
from fimcore.transactions.covers import covers_of

_SETS_PER_BLOCK = 1 << 16


def fault_tolerant(
    data: Data,
    *,
    max_missing: int,
    min_item_support: Support | None = None,
    min_item_count: int | None = None,
    **options: Unpack[FrequentSelection],
) -> Itemsets:
    """The sets of which enough transactions lack at most `max_missing` items (Pei, Tung and Han).

    The column `tolerant_count` is the number of those transactions. Each item must be in
    `min_item_count` of them, or in as many as `min_item_support` of all transactions. Only sets of
    more than `max_missing` items are reported.
    """
    max_missing = checks.whole_number("max_missing", max_missing, minimum=0)
    if min_item_support is None and min_item_count is None:
        raise InputError(
            "Give min_item_support or min_item_count too: how often each item of a set must be "
            "present. Without that, any item at all could join a frequent set as the missing one."
        )
    search, run = begin_scoring(options, "Raise the thresholds, lower max_missing")
    with run:
        data = as_transactions(data, run)
        min_count = min(search.threshold(data.n_transactions), data.n_transactions + 1)
        item_count = _item_threshold(data, min_item_support, min_item_count)
        max_missing = min(max_missing, len(data.labels))
        search = dataclasses.replace(search, min_size=max(search.min_size, max_missing + 1))
        miners = _on_covers(run, FewMissing, lambda _: (max_missing, min_count, item_count))
        sets, scores, _ = find_scored(run, data, search, "fault-tolerant", item_count, miners)
        return finished(sets._with(tolerant_count=scores.astype(np.int64)))


def dense(
    data: Data, *, min_density: float | str, **options: Unpack[FrequentSelection]
) -> Itemsets:
    """The dense itemsets of Seppänen and Mannila.

    Take as many transactions as the threshold says, those with the most of a set's items. The share
    of its items that they hold is its weak density. The column `density` is the lowest weak density
    of the set and its subsets, and is at least `min_density`.
    """
    least = proportion("min_density", min_density)
    search, run = begin_scoring(options, "Raise min_density, min_support or min_count")
    with run:
        data = as_transactions(data, run)
        included, _ = included_and_excluded(data, search)
        n_rows = min(search.threshold(data.n_transactions), data.n_transactions + 1)
        miners = _on_covers(run, WeaklyDense, lambda _: (n_rows, least))
        with_subsets = dataclasses.replace(search, min_size=1, include=None)
        item_count = count_for(least, n_rows)
        sets, weak, _ = find_scored(run, data, with_subsets, "dense", item_count, miners)
        with run.phase("comparing subsets"):
            sets = sets._with(density=_lowest_of_subsets(run, sets, weak))
        include = [data.labels[code] for code in included] or None
        sets = sets.where(min_density=least, min_size=search.min_size, include=include)
        return finished(sets, min_size=search.min_size)


def with_insertions(
    data: Data,
    *,
    factors: float | Mapping[Hashable, float],
    t_norm: str = "product",
    min_weight: float = 0,
    min_item_support: Support | None = None,
    min_item_count: int | None = None,
    **options: Unpack[FrequentSelection],
) -> Itemsets:
    """The frequent sets when a missing item may be inserted at a cost (Wang, Borgelt and Kruse).

    A transaction weighs 1. Inserting an item combines its weight with the item's factor, from 0 to
    1, by the `t_norm`: "product", "minimum" or "lukasiewicz". Below `min_weight` it no longer
    counts. The column `weight` is the sum over all transactions, and must reach the threshold.

    `factors` is one number for all items, or a dict whose absent items cannot be inserted. Items
    that are rarer than `min_item_support` or `min_item_count` are left out.
    """
    norm = t_norm_named(t_norm)
    lightest = checks.number_between("min_weight", min_weight, 0, 1) * (1 - ROUNDING)
    search, run = begin_scoring(options, "Raise min_weight, min_item_support or the threshold")
    with run:
        data = as_transactions(data, run)
        by_code, least = _factors_by_code(data, factors), least_sum(search, data.n_transactions)
        miners = _on_covers(run, Insertions, lambda codes: (by_code[codes], norm, lightest, least))
        item_count = _item_threshold(data, min_item_support, min_item_count)
        sets, weights, _ = find_scored(run, data, search, "fault-tolerant", item_count, miners)
        return finished(sets._with(weight=weights))


def _on_covers(
    run: Run, miner: Callable[..., DepthFirst], settings: Callable[[NDArray[np.int32]], Any]
) -> Callable[[Problem], Callable[[Reporter], DepthFirst]]:
    """`settings` gives the miner's last arguments, from the data's code for each rank."""

    def prepare(problem: Problem) -> Callable[[Reporter], DepthFirst]:
        arguments = settings(problem.data_codes)
        covers = covers_of(run, problem.data, problem.ranks() >= 0)
        return lambda reporter: miner(reporter, covers, problem, *arguments)

    return prepare


def _item_threshold(data: Transactions, support: Support | None, count: int | None) -> int:
    if support is None:
        count = 1 if count is None else checks.whole_number("min_item_count", count)
        return min(count, data.n_transactions + 1)
    if count is not None:
        raise InputError("Give min_item_support or min_item_count, not both.")
    return count_for(share("min_item_support", support), data.n_transactions)


def _factors_by_code(data: Transactions, factors: Any) -> NDArray[np.float64]:
    if not hasattr(factors, "items"):
        return np.full(len(data.labels), checks.number_between("factors", factors, 0, 1))
    by_code = np.zeros(len(data.labels))
    for item, factor in factors.items():
        by_code[data.codes_of([item])] = checks.number_between(
            f"The factor of {item!r}", factor, 0, 1
        )
    return by_code


def _lowest_of_subsets(
    run: Run, sets: Itemsets, values: NDArray[np.float64]
) -> NDArray[np.float64]:
    """For each set, the lowest value of it and its subsets, or 0 if one of them is absent."""
    items, sizes, workspace = sets._items, sets.sizes, Workspace(run)
    table = SetTable(workspace, len(sets.labels))
    table.add(workspace, items.codes, items.offsets)
    lowest = np.append(values, 0)
    for size in range(2, int(sizes.max(initial=0)) + 1):
        of_size = np.flatnonzero(sizes == size)
        for start in range(0, len(of_size), _SETS_PER_BLOCK):
            rows = of_size[start : start + _SETS_PER_BLOCK]
            codes = items[rows].codes.reshape(-1, size)
            offsets = np.arange(len(rows) + 1, dtype=np.int64) * (size - 1)
            for position in range(size):
                ids = table.add(workspace, np.delete(codes, position, axis=1).ravel(), offsets)
                lowest[rows] = np.minimum(lowest[rows], lowest.take(ids, mode="clip"))
    return lowest[:-1]
