"""Reads a file that is too large for memory in batches, into a temporary file."""

import copy
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from fimcore.io import json_lines
from fimcore.io.baskets import basket_batches
from fimcore.io.fimi import parse_block
from fimcore.io.formats import from_frame, is_arff, naming_the_file
from fimcore.io.options import ReadOptions
from fimcore.io.source import Source
from fimcore.io.spilling import FromText, Spiller
from fimcore.io.text import Text, typed, typed_items
from fimcore.run import Run
from fimcore.transactions import baskets, containers
from fimcore.transactions.frames import Frame, as_frame, positions
from fimcore.transactions.long import id_and_item_positions
from fimcore.transactions.on_disk import Spill
from fimcore.transactions.rows import Rows, warn_of_case

# Of plain integers; other text becomes Python objects, and goes in smaller batches.
_FIMI_BYTES_PER_CELL = 4
_LONGEST_FIMI_LINE_IN_BATCHES = 8
# A line of a long table passes through several arrays.
_CELLS_PER_LINE = 4
# A value in a Parquet file takes as much memory as this much text.
_TEXT_BYTES_PER_VALUE = 5
# What Arrow's allocator sets aside for each thread that reads Parquet, however small the batches.
_ARROW_BYTES_PER_THREAD = 6 << 20

#: Gives a spiller all the rows, or returns False if it cannot read this file in batches.
Fill: TypeAlias = Callable[[Spiller], bool | None]


def is_large(source: Source) -> bool:
    if not source.is_parquet():
        return source.is_large(source.text_bytes())
    from fimcore.io.parquet import ParquetTable

    return source.is_large(_TEXT_BYTES_PER_VALUE * ParquetTable(source).n_values)


def spill(run: Run, source: Source, options: ReadOptions) -> Spill | None:
    """None for a layout or a format that can only be read whole."""
    options = copy.copy(options)
    with naming_the_file(source):
        for from_text, fill in _readers(run, source, options):
            spiller = Spiller(run, from_text, options.fold_case)
            with ExitStack() as unless_done:
                unless_done.callback(spiller.file.close)
                if fill(spiller) is not False:
                    spilled = spiller.finish()
                    warn_of_case(Rows(np.zeros(1, np.int64), spilled.code_of, spilled.labels))
                    unless_done.pop_all()
                    return spilled
    return None


def _readers(
    run: Run, source: Source, options: ReadOptions
) -> Iterator[tuple[FromText | None, Fill]]:
    """The readers to try in turn, each with what converts its labels if they are text."""
    if options.layout not in ("baskets", "long"):
        return
    if source.is_parquet():
        yield None, partial(_parquet, source, options)
        return
    if options.allow_fimi():
        yield None, partial(_fimi, source, options)
    text = Text(run, source, options.encoding, options.skip_rows or 0)
    if is_arff(text):
        return
    first = json_lines.first_json_value(text)
    if first is not None:
        yield None, partial(_json, text, options, first)
    elif options.layout == "long":
        yield typed, partial(_delimited, text, options)
    elif options.item is None:
        yield typed_items, partial(_baskets, text, options)


def _fimi(source: Source, options: ReadOptions, spiller: Spiller) -> bool:
    run, size = spiller.run, _FIMI_BYTES_PER_CELL * spiller.budget.batch_cells
    is_plain = True

    def blocks(file: Any) -> Iterator[bytes]:
        nonlocal is_plain
        while is_plain and (block := file.read(size)):
            block += file.readline(_LONGEST_FIMI_LINE_IN_BATCHES * size)
            if not block.endswith(b"\n") and file.read(1):
                is_plain = False
            yield block

    def parse(order: int, block: bytes) -> None:
        nonlocal is_plain
        rows = parse_block(run, block, options.keep_empty)
        if rows is None:
            is_plain = False
        else:
            spiller.add(order, rows)

    with source.open() as file:
        spiller.budget.share(run, parse, blocks(file), "parsing")
    return is_plain


def _baskets(text: Text, options: ReadOptions, spiller: Spiller) -> None:
    text.block_size = spiller.budget.batch_cells
    for order, (rows, kept) in enumerate(basket_batches(text, options, text.block_size)):
        # What a dropped line holds is all missing, so it may as well count towards the next.
        rows.offsets = rows.offsets[np.append(True, kept)]
        spiller.add(order, rows)


def _delimited(text: Text, options: ReadOptions, spiller: Spiller) -> None:
    from fimcore.io.regrouping import spill_long
    from fimcore.io.tables import delimited_batches

    text.block_size = 2 * spiller.budget.batch_cells
    spill_long(spiller, delimited_batches(text, options), options)


def _json(text: Text, options: ReadOptions, first: Any, spiller: Spiller) -> bool:
    run = spiller.run
    text.block_size = spiller.budget.batch_cells
    if isinstance(first, list) and options.layout == "baskets":
        n_rows = 0
        for lists in json_lines.json_batches(text, options.keep_empty):
            spiller.add(n_rows, baskets.encoded(run, lists, n_rows))
            n_rows += len(lists)
        return True
    return False


def _parquet(source: Source, options: ReadOptions, spiller: Spiller) -> bool:
    import pyarrow as pa

    from fimcore.io.parquet import ParquetTable
    from fimcore.io.regrouping import spill_long

    run, budget, table = spiller.run, spiller.budget, ParquetTable(source)
    workers = min(budget.workers, budget.worker_bytes // _ARROW_BYTES_PER_THREAD + 1)
    spiller.budget = budget = replace(budget, workers=workers)

    def batches(names: list[str], n_rows: int) -> Iterator[list[Any]]:
        for columns in table.batches(names, n_rows):
            yield columns
            # Or Arrow's allocator would hold many times what is in use.
            pa.default_memory_pool().release_unused()

    if options.layout == "long":
        chosen = id_and_item_positions(table.names, options.id, options.item)
        names = [table.names[position] for position in chosen]

        def frame(columns: list[Any]) -> tuple[Frame, tuple[str, ...]]:
            by_position = dict(zip(chosen, columns, strict=True))
            return Frame(table.names, len(columns[0]), by_position.__getitem__), ()

        lines = batches(names, budget.batch_cells // _CELLS_PER_LINE + 1)
        spill_long(spiller, (partial(frame, columns) for columns in lines), options)
        return True
    no_rows = table.schema.empty_table().select(table.names)
    from_frame(run, as_frame(no_rows), options)  # raises if it is unclear which column to take
    names = [table.names[position] for position in positions(table.names, options.item)]
    names = [name for name in names if containers.holds_lists(no_rows[name])]
    if not names:
        return False

    def add(order: int, columns: list[Any]) -> None:
        spiller.add(order, containers.encoded_lists(run, columns[0]))

    n_rows = budget.batch_cells * table.n_rows // (table.n_rows + table.n_values + 1) // 2 + 1
    budget.share(run, add, batches(names, n_rows), "parsing")
    pa.default_memory_pool().release_unused()
    return True
