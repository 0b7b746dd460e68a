"""Titles and headers above baskets, which have no header of their own to tell them by."""

import re
from collections.abc import Iterable
from functools import partial

import numpy as np
from numpy.typing import NDArray

from fimcore.io.cells import Cells, cells_of
from fimcore.io.text import Text
from fimcore.transactions.notes import warn

# So many lines must agree before the first is called different.
_LINES_FOR_A_PATTERN = 10
_MAX_TITLE_LINES = 3
# One in so many.
_RARE = 25
# A line of items that are nowhere else is remarkable if at most one in so many is like that.
_LINES_PER_LONE_LINE = 50
# Compiled when first used, to keep importing quick.
_TITLE_WORD = (
    r"(?i)\b(baskets?|transactions?|orders|purchases|sales|items|products|report|export(ed)?)\b"
)
_TITLE_MARKS = (
    _TITLE_WORD,
    r"[A-Z]",
    r"[a-z]",
    "^#",
    r":( |$)",
    r"\b(19|20)\d\d\b",
    r"\S+ \S+ \S+ \S",
    "```",
)
_NUMBERED_HEADING = r"(?i)(item|product|col|column|v)[ _.]?\d+"


def heading_lines(text: Text, separator: str, header: bool | None) -> int:
    """How many lines to skip for a header that was declared, or that numbers the columns."""
    lines = [] if header is False else text.sample
    rows = ((n, cells_of(line, separator)) for n, line in enumerate(lines, 1))
    number, cells = next((row for row in rows if any(row[1])), (0, []))
    if header or not number:
        return number
    below = [line for line in text.sample[number:] if not line.isspace()]
    is_numbered = _numbers_columns(list(filter(None, cells)), below, separator)
    if is_numbered and not cells[0] and cells_of(below[0], separator)[0]:
        raise text.error(
            "the first column numbers the rows, and would become items. Save the file without "
            "it, in pandas with index set to False.",
            text.skipped + number,
        )
    if not is_numbered and _numbers_columns(list(filter(None, cells[1:])), below, separator):
        raise text.error(
            f"this is a header, whose first column, {cells[0]!r}, does not seem to hold items. "
            "Remove that column, or pass header=True if it does.",
            text.skipped + number,
        )
    return number * is_numbered


def _numbers_columns(cells: list[str], lines: list[str], separator: str) -> bool:
    """Whether they read `item1,item2,...`, or `0,1,...` as pandas heads unnamed columns, and the
    `lines` below agree."""
    if len(cells) < 2 or not lines:
        return False
    stem = re.fullmatch(_NUMBERED_HEADING, cells[0])
    numbers = [cell.removeprefix(stem[1]).lstrip(" _.") for cell in cells] if stem else cells
    if numbers != [str(n + bool(stem)) for n in range(len(cells))]:
        return False
    below = [cells_of(line, separator) for line in lines]
    values = {cell for row in below for cell in row}
    if stem:
        return not any(re.search(_NUMBERED_HEADING, value) for value in values)
    is_padded = "" in values and len(set(map(len, below))) == 1 and len(below[0]) >= len(cells)
    return is_padded or not any(map(str.isdigit, values))


def question_first_lines(text: Text, cells: Cells, lines: NDArray[np.intp], separator: str) -> None:
    """Baskets have no header, so a title or a table's header would silently become items.

    `lines` are those that are not blank.
    """
    if len(lines) < 3:
        return
    gaps = np.flatnonzero(np.diff(lines) > 1)
    set_apart = len(gaps) == 1 and gaps[0] < _MAX_TITLE_LINES
    last = int(gaps[0]) if set_apart else 0
    # Codes follow first appearance, so the first lines have the lowest.
    end = cells.offsets[lines[last] + 1]
    n_first = int(cells.codes[:end].max()) + 1
    later = cells.codes[end:]
    recurring = set(np.flatnonzero(np.bincount(later[later < n_first])).tolist())
    words = {code for code in range(n_first) if any(map(str.isalpha, cells.texts[code]))}
    own = [cells.texts[code] for code in words - recurring]
    # Between spaces, a title falls into words, of which one or two may be items too.
    if not own or (words & recurring and (separator != " " or 2 * len(own) <= len(words))):
        return
    others = [*(cells.texts[code] for code in recurring), *cells.texts[n_first:]]
    is_long = len(lines) > _LINES_FOR_A_PATTERN
    widths = np.diff(cells.offsets)[lines]
    # Where hardly anything recurs, it says nothing that the first line's words do not.
    repetitive = is_long and 2 * len(cells.texts) < len(cells.codes)
    even = separator != " " and 1 < len(words) >= widths[0] - 1 and (widths == widths[0]).all()
    is_phrase = separator == " " or set_apart or len(words) <= 2
    lone = _lone_lines(cells, lines)
    # A title may go on below its first line.
    n_opening = 1 + int(np.append(lone[1:_MAX_TITLE_LINES], False).argmin())
    opening = [_texts_of(cells, line) for line in lines[1:n_opening]] if is_long else []
    ordinary = set(others).difference(*opening)
    marks = _TITLE_MARKS if is_long else [_TITLE_WORD]
    # Where a lone line is rare to begin with, a mark need only be rare too.
    allowed = len(ordinary) // _RARE if _RARE * lone[n_opening:].sum() < len(lines) else 0
    stands_out = partial(_stands_out, others=ordinary, marks=marks, allowed=allowed)
    if (
        (is_long and (set_apart or all(map(str.isdigit, filter(None, others)))))
        or (repetitive and even)
        or (is_phrase and stands_out(own))
    ):
        while not set_apart and opening and stands_out(opening.pop(0)):
            last += 1
        line = text.skipped + int(lines[last]) + 1
        raise text.error(
            'this looks like a title or a header. Pass layout="long", "onehot" or "table" if the '
            f"file is a table, skip_rows={line} to skip it, or header=False if it is a basket.",
            line,
        )
    if lone[0] and lone.sum() * _LINES_PER_LONE_LINE <= len(lines):
        line = text.skipped + int(lines[0]) + 1
        cause = f"no other line holds these items. If it is a title, pass skip_rows={line}."
        warn(str(text.error(cause, line)))


def question_columns(text: Text, separator: str) -> None:
    """A table without a header has lines of one width, in most of which some value repeats."""
    rows = [list(filter(None, map(str.strip, line.split(separator)))) for line in text.sample]
    rows = list(filter(None, rows))
    if len(rows) <= _LINES_FOR_A_PATTERN or separator == " " or len(set(map(len, rows))) > 1:
        return
    if 2 * sum(len(set(row)) < len(row) for row in rows) > len(rows):
        cause = (
            f"every line has {len(rows[0])} values, some of them equal, as in a table. If it is "
            'one, pass layout="table" or "onehot"; header=False says that these are baskets.'
        )
        warn(str(text.error(cause)))


def _texts_of(cells: Cells, line: int) -> list[str]:
    return [cells.texts[code] for code in cells.codes[slice(*cells.offsets[line : line + 2])]]


def _stands_out(own: list[str], others: set[str], marks: Iterable[str], allowed: int) -> bool:
    """Whether the texts have a mark of a title that at most `allowed` other items have."""
    if not set(map(str.casefold, own)).difference(map(str.casefold, others)):
        return False
    held = (mark for mark in map(re.compile, marks) if any(map(mark.search, own)))
    return any(sum(map(bool, map(mark.search, others))) <= allowed for mark in held)


def _lone_lines(cells: Cells, lines: NDArray[np.intp]) -> NDArray[np.bool_]:
    """Which lines hold only items that occur once."""
    recurs = (np.bincount(cells.codes) > 1) & np.fromiter(map(bool, cells.texts), bool)
    return ~np.logical_or.reduceat(recurs[cells.codes], cells.offsets[lines])
