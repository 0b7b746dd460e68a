"""The `Transactions` class."""

import itertools
import numbers
import reprlib
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, Self, Unpack, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from _fimcore.data import intake
from _fimcore.derive import ragged
from fimcore import checks
from fimcore.errors import InputError
from fimcore.labels import codes_of, index_of
from fimcore.run import Limits, Run
from fimcore.transactions import rows as row_arrays
from fimcore.transactions.baskets import from_iterable
from fimcore.transactions.binning import Bins, BinsOption
from fimcore.transactions.rows import Rows, check_total, count_marked, weighted

_ROWS_PER_BATCH_OF_TUPLES = 4096
_ITEMS_SHOWN = 5


class Transactions:
    """Baskets of items, encoded once and ready to be mined any number of times.

    `baskets` is an iterable of iterables of hashables, or a column of lists. `weights` says how
    often each occurs. An item repeated in a basket counts once; None and NaN are not items.

    >>> Transactions([["tea", "milk"], ["tea"]]).to_dict()
    {'tea': 2, 'milk': 1}
    """

    __slots__ = ("_index", "_n_transactions", "_rows")

    def __init__(
        self,
        baskets: Iterable[Iterable[Hashable]],
        weights: ArrayLike | None = None,
        *,
        fold_case: bool = False,
        **limits: Unpack[Limits],
    ) -> None:
        with Run(**limits) as run:
            self._adopt(weighted(run, from_anything(run, baskets, fold_case), weights))

    @classmethod
    def from_long(
        cls,
        table: Any,
        id: Hashable | list[Hashable] = None,
        item: Hashable = None,
        *,
        fold_case: bool = False,
        **limits: Unpack[Limits],
    ) -> Self:
        """From one row per transaction and item, in any order.

        `id` names the column, or a list of columns, that tells transactions apart. A table of
        just two columns needs neither `id` nor `item`.
        """
        from fimcore.transactions.long import from_long

        with Run(**limits) as run:
            return cls._of(from_long(run, table, id, item, fold_case))

    @classmethod
    def from_onehot(
        cls,
        matrix: Any,
        labels: Sequence[Hashable] | None = None,
        *,
        id: Hashable = None,
        columns: Sequence[Hashable] | None = None,
        positive: bool = False,
        weights: ArrayLike | None = None,
        fold_case: bool = False,
        **limits: Unpack[Limits],
    ) -> Self:
        """From an array, sparse matrix or frame with a column of booleans or 0/1 for each item.

        `positive=True` reads any number above 0 as present. `id` names a column of row ids.
        """
        from fimcore.transactions.onehot import from_onehot

        with Run(**limits) as run:
            rows = from_onehot(run, matrix, labels, id, columns, positive, fold_case)
            return cls._of(weighted(run, rows, weights))

    @classmethod
    def from_table(
        cls,
        table: Any,
        bins: BinsOption = None,
        *,
        id: Hashable = None,
        columns: Sequence[Hashable] | None = None,
        weights: ArrayLike | None = None,
        fold_case: bool = False,
        **limits: Unpack[Limits],
    ) -> Self:
        """From attribute columns. Items read `column=value`, and numbers are binned.

        `bins` is a number of quantile bins, `"width"`, `("width", 5)` or a list of edges; or a
        dict of these by column, in which None keeps a column's values as they are. Pass the
        `bins` of earlier transactions to encode new data alike.
        """
        from fimcore.transactions.table import from_table

        with Run(**limits) as run:
            rows = from_table(run, table, bins, id, columns, fold_case)
            return cls._of(weighted(run, rows, weights))

    @classmethod
    def from_codes(
        cls,
        offsets: ArrayLike,
        codes: ArrayLike,
        labels: Sequence[Hashable],
        weights: ArrayLike | None = None,
        **limits: Unpack[Limits],
    ) -> Self:
        """Row i holds `labels[code]` for each of `codes[offsets[i]:offsets[i + 1]]`.

        The arrays are checked and copied, and the items are numbered again in label order.
        """
        with Run(**limits) as run:
            rows = row_arrays.from_codes(run, offsets, codes, labels)
            return cls._of(weighted(run, rows, weights))

    @property
    def offsets(self) -> NDArray[np.int64]:
        """Where each row starts in `codes`, and lastly where the final one ends."""
        return self._rows.offsets

    @property
    def codes(self) -> NDArray[np.int32]:
        """All rows' items as positions in `labels`: once each within a row, in any order."""
        return self._rows.codes

    @property
    def labels(self) -> tuple[Hashable, ...]:
        """The items, sorted."""
        return self._rows.labels

    @property
    def weights(self) -> NDArray[np.int32] | None:
        """How often each row occurs (at least once), or None if all occur once."""
        return self._rows.weights

    @property
    def item_counts(self) -> NDArray[np.int64]:
        """How many transactions hold each of `labels`. This can be 0, as after selecting rows."""
        rows = self._rows
        if rows.item_counts is None:
            run = Run(threads=1, progress=False)
            counts = intake.count_items(
                run, self.offsets, self.codes, self.weights, len(self.labels)
            )
            counts.setflags(write=False)
            rows.item_counts = counts
        return rows.item_counts

    @property
    def n_transactions(self) -> int:
        """The number of rows, each counted as often as its weight says."""
        return self._n_transactions

    @property
    def sizes(self) -> NDArray[np.int64]:
        """The number of items in each row."""
        return np.diff(self.offsets)

    @property
    def ids(self) -> NDArray[Any] | None:
        """Each row's id, if one column gave them."""
        return None if self._rows.ids is None else np.array(self._rows.ids)

    @property
    def bins(self) -> dict[Hashable, Bins | None] | None:
        """How each column of a table was binned; None for one whose values were kept."""
        return None if self._rows.bins is None else dict(self._rows.bins)

    @property
    def notes(self) -> tuple[str, ...]:
        """What was dropped or merged on the way in."""
        return self._rows.notes

    def to_dict(self) -> dict[Hashable, int]:
        """`{item: count}`, the most frequent first."""
        return dict(self._most_frequent(len(self.labels)))

    def plot(self, kind: str = "items", *, k: int = 20, ax: Any = None) -> Any:
        """Draw the k most frequent items. Returns matplotlib axes: `ax`, or new ones."""
        from fimcore.plot import counts

        checks.one_of("kind", kind, ["items"])
        return counts.items(ax, self.labels, self.item_counts, self.n_transactions, k)

    def codes_of(self, items: Any, what: str = "item") -> list[int]:
        """The sorted codes of one item or several. An unknown one raises, with near matches."""
        if self._index is None:
            self._index: dict[Hashable, int] | None = index_of(self.labels)
        return codes_of(items, self._index, what)

    def rows_with(self, items: Any) -> NDArray[np.int64]:
        """The positions of the rows that hold an item, or all of several.

        >>> Transactions([["tea", "milk"], ["tea"], ["milk"]]).rows_with("milk").tolist()
        [0, 2]
        """
        run = Run(progress=False)
        codes = self.codes_of(items)
        held = count_marked(run, self.codes, self.offsets, len(self.labels), codes)
        return np.flatnonzero(held == len(codes))

    def __len__(self) -> int:
        return len(self._rows)

    def __iter__(self) -> Iterator[tuple[Any, ...]]:
        step = _ROWS_PER_BATCH_OF_TUPLES
        return itertools.chain.from_iterable(
            ragged.tuples(self.codes, self.offsets[start : start + step + 1], self.labels)
            for start in range(0, len(self), step)
        )

    @overload
    def __getitem__(self, key: int) -> tuple[Any, ...]: ...
    @overload
    def __getitem__(self, key: slice | Sequence[int] | NDArray[Any]) -> Self: ...
    def __getitem__(self, key: Any) -> Any:
        """One row's items, or the rows of a slice, a mask or a list of positions."""
        if isinstance(key, numbers.Integral):
            row = range(len(self))[int(key)]
            return ragged.tuples(self.codes, self.offsets[row : row + 2], self.labels)[0]
        return self._of(row_arrays.take(Run(progress=False), self._rows, self._positions(key)))

    def __reduce__(self) -> tuple[Any, ...]:
        return trusted, (replace(self._rows, item_counts=None),)

    def __repr__(self) -> str:
        title = f"Transactions: {len(self):,} row{'s' * (len(self) != 1)}"
        if self.weights is not None:
            title += f" of total weight {self.n_transactions:,}"
        lines = [f"{title}, {len(self.labels):,} item{'s' * (len(self.labels) != 1)}"]
        if len(self.codes):
            sizes = self.sizes
            lines.append(f"row sizes: {sizes.min():,} to {sizes.max():,}, mean {sizes.mean():.1f}")
            top = self._most_frequent(_ITEMS_SHOWN)
            lines.append("most frequent: " + ", ".join(f"{item!r} ({n:,})" for item, n in top))
        return "\n  ".join([*lines, *self.notes])

    @classmethod
    def _of(cls, rows: Rows) -> Self:
        self = cls.__new__(cls)
        self._adopt(rows)
        return self

    def _adopt(self, rows: Rows) -> None:
        self._rows = rows
        self._index = None
        self._n_transactions = (
            len(rows) if rows.weights is None else int(rows.weights.sum(dtype=np.int64))
        )
        check_total(self._n_transactions)
        for array in (rows.offsets, rows.codes, rows.weights, rows.item_counts):
            if array is not None:
                array.setflags(write=False)

    def _most_frequent(self, n: int) -> list[tuple[Hashable, int]]:
        codes = np.argsort(-self.item_counts, kind="stable")[:n]
        counts = self.item_counts[codes].tolist()
        return [(self.labels[code], n) for code, n in zip(codes.tolist(), counts, strict=True)]

    def _positions(self, key: Any) -> NDArray[np.int64]:
        if isinstance(key, slice):
            return np.arange(*key.indices(len(self)))
        chosen = np.asarray(key)
        if chosen.ndim != 1 or (chosen.size and chosen.dtype.kind not in "biu"):
            raise InputError(
                f"Select rows by a slice, a mask or a list of positions, not {reprlib.repr(key)}."
            )
        if chosen.dtype == bool:
            if len(chosen) != len(self):
                raise InputError(f"The mask has {len(chosen):,} values for {len(self):,} rows.")
            return np.flatnonzero(chosen)
        if chosen.size and not -len(self) <= int(chosen.min()) <= int(chosen.max()) < len(self):
            raise IndexError(f"A position lies outside the {len(self):,} rows.")
        return chosen.astype(np.int64) % max(len(self), 1)


def from_anything(run: Run, data: Any, fold_case: bool = False) -> Rows:
    """Rows from whatever in memory has only one reading."""
    if type(data) is list:
        return from_iterable(run, data, fold_case)
    from fimcore.transactions.containers import from_container

    return from_container(run, data, fold_case)


def trusted(rows: Rows) -> Transactions:
    """Wrap arrays that are known to be clean, without checking or copying them."""
    return Transactions._of(rows)
