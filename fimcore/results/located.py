"""Given sets, made ready for native loops over the rows that hold them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from _fimcore.data.covers import Covers
from _fimcore.derive.occurrences import Patterns
from fimcore.errors import InputError
from fimcore.io import Data
from fimcore.results.columns import ItemColumn, take
from fimcore.results.itemsets import Itemsets
from fimcore.run import Run
from fimcore.transactions import Transactions
from fimcore.transactions.covers import codes_in, count_covered, covers_of
from fimcore.transactions.rows import uses_of


class Located:
    """Sets with their items numbered as in `data` (-1 if it lacks one), and an index of those."""

    def __init__(self, run: Run, data: Transactions, sets: ItemColumn) -> None:
        self._run, self._sets, self._item_of = run, sets, codes_in(data, sets.labels)
        run.require(4 * len(sets.codes))
        self.codes: NDArray[np.int32] = take(self._item_of, sets.codes, run)
        self.patterns = Patterns(self.codes, sets.offsets)
        #: Which of the data's items are in a set.
        self.wanted = uses_of(self.codes, len(data.labels)) > 0
        self.covers = covers_of(run, data, self.wanted)

    def count(self, covers: Covers | None = None) -> NDArray[np.int64]:
        """The sets' counts, in the data or in other rows with the same labels."""
        sets, covers = self._sets, covers or self.covers
        return count_covered(self._run, covers, sets.codes, sets.offsets, self._item_of)


def mined_from(run: Run, sets: Any, data: Data) -> Transactions:
    """The transactions behind `sets`: their own or, for a loaded result, the user's `data`."""
    if not isinstance(sets, Itemsets):
        raise InputError(
            f"Expected Itemsets, as fimcore.mine returns them, not {type(sets).__name__}."
        )
    sets.origin.need_whole_counts()
    source: Transactions | None = sets._origin_with(run, data).data
    if source is None:
        raise InputError(
            "A saved or pickled result does not carry its transactions. Pass them as data=."
        )
    return source
