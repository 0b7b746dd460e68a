"""Groups of options that several commands take."""

import functools
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, TypeAlias

import click

from fimcore.run import threads_by_default

Decorator: TypeAlias = Callable[[Callable[..., Any]], Callable[..., Any]]


def group(name: str, *parameters: click.Parameter, make: Callable[..., Any] = dict) -> Decorator:
    """A decorator that adds the parameters to a command, which gets them as the one argument
    `name=make(**given)`. Those not given are left out, so that the library's defaults apply."""

    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(command)
        def with_group(**values: Any) -> Any:
            own = {str(parameter.name): values.pop(str(parameter.name)) for parameter in parameters}
            given = {key: value for key, value in own.items() if value not in (None, ())}
            return command(**values, **{name: make(**given)})

        # click collects a command's parameters here, last first.
        earlier = getattr(command, "__click_params__", [])
        vars(with_group)["__click_params__"] = [*earlier, *reversed(parameters)]
        return with_group

    return decorate


def option(flags: str, metavar: str, help: str, **settings: Any) -> click.Option:
    return click.Option(flags.split(), metavar=metavar, help=help, **settings)


def flag(flags: str, help: str) -> click.Option:
    return click.Option(flags.split(), is_flag=True, default=None, help=help)


def number_or_text(text: str) -> int | float | str:
    """What the same characters would be in Python, for the library to judge."""
    for kind in (int, float):
        try:
            return kind(text)
        except ValueError:
            pass
    return text


def with_labels(
    options: dict[str, Any], labels: Sequence[Hashable], names: Iterable[str]
) -> dict[str, Any]:
    """`options`, with the items that were typed for those in `names` turned into labels."""
    named = [name for name in names if name in options]
    label_of = {str(label): label for label in labels} if named else {}

    def split(text: str) -> list[str]:
        """A comma separates items, unless it is part of one, even of a misspelt one."""
        parts = [part.strip() for part in text.split(",")]
        return [text] if text in label_of or label_of.keys().isdisjoint(parts) else parts

    def items(typed: Sequence[str]) -> list[Hashable]:
        return [label_of.get(part, part) for text in typed for part in split(text)]

    return options | {name: items(options[name]) for name in named}


THRESHOLD = (
    option(
        "-s --min-support",
        "SHARE",
        "The least share of transactions that hold a set: 0.05 or 5%.",
        type=number_or_text,
    ),
    option("-c --min-count", "N", "The least number of transactions that hold a set.", type=int),
)
SIZES = (
    option("--min-size", "N", "The fewest items in a set.", type=int),
    option("--max-size", "N", "The most items in a set.", type=int),
)
INCLUDE = option("--include", "ITEM", "Only sets with this item. May be repeated.", multiple=True)
EXCLUDE = option("--exclude", "ITEM", "Leave this item out. May be repeated.", multiple=True)
MIN_LIFT = option("--min-lift", "LIFT", "Only rules with at least this lift.", type=float)


def _limits(**given: Any) -> dict[str, Any]:
    click.get_current_context().with_resource(threads_by_default(given.get("threads")))
    return given


limits = group(
    "limits",
    option("--threads", "N", "Default: the cores that the process may use.", type=int),
    option("--memory-limit", "SIZE", "Such as 2GB. Default: a safe share of the free memory."),
    option("--timeout", "SECONDS", "Give up when reading or mining takes longer.", type=float),
    flag("--progress/--no-progress", "Default: a bar on a terminal after two seconds."),
    make=_limits,
)
