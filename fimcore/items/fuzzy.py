"""Fuzzy itemsets and rules (after Kuok, Fu and Wong, 1998), whose counts are sums of degrees."""

import dataclasses
import math
from collections.abc import Callable, Hashable, Sequence
from typing import Any, Unpack

import numpy as np
from numpy.typing import NDArray

from _fimcore.base.t_norms import TNorm
from _fimcore.base.workspace import Workspace
from _fimcore.derive.set_table import SetTable
from _fimcore.report.depth_first import DepthFirst
from _fimcore.report.reporter import Reporter
from fimcore.imperfect import scoring
from fimcore.imperfect.chances import expectation_miners
from fimcore.imperfect.uncertain import Uncertain
from fimcore.items.memberships import FuzzySets, Known, graded
from fimcore.items.related import by_column, keep_apart
from fimcore.options import FrequentSelection, Items, Search
from fimcore.problem import Problem
from fimcore.results import Itemsets
from fimcore.results.association.counting import Counted, Sides
from fimcore.results.association.options import Induction, check_rule_size, named_items
from fimcore.results.columns import ItemColumn
from fimcore.results.reshaping import joined, of_one_size, of_sizes
from fimcore.results.rules import Rules
from fimcore.run import Run
from fimcore.transactions.attributes import column_numbers
from fimcore.transactions.binning import BinsOption
from fimcore.transactions.covers import codes_in

_WAYS_OUT = "Raise min_support or min_count"
_SETS_PER_BATCH = 1 << 15
# With its copy, when the batches are joined.
_BYTES_PER_RULE_ITEM = 48


def fuzzy_itemsets(
    table: Any,
    fuzzy_sets: FuzzySets,
    *,
    t_norm: str = "minimum",
    bins: BinsOption = None,
    **options: Unpack[FrequentSelection],
) -> Itemsets:
    """The frequent sets of a table whose numbers belong to fuzzy sets, each to a degree.

    `fuzzy_sets` reads `{"age": {"young": (0, 0, 25, 40), ...}}`, with the corners of a triangle or
    a trapezoid, or a function of an array. Other columns give items as in `from_table`. A row holds
    a set to the degree that the `t_norm` ("minimum", "product" or "lukasiewicz") makes of its
    items', and the set's count is the sum of these. No set has two items of one column.

    >>> fuzzy_itemsets({"age": [20, 35]}, {"age": {"young": (0, 0, 30, 40)}}, min_count=1)[0]
    (('age=young',), 1.5)
    """
    norm = scoring.t_norm_named(t_norm)
    search, run = scoring.begin_scoring(options, _WAYS_OUT)
    with run:
        with run.phase("reading"):
            data = graded(run, table, fuzzy_sets, bins)
        return _find(run, data, search, norm)


def fuzzy_rules(
    table: Any,
    fuzzy_sets: FuzzySets,
    *,
    min_confidence: float | str,
    t_norm: str = "minimum",
    bins: BinsOption = None,
    antecedent: Items = None,
    consequent: Items = None,
    skip_missing: bool = True,
    **options: Unpack[FrequentSelection],
) -> Rules:
    """The rules of `fuzzy_itemsets` with one-item consequents. Every measure is computed from the
    sums of degrees. The other options are those of `fimcore.rules`."""
    norm, wanted = scoring.t_norm_named(t_norm), Induction.checked(min_confidence, 1, skip_missing)
    search, run = scoring.begin_scoring(options, _WAYS_OUT)
    check_rule_size(search)
    with run:
        with run.phase("reading"):
            data = graded(run, table, fuzzy_sets, bins, note_gaps=skip_missing)
        rows = data.possible
        # `Known` items come last in label order, after the texts.
        labels = tuple(label for label in rows.labels if not isinstance(label, Known))
        wanted = wanted.limited_to(antecedent, consequent, rows)
        may_precede, may_follow = wanted.allowed(labels)
        markers = [Known(column) for column in column_numbers(labels, rows.bins or ()).tolist()]
        known_of = np.where(may_follow, codes_in(rows, markers), -1)
        is_used = np.isin(np.arange(len(rows.labels)), known_of)
        is_used[: len(labels)] = may_precede | may_follow
        excluded = [rows.labels[code] for code in np.flatnonzero(~is_used)]
        excluded += named_items("excluded", search.exclude, rows) or ()
        # Antecedents need their counts even if they are not wanted themselves.
        every = dataclasses.replace(search, min_size=1, include=None, exclude=excluded)
        splitter = _Splitter(run, data, _find(run, data, every, norm), known_of)
        include: Any = search.include
        chosen = splitter.sets.where(
            min_size=max(search.min_size, 2), include=include, within=labels
        )
        batches: list[Sequence[NDArray[Any]]] = []
        for start in range(0, len(chosen) + 1, _SETS_PER_BATCH):
            batch = chosen[start : start + _SETS_PER_BATCH]
            batches.append(splitter.split(batch, may_precede, may_follow, wanted.min_confidence))
            run.require(_BYTES_PER_RULE_ITEM * sum(len(batch[0]) for batch in batches))
            run.poll()
        codes, sizes, items, both, before = map(np.concatenate, zip(*batches, strict=True))
    origin = dataclasses.replace(
        splitter.sets.origin,
        empty_reason="" if len(sizes) else "No rule reaches that support and confidence.",
        rule_search={"min_confidence": wanted.min_confidence, "skip_missing": skip_missing},
    )
    antecedents = of_sizes(codes, sizes, labels)
    n_known = np.append(rows.item_counts, len(rows))[known_of[items]]
    counted = Counted(both, before, splitter.item_counts[items], n_known)
    if (n_known == len(rows)).all():
        counted = counted._replace(known=None)
    return Rules._of(Sides(antecedents, of_one_size(items[:, None], labels)), counted, origin)


def _find(run: Run, data: Uncertain, search: Search, norm: TNorm) -> Itemsets:
    rows, least = data.possible, scoring.least_sum(search, len(data))
    markers = [label for label in rows.labels if isinstance(label, Known)]

    def kin(item: Hashable) -> tuple[Hashable, Sequence[Hashable]]:
        if isinstance(item, Known):
            return item, [item.column, *markers]
        return by_column(list(rows.bins or ()), item)

    def prepare(problem: Problem) -> Callable[[Reporter], DepthFirst]:
        problem.judges.append(keep_apart(kin, problem, run))
        return expectation_miners(run, data, least, norm, problem)

    excluded = list(named_items("excluded", search.exclude, rows) or ())
    search = dataclasses.replace(search, exclude=excluded)
    found = scoring.find_scored(run, rows, search, "fuzzy", max(math.ceil(least), 1), prepare)
    return scoring.finished(found.sets._with(count=found.scores), data=None)


class _Splitter:
    """Turns sets into rules, given all the frequent ones.

    A rule whose consequent has a `Known` item in `known_of` is judged on the rows that hold it.
    """

    def __init__(self, run: Run, data: Uncertain, sets: Itemsets, known_of: NDArray[Any]) -> None:
        labels, items = data.possible.labels, sets._items
        codes = codes_in(data.possible, sets.labels)[items.codes]
        self.sets = Itemsets(codes, items.offsets, sets.counts, labels, sets.origin)
        self._known_of, self._workspace = known_of, Workspace(run)
        self._table = SetTable(self._workspace, len(labels))
        self._table.add(self._workspace, codes, items.offsets)
        self.item_counts = np.zeros(len(labels))
        singles = self.sets.where(max_size=1)
        self.item_counts[singles._items.codes] = singles.counts

    def split(
        self,
        sets: Itemsets,
        may_precede: NDArray[np.bool_],
        may_follow: NDArray[np.bool_],
        min_confidence: float,
    ) -> Sequence[NDArray[Any]]:
        """Antecedent codes and sizes, consequents, counts and antecedent counts."""
        items = sets._items
        set_of = np.arange(len(sets)).repeat(sets.sizes)
        n_barred = items.count_among(np.flatnonzero(~may_precede))[set_of]
        cells = np.flatnonzero(may_follow[items.codes] & (n_barred == ~may_precede[items.codes]))
        consequents, whole = items.codes[cells], items[set_of[cells]]
        codes = whole.codes[whole.codes != consequents.repeat(whole.sizes)]
        antecedents = ItemColumn(codes, whole.offsets - np.arange(len(cells) + 1), sets.labels)
        known = self._known_of[consequents]
        markers = of_sizes(known[known >= 0], known >= 0, sets.labels)
        judged = joined(antecedents, markers)
        # Sets have their ids in the order in which they were added.
        before = self.sets.counts[self._table.add(self._workspace, judged.codes, judged.offsets)]
        both = sets.counts[set_of[cells]]
        kept = np.flatnonzero(both >= before * min_confidence * (1 - scoring.ROUNDING))
        antecedents = antecedents[kept]
        return antecedents.codes, antecedents.sizes, consequents[kept], both[kept], before[kept]
