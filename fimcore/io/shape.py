"""Where a delimited table starts, what separates its cells, and whether it has a header."""

import csv
import re
from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass

from fimcore.io.cells import split
from fimcore.io.margins import GAPS, NUMBER, is_row_of_units
from fimcore.io.options import ReadOptions
from fimcore.io.text import SEPARATORS, Text, tidy
from fimcore.transactions.frames import loosely
from fimcore.transactions.onehot import TRUTH

#: A sampled line that is not blank: the number of lines up to its end, and its cells.
Record = tuple[int, list[str]]


@dataclass(frozen=True, slots=True)
class Shape:
    separator: str
    names: list[Hashable]
    #: The header as the file spells it, or None if there is none.
    header: list[str] | None
    #: Lines above the data, and how many of them are neither blank nor the header.
    preamble: int
    titles: int


def find_shape(text: Text, options: ReadOptions) -> Shape | None:
    """None if the text is blank."""
    given = options.sep or text.declared_separator
    candidates = {mark: _records(text, mark) for mark in given or SEPARATORS + " "}
    # A space counts only where no other separator does, as values often hold spaces.
    separator = max(candidates, key=lambda mark: _evenness(candidates[mark], mark))
    records = candidates[separator]
    if not records:
        return None
    start = 0 if options.skip_rows is not None else _first_of_table(records, options)
    end, first = records[start]
    below = [cells for _, cells in records[start + 1 :]]
    has_header = options.header
    if has_header is None:
        has_header = _is_header(first, below, options)
    if has_header is None:
        raise text.error(
            "this line could be a header or data. Say which with header=True or header=False.",
            text.skipped + end,
        )
    if start and not has_header:
        raise text.error(
            f"the lines above this one could be titles or data. Skip them with "
            f"skip_rows={text.skipped + end - 1}, or keep them with skip_rows={text.skipped}.",
            text.skipped + end,
        )
    if has_header and below and all(_width(cells) == len(first) + 1 for cells in below):
        first = ["", *first]  # R writes no heading above its row names
    width = _width(first) if has_header else max(map(_width, [first, *below]))
    names: list[Hashable] = [f"column{n + 1}" for n in range(width)]
    if has_header:
        names = list(first[:width])
    if options.names is not None:
        names = list(options.names)
        if not width <= len(names) <= max(map(len, [first, *below])):
            raise text.error(f"there are {width} columns, but {len(names)} names.")
    preamble = end if has_header else end - 1
    may_have_units = has_header and below and options.skip_rows is None
    if may_have_units and is_row_of_units(below[0], below[1:]):
        preamble, start = records[start + 1][0], start + 1
    return Shape(separator, names, first if has_header else None, preamble, start)


def _records(text: Text, separator: str) -> list[Record]:
    reader = split(text.sample, separator)
    tidied = str.strip if all(map(str.isascii, text.sample)) else tidy
    try:
        records = [(reader.line_num, list(map(tidied, cells))) for cells in reader]
    except csv.Error:  # a cell of absurd length, so not this separator
        return [(1, ["?"])]
    return [record for record in records if any(record[1])]


def _width(cells: list[str]) -> int:
    """Without the empty cells at the end."""
    return next(n for n in range(len(cells), 0, -1) if cells[n - 1])


def _usual_width(widths: list[int]) -> int:
    counts = Counter(widths)
    return max(counts, key=lambda width: (counts[width], width))


def _evenness(records: list[Record], separator: str) -> tuple[bool, bool, int]:
    """Like `csv.Sniffer`, which a title above the header or a padded cell leads astray."""
    widths = [len(cells) for _, cells in records]
    usual = _usual_width(widths) if widths else 0
    return usual > 1, separator != " ", widths.count(usual)


def _first_of_table(records: list[Record], options: ReadOptions) -> int:
    """The position of the header or the first data, below any titles."""
    if wanted := _wanted_names(options, max(len(cells) for _, cells in records)):
        for position, (_, cells) in enumerate(records):
            if wanted <= set(map(loosely, cells)):
                return position
    filled = [sum(map(bool, cells)) for _, cells in records]
    usual = _usual_width([_width(cells) for _, cells in records])
    for position, (end, cells) in enumerate(records[:-1]):
        next_end, next_cells = records[position + 1]
        narrower = filled[position] < filled[position + 1] and filled[position] < usual - 1
        alone = filled[position] == 1 < filled[position + 1] and bool(cells[0])
        set_apart = next_end > end + 1 and _width(cells) < _width(next_cells)
        remark = cells[0].startswith("# ") and _width(cells) != usual
        if not (narrower or alone or set_apart or remark or 2 * _width(cells) <= usual):
            return position
    return 0 if len(records) < 3 else len(records) - 1


def _wanted_names(options: ReadOptions, width: int) -> set[str]:
    """A number is surely a name only if it is too high for a position, as a year is."""
    if options.names is not None:
        return set()
    wanted = [
        name
        for option in (options.id, options.item, options.columns)
        for name in (option if isinstance(option, list | tuple) else [option])
    ]
    return {
        loosely(name)
        for name in wanted
        if isinstance(name, str) or (isinstance(name, int) and name >= width)
    }


def _form(cell: str) -> str:
    """What the values of a series share, such as A-17 and A-203."""
    return re.sub(r"\d+", "0", cell)


def _is_header(first: list[str], below: list[list[str]], options: ReadOptions) -> bool | None:
    """None if it cannot be told."""
    wanted = _wanted_names(options, len(first))
    if wanted and wanted <= set(map(loosely, first)):
        return True
    if options.layout == "onehot":
        marks = {cell for cells in below for cell in cells if cell}
        return marks.isdisjoint(first) or not all(cell.lower() in TRUTH for cell in first)
    n_cells = n_numbers = n_recurring = 0
    below = [cells for cells in below if cells != first] or below
    for position, cell in enumerate(first):
        column = {cells[position] for cells in below if position < len(cells)}.difference(GAPS)
        if cell in GAPS:
            continue
        is_number = bool(re.fullmatch(NUMBER, cell))
        if not is_number and column and all(re.fullmatch(NUMBER, value) for value in column):
            return True
        n_cells += 1
        n_numbers += is_number
        alike = not is_number and _form(cell) in set(map(_form, column))
        n_recurring += alike or cell in column
    if not n_numbers and not n_recurring:
        return options.names is None
    if first == [str(n) for n in range(len(first))]:
        return None  # as pandas heads unnamed columns
    if 2 * n_recurring >= n_cells or n_numbers == n_cells or options.names is not None:
        return False
    return None
