"""Rows from a matrix or frame with one column per item. Sparse data stays sparse."""

import numbers
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from _fimcore.data import intake
from fimcore.errors import InputError
from fimcore.labels import is_missing, plain
from fimcore.run import Run
from fimcore.transactions import coding, frames
from fimcore.transactions.rows import Rows, clean, concatenated, copied, hashables, warn_of_case

#: How files and spreadsheets spell the two values.
TRUTH = {
    **dict.fromkeys(["1", "1.0", "true", "t", "yes", "y", "x"], 1),
    **dict.fromkeys(["0", "0.0", "false", "f", "no", "n", "", "?"], 0),
}
# Bounds the temporary arrays, and the time between two looks at the clock.
_CELLS_PER_BLOCK = 1 << 20

Arrays = tuple[NDArray[np.int64], NDArray[np.int32]]


def is_sparse(value: object) -> bool:
    return frames.is_a(value, "scipy.sparse", "sparray", "spmatrix")


def is_boolean(column: Any) -> bool:
    kind = column.dtype if hasattr(column, "dtype") else getattr(column, "type", None)
    return getattr(kind, "kind", None) == "b" or str(kind).lower() in ("bool", "boolean")


def from_onehot(
    run: Run,
    matrix: Any,
    labels: Sequence[Hashable] | None = None,
    id: Any = None,
    columns: Any = None,
    positive: bool = False,
    fold_case: bool = False,
) -> Rows:
    whole = id is None and columns is None
    numeric = isinstance(matrix, np.ndarray) and matrix.ndim == 2 and matrix.dtype.kind in "biuf"
    ids = None
    if is_sparse(matrix) or (numeric and whole):
        if not whole or matrix.ndim != 2:
            raise InputError("A sparse matrix must be 2-D, and takes neither id= nor columns=.")
        names = column_labels(labels, range(matrix.shape[1]))
        offsets, codes = (_dense if numeric else _sparse)(run, matrix, names, positive)
    else:
        frame = frames.as_frame(matrix)
        chosen, ids = coding.attributes_and_ids(run, frame, id, columns)
        names = column_labels(labels, [frame.names[position] for position in chosen])
        holders = [
            _rows_with_item(run, frame.column(position), name, positive)
            for position, name in zip(chosen, names, strict=True)
        ]
        run.require(4 * sum(map(len, holders)))
        offsets, codes = intake.group_by_row(
            run,
            concatenated(run, holders, np.int32),
            np.repeat(np.arange(len(holders), dtype=np.int32), [len(rows) for rows in holders]),
            frame.n_rows,
        )
    rows = clean(run, offsets, codes, names, fold_case)
    rows.ids = ids
    return warn_of_case(rows)


def column_labels(
    given: Sequence[Hashable] | None, names: Sequence[Hashable]
) -> Sequence[Hashable]:
    if given is None:
        return names
    labels = hashables(given)
    if len(labels) != len(names):
        raise InputError(f"There are {len(labels):,} labels for {len(names):,} columns.")
    return labels


def _sparse(run: Run, matrix: Any, names: Sequence[Hashable], positive: bool) -> Arrays:
    run.require(16 * matrix.nnz)
    csr = matrix.tocsr(copy=True)
    try:
        csr.check_format()
    except ValueError as error:
        raise InputError(f"The sparse matrix is damaged: {error}.") from None
    csr.sum_duplicates()
    csr.data = _present(csr.data, positive, lambda at: names[csr.indices[at]])
    csr.eliminate_zeros()
    return copied(run, csr.indptr, np.int64), copied(run, csr.indices, np.int32)


def _dense(run: Run, matrix: Any, names: Sequence[Hashable], positive: bool) -> Arrays:
    matrix = _unmasked(matrix)
    width = max(len(names), 1)
    step = max(_CELLS_PER_BLOCK // width, 1)
    offsets = run.zeros(len(matrix) + 1, np.int64)
    pieces = []
    for start in range(0, len(matrix), step):
        block = matrix[start : start + step]
        cells = np.flatnonzero(_present(block.ravel(), positive, lambda at: names[at % width]))
        ends = cells.searchsorted(np.arange(1, len(block) + 1) * width)
        offsets[start + 1 : start + 1 + len(block)] = offsets[start] + ends
        pieces.append(copied(run, cells.astype(np.int32) % width, np.int32))
        run.poll()
    return offsets, concatenated(run, pieces, np.int32)


def _unmasked(array: Any) -> NDArray[Any]:
    return np.asarray(array.filled(0) if frames.is_a(array, "numpy.ma", "MaskedArray") else array)


def _rows_with_item(run: Run, column: Any, name: Hashable, positive: bool) -> NDArray[np.int32]:
    def present(values: NDArray[Any]) -> NDArray[np.bool_]:
        return _present(values, positive, lambda _: name)

    run.poll()
    dtype: Any = getattr(column, "dtype", None)
    if frames.is_a(dtype, "pandas", "SparseDtype") and dtype.kind in "biuf":
        sparse = column.array
        if is_missing(sparse.fill_value) or sparse.fill_value == 0:
            stored: NDArray[np.int32] = sparse.sp_index.to_int_index().indices
            return stored[present(sparse.sp_values)]
        column, dtype = sparse.to_dense(), dtype.subtype
    if isinstance(dtype, np.dtype) and dtype.kind in "biuf":
        held = present(_unmasked(column))
    elif is_boolean(column):
        held = np.asarray(frames.as_arrow(column).fill_null(False))
    else:
        coded = coding.encode(run, column, name)
        values = np.array([_number(value, name) for value in coded.values.tolist()], np.float64)
        held = np.append(present(values), False).take(coded.codes)
    return np.flatnonzero(held).astype(np.int32)


def _number(value: object, name: Hashable) -> Any:
    if isinstance(value, str) and value.strip().lower() in TRUTH:
        return TRUTH[value.strip().lower()]
    if isinstance(value, numbers.Number | np.bool_) and not isinstance(value, complex):
        return value
    raise InputError(
        f"Column {name!r} holds {value!r}, where one-hot data holds 0/1 or true/false. Name a "
        "column of row ids with id=, choose the items with columns=, or read it as a table."
    )


def _present(values: NDArray[Any], positive: bool, column_at: Any) -> NDArray[np.bool_]:
    """Which of the flat `values` mean that the item is there. NaN does not."""
    if values.dtype == bool:
        return values
    present: NDArray[np.bool_] = values > 0
    wrong = values < 0 if positive else (values < 0) | (present & (values != 1))
    if wrong.any():
        at = int(wrong.argmax())
        raise InputError(
            f"Column {column_at(at)!r} holds {plain(values[at]):g}, where one-hot data holds 0 "
            "or 1. Pass positive=True to read any positive number as present, or id= if that "
            "column holds row ids."
        )
    return present
