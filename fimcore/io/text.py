"""A source as text: decoding, and reading it in blocks of whole lines."""

import io
import itertools
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import Any, TextIO

from fimcore.io.source import BLOCK_BYTES, Source
from fimcore.parallel import map_in_order
from fimcore.run import Run

#: An item or a value is more likely to hold a later one of these than an earlier one.
SEPARATORS = "\t;|,"
#: A number that is written again as it was read: no plus sign, no leading zero.
PLAIN_INTEGER = "0|-?[1-9][0-9]{0,4000}"
#: Such a number that also fits 64 bits.
PLAIN_INT64 = "0|-?[1-9][0-9]{0,17}"
# Enough lines to see a file's shape, and few enough to look at in a millisecond or two.
_SAMPLE_LINES = 200
# Enough for each thread to make up for starting it.
_BLOCKS_PER_THREAD = 4
# More text than this at once would be read for too long between looks at the clock.
_MOST_BLOCKS = 32
_EXCEL_HINT = re.compile(r"sep=(.)\s*", re.IGNORECASE)


class Text:
    """The lines of a source after the first `skipped`. `sample` holds the first few of them."""

    def __init__(self, run: Run, source: Source, encoding: str, skip_rows: int) -> None:
        self.run, self.source, self.error = run, source, source.error
        self._encoding = encoding
        self.block_size = BLOCK_BYTES
        self.skipped = 0
        self.sample: list[str] = []
        self.skip(skip_rows)
        if skip_rows and not self.sample:
            raise self.error(f"skip_rows={skip_rows} leaves no line to read.")
        #: The separator that Excel's first line `sep=;` names.
        self.declared_separator = None
        if self.sample and (hint := _EXCEL_HINT.fullmatch(self.sample[0])):
            self.declared_separator = hint[1]
            self.skip(1)
        if any("\0" in line for line in self.sample):
            raise self.error(
                f"this is not {encoding} text. If it is text, name its encoding, "
                'such as encoding="utf-16".'
            )

    def skip(self, lines: int) -> None:
        if self.sample and not lines:
            return
        self.skipped += lines
        with self.open() as file:
            filled = itertools.count(1)
            self.sample = list(
                itertools.takewhile(
                    lambda line: line.isspace() or next(filled) <= _SAMPLE_LINES, file
                )
            )

    @contextmanager
    def open(self) -> Iterator[TextIO]:
        encoding = "utf-8-sig" if self._encoding == "utf-8" else self._encoding
        try:
            with self.source.open() as binary, io.TextIOWrapper(binary, encoding) as file:
                next(itertools.islice(file, self.skipped, self.skipped), None)
                yield file
        except UnicodeError:
            line = None
            # UTF-16 without its byte order mark fails even when errors are replaced.
            with self.source.open() as binary, suppress(UnicodeError):
                lines = io.TextIOWrapper(binary, encoding, "replace")
                line = _first_with(lines, "\N{REPLACEMENT CHARACTER}")
            raise self.error(
                f"this is not {self._encoding} text. Name the file's encoding, such as "
                'encoding="cp1252" or encoding="utf-16".',
                line,
            ) from None

    def blocks(self) -> Iterator[str]:
        """The text in pieces of whole lines, each with its line feed."""
        with self.open() as file:
            while block := file.read(self.block_size) + file.readline():
                self.run.poll()
                yield block if block.endswith("\n") else block + "\n"

    @cached_property
    def last_line(self) -> str:
        """The last that holds more than separators. Finding it takes a pass over the text."""
        line = ""
        for block in self.blocks():
            line = block.rstrip(f'{SEPARATORS} "\n').rpartition("\n")[2] or line
        return line

    def line_of(self, text: str) -> int | None:
        """The number of the first line that holds `text`, for a message."""
        with self.open() as file:
            line = _first_with(file, text)
        return line and line + self.skipped


def map_blocks(
    run: Run, function: Callable[[str], Any], blocks: Iterator[str]
) -> Iterator[list[Any]]:
    """What `function` makes of a few blocks at a time, on the run's threads."""
    at_once = min(_BLOCKS_PER_THREAD * run.threads, _MOST_BLOCKS)
    while group := list(itertools.islice(blocks, at_once)):
        yield map_in_order(run, function, group)


def tidy(cell: str) -> str:
    """Without padding, and with one spelling of what looks the same: accents and spaces."""
    if not cell.isascii():
        cell = unicodedata.normalize("NFC", cell).replace("\N{NO-BREAK SPACE}", " ")
    return cell.strip()


def typed(texts: list[str | None]) -> list[Any]:
    """Integers if every text is a plain one, and otherwise the texts."""
    if all(map(re.compile(PLAIN_INTEGER).fullmatch, filter(None, texts))):
        return [text and int(text) for text in texts]
    return texts


def typed_items(texts: list[str | None]) -> list[Any]:
    """As `typed`, for baskets: pandas writes 1 as 1.0 in those of their columns that have gaps."""
    if not any(text.endswith(".0") for text in filter(None, texts)):
        return typed(texts)
    short = [text and text.removesuffix(".0") for text in texts]
    numbers = typed(short)
    return texts if numbers is short or "" in short else numbers


def _first_with(lines: Iterable[str], text: str) -> int | None:
    return next((number for number, line in enumerate(lines, 1) if text in line), None)
