"""Brings together the lines of each transaction of a long table that does not fit in memory.

Lines go into buckets by a hash of their id, and a few buckets at a time are grouped in memory.
"""

from collections.abc import Callable, Iterable
from functools import reduce
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from _fimcore.data import intake
from _fimcore.data.deal import buckets_of
from fimcore.io.options import ReadOptions
from fimcore.io.spilling import Spiller
from fimcore.run import Run
from fimcore.transactions.coding import encode
from fimcore.transactions.frames import Frame
from fimcore.transactions.long import id_and_item_positions
from fimcore.transactions.notes import note
from fimcore.transactions.row_file import RowFile, bands
from fimcore.transactions.rows import Rows, take, uses_of

_MAX_BUCKETS = 1 << 13
# Grouping a line takes about as much memory as this many cells of a search, besides its id.
_CELLS_PER_LINE = 4
_ID_BYTES_PER_CELL = 12


def spill_long(
    spiller: Spiller,
    frames: Iterable[Callable[[], tuple[Frame, tuple[str, ...]]]],
    options: ReadOptions,
) -> None:
    run, budget = spiller.run, spiller.budget
    n_buckets = min(budget.batch_cells // 32 + 16, _MAX_BUCKETS)
    # A row of this file is the bytes of an id, and its weight is 1 more than the item's number.
    lines = RowFile(n_buckets)
    run.cleanup.callback(lines.close)

    def scatter(order: int, read: Callable[[], tuple[Frame, tuple[str, ...]]]) -> None:
        frame, notes = read()
        *id_positions, item_position = id_and_item_positions(frame.names, options.id, options.item)
        ids = reduce(_joined, (_as_bytes(run, frame, position) for position in id_positions))
        items = encode(run, frame.column(item_position), frame.names[item_position])
        codes = items.codes[ids.is_valid().to_numpy(zero_copy_only=False)]
        spiller.note(notes + note(ids.null_count, "line{s} without an id left out"))
        if not len(codes):
            return
        uses = uses_of(codes, len(items.values))
        numbers = np.append(spiller.numbers_of(items.values.tolist(), uses) + 1, 0)
        _, offsets, data = ids.drop_null().buffers()
        starts = np.frombuffer(offsets, np.int64, len(codes) + 1)
        text = np.frombuffer(data, np.uint8)
        places = np.arange(len(codes), dtype=np.int32)
        buckets = buckets_of(starts, text, n_buckets)
        first_rows, places = intake.group_by_row(run, buckets, places, n_buckets)
        rows = Rows(starts, text, (), numbers[codes])  # type: ignore[arg-type]
        lines.add((order,), take(run, rows, places), first_rows)

    def gather(buckets: range) -> None:
        rows, _ = lines.read(run, lines.blocks, buckets, np.uint8)
        assert rows.weights is not None
        buffers = [None, pa.py_buffer(rows.offsets), pa.py_buffer(rows.codes)]
        ids = encode(run, pa.Array.from_buffers(pa.large_binary(), len(rows), buffers), "id")
        offsets, numbers = intake.group_by_row(run, ids.codes, rows.weights - 1, len(ids.values))
        spiller.add_numbered(buckets.start, Rows(offsets, numbers, ()))

    budget.share(run, scatter, frames, "parsing")
    cells = _CELLS_PER_LINE * lines.sizes[:, 0] + lines.sizes[:, 1] // _ID_BYTES_PER_CELL
    for buckets in bands(cells, budget.search_cells):
        if cells[buckets].any():
            pa.default_memory_pool().release_unused()
            gather(buckets)
    lines.close()
    pa.default_memory_pool().release_unused()


def _as_bytes(run: Run, frame: Frame, position: int) -> Any:
    """Ids as text, in which form they agree between batches that were read as different types."""
    ids = encode(run, frame.column(position), frame.names[position])
    values = ids.values
    if isinstance(values, np.ndarray):
        values = pa.array(map(str, values), pa.large_string())
    elif pa.types.is_integer(values.type) or pa.types.is_temporal(values.type):
        values = values.cast(pa.large_string())
    elif not any(name in str(values.type) for name in ("string", "binary")):
        values = pa.array(map(str, values.to_pylist()), pa.large_string())
    return values.cast(pa.large_binary()).take(pa.array(ids.codes, mask=ids.codes < 0))


def _joined(first: Any, second: Any) -> Any:
    """With the length of the first in front, so that different pairs stay different."""
    length = pc.binary_length(first).cast(pa.large_string()).cast(first.type)
    return pc.binary_join_element_wise(length, first, second, pa.scalar(b" ", first.type))
