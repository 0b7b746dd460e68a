"""Keeps related items apart: an item and its ancestor, or two intervals of one column."""

cimport cython

from _fimcore.base.types cimport count_t, item_t, offset_t
from _fimcore.base.workspace cimport Workspace, spend
from _fimcore.report.reporter cimport Judge, Prefix


@cython.final
cdef class KinshipJudge(Judge):
    """Rank r goes by `names[r]`, and never joins an item that goes by one of
    `barred[offsets[r]:offsets[r + 1]]`."""

    cdef Workspace workspace
    cdef const item_t[::1] names
    cdef const offset_t[::1] offsets
    cdef const item_t[::1] barred

    def __cinit__(self, Workspace workspace not None, names, offsets, barred):
        self.workspace, self.names, self.offsets, self.barred = workspace, names, offsets, barred

    cdef inline bint bars(self, item_t rank, item_t other) noexcept nogil:
        cdef offset_t i
        for i in range(self.offsets[rank], self.offsets[rank + 1]):
            if self.barred[i] == self.names[other]:
                return True
        return False

    cdef int viable(self, const Prefix* prefix, count_t count) except -1 nogil:
        cdef item_t new = prefix.items[prefix.size - 1]
        cdef int i
        spend(self.workspace, prefix.size * (4 + self.offsets[new + 1] - self.offsets[new]))
        for i in range(prefix.size - 1):
            if self.bars(new, prefix.items[i]) or self.bars(prefix.items[i], new):
                return 0
        return 1
