"""The k best rules, with no support threshold."""

import dataclasses
import math
import threading
from collections.abc import Iterator
from functools import partial
from typing import Any, Unpack

import numpy as np
from numpy.typing import NDArray

from _fimcore.data.covers import Covers
from _fimcore.miners.optimal_rules import RuleSearch
from fimcore import checks
from fimcore.io import Data, as_transactions
from fimcore.options import Items, Search, Support, only
from fimcore.parallel import map_in_order
from fimcore.results import Origin
from fimcore.results.association.counting import Counted, Sides
from fimcore.results.association.options import Induction, check_rule_size, named_items
from fimcore.results.association.significance import search_space
from fimcore.results.reshaping import of_one_size, of_sizes
from fimcore.results.rules import Rules
from fimcore.run import Limits, Run
from fimcore.transactions import Transactions
from fimcore.transactions.attributes import Gaps
from fimcore.transactions.covers import covers_of

# Batches grow with k, between these sizes.
_MIN_BATCH, _MAX_BATCH = 256, 1 << 16
# Merging sorts the best so far, so it waits until there is a new rule for this many of those.
_BEST_PER_NEW_RULE = 4
_BYTES_PER_ITEM = 64  # of an antecedent, while rules are merged
_TASKS_PER_THREAD = 16


def best_rules(
    data: Data,
    k: int,
    by: str = "leverage",
    *,
    min_confidence: float | str = 0,
    min_support: Support | None = None,
    min_count: int | None = None,
    max_size: int | None = None,
    antecedent: Items = None,
    consequent: Items = None,
    exclude: Items = None,
    skip_missing: bool = True,
    **limits: Unpack[Limits],
) -> Rules:
    """The k rules with one-item consequents that have the highest "leverage" or "lift".

    This is `fimcore.rules(data, min_count=1, min_confidence=0).top(k, by)`, found by branch and
    bound. No threshold is needed; the options mean what they do in `fimcore.rules`.

    >>> best_rules([["tea", "milk"], ["tea", "milk"], ["jam"]], 1)[0][:3]
    (('milk',), ('tea',), 2)
    """
    k, by = checks.whole_number("k", k), checks.one_of("measure", by, ("leverage", "lift"))
    wanted = Induction.checked(min_confidence, 1, skip_missing)
    search = Search.of(top_k=k, min_support=min_support, min_count=min_count, max_size=max_size)
    check_rule_size(search)
    with Run(**only(limits, Limits)) as run:
        run.ways_out = "Lower k, or set max_size, min_count or consequent."
        data = as_transactions(data, run)
        usable = np.ones(len(data.labels), bool)
        usable[data.codes_of(list(named_items("excluded", exclude, data) or ()))] = False
        threshold = min(search.threshold(data.n_transactions), data.n_transactions + 1)
        usable &= data.item_counts >= threshold
        wanted = wanted.limited_to(antecedent, consequent, data)
        may_precede, may_follow = (usable & allowed for allowed in wanted.allowed(data.labels))
        origin = Origin(
            n_transactions=data.n_transactions,
            min_count=threshold,
            kind="all",
            max_size=search.max_size,
            data=data,
        )
        goal = _Goal(run, k, by, wanted.min_confidence, origin)
        with run.phase("searching"):
            scopes = _scopes(run, data, may_precede, may_follow, skip_missing)
            _deepen(run, goal, list(scopes), may_precede)
    rules = goal.best
    # Without max_size, the rules of every size have competed.
    longest = min(search.max_size or math.inf, data.sizes.max(initial=0))
    rules.origin = dataclasses.replace(
        origin,
        stats=run.stats(),
        empty_reason="" if len(rules) else "No two items that meet the options occur together.",
        rule_search={
            "min_confidence": wanted.min_confidence,
            "skip_missing": skip_missing,
            "space": search_space(may_precede, may_follow, 1, int(longest)),
        },
    )
    return rules


@dataclasses.dataclass
class _Scope:
    """The rows on which the rules of some consequents are judged."""

    data: Transactions
    covers: Covers
    #: Those that may still have better rules.
    consequents: NDArray[np.int64]


class _Goal:
    """The best rules so far, which all threads share. `RuleSearch` describes its part."""

    def __init__(self, run: Run, k: int, by: str, min_confidence: float, origin: Origin) -> None:
        self._run, self.k, self.by = run, k, by
        self.min_confidence, self.min_count = min_confidence, origin.min_count
        self.batch_size = min(max(k, _MIN_BATCH), _MAX_BATCH)
        self.bar: tuple[float, int, int] = (-math.inf, 0, 0)
        #: By item: the transactions that rules with this consequent are judged on.
        self.known = np.full(len(origin.data.labels), origin.n_transactions)
        self._origin, self._lock = origin, threading.Lock()
        #: The columns of the best rules, and then those of each new batch.
        self._batches: list[list[NDArray[Any]]] = [[np.zeros(0, np.int32)] * 5]
        self._n_new = self._n_items = 0
        self.best = self._rules(*self._batches[0])

    def offer(self, numbers: NDArray[np.int32], items: NDArray[np.int32]) -> None:
        with self._lock:
            self._batches.append([*numbers.T.copy(), items.copy()])
            self._n_new += len(numbers)
            self._n_items += len(items)
            self._run.require(_BYTES_PER_ITEM * self._n_items)
            if self._n_new >= max(self.k // _BEST_PER_NEW_RULE, self.k - len(self.best)):
                self.merge()

    def merge(self) -> None:
        """Bring `best` and `bar` up to date."""
        if not self._n_new or self._run.stopped:
            return
        rules = self._rules(*map(np.concatenate, zip(*self._batches, strict=True)))
        best = self.best = rules._take(rules._order([self.by], None, self._run)[: self.k])
        before, after = best._sides
        self._batches = [[after.codes, *best._counted[:2], before.sizes, before.codes]]
        self._n_new, self._n_items = 0, len(before.codes)
        if len(best) == self.k:
            last = best[-1:]
            self.bar = (last[self.by][0], int(last.sizes[0]), int(last._antecedents.codes[0]))

    def _rules(self, *columns: NDArray[Any]) -> Rules:
        consequents, counts, antecedent_counts, sizes, items = columns
        data = self._origin.data
        antecedents = of_sizes(items, sizes, data.labels)
        sides = Sides(antecedents, of_one_size(consequents[:, None], data.labels))
        known = self.known[consequents] if (self.known < data.n_transactions).any() else None
        counted = Counted(counts, antecedent_counts, data.item_counts[consequents], known)
        return Rules._of(sides, counted, self._origin)


def _scopes(
    run: Run,
    data: Transactions,
    may_precede: NDArray[np.bool_],
    may_follow: NDArray[np.bool_],
    skip_missing: bool,
) -> Iterator[_Scope]:
    gaps = Gaps(data, data.labels)
    column_of = gaps.column_of if skip_missing else np.full(len(data.labels), -1)
    for column in np.unique(column_of[may_follow]):
        rows = data if column < 0 else data[gaps.has_value(run, column)]
        following = may_follow & (column_of == column)
        yield _Scope(rows, covers_of(run, rows, may_precede | following), np.flatnonzero(following))


def _deepen(run: Run, goal: _Goal, scopes: list[_Scope], may_precede: NDArray[np.bool_]) -> None:
    """Search in rounds of growing size, so that short rules set the bar for long ones."""

    def search(scope: _Scope, sizes: tuple[int, int], items: NDArray[np.int64]) -> NDArray[Any]:
        allowed = may_precede.view(np.uint8)
        return items[RuleSearch(run, scope.covers, scope.data, allowed, goal, *sizes).run(items)]

    for scope in scopes:
        goal.known[scope.consequents] = scope.data.n_transactions
    most = goal.best.origin.max_size or len(may_precede)
    shortest = longest = 2
    while shortest <= most and any(len(scope.consequents) for scope in scopes):
        for scope in scopes:
            # The most promising come first: rare items for lift, and common ones for leverage.
            counts = scope.data.item_counts[scope.consequents]
            items = scope.consequents[np.argsort(counts if goal.by == "lift" else -counts)]
            n_tasks = max(min(_TASKS_PER_THREAD * run.threads, len(items)), 1)
            parts = [items[task::n_tasks].copy() for task in range(n_tasks)]
            left = map_in_order(run, partial(search, scope, (shortest, longest)), parts)
            scope.consequents = np.concatenate(left)
        goal.merge()
        shortest, longest = longest + 1, min(longest + max(longest // 3, 1), most)
