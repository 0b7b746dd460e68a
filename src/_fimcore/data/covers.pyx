"""An index of the rows that hold each item."""

import numpy as np

cimport cython
from libc.stdint cimport uint8_t
from libc.string cimport memcpy

from _fimcore.base.control cimport address_of
from _fimcore.base.platform cimport lowest_bit
from _fimcore.base.types cimport offset_t
from _fimcore.base.workspace cimport spend, take, trim
from _fimcore.data.bit_lists cimport list_bits
from _fimcore.simd.kernels cimport active_kernels, column_words

cdef enum:
    # An item in at least one of this many rows gets a bit column, which is then as quick as a
    # list and takes at most 16 bytes for each occurrence.
    ROWS_PER_BIT = 128
    # Listing the rows of a column costs a few intersections, so it must be sparser to pay.
    ROWS_PER_BIT_TO_THIN = 512


@cython.final
cdef class Covers:
    """Row i holds `codes[offsets[i]:offsets[i + 1]]`, each once. `lengths` says how many rows hold
    each item, or is 0 to leave it out. All arrays are contiguous and valid.

    It never changes, so any number of threads may use it.
    """

    def __cinit__(self, Control control not None, offsets, codes, weights, lengths):
        cdef Workspace workspace = Workspace(control)
        self.arrays = []
        self.kernels = active_kernels()
        self.n_rows, self.n_items = len(offsets) - 1, len(lengths)
        self.words = column_words(self.n_rows)
        self.of_item = <Cover*>self.zeros(control, self.n_items, sizeof(Cover))

        common = (lengths * ROWS_PER_BIT >= self.n_rows) & (lengths > 0)
        cdef const uint8_t* is_common = <uint8_t*>address_of(common)
        cdef const int64_t* length_of = <int64_t*>address_of(lengths)
        cdef word_t* bits = <word_t*>self.zeros(control, (1 + common.sum()) * self.words, 8)
        cdef row_t* rows = <row_t*>self.zeros(control, lengths[~common].sum(), sizeof(row_t))
        cdef const offset_t* starts = <offset_t*>address_of(offsets)
        cdef const item_t* items = <item_t*>address_of(codes)
        cdef Py_ssize_t item, row
        cdef offset_t i
        cdef Cover* cover
        cdef word_t bit
        cdef word_t* all_bits = bits
        self.all_rows = Cover(all_bits, NULL, self.n_rows)
        with nogil:
            for item in range(self.n_items):
                if is_common[item]:
                    bits += self.words
                    self.of_item[item] = Cover(bits, NULL, length_of[item])
                elif length_of[item]:
                    self.of_item[item].rows = rows
                    rows += length_of[item]
            for row in range(self.n_rows):
                bit = <word_t>1 << (row & 63)
                all_bits[row >> 6] |= bit
                for i in range(starts[row], starts[row + 1]):
                    cover = &self.of_item[items[i]]
                    if cover.bits:
                        (<word_t*>cover.bits)[row >> 6] |= bit
                    elif cover.rows:
                        (<row_t*>cover.rows)[cover.length] = row
                        cover.length += 1
                spend(workspace, 4 * (starts[row + 1] - starts[row] + 1))
        if weights is not None and self.n_rows:
            self.add_weights(workspace, weights)

    cdef void* zeros(self, Control control, Py_ssize_t length, size_t size) except NULL:
        array = control.zeros(length * size // 8 + 1, np.uint64)
        self.arrays.append(array)
        return address_of(array)

    cdef int add_weights(self, Workspace workspace, object weights) except -1:
        cdef Py_ssize_t row
        cdef word_t rest
        cdef size_t column_bytes = self.words * sizeof(word_t)
        self.arrays.append(weights)
        self.weights = <count_t*>address_of(weights)
        self.n_planes = int(weights.max()).bit_length()
        self.planes = <word_t*>self.zeros(workspace.control, self.n_planes, column_bytes)
        with nogil:
            for row in range(self.n_rows):
                rest = self.weights[row]
                while rest:
                    self.planes[lowest_bit(rest) * self.words + (row >> 6)] |= (
                        <word_t>1 << (row & 63)
                    )
                    rest &= rest - 1
                spend(workspace, 8)
        return 0

    cdef int narrow(self, Workspace workspace, const Cover* cover, item_t item,
                    Cover* out) except -1 nogil:
        cdef Cover lesser = cover[0], other = self.of_item[item]
        cdef word_t* bits
        cdef row_t* rows
        cdef Py_ssize_t i, n = 0, place = 0
        if other.length < lesser.length:
            lesser, other = other, lesser
        if lesser.length == 0 or other.length == self.n_rows:
            out[0] = lesser
            return 0
        if lesser.bits and other.bits:
            bits = <word_t*>take(workspace, self.words * sizeof(word_t))
            n = self.kernels.intersect(lesser.bits, other.bits, bits, self.words, NULL)
            out[0] = Cover(bits, NULL, n)
            return spend(workspace, self.words + 8)
        if lesser.bits:
            lesser, other = other, lesser
        rows = <row_t*>take(workspace, lesser.length * sizeof(row_t))
        if other.bits:
            for i in range(lesser.length):
                rows[n] = lesser.rows[i]
                n += has_bit(other.bits, lesser.rows[i])
        else:
            for i in range(lesser.length):
                place = seek(&other, place, lesser.rows[i])
                if place == other.length:
                    break
                rows[n] = lesser.rows[i]
                n += other.rows[place] == lesser.rows[i]
        trim(workspace, rows + n)
        out[0] = Cover(NULL, rows, n)
        return spend(workspace, 4 * <int64_t>lesser.length + 8)

    cdef int thin(self, Workspace workspace, Cover* cover) except -1 nogil:
        if cover.bits and <int64_t>cover.length * ROWS_PER_BIT_TO_THIN < self.n_rows:
            cover[0] = Cover(NULL, listed(workspace, cover), cover.length)
        return 0

    cdef int64_t weigh(self, const Cover* cover) noexcept nogil:
        cdef int64_t total = 0
        cdef Py_ssize_t i
        if not self.weights:
            return cover.length
        if cover.bits:
            for i in range(self.n_planes):
                total += <int64_t>self.kernels.count_common(
                    cover.bits, self.planes + i * self.words, self.words, NULL
                ) << i
        else:
            for i in range(cover.length):
                total += self.weights[cover.rows[i]]
        return total


cdef row_t* listed(Workspace workspace, const Cover* cover) except NULL nogil:
    cdef row_t* rows = <row_t*>take(workspace, cover.length * sizeof(row_t))
    cdef Py_ssize_t n_words = 0
    if cover.bits:
        n_words = list_bits(cover.bits, cover.length, rows)
    elif cover.rows:
        memcpy(rows, cover.rows, cover.length * sizeof(row_t))
    spend(workspace, n_words + 4 * <int64_t>cover.length)
    return rows
