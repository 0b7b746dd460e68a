"""A search applied to data: what every miner starts from."""

import itertools
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from _fimcore.base.workspace import Workspace
from _fimcore.data import reduce
from _fimcore.report.reporter import Judge, Perfect, Reporter, Sink
from fimcore.errors import InputError
from fimcore.options import Search
from fimcore.parallel import map_in_order, split_rows
from fimcore.run import Run
from fimcore.transactions import Transactions, trusted
from fimcore.transactions import rows as row_arrays

#: Makes one thread's judge, which takes its memory from that thread's workspace. It may refer to
#: its problem only weakly, since a cycle would keep the rows in memory after the search.
MakeJudge: TypeAlias = Callable[[Workspace], Judge]

MAX_FREQUENT_ITEMS = 2**24 - 1
_INT32_MAX = 2**31 - 1
# Native code may read this many items past the last row.
_SPARE_ITEMS = 16


@dataclass(eq=False, repr=False)
class RankedRows:
    """Row i is `items[offsets[i]:offsets[i + 1]]`: two or more ranks, ascending."""

    offsets: NDArray[np.int64]
    items: NDArray[np.int32]
    weights: NDArray[np.int32] | None
    n_items: int

    def __len__(self) -> int:
        return len(self.offsets) - 1


@dataclass(eq=False, repr=False)
class Part:
    """Confines a search to the sets that hold one of some items and none of the later ones."""

    #: For each label: below 0 if its item is earlier, 0 if it is one of these, above 0 if later.
    sides: NDArray[np.int8]
    #: Whether the set of just the included items belongs to it too. Then only items that are in
    #: every row may be earlier.
    is_first: bool
    #: Whether the data has all the rows that hold the included items.
    whole_prefix: bool = False


class Problem:
    """Miners know items by rank: 0 is the most frequent, and those to search end at `n_items`.

    The ranks after that are the included items and the ones in every row, which the reporter
    adds by itself.
    """

    def __init__(
        self,
        data: Transactions,
        search: Search,
        run: Run,
        perfect: Perfect | None = None,
        part: Part | None = None,
    ) -> None:
        self.data = data
        self.part = part
        self.search = search
        #: What the miner itself looks for: "all", "closed" or "maximal". Judges do the rest.
        self.target = search.kind if search.kind in ("closed", "maximal") else "all"
        default = Perfect.FOLD if self.target == "all" else Perfect.JOIN
        self.perfect = default if perfect is None else perfect
        self.judges: list[MakeJudge] = []
        self.min_size = min(search.min_size, _INT32_MAX)
        self.max_size = min(search.max_size or _INT32_MAX, _INT32_MAX)

        included, excluded = included_and_excluded(data, search)
        self.n_included, self.has_exclusions = len(included), bool(excluded)
        #: The rows that hold the included items, and their total weight.
        self.source = rows_holding(data, included, run) if included else data
        self.total = self.source.n_transactions
        self.min_count = search.threshold(data.n_transactions)
        if self.min_count > self.total:  # it may not fit a native count
            self.total, self.min_count = 0, 1
            by_count = np.zeros(0, np.int64)
        else:
            by_count = self._frequent_items(included + excluded)
        counts = self.source.item_counts[by_count]
        is_universal = counts == self.total
        n_universal = 0 if self.perfect == Perfect.BRANCH else int(is_universal.sum())
        #: The root's branches to search, where branch b holds the sets whose last rank is b.
        self.branches = range(_INT32_MAX)
        self.reports_root = True
        if part is not None:
            first, stop = np.searchsorted(part.sides[by_count], [0, 1]).tolist()
            n_universal = min(n_universal, int(is_universal[:first].sum()))
            self.branches = range(first - n_universal, stop - n_universal)
            self.reports_root = part.is_first and (
                self.target == "all" or not is_universal[first:].any()
            )

        self.n_items = len(by_count) - n_universal
        #: The count of each rank below `n_items`.
        self.counts: NDArray[np.int32] = counts[n_universal:].astype(np.int32)
        #: Each rank's position in `data.labels`.
        self.data_codes: NDArray[np.int32] = np.concatenate(
            [by_count[n_universal:], by_count[:n_universal], included],
            dtype=np.int32,
            casting="unsafe",
        )
        self.universal = np.arange(self.n_items, len(by_count), dtype=np.int32)
        self.included = np.arange(len(by_count), len(self.data_codes), dtype=np.int32)

    def for_miners(self) -> "Problem":
        """What a miner is given. If that is another problem, `reporter` converts its sets."""
        return self

    def reporter(self, workspace: Workspace, sink: Sink, judges: Iterable[Judge]) -> Reporter:
        """One thread's, which asks these judges before the problem's own."""
        return Reporter(workspace, self, sink, [*judges, *(own(workspace) for own in self.judges)])

    def ranks(self) -> NDArray[np.int32]:
        """The rank of each of the data's items, or -1 for one that is not searched."""
        return ranks_of(self.data_codes[: self.n_items], len(self.data.labels))

    def result_codes(self) -> tuple[NDArray[np.int32], tuple[Hashable, ...]]:
        """Each rank's position among the labels that a result can hold, and those labels."""
        if self.part is not None:  # all parts of a search use the same codes
            return self.data_codes, self.data.labels
        in_order = np.sort(self.data_codes)
        labels = tuple(map(self.data.labels.__getitem__, in_order.tolist()))
        return ranks_of(in_order, len(self.data.labels))[self.data_codes], labels

    def ranked_rows(self, run: Run) -> RankedRows:
        """A new copy of the rows, for a miner to keep or change. Rows with fewer than two of the
        items are left out, so take the counts of single items from `counts`."""
        return rank_rows(run, self.source, self.ranks(), self.n_items, run.threads)

    def bit_columns(self, run: Run) -> NDArray[np.uint64]:
        """For each rank, a bit for each row of `source`, in a length that the kernels take."""
        data = self.source
        columns = run.zeros((self.n_items, reduce.column_length(len(data))), np.uint64)
        cuts = sorted({start // 64 * 64 for start, _ in split_rows(data.offsets, run.threads)})

        def write(block: tuple[int, int]) -> None:
            reduce.write_columns(run, data, self.data_codes, *block, columns)

        map_in_order(run, write, list(itertools.pairwise([*cuts, len(data)])))
        return columns

    def _frequent_items(self, barred: list[int]) -> NDArray[np.int64]:
        counts = self.source.item_counts
        is_frequent = counts >= self.min_count
        is_frequent[barred] = False
        if self.part is not None and self.target == "all":
            is_frequent &= self.part.sides <= 0
        codes = np.flatnonzero(is_frequent)
        if len(codes) > MAX_FREQUENT_ITEMS:
            raise InputError(
                f"{len(codes):,} items are frequent, over the limit of {MAX_FREQUENT_ITEMS:,}. "
                "Raise the threshold."
            )
        codes = codes[np.argsort(-counts[codes], kind="stable")]
        if self.part is None:
            return codes
        return codes[np.argsort(self.part.sides[codes], kind="stable")]


def included_and_excluded(data: Transactions, search: Search) -> tuple[list[int], list[int]]:
    """The codes of the items that the search names."""
    included, excluded = (
        [] if items is None else data.codes_of(items) for items in (search.include, search.exclude)
    )
    if both := set(included).intersection(excluded):
        raise InputError(f"{data.labels[min(both)]!r} is in both include and exclude.")
    return included, excluded


def rank_rows(
    run: Run, data: Transactions, ranks: NDArray[np.int32], n_items: int, threads: int
) -> RankedRows:
    blocks = split_rows(data.offsets, threads)
    sizes = map_in_order(run, lambda block: reduce.measure_rows(run, data, ranks, *block), blocks)
    first_rows, first_items = ([0, *itertools.accumulate(n)] for n in zip(*sizes, strict=True))
    rows = RankedRows(
        run.empty(first_rows[-1] + 1, np.int64),
        run.empty(first_items[-1] + _SPARE_ITEMS, np.int32)[:-_SPARE_ITEMS],
        None if data.weights is None else run.empty(first_rows[-1], np.int32),
        n_items,
    )
    rows.offsets[0] = 0

    def write(index: int) -> None:
        start, stop = blocks[index]
        reduce.write_rows(
            run, data, ranks, start, stop, rows, first_rows[index], first_items[index]
        )

    map_in_order(run, write, range(len(blocks)))
    return rows


def ranks_of(codes: NDArray[np.integer[Any]] | list[int], n_labels: int) -> NDArray[np.int32]:
    ranks = np.full(n_labels, -1, np.int32)
    ranks[codes] = np.arange(len(codes))
    return ranks


def rows_holding(data: Transactions, codes: list[int], run: Run) -> Transactions:
    if (data.item_counts[codes] == data.n_transactions).all():
        return data
    mask = reduce.rows_holding(run, data, ranks_of(codes, len(data.labels)), len(codes))
    rows = row_arrays.Rows(data.offsets, data.codes, data.labels, data.weights)
    return trusted(row_arrays.take(run, rows, np.flatnonzero(mask)))
