"""The text formats: FIMI, CSV, TSV and JSON Lines."""

import re
from collections.abc import Hashable, Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from _fimcore.base.workspace import Workspace
from _fimcore.text.lines import Tokens, format_lines
from fimcore.parallel import map_ahead
from fimcore.results import text
from fimcore.results.columns import Column, ItemColumn, Table
from fimcore.run import Run

_FIELD = re.compile(r"\{(\w+)\}")
_SEPARATORS = {"csv": ",", "tsv": "\t"}
# A few megabytes of text: enough to hide the cost of a call, and small enough for the cache.
_VALUES_PER_CHUNK = 1 << 18
# More threads than this would only wait for the file.
_MAX_THREADS = 4


def text_chunks(
    tables: Iterable[Table], format: str, threads: int | None = None
) -> Iterator[bytes | memoryview]:
    """The tables, which have the same columns, as one text."""
    run = Run(threads=threads, progress=False)
    run.threads = min(run.threads, _MAX_THREADS)
    labels: tuple[Hashable, ...] | None = None
    for table in tables:
        if labels is None and format in _SEPARATORS:
            yield (_SEPARATORS[format].join(table.columns) + "\n").encode()
        if table.labels != labels:
            labels, tokens = table.labels, _item_tokens(table.labels, format)
        step = _rows_per_chunk(table)
        chunks = [slice(start, start + step) for start in range(0, table.n_rows, step)]
        yield from map_ahead(run, partial(_chunk, run, table, tokens, format), chunks)


def _chunk(run: Run, table: Table, tokens: Tokens, format: str, rows: slice) -> memoryview:
    pieces = _FIELD.split(_line(table, format) + "\n")
    fields = [
        (prefix.encode(), *_field(run, table.columns[name][rows], tokens, format))
        for prefix, name in zip(pieces[:-1:2], pieces[1::2], strict=True)
    ]
    n_rows = len(range(table.n_rows)[rows])
    return format_lines(Workspace(run), n_rows, fields, pieces[-1].encode()).data


def _line(table: Table, format: str) -> str:
    if format == "fimi":
        return table.line
    # A set is a JSON array in a spreadsheet's cell too. That keeps items apart whatever they hold,
    # and a cell that starts with a bracket is never taken for a formula, a number or a date.
    array = '"[{%s}]"' if format in _SEPARATORS else "[{%s}]"
    cells = {
        name: (array if isinstance(column, ItemColumn) else "{%s}") % name
        for name, column in table.columns.items()
    }
    if format in _SEPARATORS:
        return _SEPARATORS[format].join(cells.values())
    return "{" + ",".join(f'"{name}":{cell}' for name, cell in cells.items()) + "}"


def _item_tokens(labels: tuple[Hashable, ...], format: str) -> Tokens:
    if format == "fimi":
        return _tokens(text.fimi_tokens(labels), b" ")
    tokens = text.json_tokens(labels)
    if format in _SEPARATORS:
        tokens = [token.replace(b'"', b'""') for token in tokens]
    return _tokens(tokens, b",")


def _tokens(texts: list[bytes], separator: bytes = b"") -> Tokens:
    sizes = np.fromiter(map(len, texts), np.int64, len(texts)) + len(separator)
    return Tokens(separator.join([*texts, b""]), np.append(0, sizes.cumsum()), len(separator))


def _rows_per_chunk(table: Table) -> int:
    n_values = sum(
        len(column.codes if isinstance(column, ItemColumn) else column)
        for column in table.columns.values()
    )
    return max(_VALUES_PER_CHUNK * table.n_rows // max(n_values, 1), 1)


def _field(run: Run, column: Column, item_tokens: Tokens, format: str) -> tuple[Any, ...]:
    if isinstance(column, ItemColumn):
        return column.codes.astype(np.int32), column.offsets, item_tokens
    if column.dtype.kind in "iu" and column.min() >= 0:
        return (column.astype(np.uint64),)
    if column.dtype.kind == "f":
        return _float_field(run, column, format)
    if column.dtype == bool:
        return column.astype(np.int32), None, _tokens([b"false", b"true"])
    texts = [text.digits(value).encode() for value in column.tolist()]
    return np.arange(len(column), dtype=np.int32), None, _tokens(texts)


def _float_field(run: Run, column: NDArray[Any], format: str) -> tuple[Any, ...]:
    """Floats are slow to print and most are ratios of a few counts, so each is printed once."""
    import pyarrow as pa
    import pyarrow.compute as pc

    from fimcore.transactions import arrow

    # As integers, since NaN is to be printed too.
    codes, words = arrow.numbered(run, pa.array(column.view(f"i{column.itemsize}")))
    numbers = words.view(pa.from_numpy_dtype(column.dtype))
    texts = numbers.cast(pa.string())
    if format == "jsonl":
        texts = pc.if_else(pc.is_finite(numbers), texts, "null")
    data, starts = arrow.bytes_of(texts)
    return codes, None, Tokens(data.tobytes(), starts, 0)
