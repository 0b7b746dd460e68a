"""Krimp: the itemsets that describe the data in the fewest bits."""

import dataclasses
from typing import Any, Unpack

import numpy as np
from numpy.typing import NDArray

from _fimcore.base.workspace import Workspace
from _fimcore.derive import occurrences
from _fimcore.derive.krimp import Krimp
from fimcore.errors import InputError
from fimcore.io import Data
from fimcore.results import Itemsets, Origin, selection
from fimcore.results.columns import ItemColumn, code_type, take
from fimcore.results.located import Located, mined_from
from fimcore.results.reshaping import distinct
from fimcore.run import Limits, Run
from fimcore.summaries.greedy import FEWER_CANDIDATES
from fimcore.summaries.matrices import by_row, rows_for
from fimcore.transactions import Transactions
from fimcore.transactions.covers import codes_in


def code_table(
    sets: Itemsets, *, prune: bool = True, data: Data = None, **limits: Unpack[Limits]
) -> Itemsets:
    """Krimp's code table: those of `sets` that shorten the data's description, and every item.

    The rows are in cover order. The column `usage` says how many transactions are written with a
    set, and `bits` how long its code is. `stats` holds `bits` (the size of the table and the data),
    `baseline_bits` (with single items alone) and their `ratio`. With `prune`, each accepted set
    has those whose usage it lowers tried again.
    """
    if not isinstance(prune, bool):
        raise InputError(f"prune must be True or False, not {prune!r}.")
    with Run(**limits) as run:
        run.ways_out = FEWER_CANDIDATES
        source = mined_from(run, sets, data)
        with run.phase("ordering"):
            candidates, counts, trial_order = _candidates(run, source, sets)
        with run.phase("compressing"):
            located = Located(run, source, candidates)
            krimp = Krimp(run, located.covers, located.patterns, source)
            usages = run.empty(len(candidates) + len(source.labels), np.int64)
            run.status = lambda: (
                krimp.n_tried / (len(counts) + 1),
                f"{krimp.n_tried:,} sets tried",
            )
            krimp.run(trial_order, prune, usages)
    return _table(source, candidates, counts, usages, dict(run.seconds))


def encode(table: Itemsets, data: Data, **limits: Unpack[Limits]) -> Any:
    """Write each row of `data` with the sets of a code table, taking in order each that fits and
    overlaps none taken before. Returns a boolean `scipy.sparse.csr_array` of rows by sets.

    The sets of a row add up to exactly that row, so an item that the table cannot write raises.
    """
    if not isinstance(table, Itemsets):
        raise InputError(f"table must be a result of code_table, not {type(table).__name__}.")
    with Run(**limits) as run:
        rows = rows_for(run, table, data)
        with run.phase("encoding"):
            located = Located(run, rows, table._items)
            lengths, found = run.empty(len(table), np.int64), run.empty(len(rows.codes), np.int32)
            occurrences.find_rows(
                Workspace(run), located.covers, located.patterns, 0, lengths, found, True
            )
            left = np.bincount(rows.codes, minlength=len(rows.labels) + 1)
            np.subtract.at(left, located.codes, lengths.repeat(table.sizes))
            if left.any():
                raise InputError(
                    f"The table has no code for the item {rows.labels[left.argmax()]!r}. "
                    "For data with new items, use features()."
                )
            return by_row(run, found[: lengths.sum()], lengths, len(rows))


def _candidates(
    run: Run, data: Transactions, sets: Itemsets
) -> tuple[ItemColumn, NDArray[np.int64], NDArray[np.int64]]:
    """The sets that could be of use, in cover order; their counts; and the order to try them in."""
    column = distinct(run, sets._items)[1]
    counts = Located(run, data, column).count()
    useful = np.flatnonzero((column.sizes > 1) & (counts > 0))
    column, counts = column.take(useful, run), counts[useful]
    order = selection.order([-column.sizes, -counts, column], run)
    counts = take(counts, order, run)
    return column.take(order, run), counts, selection.order([-counts], run)


def _table(
    data: Transactions,
    candidates: ItemColumn,
    counts: NDArray[np.int64],
    usages: NDArray[np.int64],
    seconds: dict[str, float],
) -> Itemsets:
    kept = np.flatnonzero(usages[: len(candidates)])
    items = np.argsort(-data.item_counts, kind="stable")[: np.count_nonzero(data.item_counts)]
    chosen, item_counts = candidates[kept], data.item_counts[items]
    codes = np.concatenate([codes_in(data, chosen.labels)[chosen.codes], items])
    offsets = np.concatenate([chosen.offsets, len(chosen.codes) + 1 + np.arange(len(items))])
    usages = np.concatenate([usages[kept], usages[len(candidates) + items]])
    standard = _code_lengths(data.item_counts)
    bits = _total_bits(usages, np.add.reduceat(standard[codes], offsets[:-1]))
    baseline = _total_bits(item_counts, standard[items])
    ratio = bits / baseline if baseline else 1.0
    origin = Origin(
        n_transactions=data.n_transactions,
        min_count=1,
        kind="code table",
        stats={"bits": bits, "baseline_bits": baseline, "ratio": ratio, "seconds": seconds},
        data=data,
    )
    if not len(usages):
        origin = dataclasses.replace(origin, empty_reason="The data holds no items.")
    codes = codes.astype(code_type(len(data.labels)))
    table = Itemsets(codes, offsets, np.append(counts[kept], item_counts), data.labels, origin)
    return table._with(usage=usages, bits=_code_lengths(usages))


def _code_lengths(usages: NDArray[np.int64]) -> NDArray[np.float64]:
    """Infinite for what is never used, which needs no code."""
    with np.errstate(all="ignore"):
        lengths: NDArray[np.float64] = np.log2(usages.sum() / usages)
    return lengths


def _total_bits(usages: NDArray[np.int64], spellings: NDArray[np.float64]) -> float:
    """Each code stands in the data as often as it is used, and once in the table by its items."""
    used = usages > 0
    return float(((usages[used] + 1) * _code_lengths(usages[used]) + spellings[used]).sum())
