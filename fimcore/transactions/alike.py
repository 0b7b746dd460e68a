"""Adding the items that other items imply, and encoding new data like old."""

import itertools
from collections.abc import Hashable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fimcore.errors import InputError
from fimcore.run import Run
from fimcore.transactions.binning import Bins
from fimcore.transactions.in_memory import Transactions, trusted
from fimcore.transactions.on_disk import StoredTransactions
from fimcore.transactions.rows import Ancestry, clean, take_rows


class Encoding(NamedTuple):
    """What gives the items of some data their meaning. A result keeps it without the data."""

    bins: dict[Hashable, Bins | None] | None = None
    ancestry: tuple[Ancestry, ...] = ()

    def applied_to(self, run: Run, new: Transactions) -> Transactions:
        """`new`, with items that have this meaning."""
        own = {str(name): bins for name, bins in (self.bins or {}).items()}
        for name, bins in (new.bins or {}).items():
            if own.get(str(name), bins) != bins:
                raise InputError(
                    f"Column {name!r} is binned otherwise than in the data that was mined. "
                    "Read it with bins= set to the .bins of the result."
                )
        for step in self.ancestry:
            if step not in new._rows.ancestry:
                whole = new.in_memory(run) if isinstance(new, StoredTransactions) else new
                new = extended(run, whole, step)
        return new


def extended(run: Run, data: Transactions, ancestry: Ancestry) -> Transactions:
    """The same rows, each with the ancestors of its items."""
    lines = []
    for label in data.labels:
        lines.append((label, *ancestry(label)))
        run.poll()
    lengths = np.fromiter(map(len, lines), np.int64, len(lines))
    labels = list(itertools.chain.from_iterable(lines))
    ancestors = np.arange(len(labels), dtype=np.int32), np.append(0, lengths.cumsum())
    codes, cell_offsets = take_rows(run, *ancestors, data.codes)
    rows = clean(run, cell_offsets[data.offsets], codes, labels)
    old = data._rows
    rows = replace(rows, weights=old.weights, notes=old.notes, ids=old.ids, bins=old.bins)
    return trusted(replace(rows, ancestry=(*old.ancestry, ancestry)))
