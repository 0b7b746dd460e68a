"""Fisher's test for many rules at once, after Webb, "Discovering Significant Patterns" (2007) and
"Layered Critical Values" (2008). All p-values and bounds here are natural logarithms."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fimcore import measures
from fimcore.measures import Values
from fimcore.results import selection
from fimcore.results.association.counting import Counted, Evidence, Sides
from fimcore.results.columns import ItemColumn
from fimcore.run import Run

CORRECTIONS = ("layered", "bonferroni", "holm", "none")
_TESTS_PER_BATCH = 1 << 18
# Roughly what one comparison with a more general rule takes while its batch lasts.
_BYTES_PER_TEST = 512


class SearchSpace(NamedTuple):
    """The rules that a search could have returned, whatever their support and confidence."""

    n_only_preceding: int
    n_only_following: int
    n_either: int
    max_consequent_size: int
    max_size: int

    def n_rules(self, size: int) -> int:
        """`shared` of the consequent's items are of those that may be on either side."""
        return sum(
            math.comb(self.n_either, shared)
            * math.comb(self.n_only_following, following - shared)
            * math.comb(self.n_only_preceding + self.n_either - shared, size - following)
            for following in range(1, min(self.max_consequent_size, size - 1) + 1)
            for shared in range(min(following, self.n_either) + 1)
        )


def search_space(
    may_precede: NDArray[np.bool_], may_follow: NDArray[np.bool_], most: int, max_size: int
) -> SearchSpace:
    either = int((may_precede & may_follow).sum())
    only = (int(allowed.sum()) - either for allowed in (may_precede, may_follow))
    return SearchSpace(next(only), next(only), either, most, max_size)


class Correction:
    """Holds the chance of passing any false rule to `alpha`. Without a `space`, the hypotheses
    are just the rules at hand, which is right only if they were chosen on other data."""

    def __init__(
        self, method: str, alpha: float, sizes: NDArray[np.int64], space: SearchSpace | None
    ) -> None:
        self._method, self._log_alpha = method, math.log(alpha)
        if space is None:
            layers = np.bincount(sizes).tolist()
        else:
            layers = [space.n_rules(size) for size in range(space.max_size + 1)]
        self._total = max(sum(layers), len(sizes), 1)
        if method == "layered":
            n_layers = sum(map(bool, layers))
            divisors = np.array([math.log(max(n * n_layers, 1)) for n in layers])[sizes]
        else:
            n = {"none": 1, "bonferroni": self._total, "holm": self._total - len(sizes) + 1}[method]
            divisors = np.full(len(sizes), math.log(n))
        #: No rule with a higher p-value can pass.
        self.bounds: Values = self._log_alpha - divisors

    def passing(self, p_values: Values, run: Run) -> NDArray[np.int64]:
        rules = np.flatnonzero(p_values <= self.bounds)
        if self._method != "holm":
            return rules
        rules = rules[selection.order([p_values[rules]], run)]
        # The total may be too large for a float.
        left = math.log(self._total) + np.log1p(np.arange(len(rules)) * (-1 / self._total))
        holds = np.logical_and.accumulate(p_values[rules] <= self._log_alpha - left)
        return np.sort(rules[holds])


def raise_to_general(
    run: Run, evidence: Evidence, sides: Sides, counted: Counted, p_values: Values, bounds: Values
) -> None:
    """Raise each p-value to its highest against a more general rule, or until it is out of bounds.

    The test is the usual one, within the rows that the more general rule covers.
    """
    sizes = sides.antecedents.sizes
    for rules, kept in _generalisations(run, sizes, p_values, bounds):
        specific = sides.take(rules)
        codes, offsets = specific.antecedents.codes, specific.antecedents.offsets
        kept_before = np.concatenate([[0], kept.cumsum()])
        shorter = ItemColumn(codes[kept], kept_before[offsets], specific.antecedents.labels)
        general = evidence.count_rules(Sides(shorter, specific.consequents))
        table = (counted.both[rules], counted.antecedent[rules], general.both, general.antecedent)
        np.maximum.at(p_values, rules, measures.compute(measures.log_fisher, *table, 0, run=run))


def _generalisations(
    run: Run, sizes: NDArray[np.int64], p_values: Values, bounds: Values
) -> Iterator[tuple[NDArray[np.int64], NDArray[np.bool_]]]:
    """Batches of rules that are still within bounds, and which of their antecedents' items to keep.

    Dropping one item at a time rules nearly all out. Only the others meet every subset.
    """

    def still_in(least_size: int) -> NDArray[np.int64]:
        return np.flatnonzero((sizes >= least_size) & (p_values <= bounds))

    for place in range(int(sizes.max(initial=0))):
        remaining = still_in(max(place + 1, 2))
        for start in range(0, len(remaining), _TESTS_PER_BATCH):
            rules = remaining[start : start + _TESTS_PER_BATCH]
            yield rules, _places(sizes[rules]) != place
    remaining = still_in(3)
    for size in np.unique(sizes[remaining]).tolist():
        run.require(_BYTES_PER_TEST << size)
        subsets = (np.arange(1, 1 << size)[:, None] >> np.arange(size) & 1).astype(bool)
        subsets = subsets[subsets.sum(axis=1) < size - 1]
        of_size = remaining[sizes[remaining] == size]
        step = max(_TESTS_PER_BATCH // len(subsets), 1)
        for start in range(0, len(of_size), step):
            rules = of_size[start : start + step]
            yield rules.repeat(len(subsets)), np.tile(subsets.ravel(), len(rules))


def _places(sizes: NDArray[np.int64]) -> NDArray[Any]:
    """Each item's position within its row."""
    places: NDArray[Any] = np.arange(sizes.sum()) - (sizes.cumsum() - sizes).repeat(sizes)
    return places
