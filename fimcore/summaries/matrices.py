"""Which rows hold which patterns, as a sparse matrix."""

import itertools
from collections.abc import Hashable, Iterable
from typing import Any, TypeAlias, Unpack

import numpy as np
from numpy.typing import NDArray

from _fimcore.base.workspace import Workspace
from _fimcore.derive import occurrences
from fimcore.errors import InputError
from fimcore.io import Data, as_transactions
from fimcore.parallel import map_in_order
from fimcore.results import Itemsets
from fimcore.results.columns import ItemColumn
from fimcore.results.located import Located
from fimcore.results.rules import Rules
from fimcore.run import Limits, Run
from fimcore.transactions import Transactions
from fimcore.transactions.in_memory import from_anything

Patterns: TypeAlias = Itemsets | Rules | Iterable[Iterable[Hashable]]

_SETS_PER_TASK = 512


def features(patterns: Patterns, data: Data, **limits: Unpack[Limits]) -> Any:
    """A boolean `scipy.sparse.csr_array` with a row for each row of `data` and a column for each
    pattern, which is true where the row holds the pattern. A rule stands for its antecedent.

    >>> features([["tea"], ["tea", "milk"]], [["tea", "jam"], ["milk", "tea"]]).toarray().tolist()
    [[True, False], [True, True]]
    """
    with Run(**limits) as run:
        run.ways_out = "Choose fewer patterns, or pass the rows in batches."
        sets, rows = sets_of(run, patterns), rows_for(run, patterns, data)
        with run.phase("matching"):
            located = Located(run, rows, sets)
            lengths = run.empty(len(sets), np.int64)
            parts = list(itertools.pairwise([*range(0, len(sets), _SETS_PER_TASK), len(sets)]))

            def find(part: tuple[int, int], found: NDArray[np.int32] | None = None) -> None:
                index = (located.covers, located.patterns)
                mine = lengths[slice(*part)]
                occurrences.find_rows(Workspace(run), *index, part[0], mine, found, False)

            map_in_order(run, find, parts)
            starts = np.concatenate([[0], lengths.cumsum()])
            found = run.empty(starts[-1], np.int32)
            map_in_order(run, lambda part: find(part, found[starts[part[0]] :]), parts)
            return by_row(run, found, lengths, len(rows))


def sets_of(run: Run, patterns: Patterns) -> ItemColumn:
    if isinstance(patterns, Itemsets):
        return patterns._items
    if isinstance(patterns, Rules):
        return patterns._antecedents
    try:
        rows = from_anything(run, patterns)
    except InputError as error:
        raise InputError(f"patterns must be a result, or given like baskets. {error}") from None
    return ItemColumn(rows.codes, rows.offsets, rows.labels)


def rows_for(run: Run, patterns: Patterns, data: Data) -> Transactions:
    """`data`, with items that mean what those of the patterns do."""
    rows = as_transactions(data, run)
    return patterns.origin.comparable(run, rows) if isinstance(patterns, Itemsets | Rules) else rows


def by_row(run: Run, rows: NDArray[np.int32], lengths: NDArray[np.int64], n_rows: int) -> Any:
    """The matrix whose columns are true in the next so many of `rows`."""
    from scipy.sparse import csc_array

    # Several of scikit-learn's models refuse 64-bit indices.
    index_type = np.dtype(np.int32 if len(rows) < 2**31 else np.int64)
    run.require(len(rows) * (2 + index_type.itemsize))
    starts = np.concatenate([[0], lengths.cumsum()], dtype=index_type)
    return csc_array((np.ones(len(rows), bool), rows, starts), (n_rows, len(lengths))).tocsr()
