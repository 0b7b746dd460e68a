"""Counting given sets in `Transactions`."""

import itertools
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from _fimcore.base.workspace import Workspace
from _fimcore.data import intake, set_counts
from _fimcore.data.covers import Covers
from fimcore.errors import unknown
from fimcore.labels import index_of
from fimcore.parallel import map_in_order
from fimcore.run import Run
from fimcore.transactions.in_memory import Transactions
from fimcore.transactions.on_disk import StoredTransactions
from fimcore.transactions.rows import uses_of

# Less work than this, in items of sets times rows, is not worth a task of its own.
_MIN_TASK_WORK = 1 << 27
# Handling an item of a set costs as much as intersecting this many rows.
_ROWS_OF_OVERHEAD = 4096
_TASKS_PER_THREAD = 8


def covers_of(run: Run, data: Transactions, wanted: NDArray[np.bool_] | None = None) -> Covers:
    """The rows that hold each of `data.labels`, or each of those in the mask `wanted`."""
    if data.weights is None:
        lengths = data.item_counts
    else:
        lengths = intake.count_items(run, data.offsets, data.codes, None, len(data.labels))
    if wanted is not None:
        lengths = lengths * wanted
    return Covers(run, data.offsets, data.codes, data.weights, lengths)


def covers_of_codes(run: Run, data: Transactions, codes: NDArray[np.int32]) -> Covers:
    """As `covers_of`, for the items with these codes. -1 stands for none."""
    wanted = np.zeros(len(data.labels) + 1, bool)
    wanted[codes] = True
    return covers_of(run, data, wanted[:-1])


def codes_in(data: Transactions, labels: Sequence[Hashable]) -> NDArray[np.int32]:
    """The code that `data` has for each label, or -1. Raises if it has 7 for "7", or the reverse:
    such data was read in another way, and every count would be 0."""
    if labels is data.labels:
        return np.arange(len(labels), dtype=np.int32)
    index = index_of(data.labels)
    codes = np.fromiter((index.get(label, -1) for label in labels), np.int32, len(labels))
    if len(codes) and codes.max() < 0:
        texts = set(map(str, data.labels))
        for label in labels:
            if str(label) in texts:
                raise unknown("item", label, data.labels)
    return codes


def count_sets(
    run: Run,
    data: Transactions,
    codes: NDArray[Any],
    offsets: NDArray[np.int64],
    labels: Sequence[Hashable],
) -> NDArray[np.int64]:
    """How many transactions hold each set, where set i is the `labels` at
    `codes[offsets[i]:offsets[i + 1]]`. A set with an item that the data lacks counts 0."""
    return SetCounter(run, data, labels)(codes, offsets)


class SetCounter:
    """As `count_sets`, for one call after another. It indexes the items of the first
    call's sets, and all of them once those do not suffice."""

    def __init__(self, run: Run, data: Transactions, labels: Sequence[Hashable]) -> None:
        self._run, self._data, self._item_of = run, data, codes_in(data, labels)
        self._indexed = np.zeros(len(labels), bool)
        self._covers: Covers | None = None

    def __call__(self, codes: NDArray[Any], offsets: NDArray[np.int64]) -> NDArray[np.int64]:
        run, data, item_of = self._run, self._data, self._item_of
        if isinstance(data, StoredTransactions):
            counts: NDArray[np.int64] = run.zeros(len(offsets) - 1, np.int64)
            for read in data.batches(run):
                counts += count_coded(run, read(), codes, offsets, item_of)
            return counts
        used = uses_of(codes, len(item_of)) > 0
        if self._covers is None:
            self._covers, self._indexed = covers_of_codes(run, data, item_of[used]), used
        elif (used > self._indexed).any():
            self._covers = None  # freed before the next is made
            self._covers = covers_of_codes(run, data, item_of)
            self._indexed[:] = True
        return count_covered(run, self._covers, codes, offsets, item_of)


def count_coded(
    run: Run,
    data: Transactions,
    codes: NDArray[Any],
    offsets: NDArray[np.int64],
    item_of: NDArray[np.int32],
) -> NDArray[np.int64]:
    """As `count_sets` in memory, where `item_of` is from `codes_in`."""
    used = uses_of(codes, len(item_of)) > 0
    return count_covered(run, covers_of_codes(run, data, item_of[used]), codes, offsets, item_of)


def count_covered(
    run: Run,
    covers: Covers,
    codes: NDArray[Any],
    offsets: NDArray[np.int64],
    item_of: NDArray[np.int32],
) -> NDArray[np.int64]:
    """As `count_sets`, for a caller who keeps the index. `item_of` turns the sets' codes into
    those of the index."""
    counts: NDArray[np.int64] = run.empty(len(offsets) - 1, np.int64)

    def count(part: tuple[int, int]) -> None:
        start, stop = part
        set_counts.count_sets(
            Workspace(run), covers, codes, offsets[start : stop + 1], item_of, counts[start:stop]
        )

    work = len(codes) * (covers.n_rows + _ROWS_OF_OVERHEAD)
    n_tasks = max(min(work // _MIN_TASK_WORK, _TASKS_PER_THREAD * run.threads, len(counts)), 1)
    cuts = [len(counts) * task // n_tasks for task in range(n_tasks + 1)]
    map_in_order(run, count, list(itertools.pairwise(cuts)))
    return counts
