from _fimcore.base.types cimport item_t, offset_t
from _fimcore.base.workspace cimport Workspace
from _fimcore.data.covers cimport Cover, Covers


cdef class Closures:
    cdef Workspace workspace
    cdef Covers covers
    cdef object data
    cdef const offset_t* offsets
    cdef const item_t* codes

    cdef Py_ssize_t close(self, const item_t* items, Py_ssize_t size, Cover* cover,
                          item_t** closure) except -1 nogil
