cimport cython
from libc.stdint cimport int64_t, uint8_t

from _fimcore.base.types cimport count_t, item_t, offset_t
from _fimcore.base.workspace cimport Mark, Workspace
from _fimcore.data.covers cimport Cover, Covers
from _fimcore.report.reporter cimport Judge, Prefix


cdef struct Step:
    Cover cover  # of this step's item and those before it
    int64_t weight
    Mark before
    item_t item


cdef struct Tick:
    int64_t scan  # the count is 0 unless this is the current scan
    count_t count


@cython.final
cdef class Condenser(Judge):
    cdef readonly bint maximal
    cdef Workspace workspace
    cdef Covers covers
    cdef object rows
    cdef const offset_t* offsets
    cdef const item_t* items
    cdef count_t min_count
    cdef count_t top_count  # of the most frequent item
    cdef Step* steps
    cdef int depth
    cdef uint8_t* in_set
    cdef Tick* ticks
    cdef int64_t n_scans
    cdef item_t last_witness

    cdef int is_closed(self, const Prefix* prefix, count_t count) except -1 nogil
    cdef int is_maximal(self, const Prefix* prefix, count_t count) except -1 nogil

    cdef int follow(self, const Prefix* prefix, count_t count) except -1 nogil
    cdef int extends_by(self, item_t item) except -1 nogil
    cdef int extends_in_rows(self) except -1 nogil
