"""Delimited text as a frame, without the lines around its data."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pyarrow.compute as pc

from fimcore.io import margins, values
from fimcore.io.delimited import ColumnReader, column_batches, read_columns, without_rows
from fimcore.io.options import ReadOptions
from fimcore.io.shape import Shape, find_shape
from fimcore.io.text import Text, typed
from fimcore.transactions.coding import Coded
from fimcore.transactions.frames import Frame, positions
from fimcore.transactions.long import id_and_item_positions
from fimcore.transactions.notes import note


def read_delimited(text: Text, options: ReadOptions) -> tuple[Frame, tuple[str, ...]]:
    shape, wanted, notes = _layout(text, options)
    return _frame(text, options, shape, wanted, partial(read_columns, text, shape, wanted), notes)


def delimited_batches(
    text: Text, options: ReadOptions
) -> Iterator[Callable[[], tuple[Frame, tuple[str, ...]]]]:
    """For each block of the text, a function that does the rest of `read_delimited`."""
    shape, wanted, notes = _layout(text, options)
    for read in column_batches(text, shape, wanted):
        yield partial(_frame, text, options, shape, wanted, read, notes)
        notes = ()


def _layout(text: Text, options: ReadOptions) -> tuple[Shape, list[int], tuple[str, ...]]:
    shape = find_shape(text, options)
    if shape is None:
        raise text.error("there is no table here, not even a header.")
    wanted = list(range(len(shape.names)))
    if options.layout == "long":
        wanted = id_and_item_positions(shape.names, options.id, options.item)
    notes = note(shape.titles, "line{s} of titles or units skipped")
    if shape.header is None and options.names is None:
        notes += ("no header found: the first line is data",)
    return shape, wanted, notes


def _frame(
    text: Text,
    options: ReadOptions,
    shape: Shape,
    wanted: list[int],
    reader: ColumnReader,
    layout_notes: tuple[str, ...],
) -> tuple[Frame, tuple[str, ...]]:
    names, long = shape.names, options.layout == "long"
    read, notes = reader()
    notes += layout_notes
    dropped = _header_repeats(shape, wanted, read)
    notes += note(int(dropped.sum()), "repeat{s} of the header skipped")
    if options.skip_rows is None:
        totals = (
            margins.totals_among_lines(text, shape.separator, read, wanted[0])
            if long
            else margins.totals_below_table(text, shape.separator, read, options.layout == "onehot")
        )
        notes += note(int(totals.sum()), "line{s} of totals or remarks skipped")
        dropped |= totals
    if not options.keep_empty:
        blank = np.logical_and.reduce([column.codes < 0 for column in read])
        notes += note(int(blank.sum()), "blank line{s} skipped")
        dropped |= blank
    if dropped.any():
        read = [without_rows(column, dropped) for column in read]
    columns = dict(zip(wanted, read, strict=True))
    missing = options.missing if options.missing is not None else [] if long else ["?"]
    if not long and names[0] == "" and options.id is None:
        options.id = 0  # pandas and R write the rows' names under an empty heading
    ids = [] if options.id is None else positions(names, options.id)
    if options.layout == "onehot" and shape.header is not None and options.names is None:
        items = [None if place in ids else str(name) for place, name in enumerate(names)]
        names = [names[at] if at in ids else item for at, item in enumerate(typed(items))]

    def column(position: int) -> Coded:
        column = values.without(text.run, columns[position], missing)
        if long or position in ids:
            return values.as_labels(text.run, column)
        return values.as_numbers(text, column, names[position], options.decimal, shape.separator)

    return Frame(names, len(read[0].codes), column, is_coded=True), notes


def _header_repeats(shape: Shape, wanted: list[int], columns: list[Coded]) -> Any:
    """The rows that repeat the header, as where several exports were joined."""
    header = shape.header or []
    headings = [header[position] if position < len(header) else "" for position in wanted]
    # A row of data could well equal one word, or some numbers.
    unmistakable = len(wanted) > 1 and any(map(str.isalpha, "".join(headings)))
    repeats = np.full(len(columns[0].codes), unmistakable)
    for heading, column in zip(headings, columns, strict=True):
        if not repeats.any():
            break
        code = pc.index(column.values, heading).as_py()
        repeats &= column.codes == code if code >= 0 or not heading else False
    return repeats
