"""Weka's ARFF, dense and sparse."""

import re
from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress

import numpy as np
import pyarrow as pa

from _fimcore.data.intake import BasketEncoder
from fimcore.io import values
from fimcore.io.cells import Irregular, cell_batches, split_blocks
from fimcore.io.delimited import columns_of, even_columns, without_rows
from fimcore.io.options import ReadOptions
from fimcore.io.text import Text
from fimcore.transactions.coding import Coded, recoded
from fimcore.transactions.frames import Frame

_NAME = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[^\s{},]+"""
_ATTRIBUTE = rf"(?i)@attribute\s+({_NAME})\s*(\S.*)"
_NUMERIC = ("numeric", "real", "integer")


def read_arff(text: Text, options: ReadOptions) -> Frame:
    names, types = _read_header(text)
    if any(line.lstrip().startswith("{") for line in text.sample):
        n_rows, texts = _sparse(text, types)
    else:
        n_rows, texts = _dense(text, len(names))

    def column(position: int) -> Coded:
        column = values.without(text.run, texts(position), ["?", *(options.missing or ())])
        if options.layout == "long":
            return values.as_labels(text.run, column)
        if types[position].lower().startswith(_NUMERIC):
            return values.as_numbers(text, column, names[position], ".")
        return column

    return Frame(names, n_rows, column, is_coded=True)


def _read_header(text: Text) -> tuple[list[Hashable], list[str]]:
    """The attributes' names and types. Leaves `text` at the data."""
    names: list[Hashable] = []
    types: list[str] = []
    with text.open() as file:
        for number, line in enumerate(map(str.strip, file), 1):
            if line.lower().startswith("@data") and names:
                text.skip(number)
                return names, types
            if attribute := re.fullmatch(_ATTRIBUTE, line):
                names.append(_unquoted(attribute[1]))
                types.append(attribute[2])
            elif line and not line.lower().startswith(("%", "@relation")):
                raise text.error(
                    "expected @attribute with a name and a type.", text.skipped + number
                )
    raise text.error("this ARFF file has no @data line.")


def _unquoted(word: str) -> str:
    return re.sub(r"\\(.)", r"\1", word[1:-1]) if word.startswith(("'", '"')) else word


def _data_blocks(text: Text) -> Iterator[str]:
    """Remarks become blank lines, so that lines keep their numbers."""
    for block in text.blocks():
        yield re.sub(r"(?m)^[ \t]*%.*", "", block) if "%" in block else block


def _data_lines(text: Text) -> Iterator[str]:
    for block in _data_blocks(text):
        yield from block.split("\n")[:-1]


def _without_escapes(block: str) -> str:
    if "\\" in block:
        raise Irregular
    return block


def _dense(text: Text, width: int) -> tuple[int, Callable[[int], Coded]]:
    columns = _dense_columns(text, width)
    blank = np.logical_and.reduce([column.codes < 0 for column in columns])
    if blank.any():
        columns = [without_rows(column, blank) for column in columns]
    return len(columns[0].codes), columns.__getitem__


def _dense_columns(text: Text, width: int) -> list[Coded]:
    sample = "".join(line for line in text.sample if not line.startswith("%"))
    quote = '"' if re.search(r'(?m)(^|,)\s*"', sample) else "'"
    separator, wanted = "," if "," in sample or width == 1 else " ", list(range(width))
    with suppress(Irregular):
        groups = split_blocks(text.run, map(_without_escapes, _data_blocks(text)), separator, quote)
        return even_columns(text.run, groups, width, wanted)
    lines = _data_lines(text)
    (cells,) = cell_batches(text, separator, None, lines, quotechar=quote, escapechar="\\")
    return columns_of(text, cells, width, wanted)[0]


def _sparse(text: Text, types: list[str]) -> tuple[int, Callable[[int], Coded]]:
    """Lines such as `{0 x, 3 y}`. An attribute that is left out has its first value, or 0."""
    lines = filter(None, map(str.strip, _data_lines(text)))
    entries = map(re.compile(rf"[^\s{{}},]+\s+(?:{_NAME})|[^\s{{}},]+").findall, lines)
    offsets, codes, distinct = BasketEncoder(text.run).encode(entries, list)
    owners, words = [], []
    for entry in map(str, distinct):
        parts = re.fullmatch(r"([0-9]+)\s+(.*)", entry)
        if parts is None or int(parts[1]) >= len(types):
            cause = f"{entry!r} is not the number of an attribute followed by a value."
            raise text.error(cause, text.line_of(entry))
        owners.append(int(parts[1]))
        words.append(_unquoted(parts[2]))
    n_rows = len(offsets) - 1
    owner_of = np.array(owners, np.int32)[codes]
    order = owner_of.argsort(kind="stable")
    bounds = owner_of[order].searchsorted(np.arange(len(types) + 1))
    row_of = np.repeat(np.arange(n_rows), np.diff(offsets))

    def column(position: int) -> Coded:
        own = order[bounds[position] : bounds[position + 1]]
        first = re.match(rf"{{\s*({_NAME})", types[position])
        used, places = np.unique(codes[own], return_inverse=True)
        texts = [words[code] for code in used]
        column = np.full(n_rows, len(texts), np.int32)
        column[row_of[own]] = places
        if len(own) < n_rows:
            texts.append(_unquoted(first[1]) if first else "0")
        return recoded(text.run, column, pa.array(texts, pa.string()))

    return n_rows, column
