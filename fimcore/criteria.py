"""Searches that prune by something besides one fixed support."""

import dataclasses
from collections.abc import Mapping
from typing import Any, Unpack

import numpy as np
from numpy.typing import NDArray

from _fimcore.base.workspace import Workspace
from _fimcore.data.covers import Covers
from _fimcore.judges.criteria import Carrier, JaccardJudge, SizeJudge
from fimcore import checks
from fimcore.errors import InputError
from fimcore.io import Data, as_transactions
from fimcore.mining import find_itemsets
from fimcore.options import (
    FrequentSelection,
    Search,
    Selection,
    Support,
    begin,
    only,
    proportion,
)
from fimcore.parallel import map_in_order
from fimcore.problem import MakeJudge, Problem
from fimcore.results import Itemsets
from fimcore.run import Run
from fimcore.transactions import Transactions
from fimcore.transactions.covers import codes_in, covers_of

__all__ = ["cohesive", "falling_support", "largest_tiles", "tiles"]

# What is maximal depends on the threshold, and closures are not built up item by item.
_KINDS = ("all", "closed", "generators", "nonderivable")
_SETS_PER_TASK = 1 << 13
# Each search for larger tiles lowers the count by this factor, or by more while none turn up.
_COUNT_STEP = 0.8


def cohesive(
    data: Data,
    *,
    min_jaccard: float | str,
    kind: str = "all",
    **options: Unpack[FrequentSelection],
) -> Itemsets:
    """The frequent sets whose items seldom occur apart. The column `jaccard` is a set's count over
    the number of transactions that hold any of its items (Segond and Borgelt).

    >>> cohesive([[1, 2], [1, 2], [1, 3]], min_jaccard=0.5, min_count=1, min_size=2)["items"]
    [(1, 2)]
    """
    least = proportion("min_jaccard", min_jaccard)
    ways_out = "Raise min_jaccard, min_support or min_count"
    search, run = _begin(only(options, FrequentSelection), kind, ways_out)
    with run:
        transactions = as_transactions(data, run)
        counts = transactions.item_counts
        with run.phase("preparing"):
            covers = covers_of(
                run, transactions, counts >= search.threshold(transactions.n_transactions)
            )

        def criterion(problem: Problem, _: Run) -> MakeJudge:
            codes = problem.data_codes
            return lambda workspace: JaccardJudge(workspace, covers, codes, counts[codes], least)

        sets = find_itemsets(transactions, dataclasses.replace(search, criterion=criterion), run)
        with run.phase("measuring"):
            return sets._with(jaccard=sets.counts / _extents(run, transactions, covers, sets))


def falling_support(
    data: Data,
    *,
    min_support: Mapping[int, Support] | None = None,
    min_count: Mapping[int, int] | None = None,
    kind: str = "all",
    **options: Unpack[Selection],
) -> Itemsets:
    """The sets that reach a threshold which falls as they grow (Seno and Karypis).

    `min_support={2: "5%", 4: "1%"}` asks 5% of sets with two or three items and 1% of larger ones.
    Sets below the first size are left out.
    """
    name, given = ("min_count", min_count) if min_support is None else ("min_support", min_support)
    if not isinstance(given, Mapping) or not given or None not in (min_support, min_count):
        raise InputError(
            'Give a threshold for some sizes, as either min_support={1: "5%", 3: "1%"} or '
            "min_count={1: 50, 3: 10}."
        )
    steps = {
        checks.whole_number(f"Each size in {name}", size): Search.of(**{name: threshold})
        for size, threshold in given.items()
    }
    ways_out = f"Raise {name} for the larger sizes"
    search, run = _begin({**only(options, Selection), "min_count": 1}, kind, ways_out)
    with run:
        transactions = as_transactions(data, run)
        total = transactions.n_transactions
        needed = np.full(len(_highest_counts(transactions)), total + 1)
        previous = None
        for size in sorted(steps):
            count = steps[size].threshold(total)
            if previous is not None and count > previous:
                raise InputError(f"{name} must not rise with size, as it does at {size}.")
            needed[size - 1 :] = min(previous := count, total + 1)
        return _by_size(run, transactions, search, needed)


def tiles(
    data: Data, *, min_area: int, kind: str = "all", **options: Unpack[FrequentSelection]
) -> Itemsets:
    """The sets whose `area`, their size times their count, is at least `min_area` (Geerts, Goethals
    and Mielikäinen). No other threshold is needed.

    >>> tiles([[1, 2, 3], [1, 2, 3], [1]], min_area=5)["items"]
    [(1, 2, 3)]
    """
    min_area = checks.whole_number("min_area", min_area)
    search, run = _begin(_with_a_threshold(options), kind, "Raise min_area")
    with run:
        return _tiles(run, as_transactions(data, run), search, min_area)


def largest_tiles(data: Data, k: int, **options: Unpack[FrequentSelection]) -> Itemsets:
    """The k closed sets of the largest `area`, in order; ties go to the smaller set, then by label.
    No threshold is needed."""
    k = checks.whole_number("k", k)
    search, run = _begin(_with_a_threshold(options), "closed", "Lower k, or set min_support")
    with run:
        transactions = as_transactions(data, run)
        lowest = search.threshold(transactions.n_transactions)
        longest = min(len(_highest_counts(transactions)), search.max_size or np.inf)
        # Any k tiles put a bound on the area. Frequent ones are quick to find, and each better
        # bound shortens the search among the rarer ones.
        best = find_itemsets(transactions, dataclasses.replace(search, top_k=k), run)
        best = _with_area(best).top(k, "area")
        # All sets from this count up have been seen. `top_k` may have left some with its last one.
        count, bar, step = best.min_count + 1, 0, _COUNT_STEP
        while len(best) == k and count > lowest and (count - 1) * longest >= best["area"][-1]:
            step = step * _COUNT_STEP if best["area"][-1] == bar else _COUNT_STEP
            count, bar = max(int(count * step), lowest), int(best["area"][-1])
            lowered = search.at_count(count)
            best = _tiles(run, transactions, lowered, bar).top(k, "area")
        return best


def _begin(options: Any, kind: str, ways_out: str) -> tuple[Search, Run]:
    closed = ' or kind="closed"' if kind == "all" else ""
    search, run = begin(options | {"kind": kind}, f"{ways_out}, or use max_size{closed}.")
    if search.kind not in _KINDS:
        raise InputError(f"kind={kind!r} does not apply here. Use {', '.join(map(repr, _KINDS))}.")
    return search, run


def _with_a_threshold(options: FrequentSelection) -> Mapping[str, Any]:
    given = any(
        only(options, FrequentSelection).get(n) is not None for n in ("min_support", "min_count")
    )
    return options if given else {**options, "min_count": 1}


def _tiles(run: Run, data: Transactions, search: Search, min_area: int) -> Itemsets:
    sizes = np.arange(1, len(_highest_counts(data)) + 1)
    beyond_any = data.n_transactions * len(sizes) + 1
    return _with_area(_by_size(run, data, search, -(-min(min_area, beyond_any) // sizes)))


def _with_area(sets: Itemsets) -> Itemsets:
    return sets._with(area=sets.sizes * sets.counts)


def _by_size(run: Run, data: Transactions, search: Search, needed: NDArray[np.int64]) -> Itemsets:
    """The sets of s items with a count of `needed[s - 1]` or more, which never rises."""
    lowest = search.threshold(data.n_transactions)
    floored = np.maximum(needed, min(lowest, data.n_transactions + 1))
    within_reach = np.flatnonzero((floored <= _highest_counts(data))[: search.max_size])
    needed = floored[: within_reach.max(initial=-1) + 1]
    min_count = int(needed[-1]) if len(needed) else lowest

    def criterion(problem: Problem, _: Run) -> MakeJudge:
        min_size = problem.min_size
        return lambda workspace: SizeJudge(needed, min_size)

    search = search.at_count(min_count, criterion=criterion)
    return find_itemsets(data, search, run)


def _highest_counts(data: Transactions) -> NDArray[np.int64]:
    """For each size from 1 to the longest row's, a count that no set of that size exceeds."""
    of_length = np.bincount(data.sizes, data.weights, minlength=1).astype(np.int64)
    long_enough = of_length[:0:-1].cumsum()[::-1]
    rarest_item = np.sort(data.item_counts)[::-1][: len(long_enough)]
    return np.asarray(np.minimum(long_enough, rarest_item))


def _extents(run: Run, data: Transactions, covers: Covers, sets: Itemsets) -> NDArray[np.int64]:
    items, item_of = sets._items, codes_in(data, sets.labels)
    extents: NDArray[np.int64] = run.empty(len(sets), np.int64)

    def weigh(start: int) -> None:
        stop = start + _SETS_PER_TASK
        carrier = Carrier(Workspace(run), covers, len(item_of))
        carrier.extents(items.codes, items.offsets[start : stop + 1], item_of, extents[start:stop])

    map_in_order(run, weigh, range(0, len(sets), _SETS_PER_TASK))
    return extents
