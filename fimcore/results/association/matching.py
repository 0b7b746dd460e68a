"""Which items rules add to baskets."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from _fimcore.base.workspace import Workspace
from _fimcore.derive import matching
from fimcore.parallel import map_in_order
from fimcore.results.association.counting import Sides
from fimcore.run import Run
from fimcore.transactions import Transactions
from fimcore.transactions.covers import codes_in
from fimcore.transactions.rows import uses_of


class Matches(NamedTuple):
    """Basket i is offered `items[offsets[i]:offsets[i + 1]]`, each by its one of `rules`."""

    offsets: NDArray[np.int64]
    items: NDArray[np.int32]
    rules: NDArray[np.int32]


def match(run: Run, sides: Sides, baskets: Transactions, k: int) -> Matches:
    """The first k items that the rules, in their order, add to each basket."""
    antecedents, consequents = sides
    k = min(k, int(np.count_nonzero(uses_of(consequents.codes, len(consequents.labels)))))
    code_of = codes_in(baskets, antecedents.labels)
    item_of = np.full(len(baskets.labels), -1, np.int32)
    item_of[code_of[code_of >= 0]] = np.flatnonzero(code_of >= 0)

    following = consequents.codes.astype(antecedents.codes.dtype, copy=False)

    def match_block(start: int) -> tuple[NDArray[np.int32], ...]:
        offsets = baskets.offsets[start : start + matching.BASKETS_PER_BLOCK + 1]
        rules, items = run.empty((2, len(offsets) - 1, k), np.int32)
        n_found = np.zeros(len(offsets) - 1, np.int32)
        matching.recommend_block(
            Workspace(run),
            antecedents.codes,
            antecedents.offsets,
            following,
            consequents.offsets,
            len(antecedents.labels),
            baskets.codes,
            offsets,
            item_of,
            rules,
            items,
            n_found,
        )
        filled = np.arange(k) < n_found[:, None]
        kept = run.empty((2, int(n_found.sum())), np.int32)
        kept[:] = items[filled], rules[filled]
        return n_found, *kept

    blocks = map_in_order(run, match_block, range(0, len(baskets), matching.BASKETS_PER_BLOCK))
    nothing = (np.zeros(1, np.int32), *np.empty((2, 0), np.int32))
    n_found, items, rules = map(np.concatenate, zip(nothing, *blocks, strict=True))
    return Matches(n_found.cumsum(dtype=np.int64), items, rules)
