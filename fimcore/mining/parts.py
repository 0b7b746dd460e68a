"""Makes searches in memory from the ranked, weighted rows of a search on disk."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from _fimcore.data import intake, reduce
from fimcore.mining.job import Job
from fimcore.options import Search
from fimcore.problem import Part
from fimcore.run import Run
from fimcore.transactions import Rows, Transactions, trusted
from fimcore.transactions.row_file import RowFile

# Each thread of a search takes up to this much for each cell of the largest branch, and besides.
_SCRATCH_BYTES_PER_CELL = 32
_BYTES_PER_THREAD = 1 << 20
# The sides of a `Part`.
_EARLIER, _OWN, _LATER = -1, 0, 1
_NO_CODES = np.zeros(0, np.int32)


@dataclass(frozen=True)
class Branch:
    """The sets that hold `prefix` and no witness. Items are codes of the data."""

    prefix: list[int]
    #: Items that are in every row too, and that the rows therefore leave out.
    perfect: list[int]
    #: The weight of the rows that hold the prefix, of which the empty ones are not stored.
    total: int
    #: The item that each rank in the rows stands for. After the candidates come the witnesses,
    #: which only show whether a set is closed or maximal.
    items: NDArray[np.int64]
    n_candidates: int


class Parts:
    """`search` has a `min_count`."""

    def __init__(self, data: Transactions, search: Search, run: Run) -> None:
        self._data, self._search, self._run = data, search, run

    def like_the_data(self, rows: Rows, items: NDArray[np.int64]) -> Transactions:
        """All the rows, with the labels and the counts of the items that were dropped too."""
        data = self._data
        rows = _padded(rows, np.array([data.n_transactions - _weight(rows)]))
        arrays = reduce.recode(self._run, rows, items.astype(np.int32), _NO_CODES, None)
        return trusted(Rows(*arrays, data.labels, rows.weights, data.item_counts))

    def of_branch(self, branch: Branch, rows: Rows, ranks: NDArray[Any] | None = None) -> Job:
        """The search of a whole branch. `ranks` turns other codes in `rows` into its ranks."""
        places = np.arange(len(branch.items))
        sides = np.where(places < branch.n_candidates, _OWN, _LATER)
        rows = _padded(rows, np.array([branch.total - _weight(rows)]))
        data, part = self._data_of(
            branch, rows, branch.items, sides, places if ranks is None else ranks
        )
        del rows
        share = data.item_counts[part.sides == _OWN].max(initial=0) / branch.total
        return self._job(branch, data, part, int(share * len(data.codes)))

    def of_owners(self, branch: Branch, file: RowFile, owners: range, totals: NDArray[Any]) -> Job:
        """One search of the sets of several owners: a shard, with these as its group.

        `file` has their rows in buckets, and `totals` their counts. So that they do not see one
        another's rows, an item has a code of its own as a candidate, an owner and a witness.
        """
        run, n_items = self._run, len(branch.items)
        rows, sizes = file.read(run, file.blocks, owners)
        own = np.arange(owners.start, owners.stop, dtype=np.int32)
        owner_of = np.tile(own, len(sizes)).repeat(sizes.ravel())
        held = intake.count_items(run, np.arange(len(rows) + 1), owner_of, rows.weights, n_items)
        rows = _padded(rows, missing := totals - held[own])
        owner_of = np.append(owner_of, own[missing > 0])
        counts = intake.count_items(run, rows.offsets, rows.codes, rows.weights, n_items)
        is_used = np.zeros((n_items, 3), bool)
        is_used[: owners.stop - 1, 0] = is_used[owners.start + 1 :, 2] = True
        is_used[counts < (self._search.min_count or 1)] = False
        is_used[own, 1] = True
        ranks, roles = np.nonzero(is_used)
        places = np.where(is_used.ravel(), is_used.cumsum() - 1, -1)
        sides = np.array([_EARLIER, _OWN, _LATER])[roles]
        data, part = self._data_of(branch, rows, branch.items[ranks], sides, places, owner_of)
        del rows, owner_of
        return self._job(branch, data, part, int(file.sizes[owners].sum(axis=1).max()))

    def _data_of(
        self,
        branch: Branch,
        rows: Rows,
        items: NDArray[np.int64],
        sides: NDArray[Any],
        places: NDArray[Any],
        owner_of: NDArray[np.int32] | None = None,
    ) -> tuple[Transactions, Part]:
        """The rows under labels in order. `places`, which is laid out for `reduce.recode`, holds
        positions in `items` and `sides`, or -1."""
        common = np.array([*branch.perfect, *branch.prefix], np.int64)
        everything = np.concatenate([items, common])
        order = np.argsort(everything, kind="stable")
        codes = np.append(order.argsort(), -1).astype(np.int32)
        arrays = reduce.recode(self._run, rows, codes[places], codes[len(items) : -1], owner_of)
        labels = tuple(map(self._data.labels.__getitem__, everything[order].tolist()))
        sides = np.append(sides, np.full(len(common), _EARLIER))[order].astype(np.int8)
        is_whole = owner_of is None
        return trusted(Rows(*arrays, labels, rows.weights)), Part(sides, is_whole, is_whole)

    def _job(self, branch: Branch, data: Transactions, part: Part, largest_branch: int) -> Job:
        run = self._run
        include = [self._data.labels[item] for item in branch.prefix] or None
        search = replace(self._search, include=include, exclude=None)
        job = Job.of(data, search, run, part=part)
        per_thread = _SCRATCH_BYTES_PER_CELL * largest_branch + _BYTES_PER_THREAD
        job.threads = min(max(run.spare_bytes() * 3 // 4 // per_thread, 1), run.threads)
        return job


def _weight(rows: Rows) -> int:
    return 0 if rows.weights is None else int(rows.weights.sum(dtype=np.int64))


def _padded(rows: Rows, weights: NDArray[Any]) -> Rows:
    """With an empty row for each of the weights that is not 0."""
    added = weights[weights > 0].astype(np.int32)
    offsets = np.append(rows.offsets, np.full(len(added), rows.offsets[-1]))
    weights = added if rows.weights is None else np.append(rows.weights, added)
    return Rows(offsets, rows.codes, (), weights)
