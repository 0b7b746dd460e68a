"""Making an `ItemColumn` from arrays, or from other such columns."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from _fimcore.base.workspace import Workspace
from _fimcore.derive import ragged
from _fimcore.derive.set_table import SetTable
from fimcore.results.columns import ItemColumn, code_type
from fimcore.run import Run


def of_sizes(codes: NDArray[Any], sizes: NDArray[Any], labels: Sequence[Hashable]) -> ItemColumn:
    """Each row takes the next so many of `codes`."""
    offsets = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, dtype=np.int64, out=offsets[1:])
    return ItemColumn(codes, offsets, tuple(labels))


def of_one_size(matrix: NDArray[Any], labels: Sequence[Any]) -> ItemColumn:
    n_rows, size = matrix.shape
    return ItemColumn(matrix.ravel(), np.arange(n_rows + 1) * size, tuple(labels))


def stacked(columns: Sequence[ItemColumn], labels: Sequence[Hashable]) -> ItemColumn:
    """The rows of one column after those of another. All have codes into `labels`."""
    codes = [column.codes for column in columns] or [np.zeros(0, code_type(len(labels)))]
    sizes = [column.sizes for column in columns] or [np.zeros(0, np.int64)]
    return of_sizes(np.concatenate(codes), np.concatenate(sizes), labels)


def joined(first: ItemColumn, second: ItemColumn, run: Run | None = None) -> ItemColumn:
    """Each row of `first` with the items of that of `second`."""
    run, kind = run or Run(progress=False), np.result_type(first.codes, second.codes)
    offsets = np.add(first.offsets, second.offsets, out=run.empty(len(first) + 1, np.int64))
    codes = run.empty(offsets[-1], kind)
    run.poll()
    left, right = (column.codes.astype(kind, copy=False) for column in (first, second))
    run.poll()
    ragged.merge_rows(Workspace(run), left, first.offsets, right, second.offsets, codes)
    return ItemColumn(codes, offsets, first.labels)


def without(sets: ItemColumn, dropped: NDArray[np.bool_]) -> ItemColumn:
    """The same rows, less the items that `dropped` marks among the codes."""
    offsets = sets.offsets - np.flatnonzero(dropped).searchsorted(sets.offsets)
    return ItemColumn(sets.codes[~dropped], offsets, sets.labels)


def distinct(run: Run, sets: ItemColumn) -> tuple[NDArray[np.int32], ItemColumn]:
    """Each row's position among the distinct rows, and those."""
    workspace = Workspace(run)
    table = SetTable(workspace, len(sets.labels))
    return table.add(workspace, sets.codes, sets.offsets), ItemColumn(*table.sets(), sets.labels)
