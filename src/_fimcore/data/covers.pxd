cimport cython
from libc.stdint cimport int64_t

from _fimcore.base.control cimport Control
from _fimcore.base.types cimport count_t, item_t, row_t, word_t
from _fimcore.base.workspace cimport Workspace
from _fimcore.simd.kernels cimport Kernels


# The rows that hold an item or a set: a bit column or, if `bits` is NULL, an ascending list.
cdef struct Cover:
    const word_t* bits
    const row_t* rows
    row_t length  # the number of rows, whatever they weigh


@cython.final
cdef class Covers:
    cdef readonly Py_ssize_t n_rows
    cdef readonly Py_ssize_t n_items
    cdef size_t words            # the length of each bit column
    cdef Cover* of_item          # empty for an item that was left out
    cdef Cover all_rows
    cdef const count_t* weights  # NULL if every row weighs 1
    cdef word_t* planes          # column k holds bit k of the weights
    cdef int n_planes
    cdef const Kernels* kernels
    cdef list arrays

    cdef void* zeros(self, Control control, Py_ssize_t length, size_t size) except NULL
    cdef int add_weights(self, Workspace workspace, object weights) except -1

    # Sets `out`, which may be `cover`, to the rows of `cover` that hold `item`. What it points
    # to is either part of the inputs or taken from the workspace.
    cdef int narrow(self, Workspace workspace, const Cover* cover, item_t item,
                    Cover* out) except -1 nogil
    # Turns a bit column into a list, taken from the workspace, if that is quicker to narrow.
    cdef int thin(self, Workspace workspace, Cover* cover) except -1 nogil
    cdef int64_t weigh(self, const Cover* cover) noexcept nogil


# The rows of a cover as a new list in the workspace.
cdef row_t* listed(Workspace workspace, const Cover* cover) except NULL nogil


cdef inline bint has_bit(const word_t* bits, row_t row) noexcept nogil:
    return (bits[row >> 6] >> (row & 63)) & 1


cdef inline Py_ssize_t seek(const Cover* cover, Py_ssize_t start, row_t row) noexcept nogil:
    """The first position from `start` on at which a list has `row` or a later one, or its
    length. Quickest when that is near."""
    cdef Py_ssize_t middle, step = 1, stop = start
    while stop < cover.length and cover.rows[stop] < row:
        start = stop + 1
        stop += step
        step *= 2
    stop = min(stop, cover.length)
    while start < stop:
        middle = (start + stop) >> 1
        if cover.rows[middle] < row:
            start = middle + 1
        else:
            stop = middle
    return start


cdef inline bint holds(const Cover* cover, row_t row) noexcept nogil:
    if cover.bits:
        return has_bit(cover.bits, row)
    cdef Py_ssize_t place = seek(cover, 0, row)
    return place < cover.length and cover.rows[place] == row
