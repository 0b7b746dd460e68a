"""`--plot FILE`: a picture of a command's result."""

import contextlib
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import click

from fimcore import checks
from fimcore.cli.options import Decorator, group, option
from fimcore.cli.target import Target
from fimcore.errors import FimcoreError, InputError
from fimcore.results import Itemsets
from fimcore.results.output import open_output

_FORMATS = ("png", "svg", "pdf")
_DOTS_PER_INCH = 150


@dataclass(frozen=True)
class Picture:
    path: str | None = None
    kind: str | None = None

    @contextlib.contextmanager
    def open(self, source: str, target: Target) -> Iterator[Callable[[Any], Any]]:
        """Gives a function that draws a result and returns it. Call this before the work, so that
        a picture that cannot be made wastes none."""
        if self.path is None:
            if self.kind is not None:
                raise click.UsageError("--plot-kind needs --plot FILE.")
            yield lambda result: result
            return
        suffix = os.path.splitext(self.path)[1]
        format = checks.one_of("picture format", suffix.removeprefix("."), _FORMATS)
        if os.path.realpath(self.path) in map(os.path.realpath, (source, target.path or source)):
            raise InputError(f"{self.path} is also the input or the output. Choose another --plot.")
        try:
            from fimcore.plot import canvas
        except ModuleNotFoundError as error:
            raise FimcoreError(str(error)) from None
        from fimcore.results.rules import Rules

        canvas.pyplot.switch_backend("agg")

        def draw(result: Any) -> Any:
            settings: dict[str, Any] = {"kind": self.kind} if self.kind else {}
            if isinstance(result, Itemsets | Rules):
                settings |= {"by": target.sort[0]} if target.sort else {}
                settings |= {"k": min(target.limit, canvas.MAX_ROWS)} if target.limit else {}
            figure = result.plot(**settings).figure
            figure.savefig(file, format=format, dpi=_DOTS_PER_INCH)
            canvas.pyplot.close(figure)
            return result

        with open_output(self.path, format) as file:
            yield draw


def drawing(*kinds: str) -> Decorator:
    """For a command whose result has these kinds of picture, the default first, or only one."""
    parameters = [option("--plot", "FILE", "Also save a picture, as .png, .svg or .pdf.")]
    if kinds:
        choice = click.Choice(kinds, case_sensitive=False)
        parameters.append(click.Option(["--plot-kind"], type=choice, help=f"Default: {kinds[0]}."))
    return group("picture", *parameters, make=_picture)


def _picture(plot: str | None = None, plot_kind: str | None = None) -> Picture:
    return Picture(plot, plot_kind)
