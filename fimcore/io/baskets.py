"""Text with one basket a line: any separator, any items, and SPMF's additions."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from fimcore.io.cells import Cells, cell_batches, native_cells
from fimcore.io.headings import heading_lines, question_columns, question_first_lines
from fimcore.io.options import ReadOptions
from fimcore.io.text import SEPARATORS, Text, tidy, typed_items
from fimcore.transactions.notes import note
from fimcore.transactions.rows import Rows, clean, warn_of_case

# Of two separators, one that is this many times rarer is taken to be part of some items.
_CLEAR_LEAD = 4
# Items hold spaces far more often than they hold other separators.
_CLEAR_LEAD_OF_SPACE = 20
_IS_TEXT = ~np.isin(np.arange(256), list(f"{SEPARATORS} \n".encode()))
# Compiled when first used, to keep importing quick.
_QUOTED = r'"(?<![^\s;|,]")[^"\n]*"'
_SPMF_NAME = r"@ITEM=(\d+)=(.*)"
_SPMF_REMARKS = ("@", "#", "%")
# Lines that would split into items, but wrong ones; and what they are.
_LOOKALIKES = {
    r"\d[-\d ]* -1 -2": "an SPMF sequence file, whose order itemsets cannot keep",
    r"[\d ]+:[\d.]+:\d[\d.]*( [\d. ]+)?": "an SPMF utility file, with amounts after the items",
    r""""?(\[[^][]*\]|\{[^{}]*\})"?""": "lists in brackets that are not JSON Lines",
    r".* \(\d+(, [-\d.e]+)*\)": "itemsets or rules with their counts, not baskets",
}


#: Rows of text that are not yet cleaned, and which of them are baskets.
Batch: TypeAlias = tuple[Rows, NDArray[np.bool_]]


def read_baskets(text: Text, options: ReadOptions) -> Rows:
    ((raw, is_basket),) = basket_batches(text, options, None)
    labels: list[Any] = list(raw.labels)
    rows = clean(text.run, raw.offsets, raw.codes, typed_items(labels), options.fold_case)
    if not is_basket.all():
        rows.offsets = rows.offsets[np.append(True, is_basket)]
    warn_of_case(rows).notes += raw.notes
    return rows


def basket_batches(text: Text, options: ReadOptions, size: int | None) -> Iterator[Batch]:
    """In batches of about `size` characters, or in one."""
    if options.sep is None:
        _refuse_lookalikes(text)
    if options.sep is None and not options.header and _is_spmf(text):
        yield from _spmf_batches(text, options, size)
        return
    skipped = 0
    if options.skip_rows is None:
        skipped = next((n for n, line in enumerate(text.sample) if not line.startswith("# ")), 0)
        text.skip(skipped)
    separator = options.sep or text.declared_separator or _separator(text)
    heading = heading_lines(text, separator, options.header)
    text.skip(heading)
    for cells in cell_batches(text, separator, size):
        has_text = _lines_with_text(cells)
        rows, is_basket = _batch(cells, cells.texts, has_text, options)
        if not cells.lines_before:
            if options.header is None and options.skip_rows is None:
                question_first_lines(text, cells, np.flatnonzero(has_text), separator)
                question_columns(text, separator)
            rows.notes = note(skipped + heading, "line{s} above the baskets skipped")
        yield rows, is_basket


def _refuse_lookalikes(text: Text) -> None:
    lines = [line for line in map(str.strip, text.sample) if line[:1] not in ("", *_SPMF_REMARKS)]
    if not any(" " in line or "," in line for line in lines):
        return  # single items such as 10:30:00 and [none] are likely to be meant
    for pattern, what in _LOOKALIKES.items():
        if all(re.fullmatch(pattern, line) for line in lines):
            raise text.error(
                f"this looks like {what}. Write each basket as its items alone, or name the "
                "separator with sep= to take every character as it stands."
            )
    divided = [line for line in lines if re.search(f"[{SEPARATORS}]", line)]
    if len(divided) > 1 and all(re.fullmatch(r'"[^"]*"', line) for line in divided):
        raise text.error(
            "each basket is in one pair of quotes, as from a sheet of one column, which makes it "
            'one item. Remove the quotes, or pass sep="," if these are single items.'
        )


def _lines_with_text(cells: Cells) -> NDArray[np.bool_]:
    """The lines that are not blank, even if they hold only values that are `missing`."""
    has_text = np.diff(cells.offsets) > 0
    if not all(cells.texts):
        filled = np.fromiter(map(bool, cells.texts), bool, len(cells.texts))[cells.codes]
        has_text &= np.logical_or.reduceat(np.append(filled, False), cells.offsets[:-1])
    return has_text


def _batch(
    cells: Cells, items: list[str], has_text: NDArray[np.bool_], options: ReadOptions
) -> Batch:
    absent = {"", *(options.missing or ())}
    labels = tuple(None if item in absent else item for item in items)
    return Rows(cells.offsets, cells.codes, labels), has_text | options.keep_empty


def _separator(text: Text) -> str:
    """Judged on the whole text, because the first baskets may all hold a single item.

    `csv.Sniffer` looks for lines of equal width, which baskets do not have.
    """
    counts: Counter[str] = Counter()
    for block in text.blocks():
        unquoted = re.sub(_QUOTED, "x", block) if '"' in block else block
        if "\t" in unquoted:
            unquoted = re.sub(r"(?m)[ \t]+$|^[ \t]+|(?<=[;|,])[ \t]+", "", unquoted)
        data = np.frombuffer(unquoted.encode(), np.uint8)
        counts.update({mark: int(np.count_nonzero(data == ord(mark))) for mark in SEPARATORS})
        # Only single spaces within a cell count, as padding is no evidence.
        is_text = _IS_TEXT.take(data)
        counts[" "] += int(np.count_nonzero((data[1:-1] == ord(" ")) & is_text[:-2] & is_text[2:]))
    first, second = sorted(SEPARATORS, key=counts.__getitem__, reverse=True)[:2]
    if not counts[first]:
        return " "
    if counts[first] < _CLEAR_LEAD * counts[second]:
        rival = second
    elif counts[first] * _CLEAR_LEAD_OF_SPACE < counts[" "]:
        rival = " "
    else:
        return first
    cause = (
        f"items could be separated by {first!r} or by {rival!r}. "
        f"Say which, with sep={first!r} or sep={rival!r}."
    )
    if text.sample[0].count(first) == counts[first]:
        cause += f" If the first line is a title, pass skip_rows={text.skipped + 1}."
    raise text.error(cause)


def _is_spmf(text: Text) -> bool:
    """Lines of integers among remarks, which begin with @, # or %."""
    lines = [line.strip() for line in text.sample if not line.isspace()]
    baskets = [line for line in lines if not line.startswith(_SPMF_REMARKS)]
    if lines and lines[0].startswith(("@CONVERTED_FROM", "@ITEM=")):
        return True
    return 0 < len(baskets) < len(lines) and all(re.fullmatch(r"[\d \t]+", b) for b in baskets)


def _spmf_batches(text: Text, options: ReadOptions, size: int | None) -> Iterator[Batch]:
    names: dict[str, str] = {}

    def baskets(block: str) -> str:
        names.update(re.findall(_SPMF_NAME, block))
        has_remarks = any(mark in block for mark in _SPMF_REMARKS)
        return re.sub(r"(?m)^[ \t]*[@#%].*\n", "", block) if has_remarks else block

    if size is not None:  # an item may be named after its first use
        for block in text.blocks():
            names.update(re.findall(_SPMF_NAME, block))
    lines = (line for block in text.blocks() for line in baskets(block).split("\n")[:-1])
    whole = native_cells(text.run, map(baskets, text.blocks()), " ") if size is None else None
    for cells in [whole] if whole else cell_batches(text, " ", size, lines):
        for cell in cells.texts:
            if cell and not cell.isdigit():
                cause = "is no item of an SPMF transaction file, which holds whole numbers."
                raise text.error(f"{cell!r} {cause}", text.line_of(cell))
        items = [tidy(names.get(cell, cell)) for cell in cells.texts]
        yield _batch(cells, items, _lines_with_text(cells), options)
