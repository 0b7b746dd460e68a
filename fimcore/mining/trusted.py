"""Settles, from all the rows on disk, what a part's search for generators has taken on trust."""

import numpy as np
from numpy.typing import NDArray

from fimcore.problem import Problem
from fimcore.results.columns import ItemColumn
from fimcore.results.reshaping import without
from fimcore.run import Run
from fimcore.transactions.covers import count_coded
from fimcore.transactions.on_disk import StoredTransactions


def trusted_items(problem: Problem) -> NDArray[np.bool_]:
    """For each label of a part's data, whether its judge takes the item to be needed."""
    assert problem.part is not None
    is_trusted = (problem.part.sides == 0) & (not problem.part.whole_prefix)
    is_trusted[problem.data_codes[problem.included]] = True
    return np.asarray(is_trusted)


def are_generators(
    run: Run,
    data: StoredTransactions,
    data_codes: NDArray[np.int64],
    sets: ItemColumn,
    trusted: NDArray[np.bool_],
) -> NDArray[np.bool_]:
    """Whether, for each of its items that is marked as `trusted`, some row holds all of a set but
    that item. Most such rows are in the first batch, so later ones are asked about few."""
    places = np.flatnonzero(trusted)
    doubted = sets.offsets.searchsorted(places, "right") - 1
    items, item_of = sets.codes[places].astype(np.int64), data_codes.astype(np.int32)
    with run.phase("checking generators"):
        for read in data.batches(run):
            if not len(doubted):
                break
            both = _with_and_without(sets[doubted], items)
            counts = count_coded(run, read(), both.codes, both.offsets, item_of)
            in_doubt = counts[0::2] == counts[1::2]
            doubted, items = doubted[in_doubt], items[in_doubt]
    return np.isin(np.arange(len(sets)), doubted, invert=True)


def _with_and_without(sets: ItemColumn, items: NDArray[np.int64]) -> ItemColumn:
    """Each set without its one of `items`, followed by the whole set."""
    twice = sets[np.arange(len(sets)).repeat(2)]
    dropped = np.column_stack([items, np.full(len(items), -1)]).ravel()
    return without(twice, twice.codes == dropped.repeat(twice.sizes))
