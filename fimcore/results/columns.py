"""The columns of a result: NumPy arrays of numbers, and `ItemColumn`.

An array of objects holds whole numbers that do not fit 64 bits.
"""

import itertools
from collections.abc import Hashable, Iterator
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from _fimcore.base.workspace import Workspace
from _fimcore.derive import ragged
from fimcore.run import Run
from fimcore.transactions.rows import count_marked, take_rows

#: An itemset's offset and its count.
BYTES_PER_SET = 16
#: NumPy sees no Ctrl-C within a call. It gathers or partitions so many rows in milliseconds.
ROWS_PER_STEP = 1 << 20
# Few enough that the tuples are still in the cache when they are used.
_ROWS_PER_BATCH_OF_TUPLES = 512
# Roughly what CPython takes for each object and for each item in it.
_OBJECT_BYTES: dict[type, tuple[int, int]] = {tuple: (56, 8), frozenset: (280, 48)}


class ItemColumn:
    """One set a row: row i holds the labels of `codes[offsets[i]:offsets[i + 1]]`.

    Codes ascend within a row, `offsets` runs from 0 to `len(codes)`, and neither is ever changed.
    """

    __slots__ = ("codes", "labels", "offsets")

    def __init__(
        self, codes: NDArray[Any], offsets: NDArray[np.int64], labels: tuple[Hashable, ...]
    ) -> None:
        self.codes = read_only(codes)
        self.offsets = read_only(offsets)
        self.labels = labels

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.codes, self.offsets, self.labels)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __iter__(self) -> Iterator[tuple[Any, ...]]:
        return self.tuples()

    def tuples(self, counts: NDArray[np.int64] | None = None) -> Iterator[Any]:
        """Each row's items, paired with its count if those are given."""
        return itertools.chain.from_iterable(self._batches(counts))

    def _batches(self, counts: NDArray[np.int64] | None = None) -> Iterator[list[tuple[Any, ...]]]:
        def batch(start: int) -> list[tuple[Any, ...]]:
            stop = start + _ROWS_PER_BATCH_OF_TUPLES
            own = None if counts is None else np.ascontiguousarray(counts[start:stop], np.int64)
            return ragged.tuples(self.codes, self.offsets[start : stop + 1], self.labels, own)

        return map(batch, range(0, len(self), _ROWS_PER_BATCH_OF_TUPLES))

    def __getitem__(self, rows: slice | NDArray[np.int64]) -> Self:
        """The rows of a slice without a step, or those with the given numbers, from 0."""
        if isinstance(rows, slice):
            start, stop, _ = rows.indices(len(self))
            offsets = self.offsets[start : max(start, stop) + 1]
            codes = self.codes[offsets[0] : offsets[-1]]
            return type(self)(codes, offsets - offsets[0], self.labels)
        return self.take(rows)

    def take(self, rows: NDArray[Any], run: Run | None = None) -> Self:
        codes, offsets = take_rows(run or Run(progress=False), self.codes, self.offsets, rows)
        return type(self)(codes, offsets, self.labels)

    @property
    def sizes(self) -> NDArray[np.int64]:
        return np.diff(self.offsets)

    def objects(self, kind: type[tuple[Any, ...]] | type[frozenset[Any]]) -> Iterator[Any]:
        """The rows for a caller who keeps them all, after checking that they fit in memory."""
        per_row, per_item = _OBJECT_BYTES[kind]
        run = Run(progress=False)
        run.ways_out = "Select fewer rows first, iterate, or use to_arrow()."
        with run.phase("making Python objects"):
            run.require(per_row * len(self) + per_item * len(self.codes))
        if kind is tuple:
            return iter(self)
        return itertools.chain.from_iterable(map(ragged.frozensets, self._batches()))

    def ascends(self) -> bool:
        """Whether the codes ascend within each row, as they must."""
        rises = np.ones(len(self.codes) + 1, bool)
        rises[1:-1] = self.codes[1:] > self.codes[:-1]
        rises[self.offsets] = True
        return bool(rises.all())

    def count_among(self, codes: NDArray[np.int64], run: Run | None = None) -> NDArray[np.int32]:
        """How many of the given codes each row holds."""
        run = run or Run(progress=False)
        return count_marked(run, self.codes, self.offsets, len(self.labels), codes)

    def ranks(self, run: Run | None = None) -> NDArray[np.int64]:
        """For each row, how many rows come before it in dictionary order."""
        from _fimcore.derive.ordering import Ordering

        ordering = Ordering(Workspace(run or Run(progress=False)), len(self))
        ordering.by_sets(self.codes, self.offsets, len(self.labels))
        return ordering.ranks()


Column: TypeAlias = ItemColumn | NDArray[Any]


class Table(NamedTuple):
    """A result as the exporters see it."""

    columns: dict[str, Column]
    labels: tuple[Hashable, ...]
    #: A line of the FIMI format, such as "{items} ({count})".
    line: str

    @property
    def n_rows(self) -> int:
        return len(self.columns["count"])

    def rows(self, rows: slice) -> "Table":
        return self._replace(columns={name: column[rows] for name, column in self.columns.items()})


def code_type(n_labels: int) -> type[np.integer[Any]]:
    """The narrowest type that results use for the codes of so many labels."""
    return np.uint8 if n_labels <= 1 << 8 else np.uint16 if n_labels <= 1 << 16 else np.int32


def read_only(array: NDArray[Any]) -> NDArray[Any]:
    """Results share their memory with slices and exports, and compiled loops trust it."""
    view = array.view()
    view.setflags(write=False)
    return view


def take(column: NDArray[Any], rows: NDArray[Any], run: Run | None = None) -> NDArray[Any]:
    """`column[rows]` for row numbers, in steps between which Ctrl-C and the timeout are seen."""
    taken = np.empty(len(rows), column.dtype)
    for start in range(0, len(rows), ROWS_PER_STEP):
        taken[start : start + ROWS_PER_STEP] = column[rows[start : start + ROWS_PER_STEP]]
        if run is not None:
            run.poll()
    return taken


def rows_of(column: Column, rows: slice | NDArray[Any], run: Run | None = None) -> Column:
    if isinstance(rows, slice):
        return column[rows]
    return column.take(rows, run) if isinstance(column, ItemColumn) else take(column, rows, run)
