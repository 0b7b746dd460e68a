"""The closures of given sets."""

import numpy as np

from _fimcore.base.control cimport address_of
from _fimcore.base.sorting cimport sort
from _fimcore.base.types cimport code_t, row_t
from _fimcore.base.workspace cimport Mark, mark, release, take
from _fimcore.data.finding cimport NO_ROW, Demand, first_row, inside, outside


cdef class Closures:
    """A set's closure holds the items, of those that `covers` indexes, that are in all its rows."""

    def __cinit__(self, Workspace workspace not None, Covers covers not None, data):
        self.workspace, self.covers, self.data = workspace, covers, data
        self.offsets = <offset_t*>address_of(data.offsets)
        self.codes = <item_t*>address_of(data.codes)

    cdef Py_ssize_t close(self, const item_t* items, Py_ssize_t size, Cover* cover,
                          item_t** closure) except -1 nogil:
        """Point `closure` to that of a set that some row holds, in no order, and return its size.
        It and the set's `cover` are taken from the workspace."""
        cdef Demand[2] demands
        cdef Py_ssize_t i, n = 0
        cdef offset_t place
        cdef const Cover* other
        cdef bint is_given
        cover[0] = self.covers.all_rows
        for i in range(size):
            self.covers.narrow(self.workspace, cover, items[i], cover)
        self.covers.thin(self.workspace, cover)
        demands[0] = inside(cover)
        cdef row_t row = first_row(self.workspace, self.covers, demands, 1, 0)
        closure[0] = <item_t*>take(
            self.workspace, (self.offsets[row + 1] - self.offsets[row]) * sizeof(item_t)
        )
        for place in range(self.offsets[row], self.offsets[row + 1]):
            other = &self.covers.of_item[self.codes[place]]
            if other.length < cover.length:
                continue
            is_given = False
            for i in range(size):
                is_given |= items[i] == self.codes[place]
            demands[1] = outside(other)
            if is_given or first_row(self.workspace, self.covers, demands, 2, row) == NO_ROW:
                closure[0][n] = self.codes[place]
                n += 1
        return n

    def of_sets(self, const code_t[::1] codes, const offset_t[::1] offsets,
                const item_t[::1] item_of):
        """The closures of the sets of `item_of[code]`: their ascending items, and their sizes."""
        cdef Py_ssize_t row, i, size, used = 0
        cdef item_t* items
        cdef item_t* closure
        cdef Cover cover
        cdef Mark start = mark(self.workspace)
        control = self.workspace.control
        found, size_array = control.empty(0, np.int32), control.empty(len(offsets) - 1, np.int64)
        cdef item_t[::1] out = found
        cdef offset_t[::1] sizes = size_array
        with nogil:
            for row in range(sizes.shape[0]):
                size = offsets[row + 1] - offsets[row]
                items = <item_t*>take(self.workspace, size * sizeof(item_t))
                for i in range(size):
                    items[i] = item_of[codes[offsets[row] + i]]
                sizes[row] = size = self.close(items, size, &cover, &closure)
                sort(closure, size)
                if used + size > out.shape[0]:
                    with gil:
                        out = found = control.grown(found, used + size)
                for i in range(size):
                    out[used + i] = closure[i]
                used += size
                release(self.workspace, start)
        return found[:used], size_array
