"""The columns of a CSV or similar file, as text."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from _fimcore.text.vocabulary import Vocabulary
from fimcore.io.cells import Block, Cells, Irregular, cell_batches, split_blocks
from fimcore.io.shape import Shape
from fimcore.io.text import Text, tidy
from fimcore.parallel import map_in_order
from fimcore.run import Run
from fimcore.transactions import arrow
from fimcore.transactions.coding import Coded, encode, recoded
from fimcore.transactions.notes import note
from fimcore.transactions.rows import concatenated, look_up, uses_of

# With shorter columns than this, threads would mostly wait for the interpreter's lock.
_MIN_LINES_FOR_THREADS = 4096

#: Gives columns, and notes on them.
ColumnReader: TypeAlias = Callable[[], tuple[list[Coded], tuple[str, ...]]]


def read_columns(
    text: Text, shape: Shape, wanted: list[int]
) -> tuple[list[Coded], tuple[str, ...]]:
    """The `wanted` columns without padding, in which a blank line is a row of missing values."""
    text.skip(shape.preamble)
    with suppress(Irregular):
        groups = split_blocks(text.run, text.blocks(), shape.separator)
        return even_columns(text.run, groups, len(shape.names), wanted), ()
    (cells,) = cell_batches(text, shape.separator, None)
    return columns_of(text, cells, len(shape.names), wanted)


def column_batches(text: Text, shape: Shape, wanted: list[int]) -> Iterator[ColumnReader]:
    """As `read_columns`, block by block. Python's reader takes over where the text is irregular."""

    def columns(group: list[Block]) -> tuple[list[Coded], tuple[str, ...]]:
        return even_columns(text.run, [group], len(shape.names), wanted), ()

    text.skip(shape.preamble)
    n_lines = 0
    try:
        for block in text.blocks():
            (group,) = split_blocks(text.run, [block], shape.separator)
            n_lines += len(_filled_lines(group, len(shape.names)))
            yield partial(columns, group)
    except Irregular:
        text.skip(n_lines)
        for cells in cell_batches(text, shape.separator, text.block_size // 2):
            yield partial(columns_of, text, cells, len(shape.names), wanted)


def even_columns(
    run: Run, groups: Iterable[list[Block]], width: int, wanted: list[int]
) -> list[Coded]:
    """Of lines that are empty or have `width` cells. Any other is `Irregular`."""
    vocabularies = [Vocabulary(run) for _ in wanted]

    def number(group: list[Block], codes: NDArray[np.int32], places: NDArray[np.intp]) -> None:
        """Block by block, which stays in the cache for all of its columns."""
        done = 0
        for data, bounds, _ in group:
            starts, stops = bounds[:-1].reshape(-1, width), bounds[1:].reshape(-1, width)
            for place in places.tolist():
                position, own = wanted[place], codes[place, done : done + len(starts)]
                vocabularies[place].add(data, starts[:, position], stops[:, position], own)
            done += len(starts)

    parts = []
    for group in groups:
        filled = _filled_lines(group, width)
        parts.append(run.empty((len(wanted), len(filled)), np.int32))
        n_tasks = len(group) if len(group[0].widths) >= _MIN_LINES_FOR_THREADS else 1
        tasks = np.array_split(np.arange(len(wanted)), min(n_tasks, run.threads, len(wanted)))
        map_in_order(run, partial(number, group, parts[-1]), tasks)
        for codes in () if filled.all() else parts[-1]:
            arrow.spread(codes, filled)
    columns: list[Coded] = []
    while vocabularies:
        codes = concatenated(run, [part[len(columns)] for part in parts], np.int32)
        texts = arrow.values_in(vocabularies.pop(0), pa.string())
        tidied = arrow.mapped(run, _tidied, texts)
        columns.append(Coded(codes, texts) if tidied == texts else recoded(run, codes, tidied))
    return columns


def _filled_lines(group: list[Block], width: int) -> NDArray[np.bool_]:
    widths = np.concatenate([block.widths for block in group])
    filled: NDArray[np.bool_] = widths == width
    if np.count_nonzero(filled) != np.count_nonzero(widths):
        raise Irregular
    return filled


def columns_of(
    text: Text, cells: Cells, width: int, wanted: list[int]
) -> tuple[list[Coded], tuple[str, ...]]:
    starts, widths = cells.offsets[:-1], np.diff(cells.offsets)
    filled = np.fromiter(map(bool, cells.texts), bool, len(cells.texts))[cells.codes]
    filled_before = np.concatenate([[0], filled.cumsum()])
    n_filled = np.diff(filled_before[cells.offsets])
    spilled = filled_before[cells.offsets[1:]] > filled_before[starts + np.minimum(widths, width)]
    short = (widths < width) & (n_filled > 0)
    wrong = spilled | (short & (n_filled == 1) & (width > 2))
    if wrong.any():
        row = int(wrong.argmax())
        breaks = np.array([cell.count("\n") for cell in cells.texts])[cells.codes[: starts[row]]]
        raise text.error(
            f"{widths[row]} value{'s' * int(widths[row] != 1)} where the table has {width} "
            "columns. Quote values that hold the separator, and check sep= and skip_rows=.",
            text.skipped + cells.lines_before + row + int(breaks.sum()) + 1,
        )
    texts = pa.array([cell or None for cell in cells.texts], pa.string())
    columns = []
    for position in wanted:
        text.run.poll()
        codes = cells.codes.take(starts + position, mode="clip") if len(cells.codes) else starts
        used = encode(text.run, pa.array(codes, mask=widths <= position), position)
        columns.append(recoded(text.run, used.codes, texts.take(used.values)))
    return columns, note(int(short.sum()), "short line{s} filled up with missing values")


def _tidied(texts: Any) -> Any:
    """As `tidy`, with a null for what is empty."""
    texts = pc.utf8_trim_whitespace(texts)
    foreign = pc.invert(pc.string_is_ascii(texts))
    if foreign.true_count:
        tidied = pa.array(map(tidy, texts.filter(foreign).to_pylist()), texts.type)
        texts = pc.replace_with_mask(texts, foreign, tidied)
    is_empty = pc.equal(texts, "")
    return pc.if_else(is_empty, None, texts) if is_empty.true_count else texts


def without_rows(column: Coded, dropped: NDArray[np.bool_]) -> Coded:
    codes = column.codes[~dropped]
    used = uses_of(codes, len(column.values)) > 0
    return Coded(look_up(used.cumsum() - 1, codes), column.values.filter(used))
