"""Quantitative itemsets and rules over merged adjacent intervals (Srikant and Agrawal, 1996)."""

import itertools
from collections.abc import Hashable, Iterator
from typing import Any, Unpack

import numpy as np

from fimcore.errors import InputError
from fimcore.items.related import Family, RuleOptions, by_column
from fimcore.options import Options, Support, share
from fimcore.results import Itemsets
from fimcore.results.rules import Rules
from fimcore.run import Limits, Run
from fimcore.transactions import Transactions, coding, frames, trusted
from fimcore.transactions.alike import extended
from fimcore.transactions.ancestry import Interval, Merged, interval_of
from fimcore.transactions.attributes import column_numbers
from fimcore.transactions.binning import Bins, BinsOption
from fimcore.transactions.table import from_table

# Finer than `from_table`'s default, since merging brings the coarse intervals back.
_DEFAULT_BINS = 10
# Merging n intervals gives up to n * n / 2, and puts up to n * n / 4 in each row.
_MAX_INTERVALS = 200


def interval_itemsets(
    table: Any,
    *,
    bins: BinsOption = None,
    max_support: Support = 0.5,
    **options: Unpack[Options],
) -> Itemsets:
    """The frequent sets of a table, in which a numeric column may take any run of adjacent bins
    that holds up to `max_support` of the rows. No set has two items of one column.

    `table` is a frame, cut by `bins` as in `Transactions.from_table` but into 10 by default, or
    `Transactions` that were made from a table. The other options are `mine`'s.
    """
    return _Merger(table, bins, max_support).family().itemsets(options)


def interval_rules(
    table: Any,
    *,
    min_confidence: float | str,
    bins: BinsOption = None,
    max_support: Support = 0.5,
    **options: Unpack[RuleOptions],
) -> Rules:
    """The rules of `interval_itemsets`. The other options are those of `fimcore.rules`."""
    return _Merger(table, bins, max_support).family().rules(min_confidence, options)


def with_intervals(
    table: Any, *, bins: BinsOption = None, max_support: Support = 0.5, **limits: Unpack[Limits]
) -> Transactions:
    """The rows of `table`, each with the merged intervals that its numbers lie in."""
    with Run(**limits) as run:
        return _Merger(table, bins, max_support).extend(run)


class _Merger:
    def __init__(self, table: Any, bins: BinsOption, max_support: Support) -> None:
        self._table, self._bins = table, bins
        self._max_support = float(share("max_support", max_support))
        self._names: list[Hashable] = []

    def family(self) -> Family:
        return Family(self.extend, lambda item: by_column(self._names, item))

    def extend(self, run: Run) -> Transactions:
        data, unordered = self._binned(run)
        assert data.bins is not None
        self._names = list(data.bins)
        columns = column_numbers(data.labels, self._names)
        merged: dict[Hashable, tuple[Hashable, ...]] = {}
        for column, (name, bins) in enumerate(data.bins.items()):
            codes = np.flatnonzero((columns == column) & (data.item_counts > 0))
            items = {data.labels[code]: int(data.item_counts[code]) for code in codes}
            runs = () if name in unordered else self._runs(name, bins, items, data.n_transactions)
            merged[str(name)] = tuple(f"{name}={interval}" for interval in runs)
        with run.phase("merging intervals"):
            return extended(run, data, Merged(merged))

    def _binned(self, run: Run) -> tuple[Transactions, set[Hashable]]:
        """The rows with their finest intervals, and the columns that hold categories."""
        table, bins = self._table, self._bins
        if isinstance(table, Transactions):
            if table.bins is None or table._rows.ancestry or bins is not None:
                raise InputError(
                    "Pass a frame, or else Transactions as from_table or read(layout='table') "
                    "made them, whose bins are already set."
                )
            return table, set()
        frame = frames.as_frame(table)
        columns = [coding.encode(run, frame.column(i), name) for i, name in enumerate(frame.names)]
        numeric = [name for name, c in zip(frame.names, columns, strict=True) if c.numeric]
        own: dict[Hashable, Any] = {}
        if isinstance(bins, dict):
            own = {frame.names[frame.positions([name])[0]]: rule for name, rule in bins.items()}
        shared: Any = _DEFAULT_BINS if bins is None or isinstance(bins, dict) else bins
        rules = dict.fromkeys(numeric, shared) | own
        coded = frames.Frame(frame.names, frame.n_rows, columns.__getitem__)
        data = trusted(from_table(run, coded, rules, None, None, False))
        return data, set(frame.names).difference(numeric)

    def _runs(
        self, name: Hashable, bins: Bins | None, counts: dict[Hashable, int], n: int
    ) -> Iterator[Interval]:
        """The runs of two or more of a column's items, if they are all numbers or bins."""
        read = [interval_of(item, name) for item in counts]
        bases = sorted((base, n) for base, n in zip(read, counts.values(), strict=True) if base)
        if len(bases) < len(counts) or (bins is None and any(b.low != b.high for b, _ in bases)):
            return
        if len(bases) > _MAX_INTERVALS:
            raise InputError(
                f"Column {name!r} has {len(bases):,} intervals, and at most {_MAX_INTERVALS} can "
                "be merged. Use fewer bins, or leave the column out."
            )
        before = [0, *itertools.accumulate(count for _, count in bases)]
        for first, last in itertools.combinations(range(len(bases)), 2):
            if (before[last + 1] - before[first]) / n <= self._max_support:
                yield Interval(bases[first][0].low, bases[last][0].high)
