"""The functions of `mlxtend.frequent_patterns`, with their arguments and their frames.

from fimcore.mlxtend import association_rules, fpgrowth
"""

import itertools
import math
import numbers
from collections.abc import Sequence
from fractions import Fraction
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from fimcore import checks, measures, mining, options
from fimcore.errors import InputError
from fimcore.labels import codes_of, in_order, index_of, plain
from fimcore.measures import MEASURES, Values
from fimcore.results import Itemsets, Origin, mlxtend_frames
from fimcore.results.columns import Column, ItemColumn, code_type
from fimcore.results.mlxtend_frames import METRICS
from fimcore.results.reshaping import joined
from fimcore.results.rules import Rules
from fimcore.run import Run
from fimcore.supports import support
from fimcore.transactions import Transactions
from fimcore.transactions.covers import count_sets
from fimcore.transactions.frames import is_a

__all__ = ["apriori", "association_rules", "fpgrowth", "fpmax", "hmine"]

_BOOLEANS = ("bool", "Sparse[bool, False]", "Sparse[bool, 0]")
# Up to here, only one fraction rounds to a given float.
_MAX_RECOVERED_ROWS = 2**26
# A measure that is computed from supports is off by a few units in the last place.
_ROUNDING = 1e-13


def apriori(
    df: Any,
    min_support: float = 0.5,
    use_colnames: bool = False,
    max_len: int | None = None,
    verbose: int = 0,
    low_memory: bool = False,
    n_jobs: int = 1,
) -> Any:
    """The frequent itemsets of a one-hot frame, by size, in the columns support and itemsets."""
    return _mine(df, min_support, False, use_colnames, max_len, "all", "apriori")


def fpgrowth(
    df: Any,
    min_support: float = 0.5,
    null_values: bool = False,
    use_colnames: bool = False,
    max_len: int | None = None,
    verbose: int = 0,
) -> Any:
    """As `apriori`, in any order. With `null_values`, rows with a gap in a set do not count."""
    return _mine(df, min_support, null_values, use_colnames, max_len, "all", "fpgrowth")


def fpmax(
    df: Any,
    min_support: float = 0.5,
    null_values: bool = False,
    use_colnames: bool = False,
    max_len: int | None = None,
    verbose: int = 0,
) -> Any:
    """As `fpgrowth`, for the maximal itemsets."""
    return _mine(df, min_support, null_values, use_colnames, max_len, "maximal", "fpgrowth")


def hmine(
    df: Any,
    min_support: float = 0.5,
    use_colnames: bool = False,
    max_len: int | None = None,
    verbose: int = 0,
) -> Any:
    """As `apriori`, in any order. fimcore has no H-Mine, so this runs the default miner."""
    return _mine(df, min_support, False, use_colnames, max_len, "all", "auto")


def association_rules(
    df: Any,
    num_itemsets: int | None = 1,
    df_orig: Any = None,
    null_values: bool = False,
    metric: str = "confidence",
    min_threshold: float = 0.8,
    support_only: bool = False,
    return_metrics: Sequence[str] = tuple(METRICS),
) -> Any:
    """The rules of a frame of itemsets whose `metric` is at least `min_threshold`."""
    if not _is_frame(df) or not {"support", "itemsets"} <= set(df.columns):
        raise InputError("df must be a pandas DataFrame with the columns support and itemsets.")
    if null_values and df_orig is None:
        raise TypeError("null_values=True needs the one-hot frame as df_orig.")
    metric = "support" if support_only else checks.one_of("metric", metric, METRICS)
    wanted = [checks.one_of("metric", name, METRICS) for name in return_metrics]
    supports = df["support"].to_numpy(np.float64)
    if not ((supports > 0) & (supports <= 1)).all():
        raise InputError("Every support must be a share above 0 and up to 1.")

    # Whole counts keep every rule that lies on the threshold. Failing those, the rules are made
    # with stand-ins, from which the supports are looked up again.
    n = None if null_values else _denominator(supports)
    levels, stand_ins = np.unique(np.append(supports, 0), return_inverse=True)
    counts = np.rint(supports * n).astype(np.int64) if n else stand_ins[:-1]
    prunes = n and metric == "confidence"
    rules = _split(
        df["itemsets"], counts, n or len(levels), min(max(min_threshold, 0), 1) if prunes else 0
    )
    table = [rules[name] for name in ("count", "antecedent_count", "consequent_count")]
    if not support_only and not all(column.all() for column in table):
        raise KeyError(
            "The frame lacks the support of some antecedents or consequents. Pass all frequent "
            "itemsets and select rules afterwards, or pass support_only=True."
        )
    table = table if n else [levels[column] for column in table]
    corrected = _over_known_rows(rules, df_orig, table) if null_values and not support_only else {}

    def values(name: str) -> Values:
        return corrected[name] if name in corrected else _metric(name, table, n or 1)

    slack = 0 if n else _ROUNDING * abs(min_threshold)
    kept = np.flatnonzero(values(metric) >= min_threshold - slack)
    columns: dict[str, Column] = {
        "antecedents": rules._antecedents[kept],
        "consequents": rules._consequents[kept],
    }
    for name in dict.fromkeys([*wanted, *["support"] * support_only]):
        is_blank = support_only and name != "support"
        columns[name] = np.full(len(kept), np.nan) if is_blank else values(name)[kept]
    return mlxtend_frames.frame(columns)


def _mine(
    df: Any,
    min_support: Any,
    null_values: bool,
    use_colnames: bool,
    max_len: int | None,
    kind: str,
    algorithm: str,
) -> Any:
    is_whole = isinstance(min_support, numbers.Integral) and min_support == 1
    min_support = options.share("min_support", 1.0 if is_whole else min_support)
    max_size = checks.whole_number("max_len", max_len) if max_len else None
    if null_values:
        # As in mlxtend, the candidates are the sets that are frequent if every gap is filled.
        true, known = _true_and_known(df)
        is_frequent = true.sum(axis=0) / np.maximum(known.sum(axis=0), 1) >= float(min_support)
        data = Transactions.from_onehot((true | ~known) & is_frequent)
    else:
        data = _without_gaps(df)
    sets = mining.mine(
        data, min_support=min_support, max_size=max_size, kind=kind, algorithm=algorithm
    )
    if algorithm == "apriori":
        sets = sets.sort(["size", "items"])
    items, supports = sets._items, sets.supports
    if null_values:
        n_true, n_known = (support(Transactions.from_onehot(m), sets) for m in (true, known))
        supports = n_true / np.maximum(n_known, 1)
        kept = np.flatnonzero(supports >= float(min_support))
        items, supports = items[kept], supports[kept]
    if use_colnames:
        names = tuple(df.columns[list(items.labels)])
        items = ItemColumn(items.codes, items.offsets, names)
    return mlxtend_frames.of_itemsets(items, supports)


def _is_frame(df: object) -> bool:
    return is_a(df, "pandas", "DataFrame")


def _without_gaps(df: Any) -> Transactions:
    """The rows of a one-hot frame, with the positions of the columns as items."""
    if _is_frame(df) and all(dtype.name in _BOOLEANS for dtype in set(df.dtypes)):
        return Transactions.from_onehot(df, range(df.shape[1]))
    true, known = _true_and_known(df)
    if not known.all():
        raise InputError(
            f"Column {df.columns[known.all(axis=0).argmin()]!r} has missing values. Fill them, or "
            "call fpgrowth or fpmax with null_values=True."
        )
    return Transactions.from_onehot(true)


def _true_and_known(df: Any) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    if not _is_frame(df):
        raise InputError(
            f"A one-hot pandas DataFrame is needed, not {type(df).__name__}. "
            "fimcore.mine takes baskets, files and other frames."
        )
    true, false = (df.eq(value).to_numpy(bool, na_value=False) for value in (1, 0))
    known = df.notna().to_numpy(bool)
    if (wrong := known & ~true & ~false).any():
        row, column = np.unravel_index(wrong.argmax(), wrong.shape)
        raise InputError(
            f"Column {df.columns[column]!r} holds {plain(df.iat[row, column])!r}, where one-hot "
            "data holds True, False, 0 or 1. For quantities, pass df > 0."
        )
    return true, known


def _denominator(supports: Values) -> int | None:
    """The fewest rows of which all the supports are shares, if they have not been blurred."""
    n = 1
    while len(supports := supports[np.rint(supports * n) / n != supports]):
        fraction = Fraction(supports[0]).limit_denominator(_MAX_RECOVERED_ROWS)
        n = math.lcm(n, fraction.denominator)
        if n > _MAX_RECOVERED_ROWS or float(fraction) != supports[0]:
            return None
    return n


def _split(itemsets: Any, counts: NDArray[np.int64], n: int, min_confidence: float) -> Rules:
    """The rules of some sets. A side that is not among them has the count 0."""
    sets = itemsets.tolist()
    if not all(
        issubclass(kind, frozenset | set | tuple | list | np.ndarray)
        for kind in set(map(type, sets))
    ):
        raise InputError("The column itemsets must hold sets of items. A CSV file loses them.")
    sets = list(map(frozenset, sets))
    labels = in_order(map(plain, frozenset().union(*sets)))
    sizes = np.fromiter(map(len, sets), np.int64)
    codes = np.fromiter(map(index_of(labels).get, itertools.chain.from_iterable(sets)), np.int64)
    row_keys = np.arange(len(sets)).repeat(sizes) * len(labels)
    ascending = (np.sort(row_keys + codes) - row_keys).astype(code_type(len(labels)))
    origin = Origin(n_transactions=n, min_count=1, kind="all", data=Transactions([]))
    known = Itemsets(ascending, np.append(0, sizes.cumsum()), counts, labels, origin)
    return known.rules(min_confidence=min_confidence, max_consequent_size=None)


def _over_known_rows(rules: Rules, df: Any, supports: list[Values]) -> dict[str, Values]:
    """The metrics that change when each rule is judged only where its consequent is known."""
    true, known = _true_and_known(df)
    # Mined without use_colnames, items are the positions of columns.
    positions = index_of(range(df.shape[1]))
    are_names = set(rules.labels) <= set(df.columns) or not set(rules.labels) <= set(positions)
    index = index_of(df.columns) if are_names else positions
    columns = [codes_of([label], index, "column")[0] for label in rules.labels]
    data = Transactions.from_onehot(np.hstack([true[:, columns], known[:, columns]]))

    def count(*sides: tuple[ItemColumn, bool]) -> NDArray[np.int64]:
        """The rows in which each side is true, or else just known."""
        first, second = (
            ItemColumn(side.codes + np.int32(0 if is_true else len(columns)), side.offsets, ())
            for side, is_true in sides
        )
        sets = joined(first, second)
        return count_sets(Run(), data, sets.codes, sets.offsets, data.labels)

    x, y = rules._sides
    both = count((x, True), (y, True))
    confidence = both / np.maximum(count((x, True), (y, False)), 1)
    converse = both / np.maximum(count((x, False), (y, True)), 1)
    # A table with that confidence, and the consequent's support as it is.
    table = [confidence, np.ones(len(both)), supports[2]]
    return {
        "confidence": confidence,
        "kulczynski": (confidence + converse) / 2,
        "representativity": count((x, False), (y, False)) / max(len(df), 1),
        **{name: _metric(name, table, 1) for name in ("lift", "conviction", "certainty")},
    }


def _metric(name: str, table: list[Any], n: int) -> Values:
    """`table` is how many of n rows hold both sides, the antecedent and the consequent."""
    if (own := METRICS[name]) is None:
        return np.ones(len(table[0]))
    return measures.compute(cast(measures.Formula, MEASURES[own].formula), *table, n, n)
