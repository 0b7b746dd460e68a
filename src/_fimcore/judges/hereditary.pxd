from libc.stdint cimport int64_t

from _fimcore.base.workspace cimport Workspace
from _fimcore.report.reporter cimport Judge, Prefix


# Names one prefix for as long as the search stays at or below it.
cdef struct Visit:
    int64_t number
    int size


cdef class Hereditary(Judge):
    cdef Workspace workspace
    cdef int64_t n_visits
    cdef int64_t* visit_of_size
    cdef Visit* refused  # for each item, a prefix with which it failed

    cdef int passes(self, const Prefix* prefix) except -1 nogil
