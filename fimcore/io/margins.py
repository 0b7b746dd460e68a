"""Lines around a table that would pass for data: units, totals and remarks."""

import re

import numpy as np
from numpy.typing import NDArray

from fimcore.errors import InputError
from fimcore.io.cells import cells_of
from fimcore.io.text import Text, tidy
from fimcore.transactions.coding import Coded

NUMBER = r"[-+]?[.,]?\d[\d.,]*([eE][-+]?\d+)?"
GAPS = ("", "?", "NA", "N/A", "NaN", "nan", "null", "NULL")

_UNIT_SIGN = r"[\W_]*|\(\D*\)|\[\D*\]"
_TOTAL = r"(?i)^((.+ )?(sub)?totals?|sum):?$"
# What databases and reports write below a table.
_REMARK = (
    r"(?i)\(?\d+ rows?( affected| selected)?[.)]?$|(sources?|notes?):"
    r"|(generated|exported|printed|created) (on|by|at)\b"
)


def is_row_of_units(row: list[str], below: list[list[str]]) -> bool:
    """Whether the row under a header holds signs, or words where all other rows have numbers."""
    n_words_over_numbers = n_signs = 0
    filled = [(position, cell) for position, cell in enumerate(row) if cell not in GAPS]
    for position, cell in filled:
        column = {cells[position] for cells in below if position < len(cells)}.difference(GAPS)
        if cell in column or re.search(r"\d", cell):
            return False
        is_numeric = bool(column) and all(re.fullmatch(NUMBER, value) for value in column)
        n_words_over_numbers += is_numeric
        n_signs += bool(re.fullmatch(_UNIT_SIGN, cell))
    only_signs = n_signs == len(filled) and n_signs + n_words_over_numbers > 1
    return len(below) > 1 and (only_signs or n_words_over_numbers > 1)


def totals_among_lines(
    text: Text, separator: str, columns: list[Coded], id_position: int
) -> NDArray[np.bool_]:
    """The lines of a long table with "Total" for an id and no item, and a last line of totals or
    with a remark. The items are the last of `columns`, and the first is at `id_position`."""
    import pyarrow.compute as pc

    *ids, items = columns
    totals = np.zeros(len(items.codes), bool)
    itemless = np.flatnonzero(items.codes < 0)
    for column in ids if len(itemless) else ():
        rows = itemless[column.codes[itemless] >= 0]
        texts = column.values.take(column.codes[rows])
        totals[rows] |= np.asarray(pc.match_substring_regex(texts, _TOTAL))
    if (row := _last_filled(ids[:1])) is not None and _is_unique(ids[0], row):
        label = _value(ids[0], row)
        totals[row] |= _is_footer(text, separator, id_position, label, items, row)
    return totals


def _is_footer(
    text: Text, separator: str, id_position: int, label: str, items: Coded, row: int
) -> bool:
    """For the last line of a long table, which alone has the id `label`."""
    if _is_remark(text, separator, label):
        return True
    item = _value(items, row)
    if item and not re.fullmatch(NUMBER, item):
        return False
    if re.match(_TOTAL, label):
        return True
    if item and not _is_unique(items, row):
        return False
    # "Total" may stand in a column that was not read.
    cells = list(map(tidy, cells_of(text.last_line, separator)))
    return label in cells[id_position:][:1] and bool(re.match(_TOTAL, next(filter(None, cells))))


def totals_below_table(
    text: Text, separator: str, columns: list[Coded], is_onehot: bool
) -> NDArray[np.bool_]:
    """The last row, if it is a remark, or holds "Total" and otherwise only numbers."""
    totals = np.zeros(len(columns[0].codes), bool)
    row = _last_filled(columns)
    if row is None:
        return totals
    cells = [(column, _value(column, row)) for column in columns if column.codes[row] >= 0]
    (column, label), *others = cells
    if len(columns) == 1 or not _is_unique(column, row):
        return totals
    if _is_remark(text, separator, label):
        totals[row] = True
        return totals
    if not re.match(_TOTAL, label) or any(re.search(r"[^\W\d]", cell) for _, cell in others):
        return totals
    if len(cells) == len(columns) and not is_onehot:
        raise _could_be_data(text, label, "totals")
    totals[row] = True
    return totals


def _is_remark(text: Text, separator: str, label: str) -> bool:
    """Whether the last line is a remark that starts with `label`. Data can start like one, so it
    must be a single cell, or have a space after each separator as prose does and the table not."""
    if not re.match(_REMARK, label):
        return False
    cells = list(filter(None, map(tidy, cells_of(text.last_line, separator))))
    if cells[:1] != [tidy(label)]:
        return False
    pause = f"{separator} "
    is_prose = separator not in text.last_line.replace(pause, "")
    if len(cells) == 1 or (is_prose and not any(pause in line for line in text.sample[:3])):
        return True
    raise _could_be_data(text, label, "a remark")


def _could_be_data(text: Text, label: str, rival: str) -> InputError:
    return text.error(
        f"the last row, {label!r}, could be {rival} or data. Delete it, or pass "
        "skip_rows= (0 if there is no title) to take every row of the table as data."
    )


def _last_filled(columns: list[Coded]) -> int | None:
    """None unless two rows come before it."""
    rows = np.flatnonzero(np.logical_or.reduce([column.codes >= 0 for column in columns]))
    return int(rows[-1]) if len(rows) > 2 else None


def _value(column: Coded, row: int) -> str:
    return str(column.values[column.codes[row]].as_py()) if column.codes[row] >= 0 else ""


def _is_unique(column: Coded, row: int) -> bool:
    return bool(np.count_nonzero(column.codes == column.codes[row]) == 1)
