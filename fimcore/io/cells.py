"""Cutting lines into cells: natively, or with Python's reader where the text needs that."""

import csv
import itertools
import operator
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from _fimcore.base.workspace import Workspace
from _fimcore.data.intake import BasketEncoder
from _fimcore.text.cells import split_lines
from _fimcore.text.vocabulary import Vocabulary
from fimcore.io.text import Text, map_blocks, tidy
from fimcore.run import Run
from fimcore.transactions.rows import concatenated


@dataclass(slots=True)
class Cells:
    """Line i holds `texts[code]` for the `codes` from `offsets[i]` to `offsets[i + 1]`."""

    offsets: NDArray[np.int64]
    codes: NDArray[np.int32]
    texts: list[str]
    #: The lines of earlier batches.
    lines_before: int = 0

    def __len__(self) -> int:
        return len(self.offsets) - 1


class Block(NamedTuple):
    """Cell i is `data[bounds[i]:bounds[i + 1]]`, and each line has so many cells."""

    data: NDArray[np.uint8]
    bounds: NDArray[np.int32]
    widths: NDArray[np.int32]


class Irregular(Exception):
    """The text needs Python's reader, which takes cells of several lines and locates faults."""


def split_blocks(
    run: Run, blocks: Iterable[str], separator: str, quote: str = '"'
) -> Iterator[list[Block]]:
    """A few blocks of whole lines at a time."""

    def split_block(block: str) -> Any:
        return split_lines(Workspace(run), block.encode(), ord(separator), ord(quote))

    if not separator.isascii():
        raise Irregular
    for parts in map_blocks(run, split_block, _with_plain_blanks(blocks, separator)):
        if None in parts:  # an error in a thread would have stopped the whole run
            raise Irregular
        yield list(map(Block._make, parts))


def native_cells(run: Run, blocks: Iterable[str], separator: str) -> Cells | None:
    """None if the text needs Python's reader."""
    vocabulary = Vocabulary(run)
    widths, codes = [np.zeros(1, np.int32)], []
    try:
        for block in itertools.chain.from_iterable(split_blocks(run, blocks, separator)):
            widths.append(block.widths)
            codes.append(run.empty(len(block.bounds) - 1, np.int32))
            vocabulary.add(block.data, block.bounds[:-1], block.bounds[1:], codes[-1])
    except Irregular:
        return None
    offsets = concatenated(run, widths, np.int64)
    texts = list(map(tidy, vocabulary.texts()))
    return Cells(offsets.cumsum(out=offsets), concatenated(run, codes, np.int32), texts)


def cell_batches(
    text: Text,
    separator: str,
    size: int | None,
    lines: Iterable[str] | None = None,
    **dialect: Any,
) -> Iterator[Cells]:
    """Every cell of the text, or of `lines`, without its padding. Lines may differ in width.

    They come in batches of about `size` characters, or in one.
    """
    is_whole_file = size is None and lines is None and not dialect
    if is_whole_file and (cells := native_cells(text.run, text.blocks(), separator)):
        yield cells
        return
    with text.open() as file:
        reader = split(file if lines is None else lines, separator, **dialect)
        if size is None:
            yield _cells(text, reader, reader)
        while size and (cells := _cells(text, reader, _head(reader, size))):
            yield cells


def _cells(text: Text, reader: Any, records: Iterable[list[str]]) -> Cells:
    lines_before, separator = reader.line_num, reader.dialect.delimiter
    try:
        offsets, codes, texts = BasketEncoder(text.run).encode(records, list)
    except csv.Error as error:
        cause = f"{error}. Check the separator (sep=) and that every quote is closed."
        raise text.error(cause, text.skipped + reader.line_num) from None
    for cell in map(str, texts):
        if "\n" in cell and (cell.endswith("\n") or separator in cell.rpartition("\n")[2]):
            line = text.line_of(reader.dialect.quotechar + cell.partition("\n")[0])
            raise text.error("a quote opens here and is not closed on this line.", line)
    return Cells(offsets, codes, [tidy(str(cell)) for cell in texts], lines_before)


def _head(records: Iterator[list[str]], size: int) -> Iterator[list[str]]:
    for record in records:
        yield record
        size -= len("".join(record)) + len(record) + 1
        if size <= 0:
            return


def split(lines: Iterable[str], separator: str, **dialect: Any) -> Any:
    """A `csv.reader`. A space stands for any run of blanks."""
    lines = _with_plain_blanks(lines, separator)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, **dialect)


def cells_of(line: str, separator: str) -> list[str]:
    """Those at the start of one line, without their padding."""
    return [cell.strip() for cell in next(split([line[:100_000]], separator), [])]


def _with_plain_blanks(texts: Iterable[str], separator: str) -> Iterator[str]:
    for blank in "\t\N{NO-BREAK SPACE}" if separator == " " else "":
        texts = map(operator.methodcaller("replace", blank, " "), texts)
    return iter(texts)
