"""Association rules and their counts."""

import dataclasses
import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple, Self, Unpack, cast

import numpy as np
from numpy.typing import NDArray

from fimcore import checks, measures
from fimcore.errors import InputError, unknown
from fimcore.io import Data, as_transactions
from fimcore.measures import MEASURES
from fimcore.options import Items
from fimcore.results import selection, text
from fimcore.results.association import generality, induction, matching, significance, variety
from fimcore.results.association.counting import Counted, Evidence, Sides
from fimcore.results.association.options import Induction, named_items
from fimcore.results.columnar import Columnar
from fimcore.results.columns import Column, ItemColumn
from fimcore.results.origin import Origin
from fimcore.results.recommendations import Recommendations
from fimcore.run import Limits, Run
from fimcore.transactions.covers import codes_in

_RULES_PER_BATCH = 4096
# To spare sorting all rules, a varied choice looks among this many times more of the best in turn.
_WIDENING = 16
_COUNT_COLUMNS = ("count", "antecedent_count", "consequent_count", "known_count")


class Rule(NamedTuple):
    antecedent: tuple[Any, ...]
    consequent: tuple[Any, ...]
    count: int  # type: ignore[assignment]
    support: float
    confidence: float
    lift: float


class Rules(Columnar):
    """Rules "antecedent -> consequent" with their counts. Every measure is a column on demand.

    Iteration gives `Rule` tuples. The column `known_count`, if there is one, is the number of
    transactions that each rule is judged on: those in which its consequent is not missing.
    """

    _noun = "rules"
    _leading_columns = Rule._fields

    def __init__(
        self,
        antecedents: ItemColumn,
        consequents: ItemColumn,
        counts: NDArray[Any],
        antecedent_counts: NDArray[Any],
        consequent_counts: NDArray[Any],
        origin: Origin,
        **columns: NDArray[Any],
    ) -> None:
        """Both sides have the same labels. One of `columns` may take the place of a measure."""
        stored: dict[str, Column] = {
            "antecedent": antecedents,
            "consequent": consequents,
            "count": counts,
            "antecedent_count": antecedent_counts,
            "consequent_count": consequent_counts,
        }
        super().__init__(stored | columns, antecedents.labels, origin)

    def __iter__(self) -> Iterator[Rule]:
        step = _RULES_PER_BATCH
        batches = (self[start : start + step] for start in range(0, len(self), step))
        return itertools.chain.from_iterable(batch._tuples() for batch in batches)

    def measure(self, name: str) -> NDArray[np.float64]:
        """One of `fimcore.measures.MEASURES` for each rule."""
        return self._numbers(checks.one_of("measure", name, MEASURES))

    def with_measures(self, *names: str) -> Self:
        """The same rules with these measures as further columns, to be shown and exported."""
        chosen = (checks.one_of("measure", name, MEASURES) for name in names)
        return self._with(**{name: self._numbers(name) for name in chosen})

    def where(
        self,
        *,
        antecedent: Items = None,
        consequent: Items = None,
        antecedent_includes: Items = None,
        **conditions: Any,
    ) -> Self:
        """The rules that meet every condition.

        `antecedent` and `consequent` list the items allowed on that side, and the antecedent holds
        all of `antecedent_includes`. The conditions of `Itemsets.where` concern both sides
        together, and bound any measure: `include="milk"`, `min_lift=2`.
        """
        keep = np.ones(len(self), bool)
        for option, items, side in (
            ("antecedent", antecedent, self._antecedents),
            ("consequent", consequent, self._consequents),
            ("antecedent_includes", antecedent_includes, self._antecedents),
        ):
            named = named_items(option.partition("_")[0], items, self.origin.data, self.labels)
            if named is not None:
                held = side.count_among(np.flatnonzero([label in named for label in self.labels]))
                keep &= held == (len(named) if option == "antecedent_includes" else side.sizes)
        return Columnar.where(self if keep.all() else self[keep], **conditions)

    def nonredundant(self, by: str = "confidence", **limits: Unpack[Limits]) -> Self:
        """Without each rule that a more general one among these matches or beats: one with the
        same consequent, and a part of its antecedent."""
        self._numbers(by)
        with Run(**limits) as run, run.phase("comparing rules"):
            scores = -self._sort_key(by, None).astype(np.float64)
            kept = ~generality.beaten(run, self._sides, scores)
            return self._take(np.flatnonzero(kept), run=run)

    def significant(
        self,
        alpha: float = 0.05,
        *,
        against: str = "independence",
        correction: str | None = None,
        holdout: Data = None,
        **limits: Unpack[Limits],
    ) -> Self:
        """The rules that pass Fisher's exact test, with the uncorrected result as `p_value`.

        `alpha` bounds the chance that any rule passes by luck. The `correction` is "layered" (the
        default), "bonferroni", "holm" or "none", and counts every rule that the search could have
        found. `against="general"` also demands a higher confidence than each more general rule's.
        With a `holdout`, the rules are tested on that data instead, and the correction ("holm" by
        default) counts only them.
        """
        checks.significance_level(alpha)
        self.origin.need_whole_counts()
        against = checks.one_of("against", against, ("independence", "general"))
        if correction is None:
            correction = "layered" if holdout is None else "holm"
        correction = checks.one_of("correction", correction, significance.CORRECTIONS)
        with Run(**limits) as run, run.phase("testing rules"):
            tested = self if holdout is None else self._evaluated(run, holdout)
            if tested is not self and tested.origin.data is self.origin.data:
                raise InputError("holdout must be other transactions than these rules came from.")
            space = self._search_space() if holdout is None else None
            test = significance.Correction(correction, alpha, self.sizes, space)
            p_values = tested._compute(measures.log_fisher, run)
            if against == "general":
                evidence = tested._evidence(run, 'against="general"')
                significance.raise_to_general(
                    run, evidence, self._sides, tested._counted, p_values, test.bounds
                )
            run.poll()
            passing = test.passing(p_values, run)
            result = self._take(passing, run=run)._with(p_value=np.exp(p_values[passing]))
        reason = f"None of {len(self):,} rules is significant at {alpha:g}."
        if len(self) and not len(result):
            result.origin = dataclasses.replace(result.origin, empty_reason=reason)
        return result

    def top(
        self,
        k: int,
        by: str = "lift",
        *,
        descending: bool | None = None,
        max_overlap: float | None = None,
        **limits: Unpack[Limits],
    ) -> Self:
        """The k best rules. With `max_overlap`, such as 0.3, a rule is skipped if it shares more
        of its transactions than that with a better one that was chosen (the Jaccard index)."""
        with Run(**limits) as run, run.phase("choosing rules"):
            if max_overlap is None:
                return super().top(k, by, descending=descending)
            k = checks.whole_number("k", k, minimum=0)
            if not 0 <= selection.bound("max_overlap", max_overlap) <= 1:
                raise InputError(f"max_overlap must be a share from 0 to 1, not {max_overlap!r}.")
            data = self._evidence(run, "max_overlap").data
            shortlist = variety.Shortlist(run, data, self.labels, k, max_overlap)
            n_best = k
            while True:
                n_best *= _WIDENING
                best = super().top(n_best, by, descending=descending)
                if shortlist.fill_from(best._sides) or len(best) == len(self):
                    return best._take(shortlist.positions)

    def evaluate(self, data: Data, **limits: Unpack[Limits]) -> "Rules":
        """The same rules in the same order, with the counts and measures that they have in `data`.

        `antecedent_count` is then how often a rule applies there, and `count` how often it holds.
        """
        with Run(**limits) as run, run.phase("counting"):
            return self._evaluated(run, data)

    def recommend(
        self, baskets: Data, k: int = 5, *, by: str = "confidence", **limits: Unpack[Limits]
    ) -> Recommendations:
        """For each basket, up to k items that it lacks, ranked by the best rule that adds each."""
        k = checks.whole_number("k", k)
        with Run(**limits) as run, run.phase("recommending"):
            baskets = self.origin.comparable(run, as_transactions(baskets, run))
            # For a few baskets, this spares the sorting of nearly all rules.
            is_held = np.append(baskets.item_counts > 0, False)[codes_in(baskets, self.labels)]
            n_held = self._antecedents.count_among(np.flatnonzero(is_held), run)
            applicable = self._take(np.flatnonzero(n_held == self._antecedents.sizes), run=run)
            order = applicable._order([by, "lift", "count"], None, run)
            ranked = applicable._take(order, keeps_all=True, run=run)
            found = matching.match(run, ranked._sides, baskets, k)
        return Recommendations(found, ranked, ranked._numbers(by))

    def plot(self, kind: str = "ranked", *, k: int = 20, by: str = "lift", ax: Any = None) -> Any:
        """Draw the k best rules as a "ranked" chart of confidence against the base rate, a "matrix"
        or a "graph", or all rules as a "scatter". Returns matplotlib axes: `ax`, or new ones."""
        from fimcore.results import pictures

        return pictures.of_rules(self, kind, k, by, ax)

    def to_mlxtend(self) -> Any:
        """The `pandas.DataFrame` that mlxtend's `association_rules` returns."""
        from fimcore.results import mlxtend_frames

        return mlxtend_frames.of_rules(self)

    @staticmethod
    def _of(sides: Sides, counted: Counted, origin: Origin) -> "Rules":
        known = {} if counted.known is None else {"known_count": counted.known}
        return Rules(sides.antecedents, sides.consequents, *counted[:3], origin, **known)

    @staticmethod
    def _induced(
        run: Run, sets: ItemColumn, counts: NDArray[Any], origin: Origin, options: Induction
    ) -> "Rules":
        run.ways_out = induction.WAYS_OUT
        with run.phase("deriving rules"):
            known = induction.KnownSets(run, sets, counts, origin)
            sides, counted, origin = induction.induce(run, known, options)
        seconds = {**origin.stats.get("seconds", {}), **run.seconds}
        stats = {**origin.stats, "seconds": seconds}
        return Rules._of(sides, counted, dataclasses.replace(origin, stats=stats))

    def _evaluated(self, run: Run, data: Data) -> "Rules":
        data = self.origin.comparable(run, as_transactions(data, run))
        search = {**self.origin.rule_search, "min_confidence": None}
        origin = dataclasses.replace(
            self.origin,
            data=data,
            noted_encoding=self.origin.encoding,
            n_transactions=data.n_transactions,
            min_count=0,
            rule_search=search,
        )
        evidence = Evidence(run, data, self.labels, bool(search.get("skip_missing")))
        return Rules._of(self._sides, evidence.count_rules(self._sides), origin)

    def _evidence(self, run: Run, what: str) -> Evidence:
        self.origin.need_whole_counts()
        if self.origin.data is None:
            raise InputError(
                f"{what} needs the transactions, which a saved or pickled result does not carry. "
                "Call evaluate(data) on the rules first."
            )
        skip_missing = self.origin.rule_search.get("skip_missing", False)
        return Evidence(run, self.origin.data, self.labels, skip_missing)

    def _search_space(self) -> significance.SearchSpace:
        if "space" in self.origin.rule_search:
            return significance.SearchSpace(*self.origin.rule_search["space"])
        most = int(self._consequents.sizes.max(initial=1))
        longest = max(self.origin.max_size or 0, int(self.sizes.max(initial=0)))
        return significance.SearchSpace(0, 0, len(self.labels), most, longest)

    def _improvement(self) -> NDArray[np.float64]:
        run = Run()
        run.ways_out = "Select fewer or shorter rules first."
        with run, run.phase("comparing rules"):
            best = generality.best_general_confidence(
                run, self._evidence(run, "improvement"), self._sides
            )
        return self.measure("confidence") - np.maximum(best, self.measure("base_rate"))

    @property
    def _sides(self) -> Sides:
        return Sides(self._antecedents, self._consequents)

    @property
    def _counted(self) -> Counted:
        return Counted(*map(self._numbers, _COUNT_COLUMNS[:3]))

    @property
    def _antecedents(self) -> ItemColumn:
        return cast(ItemColumn, self._stored["antecedent"])

    @property
    def _consequents(self) -> ItemColumn:
        return cast(ItemColumn, self._stored["consequent"])

    def _tuples(self) -> Iterator[Rule]:
        numbers = (self._numbers(name).tolist() for name in Rule._fields[2:])
        rows = zip(self._antecedents, self._consequents, *numbers, strict=True)
        return map(tuple.__new__, itertools.repeat(Rule), rows)  # Rule() itself is Python code

    def _compute(self, formula: measures.Formula, run: Run | None = None) -> NDArray[np.float64]:
        counts: list[Any] = [self._stored.get(name, self.n_transactions) for name in _COUNT_COLUMNS]
        return measures.compute(formula, *counts, self.n_transactions, run=run)

    def _column(self, name: object) -> Column:
        column = super()._column(name)
        # Counts are stored in 32 bits, in which a user's product of two would wrap.
        is_narrow = not isinstance(column, ItemColumn) and column.dtype == np.int32
        return cast(NDArray[Any], column).astype(np.int64) if is_narrow else column

    def _derive(self, name: str) -> Column:
        sizes = {"antecedent_size": self._antecedents, "consequent_size": self._consequents}
        if name in sizes:
            return sizes[name].sizes
        if name == "size":
            return super()._derive(name)
        if name not in MEASURES:
            raise unknown("column", name, {*self.columns, "size", *sizes, *MEASURES})
        formula = MEASURES[name].formula
        return self._improvement() if formula is None else self._compute(formula)

    def _sort_key(self, name: object, descending: bool | None) -> NDArray[Any]:
        order = MEASURES[name].order if isinstance(name, str) and name in MEASURES else None
        if order is None:
            return super()._sort_key(name, descending)
        return selection.sort_key(self._compute(order), bool(descending))

    def _fimi_line(self) -> str:
        further = (name for name in self.columns if name not in (*Rule._fields, *_COUNT_COLUMNS))
        values = ", ".join(f"{{{name}}}" for name in ("count", "confidence", "lift", *further))
        return f"{{antecedent}} -> {{consequent}} ({values})"

    def _amount(self) -> str:
        amount = f"{text.rounded(len(self))} rule{'s' * (len(self) != 1)}"
        confidence = self.origin.rule_search.get("min_confidence")
        return f"{amount} of confidence {confidence:g} or more" if confidence else amount

    def _heading(self) -> str:
        if self.min_count:
            return super()._heading()
        return f"{self._amount()} evaluated on {self.n_transactions:,} transactions"
