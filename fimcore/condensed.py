"""Lossless summaries of the frequent itemsets, and the way back from them."""

import dataclasses
import itertools
from collections.abc import Hashable, Iterable
from typing import Any, Unpack

import numpy as np
from numpy.typing import NDArray

from _fimcore.base.workspace import Workspace
from _fimcore.data.closures import Closures
from _fimcore.derive.deduction import Deducer
from fimcore import checks
from fimcore.errors import InputError
from fimcore.io import Data, as_transactions
from fimcore.mining import find_itemsets
from fimcore.options import FrequentSelection, Search, begin, only
from fimcore.parallel import map_in_order
from fimcore.results import Itemsets
from fimcore.results.columns import BYTES_PER_SET, ItemColumn, code_type
from fimcore.run import Limits, Run
from fimcore.supports import given_sets
from fimcore.transactions import Rows, Transactions, trusted
from fimcore.transactions.covers import codes_in, covers_of, covers_of_codes

__all__ = ["expand", "generators_with_closures", "recover_counts"]

_LOSSLESS_KINDS = ("all", "closed", "nonderivable", "closed-nonderivable")
_SETS_PER_TASK = 1 << 13


def generators_with_closures(data: Data, **options: Unpack[FrequentSelection]) -> Itemsets:
    """What `mine(kind="generators")` finds, with the column `closure`: all the items that are in
    every transaction that holds the generator.

    >>> generators_with_closures([["tea", "milk"], ["tea"], []], min_count=1)["closure"]
    [('tea',), ('milk', 'tea')]
    """
    search, run = begin(
        only(options, FrequentSelection) | {"kind": "generators"},
        "Raise min_support or min_count, or use max_size.",
    )
    with run:
        transactions = as_transactions(data, run)
        sets = find_itemsets(transactions, search, run)
        with run.phase("closing"):
            return sets._with(closure=_closures(run, transactions, sets._items))


def recover_counts(
    sets: Itemsets, itemsets: Itemsets | Iterable[Iterable[Hashable]], **limits: Unpack[Limits]
) -> NDArray[np.int64]:
    """The count of each of the `itemsets`, or 0 if it is not frequent, from `sets` alone: a whole
    result of the kind "closed", "nonderivable" or "closed-nonderivable"."""
    with Run(**limits) as run, run.phase("deducing"):
        summary = _Summary(run, sets)
        asked = given_sets(run, itemsets, sets.origin.data)
        ranks = np.append(summary.ranks, np.int32(-1))[codes_in(summary.sets, asked.labels)]
        if sets.origin.has_exclusions and len(absent := asked.codes[ranks[asked.codes] < 0]):
            raise InputError(
                f"These sets were mined with exclude=, and lack {asked.labels[absent[0]]!r}. They "
                "cannot tell whether it is infrequent or was excluded."
            )
        look_up = sets.origin.kind in ("all", "closed")
        return summary.deducer.counts_of(asked.codes, asked.offsets, ranks, look_up)


def expand(sets: Itemsets, *, max_size: int | None = None, **limits: Unpack[Limits]) -> Itemsets:
    """All frequent itemsets, the smaller ones first, from `sets` alone; see `recover_counts`."""
    if max_size is not None:
        max_size = checks.whole_number("max_size", max_size)
    with Run(**limits) as run, run.phase("deducing"):
        run.ways_out = "Use max_size, or recover_counts() for just some sets."
        summary = _Summary(run, sets)
        if max_size is None:
            run.require(BYTES_PER_SET << int(sets.sizes.max(initial=0)))
        levels = summary.levels(run, max_size)
        items = _as_column(run, [level for level, _ in levels], summary.codes, sets.labels)
        counts = np.concatenate([n for _, n in levels], out=run.empty(len(items), np.int64))
    origin = dataclasses.replace(sets.origin, kind="all", max_size=max_size, stats=run.stats())
    return Itemsets(items.codes, items.offsets, counts, sets.labels, origin)


class _Summary:
    """A lossless result, indexed. The deducer knows items by rank, the rarest first, so that few
    sets start alike and joining them gives few candidates."""

    def __init__(self, run: Run, result: Itemsets) -> None:
        _check_lossless(result)
        order = np.argsort(-result.counts, kind="stable")
        items, counts = result._items[order], result.counts[order]
        #: The result's sets as rows, with their own codes.
        self.sets = trusted(Rows(items.offsets, items.codes.astype(np.int32), result.labels))
        self.codes = np.argsort(self.sets.item_counts, kind="stable").astype(np.int32)
        self.ranks = np.argsort(self.codes).astype(np.int32)
        numbers = tuple(range(len(self.ranks)))
        self._ranked = trusted(Rows(items.offsets, self.ranks[items.codes], numbers))
        self._total = result.n_transactions
        covers, min_count = covers_of(run, self._ranked), min(result.min_count, self._total)
        self.deducer = Deducer(Workspace(run), covers, counts, self._total, min_count)

    def levels(
        self, run: Run, max_size: int | None
    ) -> list[tuple[NDArray[np.int32], NDArray[np.int64]]]:
        """For each size from 1, a matrix of the frequent sets' ranks, and their counts."""
        levels = []
        same = np.arange(len(self.ranks), dtype=np.int32)
        candidates = same[:, None]
        for size in itertools.count(1):
            offsets = np.arange(len(candidates) + 1, dtype=np.int64) * size
            counts = self.deducer.counts_of(candidates.ravel(), offsets, same, False)
            kept = np.flatnonzero(counts)
            level = candidates.take(kept, 0, run.empty((len(kept), size), np.int32), "clip")
            levels.append((level, counts[kept]))
            if size == max_size or not len(level):
                break
            candidates = self._pairs(run, *levels[0]) if size == 1 else self.deducer.joined(level)
        return levels

    def _pairs(
        self, run: Run, singles: NDArray[np.int32], counts: NDArray[np.int64]
    ) -> NDArray[np.int32]:
        """A frequent pair lies within one of the sets, or has an item that is in every row."""
        found = find_itemsets(self._ranked, Search(min_count=1, min_size=2, max_size=2), run)
        within = np.array(found.labels, np.int64)[found._items.codes].reshape(-1, 2)
        universal = singles[counts == self._total]
        run.require(3 * BYTES_PER_SET * len(universal) * len(singles))
        grid = np.stack(np.meshgrid(universal, singles), axis=-1).reshape(-1, 2)
        pairs = np.concatenate([within, grid[grid[:, 0] != grid[:, 1]]])
        keys = np.unique(pairs.min(axis=1) << 32 | pairs.max(axis=1))
        return np.stack([keys >> 32, keys & 0xFFFFFFFF], axis=1).astype(np.int32)


def _check_lossless(sets: Itemsets) -> None:
    if not isinstance(sets, Itemsets):
        raise InputError(f"sets must be what mine() returns, not this {type(sets).__name__}.")
    origin = sets.origin
    if origin.kind not in _LOSSLESS_KINDS:
        raise InputError(
            f"Sets of kind {origin.kind!r} do not tell the counts of all frequent sets. "
            'Mine with kind="closed", "nonderivable" or "closed-nonderivable".'
        )
    if not origin.complete or origin.min_size > 1 or origin.max_size is not None:
        raise InputError(
            "Counts can be recovered only from a whole result: one that was mined without "
            "min_size, max_size, include, top_k or a further criterion, and not selected from."
        )


def _as_column(
    run: Run, levels: list[NDArray[np.int32]], codes: NDArray[np.int32], labels: tuple[Any, ...]
) -> ItemColumn:
    """Matrices of ranks as one column, in which rank r has the code `codes[r]`."""
    codes = codes.astype(code_type(len(labels)))
    found = run.empty(sum(level.size for level in levels), codes.dtype)
    offsets = run.zeros(sum(map(len, levels)) + 1, np.int64)
    row = 0
    for level in levels:
        for start in range(0, len(level), _SETS_PER_TASK):
            block = np.sort(codes[level[start : start + _SETS_PER_TASK]], axis=1)
            first, size = offsets[row], level.shape[1]
            found[first : first + block.size] = block.ravel()
            offsets[row + 1 : row + 1 + len(block)] = first + size * np.arange(1, len(block) + 1)
            row += len(block)
            run.poll()
    return ItemColumn(found, offsets, labels)


def _closures(run: Run, data: Transactions, sets: ItemColumn) -> ItemColumn:
    """A result's labels are all the frequent items, so they include those of any closure."""
    item_of = codes_in(data, sets.labels)
    code_of = np.zeros(len(data.labels), sets.codes.dtype)
    code_of[item_of] = np.arange(len(item_of))
    covers = covers_of_codes(run, data, item_of)

    def close(start: int) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
        offsets = sets.offsets[start : start + _SETS_PER_TASK + 1]
        return Closures(Workspace(run), covers, data).of_sets(sets.codes, offsets, item_of)

    items, sizes = zip(
        *map_in_order(run, close, range(0, len(sets) or 1, _SETS_PER_TASK)), strict=True
    )
    offsets = run.zeros(len(sets) + 1, np.int64)
    np.concatenate(sizes, out=offsets[1:]).cumsum(out=offsets[1:])
    codes = run.empty(offsets[-1], code_of.dtype)
    np.concatenate([code_of[part] for part in items], out=codes)
    return ItemColumn(codes, offsets, sets.labels)
