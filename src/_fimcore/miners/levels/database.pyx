"""The rows, which shrink from pass to pass.

A pass is divided among threads by the first items of its candidates, so that no counter is shared
and those in use fit the cache. An index leads from an item to what follows it in each row.
"""

import numpy as np

cimport cython
from libc.stdint cimport uint8_t
from libc.string cimport memmove

from _fimcore.base.control cimport address_of
from _fimcore.base.workspace cimport Workspace, spend, take
from _fimcore.divide.conditional cimport Row, Rows
from _fimcore.divide.equal_rows cimport merge_equal

# Weights slow the counting a little, so merging must leave no more than this share of the rows.
cdef double MOST_LEFT_BY_MERGING = 0.8


@cython.final
cdef class Database:
    """Takes over ranked rows, and is then ready for pairs."""

    def __cinit__(self, Control control not None, rows):
        cdef Workspace workspace = Workspace(control)
        cdef Py_ssize_t row, left, right
        cdef item_t last = rows.n_items - 1
        cdef item_t* items = <item_t*>address_of(rows.items)
        self.control, self.rows, self.size = control, rows, 2
        self.n_rows, self.n_items = len(rows), rows.n_items
        self.offsets, self.items = <offset_t*>address_of(rows.offsets), items
        if rows.weights is not None:
            self.weights = <count_t*>address_of(rows.weights)
        with nogil:
            for row in range(self.n_rows):
                left, right = self.offsets[row], self.offsets[row + 1] - 1
                spend(workspace, 4 + right - left)
                while left <= right:
                    items[left], items[right] = last - items[right], last - items[left]
                    left, right = left + 1, right - 1
        self.merge()

    @property
    def n_entries(self):
        return self.offsets[self.n_rows]

    def prune(self, const uint8_t[::1] is_useful, int size):
        """Drop the other items, and then the rows that are too short for a set of this size."""
        cdef Workspace workspace = Workspace(self.control)
        cdef item_t* items = self.items
        cdef Py_ssize_t row, n_rows = 0, start = 0, stop, end, i
        cdef item_t item
        self.index_arrays, self.size = None, size
        with nogil:
            for row in range(self.n_rows):
                stop, end = self.offsets[row + 1], self.offsets[n_rows]
                for i in range(start, stop):
                    item = items[end] = items[i]
                    end += is_useful[item]
                if end - self.offsets[n_rows] >= size:
                    if self.weights:
                        self.weights[n_rows] = self.weights[row]
                    n_rows += 1
                    self.offsets[n_rows] = end
                spend(workspace, 4 + stop - start)
                start = stop
        self.n_rows = n_rows
        if self.merged_weights is not None:  # it has paid once, and rows only grow more alike
            self.merge()

    cdef int merge(self) except -1:
        """Make one weighted row of equal ones."""
        cdef Workspace workspace = Workspace(self.control)
        cdef Py_ssize_t row
        cdef Row* kept
        cdef Rows rows
        rows.at, rows.n = <Row*>take(workspace, self.n_rows * sizeof(Row)), self.n_rows
        with nogil:
            for row in range(self.n_rows):
                kept = &rows.at[row]
                kept.head, kept.tail = 0, self.items + self.offsets[row]
                kept.length = self.offsets[row + 1] - self.offsets[row]
                kept.weight = self.weights[row] if self.weights else 1
                spend(workspace, 4)
            merge_equal(workspace, &rows, self.n_items)
        if rows.n > MOST_LEFT_BY_MERGING * self.n_rows:
            return 0
        self.merged_weights = self.control.empty(rows.n, np.int32)
        self.weights, self.n_rows = <count_t*>address_of(self.merged_weights), rows.n
        with nogil:
            for row in range(rows.n):
                kept = &rows.at[row]
                memmove(self.items + self.offsets[row], kept.tail, kept.length * sizeof(item_t))
                self.offsets[row + 1] = self.offsets[row] + kept.length
                self.weights[row] = kept.weight
                spend(workspace, 8 + kept.length)
        return 0

    def index(self):
        """List the tails that are long enough."""
        cdef Workspace workspace = Workspace(self.control)
        cdef const offset_t* offsets = self.offsets
        cdef const item_t* items = self.items
        cdef Py_ssize_t row, i, at
        cdef Py_ssize_t n = self.n_entries - (self.size - 1) * self.n_rows
        arrays = [self.control.zeros(self.n_items + 2, np.int64)]
        arrays.append(self.control.empty(n + PREFETCHED, np.uint64))
        arrays[1][n:] = 0
        cdef offset_t* ends = <offset_t*>address_of(arrays[0]) + 1
        cdef uint64_t* occurrences = <uint64_t*>address_of(arrays[1])
        cdef count_t* weights = NULL
        if self.weights:
            arrays.append(self.control.empty(n, np.int32))
            weights = <count_t*>address_of(arrays[2])
        with nogil:
            for row in range(self.n_rows):
                for i in range(offsets[row], offsets[row + 1] - self.size + 1):
                    ends[items[i] + 1] += 1
                spend(workspace, 4 + offsets[row + 1] - offsets[row])
            for i in range(self.n_items):
                ends[i + 1] += ends[i]
            for row in range(self.n_rows):
                for i in range(offsets[row], offsets[row + 1] - self.size + 1):
                    at = ends[items[i]]
                    ends[items[i]] = at + 1
                    occurrences[at] = <uint64_t>(i + 1) << LENGTH_BITS | (offsets[row + 1] - i - 1)
                    if weights:
                        weights[at] = self.weights[row]
                spend(workspace, 4 * (offsets[row + 1] - offsets[row]))
        self.index_arrays = arrays
        self.starts, self.occurrences, self.tail_weights = ends - 1, occurrences, weights
