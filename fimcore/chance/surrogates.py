"""Comparing results with those of random data that has the same row and column sums."""

import math
from collections.abc import Iterator
from typing import Unpack

import numpy as np

from _fimcore.base.workspace import Workspace
from _fimcore.data import swaps
from fimcore import checks
from fimcore.errors import InputError
from fimcore.io import Data, as_transactions
from fimcore.mining import counting, find_itemsets
from fimcore.mining.job import Job
from fimcore.options import Options, begin
from fimcore.parallel import map_in_order
from fimcore.results import Itemsets
from fimcore.results.located import Located, mined_from
from fimcore.run import Limits, Run
from fimcore.transactions import Rows, Transactions, trusted
from fimcore.transactions.covers import covers_of
from fimcore.transactions.rows import take

# With a share a of places free to take an item, a sweep leaves about exp(-2a) of the data's trace.
_SWEEPS_IF_ALL_ARE_FREE = 4
_MAX_SWEEPS = 1000
# That estimate is poor for tiny data, where many steps cost nothing.
_MIN_STEPS = 5000
_MAX_CELLS = 2**32 - 1
_WAYS_OUT = "Lower n_surrogates, or raise the support."


def surrogate(
    data: Data, *, seed: int = 0, sweeps: int | None = None, **limits: Unpack[Limits]
) -> Transactions:
    """Random data in which each row keeps its size and each item its count, by swap randomisation.

    In each of `sweeps`, every item of every row is offered one swap. By default, denser data gets
    more sweeps. A row of weight w becomes w rows.
    """
    with Run(**limits) as run:
        (result,) = _Surrogates(1, seed, sweeps).of(run, as_transactions(data, run))
        return result


def p_values(
    sets: Itemsets,
    *,
    n_surrogates: int = 99,
    seed: int = 0,
    sweeps: int | None = None,
    data: Data = None,
    **limits: Unpack[Limits],
) -> Itemsets:
    """`sets`, with each one's mean count in surrogates (`expected_count`) and its `p_value`: the
    share of the surrogates and the data itself in which it has its count or more.

    These are not corrected for the number of sets; see `beyond_chance`.
    """
    surrogates = _Surrogates(n_surrogates, seed, sweeps)
    with Run(**limits) as run:
        run.ways_out = _WAYS_OUT
        source = mined_from(run, sets, data)
        located = Located(run, source, sets._items)
        observed = located.count()
        total, reached = run.zeros((2, len(sets)), np.int64)
        for random in surrogates.of(run, source):
            counts = located.count(covers_of(run, random, located.wanted))
            total += counts
            reached += counts >= observed
    n = surrogates.n
    return sets._with(expected_count=total / n, p_value=(reached + 1) / (n + 1))


def beyond_chance(
    data: Data,
    *,
    n_surrogates: int = 99,
    seed: int = 0,
    sweeps: int | None = None,
    **options: Unpack[Options],
) -> Itemsets:
    """The sets of `mine(data, **options)` that are more frequent than every set of their size in
    every surrogate (pattern spectrum filtering).

    The column `chance_count` is the highest count that chance gave a set of that size; or, where
    it gave no frequent set, one below the lowest count that was mined.
    """
    surrogates = _Surrogates(n_surrogates, seed, sweeps)
    search, run = begin(options, _WAYS_OUT)
    with run:
        data = as_transactions(data, run)
        sets = find_itemsets(data, search, run)
        if not len(sets):
            return sets._with(chance_count=sets.counts)
        lowest, longest = int(sets.counts.min()), int(sets.sizes.max())
        # The most frequent set of a size lies in a closed one, of which there may be far fewer.
        is_bounded = search.kind == "all" or search.max_size is not None
        search = search.at_count(
            lowest,
            top_k=None,
            kind="all" if is_bounded else "closed",
            max_size=longest if is_bounded else None,
            algorithm="auto",
        )
        highest = np.full(longest + 1, lowest - 1)
        for random in surrogates.of(run, data):
            spectrum = counting.tally(Job.of(random, search, run))
            np.maximum.at(highest, np.minimum(spectrum.sizes, longest), spectrum.counts)
    border = np.maximum.accumulate(highest[::-1])[::-1][sets.sizes]
    return sets._with(chance_count=border)[sets.counts > border]


class _Surrogates:
    """Each has a chain of its own from the data, so that threads do not change the result."""

    def __init__(self, n: int, seed: int, sweeps: int | None) -> None:
        self.n = checks.whole_number("n_surrogates", n)
        self._seed = checks.whole_number("seed", seed, minimum=0)
        self._sweeps = None if sweeps is None else min(checks.whole_number("sweeps", sweeps), 2**62)

    def of(self, run: Run, data: Transactions) -> Iterator[Transactions]:
        if data._rows.ancestry:
            raise InputError(
                "Swaps would part items from their ancestors or merged intervals, so every set of "
                "related items would seem beyond chance. Use the data without them, or "
                "self_sufficient()."
            )
        counts = data.item_counts
        if (n_cells := int(counts.sum())) > _MAX_CELLS:
            raise InputError(
                f"The data holds {n_cells:,} items, weights included, and at most {_MAX_CELLS:,} "
                "can be swapped. Scale the weights down or take a sample."
            )
        rows = Rows(data.offsets, data.codes, data.labels)
        run.require(24 * data.n_transactions + 8 * n_cells)
        if data.weights is not None:
            rows = take(run, rows, np.arange(len(data)).repeat(data.weights))
        row_of = np.arange(len(rows), dtype=np.int32).repeat(np.diff(rows.offsets))
        sweeps = self._sweeps or _enough_sweeps(data)

        def make(number: int) -> Transactions:
            codes = run.zeros(n_cells + swaps.SPARE_ITEMS, np.int32)[:n_cells]
            codes[:] = rows.codes
            (seed,) = np.random.SeedSequence([number, self._seed]).generate_state(1, np.uint64)
            if n_cells:
                workspace = Workspace(run)
                swaps.shuffle(
                    workspace, rows.offsets, codes, row_of, len(counts), sweeps, int(seed)
                )
            return trusted(Rows(rows.offsets, codes, rows.labels, item_counts=counts))

        def status() -> tuple[float, str]:
            return done / self.n, f"{done:,} surrogates"

        done = 0
        while done < self.n:
            run.status = status  # a search in between sets its own
            at_once = max(min(run.threads, run.spare_bytes() // (32 * n_cells + 1)), 1)
            with run.phase("swapping"):
                made = map_in_order(run, make, range(done, min(done + at_once, self.n)))
            done += len(made)
            while made:
                yield made.pop()


def _enough_sweeps(data: Transactions) -> int:
    """This depends on the sums alone, or it would favour some surrogates over others."""
    n = data.n_transactions
    # Items in every row never move, and hold no other back.
    counts = data.item_counts[data.item_counts < n]
    if not counts.any():
        return 1
    free = float((counts * (1 - counts / n)).sum() / data.item_counts.sum())
    needed = min(math.ceil(_SWEEPS_IF_ALL_ARE_FREE / free), _MAX_SWEEPS)
    return max(needed, _MIN_STEPS // int(data.item_counts.sum()))
