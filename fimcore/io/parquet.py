"""A Parquet file, or a folder of them, as one table."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq

from fimcore.errors import InputError
from fimcore.io.source import BLOCK_BYTES, Source
from fimcore.io.text import PLAIN_INT64
from fimcore.run import Run
from fimcore.transactions.frames import Frame

_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"


class ParquetTable:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._files = _files_in(source) if source.is_folder else [source.path or source.read()]
        self.n_rows = 0
        #: The most values that a column has, counting those within lists.
        self.n_values = 0
        self._partitions = _partitions(source, self._files) if source.is_folder else {}
        schemas = []
        for origin in self._files:
            with self._open(origin) as file:
                if b"fimcore.version" in (file.metadata.metadata or {}):
                    raise source.error(
                        "this is a saved result, not transactions. Open it with fimcore.load, "
                        "or with the command `fimcore show`."
                    )
                schema = file.schema_arrow.remove_metadata()
                for name, value in self._partitions.get(origin, {}).items():
                    if name not in schema.names:
                        schema = schema.append(pa.field(name, value.type))
                schemas.append(schema)
                self.n_rows += file.metadata.num_rows
                for group in map(file.metadata.row_group, range(file.num_row_groups)):
                    columns = map(group.column, range(group.num_columns))
                    self.n_values += max((column.num_values for column in columns), default=0)
            if _names(schemas[-1], sorted) != _names(schemas[0], sorted):
                raise source.error(f"{origin!s} has other columns than {self._files[0]!s}.")
        self.names = _names(schemas[0], list)
        try:
            self.schema = schemas[0]
            if len(schemas) > 1:
                self.schema = pa.unify_schemas(schemas, promote_options="permissive")
        except pa.ArrowException as error:
            raise source.error(f"its files' columns differ in type ({error}).") from None

    def frame(self, run: Run) -> Frame:
        """Only the columns that are asked for are read."""

        def column(position: int) -> Any:
            name, chunks, held = self.names[position], [], 0
            for (chunk,) in self.batches([name]):
                chunks.append(chunk)
                run.require(held := held + chunk.nbytes)
                run.poll()
            return pa.chunked_array(chunks, self.schema.field(name).type)

        return Frame(self.names, self.n_rows, column)

    def batches(self, names: list[str], n_rows: int = 1 << 16) -> Iterator[list[Any]]:
        """The named columns, in arrays of up to `n_rows` values."""
        types = {name: self.schema.field(name).type for name in names}
        for origin in self._files:
            with self._open(origin) as file:
                held = [name for name in types if name in file.schema_arrow.names]
                for batch in file.iter_batches(n_rows, columns=held, use_threads=False):
                    columns = (
                        batch.column(name)
                        if name in held
                        else pa.repeat(self._partitions[origin][name], batch.num_rows)
                        for name in names
                    )
                    yield [c.cast(types[name]) for c, name in zip(columns, names, strict=True)]

    @contextmanager
    def _open(self, origin: str | bytes) -> Iterator[Any]:
        readable = pa.BufferReader(origin) if isinstance(origin, bytes) else origin
        try:
            # With a buffer, a column is read page by page however large its row group is.
            with pq.ParquetFile(readable, buffer_size=BLOCK_BYTES, pre_buffer=False) as file:
                yield file
        except (pa.ArrowException, OSError) as error:
            which = (
                f"the Parquet file {origin!s}" if self._source.is_folder else "this Parquet file"
            )
            raise self._source.error(f"{which} cannot be read ({error}).") from None


def _names(schema: Any, arranged: Any) -> list[str]:
    return list(arranged(name for name in schema.names if not name.startswith("__index_level_")))


def _partitions(source: Source, files: list[str | bytes]) -> dict[str | bytes, dict[str, Any]]:
    """For each file, the values that folders such as `year=2024` give to all its rows (Hive)."""
    texts: dict[str | bytes, dict[str, str | None]] = {file: {} for file in files}
    types: dict[str, Any] = {}
    for file, values in texts.items():
        for folder in Path(str(file)).relative_to(source.path or "").parent.parts:
            name, is_pair, text = map(unquote, folder.partition("="))
            if is_pair and text == _NULL_PARTITION:
                values[name] = None
                types.setdefault(name, pa.int64())
            elif is_pair:
                values[name] = text
                is_number = re.fullmatch(PLAIN_INT64, text)  # a code such as 007 stays text
                types[name] = types.get(name, pa.int64()) if is_number else pa.string()
    return {
        file: {name: pa.scalar(own.get(name), pa.string()).cast(types[name]) for name in types}
        for file, own in texts.items()
    }


def _is_marker(name: str) -> bool:
    return name[0] == "." or (name[0] == "_" and "=" not in name)


def _files_in(source: Source) -> list[str | bytes]:
    """At any depth, without the markers and checksums that Spark and others write."""
    folder = Path(source.path or "")
    if (folder / "_delta_log").exists():
        raise source.error("this is a Delta table, whose files hold deleted rows too. Export it.")
    files: list[str | bytes] = []
    for path in sorted(folder.rglob("*")):
        if any(map(_is_marker, path.relative_to(folder).parts)):
            continue
        if path.is_file():
            files.append(str(path))
        elif path.is_symlink():  # following it could read rows twice
            raise source.error(f"{path} is a link, but not to a file. Link the files themselves.")
    if not files:
        raise InputError(f"Cannot read {source.name}: this folder holds no Parquet files.")
    return files
