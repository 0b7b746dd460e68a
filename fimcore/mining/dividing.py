"""Turns a search of rows on disk into searches that fit in memory.

Infrequent items are dropped and equal rows merged. If what is left is still too large, each item
owns the sets in which it is the rarest, and gets of the rows that hold it just the items that it is
frequent with. Those rows are searched in memory, or divided again in the same way.
"""

from collections.abc import Generator, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from _fimcore.data import intake
from fimcore.mining.job import Job
from fimcore.mining.parts import Branch, Parts
from fimcore.mining.passes import Passes, Piece
from fimcore.options import Search
from fimcore.problem import included_and_excluded, ranks_of
from fimcore.run import Run
from fimcore.transactions import Rows, Transactions
from fimcore.transactions.on_disk import StoredTransactions
from fimcore.transactions.row_file import RowFile
from fimcore.transactions.rows import MAX_TRANSACTIONS

_DIVISIBLE_KINDS = ("all", "closed", "maximal", "generators")
# Owners whose rows take less than one part in so many of the room are searched together.
_PARTS_FOR_SMALL_OWNERS = 16


# A step gives searches, and further steps to be taken at that point.
_Step = Generator["Job | _Step", None, None]


class Division:
    """Its first temporary file is kept in `files`."""

    def __init__(
        self, data: StoredTransactions, search: Search, run: Run, files: ExitStack
    ) -> None:
        self._data, self._search, self._run = data, search, run
        self._passes = Passes(run)
        self._room = self._passes.budget.search_cells
        self.min_count = search.threshold(data.n_transactions)
        at_count = search.at_count(self.min_count)
        self._parts = Parts(data, at_count, run)
        self.included, excluded = included_and_excluded(data, search)
        is_kept = data.item_counts >= self.min_count
        is_kept[excluded], is_kept[self.included] = False, True
        #: The codes of the items that a set may hold.
        self.codes = np.flatnonzero(is_kept)
        self._items = self.codes[np.argsort(-data.item_counts[self.codes], kind="stable")]
        ranks, counts = ranks_of(self._items, len(is_kept)), data.item_counts[self._items]
        self._file = self._passes.compact(files, data.batches(run), ranks, counts)
        #: If they fit in memory, rows that give the same answer to this search as the data.
        self.reduced: Transactions | None = None
        if self._file.n_cells <= self._room:
            rows, _ = self._file.read(run, self._file.blocks)
            self.reduced = self._parts.like_the_data(rows, self._items)
        elif search.algorithm != "auto" or search.kind not in _DIVISIBLE_KINDS or search.criterion:
            raise run.exceeded(
                "Even without their infrequent items the rows do not fit in memory_limit, and on "
                f'disk only algorithm="auto" with one of the kinds {_DIVISIBLE_KINDS} can work'
            )

    def jobs(self) -> Generator[Job, None, None]:
        """Searches that find each set once between them. Each has labels of its own, which may
        repeat. For generators, it remains to be shown that the items that it trusts are needed."""
        steps = [self._root()]
        try:
            while steps:
                found = next(steps[-1], None)
                if found is None:
                    steps.pop()
                elif isinstance(found, Job):
                    yield found
                else:
                    steps.append(found)
                del found  # a search's rows must go before the next are read
        finally:
            for step in steps:
                step.close()

    def _root(self) -> _Step:
        n_items, ranks = len(self._items), np.flatnonzero(np.isin(self._items, self.included))
        pieces = self._passes.pieces(self._file, holding=ranks.tolist(), n_items=n_items)
        counts, total = self._data.item_counts[self._items], self._data.n_transactions
        if self.included:
            counts, total = self._passes.count(pieces, n_items)
            counts[ranks] = 0
        if total >= self.min_count:
            yield self._visit(
                Branch(self.included, [], total, self._items, n_items), pieces, counts
            )

    def _visit(self, branch: Branch, pieces: Sequence[Piece], counts: NDArray[np.int64]) -> _Step:
        """Merge a branch's rows, and search or divide them."""
        search = self._search
        if (ranked := self._ranked(branch, counts)) is None:
            return
        branch, codes = ranked
        may_grow = branch.n_candidates and len(branch.prefix) < (search.max_size or np.inf)
        with ExitStack() as files:
            file = self._file
            if may_grow and (branch.prefix or branch.perfect):
                file = self._passes.compact(
                    files, pieces, ranks_of(codes, len(counts)), counts[codes]
                )
            if may_grow and self._cells(branch, file)[0] <= self._room:
                yield self._parts.of_branch(branch, file.read(self._run, file.blocks)[0])
                return
            # The sets that none of the candidates owns.
            if (branch.prefix or branch.perfect) and not (search.kind == "maximal" and len(codes)):
                yield self._parts.of_branch(
                    replace(branch, items=codes[:0], n_candidates=0), Rows.none()
                )
            if may_grow:
                pieces = self._passes.pieces(file)
                partners = self._passes.partners(pieces, len(codes), self.min_count)
                projected = self._passes.project(
                    files, pieces, len(codes), branch.n_candidates, partners, search.kind
                )
                file.close()
                yield from self._owners(branch, projected, counts[codes])

    def _ranked(
        self, branch: Branch, counts: NDArray[np.int64]
    ) -> tuple[Branch, NDArray[np.int64]] | None:
        """The branch with just its frequent items, the most frequent candidate first, and their
        former codes. None if it holds no wanted set."""
        if (counts[branch.n_candidates :] == branch.total).any():
            return None
        perfect = branch.perfect + branch.items[counts == branch.total].tolist()
        codes = np.flatnonzero((counts >= self.min_count) & (counts < branch.total))
        is_witness = codes >= branch.n_candidates
        n_candidates = len(codes) - int(is_witness.sum())
        if len(branch.prefix) + len(perfect) + n_candidates < self._search.min_size:
            return None
        codes = codes[np.lexsort((-counts[codes], is_witness))]
        return Branch(
            branch.prefix, perfect, branch.total, branch.items[codes], n_candidates
        ), codes

    def _owners(self, branch: Branch, file: RowFile, totals: NDArray[np.int64]) -> _Step:
        """`file` has a bucket of rows for each candidate."""
        cells = self._cells(branch, file) + file.sizes[:, 0]
        # Ties among the k best go by codes, which a search of several owners has in no order.
        is_small = (cells <= self._room // _PARTS_FOR_SMALL_OWNERS) & (self._search.top_k is None)
        # An owner also takes part of the greatest total weight.
        totals = totals[: len(cells)]
        shares = np.ceil(cells + 1 + totals * (self._room / MAX_TRANSACTIONS))
        shares[~is_small] = self._room + 1
        with closing(file.in_bands(self._run, shares, self._room)) as bands:
            for source, band in bands:
                rank = band.start
                if is_small[rank]:
                    yield self._parts.of_owners(branch, source, band, totals[band])
                    continue
                prefix = [*branch.prefix, int(branch.items[rank])]
                child = Branch(prefix, branch.perfect, int(totals[rank]), branch.items, rank)
                if cells[rank] <= self._room:
                    yield self._search_of(child, source, band)
                else:
                    pieces = self._passes.pieces(source, band)
                    counts, _ = self._passes.count(pieces, len(branch.items))
                    yield self._visit(child, pieces, counts)

    def _search_of(self, branch: Branch, file: RowFile, bucket: range) -> _Step:
        run, n_items = self._run, len(branch.items)
        rows = [file.read(run, file.blocks, bucket)[0]]
        counts = intake.count_items(run, rows[0].offsets, rows[0].codes, rows[0].weights, n_items)
        if (ranked := self._ranked(branch, counts)) is not None:
            # Taken out of the list, so that these rows are not held during the search.
            yield self._parts.of_branch(ranked[0], rows.pop(), ranks_of(ranked[1], n_items))

    def _cells(self, branch: Branch, file: RowFile) -> NDArray[np.int64]:
        """The size of each bucket in memory, where each row holds the items common to all."""
        n_rows, n_items = file.sizes.T
        n_common = len(branch.prefix) + len(branch.perfect)
        return np.asarray(n_rows + n_items + n_common * np.maximum(n_rows - 1, 0))
