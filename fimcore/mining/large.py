"""`mine`, `count` and `stream` for transactions on disk."""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from fimcore.labels import index_of
from fimcore.mining import collecting, counting, held, top
from fimcore.mining.dividing import Division
from fimcore.mining.job import Job
from fimcore.mining.trusted import are_generators, trusted_items
from fimcore.options import Search
from fimcore.problem import included_and_excluded
from fimcore.results import Itemsets, Origin, Spectrum
from fimcore.results.columns import BYTES_PER_SET, code_type
from fimcore.results.reshaping import stacked
from fimcore.run import Run
from fimcore.transactions import Rows
from fimcore.transactions.on_disk import StoredTransactions
from fimcore.transactions.row_file import Budget, RowFile
from fimcore.transactions.rows import copied

Result = TypeVar("Result", Itemsets, Spectrum)
# Sets and, for generators, which of their items have been taken on trust.
_Found: TypeAlias = tuple[Itemsets, NDArray[np.bool_] | None]

# The first threshold for `top_k` is this share of what a sample suggests. Each that gives too few
# sets costs further passes, and is divided by the next number.
_SHARE_OF_SAMPLED_COUNT = 0.8
_THRESHOLD_STEP = 3
# What a result takes besides its arrays.
_CELLS_PER_OBJECT = 100


def find_itemsets(data: StoredTransactions, search: Search, run: Run) -> Itemsets:
    if search.top_k is not None:
        return _most_frequent(data, search, search.top_k, run)
    with _Search(data, search, run) as large:
        if (job := large.whole_job()) is not None:
            return large.of_the_data(collecting.collect(job))
        # Kept on disk until the end, so that the searches have the memory and nothing is copied.
        file = RowFile()
        large.callback(file.close)
        dtype = np.dtype(code_type(len(large.labels)))
        for order, sets in enumerate(large.batches(collecting.itemset_batches)):
            column, weights = sets._items, sets.counts.astype(np.int32)
            file.add(order, 0, Rows(column.offsets, column.codes, (), weights))
            n_sets, n_items = file.sizes[0].tolist()
            run.require(n_sets * BYTES_PER_SET + n_items * dtype.itemsize)
        rows, _ = file.read(run, file.blocks, code_type=dtype)
        counts = copied(run, np.zeros(0) if rows.weights is None else rows.weights, np.int64)
        return Itemsets(rows.codes, rows.offsets, counts, large.labels, large.origin(len(rows)))


def count(data: StoredTransactions, search: Search, run: Run) -> Spectrum:
    with _Search(data, search, run) as large:
        if (job := large.whole_job()) is not None:
            return large.of_the_data(counting.tally(job))
        if search.kind == "generators":
            spectra = map(held.spectrum_of, large.batches(collecting.itemset_batches))
        else:
            spectra = map(large.of_the_data, map(counting.tally, large.jobs()))
        keys, how_many = np.zeros((2, 0), np.int64)
        for group in _in_groups(spectra, len, large.batch_cells):
            keys, how_many = _added(keys, how_many, group)
            run.require(4 * keys.nbytes)
        return Spectrum(keys >> 32, keys & 0xFFFFFFFF, how_many, large.origin(len(keys)))


def itemset_batches(
    data: StoredTransactions, search: Search, run: Run
) -> Generator[Itemsets, None, None]:
    with _Search(data, search, run) as large:
        if (job := large.whole_job()) is not None:
            yield from map(large.of_the_data, large.opened(collecting.itemset_batches(job)))
        else:
            yield from large.batches(collecting.itemset_batches)


def text_batches(
    data: StoredTransactions, search: Search, run: Run
) -> Generator[memoryview, None, None]:
    with _Search(data, search, run) as large:
        if (job := large.whole_job()) is not None:
            yield from collecting.text_batches(job)
        elif search.kind == "generators":
            for sets in large.batches(collecting.itemset_batches):
                yield from held.text_of(sets, run.threads)
        else:
            for job in large.jobs():
                yield from collecting.text_batches(job)
                del job


def _most_frequent(data: StoredTransactions, search: Search, k: int, run: Run) -> Itemsets:
    def best_at(raised: Search) -> Itemsets:
        with _Search(data, raised, run) as large:
            return large.best(k)

    return top.first_with_k(data, search, k, _guesses(data, search, k, run), best_at)


def _guesses(data: StoredTransactions, search: Search, k: int, run: Run) -> Iterator[int]:
    """Falling counts that k sets are likely to reach, going by one batch of the rows."""
    if batches := data.batches(run):
        sample = batches[len(batches) // 2]()
        found = top.most_frequent(sample, search.at_count(1), k, run)
        share = (found.min_count if len(found) == k else 1) / max(sample.n_transactions, 1)
        del sample, found
        guess = int(_SHARE_OF_SAMPLED_COUNT * share * data.n_transactions)
        while guess:
            yield guess
            guess //= _THRESHOLD_STEP


class _Search(ExitStack):
    """A search in parts, whose threads and temporary files end with the `with` block."""

    def __init__(self, data: StoredTransactions, search: Search, run: Run) -> None:
        super().__init__()
        self._data, self._search, self._run = data, search, run
        self._division = Division(data, search, run, run.cleanup.enter_context(self))
        self.labels = tuple(map(data.labels.__getitem__, self._division.codes.tolist()))
        self.batch_cells = Budget.of(run).batch_cells
        self._index = index_of(self.labels)
        self._n_parts = 0

    def whole_job(self) -> Job | None:
        """The one search, if the reduced rows fit in memory."""
        data, run = self._division.reduced, self._run
        return None if data is None else Job.of(data, self._search, run)

    def of_the_data(self, result: Result) -> Result:
        result.origin = replace(result.origin, data=self._data)
        return result

    def opened(self, generator: Generator[Any, None, None]) -> Any:
        return self.enter_context(closing(generator))

    def jobs(self) -> Iterator[Job]:
        def counted(job: Job) -> Job:
            self._n_parts += 1
            return job

        return map(counted, self.opened(self._division.jobs()))

    def batches(self, sets_of: Callable[[Job], Iterable[Itemsets]]) -> Iterator[Itemsets]:
        """The sets that `sets_of` takes from each part, under `labels`, in batches of some size."""

        def parts() -> Generator[_Found, None, None]:
            for job in self.jobs():
                is_trusted = (
                    trusted_items(job.problem) if self._search.kind == "generators" else None
                )
                for sets in sets_of(job):
                    marks = None if is_trusted is None else is_trusted[sets._items.codes]
                    yield self._relabelled(sets), marks
                    del sets
                del job

        origin = replace(self.origin(1), complete=False)
        found = self.opened(parts())
        for group in _in_groups(found, lambda part: _cells(part[0]), self.batch_cells):
            sets = _joined([sets for sets, _ in group], self.labels, origin)
            if self._search.kind == "generators":
                trusted, item_of = np.concatenate([m for _, m in group]), self._division.codes
                sets = sets[are_generators(self._run, self._data, item_of, sets._items, trusted)]
            if len(sets):
                yield sets

    def best(self, k: int) -> Itemsets:
        if (reduced := self._division.reduced) is not None:
            return self.of_the_data(top.most_frequent(reduced, self._search, k, self._run))

        def sets_of(job: Job) -> Iterable[Itemsets]:
            # A part's best would-be generators may prove to be none.
            is_certain = self._search.kind != "generators"
            return [top.best_of(job, k)] if is_certain else collecting.itemset_batches(job)

        best = _joined([], self.labels, self.origin(0))
        for sets in self.batches(sets_of):
            self._run.require(16 * (_cells(best) + _cells(sets)))
            best = _joined([best, sets], self.labels, sets.origin).top(k)
        best.origin = self.origin(len(best))
        return top.cut_off_at(k, best)

    def origin(self, n_found: int) -> Origin:
        stats = {"algorithm": self._search.algorithm, "parts": self._n_parts}
        return Origin.of(
            self._search,
            self._data.n_transactions,
            stats=stats | self._run.stats(),
            data=self._data,
            complete=not self._division.included,
            has_exclusions=bool(included_and_excluded(self._data, self._search)[1]),
            empty_reason="" if n_found else "No frequent set meets all the options.",
        )

    def _relabelled(self, sets: Itemsets) -> Itemsets:
        """Without its origin too, which would keep the part's rows alive."""
        codes = np.fromiter(map(self._index.__getitem__, sets.labels), code_type(len(self.labels)))
        column, origin = sets._items, replace(sets.origin, data=None)
        return Itemsets(codes[column.codes], column.offsets, sets.counts, self.labels, origin)


def _cells(sets: Itemsets) -> int:
    return len(sets) + len(sets._items.codes)


def _in_groups(
    things: Iterable[Any], size_of: Callable[[Any], int], least: int
) -> Iterator[list[Any]]:
    """Lists whose sizes add up to `least` or more, apart from the last."""
    group, size = [], 0
    for thing in things:
        group.append(thing)
        size += size_of(thing) + _CELLS_PER_OBJECT
        if size >= least:
            yield group
            group, size = [], 0
    if group:
        yield group


def _joined(parts: Sequence[Itemsets], labels: tuple[Any, ...], origin: Origin) -> Itemsets:
    sets = stacked([part._items for part in parts], labels)
    counts = np.concatenate([np.zeros(0, np.int64), *(part.counts for part in parts)])
    return Itemsets(sets.codes, sets.offsets, counts, labels, origin)


def _added(
    keys: NDArray[Any], how_many: NDArray[Any], spectra: list[Spectrum]
) -> tuple[NDArray[Any], NDArray[Any]]:
    """The cells of a spectrum, each with its size above its count, and further spectra."""
    keys = np.concatenate([keys, *(more.sizes << 32 | more.counts for more in spectra)])
    how_many = np.concatenate([how_many, *(more["how_many"] for more in spectra)])
    if how_many.dtype != object and how_many.sum(dtype=np.float64) >= 2**62:
        how_many = how_many.astype(object)
    keys, places = np.unique(keys, return_inverse=True)
    totals = np.zeros(len(keys), how_many.dtype)
    np.add.at(totals, places, how_many)
    return keys, totals
