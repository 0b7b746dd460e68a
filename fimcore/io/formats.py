"""Telling a file's format from its content, and handing its columns to the right constructor."""

from collections.abc import Iterator
from contextlib import contextmanager

from fimcore.errors import InputError
from fimcore.io import json_lines
from fimcore.io.baskets import read_baskets
from fimcore.io.options import ReadOptions
from fimcore.io.source import Source
from fimcore.io.text import Text
from fimcore.run import Run
from fimcore.transactions import baskets, containers, onehot
from fimcore.transactions.frames import Frame, as_frame
from fimcore.transactions.long import from_long
from fimcore.transactions.rows import Rows, warn_of_case
from fimcore.transactions.table import from_table


def read_any_format(run: Run, source: Source, options: ReadOptions) -> Rows:
    with naming_the_file(source):
        return _read(run, source, options)


@contextmanager
def naming_the_file(source: Source) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        if source.name in str(error):
            raise
        raise source.error(str(error)) from None


def is_arff(text: Text) -> bool:
    with text.open() as file:
        lines = (line.strip() for line in file)
        first = next((line for line in lines if line and not line.startswith("%")), "")
    return first.lower().startswith("@relation")


def _read(run: Run, source: Source, options: ReadOptions) -> Rows:
    # The readers of tables are imported late, since baskets in text need no pyarrow.
    if source.is_parquet():
        from fimcore.io.parquet import ParquetTable

        return from_frame(run, ParquetTable(source).frame(run), options)
    text = Text(run, source, options.encoding, options.skip_rows or 0)
    if is_arff(text):
        from fimcore.io.arff import read_arff

        if options.layout == "baskets":  # ARFF says itself that it is a table
            options.layout = "table"
        return from_frame(run, read_arff(text, options), options)
    first = json_lines.first_json_value(text)
    if isinstance(first, dict):
        return from_frame(run, json_lines.read_json_objects(text), options)
    if isinstance(first, list):
        lists = json_lines.json_lists(text, options.keep_empty)
        if options.layout == "baskets":
            return warn_of_case(baskets.from_iterable(run, lists, options.fold_case))
        return from_frame(run, as_frame(list(lists)), options)
    if options.layout == "baskets":
        if options.item is not None:
            raise InputError('item= goes with layout="long", or names a column of lists.')
        return read_baskets(text, options)
    from fimcore.io.tables import read_delimited

    frame, notes = read_delimited(text, options)
    rows = from_frame(run, frame, options)
    rows.notes = notes + rows.notes
    return rows


def from_frame(run: Run, frame: Frame, options: ReadOptions) -> Rows:
    id, columns, fold_case = options.id, options.columns, options.fold_case
    if options.layout == "long":
        return from_long(run, frame, id, options.item, fold_case)
    if options.layout == "onehot":
        return onehot.from_onehot(run, frame, None, id, columns, options.positive, fold_case)
    if options.layout == "table":
        return from_table(run, frame, options.bins, id, columns, fold_case)
    if options.item is None and list(frame.names[:4]) == ["items", "size", "count", "support"]:
        raise InputError("these are itemsets with their counts, not baskets.")
    candidates = [frame.column(position) for position in frame.positions(options.item)]
    lists = list(filter(containers.holds_lists, candidates))
    if len(lists) == 1:
        return containers.from_column(run, lists[0], fold_case)
    if options.item is None and all(map(onehot.is_boolean, candidates)):
        return onehot.from_onehot(run, frame, fold_case=fold_case)
    raise InputError(
        f"there are {len(lists)} columns of lists among {list(frame.names)[:30]}. Name one with "
        'item=, or pass layout="long", "onehot" or "table".'
    )
