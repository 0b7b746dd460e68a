"""Mining rows that have been extended with more general items, keeping related ones apart."""

import dataclasses
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np

from _fimcore.judges.kinship import KinshipJudge
from fimcore import rule_mining
from fimcore.errors import InputError
from fimcore.labels import index_of
from fimcore.mining import find_itemsets
from fimcore.options import FrequentSelection, Items, Options, Search, begin
from fimcore.problem import MakeJudge, Problem
from fimcore.results import Itemsets
from fimcore.results.association.options import named_items
from fimcore.results.rules import Rules
from fimcore.run import Run
from fimcore.transactions import Transactions
from fimcore.transactions.attributes import column_numbers

#: For an item: the name that it goes by, and the names of those that it never joins.
Kin: TypeAlias = Callable[[Hashable], tuple[Hashable, Sequence[Hashable]]]


def by_column(names: Sequence[Hashable], item: Hashable) -> tuple[Hashable, Sequence[Hashable]]:
    """The `Kin` of a table's items, given the names of its columns."""
    (column,) = column_numbers([item], names)
    return column, [column]


def keep_apart(kin: Kin, problem: Problem, run: Run) -> MakeJudge:
    kins = [kin(problem.data.labels[code]) for code in problem.data_codes.tolist()]
    numbers = index_of([name for name, _ in kins])
    names = np.array([numbers[name] for name, _ in kins], np.int32)
    barred = np.array([numbers.get(name, -1) for _, bars in kins for name in bars], np.int32)
    offsets = np.cumsum([0, *(len(bars) for _, bars in kins)], dtype=np.int64)
    return lambda workspace: KinshipJudge(workspace, names, offsets, barred)


class RuleOptions(FrequentSelection, total=False):
    """As in `fimcore.rules`."""

    antecedent: Items
    consequent: Items
    max_consequent_size: int | None
    skip_missing: bool


class Family(NamedTuple):
    #: Makes the extended rows.
    extend: Callable[[Run], Transactions]
    kin: Kin

    def itemsets(self, options: Options) -> Itemsets:
        search, run = begin(options, "Raise min_support or min_count, or use max_size or top_k.")
        with run:
            data, search = self._prepare(search, run)
            excluded = list(named_items("excluded", search.exclude, data) or ())
            return find_itemsets(data, dataclasses.replace(search, exclude=excluded), run)

    def rules(self, min_confidence: float | str, options: RuleOptions) -> Rules:
        return rule_mining.find_rules(self._prepare, min_confidence, **options)

    def _prepare(self, search: Search, run: Run) -> tuple[Transactions, Search]:
        if search.kind != "all":
            raise InputError(
                f"kind={search.kind!r} does not apply here, since related items are kept apart. "
                "To allow them together, mine the result of with_ancestors or with_intervals."
            )
        return self.extend(run), dataclasses.replace(
            search, criterion=partial(keep_apart, self.kin)
        )
