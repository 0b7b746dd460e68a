"""The file of transactions that a command reads, and how to read it."""

import re
from typing import Any

import click

from fimcore import io
from fimcore.cli.options import flag, group, number_or_text, option
from fimcore.run import Limits
from fimcore.transactions import Transactions


class Source:
    def __init__(self, file: str, verbose: bool = False, **options: Any) -> None:
        self.path = file
        self._verbose = verbose
        self._options = options
        for name in ("columns", "names"):
            if name in options:
                options[name] = [column.strip() for column in options[name].split(",")]
        if "columns" in options:
            options["columns"] = list(map(_column, options["columns"]))
        if "id" in options:
            ids = list(map(_column, options["id"]))
            options["id"] = ids if len(ids) > 1 else ids[0]
        if "item" in options:
            options["item"] = _column(options["item"])
        if "bins" in options:
            options["bins"] = _bins(options["bins"])

    def read(self, limits: Limits) -> Transactions:
        data = io.read(self.path, **self._options, **limits)
        if self._verbose:
            click.echo(repr(data), err=True)
        return data


def _column(text: str) -> int | str:
    """The library takes a number for a column of that name if there is one, else for a position."""
    return int(text) if re.fullmatch("0|[1-9][0-9]{0,17}", text) else text


def _bins(typed: tuple[str, ...]) -> Any:
    parts = (text.rpartition("=") for text in typed)
    rules = {_column(column.strip()): _binning_rule(rule) for column, _, rule in parts}
    if "" in rules and len(typed) > 1:
        raise click.UsageError("Give one --bins RULE for all columns, or COLUMN=RULE for each.")
    return rules.get("", rules)


def _binning_rule(text: str) -> Any:
    if "," in text:
        return [number_or_text(edge) for edge in text.split(",") if edge.strip()]
    method, colon, n_bins = text.partition(":")
    return (method, number_or_text(n_bins)) if colon else number_or_text(text)


reading = group(
    "source",
    click.Argument(["file"]),
    option("--layout", "LAYOUT", "baskets (one a line; the default), long, onehot or table."),
    option(
        "--id", "COLUMN", "The column that names a transaction. May be repeated.", multiple=True
    ),
    option("--item", "COLUMN", "The column that holds the items: a name, or a position from 0."),
    option("--columns", "A,B,...", "The columns of a table or one-hot file to use. Default: all."),
    option(
        "--bins",
        "[COLUMN=]RULE",
        "How to bin a table's numbers: 5 (quantiles), width:5, or edges such as 18,40,65 "
        "(a single edge ends in a comma). May be repeated, once for each column.",
        multiple=True,
    ),
    flag("--positive", "Read any positive number in a one-hot file as present."),
    flag("--fold-case", "Merge items that differ only in letter case."),
    flag("--keep-empty", "Count blank lines as empty baskets."),
    option("--missing", "TEXT", "A text that is no item. May be repeated.", multiple=True),
    option("--sep", "CHARACTER", "The separator, or tab or space. Default: found from the file."),
    flag("--header/--no-header", "Whether a row names the columns. Default: found from the file."),
    option("--names", "A,B,...", "Names for the columns."),
    option("--skip-rows", "N", "Lines above the data. Default: found from the file.", type=int),
    option(
        "--decimal", "CHARACTER", "A point or a comma in numbers. Default: found from the file."
    ),
    option("--encoding", "NAME", "The file's encoding. Default: utf-8."),
    flag("-v --verbose", "Say on standard error what was read, dropped and merged."),
    make=Source,
)
