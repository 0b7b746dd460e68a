"""Where a command's results go, and in what form."""

import contextlib
import os
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from typing import BinaryIO

import click

from fimcore.cli.options import flag, group, option
from fimcore.errors import InputError
from fimcore.results.columnar import Columnar, describe, write_batches
from fimcore.results.output import FORMATS, format_of, open_output

# About a screenful.
_TABLE_ROWS = 40

OUTPUT = option("-o --output", "FILE", "Write to this file, whole or not at all.")


@dataclass(frozen=True)
class Target:
    path: str | None
    format: str
    sort: tuple[str, ...] = ()
    descending: bool | None = None
    limit: int | None = None

    @property
    def can_stream(self) -> bool:
        """Whether rows can be written as they are found."""
        reorders = self.sort or self.descending is not None or self.limit is not None
        return self.format != "table" and not reorders

    @contextlib.contextmanager
    def open(self, source: str = "-") -> Iterator[BinaryIO]:
        """Call this before the work, so that a name that cannot be written wastes none."""
        if self.path is None:
            yield sys.stdout.buffer
            return
        with contextlib.suppress(OSError):
            read = os.fstat(0) if source == "-" else os.stat(source)
            if os.path.isfile(self.path) and os.path.samestat(read, os.stat(self.path)):
                raise InputError(f"{self.path} is the input, and would be lost. Choose another -o.")
        with open_output(self.path, self.format) as file:
            yield file

    def write(self, file: BinaryIO, result: Columnar, best: str = "count") -> None:
        """`best` is the column that orders a table, and the rows that a limit keeps."""
        is_table = self.format == "table"
        limit = _TABLE_ROWS if is_table and self.limit is None else self.limit
        by = self.sort or (best,)
        if self.can_stream:
            rows = result
        elif limit is not None and len(by) == 1:
            rows = result.top(limit, by[0], descending=self.descending)
        else:
            rows = result.sort(by, descending=self.descending)[:limit]
        if is_table:
            self.print(file, describe(result, rows))
            if self.limit is None and len(rows) < len(result):
                click.echo("Use --limit N for more rows, or -o FILE for all.", err=True)
        else:
            write_batches(file, self.format, [rows])

    def print(self, file: BinaryIO, text: str) -> None:
        file.write(f"{text}\n".encode(errors="backslashreplace"))
        file.flush()


def _target(
    output: str | None = None,
    format: str | None = None,
    sort: str = "",
    descending: bool | None = None,
    limit: int | None = None,
) -> Target:
    path = None if output == "-" else output
    on_terminal = path is None and sys.stdout.isatty()
    if format is None:
        format = format_of(path, None) if path is not None else "table" if on_terminal else "fimi"
    if format == "parquet" and on_terminal:
        raise InputError("Parquet is not text. Name a file with -o.")
    names = tuple(name.strip().lower() for name in sort.split(",") if name.strip())
    return Target(path, format, names, descending, limit)


_FORMAT = click.Option(
    ["-f", "--format"],
    type=click.Choice(["table", *FORMATS], case_sensitive=False),
    help="Default: by the suffix of -o; a table on a terminal; fimi into a pipe.",
)

#: For commands that pass their rows to `Target.write`.
writing_rows = group(
    "target",
    OUTPUT,
    _FORMAT,
    option("--sort", "COLUMNS", "Order by these columns, best first: count, or size,items."),
    flag("--descending/--ascending", "Set the direction of --sort."),
    option(
        "-n --limit",
        "N",
        f"Keep only the first rows in that order. A table shows {_TABLE_ROWS} by default.",
        type=click.IntRange(min=0),
    ),
    make=_target,
)
#: For commands whose output is not to be reordered.
writing = group("target", OUTPUT, _FORMAT, make=_target)
