"""From itemsets to rules."""

import dataclasses
from collections.abc import Hashable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from _fimcore.base.workspace import Workspace
from _fimcore.derive.splitting import Splitter
from fimcore.errors import InputError
from fimcore.parallel import map_in_order, split_rows
from fimcore.results.association.counting import Counted, Evidence, SetCounts, Sides
from fimcore.results.association.options import Induction
from fimcore.results.association.significance import search_space
from fimcore.results.columns import ItemColumn, code_type
from fimcore.results.origin import Origin
from fimcore.run import Run
from fimcore.transactions.attributes import Gaps, column_numbers

WAYS_OUT = (
    "Raise the support or min_confidence, or set max_size, antecedent or consequent, "
    'or take the rules of kind="closed" itemsets.'
)
# Many, so that a result that will not fit is refused long before all of it has been measured.
_MAX_TASKS = 4096
_BYTES_PER_RULE = 28  # two offsets and three counts


class KnownSets(SetCounts):
    """Itemsets in a hash table, to which other sets are added and then counted in the data."""

    def __init__(self, run: Run, sets: ItemColumn, counts: NDArray[Any], origin: Origin) -> None:
        if counts.dtype.kind not in "iu":
            raise InputError("These itemsets' counts are not numbers of transactions.")
        super().__init__(run, sets.labels, origin.data)
        self.origin = origin
        #: The id of each row of `sets`.
        self.ids = self.table.add(self._workspace, sets.codes, sets.offsets)
        self.counts = run.empty(self.table.n_sets, np.int32)
        self.counts[self.ids] = counts
        if len(counts):
            self.table.set_counts(self._workspace, self.counts)

    def count_new(self) -> bool:
        """A `Splitter` finds the counts in the table itself."""
        if found := super().count_new():
            self.table.set_counts(self._workspace, self.counts)
        return found


def induce(run: Run, known: KnownSets, options: Induction) -> tuple[Sides, Counted, Origin]:
    """The rules of the sets in `known`, set by set."""
    origin = known.origin
    may_precede, may_follow = options.allowed(known.labels)
    slack = _ignorable_rows(known, may_follow & options.skip_missing)
    splitter = Splitter(
        known.table,
        known.counts,
        may_precede.view(np.uint8),
        may_follow.view(np.uint8),
        slack,
        options.min_confidence,
        options.max_consequent_size,
    )
    offsets = known.table.sets()[1]
    longest = int(np.diff(offsets).max(initial=0))
    tasks = split_rows(offsets, _MAX_TASKS)
    sides, counted = _fill(run, known, splitter, tasks, _measure(run, known, splitter, tasks))
    if slack.any():
        run.require(sides.n_bytes)
        counted = Evidence(run, origin.data, known.labels, True).without_unknown(sides, counted)
        kept = np.flatnonzero(counted.both / counted.antecedent >= options.min_confidence)
        sides, counted = sides.take(kept), counted.take(kept)
    search = {
        "min_confidence": options.min_confidence,
        "skip_missing": options.skip_missing,
        "space": search_space(may_precede, may_follow, options.max_consequent_size, longest),
    }
    reason = "" if len(counted.both) else _why_none(options, known.labels, longest)
    origin = dataclasses.replace(origin, complete=False, empty_reason=reason, rule_search=search)
    return sides, counted, origin


def _ignorable_rows(known: KnownSets, may_follow: NDArray[np.bool_]) -> NDArray[np.int64]:
    """For each item that may be a consequent, the rows that lack its column."""
    if known.origin.data is not None:
        return Gaps(known.origin.data, known.labels).n_missing * may_follow
    names = known.origin.columns_with_gaps
    columns = column_numbers(known.labels, names)[may_follow]
    if (columns >= 0).any():
        raise InputError(
            f"Column {names[columns.max()]!r} has missing values, and a saved or pickled result "
            "does not say in which rows. Pass the transactions as data=, or skip_missing=False."
        )
    return np.zeros(len(may_follow), np.int64)


def _measure(
    run: Run, known: KnownSets, splitter: Splitter, tasks: list[tuple[int, int]]
) -> list[Any]:
    """What each task will write, once every count that it needs is known."""

    def sizes() -> list[Any]:
        n_rules: list[int] = []

        def measure(task: tuple[int, int]) -> tuple[int, int, int] | None:
            size = splitter.measure(Workspace(run), *task)
            n_rules.append(size[0] if size else 0)
            run.require(sum(n_rules) * _BYTES_PER_RULE)
            return size

        run.status = lambda: (len(n_rules) / len(tasks) / 2, f"{sum(n_rules):,} rules found")
        return map_in_order(run, measure, tasks)

    origin = known.origin
    holds_subsets = origin.complete and origin.kind == "all" and origin.min_size <= 1
    if holds_subsets and not known.table.has_equal_keys and None not in (found := sizes()):
        return found
    # Each round reaches consequents of one more item.
    splitter.discover(Workspace(run))
    while known.count_new():
        splitter.discover(Workspace(run))
    return sizes()


def _fill(
    run: Run, known: KnownSets, splitter: Splitter, tasks: list[tuple[int, int]], sizes: list[Any]
) -> tuple[Sides, Counted]:
    before = np.cumsum([(0, 0, 0), *sizes], axis=0).tolist()
    n_rules, *n_codes = before[-1]
    filled: list[int] = []
    run.status = lambda: (0.5 + len(filled) / len(tasks) / 2, f"{n_rules:,} rules found")
    antecedents, consequents = (run.empty(n, code_type(len(known.labels))) for n in n_codes)
    offsets, counts = run.empty((2, n_rules + 1), np.int64), run.empty((3, n_rules), np.int32)
    offsets[:, 0] = 0

    def fill(task: int) -> None:
        columns = (antecedents, consequents, offsets, counts)
        splitter.fill(Workspace(run), *tasks[task], before[task], *columns)
        filled.append(task)

    map_in_order(run, fill, [task for task, size in enumerate(sizes) if size[0]])
    sides = Sides(
        ItemColumn(antecedents, offsets[0], known.labels),
        ItemColumn(consequents, offsets[1], known.labels),
    )
    return sides, Counted(*counts)


def _why_none(options: Induction, labels: tuple[Hashable, ...], longest: int) -> str:
    for side, items in (("consequent", options.consequent), ("antecedent", options.antecedent)):
        if items is not None and items.isdisjoint(labels):
            return f"No frequent set holds an item allowed in the {side}: lower the support."
    is_limited = options.antecedent is not None or options.consequent is not None
    among = " with the allowed items on each side" if is_limited else ""
    if longest < 2:
        return f"There is no frequent set of two or more items{among}: lower the support."
    return f"No rule{among} reaches that confidence: lower min_confidence or the support."
