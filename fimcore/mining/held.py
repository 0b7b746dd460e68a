"""What `count` and `stream` give for sets that had to be held anyway, as with `top_k`."""

from collections.abc import Iterator

import numpy as np

from fimcore.results import Itemsets, Spectrum, lines

_SETS_PER_BATCH = 1 << 16


def spectrum_of(sets: Itemsets) -> Spectrum:
    keys, how_many = np.unique(sets.sizes << 32 | sets.counts, return_counts=True)
    return Spectrum(keys >> 32, keys & 0xFFFFFFFF, how_many, sets.origin)


def batches_of(sets: Itemsets) -> Iterator[Itemsets]:
    return (sets[start : start + _SETS_PER_BATCH] for start in range(0, len(sets), _SETS_PER_BATCH))


def text_of(sets: Itemsets, threads: int) -> Iterator[memoryview]:
    return map(memoryview, lines.text_chunks([sets._table()], "fimi", threads))
