"""The counts of sets that the user names."""

from collections.abc import Hashable, Iterable
from typing import Unpack

import numpy as np
from numpy.typing import NDArray

from fimcore.errors import InputError
from fimcore.io import Data, in_memory_or_stored
from fimcore.results import Itemsets
from fimcore.results.columns import ItemColumn
from fimcore.run import Limits, Run
from fimcore.transactions import Transactions
from fimcore.transactions.covers import count_sets
from fimcore.transactions.in_memory import from_anything
from fimcore.transactions.rows import Rows


def support(
    data: Data, itemsets: Itemsets | Iterable[Iterable[Hashable]], **limits: Unpack[Limits]
) -> NDArray[np.int64]:
    """How many transactions hold each of the itemsets, frequent or not.

    An unknown item raises, as it is likely to be misspelt; but `Itemsets` that were mined from
    other data may hold items that this data lacks, and those sets count 0.

    >>> support([["tea", "milk"], ["tea"]], [["tea"], ["milk", "tea"]]).tolist()
    [2, 1]
    """
    with Run(**limits) as run:
        transactions = in_memory_or_stored(data, run)
        if isinstance(itemsets, Itemsets):
            transactions = itemsets.origin.comparable(run, transactions)
        sets = given_sets(run, itemsets, transactions)
        with run.phase("counting"):
            return count_sets(run, transactions, sets.codes, sets.offsets, sets.labels)


def given_sets(
    run: Run, itemsets: Itemsets | Iterable[Iterable[Hashable]], data: Transactions | None
) -> ItemColumn | Rows:
    """The user's sets as arrays. Items that were typed must be among those of `data`."""
    if isinstance(itemsets, Itemsets):
        return itemsets._items
    try:
        sets = from_anything(run, itemsets)
    except InputError as error:
        raise InputError(f"itemsets must be given like baskets. {error}") from None
    if data is not None:
        data.codes_of(list(sets.labels))
    return sets
