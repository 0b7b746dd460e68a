"""Divides a search into shards, each of which is solved from just some of the rows.

The frequent items are ranked, the most frequent first, and a set belongs to its last item. A shard
is the sets that belong to one range of ranks, its group. All the rows that hold such a set hold an
item of the group, so those rows give exact counts. For closed and maximal sets the rows keep their
later items too, as these decide whether a set can be extended.

Generators need more than their shard, which cannot tell whether dropping the set's last item, or
an included one, raises the count. A shard gives the sets that pass every other test.
"""

import itertools
import math
from collections.abc import Hashable, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from _fimcore.data.deal import deal
from fimcore.errors import InputError
from fimcore.labels import index_of
from fimcore.mining.job import Job
from fimcore.options import Search
from fimcore.problem import Part, included_and_excluded
from fimcore.run import Run
from fimcore.transactions import Rows, Transactions, trusted

# Finding one set takes about as long as reading this many items.
_WORK_PER_SET = 10
# The counts between the threshold and the highest are modelled in this many steps.
_COUNT_STEPS = 128


class Sharding:
    """What all the shards of one search share. It is small, and can be pickled.

    `labels` are sorted, and `counts` says how many transactions hold each along with the included
    items. Items that are infrequent and that `search` does not name may be left out.
    """

    def __init__(
        self, labels: Sequence[Hashable], counts: ArrayLike, n_transactions: int, search: Search
    ) -> None:
        if search.algorithm != "auto" or search.top_k is not None:
            raise InputError('A search in shards takes only algorithm="auto", and no top_k.')
        if search.kind.endswith("nonderivable"):
            raise InputError(f"kind={search.kind!r} needs all rows at once, so it has no shards.")
        counts = np.asarray(counts, np.int64)
        included, excluded = included_and_excluded(trusted(Rows.none(tuple(labels))), search)
        min_count = search.threshold(n_transactions)
        is_ranked = counts >= min_count
        is_ranked[included + excluded] = False
        kept = np.union1d(np.flatnonzero(is_ranked), included).astype(np.int64)

        self.n_transactions = n_transactions
        #: The frequent and the included items: the labels of every shard's rows and sets.
        self.labels = tuple(labels[code] for code in kept.tolist())
        #: Each rank's position in `labels`, and its count.
        self.codes = np.flatnonzero(is_ranked[kept])
        self.codes = self.codes[np.argsort(-counts[kept][self.codes], kind="stable")]
        self.counts: NDArray[np.int64] = counts[kept][self.codes]
        self.search = search.at_count(
            min_count,
            include=[labels[code] for code in included] or None,
            exclude=None,
        )
        #: Whether a shard's rows keep the items that come after its group.
        self.whole_rows = search.kind in ("closed", "maximal")
        self._min_count = min_count
        self._total = int(counts[included].min()) if included else n_transactions

    def work(self) -> NDArray[np.float64]:
        """A guess at the time that each rank's sets take, were the items independent."""
        shares = self.counts / max(self._total, 1)
        per_row = shares.sum() if self.whole_rows else shares.cumsum()
        n_sets = _expected_sets(self.counts / self._min_count, shares)
        return np.asarray(self.counts * (1 + per_row) + _WORK_PER_SET * n_sets, np.float64)

    def groups(self, n: int) -> list[range]:
        """From 1 to `n` ranges that cover the ranks, with work as even as single items allow."""
        work = self.work()
        done = np.cumsum(work)
        cuts = [len(work)]
        # From the last rank down, where the heaviest items are, each takes its share of the rest.
        for n_left in range(n, 1, -1):
            if (stop := cuts[-1]) <= 1:
                break
            middles = done[:stop] - work[:stop] / 2
            start = int(np.searchsorted(middles, done[stop - 1] * (1 - 1 / n_left)))
            cuts.append(min(max(start, 1), stop - 1))
        return [range(*ends) for ends in itertools.pairwise([0, *reversed(cuts)])]

    def deal(self, run: Run, data: Transactions, groups: Sequence[range]) -> list[Transactions]:
        """What each of `groups`, which start at rank 0, needs of some rows with any labels.

        A row is copied for each group that it touches, so pass a large database in batches.
        """
        group_of = np.zeros(len(self.labels) + 1, np.int32)  # included items are in the first
        group_of[self.codes] = np.searchsorted(
            [group.stop for group in groups], np.arange(len(self.codes)), "right"
        )
        group_of[-1] = -1
        codes = self._codes_of(data.labels)
        first_rows, offsets, dealt, weights = deal(
            run, data, codes, group_of[codes], len(groups), self.whole_rows
        )
        return [
            self.rows(
                offsets[start : stop + 1] - offsets[start],
                dealt[offsets[start] : offsets[stop]],
                None if weights is None else weights[start:stop],
            )
            for start, stop in itertools.pairwise(first_rows.tolist())
        ]

    def rows(
        self,
        offsets: NDArray[np.int64],
        codes: NDArray[np.int32],
        weights: NDArray[np.int32] | None = None,
    ) -> Transactions:
        """Rows from the contiguous arrays of one or more that `deal` gave. Nothing is checked."""
        return trusted(Rows(offsets, codes, self.labels, weights))

    def job(self, run: Run, rows: Transactions, group: range) -> Job:
        """The search of one shard. `rows` have these `labels`, and are all that were dealt to the
        group, or any others as well: the whole database serves every group."""
        sides = np.full(len(self.labels), -1, np.int8)
        sides[self.codes[group.start :]] = 0
        sides[self.codes[group.stop :]] = 1
        return Job.of(rows, self.search, run, part=Part(sides, group.start == 0))

    def _codes_of(self, labels: Sequence[Hashable]) -> NDArray[np.int32]:
        if labels is self.labels:
            return np.arange(len(labels), dtype=np.int32)
        return np.fromiter(map(self._index.get, labels, itertools.repeat(-1)), np.int32)

    @cached_property
    def _index(self) -> dict[Hashable, int]:
        return index_of(self.labels)


def _expected_sets(
    margins: NDArray[np.float64], shares: NDArray[np.float64]
) -> NDArray[np.float64]:
    """For each rank, how many sets of earlier items have shares whose product is at least one
    over its margin: a knapsack count over logarithms."""
    n_sets = np.ones(len(shares))
    if not len(shares) or margins[0] <= 1:
        return n_sets
    step = math.log(margins[0]) / _COUNT_STEPS
    rooms = (np.log(margins) / step).astype(np.int64)
    costs = np.rint(-np.log(shares) / step).astype(np.int64)
    within = np.ones(_COUNT_STEPS + 1)  # the sets so far that cost at most each amount
    for rank, cost in enumerate(costs.tolist()):
        if cost > rooms[rank]:  # costs only rise and rooms only shrink
            n_sets[rank:] = within[rooms[rank:]]
            break
        n_sets[rank] = within[rooms[rank]]
        within[cost:] = np.minimum(within[cost:] + within[: len(within) - cost], 1e18)
    return n_sets
