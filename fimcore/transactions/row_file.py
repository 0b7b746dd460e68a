"""Rows in a temporary file, and how much of them a call may hold at once."""

import itertools
import math
import operator
import threading
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import Any, Self, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from fimcore.parallel import map_in_order
from fimcore.run import Run
from fimcore.temporary import TemporaryFile
from fimcore.transactions.rows import Rows, take_rows

Task = TypeVar("Task")
Batch = TypeVar("Batch")
#: Records of the type `_BLOCK`.
Blocks: TypeAlias = NDArray[np.void]

# Beyond this a worker gains nothing, and the memory is better spent on more workers.
_MAX_WORKER_BYTES = 128 << 20
# A batch of this size stays in the cache between the steps of a pass.
_MAX_BATCH_CELLS = 1 << 19
# What a search takes at most for each item and each row: the rows, a ranked copy, their index
# and the scratch space of the largest branch, with as much again left for the results.
_SEARCH_BYTES_PER_CELL = 48
# The columns of a block.
_INDEX, _LENGTHS, _CODES, _WEIGHTS = range(4)
# What places a block, where its columns lie, and the bytes of a value in each (0 if absent).
_BLOCK = np.dtype([("task", "i8"), ("turn", "i4"), ("starts", "i8", 4), ("widths", "u1", 4)])
# To read a block in more parts than this costs more than to copy it.
_MAX_SLIVERS = 64
# The size of a copy's blocks, which is about that of a merger's.
_BATCHES_PER_COPY = 3
_CELLS_PER_INDEX_ENTRY = 4


@dataclass(frozen=True)
class Budget:
    """Sizes in cells, of which a row has one and one for each item.

    Only `workers` depends on the number of threads, so that the order of results does not.
    """

    workers: int
    worker_bytes: int
    batch_cells: int
    search_cells: int

    @classmethod
    def of(cls, run: Run) -> Self:
        limit = run.spare_bytes() + run.used_bytes
        worker_bytes = min(limit // 8, _MAX_WORKER_BYTES)
        return cls(
            workers=min(run.threads, limit // max(2 * worker_bytes, 1)),
            worker_bytes=worker_bytes,
            batch_cells=min(worker_bytes // 64 + 1, _MAX_BATCH_CELLS),
            search_cells=limit // _SEARCH_BYTES_PER_CELL,
        )

    def share(
        self, run: Run, work: Callable[[int, Task], None], tasks: Iterable[Task], doing: str
    ) -> None:
        """Call `work` with each task and its number. Tasks are made only as workers are free."""
        numbered, lock = enumerate(tasks), threading.Lock()
        n_done, n_tasks = 0, operator.length_hint(tasks)

        def serve(_: int) -> None:
            nonlocal n_done
            while not run.stopped:
                with lock:
                    task = next(numbered, None)
                if task is None:
                    return
                work(*task)
                n_done += 1
                run.poll()

        with run.phase(doing):
            run.status = (lambda: (n_done / n_tasks, "the rows on disk")) if n_tasks else None
            map_in_order(run, serve, range(self.workers))
            run.status = None


class Pieces(Sequence[Callable[[], Batch]]):
    """For each span of blocks between `bounds` a function that reads it, made when it is wanted."""

    def __init__(self, read: Callable[[Blocks], Batch], blocks: Blocks, bounds: Any) -> None:
        self._read, self._blocks, self._bounds = read, blocks, bounds

    def __len__(self) -> int:
        return len(self._bounds) - 1

    def __getitem__(self, place: Any) -> Any:
        place = range(len(self))[place]
        return partial(self._read, self._blocks[self._bounds[place] : self._bounds[place + 1]])


class RowFile:
    """Blocks of rows, each sorted into `buckets`. Any thread may add or read."""

    def __init__(self, buckets: range = range(1)) -> None:
        self.buckets = buckets
        #: The rows and the items in each bucket, from 0.
        self.sizes = np.zeros((buckets.stop, 2), np.int64)
        self._blocks, self._new_blocks = np.zeros(0, _BLOCK), bytearray()
        # Each column is as narrow as it can be, but stays wide, so that neighbours are alike.
        self._widths = [1] * 4
        self._lock = threading.Lock()
        self._file = TemporaryFile()
        self.close = self._file.close

    @property
    def blocks(self) -> Blocks:
        with self._lock:
            if self._new_blocks:
                self._blocks = np.append(self._blocks, np.frombuffer(self._new_blocks, _BLOCK))
                self._blocks.sort(order=["task", "turn"])
                self._new_blocks = bytearray()
            return self._blocks

    @property
    def n_cells(self) -> int:
        return int(self.sizes.sum())

    def add(
        self, task: int, turn: int, rows: Any, first_rows: NDArray[np.int64] | None = None
    ) -> None:
        """Keep `rows`, whose buckets start at `first_rows`. `task` and `turn` place the block."""
        offsets = rows.offsets
        firsts = np.array([0, len(offsets) - 1]) if first_rows is None else first_rows
        index = np.column_stack([firsts, offsets[firsts] - offsets[0]])
        columns = [index, np.diff(offsets), rows.codes[offsets[0] : offsets[-1]]]
        self._write(task, turn, columns if rows.weights is None else [*columns, rows.weights])

    def read(
        self, run: Run, blocks: Blocks, buckets: range = range(1), code_type: Any = np.int32
    ) -> tuple[Rows, NDArray[np.int64]]:
        """The rows of some buckets, block by block, and how many each block has in each."""
        index = self._index(run, blocks, buckets)
        (first_rows, first_codes), (n_rows, n_codes) = index[:, 0].T, (index[:, -1] - index[:, 0]).T
        offsets, codes = run.zeros(n_rows.sum() + 1, np.int64), run.empty(n_codes.sum(), code_type)
        self._fill(offsets[1:], blocks, _LENGTHS, first_rows, n_rows)
        np.cumsum(offsets, out=offsets)
        self._fill(codes, blocks, _CODES, first_codes, n_codes)
        weights = None
        if blocks["widths"][:, _WEIGHTS].any():
            weights = run.empty(n_rows.sum(), np.int32)
            self._fill(weights, blocks, _WEIGHTS, first_rows, n_rows)
        run.poll()
        return Rows(offsets, codes, (), weights), np.diff(index[:, :, 0])

    def each_block(self, read: Callable[[Blocks], Batch]) -> Pieces[Batch]:
        return Pieces(read, self.blocks, range(len(self.blocks) + 1))

    def pieces(
        self, run: Run, read: Callable[[Blocks], Batch], buckets: range, n_cells: int
    ) -> Pieces[Batch]:
        """`read` for as many blocks together as have up to `n_cells` in these buckets."""
        blocks = self.blocks
        before, through = (
            self._index(run, blocks, range(edge, edge)).sum(axis=(1, 2))
            for edge in (buckets.start, buckets.stop)
        )
        sizes = through - before + _CELLS_PER_INDEX_ENTRY * len(buckets)
        stops = np.fromiter((band.stop for band in bands(sizes, n_cells)), np.int64)
        return Pieces(read, blocks, np.append(0, stops))

    def in_bands(
        self, run: Run, sizes: NDArray[Any], most: int
    ) -> Generator[tuple["RowFile", range], None, None]:
        """The `bands` of buckets with these `sizes`, each with a file to read it from before the
        next is asked for.

        A band has a sliver of every block, so that many of both would make the reads quadratic.
        Then one range of bands after another is first copied to a file of fewer blocks.
        """
        first, n_blocks = self.buckets.start, len(self.blocks)
        # A bucket also takes an entry of each block's index.
        found = bands(sizes[first : self.buckets.stop] + n_blocks, most)
        edges = [first, *(first + band.stop for band in found)]
        n_bands = len(edges) - 1
        if min(n_bands, n_blocks) <= _MAX_SLIVERS:
            yield from ((self, range(*ends)) for ends in itertools.pairwise(edges))
            return
        n_ranges = min(math.isqrt(n_bands - 1) + 1, _MAX_SLIVERS)
        cuts = (edges[n_bands * place // n_ranges] for place in range(n_ranges + 1))
        for ends in itertools.pairwise(cuts):
            with closing(RowFile(range(*ends))) as copy:
                self._copy_to(run, copy)
                yield from copy.in_bands(run, sizes, most)

    def _copy_to(self, run: Run, copy: "RowFile") -> None:
        """The rows of the buckets that `copy` has, which keep their order."""

        def joined(blocks: Blocks) -> list[NDArray[Any]]:
            index = self._index(run, blocks, copy.buckets)
            sizes = np.diff(index, axis=1).reshape(-1, 2)
            by_bucket = np.arange(len(sizes)).reshape(len(blocks), -1).T.ravel()
            columns = [(index - index[:, :1]).sum(axis=0)]
            for column in range(_LENGTHS, np.count_nonzero(blocks["widths"][0])):
                unit = int(column == _CODES)
                firsts, ends = index[:, 0, unit], index[:, -1, unit]
                offsets = np.append(0, sizes[:, unit].cumsum())
                values = run.empty(offsets[-1], f"u{blocks['widths'][:, column].max()}")
                self._fill(values, blocks, column, firsts, ends - firsts)
                columns.append(take_rows(run, values, offsets, by_bucket)[0])
            return columns

        budget = Budget.of(run)
        pieces = self.pieces(run, joined, copy.buckets, _BATCHES_PER_COPY * budget.batch_cells)
        budget.share(run, lambda task, read: copy._write(task, 0, read()), pieces, "sorting rows")

    def _write(self, task: int, turn: int, columns: list[NDArray[Any]]) -> None:
        block, parts = np.array((task, turn, 0, 0), _BLOCK), []
        for place, column in enumerate(columns):
            width = max(np.min_scalar_type(column.max(initial=0)).itemsize, self._widths[place])
            block["widths"][place] = self._widths[place] = width
            parts.append(column.astype(f"u{width}", copy=False).reshape(-1).view(np.uint8).data)
        block["starts"][: len(parts)] = self._file.append(parts)[:-1]
        with self._lock:
            self._new_blocks += block.tobytes()
            self.sizes[self.buckets.start :] += np.diff(columns[_INDEX], axis=0)

    def _index(self, run: Run, blocks: Blocks, buckets: range) -> NDArray[np.int64]:
        """For each block, the first row and item of each bucket and of the one after them."""
        index = run.empty((len(blocks), len(buckets) + 1, 2), np.int64)
        first = 2 * (buckets.start - self.buckets.start)
        firsts, lengths = np.full((len(blocks), 2), [first, 2 * len(buckets) + 2]).T
        self._fill(index.reshape(-1), blocks, _INDEX, firsts, lengths)
        return index

    def _fill(
        self, out: NDArray[Any], blocks: Blocks, column: int, firsts: Any, lengths: Any
    ) -> None:
        """Read a stretch of one column of each block. Blocks of one width are read in one go."""
        widths = blocks["widths"][:, column]
        places, sizes = blocks["starts"][:, column] + firsts * widths, lengths * widths
        start = at = 0
        for width, alike in itertools.groupby(widths.tobytes()):
            span = slice(start, start := start + len(bytes(alike)))
            part = out[at : (at := at + lengths[span].sum())]
            stored = part if part.itemsize == width else np.empty(len(part), f"u{width}")
            self._file.fill(stored.view(np.uint8).data, places[span].data, sizes[span].data)
            if stored is not part:
                part[:] = stored


def bands(sizes: NDArray[np.int64], most: int) -> Iterator[range]:
    """Consecutive ranges whose sizes add up to at most `most`, or that are of length one."""
    ends, start = np.cumsum(sizes), 0
    while start < len(ends):
        stop = int(np.searchsorted(ends, ends[start] - sizes[start] + most, "right"))
        yield range(start, start := max(stop, start + 1))
