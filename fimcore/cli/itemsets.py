"""`fimcore mine`, `fimcore count` and `fimcore profile`."""

import contextlib
import dataclasses
import itertools
from typing import Any, BinaryIO

import click

import fimcore
from fimcore import mining
from fimcore.cli import options
from fimcore.cli.options import option
from fimcore.cli.picture import Picture, drawing
from fimcore.cli.source import Source, reading
from fimcore.cli.target import Target, writing, writing_rows
from fimcore.results import Spectrum, text
from fimcore.results.columnar import write_batches
from fimcore.run import Limits
from fimcore.transactions import Transactions

_WHICH_SETS = (
    option(
        "--kind",
        "KIND",
        "all (the default), closed, maximal, generators, nonderivable or closed-nonderivable.",
    ),
    *options.SIZES,
    options.INCLUDE,
    options.EXCLUDE,
    option("--algorithm", "NAME", "The miner to run. Default: auto."),
)
searching = options.group(
    "search",
    *options.THRESHOLD,
    option("-k --top-k", "K", "Only the K most frequent sets. Needs no threshold.", type=int),
    *_WHICH_SETS,
)


@click.command()
@searching
@writing_rows
@drawing("ranked", "spectrum")
@reading
@options.limits
def mine(
    source: Source, search: dict[str, Any], target: Target, picture: Picture, limits: Limits
) -> None:
    """List the frequent itemsets of FILE (- for standard input).

    A terminal gets a table of the most frequent. A pipe or a .txt file gets every set as a line
    such as "bread milk (4)", written as it is found. A .parquet file can be loaded again.

    \b
    Examples:
      fimcore mine baskets.txt --min-support 5%
      fimcore mine retail.dat.gz --min-count 50 --kind closed -o closed.txt
      fimcore mine baskets.txt --top-k 20 --min-size 2 --include milk
      fimcore mine orders.csv --layout long --id order --item product -s 1% -o sets.csv
      fimcore mine people.csv --layout table -s 20% --sort size,count -f jsonl
    """
    with picture.open(source.path, target) as draw, target.open(source.path) as file:
        data, arguments = _prepare(source, search, limits)
        if not target.can_stream or "top_k" in search or picture.path:
            target.write(file, draw(mining.mine(data, **arguments)))
        elif target.format == "fimi":
            with contextlib.closing(mining.stream_text(data, **arguments)) as chunks:
                file.writelines(chunks)
        else:
            _write_stream(file, target.format, data, arguments)


@click.command()
@searching
@click.option("--spectrum", is_flag=True, help='Print "size count how_many" lines, not the total.')
@writing
@drawing()
@reading
@options.limits
def count(
    source: Source,
    search: dict[str, Any],
    spectrum: bool,
    target: Target,
    picture: Picture,
    limits: Limits,
) -> None:
    """Count the frequent itemsets of FILE without keeping them.

    A terminal gets the number of each size, and a pipe or a .txt file the total alone. The other
    formats get one row for each size and count.

    \b
    Examples:
      fimcore count chess.dat --min-support 50%
      fimcore count baskets.txt --min-count 5 --kind maximal -o spectrum.csv
    """
    with picture.open(source.path, target) as draw, target.open(source.path) as file:
        data, arguments = _prepare(source, search, limits)
        found = draw(mining.count(data, **arguments))
        if target.format == "table":
            target.print(file, found.to_string(len(found)) if spectrum else _by_size(found))
        elif target.format == "fimi" and not spectrum:
            target.print(file, text.digits(found.total))
        else:
            target.write(file, found)


@click.command()
@options.group("search", *options.THRESHOLD, *_WHICH_SETS)
@writing
@drawing()
@reading
@options.limits
def profile(
    source: Source, search: dict[str, Any], target: Target, picture: Picture, limits: Limits
) -> None:
    """Show how many itemsets each support gives in FILE.

    It also shows the memory that they would take. After reading, this takes five seconds at most,
    or as long as --timeout says; what is not counted by then is marked as a lower bound. A
    threshold is the lowest to try.

    \b
    Examples:
      fimcore profile baskets.txt
      fimcore profile chess.dat --kind closed --timeout 30 -o profile.csv
    """
    with picture.open(source.path, target) as draw, target.open(source.path) as file:
        data = source.read({**limits, "timeout": None})
        found = draw(fimcore.profile(data, **_with_labels(search, data), **limits))
        if target.format in ("table", "fimi"):
            target.print(file, found.to_string())
        else:
            target.write(file, found)


def _with_labels(search: dict[str, Any], data: Transactions) -> dict[str, Any]:
    return options.with_labels(search, data.labels, ["include", "exclude"])


def _prepare(
    source: Source, search: dict[str, Any], limits: Limits
) -> tuple[Transactions, dict[str, Any]]:
    if not search.keys() & {"min_support", "min_count", "top_k"}:
        raise click.UsageError(
            "Give a threshold: --min-support 1%, --min-count 10 or --top-k 20. "
            "`fimcore profile FILE` shows how many itemsets each support gives."
        )
    data = source.read(limits)
    return data, {**_with_labels(search, data), **limits}


def _write_stream(
    file: BinaryIO, format: str, data: Transactions, arguments: dict[str, Any]
) -> None:
    with contextlib.closing(mining.stream(data, **arguments)) as batches:
        first = next(batches, None)
        if first is None:  # the header, and the reason why nothing was found, are still wanted
            write_batches(file, format, [mining.mine(data, **arguments)])
            return
        origin = dataclasses.replace(first.origin, complete="include" not in arguments)
        write_batches(file, format, itertools.chain([first], batches), origin)


def _by_size(spectrum: Spectrum) -> str:
    heading = spectrum.to_string(0).partition("\n")[0]
    rows = [(str(size), text.rounded(how_many)) for size, how_many in spectrum.by_size().items()]
    rows = [("size", "itemsets"), *rows] if rows else []
    width = max((len(how_many) for _, how_many in rows), default=0)
    return "\n".join([heading, *(f"{size:>4}  {how_many:>{width}}" for size, how_many in rows)])
