"""Brings together the lines of each transaction of a long table that does not fit in memory.

Lines go into buckets by a hash of their id, and a few buckets at a time are grouped in memory.
A bucket that is too large for that is divided again.
"""

from collections.abc import Callable, Iterable
from contextlib import ExitStack, closing
from functools import partial, reduce
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from _fimcore.data import intake
from _fimcore.data.deal import buckets_of
from fimcore.io.options import ReadOptions
from fimcore.io.spilling import Spiller
from fimcore.run import Run
from fimcore.transactions.arrow import bytes_of
from fimcore.transactions.coding import Coded, encode
from fimcore.transactions.frames import Frame
from fimcore.transactions.long import id_and_item_positions, note_lines_without_id
from fimcore.transactions.row_file import Blocks, Budget, RowFile
from fimcore.transactions.rows import Rows, take, take_rows, uses_of

# Bytes, and where each text starts in them.
_Texts: TypeAlias = tuple[NDArray[Any], NDArray[np.int64]]

_MAX_BUCKETS = 1 << 13
_MAX_HASHES = 2**31 - 1
# Grouping a line takes about as much memory as this many cells of a search, besides its id.
_CELLS_PER_LINE = 4
_ID_BYTES_PER_CELL = 12


def spill_long(
    spiller: Spiller,
    frames: Iterable[Callable[[], tuple[Frame, tuple[str, ...]]]],
    options: ReadOptions,
) -> None:
    run = spiller.run
    n_lines: list[tuple[int, int]] = [(0, 0)]  # of each batch, without an id and with one

    def lines_of(read: Callable[[], tuple[Frame, tuple[str, ...]]]) -> Rows:
        frame, notes = read()
        *id_positions, item_position = id_and_item_positions(frame.names, options.id, options.item)
        ids = [encode(run, frame.column(at), frame.names[at]) for at in id_positions]
        items = encode(run, frame.column(item_position), frame.names[item_position])
        has_id = np.logical_and.reduce([column.codes >= 0 for column in ids])
        codes = items.codes[has_id]
        spiller.note(notes)
        n_lines.append((len(has_id) - len(codes), len(codes)))
        if not len(codes):
            return Rows.none()
        uses = uses_of(codes, len(items.values))
        numbers = np.append(spiller.numbers_of(items.values.tolist(), uses) + 1, 0)
        texts = (_as_bytes(run, column, has_id) for column in ids)
        text, starts = reduce(partial(_joined, run), texts)
        return Rows(starts, text, (), numbers[codes])

    batches = (partial(lines_of, read) for read in frames)
    _regroup(spiller, batches, _most_buckets(spiller.budget), 1, "parsing")
    n_lost, n_kept = map(sum, zip(*n_lines, strict=True))
    spiller.note(note_lines_without_id(n_lost, n_kept, int(spiller.file.sizes[0, 0])))
    pa.default_memory_pool().release_unused()


def _regroup(
    spiller: Spiller,
    batches: Iterable[Callable[[], Rows]],
    n_buckets: int,
    n_earlier_hashes: int,
    doing: str,
) -> None:
    """A row of a batch is the bytes of an id, and its weight is 1 more than the item's number.
    All the ids have the same one of `n_earlier_hashes`, which is divided into `n_buckets`."""
    run, budget, n_hashes = spiller.run, spiller.budget, n_earlier_hashes * n_buckets

    def scatter(order: int, read: Callable[[], Rows]) -> None:
        if len(rows := read()):
            buckets = buckets_of(rows.offsets, rows.codes, n_hashes) % n_buckets  # type: ignore[arg-type]
            places = np.arange(len(rows), dtype=np.int32)
            first_rows, places = intake.group_by_row(run, buckets, places, n_buckets)
            lines.add(order, 0, take(run, rows, places), first_rows)

    with ExitStack() as files:
        lines = files.enter_context(closing(RowFile(range(n_buckets))))
        budget.share(run, scatter, batches, doing)
        cells = _CELLS_PER_LINE * lines.sizes[:, 0] + lines.sizes[:, 1] // _ID_BYTES_PER_CELL
        bands = files.enter_context(closing(lines.in_bands(run, cells, budget.search_cells)))
        for file, band in bands:
            pa.default_memory_pool().release_unused()
            read, size = partial(_read_lines, run, file, band), int(cells[band].sum())
            n_parts = min(2 * size // budget.search_cells + 1, _most_buckets(budget))
            if size > budget.search_cells and n_hashes * n_parts <= _MAX_HASHES:
                pieces = file.pieces(run, read, band, 2 * budget.batch_cells)
                _regroup(spiller, pieces, n_parts, n_hashes, "sorting rows")
            elif size:
                _gather(spiller, read(file.blocks))


def _most_buckets(budget: Budget) -> int:
    return min(budget.batch_cells // 32 + 16, _MAX_BUCKETS)


def _read_lines(run: Run, file: RowFile, buckets: range, blocks: Blocks) -> Rows:
    return file.read(run, blocks, buckets, np.uint8)[0]


def _gather(spiller: Spiller, lines: Rows) -> None:
    assert lines.weights is not None
    run, buffers = spiller.run, [None, pa.py_buffer(lines.offsets), pa.py_buffer(lines.codes)]
    ids = encode(run, pa.Array.from_buffers(pa.large_binary(), len(lines), buffers), "id")
    offsets, numbers = intake.group_by_row(run, ids.codes, lines.weights - 1, len(ids.values))
    spiller.add_numbered(int(spiller.file.sizes[0, 0]), Rows(offsets, numbers, ()))


def _as_bytes(run: Run, ids: Coded, kept: NDArray[np.bool_]) -> _Texts:
    """Ids as text, in which form they agree between batches that were read as different types."""
    values = ids.values
    if isinstance(values, np.ndarray):
        values = pa.array(map(str, values), pa.large_string())
    elif pa.types.is_integer(values.type) or pa.types.is_temporal(values.type):
        values = values.cast(pa.large_string())
    elif not any(name in str(values.type) for name in ("string", "binary")):
        values = pa.array(map(str, values.to_pylist()), pa.large_string())
    return take_rows(run, *bytes_of(values.cast(pa.large_binary())), ids.codes[kept])


def _joined(run: Run, first: _Texts, second: _Texts) -> _Texts:
    """With the length of the first in front, so that different pairs stay different."""
    lengths = np.diff(first[1]).astype(np.uint32)
    text = np.concatenate([lengths.view(np.uint8), first[0], second[0]])
    sizes = np.concatenate([[0], np.full(len(lengths), 4), lengths, np.diff(second[1])])
    by_line = np.arange(3 * len(lengths)).reshape(3, -1).T.ravel()
    text, starts = take_rows(run, text, sizes.cumsum(), by_line)
    return text, starts[::3].copy()
