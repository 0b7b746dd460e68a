"""Synthetic baskets after the Quest model of Agrawal and Srikant (1994)."""

import math
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from typing import Unpack

import numpy as np
from numpy.typing import NDArray

from _fimcore.data.quest import UNIT, Patterns, fimi_text
from fimcore import checks
from fimcore.errors import InputError
from fimcore.parallel import map_ahead, map_in_order
from fimcore.run import Limits, Run
from fimcore.transactions import Rows, Transactions, trusted
from fimcore.transactions.rows import concatenated, copied

# Codes, and the numbers of rows and patterns, are 32-bit.
_MAX_NUMBER = 2**31 - 1
# Sorting a row cannot be interrupted, and one of this length takes a few milliseconds.
_MAX_MEAN_SIZE = 100_000
# A block has room for this many items. Every seed's output changes with it.
_BLOCK_ITEMS = 1 << 19
# A Python integer and its place in a tuple.
_BYTES_PER_LABEL = 40


def generate(
    n_transactions: int,
    *,
    mean_size: float = 10,
    mean_pattern_size: float = 4,
    n_items: int = 1000,
    n_patterns: int = 2000,
    correlation: float = 0.5,
    corruption: float = 0.5,
    seed: int = 0,
    **limits: Unpack[Limits],
) -> Transactions:
    """Random baskets, put together from overlapping patterns. Items are integers from 0.

    The same arguments give the same baskets on every platform and at any `threads`, and asking
    for more baskets only appends. `generate(100_000)` has the shape known as T10I4D100K.

    Args:
        n_transactions: The number of baskets (D).
        mean_size: The mean size of a basket (T).
        mean_pattern_size: The mean size of a pattern (I).
        n_items: The number of items to choose from (N).
        n_patterns: The number of patterns (L).
        correlation: The mean share of a pattern's items that come from the pattern before it.
        corruption: The mean chance that a pattern loses one more item on its way into a basket.
        seed: Chooses the patterns and the baskets.
    """
    with Run(**limits) as run, run.phase("generating"):
        n_rows = _number("n_transactions", n_transactions, minimum=0)
        patterns = _patterns(
            run, mean_size, mean_pattern_size, n_items, n_patterns, correlation, corruption, seed
        )
        run.ways_out = "Ask for fewer baskets, or write them to a file with `fimcore generate`."
        run.require(n_rows * (8 + 4 * int(mean_size)) + int(n_items) * _BYTES_PER_LABEL)

        def make_block(block: int) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
            block_offsets, roomy = _block_rows(patterns, n_rows, block)
            return np.diff(block_offsets), copied(run, roomy, np.int32)

        blocks = map_in_order(run, make_block, _blocks(patterns, n_rows))
        offsets = concatenated(run, [np.zeros(1), *(sizes for sizes, _ in blocks)], np.int64)
        items = concatenated(run, [items for _, items in blocks], np.int32)
        return trusted(Rows(offsets.cumsum(out=offsets), items, tuple(range(n_items))))


def generate_text(
    n_transactions: int,
    *,
    mean_size: float = 10,
    mean_pattern_size: float = 4,
    n_items: int = 1000,
    n_patterns: int = 2000,
    correlation: float = 0.5,
    corruption: float = 0.5,
    seed: int = 0,
    **limits: Unpack[Limits],
) -> Iterator[bytes]:
    """The baskets of `generate` as blocks of whole FIMI lines, in a few megabytes of memory."""
    run = Run(**limits)
    n_rows = _number("n_transactions", n_transactions, minimum=0)
    patterns = _patterns(
        run, mean_size, mean_pattern_size, n_items, n_patterns, correlation, corruption, seed
    )
    return _text_blocks(run, patterns, n_rows, len(str(n_items - 1)))


def _text_blocks(run: Run, patterns: Patterns, n_rows: int, digits: int) -> Iterator[bytes]:
    def make_text(block: int) -> bytes:
        return fimi_text(run, *_block_rows(patterns, n_rows, block), digits)

    blocks = _blocks(patterns, n_rows)
    with run, run.phase("generating"), closing(map_ahead(run, make_text, blocks)) as texts:
        for block, text in enumerate(texts):
            run.status = partial(_status, block / len(blocks), n_rows)
            run.poll()
            with run.paused():
                yield text


def _status(share: float, n_rows: int) -> tuple[float, str]:
    return share, f"{round(share * n_rows):,} baskets"


def _rows_per_block(patterns: Patterns) -> int:
    return max(_BLOCK_ITEMS // patterns.longest_row, 1)


def _blocks(patterns: Patterns, n_rows: int) -> range:
    return range(-(-n_rows // _rows_per_block(patterns)))


def _block_rows(
    patterns: Patterns, n_rows: int, block: int
) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
    length = _rows_per_block(patterns)
    return patterns.rows(block, min(length, n_rows - block * length))


def _patterns(
    run: Run,
    mean_size: float,
    mean_pattern_size: float,
    n_items: int,
    n_patterns: int,
    correlation: float,
    corruption: float,
    seed: int,
) -> Patterns:
    n_items = _number("n_items", n_items)
    largest = min(n_items, _MAX_MEAN_SIZE)
    why = " (n_items)" if largest == n_items else ""
    return Patterns(
        run,
        _number("seed", seed, minimum=0, maximum=2**64 - 1),
        n_items,
        _number("n_patterns", n_patterns),
        _poisson_totals(
            checks.number_between("mean_pattern_size", mean_pattern_size, 1, largest, why) - 1
        ),
        _poisson_totals(checks.number_between("mean_size", mean_size, 1, largest, why) - 1),
        round(checks.number_between("correlation", correlation, 0, 1) * UNIT),
        round(checks.number_between("corruption", corruption, 0, 1) * UNIT),
    )


def _poisson_totals(mean: float) -> NDArray[np.int64]:
    """Running totals of whole weights in proportion to the Poisson distribution.

    Worked outwards from the mode with products and quotients, which every platform rounds alike.
    """
    mode = math.floor(mean)
    weights = [2**32]
    for value in range(mode, 0, -1):
        weights.append(int(weights[-1] * value / mean))
    weights.reverse()
    while weight := int(weights[-1] * mean / len(weights)):
        weights.append(weight)
    return np.cumsum(weights, dtype=np.int64)


def _number(name: str, value: object, minimum: int = 1, maximum: int = _MAX_NUMBER) -> int:
    number = checks.whole_number(name, value, minimum)
    if number > maximum:
        raise InputError(f"{name} must be at most {maximum:,}, not {number:,}.")
    return number
