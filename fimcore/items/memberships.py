"""A table as the degrees to which its rows hold each item."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from fimcore.errors import InputError
from fimcore.imperfect.uncertain import Uncertain
from fimcore.run import Run
from fimcore.transactions import coding, frames, trusted
from fimcore.transactions.attributes import Gaps
from fimcore.transactions.binning import BinsOption
from fimcore.transactions.table import from_table

Numbers: TypeAlias = NDArray[np.float64]
#: The corners of a triangle or a trapezoid, or a function from an array of values to degrees.
Membership: TypeAlias = Sequence[float] | Callable[[Numbers], Any]
#: By column and then by name.
FuzzySets: TypeAlias = Mapping[Hashable, Mapping[Hashable, Membership]]

_BYTES_PER_ENTRY = 48


@dataclass(frozen=True)
class Known:
    """A marker item, held by the rows that have a value in the column at this position."""

    column: int


def graded(
    run: Run, table: Any, fuzzy_sets: FuzzySets, bins: BinsOption, note_gaps: bool = False
) -> Uncertain:
    """Columns without fuzzy sets give items as in `Transactions.from_table`, of degree 1. With
    `note_gaps`, each column that has gaps gives a `Known` item too."""
    frame = frames.as_frame(table)
    if not isinstance(fuzzy_sets, Mapping) or not all(
        isinstance(sets, Mapping) and sets for sets in fuzzy_sets.values()
    ):
        raise InputError(
            'fuzzy_sets must be a dict of dicts, such as {"age": {"young": (0, 0, 25, 40)}}.'
        )
    fuzzy = {frame.positions([name])[0]: sets for name, sets in fuzzy_sets.items()}
    others = [name for position, name in enumerate(frame.names) if position not in fuzzy]
    crisp = trusted(from_table(run, frame, bins, None, others, False))
    labels = list(crisp.labels)
    parts = [(np.arange(frame.n_rows).repeat(crisp.sizes), crisp.codes, np.ones(len(crisp.codes)))]

    def add(label: Hashable, degrees: NDArray[Any]) -> None:
        rows = np.flatnonzero(degrees)
        parts.append((rows, np.full(len(rows), len(labels)), degrees[rows]))
        labels.append(label)
        run.require(_BYTES_PER_ENTRY * sum(len(part[0]) for part in parts))
        run.poll()

    for position, sets in fuzzy.items():
        name = frame.names[position]
        column = coding.encode(run, frame.column(position), name)
        if len(column.values) and not column.numeric:
            raise InputError(f"Column {name!r} has fuzzy sets, but no numbers.")
        if note_gaps and (column.codes < 0).any():
            add(Known(position), column.codes >= 0)
        values = np.asarray(column.values).astype(np.float64)
        for term, membership in sets.items():
            label = f"{name}={term}"
            add(label, np.append(_degrees(label, membership, values), 0)[column.codes])
    gaps = Gaps(crisp, crisp.labels)
    for number in set(gaps.column_of.tolist()) - {-1} if note_gaps else ():
        add(Known(frame.positions([others[number]])[0]), gaps.has_value(run, number))
    rows, codes, degrees = map(np.concatenate, zip(*parts, strict=True))
    data = Uncertain.__new__(Uncertain)._fill(run, frame.n_rows, rows, codes, labels, degrees)
    # So that an option may name a column.
    data.possible._rows.bins = dict.fromkeys(frame.names)
    return data


def _degrees(label: str, membership: Membership, values: Numbers) -> Numbers:
    if not callable(membership):
        return _trapezoid(label, membership, values)
    degrees = np.asarray(membership(values.copy()))
    fits = degrees.shape == values.shape and degrees.dtype.kind in "biuf"
    if not fits or not ((degrees >= 0) & (degrees <= 1)).all():
        raise InputError(
            f"The function of {label!r} must give a degree from 0 to 1 for each value."
        )
    return degrees.astype(np.float64)


def _trapezoid(label: str, given: Any, values: Numbers) -> Numbers:
    try:
        corners = np.array(given, np.float64)
        a, b, c, d = corners[[0, 1, 1, 2]] if len(corners) == 3 else corners
        is_valid = corners.ndim == 1 and a <= b <= c <= d
    except (TypeError, ValueError):
        is_valid = False
    if not is_valid:
        raise InputError(
            f"{label!r} must be a function, or 3 or 4 corners that do not fall, such as "
            f"(20, 30, 40) or (20, 30, 40, 50), not {given!r}."
        )
    # A side whose foot is infinitely far away is level.
    with np.errstate(all="ignore"):
        rising = np.where((values >= b) | (a == -np.inf), 1, (values - a) / (b - a))
        falling = np.where((values <= c) | (d == np.inf), 1, (d - values) / (d - c))
    degrees: Numbers = np.nan_to_num(np.minimum(rising, falling)).clip(0, 1)
    return degrees
