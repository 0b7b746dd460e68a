"""Counts candidates by intersecting bit vectors. The intersection of each prefix is kept for all
the candidates that start with it.

The dense strategy works on whole vectors. The sparse one first packs the vectors that it needs
down to the rows of the candidates' first item. Each first item gets the one that costs less.
"""

import numpy as np

cimport cython
from libc.stdint cimport uint8_t

from _fimcore.base.control cimport address_of
from _fimcore.base.types cimport count_t, item_t, word_t
from _fimcore.base.workspace cimport Mark, Workspace, mark, release, spend, take, take_zeros
from _fimcore.data.packing cimport Packing, pack, plan_packing
from _fimcore.data.sections cimport (
    Sections,
    clear_sections,
    next_position,
    place_sections,
    reserve_row,
)
from _fimcore.miners.levels.candidates cimport Candidates, Step
from _fimcore.miners.levels.database cimport Database
from _fimcore.simd.kernels cimport Kernels, active_kernels, padded_words

cdef double NANOSECONDS_PER_WORD = 0.2


cdef struct Vectors:
    const word_t** of_item
    const word_t* weights  # of the rows in each word, or NULL if all are 1
    size_t words


cdef size_t lay_out(Database database, Sections* sections) noexcept nogil:
    """Returns the length of a vector."""
    cdef Py_ssize_t row
    clear_sections(sections)
    for row in range(database.n_rows):
        reserve_row(sections, database.weights[row] if database.weights else 1)
    return padded_words(place_sections(sections))


def vector_bytes(Database database not None):
    cdef Sections sections
    return lay_out(database, &sections) * sizeof(word_t)


@cython.final
cdef class BitVectors:
    """The vertical layout of a database that was pruned to the useful items.

    A `sparse_bias` above 1 favours the sparse strategy.
    """

    cdef Vectors whole
    cdef int n_items
    cdef double sparse_bias
    cdef const Kernels* kernels
    cdef object arrays

    def __cinit__(self, Database database not None, const uint8_t[::1] is_useful,
                  double sparse_bias):
        cdef Workspace workspace = Workspace(database.control)
        cdef Sections sections
        cdef size_t words = lay_out(database, &sections), at
        cdef Py_ssize_t row, i
        cdef count_t weight
        self.n_items, self.sparse_bias = database.n_items, sparse_bias
        self.kernels = active_kernels()
        self.arrays = [
            database.control.zeros((np.count_nonzero(is_useful), words), np.uint64),
            database.control.zeros(words, np.uint64),
            database.control.empty(self.n_items, np.uintp),
        ]
        cdef word_t* bits = <word_t*>address_of(self.arrays[0])
        cdef word_t* weights = <word_t*>address_of(self.arrays[1])
        cdef word_t** of_item = <word_t**>address_of(self.arrays[2])
        self.whole.of_item, self.whole.words = <const word_t**>of_item, words
        self.whole.weights = weights if database.weights else NULL
        with nogil:
            for i in range(self.n_items):
                of_item[i] = bits
                bits += words * is_useful[i]
            for row in range(database.n_rows):
                weight = database.weights[row] if database.weights else 1
                while weight:
                    at = next_position(&sections, &weight, weights)
                    for i in range(database.offsets[row], database.offsets[row + 1]):
                        of_item[database.items[i]][at >> 6] |= <word_t>1 << (at & 63)
                    spend(workspace, 8 * (database.offsets[row + 1] - database.offsets[row]))

    def count(self, Candidates candidates not None):
        cdef Workspace workspace = candidates.workspace
        cdef const word_t** packed = <const word_t**>take_zeros(
            workspace, self.n_items * sizeof(word_t*)
        )
        cdef item_t* needed = <item_t*>take(workspace, (self.n_items + 1) * sizeof(item_t))
        cdef Mark before = mark(workspace)
        cdef Vectors vectors
        cdef int top = 0, n_needed, i
        with nogil:
            while top < candidates.n_steps:
                n_needed = self.list_items(candidates, top, packed, needed)
                vectors = self.whole
                self.pack_if_cheaper(candidates, top, needed, n_needed, packed, &vectors)
                self.intersect(candidates, top, &vectors)
                for i in range(n_needed):
                    packed[needed[i]] = NULL
                release(workspace, before)
                top = candidates.steps[top].skip

    cdef int list_items(self, Candidates candidates, int top, const word_t** seen,
                        item_t* needed) noexcept nogil:
        """The distinct items under a step, its own first."""
        cdef const Step* steps = candidates.steps
        cdef int n = 0, i
        cdef item_t item
        for i in range(top, steps[top].skip):
            item = needed[n] = steps[i].item
            n += seen[item] == NULL
            seen[item] = self.whole.of_item[item]
        for i in range(steps[top].first, steps[steps[top].skip].first):
            item = needed[n] = candidates.items[i]
            n += seen[item] == NULL
            seen[item] = self.whole.of_item[item]
        return n

    cdef int pack_if_cheaper(self, Candidates candidates, int top, const item_t* needed,
                             int n_needed, const word_t** packed, Vectors* vectors) except -1 nogil:
        cdef const Step* steps = candidates.steps
        cdef int stop = steps[top].skip, i
        cdef double n_intersections = stop - top + steps[stop].first - steps[top].first
        cdef Packing packing
        plan_packing(
            candidates.workspace, packed[needed[0]], vectors.words, vectors.weights, &packing
        )
        cdef double gain = n_intersections * (vectors.words - packing.words) * NANOSECONDS_PER_WORD
        if (gain + 1) * self.sparse_bias <= <double>n_needed * packing.cost:
            return 0
        for i in range(n_needed):
            packed[needed[i]] = pack(candidates.workspace, &packing, packed[needed[i]])
        vectors.of_item, vectors.weights, vectors.words = packed, packing.weights, packing.words
        return 0

    cdef int intersect(self, Candidates candidates, int top,
                       const Vectors* vectors) except -1 nogil:
        cdef const Step* steps = candidates.steps
        cdef size_t words = vectors.words
        cdef word_t* cache = <word_t*>take(
            candidates.workspace, (candidates.tree.size - 1) * words * sizeof(word_t)
        )
        cdef const word_t* shorter
        cdef word_t* prefix
        cdef int at, i
        for at in range(top + 1, steps[top].skip):
            prefix = cache + (steps[at].size - 2) * words
            shorter = vectors.of_item[steps[top].item] if prefix == cache else prefix - words
            self.kernels.intersect(shorter, vectors.of_item[steps[at].item], prefix, words, NULL)
            spend(candidates.workspace, 4 + words // 4)
            for i in range(steps[at].first, steps[at + 1].first):
                candidates.counts[i] = self.kernels.count_common(
                    prefix, vectors.of_item[candidates.items[i]], words, vectors.weights
                )
                spend(candidates.workspace, 4 + words // 4)
        return 0
