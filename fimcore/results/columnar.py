"""What all results share: selection, sorting, display, export and saving.

Methods import the modules that do this work, so that `import fimcore` pays only for the search.
"""

import copy
import dataclasses
import itertools
import numbers
import os
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any, BinaryIO, ClassVar, Self, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fimcore import checks
from fimcore.errors import InputError, unknown
from fimcore.results import text
from fimcore.results.columns import Column, ItemColumn, Table, read_only, rows_of
from fimcore.results.origin import Origin
from fimcore.run import Run

_ASCENDING_BY_DEFAULT = ("size", "antecedent_size", "consequent_size", "p_value")


class Columnar:
    """Rows that never change, held as named columns, one of which is "count".

    A subclass stores what it must and computes the other columns in `_derive`. It keeps no state
    besides, because selection and loading make one from its stored columns alone.
    """

    #: What the result holds, in its heading and in a saved file.
    _noun: ClassVar[str]
    #: The columns of every such result, in order. Further stored ones follow them.
    _leading_columns: ClassVar[tuple[str, ...]]
    _rows_shown: ClassVar[int] = 10

    def __init__(
        self, stored: dict[str, Column], labels: tuple[Hashable, ...], origin: Origin
    ) -> None:
        self._stored = stored
        #: The items that the rows may hold, in label order.
        self.labels = labels
        self.origin = origin

    def __len__(self) -> int:
        return len(self._stored["count"])

    def __iter__(self) -> Iterator[Any]:
        raise NotImplementedError

    @property
    def columns(self) -> tuple[str, ...]:
        """The names of the columns that are shown and exported."""
        return tuple(dict.fromkeys([*self._leading_columns, *self._stored]))

    @property
    def counts(self) -> NDArray[np.int64]:
        return self._numbers("count")

    @property
    def supports(self) -> NDArray[np.float64]:
        return self._numbers("support")

    @property
    def sizes(self) -> NDArray[np.int64]:
        return self._numbers("size")

    @property
    def n_transactions(self) -> int:
        return self.origin.n_transactions

    @property
    def min_count(self) -> int:
        return self.origin.min_count

    @property
    def bins(self) -> dict[Hashable, Any] | None:
        """How the columns of a table were cut. Give it as `bins=` to cut new data alike."""
        return self.origin.encoding.bins

    @property
    def stats(self) -> Mapping[str, Any]:
        return self.origin.stats

    @overload
    def __getitem__(self, key: str | int | np.integer[Any]) -> Any: ...
    @overload
    def __getitem__(self, key: slice | ArrayLike) -> Self: ...
    def __getitem__(self, key: object) -> Any:
        """A column by name, a row by position, or the rows of a slice, a mask or positions."""
        from fimcore.results import selection

        if isinstance(key, str):
            column = self._column(key)
            return list(column.objects(tuple)) if isinstance(column, ItemColumn) else column
        if isinstance(key, numbers.Integral) and not isinstance(key, bool):
            return next(iter(self[[int(key)]]))
        if not isinstance(key, slice):
            return self._take(selection.row_numbers(key, len(self)))
        start, stop, step = key.indices(len(self))
        return self._take(key if step == 1 else np.arange(start, stop, step))

    def where(
        self,
        *,
        include: Iterable[Hashable] | None = None,
        exclude: Iterable[Hashable] | None = None,
        any_of: Iterable[Hashable] | None = None,
        within: Iterable[Hashable] | None = None,
        **bounds: float | str | None,
    ) -> Self:
        """The rows that meet every condition.

        A row holds all the items of `include`, none of `exclude`, at least one of `any_of`, and
        only those of `within`. `min_<column>` and `max_<column>`, such as `min_size=2` or
        `max_support="5%"`, bound any numeric column and include the bound.
        """
        from fimcore.results import selection

        keep = np.ones(len(self), bool)
        for option, value in bounds.items():
            if not option.startswith(("min_", "max_")):
                choices = [f"{end}_{name}" for name in self.columns for end in ("min", "max")]
                raise unknown(
                    "option", option, ["include", "exclude", "any_of", "within", *choices]
                )
            column = self._numbers(option[4:])
            if value is not None:
                limit = selection.bound(option, value)
                keep &= column >= limit if option.startswith("min_") else column <= limit
        if include is not None:
            held, n_given = self._holding("include", include)
            keep &= held == n_given
        if exclude is not None:
            keep &= self._holding("exclude", exclude)[0] == 0
        if any_of is not None:
            keep &= self._holding("any_of", any_of)[0] > 0
        if within is not None:
            keep &= self._holding("within", within)[0] == self.sizes
        return self._take(np.flatnonzero(keep))

    def sort(self, by: str | Sequence[str] = "count", *, descending: bool | None = None) -> Self:
        """The rows in order of one or more columns; ties go to the smaller set, then by label.

        By default the best comes first: items, sizes and p-values ascend, and all else descends.
        """
        names = list(by) if isinstance(by, list | tuple) else [by]
        return self._take(self._order(names, descending), keeps_all=True)

    def top(self, k: int, by: str = "count", *, descending: bool | None = None) -> Self:
        """`sort(by)[:k]`, without sorting the rest."""
        from fimcore.results import selection

        k = checks.whole_number("k", k, minimum=0)
        contenders = self._take(selection.contenders(self._sort_key(by, descending), k))
        return contenders.sort(by, descending=descending)[:k]

    def to_arrow(self) -> Any:
        """A `pyarrow.Table`. Text items are dictionary-encoded, and share this result's memory."""
        from fimcore.results import frames

        return frames.to_arrow(self._table())

    def to_polars(self) -> Any:
        """A `polars.DataFrame`, with items as lists."""
        from fimcore.results import frames

        return frames.to_polars(self._table())

    def to_pandas(self, *, items: type | None = None) -> Any:
        """A `pandas.DataFrame`. Items are Arrow-backed lists, unless `items` is `tuple` or
        `frozenset`: those are slower to make, but can be hashed, merged on and grouped by."""
        from fimcore.results import frames

        return frames.to_pandas(self._table(), items)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.to_arrow().__arrow_c_stream__(requested_schema)

    def write(self, path: str | os.PathLike[str], format: str | None = None) -> None:
        """Write FIMI text (.txt), .csv, .tsv, .jsonl or .parquet, as the suffix or `format` says.

        A further .gz compresses text. An existing file is replaced only by a whole new one.
        """
        from fimcore.results import output

        format = output.format_of(path, format)
        with output.open_output(path, format) as file:
            write_batches(file, format, [self], self.origin)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a Parquet file that `fimcore.load` turns back into this result."""
        from fimcore.results import output

        if output.names_text(path):
            raise InputError(
                f"save() writes Parquet, but {path} is a name for text. End it in .parquet, or "
                "use write() for text, which cannot be loaded again."
            )
        self.write(path, "parquet")

    def to_string(self, max_rows: int | None = None) -> str:
        """The heading and the first rows as a table."""
        max_rows = self._rows_shown if max_rows is None else max_rows
        return describe(self, self[: checks.whole_number("max_rows", max_rows, minimum=0)])

    def __repr__(self) -> str:
        return self.to_string()

    def _repr_html_(self) -> str:
        from fimcore.results import display

        return display.html(self._heading(), self[: self._rows_shown]._shown_table(), len(self))

    def _derive(self, name: str) -> Column:
        """A column that is not stored."""
        if name == "support":
            return self.counts / max(self.n_transactions, 1)
        if name == "size" and self._item_columns():
            first, *others = (column.sizes for column in self._item_columns().values())
            return sum(others, first)
        raise unknown("column", name, self.columns)

    def _fimi_line(self) -> str:
        """A row as FIMI text, with the names of columns in braces."""
        raise NotImplementedError

    def _amount(self) -> str:
        """How the heading starts, such as "12 closed itemsets"."""
        raise NotImplementedError

    def _heading(self) -> str:
        n = self.n_transactions
        heading = f"{self._amount()} in at least {self.min_count:,} of {text.transactions(n)}"
        return heading if len(self) else f"{heading}. {self.origin.empty_reason}".rstrip()

    def _column(self, name: object) -> Column:
        if not isinstance(name, str):
            raise unknown("column", name, self.columns)
        column = self._stored.get(name)
        if column is None:
            return self._derive(name)
        return column if isinstance(column, ItemColumn) else read_only(column)

    def _numbers(self, name: str) -> NDArray[Any]:
        column = self._column(name)
        if isinstance(column, ItemColumn):
            raise InputError(f"The column {name} holds items, not numbers.")
        return column

    def _item_columns(self) -> dict[str, ItemColumn]:
        return {name: c for name, c in self._stored.items() if isinstance(c, ItemColumn)}

    def _holding(self, option: str, items: Iterable[Hashable]) -> tuple[NDArray[Any], int]:
        """How many of the items each row holds, and how many there are."""
        from fimcore.results import selection

        if not self._item_columns():
            raise InputError(f"{option} does not apply: a {self._noun} holds no items.")
        known = () if self.origin.data is None else self.origin.data.labels
        codes, n_given = selection.item_codes(items, self.labels, known)
        first, *others = (column.count_among(codes) for column in self._item_columns().values())
        return sum(others, first), n_given

    def _order(
        self, names: Sequence[Any], descending: bool | None, run: Run | None = None
    ) -> NDArray[np.int64]:
        from fimcore.results import selection

        run = run or Run(progress=False)
        keys: list[Column] = []
        for name in names:
            keys.append(self._sort_key(name, descending))
            run.poll()
        sizes = ["size"] if "size" in self.columns or self._item_columns() else []
        ties = (name for name in (*sizes, *self._item_columns()) if name not in names)
        return selection.order([*keys, *map(self._column, ties)], run)

    def _sort_key(self, name: object, descending: bool | None) -> NDArray[Any]:
        from fimcore.results import selection

        # Supports are in the order of counts, which sort faster.
        column = self._column("count" if name == "support" else name)
        if descending is None:
            descending = not isinstance(column, ItemColumn) and name not in _ASCENDING_BY_DEFAULT
        return selection.sort_key(column, descending)

    def _take(
        self, rows: slice | NDArray[np.int64], keeps_all: bool = False, run: Run | None = None
    ) -> Self:
        result = copy.copy(self)
        result._stored = {name: rows_of(column, rows, run) for name, column in self._stored.items()}
        if len(self) and not keeps_all:
            reason = "" if len(result) else f"The selection kept none of {len(self):,} rows."
            result.origin = dataclasses.replace(self.origin, complete=False, empty_reason=reason)
        return result

    def _with(self, **columns: Column) -> Self:
        """The same rows with further columns."""
        result = copy.copy(self)
        result._stored = {**self._stored, **columns}
        return result

    def _table(self) -> Table:
        columns = {name: self._column(name) for name in self.columns}
        return Table(columns, self.labels, self._fimi_line())

    def _shown_table(self) -> Table:
        """The columns as people see them, which may be text."""
        return self._table()


def describe(result: Columnar, shown: Columnar) -> str:
    """The heading of `result`, and a table of the rows of it that are `shown`."""
    from fimcore.results import display

    return display.plain(result._heading(), shown._shown_table(), len(result))


def write_batches(
    file: BinaryIO, format: str, batches: Iterable[Columnar], origin: Origin | None = None
) -> None:
    """Write one or more batches of one search as one result, with `origin` or the first's."""
    batches = iter(batches)
    first = next(batches)
    tables = (batch._table() for batch in itertools.chain([first], batches))
    if format == "parquet":
        from fimcore.results import parquet

        saved = parquet.Saved(first._noun, first._stored, first.labels, origin or first.origin)
        parquet.write(file, saved, tables)
    else:
        from fimcore.results import lines

        file.writelines(lines.text_chunks(tables, format))
