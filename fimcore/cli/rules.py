"""`fimcore rules`."""

import sys
from typing import TYPE_CHECKING, Any

import click

import fimcore
from fimcore.cli import options
from fimcore.cli.options import flag, option
from fimcore.cli.picture import Picture, drawing
from fimcore.cli.source import Source, reading
from fimcore.cli.target import Target, writing_rows
from fimcore.run import Limits

if TYPE_CHECKING:
    from fimcore.results.rules import Rules


def _size_or_any(text: str) -> int:
    if text.lower() == "any":
        return sys.maxsize
    try:
        return int(text)
    except ValueError:
        raise click.BadParameter(f'{text!r} is neither a whole number nor "any".') from None


searching = options.group(
    "search",
    *options.THRESHOLD,
    option(
        "-p --min-confidence",
        "SHARE",
        "The least share of the antecedent's transactions that hold the consequent: 0.8 or 80%.",
        type=options.number_or_text,
        required=True,
    ),
    option("--antecedent", "ITEM", "An item or a column allowed on the left.", multiple=True),
    option("--consequent", "ITEM", "An item or a column allowed on the right.", multiple=True),
    option(
        "--max-consequent-size",
        "N",
        'The most items on the right, or "any". Default: 1.',
        type=_size_or_any,
    ),
    flag(
        "--skip-missing/--no-skip-missing",
        "Default: rows of a table that lack a consequent's column do not count against it.",
    ),
    *options.SIZES,
    options.INCLUDE,
    options.EXCLUDE,
    option("--kind", "KIND", "The itemsets to split: all (the default), closed, maximal, ..."),
    option("--algorithm", "NAME", "The miner to run. Default: auto."),
)
choosing = options.group(
    "choice",
    flag("--nonredundant", "Drop each rule that a more general one matches or beats."),
    options.MIN_LIFT,
    flag("--significant", "Keep the rules that pass Fisher's test, corrected for the search."),
    option("--alpha", "CHANCE", "The level of --significant. Default: 0.05.", type=float),
    option("--correction", "NAME", "For that test: layered (the default), bonferroni, holm, none."),
    option(
        "--against",
        "WHAT",
        "What that test compares with: independence (the default), or each more general rule too "
        "(general).",
    ),
    option(
        "--max-overlap",
        "SHARE",
        "With --limit, skip rules that share more of their transactions with a better one.",
        type=float,
    ),
    option("--measures", "A,B,...", "Further columns, such as leverage,conviction."),
)


@click.command()
@searching
@choosing
@writing_rows
@drawing("ranked", "scatter", "matrix", "graph")
@reading
@options.limits
def rules(
    source: Source,
    search: dict[str, Any],
    choice: dict[str, Any],
    target: Target,
    picture: Picture,
    limits: Limits,
) -> None:
    """List the association rules of FILE (- for standard input).

    A terminal gets a table of those with the highest lift. A pipe or a .txt file gets every rule as
    a line such as "bread -> milk (4, 0.8, 1.25)", with its count, confidence and lift.

    \b
    Examples:
      fimcore rules baskets.txt --min-support 5% --min-confidence 60%
      fimcore rules baskets.txt -c 10 -p 0.3 --significant --limit 20 --max-overlap 0.3
      fimcore rules people.csv --layout table -s 2% -p 0.7 --consequent income --nonredundant
      fimcore rules baskets.txt -s 1% -p 0.5 --measures leverage --sort leverage -o rules.csv
    """
    if not search.keys() & {"min_support", "min_count"}:
        raise click.UsageError("Give a threshold: --min-support 1% or --min-count 10.")
    if "max_overlap" in choice and (target.limit is None or len(target.sort) > 1):
        raise click.UsageError("--max-overlap needs --limit, and at most one --sort column.")
    with picture.open(source.path, target) as draw, target.open(source.path) as file:
        data = source.read(limits)
        named = ["antecedent", "consequent", "include", "exclude"]
        search = options.with_labels(search, [*(data.bins or ()), *data.labels], named)
        found = _chosen(fimcore.rules(data, **search, **limits), choice, target, limits)
        target.write(file, draw(found), best="lift")


def _chosen(found: "Rules", choice: dict[str, Any], target: Target, limits: Limits) -> "Rules":
    if choice.get("nonredundant"):
        found = found.nonredundant(**limits)
    if "min_lift" in choice:
        found = found.where(min_lift=choice["min_lift"])
    test = {name: choice[name] for name in ("alpha", "correction", "against") if name in choice}
    if choice.get("significant") or test:
        found = found.significant(**test, **limits)
    if "max_overlap" in choice:
        found = found.top(
            target.limit or 0,
            *target.sort,
            descending=target.descending,
            max_overlap=choice["max_overlap"],
            **limits,
        )
    names = [name.strip() for name in choice.get("measures", "").split(",") if name.strip()]
    return found.with_measures(*names)
