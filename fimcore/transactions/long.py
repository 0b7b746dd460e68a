"""Rows from a table with one line per transaction and item."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from _fimcore.data import intake
from fimcore.errors import InputError
from fimcore.run import Run
from fimcore.transactions import coding
from fimcore.transactions.coding import Coded, encode
from fimcore.transactions.frames import as_frame, is_a, positions
from fimcore.transactions.notes import note, warn
from fimcore.transactions.rows import Rows, clean, uses_of, warn_of_case


def id_and_item_positions(names: Sequence[Hashable], id: Any, item: Any) -> list[int]:
    """The positions of the id columns, followed by that of the item column."""
    ids = [] if id is None else positions(names, id)
    items = [] if item is None else positions(names, item)
    if len(names) == 2:
        ids = ids or [0 if items != [0] else 1]
        items = items or [1 if ids != [1] else 0]
    if not ids or len(items) != 1 or items[0] in ids:
        raise InputError(
            "Name the column of transactions with id= and another, of items, with item=. "
            f"The columns are {', '.join(map(repr, names[:30])) or 'none'}."
        )
    return ids + items


def from_long(run: Run, table: Any, id: Any, item: Any, fold_case: bool) -> Rows:
    if is_a(table, "pandas", "DataFrame") and isinstance(id, str) and id in table.index.names:
        table = table if id in table.columns else table.reset_index(id)
    frame = as_frame(table)
    chosen = id_and_item_positions(frame.names, id, item)
    *keys, items = coding.encode_columns(run, frame, chosen)
    items = coding.with_sorted_texts(items)
    ids = keys[0]
    for key in keys[1:]:
        ids = _combined(run, ids, key)
    offsets, codes = intake.group_by_row(run, ids.codes, items.codes, len(ids.values))
    labels = items.values.tolist()
    lost = len(items.codes) - len(codes)
    if lost:  # and with them, perhaps, every mention of an item
        for unused in np.flatnonzero(uses_of(codes, len(labels)) == 0):
            labels[unused] = None
    rows = clean(run, offsets, codes, labels, fold_case)
    rows.notes += note_lines_without_id(lost, len(codes), len(ids.values))
    rows.ids = ids.values if len(keys) == 1 else None
    return warn_of_case(rows)


def note_lines_without_id(n_lost: int, n_kept: int, n_ids: int) -> tuple[str, ...]:
    if n_lost > 1 and n_kept == n_ids > 1:
        raise InputError(
            f"{n_lost:,} lines have no id and no id has more than one line, as when a sheet's "
            "cells are merged. Fill each id down to all its lines, in pandas with ffill()."
        )
    notes = note(n_lost, "line{s} without an id left out")
    if notes:
        warn(f"{notes[0]}.")
    return notes


def _combined(run: Run, first: Coded, second: Coded) -> Coded:
    import pyarrow as pa

    pairs = first.codes.astype(np.int64) * len(second.values) + second.codes
    return encode(run, pa.array(pairs, mask=(first.codes < 0) | (second.codes < 0)), "id")
