"""For data with few rows: each rank as a mask of the rows that hold it, shortest rows first."""

import numpy as np

cimport cython
from libc.stdint cimport uint64_t
from libc.string cimport memset

from _fimcore.base.control cimport Control, address_of
from _fimcore.base.random cimport below
from _fimcore.base.workspace cimport spend, take

cdef enum:
    ORDERING_RANKS = 40  # so many fit a word beside a row's length


def shortest_first(Workspace workspace not None, const offset_t[::1] offsets,
                   const item_t[::1] codes, const item_t[::1] ranks):
    """The rows by their number of ranks, and then by their first ranks: the more alike the rows
    that are intersected first, the fewer sets there are on the way."""
    key_array = workspace.control.empty(offsets.shape[0] - 1, np.uint64)
    cdef uint64_t[::1] keys = key_array
    cdef uint64_t key, top = <uint64_t>1 << ORDERING_RANKS
    cdef Py_ssize_t row, i
    cdef item_t rank
    with nogil:
        for row in range(keys.shape[0]):
            key = top - 1
            for i in range(offsets[row], offsets[row + 1]):
                rank = ranks[codes[i]]
                if rank >= 0:
                    key += top - (top >> min(rank + 1, 63))
            keys[row] = key
            spend(workspace, 4 + offsets[row + 1] - offsets[row])
    return np.argsort(key_array, kind="stable")


@cython.final
cdef class RowMasks:
    def __cinit__(self, Control control not None, problem):
        data = problem.source
        cdef const offset_t[::1] offsets = data.offsets
        cdef const item_t[::1] codes = data.codes
        cdef const item_t[::1] ranks = problem.ranks()
        cdef Workspace workspace = Workspace(control)
        cdef Py_ssize_t n_rows = len(data), row, place, i
        by_length = shortest_first(workspace, offsets, codes, ranks)
        cdef const Py_ssize_t[::1] order = by_length
        self.order, self.offsets, self.codes, self.ranks = order, offsets, codes, ranks

        self.n_items, self.words = problem.n_items, max((n_rows + 63) // 64, 1)
        self.min_count = problem.min_count
        self.arrays = [control.zeros((self.n_items, self.words), np.uint64)]
        cdef word_t* bits = <word_t*>address_of(self.arrays[0])
        self.bits = bits
        if data.weights is not None:
            self.arrays.append(data.weights[by_length])
            self.weights = <count_t*>address_of(self.arrays[1])
        with nogil:
            for place in range(n_rows):
                row = order[place]
                for i in range(offsets[row], offsets[row + 1]):
                    if ranks[codes[i]] >= 0:
                        bits[ranks[codes[i]] * self.words + (place >> 6)] |= bit_of(place)
                spend(workspace, 4 + 4 * (offsets[row + 1] - offsets[row]))

    cdef int is_maximal(self, Workspace workspace, const word_t* rows,
                        count_t count) except -1 nogil:
        """An item that extends the set cannot miss all of its first few rows, so only their
        items are tried."""
        cdef count_t spare = count - self.min_count
        cdef size_t word, bit
        cdef word_t rest
        for word in range(self.words if spare else 0):
            rest = rows[word]
            while rest and spare >= 0:
                bit, rest = 64 * word + lowest_bit(rest), rest & (rest - 1)
                if self.count_items(workspace, bit, rows, self.min_count, count - 1, 1):
                    return 0
                spare -= self.weights[bit] if self.weights else 1
        return 1

    cdef int count_items(self, Workspace workspace, size_t bit, const word_t* rows, count_t low,
                         count_t high, int enough) except -1 nogil:
        cdef offset_t start = self.offsets[self.order[bit]], i = start
        cdef offset_t stop = self.offsets[self.order[bit] + 1]
        cdef item_t rank
        cdef count_t count
        cdef int n = 0
        while i < stop and n < enough:
            rank = self.ranks[self.codes[i]]
            if rank >= 0:
                count = weigh(self.bits + rank * self.words, rows, self.words, self.weights)
                n += low <= count <= high
            i += 1
        spend(workspace, 2 * (i - start) * self.words)
        return n

    def sample_overlap(self, Control control not None, int n_samples):
        """Take an item and just enough of its rows to be frequent: how many other items do those
        rows share, on average? The sample is the same on every call."""
        cdef Workspace workspace = Workspace(control)
        cdef word_t* chosen = <word_t*>take(workspace, self.words * sizeof(word_t))
        cdef const word_t* rows
        cdef uint64_t random = 0, total = 0
        cdef size_t bit = 0, sample
        cdef count_t weight
        for sample in range(<size_t>n_samples):
            rows = self.bits + (2 * sample + 1) * self.n_items // (2 * n_samples) * self.words
            memset(chosen, 0, self.words * sizeof(word_t))
            weight = 0
            while weight < self.min_count:
                bit = below(&random, self.order.shape[0])
                if rows[bit >> 6] & ~chosen[bit >> 6] & bit_of(bit):
                    chosen[bit >> 6] |= bit_of(bit)
                    weight += self.weights[bit] if self.weights else 1
                spend(workspace, 8)
            total += self.count_items(workspace, bit, chosen, weight, weight, self.n_items) - 1
        return total / <double>n_samples
