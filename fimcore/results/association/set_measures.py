"""The measures of an itemset."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fimcore import measures
from fimcore.errors import InputError
from fimcore.measures import MEASURES, Values
from fimcore.results.association.induction import KnownSets, induce
from fimcore.results.association.options import Induction
from fimcore.results.columns import ItemColumn, take
from fimcore.results.origin import Origin
from fimcore.results.reshaping import of_one_size
from fimcore.run import Run
from fimcore.transactions.rows import uses_of

_SUMMARIES = {"min": np.minimum, "max": np.maximum, "mean": np.add}
_FORMULAS = {name: measure.formula for name, measure in MEASURES.items() if measure.formula}

NAMES = (
    "support_quotient",
    "all_confidence",
    *(f"{summary}_{name}" for name in _FORMULAS for summary in _SUMMARIES),
)


def measure(run: Run, sets: ItemColumn, counts: NDArray[Any], origin: Origin, name: str) -> Values:
    """One of `NAMES` for each of the sets."""
    if not len(sets):
        return np.empty(0)
    sizes = sets.sizes
    if not sizes.all():
        raise InputError(f"{name} is not defined for the empty set.")
    summary, _, rule_measure = name.partition("_")
    if summary in _SUMMARIES:
        known = KnownSets(run, sets, counts, origin)
        return take(_over_rules(run, known, summary, _FORMULAS[rule_measure]), known.ids)
    singles = np.flatnonzero(sizes == 1)
    return _against_items(
        KnownSets(run, sets[singles], counts[singles], origin), sets, counts, name
    )


def _against_items(singles: KnownSets, sets: ItemColumn, counts: NDArray[Any], name: str) -> Values:
    n = singles.origin.n_transactions
    used = np.flatnonzero(uses_of(sets.codes, len(sets.labels))).astype(np.int32)
    item_counts = np.zeros(len(sets.labels), np.int32)
    item_counts[used] = singles.counts_of(of_one_size(used[:, None], sets.labels))
    with np.errstate(all="ignore"):
        if name == "all_confidence":
            values = counts / np.maximum.reduceat(take(item_counts, sets.codes), sets.offsets[:-1])
        else:
            expected = np.multiply.reduceat(take(item_counts / n, sets.codes), sets.offsets[:-1])
            values = counts / n / expected
    return np.asarray(values)


def _over_rules(run: Run, known: KnownSets, summary: str, formula: measures.Formula) -> Values:
    """Over the rules with one item of the set as the consequent. A single item has none."""
    sizes, n = np.diff(known.table.sets()[1]), known.origin.n_transactions
    has_rules = (sizes > 1) & (known.counts > 0)
    sizes = sizes[has_rules]
    counted = induce(run, known, Induction(min_confidence=0))[1]
    of_rules = measures.compute(formula, *counted[:3], n, n, run=run)
    values = np.full(len(has_rules), np.nan)
    values[has_rules] = _SUMMARIES[summary].reduceat(of_rules, sizes.cumsum() - sizes)
    if summary == "mean":
        values[has_rules] /= sizes
    return values
