"""Greedy choices among itemsets."""

import numbers
from typing import Unpack

import numpy as np

from _fimcore.base.workspace import Workspace
from _fimcore.derive import greedy
from fimcore import checks
from fimcore.errors import InputError
from fimcore.io import Data
from fimcore.results import Itemsets, selection
from fimcore.results.located import Located, mined_from
from fimcore.run import Limits, Run
from fimcore.transactions.covers import covers_of

FEWER_CANDIDATES = 'Start from fewer itemsets: raise the support, or use kind="closed".'


def chosen_few(
    sets: Itemsets,
    k: int | None = None,
    *,
    threshold: float = 0.0,
    data: Data = None,
    **limits: Unpack[Limits],
) -> Itemsets:
    """Go through `sets` in their order, and keep up to k that tell transactions apart.

    Transactions that hold the same kept sets form a block. A set is kept if the blocks that it
    adds are more than the share `threshold` of all blocks then (after Bringmann and
    Zimmermann). The column `blocks` gives their number after each set.
    """
    if isinstance(threshold, bool) or not (
        isinstance(threshold, numbers.Real) and 0 <= float(threshold) < 0.5
    ):
        raise InputError(
            f"threshold must be a share from 0 and below 0.5, not {threshold!r}: "
            "one set can at most double the blocks."
        )
    with Run(**limits) as run, run.phase("choosing sets"):
        run.ways_out = FEWER_CANDIDATES
        source = mined_from(run, sets, data)
        located = Located(run, source, sets._items)
        chosen, blocks = run.empty((2, min(_at_most(k, sets), len(source))), np.int64)
        n = greedy.partition(
            Workspace(run), located.covers, located.patterns, float(threshold), chosen, blocks
        )
    return sets._take(chosen[:n])._with(blocks=blocks[:n])


def tiling(
    sets: Itemsets, k: int | None = None, *, data: Data = None, **limits: Unpack[Limits]
) -> Itemsets:
    """Up to k of `sets`, each covering the most cells that none before it covers.

    A cell is one item in one transaction. The column `new_area` gives the cells that a set adds,
    and `covered` the share of all cells covered so far. Ties go to the set that comes first.
    """
    with Run(**limits) as run, run.phase("tiling"):
        run.ways_out = FEWER_CANDIDATES
        source = mined_from(run, sets, data)
        chosen = run.empty(_at_most(k, sets), np.int64)
        located = Located(run, source, sets._items)
        gains = located.count() * sets.sizes
        heap = selection.order([-gains], run)
        indexes = (located.covers, covers_of(run, source, located.wanted))
        chosen = chosen[
            : greedy.tile(Workspace(run), *indexes, located.patterns, gains, heap, chosen)
        ]
    covered = gains[chosen].cumsum() / max(source.item_counts.sum(), 1)
    return sets._take(chosen)._with(new_area=gains[chosen], covered=covered)


def _at_most(k: int | None, sets: Itemsets) -> int:
    return len(sets) if k is None else min(checks.whole_number("k", k), len(sets))
