"""JSON Lines: a list or an object on each line."""

import itertools
import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from fimcore.io.text import Text, map_blocks
from fimcore.transactions.frames import Frame, as_frame


def first_json_value(text: Text) -> Any:
    """The list or object on the first line, or None if this is not JSON Lines."""
    first = next(filter(None, map(str.strip, text.sample)), "")
    declared = any(suffix in text.source.name.lower()[-12:] for suffix in (".json", ".ndjson"))
    if first.startswith(("[", "{")) or (declared and first):
        try:
            value = json.loads(first)
        except (ValueError, RecursionError):
            value = None
        if isinstance(value, list | dict):
            return value
        if declared:
            cause = "expected JSON Lines, with one whole list or object on each line."
            raise text.error(cause, text.line_of(first))
    return None


def json_lists(text: Text, keep_empty: bool) -> Iterator[Any]:
    return itertools.chain.from_iterable(json_batches(text, keep_empty))


def json_batches(text: Text, keep_empty: bool) -> Iterator[list[Any]]:
    number = text.skipped
    for block in text.blocks():
        lines = block.split("\n")[:-1]
        filled = [line.strip() or "[]" for line in lines if keep_empty or line.strip()]
        try:
            baskets = json.loads(f"[{','.join(filled)}]")
        except (ValueError, RecursionError):
            baskets = []
        if len(baskets) != len(filled):
            raise _json_error(text, lines, number)
        yield baskets
        number += len(lines)


def _json_error(text: Text, lines: list[str], before: int) -> Exception:
    for number, line in enumerate(lines, before + 1):
        try:
            json.loads(line.strip() or "[]")
        except (ValueError, RecursionError) as error:
            return text.error(f"this is not JSON ({getattr(error, 'msg', error)}).", number)
    return text.error("expected JSON Lines, with one whole list or object on each line.")


def read_json_objects(text: Text) -> Frame:
    import pyarrow as pa
    import pyarrow.json

    def parse(block: str) -> Any:
        data = block.encode()
        reading = pyarrow.json.ReadOptions(use_threads=False, block_size=len(data) + 1)
        with suppress(pa.ArrowException):  # an error in a thread would stop the whole run
            return pyarrow.json.read_json(pa.BufferReader(data), reading)

    tables, held = [], 0
    for group in map_blocks(text.run, parse, filter(str.strip, text.blocks())):
        if any(table is None for table in group):
            break
        tables += group
        text.run.require(held := held + sum(table.nbytes for table in group))
    else:
        with suppress(pa.ArrowException):
            table = pa.concat_tables(tables, promote_options="permissive")
            if not any("timestamp" in str(kind) for kind in table.schema.types):
                return as_frame(table)
    # Arrow takes no column of mixed types, does not say on which line it failed, and makes times
    # of what is text to the user.
    return as_frame(list(json_lists(text, keep_empty=False)))
