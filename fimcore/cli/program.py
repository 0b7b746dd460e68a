"""How a command ends: errors and warnings are one line each, and a closed pipe is no error."""

import contextlib
import os
import signal
import sys
import threading
import warnings
from collections.abc import Iterator
from typing import Any

import click

from fimcore.cli.messages import for_shell
from fimcore.errors import FimcoreError

_SIGNAL_EXIT_BASE = 128


class Program(click.Group):
    def invoke(self, context: click.Context) -> Any:
        try:
            with warnings.catch_warnings(), _unwinding_on_termination():
                warnings.simplefilter("default", UserWarning)
                warnings.showwarning = lambda message, *_: click.echo(
                    f"Warning: {self._with_flags(message, context)}", err=True
                )
                result = super().invoke(context)
                sys.stdout.flush()
                return result
        except click.UsageError as error:
            raise click.UsageError(error.format_message()) from None
        except FimcoreError as error:
            raise click.ClickException(self._with_flags(error, context)) from None
        except MemoryError:
            raise click.ClickException("The system ran out of memory.") from None
        except KeyboardInterrupt:
            context.exit(_SIGNAL_EXIT_BASE + signal.SIGINT)
        except BrokenPipeError:
            _discard_unwritten_output()
            context.exit()
        except OSError as error:
            _discard_unwritten_output()
            place = f"{error.filename}: " if error.filename else ""
            raise click.ClickException(f"{place}{error.strerror or error}.") from None

    def _with_flags(self, message: object, context: click.Context) -> str:
        """The library's message with its options spelt as this command's flags."""
        command = self.commands[context.invoked_subcommand or ""]
        flags = {flag for option in command.params for flag in option.opts}
        return for_shell(str(message), flags)


@contextlib.contextmanager
def _unwinding_on_termination() -> Iterator[None]:
    """Let `kill` end the command as an exception does, so that no half-written file is left."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(_SIGNAL_EXIT_BASE + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


def _discard_unwritten_output() -> None:
    """Python would otherwise try again as it exits, and print that failure too."""
    with contextlib.suppress(OSError), open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), sys.stdout.fileno())
