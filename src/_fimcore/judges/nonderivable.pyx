"""Non-derivable sets (Calders and Goethals), and their closures (Muhonen and Toivonen).

A set of k items sorts the rows into 2^k cells, by which of its items they lack. Given the counts of
its subsets, its own count could be lower by the smallest cell that lacks an even number of items,
and higher by the smallest that lacks an odd number. So it is derivable just if a cell of each
parity is empty, and one row of each cell shows that it is not.
"""

import numpy as np

cimport cython

from _fimcore.base.control cimport address_of
from _fimcore.base.platform cimport popcount
from _fimcore.base.sorting cimport sort
from _fimcore.base.types cimport count_t, item_t, row_t
from _fimcore.base.workspace cimport Mark, Workspace, mark, release, spend, take, take_zeros
from _fimcore.data.closures cimport Closures
from _fimcore.data.covers cimport Cover, Covers, holds
from _fimcore.data.finding cimport NO_ROW, Demand, first_row, inside, outside
from _fimcore.judges.hereditary cimport Hereditary
from _fimcore.report.reporter cimport Prefix, Sink

cdef enum:
    # A set grows only while none of its cells is empty, and there are under 2^31 rows.
    MAX_SIZE = 32
    BOTH_PARITIES = 3


@cython.final
cdef class NonderivableJudge(Hereditary):
    """`covers` indexes all the rows and knows rank r as `data_codes[r]`. With `minimal`, a set of
    two or more items must also be a generator."""

    cdef Covers covers
    cdef const item_t[::1] data_codes
    cdef bint minimal
    # The first row of cell c, whose bits mark the positions lacked, is at 2^size + c.
    cdef row_t* first_rows
    cdef size_t capacity
    cdef object row_array
    cdef bint[MAX_SIZE + 1] has_empty_cell

    def __cinit__(self, workspace, Covers covers not None, data_codes, bint minimal):
        self.covers, self.data_codes, self.minimal = covers, data_codes, minimal
        self.row_array = np.zeros(2, np.int32)

    cdef int passes(self, const Prefix* prefix) except -1 nogil:
        cdef int position, last = prefix.size - 1, empty_parities = 0
        cdef size_t cell, other, n_cells = <size_t>1 << last
        cdef Demand[MAX_SIZE] demands
        cdef row_t row
        if self.has_empty_cell[last]:  # both its halves would be empty
            return 0
        if 4 * n_cells > self.capacity:
            with gil:
                self.row_array = self.workspace.control.grown(self.row_array, 4 * n_cells)
                self.first_rows = <row_t*>address_of(self.row_array)
                self.capacity = len(self.row_array)
        cdef const row_t* before = self.first_rows + n_cells
        cdef row_t* after = self.first_rows + 2 * n_cells
        for position in range(prefix.size):
            demands[position].cover = &self.covers.of_item[self.data_codes[prefix.items[position]]]
        for cell in range(n_cells):
            # The new item halves each cell. The old first row is that of one half.
            row = before[cell]
            other = cell + n_cells if holds(demands[last].cover, row) else cell
            after[other ^ n_cells] = row
            for position in range(prefix.size):
                demands[position].flip = -(other >> position & 1)
            after[other] = first_row(self.workspace, self.covers, demands, prefix.size, row + 1)
            if after[other] == NO_ROW:
                empty_parities |= 1 << (popcount(other) & 1)
                if empty_parities == BOTH_PARITIES:
                    return 0
                if self.minimal and last and popcount(other) == 1:
                    return 0
        self.has_empty_cell[prefix.size] = empty_parities != 0
        return 1


@cython.final
cdef class Closer(Sink):
    """Takes non-derivable generators in the ranks of `searched`, and passes on their closures in
    the ranks of `problem`, if they meet its options.

    A closure may have many such generators. It is passed on only for the one that a search within
    it comes to first, so that threads share nothing and nothing is remembered.
    """

    cdef Workspace workspace
    cdef Sink sink
    cdef Covers covers
    cdef Closures closures
    cdef NonderivableJudge judge
    cdef const item_t[::1] searched_codes
    cdef const item_t[::1] data_codes
    cdef item_t* rank_of
    cdef int n_included
    cdef Prefix closure
    cdef Cover cover
    cdef Prefix trial
    cdef Demand[MAX_SIZE + 1] demands  # a row outside `cover`, with the items of the trial

    def __cinit__(self, Workspace workspace not None, Covers covers not None, problem, searched,
                  Sink sink not None):
        cdef Py_ssize_t rank
        self.workspace, self.covers, self.sink = workspace, covers, sink
        self.closures = Closures(workspace, covers, problem.data)
        self.judge = NonderivableJudge(workspace, covers, problem.data_codes, True)
        self.searched_codes, self.data_codes = searched.data_codes, problem.data_codes
        self.rank_of = <item_t*>take(workspace, covers.n_items * sizeof(item_t))
        for rank in range(self.data_codes.shape[0]):
            self.rank_of[self.data_codes[rank]] = rank
        self.n_included = len(problem.included)
        self.closure.min_size, self.closure.max_size = problem.min_size, problem.max_size
        self.trial.items = <item_t*>take(workspace, (MAX_SIZE + 1) * sizeof(item_t))
        self.demands[0] = outside(&self.cover)

    def open(self):
        self.full = False
        return self.sink

    cdef int accept(self, Prefix* prefix, count_t count) except -1 nogil:
        cdef Mark before = mark(self.workspace)
        cdef Prefix* closure = &self.closure
        cdef item_t[MAX_SIZE] items
        cdef int i, n_included = 0
        for i in range(prefix.size):
            items[i] = self.searched_codes[prefix.items[i]]
        closure.size = self.closures.close(items, prefix.size, &self.cover, &closure.items)
        for i in range(closure.size):
            closure.items[i] = self.rank_of[closure.items[i]]
            n_included += closure.items[i] >= self.data_codes.shape[0] - self.n_included
        if n_included == self.n_included and closure.min_size <= closure.size <= closure.max_size:
            if closure.size == prefix.size or self.comes_first(items, prefix.size):
                closure.kept_size = 0
                self.sink.accept(closure, count)
                self.full = self.sink.full
        release(self.workspace, before)
        return 0

    cdef int comes_first(self, item_t* items, int size) except -1 nogil:
        cdef int i
        sort(self.closure.items, self.closure.size)
        if self.cover.length == self.covers.n_rows:
            return items[0] == self.data_codes[self.closure.items[0]]
        self.search(0, 0, <int*>take_zeros(self.workspace, self.closure.size * sizeof(int)))
        if self.trial.size != size:
            return 0
        for i in range(size):
            self.trial.items[i] = self.data_codes[self.trial.items[i]]
        sort(self.trial.items, size)
        sort(items, size)
        for i in range(size):
            if items[i] != self.trial.items[i]:
                return 0
        return 1

    cdef int search(self, int size, row_t start, int* tried_at) except -1 nogil:
        """Complete the trial's first `size` items to a non-derivable generator, if they can be.
        A row that holds them but not the closure must be ruled out by one of the other items."""
        cdef int i
        cdef const Cover* rows
        cdef row_t row = first_row(self.workspace, self.covers, self.demands, size + 1, start)
        if row == NO_ROW:
            return 1
        spend(self.workspace, 8 * self.closure.size)
        for i in range(self.closure.size - 1, -1, -1):
            rows = &self.covers.of_item[self.data_codes[self.closure.items[i]]]
            if not tried_at[i] and not holds(rows, row):
                self.trial.items[size], self.trial.size = self.closure.items[i], size + 1
                self.demands[size + 1], tried_at[i] = inside(rows), size + 1
                if self.judge.passes(&self.trial) and self.search(size + 1, row + 1, tried_at):
                    return 1
        for i in range(self.closure.size):
            tried_at[i] = 0 if tried_at[i] == size + 1 else tried_at[i]
        return 0
