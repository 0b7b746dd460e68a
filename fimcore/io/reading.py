"""The entry points: which reader or constructor handles what."""

import io
import os
from collections.abc import Hashable, Iterable, Sequence
from contextlib import ExitStack
from functools import partial
from typing import IO, Any, TypeAlias, Unpack

from numpy.typing import ArrayLike

from fimcore.io.fimi import read_fimi
from fimcore.io.options import ReadOptions
from fimcore.io.source import Source
from fimcore.run import Limits, Run
from fimcore.transactions import Rows, Transactions, trusted
from fimcore.transactions.binning import BinsOption
from fimcore.transactions.in_memory import from_anything
from fimcore.transactions.on_disk import StoredTransactions
from fimcore.transactions.rows import weighted

#: A path or "-", `Transactions`, baskets, a sparse matrix, or a frame or array of booleans.
Data: TypeAlias = str | os.PathLike[str] | Transactions | Iterable[Iterable[Hashable]] | Any

_FILES = (str, os.PathLike, io.IOBase)
# Roughly; it only decides whether an error names the rows as a likely cause.
_COPIES_IN_A_SEARCH = 4


def as_transactions(data: Data, run: Run) -> Transactions:
    """With all rows in memory."""
    if isinstance(data, Transactions):
        return data.in_memory(run) if isinstance(data, StoredTransactions) else data
    with run.phase("reading"):
        if isinstance(data, _FILES):
            source = Source(data, run)
            run.cleanup.callback(source.close)
            return trusted(_read(run, source, ReadOptions()))
        return trusted(from_anything(run, data))


def in_memory_or_stored(data: Data, run: Run) -> Transactions:
    """As `as_transactions`, for a caller that can work on `StoredTransactions` too."""
    if isinstance(data, Transactions):
        if run.memory_limit and data._rows.codes.nbytes * _COPIES_IN_A_SEARCH > run.memory_limit:
            run.ways_out += " To mine a file on disk, give memory_limit to read() as well."
        return data
    if not isinstance(data, _FILES):
        return as_transactions(data, run)
    with run.phase("reading"):
        source = Source(data, run)
        run.cleanup.callback(source.close)
        stored = _stored_if_large(run, source, ReadOptions())
        if stored is None:
            return trusted(_read(run, source, ReadOptions()))
        run.cleanup.callback(stored.release)
        return stored


def read(
    path: str | os.PathLike[str] | IO[Any],
    layout: str = "baskets",
    *,
    id: Hashable | list[Hashable] = None,
    item: Hashable = None,
    columns: Sequence[Hashable] | None = None,
    bins: BinsOption = None,
    positive: bool = False,
    weights: ArrayLike | None = None,
    fold_case: bool = False,
    sep: str | None = None,
    encoding: str = "utf-8",
    header: bool | None = None,
    names: Sequence[Hashable] | None = None,
    skip_rows: int | None = None,
    keep_empty: bool = False,
    missing: Sequence[str] | None = None,
    decimal: str | None = None,
    **limits: Unpack[Limits],
) -> Transactions:
    """Read FIMI, CSV, TSV, Parquet, JSON Lines, ARFF or SPMF, compressed or not; "-" is stdin.

    `layout` is `baskets` (one a line), `long`, `onehot` or `table`. The options from `id` to
    `fold_case` are those of the matching `Transactions` constructor. The others describe text:

    - `sep`, `header`, `skip_rows` and `decimal` are found from the file unless given;
    - `names` names the columns;
    - `keep_empty` counts blank lines as empty baskets;
    - `missing` lists texts that are no item (by default `?` in tables).

    A folder is read as one table of Parquet files. Baskets and long tables that are too large for
    `memory_limit` are kept in a temporary file, for as long as the result lives. The limit of a
    later search does not reach back to this call, so give it to both.
    """
    options = ReadOptions(
        layout=layout,
        id=id,
        item=item,
        columns=columns,
        bins=bins,
        positive=positive,
        fold_case=fold_case,
        sep=sep,
        encoding=encoding,
        header=header,
        names=names,
        skip_rows=skip_rows,
        keep_empty=keep_empty,
        missing=missing,
        decimal=decimal,
    )
    options.check()
    with Run(**limits) as run, run.phase("reading"):
        if weights is not None or layout not in ("baskets", "long"):
            run.ways_out = "Only baskets and long tables, without weights, can be kept on disk."
        source = Source(path, run)
        keeps_source = run.cleanup.enter_context(ExitStack())
        keeps_source.callback(source.close)
        stored = _stored_if_large(run, source, options) if weights is None else None
        if stored is None:
            return trusted(weighted(run, _read(run, source, options), weights))
        keeps_source.pop_all()
        return stored


def _stored_if_large(run: Run, source: Source, options: ReadOptions) -> StoredTransactions | None:
    if not source.may_be_large():
        return None
    from fimcore.io import large

    spill = partial(large.spill, source=source, options=options)
    if not large.is_large(source) or (spilled := spill(run)) is None:
        return None
    return StoredTransactions(source.name, spilled, spill, lambda run: _read(run, source, options))


def _read(run: Run, source: Source, options: ReadOptions) -> Rows:
    may_be_fimi = options.allow_fimi() and not source.is_folder
    if may_be_fimi and (rows := read_fimi(run, source, options.keep_empty)) is not None:
        return rows
    # Imported here, so that importing fimcore does not pay for every format.
    from fimcore.io.formats import read_any_format

    return read_any_format(run, source, options)
