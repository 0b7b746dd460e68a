"""`fimcore generate`."""

from typing import Any

import click

import fimcore
from fimcore.cli import options
from fimcore.cli.options import option
from fimcore.cli.target import OUTPUT, Target
from fimcore.errors import InputError
from fimcore.results.output import format_of
from fimcore.run import Limits

modelling = options.group(
    "model",
    option("-T --mean-size", "SIZE", "The mean size of a basket. Default: 10.", type=float),
    option("-I --mean-pattern-size", "SIZE", "The mean size of a pattern. Default: 4.", type=float),
    option("-N --n-items", "N", "The number of items. Default: 1000.", type=int),
    option("-L --n-patterns", "N", "The number of patterns. Default: 2000.", type=int),
    option(
        "--correlation",
        "SHARE",
        "How much of a pattern comes from the one before it. Default: 0.5.",
        type=float,
    ),
    option(
        "--corruption",
        "CHANCE",
        "The chance that a pattern loses one more item in a basket. Default: 0.5.",
        type=float,
    ),
    option("--seed", "N", "The same seed gives the same baskets. Default: 0.", type=int),
)


def _target(output: str = "-") -> Target:
    if format_of(output, None) != "fimi":
        raise InputError("Generated baskets are FIMI text. End the name in .dat, .txt or .dat.gz.")
    return Target(None if output == "-" else output, "fimi")


@click.command()
@click.argument("n_transactions", type=int)
@modelling
@options.group("target", OUTPUT, make=_target)
@options.limits
def generate(n_transactions: int, model: dict[str, Any], target: Target, limits: Limits) -> None:
    """Write random baskets.

    They follow Agrawal and Srikant's Quest model, and stand one a line.

    \b
    Examples:
      fimcore generate 100000 -o T10I4D100K.dat
      fimcore generate 1000000 -T 40 -I 10 --seed 7 -o T40I10D1M.dat.gz
    """
    with target.open() as file:
        file.writelines(fimcore.generate_text(n_transactions, **model, **limits))
