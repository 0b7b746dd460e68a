"""One view of pandas, Polars, Arrow, DuckDB and NumPy tables."""

import numbers
import sys
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fimcore.errors import InputError, unknown


@dataclass(eq=False, repr=False)
class Frame:
    """Named columns of one length. A column is converted only when it is asked for."""

    names: Sequence[Hashable]
    n_rows: int
    column: Callable[[int], Any]
    #: Whether `column` gives `Coded` ones. It may then use threads, and warn, by itself.
    is_coded: bool = False

    def positions(self, wanted: Any) -> list[int]:
        """Of one column or a list of them; of all if `wanted` is None."""
        return positions(self.names, wanted)


def positions(names: Sequence[Hashable], wanted: Any) -> list[int]:
    if wanted is None:
        return list(range(len(names)))
    several = isinstance(wanted, Iterable) and not isinstance(wanted, str)
    if not several or (isinstance(wanted, tuple) and wanted in names):
        wanted = [wanted]
    return [position_of(names, name) for name in wanted]


def loosely(name: object) -> str:
    """A column's name without what differs between exports: case, spaces and underscores."""
    return "".join(str(name).replace("_", " ").split()).casefold()


def position_of(names: Sequence[Hashable], wanted: object) -> int:
    found = [i for i, name in enumerate(names) if name == wanted] or [
        i for i, name in enumerate(names) if loosely(name) == loosely(wanted)
    ]
    if len(found) > 1:
        raise InputError(f"{len(found)} columns are named {wanted!r}. Give a position, from 0.")
    if found:
        return found[0]
    if isinstance(wanted, numbers.Integral) and 0 <= int(wanted) < len(names):
        return int(wanted)
    raise unknown("column", wanted, names)


def is_a(value: object, module: str, *classes: str) -> bool:
    """`isinstance` that does not import the library: unless it is loaded, nothing is of it."""
    library = sys.modules.get(module)
    return library is not None and any(
        isinstance(value, getattr(library, name, ())) for name in classes
    )


def is_frame(value: object) -> bool:
    return (
        is_a(value, "pandas", "DataFrame")
        or is_a(value, "polars", "DataFrame", "LazyFrame")
        or (hasattr(value, "__arrow_c_stream__") and not is_column(value))
    )


def is_column(value: object) -> bool:
    return (
        is_a(value, "pandas", "Series")
        or is_a(value, "polars", "Series")
        or is_a(value, "pyarrow", "Array", "ChunkedArray")
    )


def as_frame(table: Any) -> Frame:
    if isinstance(table, Frame):
        return table
    if is_a(table, "pandas", "DataFrame"):
        return Frame(table.columns.tolist(), len(table), lambda i: table.iloc[:, i])
    if is_a(table, "polars", "DataFrame", "LazyFrame"):
        table = table.collect() if hasattr(table, "collect") else table
        return Frame(table.columns, len(table), table.to_series)
    if is_frame(table):
        import pyarrow as pa

        table = pa.table(table)
        return Frame(table.column_names, len(table), table.column)
    if isinstance(table, np.ndarray) and table.dtype.names:
        table = {name: table[name] for name in table.dtype.names}
    if isinstance(table, Mapping):
        return _frame_of_columns(table)
    if isinstance(table, list | tuple):
        if table and all(isinstance(record, Mapping) for record in table):
            names = list({name: None for record in table for name in record})
            return Frame(names, len(table), lambda i: [record.get(names[i]) for record in table])
        if all(isinstance(row, list | tuple) and len(row) == len(table[0]) for row in table):
            width = len(table[0]) if table else 0
            return Frame(range(width), len(table), lambda i: [row[i] for row in table])
    if isinstance(table, np.ndarray) and table.ndim == 2:
        matrix = np.asarray(table) if isinstance(table, np.matrix) else table
        return Frame(range(matrix.shape[1]), len(matrix), lambda i: matrix[:, i])
    raise InputError(
        "Expected a table (a pandas, Polars, Arrow or DuckDB frame, a dict of columns, a 2-D "
        f"array or rows of one length), not this {type(table).__name__}. "
        "For a file, use fimcore.read(path, layout=...)."
    )


def _frame_of_columns(table: Mapping[Hashable, Any]) -> Frame:
    columns = list(table.values())
    if any(isinstance(column, str) or not hasattr(column, "__len__") for column in columns):
        raise InputError("A dict as a table must hold a list or an array for each column.")
    lengths = sorted(set(map(len, columns))) or [0]
    if len(lengths) > 1:
        raise InputError(f"The columns differ in length: {lengths[0]:,} to {lengths[-1]:,}.")
    return Frame(list(table), lengths[0], columns.__getitem__)


def as_arrow(column: Any) -> Any:
    """A column that Arrow can represent, as a chunked array."""
    import pyarrow as pa

    if is_a(column, "polars", "Series"):
        column = column.to_arrow()
    elif not isinstance(column, pa.Array | pa.ChunkedArray):
        column = pa.array(column)
    return pa.chunked_array([column]) if isinstance(column, pa.Array) else column
