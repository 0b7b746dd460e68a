"""The rows in which given sets occur."""

cimport cython
from libc.stdint cimport int64_t
from libc.string cimport memcpy

from _fimcore.base.control cimport address_of
from _fimcore.base.types cimport row_t, word_t
from _fimcore.base.workspace cimport Mark, mark, release, spend
from _fimcore.data.covers cimport has_bit, listed, seek


@cython.final
cdef class Patterns:
    """Set i holds the items `codes[offsets[i]:offsets[i + 1]]`, numbered as in the data."""

    def __cinit__(self, codes, offsets):
        self.arrays = (codes, offsets)
        self.n_sets = len(offsets) - 1
        self.codes = <item_t*>address_of(codes)
        self.offsets = <offset_t*>address_of(offsets)


cdef int narrow_to(Workspace workspace, Covers covers, const item_t* items, Py_ssize_t size,
                   Cover* cover) except -1 nogil:
    cdef Py_ssize_t i, rarest = 0
    for i in range(size):
        if items[i] < 0:
            cover[0] = Cover(NULL, NULL, 0)
            return 0
        if covers.of_item[items[i]].length < covers.of_item[items[rarest]].length:
            rarest = i
    if size:
        covers.narrow(workspace, cover, items[rarest], cover)
    for i in range(size):
        if i != rarest and cover.length:
            covers.thin(workspace, cover)
            covers.narrow(workspace, cover, items[i], cover)
    return spend(workspace, 4 * size + 16)


cdef int rows_of(Workspace workspace, Covers covers, Patterns patterns, Py_ssize_t index,
                 Cover* cover) except -1 nogil:
    cover[0] = covers.all_rows
    return narrow_to(workspace, covers, items_of(patterns, index), size_of(patterns, index), cover)


cdef int strike(Workspace workspace, Covers covers, Patterns patterns, Py_ssize_t index,
                const Cover* cover) except -1 nogil:
    # A copy, since `cover` may be one of those that change.
    cdef Cover struck = Cover(NULL, listed(workspace, cover), cover.length)
    cdef Cover* cells
    cdef Py_ssize_t i, j, place, n
    cdef row_t row
    for i in range(size_of(patterns, index) if struck.length else 0):
        cells = &covers.of_item[items_of(patterns, index)[i]]
        if cells.bits:
            for j in range(struck.length):
                row = struck.rows[j]
                cells.length -= has_bit(cells.bits, row)
                (<word_t*>cells.bits)[row >> 6] &= ~(<word_t>1 << (row & 63))
            spend(workspace, 2 * <int64_t>struck.length)
            continue
        place = n = 0
        for j in range(cells.length):
            row = cells.rows[j]
            place = seek(&struck, place, row)
            (<row_t*>cells.rows)[n] = row
            n += place == struck.length or struck.rows[place] != row
        spend(workspace, 4 * <int64_t>cells.length)
        cells.length = n
    return 0


def find_rows(
    Workspace workspace not None,
    Covers covers not None,
    Patterns patterns not None,
    Py_ssize_t first,
    int64_t[::1] lengths,
    row_t[::1] rows,
    bint consume,
):
    """For the sets from `first` on, write how many rows hold each and, unless `rows` is None,
    which. With `consume`, the cells of each set leave the index before the next is looked for."""
    cdef Py_ssize_t i, n = 0
    cdef Cover cover
    cdef Mark before = mark(workspace)
    cdef bint writing = rows is not None
    with nogil:
        for i in range(lengths.shape[0]):
            rows_of(workspace, covers, patterns, first + i, &cover)
            lengths[i] = cover.length
            if writing and cover.length:
                memcpy(&rows[n], listed(workspace, &cover), cover.length * sizeof(row_t))
                n += cover.length
            if consume:
                strike(workspace, covers, patterns, first + i, &cover)
            release(workspace, before)
