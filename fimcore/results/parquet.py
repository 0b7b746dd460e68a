"""Saved results: the exported columns as Parquet, and a description in the file's metadata."""

import itertools
import json
import zlib
from collections.abc import Hashable, Iterable
from dataclasses import astuple
from decimal import Decimal
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from fimcore.errors import InputError
from fimcore.results import frames, stored_labels
from fimcore.results.columns import Column, Table, code_type
from fimcore.results.origin import Origin
from fimcore.results.output import PathLike, as_path
from fimcore.results.reshaping import of_sizes
from fimcore.transactions.alike import Encoding
from fimcore.transactions.ancestry import Hierarchy, Merged
from fimcore.transactions.binning import Bins

VERSION = 1
_MAGIC = b"PAR1"
# Ctrl-C is noticed between row groups, and each is expanded in memory.
_ROWS_PER_GROUP = 1 << 17
_MAX_METADATA_BYTES = 2**31 - 1
_ANCESTRIES: dict[str, Any] = {"Hierarchy": Hierarchy, "Merged": Merged}


class Saved(NamedTuple):
    noun: str
    #: The columns that a result keeps; the file also holds those derived from them.
    stored: dict[str, Column]
    labels: tuple[Hashable, ...]
    origin: Origin


def write(file: BinaryIO, saved: Saved, tables: Iterable[Table]) -> None:
    """Write the rows of one or more tables, with the names, labels and origin of `saved`."""
    origin = saved.origin.__getstate__()
    description = {
        "holds": saved.noun,
        "columns": list(saved.stored),
        "labels": list(map(stored_labels.encode, saved.labels)),
        "origin": origin,
    }
    if any(encoding := origin.pop("noted_encoding")):
        description["encoding"] = stored_labels.encode(_as_tuples(encoding))
    tables = iter(tables)
    first = next(tables)
    labels = frames.label_array(first.labels)
    if len(labels.unique()) < len(labels):
        raise InputError("Two items are written alike, so they could not be told apart on loading.")
    schema = frames.to_arrow(first.rows(slice(0)), labels).schema
    n_rows = 0
    with pq.ParquetWriter(
        file, schema, compression="zstd", write_page_checksum=True, store_schema=False
    ) as writer:
        for table in itertools.chain([first], tables):
            for start in range(0, table.n_rows, _ROWS_PER_GROUP):
                group = table.rows(slice(start, start + _ROWS_PER_GROUP))
                writer.write_table(frames.to_arrow(group, labels))
            n_rows += table.n_rows
        # Added last, so that a file that was cut short by an error is never taken for a result.
        text = json.dumps({**description, "rows": n_rows}, default=_plain, skipkeys=True)
        writer.add_key_value_metadata(
            {
                "fimcore.version": str(VERSION),
                "fimcore.description": text,
                "fimcore.checksum": str(zlib.crc32(text.encode())),
            }
        )


def read(path: PathLike) -> Saved:
    path = as_path(path)
    try:
        source = open(path, "rb")  # noqa: SIM115
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    try:
        with source:
            return _read(source, path)
    except (InputError, MemoryError):
        raise
    except (
        pa.ArrowException,
        OSError,
        ValueError,
        ArithmeticError,
        LookupError,
        TypeError,
    ) as error:
        detail = " ".join(str(error).split())
        raise InputError(f"{path} is damaged, or was not written by save(): {detail}") from None


def _read(source: BinaryIO, name: str) -> Saved:
    if source.read(len(_MAGIC)) != _MAGIC:
        raise InputError(
            f"{name} is not a Parquet file. Only results that were saved as Parquet can be loaded."
        )
    footer = pq.ParquetFile(source, thrift_string_size_limit=_MAX_METADATA_BYTES).metadata
    description = _description(footer.metadata or {}, name)
    labels = tuple(map(stored_labels.decode, description["labels"]))
    file = pq.ParquetFile(
        source,
        metadata=footer,
        read_dictionary=[column.path for column in footer.schema if column.max_repetition_level],
        page_checksum_verification=True,
    )
    known = frames.label_array(labels)
    groups = [file.schema_arrow.empty_table()]
    pieces: dict[str, list[Any]] = {column: [] for column in description["columns"]}
    for group in itertools.chain(
        groups, (file.read_row_group(i, list(pieces)) for i in range(file.num_row_groups))
    ):
        for column, parts in pieces.items():
            parts.extend(_piece(chunk, known) for chunk in group[column].chunks)
    stored = {column: _joined(parts, labels) for column, parts in pieces.items()}
    if any(len(column) != description["rows"] for column in stored.values()):
        raise ValueError("rows are missing.")
    described = description.get("encoding")
    encoding = described and _from_tuples(*stored_labels.decode(described))
    origin = Origin(**description["origin"], noted_encoding=encoding)
    return Saved(description["holds"], stored, labels, origin)


def _as_tuples(encoding: Any) -> Hashable:
    # A column's name may be of any type, but counts only as the text that its items start with.
    bins = tuple(
        (name if isinstance(name, int) else str(name), cut and astuple(cut))
        for name, cut in (encoding.bins or {}).items()
    )
    steps = tuple((type(step).__name__, tuple(step.links.items())) for step in encoding.ancestry)
    return bins, steps


def _from_tuples(bins: Any, steps: Any) -> Encoding:
    ancestry = tuple(_ANCESTRIES[kind](dict(links)) for kind, links in steps)
    return Encoding({name: cut and Bins(*cut) for name, cut in bins} or None, ancestry)


def _description(metadata: dict[bytes, bytes], name: str) -> Any:
    if b"fimcore.version" not in metadata:
        raise InputError(f"{name} was not written by save(). To read transactions, use read().")
    if (version := int(metadata[b"fimcore.version"])) > VERSION:
        raise InputError(
            f"{name} has format version {version}, and this fimcore reads up to {VERSION}. "
            "Upgrade fimcore."
        )
    text = metadata[b"fimcore.description"]
    if zlib.crc32(text) != int(metadata[b"fimcore.checksum"]):
        raise ValueError("its description fails its checksum.")
    return json.loads(text)


def _piece(array: Any, labels: Any) -> Any:
    """Numbers, or the codes and the sizes of sets."""
    if array.null_count:
        raise ValueError("values are missing.")
    if pa.types.is_dictionary(array.type) or pa.types.is_string(array.type):
        return np.array([int(Decimal(digits)) for digits in array.to_pylist()], object)
    if not pa.types.is_nested(array.type):
        return array.to_numpy(zero_copy_only=False)
    items = array.flatten()
    if pa.types.is_dictionary(items.type):
        codes = pc.index_in(items.dictionary, labels).take(items.indices)
    else:
        codes = pc.index_in(items.cast(labels.type), labels)
    if codes.null_count:
        raise ValueError("it holds an item that its description lacks.")
    return codes.to_numpy().astype(code_type(len(labels))), array.value_lengths().to_numpy()


def _joined(pieces: list[Any], labels: tuple[Hashable, ...]) -> Column:
    if not isinstance(pieces[0], tuple):
        return np.concatenate(pieces)
    codes, sizes = zip(*pieces, strict=True)
    column = of_sizes(np.concatenate(codes), np.concatenate(sizes), labels)
    if not column.ascends():
        raise ValueError("the items of a set are out of order.")
    return column


def _plain(value: object) -> object:
    return value.item() if isinstance(value, np.generic) else str(value)
