"""`fimcore show`."""

from typing import Any

import click

import fimcore
from fimcore.cli import options
from fimcore.cli.options import option
from fimcore.cli.picture import Picture, drawing
from fimcore.cli.target import Target, writing_rows

selecting = options.group(
    "conditions",
    *options.THRESHOLD,
    *options.SIZES,
    options.INCLUDE,
    option("--exclude", "ITEM", "Only sets without this item. May be repeated.", multiple=True),
    option("--any-of", "ITEM", "Only sets with at least one of these items.", multiple=True),
    option("--within", "ITEM", "Only sets with no items but these.", multiple=True),
    option("-p --min-confidence", "SHARE", "Only rules this sure.", type=options.number_or_text),
    options.MIN_LIFT,
    option("--antecedent", "ITEM", "Only rules with no other items on the left.", multiple=True),
    option("--consequent", "ITEM", "Only rules with no other items on the right.", multiple=True),
)


@click.command()
@click.argument("file")
@selecting
@writing_rows
@drawing("ranked", "scatter", "matrix", "graph", "spectrum")
def show(file: str, conditions: dict[str, Any], target: Target, picture: Picture) -> None:
    """Select from, sort and convert a saved .parquet FILE.

    \b
    Examples:
      fimcore show sets.parquet --include milk --min-size 2
      fimcore show sets.parquet --sort size,count --limit 1000 -o largest.csv
    """
    with picture.open(file, target) as draw, target.open(file) as written:
        result = fimcore.load(file)
        if conditions:
            item_options = ["include", "exclude", "any_of", "within", "antecedent", "consequent"]
            result = result.where(**options.with_labels(conditions, result.labels, item_options))
        target.write(written, draw(result), "lift" if "lift" in result.columns else "count")
