"""The passes over rows on disk, each in parallel and in bounded memory."""

import math
import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from _fimcore.data import intake, merging
from fimcore.problem import RankedRows, rank_rows, rows_holding
from fimcore.run import Run
from fimcore.transactions import Rows, Transactions, trusted
from fimcore.transactions.row_file import Blocks, Budget, RowFile

#: Reads one batch of rows.
Piece: TypeAlias = Callable[[], Transactions]

# Equal rows are merged across this many batches, which make one task.
_BATCHES_PER_TASK = 24
# A worker's memory goes to the words of a merger, their slots, and the rows that it hands over.
_WORKER_BYTES_PER_WORD = 20
_WORKER_BYTES_PER_PAIR = 6


class Passes:
    def __init__(self, run: Run) -> None:
        self.run, self.budget = run, Budget.of(run)
        self._lock = threading.Lock()

    def pieces(
        self, file: RowFile, bucket: range = range(1), holding: Sequence[int] = (), n_items: int = 0
    ) -> Sequence[Piece]:
        """The rows of a bucket; if ranks are given, which are below `n_items`, that hold them."""

        def read(blocks: Blocks) -> Transactions:
            rows, _ = file.read(self.run, blocks, bucket)
            if not holding:
                return trusted(rows)
            labelled = Rows(rows.offsets, rows.codes, (None,) * n_items, rows.weights)
            return rows_holding(trusted(labelled), list(holding), self.run)

        return file.pieces(self.run, read, bucket, self.budget.batch_cells)

    def count(self, pieces: Sequence[Piece], n_items: int) -> tuple[NDArray[np.int64], int]:
        """The weight of the rows that hold each item, and of all rows."""
        counts = np.zeros(n_items + 1, np.int64)

        def count(_: int, read: Piece) -> None:
            rows = read()
            found = intake.count_items(self.run, rows.offsets, rows.codes, rows.weights, n_items)
            with self._lock:
                counts[:-1] += found
                counts[-1] += rows.n_transactions

        self.budget.share(self.run, count, pieces, "counting items")
        return counts[:-1], int(counts[-1])

    def compact(
        self, files: ExitStack, pieces: Sequence[Piece], ranks: NDArray[np.int32], counts: Any
    ) -> RowFile:
        """The rows as ascending ranks, with equal rows merged and without the empty ones.
        `counts` are by rank."""
        run, n_items = self.run, len(counts)
        alone = np.array(counts, np.int64)

        def add(merger: merging.Merger, data: Transactions) -> None:
            rows = rank_rows(run, data, ranks, n_items, 1)
            merger.add(rows)
            found = intake.count_items(run, rows.offsets, rows.items, rows.weights, n_items)
            with self._lock:
                np.subtract(alone, found, out=alone)

        file = self._merged(files, pieces if n_items > 1 else [], n_items, 1, add, "merging rows")
        # Rows of one item were dropped, and their weights follow from the counts.
        singles = np.flatnonzero(alone)
        file.add(-1, 0, Rows(np.arange(len(singles) + 1), singles, (), alone[singles]))  # type: ignore[arg-type]
        return file

    def partners(self, pieces: Sequence[Piece], n_items: int, min_count: int) -> NDArray[np.uint64]:
        """Which pairs may be frequent, as `Merger.project` takes them. As many of the first ranks
        as fit are counted directly, in a triangular table; all other pairs are let through.
        A rank is its own partner if it has an earlier one."""
        run = self.run
        n = min(n_items, math.isqrt(2 * self.budget.worker_bytes // _WORKER_BYTES_PER_PAIR))
        tables: dict[int, NDArray[np.int32]] = {}

        def count(_: int, read: Piece) -> None:
            if (thread := threading.get_ident()) not in tables:
                tables[thread] = run.zeros(n * (n - 1) // 2, np.int32)
            merging.count_pairs(run, _as_ranked(read(), n_items), n, tables[thread])

        self.budget.share(run, count, pieces, "counting pairs")
        pairs = tables.popitem()[1]
        while tables:
            pairs += tables.popitem()[1]
        allowed = run.zeros((n + 1, n // 64 * 64 + 64), bool)
        for rank in range(n):
            line = pairs[rank * (rank - 1) // 2 :][:rank]
            allowed[rank, :rank] = allowed[:rank, rank] = line >= min_count
            allowed[rank, rank] = allowed[rank, :rank].any()
        allowed[n] = allowed[:, n] = True
        return np.packbits(allowed, axis=1, bitorder="little").view("<u8").astype(np.uint64)

    def project(
        self,
        files: ExitStack,
        pieces: Sequence[Piece],
        n_items: int,
        n_buckets: int,
        partners: NDArray[np.uint64],
        kind: str,
    ) -> RowFile:
        """A file with a bucket for each of the first ranks: see `Merger.project`."""
        whole_rows = kind in ("closed", "maximal")

        def add(merger: merging.Merger, rows: Transactions) -> None:
            merger.project(_as_ranked(rows, n_items), partners, whole_rows, kind == "closed")

        return self._merged(files, pieces, n_items, n_buckets, add, "projecting rows")

    def _merged(
        self,
        files: ExitStack,
        pieces: Sequence[Piece],
        n_items: int,
        n_buckets: int,
        add: Callable[[merging.Merger, Transactions], None],
        doing: str,
    ) -> RowFile:
        file = RowFile(range(n_buckets))
        files.callback(file.close)
        n_words = self.budget.worker_bytes // _WORKER_BYTES_PER_WORD

        def merge(task: int, first: int) -> None:
            n_flushed = 0

            def flush(first_rows: Any, offsets: Any, items: Any, weights: Any) -> None:
                nonlocal n_flushed
                n_flushed += 1
                file.add(task, n_flushed, Rows(offsets, items, (), weights), first_rows)

            merger = merging.Merger(self.run, n_words, n_items, n_buckets, flush)
            for place in range(len(pieces))[first : first + _BATCHES_PER_TASK]:
                add(merger, pieces[place]())
            merger.finish()

        self.budget.share(self.run, merge, range(0, len(pieces), _BATCHES_PER_TASK), doing)
        return file


def _as_ranked(rows: Transactions, n_items: int) -> RankedRows:
    return RankedRows(rows.offsets, rows.codes, rows.weights, n_items)
