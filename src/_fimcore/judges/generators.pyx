"""The judge that keeps generators: sets whose every proper subset has a higher count.

That is so if, for each of the set's items, some row holds all the others but not this one. Call
such a row critical. An item's critical rows only get fewer as the set grows, so it is enough to
remember the first, and to search on from there when a new item rules it out.
"""

import numpy as np

cimport cython

from _fimcore.base.control cimport address_of
from _fimcore.base.types cimport item_t, row_t
from _fimcore.base.workspace cimport Mark, Workspace, mark, release
from _fimcore.data.covers cimport Cover, Covers, holds
from _fimcore.data.finding cimport NO_ROW, Demand, first_row, inside, outside
from _fimcore.judges.hereditary cimport Hereditary
from _fimcore.report.reporter cimport Prefix

cdef enum:
    FIRST_SIZES = 16


# The rows that hold the first few items of the prefix.
cdef struct Stem:
    Cover cover
    Mark end


@cython.final
cdef class GeneratorJudge(Hereditary):
    """`covers` indexes all the rows, even those without the included items, and knows rank r as
    `data_codes[r]`. Past the first `n_unsifted`, no item of a set is a perfect extension.
    The first `n_trusted` are taken to have critical rows."""

    cdef Covers covers
    cdef const item_t[::1] data_codes
    cdef int n_unsifted
    cdef int n_trusted
    cdef Demand* demands
    cdef Workspace stem_memory
    cdef Stem* stems  # by their number of items, worked out only when needed
    cdef Py_ssize_t longest_stem
    cdef row_t* critical  # a triangle, with a line of rows for each size
    cdef Py_ssize_t n_sizes
    cdef object arrays
    cdef object critical_array

    def __cinit__(
        self, Workspace workspace not None, Covers covers not None, data_codes, int n_unsifted,
        int n_trusted,
    ):
        self.covers = covers
        self.data_codes, self.n_unsifted, self.n_trusted = data_codes, n_unsifted, n_trusted
        self.arrays = [
            workspace.control.zeros((len(data_codes) + 1) * size // 8, np.int64)
            for size in (sizeof(Demand), sizeof(Stem))
        ]
        self.demands = <Demand*>address_of(self.arrays[0])
        self.stems = <Stem*>address_of(self.arrays[1])
        self.stem_memory = Workspace(workspace.control)
        self.stems[0].cover = covers.all_rows
        self.stems[0].end = mark(self.stem_memory)

    cdef int passes(self, const Prefix* prefix) except -1 nogil:
        cdef Py_ssize_t position, last = prefix.size - 1
        cdef row_t row
        self.longest_stem = min(self.longest_stem, last)
        if last >= self.n_sizes:
            with gil:
                self.grow()
        cdef row_t* rows = self.critical + last * (last + 1) // 2
        cdef const row_t* before = rows - last
        cdef const Cover* added = self.cover_at(prefix, last)
        # The latest items first: their critical rows are the likeliest to run out.
        for position in range(last - 1, self.n_trusted - 1, -1):
            row = before[position]
            if row == NO_ROW or not holds(added, row):
                row = self.search(prefix, position, row + 1)
                if row == NO_ROW:
                    return 0
            rows[position] = row
        # The new item has a critical row, or the miner would have dropped it as perfect.
        rows[last] = NO_ROW
        if last < self.n_trusted or last >= self.n_unsifted:
            return 1
        return self.search(prefix, last, 0) != NO_ROW

    cdef inline const Cover* cover_at(
        self, const Prefix* prefix, Py_ssize_t position
    ) noexcept nogil:
        return &self.covers.of_item[self.data_codes[prefix.items[position]]]

    cdef inline const Cover* stem(self, const Prefix* prefix, Py_ssize_t size) except NULL nogil:
        cdef Stem* stem
        cdef item_t item
        while self.longest_stem < size:
            item = self.data_codes[prefix.items[self.longest_stem]]
            self.longest_stem += 1
            stem = &self.stems[self.longest_stem]
            release(self.stem_memory, (stem - 1).end)
            self.covers.narrow(self.stem_memory, &(stem - 1).cover, item, &stem.cover)
            self.covers.thin(self.stem_memory, &stem.cover)
            stem.end = mark(self.stem_memory)
        return &self.stems[size].cover

    cdef row_t search(self, const Prefix* prefix, Py_ssize_t position, row_t start) except -2 nogil:
        """The first critical row of the item at `position`. There is none before `start`."""
        cdef Demand* demands = self.demands
        cdef Py_ssize_t i, n = prefix.size - position
        demands[0] = inside(self.stem(prefix, position))
        for i in range(1, n):
            demands[i] = inside(self.cover_at(prefix, position + i))
        demands[n] = outside(self.cover_at(prefix, position))
        return first_row(self.workspace, self.covers, demands, n + 1, start)

    cdef int grow(self) except -1:
        cdef Py_ssize_t n_sizes = max(2 * self.n_sizes, FIRST_SIZES)
        array = self.workspace.control.empty(n_sizes * (n_sizes + 1) // 2, np.int32)
        if self.n_sizes:
            array[:len(self.critical_array)] = self.critical_array
        self.critical_array, self.critical, self.n_sizes = array, <row_t*>address_of(array), n_sizes
        return 0
