"""Rows from attribute columns, whose items read `column=value`."""

import itertools
from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fimcore.errors import InputError
from fimcore.run import Run
from fimcore.transactions import binning, coding, frames
from fimcore.transactions.binning import Bins, BinsOption
from fimcore.transactions.rows import Rows, clean, look_up, uses_of, warn_of_case


def from_table(
    run: Run, table: Any, bins: BinsOption, id: Any, columns: Any, fold_case: bool
) -> Rows:
    frame = frames.as_frame(table)
    chosen, ids = coding.attributes_and_ids(run, frame, id, columns)
    shared, own = bins, {}
    if isinstance(bins, Mapping):
        shared, own = None, {frame.positions([name])[0]: rule for name, rule in bins.items()}
    cells = run.empty((frame.n_rows, len(chosen)), np.int32)
    labels: list[str] = []
    taken: set[str] = set()
    fitted: dict[Hashable, Bins | None] = {}
    for place, column in enumerate(coding.encode_columns(run, frame, chosen)):
        position, name = chosen[place], frame.names[chosen[place]]
        rule = own.get(position, shared)
        as_is = rule is None if position in own else not column.numeric
        fitted[name], texts, text_of = _as_is(column) if as_is else _binned(run, column, name, rule)
        items = [f"{name}={text}" for text in texts]
        if len(fitted) <= place or not taken.isdisjoint(items):
            raise InputError(
                f"Column {name!r} shares its name, or the names of its items, with another. "
                "Rename one, or choose with columns=."
            )
        run.poll()
        cells[:, place] = look_up(text_of + len(labels), column.codes)
        labels += items
        taken.update(items)
    offsets = run.empty(frame.n_rows + 1, np.int64)
    np.multiply(np.arange(len(offsets)), len(chosen), out=offsets)
    rows = clean(run, offsets, cells.ravel(), labels, fold_case)
    rows.ids, rows.bins = ids, fitted
    return warn_of_case(rows)


#: The bins, the values' texts, and for each of a column's distinct values the position of its text.
Items = tuple[Bins | None, list[str], NDArray[np.intp]]


def _as_is(column: coding.Coded) -> Items:
    values = column.values
    if str(values.dtype if hasattr(values, "dtype") else values.type).lower() in (
        "float32",
        "float",
    ):
        # By way of text, or 0.1 would read 0.10000000149.
        values = np.asarray(values, np.float32).astype(str).astype(float)
    return None, list(map(binning.text, values.tolist())), np.arange(len(values))


def _binned(run: Run, column: coding.Coded, name: Hashable, rule: Any) -> Items:
    if len(column.values) and not column.numeric:
        raise InputError(f"Column {name!r} cannot be binned: it holds more than numbers.")
    try:
        values = np.asarray(column.values).astype(np.float64)
    except OverflowError as error:
        raise InputError(f"Column {name!r} cannot be binned: {error}.") from None
    counts = uses_of(column.codes, len(values))
    bins = binning.fit(run, rule, values, counts)
    if bins is None:
        return _as_is(column)
    run.poll()
    names, bin_of = bins.names(), bins.assign(values)
    used = uses_of(bin_of, len(names)) > 0
    return bins, list(itertools.compress(names, used)), (used.cumsum() - 1)[bin_of]
