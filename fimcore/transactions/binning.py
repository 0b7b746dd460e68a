"""Cutting a column of numbers into intervals."""

import itertools
import math
import numbers
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from _fimcore.base.workspace import Workspace
from fimcore import checks
from fimcore.errors import InputError
from fimcore.run import Run

_DEFAULT_COUNT = 4
# By default, a column with no more values than this is taken for a rating or a code.
_FEW_VALUES = 10
# More bins than this would each be too rare to be part of a frequent set.
_MAX_COUNT = 10_000
# A value in this share of the rows, and in more than one bin's share, would distort its bin.
_DOMINANT_SHARE = 1 / 3


@dataclass(frozen=True, slots=True)
class Bins:
    """Intervals from each edge up to the next; the outer ones are unbounded, so that any new value
    has a bin. `dominant` is an edge that is also a bin by itself."""

    edges: tuple[float, ...]
    dominant: float | None = None

    def names(self) -> list[str]:
        names = [
            f"{'(' if low in (self.dominant, -math.inf) else '['}{text(low)},{text(high)})"
            for low, high in itertools.pairwise([-math.inf, *self.edges, math.inf])
        ]
        return names if self.dominant is None else [*names, text(self.dominant)]

    def assign(self, values: NDArray[np.float64]) -> NDArray[np.intp]:
        """Each value's position in `names()`."""
        bins = np.searchsorted(self.edges, values, side="right")
        bins[values == self.dominant] = len(self.edges) + 1
        return bins


Rule: TypeAlias = int | str | tuple[str, int] | Sequence[float] | Bins | None
BinsOption: TypeAlias = Rule | Mapping[Hashable, Rule]


def text(value: object) -> str:
    """A value as it stands in an item, where 2.0 reads like 2."""
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e16:
        return str(int(value))
    return str(value)


def fit(run: Run, rule: Any, values: NDArray[np.float64], counts: NDArray[np.int64]) -> Bins | None:
    """Bins for the distinct `values`, or None if they are too few. No `rule` is the default."""
    if isinstance(rule, Bins):
        return rule
    if rule is None:
        return None if len(values) <= _FEW_VALUES else fit(run, _DEFAULT_COUNT, values, counts)
    if isinstance(rule, str):
        rule = (rule, _DEFAULT_COUNT)
    elif isinstance(rule, numbers.Number):
        rule = ("quantile", rule)
    if not (isinstance(rule, tuple | list) and len(rule) == 2 and isinstance(rule[0], str)):
        return _given(rule)
    method = checks.one_of("binning method", rule[0], ("quantile", "width"))
    n_bins = checks.whole_number("The number of bins", rule[1], 2)
    if n_bins > _MAX_COUNT:
        raise InputError(f"The number of bins must be at most {_MAX_COUNT:,}, not {n_bins:,}.")
    if len(values) <= n_bins:
        return None
    usable = np.isfinite(values)
    top = int(counts.argmax())
    share = counts[top] / counts.sum()
    dominant = []
    if usable[top] and share >= _DOMINANT_SHARE and share > 1 / n_bins:
        dominant, usable[top] = [float(values[top])], False
    order = _ascending(run, values)
    order = order[usable[order]]
    run.poll()
    edges = []
    if len(order) > 1:
        cut = _by_quantile if method == "quantile" else _by_width
        edges = cut(values[order], counts[order], n_bins)
    return Bins(tuple(sorted({*edges, *dominant})), *dominant)


def _ascending(run: Run, values: NDArray[np.float64]) -> NDArray[np.int64]:
    from _fimcore.derive.ordering import Ordering

    ordering = Ordering(Workspace(run), len(values))
    ordering.by_numbers(values)
    return ordering.rows


def _given(rule: Any) -> Bins:
    try:
        edges = np.asarray(rule, np.float64)
    except (TypeError, ValueError):
        edges = np.zeros(0)
    rising = edges.ndim == 1 and len(edges) and (edges[1:] > edges[:-1]).all()
    if not rising or np.isnan(edges).any():
        raise InputError(
            'bins must be a number of bins, "quantile", "width", a pair such as ("width", 5), '
            f"or a list of rising edges, not {rule!r}."
        )
    return Bins(tuple(edges[np.isfinite(edges)].tolist()))


def _by_quantile(values: NDArray[np.float64], counts: NDArray[np.int64], n: int) -> list[float]:
    """Equal values cannot be parted, so each cut is the gap that comes nearest to its quantile."""
    below = counts.cumsum()[:-1]
    targets = np.arange(1, n) * counts.sum() / n
    gaps = np.unique(np.searchsorted((below[1:] + below[:-1]) / 2, targets))
    return [_shortest_between(float(values[gap]), float(values[gap + 1])) for gap in gaps]


def _shortest_between(low: float, high: float) -> float:
    """A number with few decimals that is above `low` and at most `high`."""
    for decimals in range(17):
        for edge in (round(high, decimals), round(low / 2 + high / 2, decimals)):
            if low < edge <= high:
                return edge
    return high


def _by_width(values: NDArray[np.float64], counts: NDArray[np.int64], n: int) -> list[float]:
    low, width = float(values[0]), float(values[-1]) / n - float(values[0]) / n
    if not width:
        return []
    decimals = 3 - math.floor(math.log10(width))
    return [round(low + step * width, decimals) for step in range(1, n)]
