"""Rows from an array, a frame or a column that has only one reading."""

import reprlib
from collections.abc import Iterable
from typing import Any

import numpy as np

from fimcore.errors import InputError
from fimcore.labels import is_missing
from fimcore.run import Run
from fimcore.transactions import coding, frames, onehot
from fimcore.transactions.baskets import from_iterable
from fimcore.transactions.rows import Rows, clean, copied, warn_of_case


def from_container(run: Run, data: Any, fold_case: bool) -> Rows:
    if onehot.is_sparse(data):
        return onehot.from_onehot(run, data, fold_case=fold_case)
    if isinstance(data, np.ndarray) and data.ndim == 2:
        if data.dtype == bool:
            return onehot.from_onehot(run, data)
        raise InputError(
            f"A 2-D array of {data.dtype} is ambiguous. Use Transactions.from_onehot(array) if it "
            "holds 0 and 1, from_table(array) if its columns are attributes, or "
            "Transactions(array.tolist()) if each row lists items."
        )
    if frames.is_frame(data):
        return from_frame(run, frames.as_frame(data), fold_case)
    if frames.is_column(data):
        return from_column(run, data, fold_case)
    return from_iterable(run, data, fold_case)


def from_frame(run: Run, frame: frames.Frame, fold_case: bool) -> Rows:
    """A frame of booleans, or one whose only column holds lists."""
    columns = map(frame.column, range(len(frame.names)))
    if all(map(onehot.is_boolean, columns)):
        return onehot.from_onehot(run, frame, fold_case=fold_case)
    if len(frame.names) == 1 and holds_lists(frame.column(0)):
        return from_column(run, frame.column(0), fold_case)
    raise InputError(
        f"A frame with the columns {reprlib.repr(list(frame.names))} is ambiguous. Use "
        "Transactions.from_long(frame, id=..., item=...) for one item a row, from_onehot(frame) "
        "for columns of 0 and 1, from_table(frame) for attributes, or Transactions(frame[name]) "
        "for a column of lists."
    )


def holds_lists(column: Any) -> bool:
    if _holds_objects(column):
        first = next((value for value in column if not _is_gap(value)), ())
        return isinstance(first, list | tuple | set | frozenset | np.ndarray)
    return hasattr(frames.as_arrow(column[:0]).type, "value_field")


def _is_gap(value: object) -> bool:
    return not isinstance(value, Iterable) and is_missing(value)


def _holds_objects(column: Any) -> bool:
    return isinstance(column, list) or str(getattr(column, "dtype", "")).lower() == "object"


def from_column(run: Run, column: Any, fold_case: bool) -> Rows:
    if _holds_objects(column) or not holds_lists(column):
        values = column.to_pylist() if hasattr(column, "to_pylist") else column
        return warn_of_case(from_iterable(run, values, fold_case))
    raw = encoded_lists(run, column)
    return warn_of_case(clean(run, raw.offsets, raw.codes, list(raw.labels), fold_case))


def encoded_lists(run: Run, column: Any) -> Rows:
    """A column of lists that Arrow can represent, not yet cleaned."""
    import pyarrow.compute as pc

    lists = frames.as_arrow(column)
    offsets = run.zeros(len(lists) + 1, np.int64)
    np.cumsum(pc.list_value_length(lists).fill_null(0).to_numpy(), out=offsets[1:])
    items = coding.encode(run, pc.list_flatten(lists), "of lists")
    return Rows(offsets, copied(run, items.codes, np.int32), tuple(items.values.tolist()))
