"""A table's columns as codes for their distinct values."""

import numbers
import sys
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from _fimcore.data.intake import BasketEncoder
from fimcore.errors import InputError
from fimcore.labels import is_missing
from fimcore.parallel import map_in_order
from fimcore.run import Run
from fimcore.transactions.frames import Frame, as_arrow, is_a, is_column, position_of
from fimcore.transactions.rows import look_up

# Python sorts fewer texts than this in less time than it takes to renumber a long column.
_MANY_TEXTS = 10_000
# Fewer rows than this are encoded in less time than it takes to start a thread.
_MIN_ROWS_FOR_THREADS = 20_000


@dataclass(eq=False, repr=False)
class Coded:
    """A column as positions in its distinct `values`, with -1 where it has none."""

    codes: NDArray[np.int32]
    #: An Arrow array, a pandas index or a NumPy array: all have `take` and `tolist`.
    values: Any
    #: Whether the values are quantities, which categories are not even if they are numbers.
    numeric: bool = False


def attributes_and_ids(run: Run, frame: Frame, id: Any, columns: Any) -> tuple[list[int], Any]:
    """The positions of the columns that give items, and each row's id if `id` names a column."""
    chosen = list(dict.fromkeys(frame.positions(columns)))
    if id is None:
        return chosen, None
    position = position_of(frame.names, id)
    ids = encode(run, frame.column(position), id)
    values = np.array(ids.values)
    if (ids.codes < 0).any():
        values = np.append(values.astype(object), np.array([None]))
    return [other for other in chosen if other != position], values[ids.codes]


def encode(run: Run, column: Any, name: object) -> Coded:
    """The values are in the order in which they first appear, and each of them does appear."""
    if isinstance(column, Coded):
        return column
    run.poll()
    try:
        if is_a(column, "pandas", "Series", "Index", "Categorical"):
            return _encode_pandas(run, column)
        if (
            isinstance(column, np.ndarray)
            and column.dtype.kind in "biufM"
            and column.dtype.isnative
        ):
            return _encode_arrow(run, as_arrow(column))
        if is_column(column) and str(getattr(column, "dtype", "")) != "Object":
            return _encode_arrow(run, as_arrow(column))
        return _encode_objects(run, column.tolist() if hasattr(column, "tolist") else list(column))
    except (TypeError, NotImplementedError) as error:
        raise InputError(
            f"Column {name!r} must hold single values such as text or numbers ({error}). "
            "A column of lists goes to Transactions(column)."
        ) from None


def encode_columns(run: Run, frame: Frame, chosen: list[int]) -> Iterator[Coded]:
    """Those at the `chosen` positions, one for each thread at a time."""

    def encoded(position: int) -> Coded | InputError:
        try:
            return encode(run, frame.column(position), frame.names[position])
        except InputError as error:  # so that the first column's is raised, whichever came first
            return error

    step = 1 if frame.is_coded or frame.n_rows < _MIN_ROWS_FOR_THREADS else run.threads
    for start in range(0, len(chosen), step):
        for column in map_in_order(run, encoded, chosen[start : start + step]):
            if isinstance(column, InputError):
                raise column
            yield column


def _encode_pandas(run: Run, column: Any) -> Coded:
    kind = column.dtype
    if (isinstance(kind, np.dtype) and kind in (np.int64, np.float64)) or _is_arrow_text(column):
        coded = _encode_arrow(run, as_arrow(column))
        values = coded.values.to_numpy() if coded.numeric else kind.__from_arrow__(coded.values)
        return Coded(coded.codes, sys.modules["pandas"].Index(values), coded.numeric)
    run.require(8 * len(column))
    codes, values = column.factorize()
    numeric = values.dtype.kind in "iuf" or (values.dtype == object and _numbers(values))
    return Coded(codes.astype(np.int32), values, numeric)


def _is_arrow_text(column: Any) -> bool:
    kind = column.dtype if hasattr(column, "dtype") else column.type
    in_arrow = is_a(column, "pyarrow", "Array") or getattr(kind, "storage", "") == "pyarrow"
    return in_arrow and str(kind).removesuffix("[pyarrow]") in ("str", "string", "large_string")


def _encode_arrow(run: Run, column: Any) -> Coded:
    import pyarrow as pa

    from fimcore.transactions.arrow import numbered

    if pa.types.is_dictionary(column.type):
        whole = column.unify_dictionaries().combine_chunks()
        used = _encode_arrow(run, pa.chunked_array([whole.indices]))
        return recoded(run, used.codes, whole.dictionary.take(used.values))
    if pa.types.is_null(column.type):
        column = column.cast(pa.string())
    codes, values = numbered(run, column)
    if pa.types.is_string_view(values.type):  # which has no `take`
        values = values.cast(pa.large_string())
    kinds = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal)
    return Coded(codes, values, any(kind(column.type) for kind in kinds))


def with_sorted_texts(column: Coded) -> Coded:
    """If the values are text that Arrow holds, it sorts them, far quicker than Python would."""
    if len(column.values) < _MANY_TEXTS or not _is_arrow_text(column.values):
        return column
    import pyarrow.compute as pc

    texts = as_arrow(column.values)
    order = pc.sort_indices(texts).to_numpy()
    ranks = np.empty(len(order), np.int32)
    ranks[order] = np.arange(len(order))
    return Coded(look_up(ranks, column.codes), texts.take(order).combine_chunks())


def recoded(run: Run, codes: NDArray[np.int32], values: Any, numeric: bool = False) -> Coded:
    """The column `values[codes]`, where the Arrow array `values` may hold repeats and nulls."""
    distinct = _encode_arrow(run, as_arrow(values))
    if len(distinct.values) < len(values):
        codes = look_up(distinct.codes, codes)
    return Coded(codes, distinct.values, numeric)


def _encode_objects(run: Run, column: list[Hashable]) -> Coded:
    _, codes, labels = BasketEncoder(run).encode([column], list)
    values = np.fromiter(labels, object, len(labels))
    present = ~np.fromiter(map(is_missing, labels), bool, len(labels))
    if not present.all():
        codes, values = look_up(np.where(present, present.cumsum() - 1, -1), codes), values[present]
    return Coded(codes, values, _numbers(values))


def _numbers(values: Iterable[object]) -> bool:
    return all(
        issubclass(kind, numbers.Number) and not issubclass(kind, bool | complex)
        for kind in set(map(type, values))
    )
