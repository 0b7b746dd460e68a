"""Counting given rules in transactions."""

from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from _fimcore.base.workspace import Workspace
from _fimcore.derive.set_table import SetTable
from fimcore.errors import InputError
from fimcore.results.columns import ItemColumn, take
from fimcore.results.reshaping import distinct, joined
from fimcore.run import Run
from fimcore.transactions import Transactions
from fimcore.transactions.attributes import Gaps
from fimcore.transactions.covers import SetCounter, count_sets
from fimcore.transactions.rows import concatenated

_BYTES_PER_RULE = 48
# Rules share most of their subsets, whose counts are kept until they take a few hundred megabytes.
_MOST_SETS_KEPT = 1 << 22


class Sides(NamedTuple):
    antecedents: ItemColumn
    consequents: ItemColumn

    @property
    def n_bytes(self) -> int:
        """Roughly what a copy of these rules takes, with their counts and a few row numbers."""
        codes = self.antecedents.codes.nbytes + self.consequents.codes.nbytes
        return codes + _BYTES_PER_RULE * len(self.antecedents)

    def take(self, rows: slice | NDArray[Any]) -> "Sides":
        return Sides(self.antecedents[rows], self.consequents[rows])


class Counted(NamedTuple):
    """For each rule, the transactions with both sides and with each."""

    both: NDArray[Any]
    antecedent: NDArray[Any]
    consequent: NDArray[Any]
    #: The transactions in which its consequent is known, or None if all are for every rule.
    known: NDArray[Any] | None = None

    def take(self, rows: NDArray[np.int64]) -> "Counted":
        known = None if self.known is None else self.known[rows]
        return Counted(self.both[rows], self.antecedent[rows], self.consequent[rows], known)


class SetCounts:
    """Sets in a hash table, each of which is counted in the data only once."""

    def __init__(self, run: Run, labels: tuple[Hashable, ...], data: Transactions | None) -> None:
        self.labels = labels
        self._run, self._workspace, self._data = run, Workspace(run), data
        self._counter: SetCounter | None = None
        self.forget()

    def forget(self) -> None:
        self.table = SetTable(self._workspace, len(self.labels))
        #: By id.
        self.counts: NDArray[np.int32] = np.zeros(0, np.int32)

    def counts_of(self, sets: ItemColumn) -> NDArray[np.int32]:
        ids = self.table.add(self._workspace, sets.codes, sets.offsets)
        self.count_new()
        return take(self.counts, ids, self._run)

    def count_new(self) -> bool:
        """Count the sets that have been added since, and say whether there were any."""
        if self.table.n_sets == len(self.counts):
            return False
        if self._data is None:
            raise InputError(
                "This needs the counts of subsets that these itemsets lack, and a saved or pickled "
                "result does not carry its transactions. Pass them as data=."
            )
        self._counter = self._counter or SetCounter(self._run, self._data, self.labels)
        new = ItemColumn(*self.table.sets(), self.labels)[len(self.counts) :]
        counts = self._counter(new.codes, new.offsets)
        self.counts = concatenated(self._run, [self.counts, counts], np.int32)
        return True


class Evidence:
    """Transactions, and how rules with these labels are counted in them."""

    def __init__(
        self, run: Run, data: Transactions, labels: tuple[Hashable, ...], skip_missing: bool
    ) -> None:
        self.data, self._run, self._skip_missing = data, run, skip_missing
        self._sets = SetCounts(run, labels, data)

    def count_rules(self, sides: Sides) -> Counted:
        self._run.require(sides.n_bytes)
        if self._sets.table.n_sets > _MOST_SETS_KEPT:
            self._sets.forget()
        columns = (joined(*sides, self._run), *sides)
        return self.without_unknown(sides, Counted(*map(self._sets.counts_of, columns)))

    def without_unknown(self, sides: Sides, counted: Counted) -> Counted:
        """Take the rows in which a rule's consequent is missing out of its counts, in place."""
        run = self._run
        gaps = Gaps(self.data, sides.consequents.labels)
        if not self._skip_missing or not gaps.n_missing.any():
            return counted
        consequent_of, consequents = distinct(run, sides.consequents)
        column_of = tuple(gaps.column_of.tolist())
        groups: dict[frozenset[int], int] = {frozenset(): 0}
        group_of_consequent = [
            groups.setdefault(frozenset(columns) - {-1}, len(groups))
            for columns in ItemColumn(consequents.codes, consequents.offsets, column_of)
        ]
        if len(groups) == 1:
            return counted
        group_of = np.array(group_of_consequent)[consequent_of]
        members = np.split(group_of.argsort(kind="stable"), np.bincount(group_of).cumsum())
        known = run.empty(len(group_of), np.int32)
        known[:] = self.data.n_transactions
        for columns, rules in zip(list(groups)[1:], members[1:], strict=False):
            unknown = gaps.rows_lacking(run, list(columns))
            known[rules] -= unknown.n_transactions
            own = sides.antecedents[rules]
            counted.antecedent[rules] -= count_sets(
                run, unknown, own.codes, own.offsets, own.labels
            )
        return counted._replace(known=known)
