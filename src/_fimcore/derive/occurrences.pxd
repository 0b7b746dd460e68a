cimport cython

from _fimcore.base.types cimport item_t, offset_t
from _fimcore.base.workspace cimport Workspace
from _fimcore.data.covers cimport Cover, Covers


@cython.final
cdef class Patterns:
    cdef readonly Py_ssize_t n_sets
    cdef const item_t* codes
    cdef const offset_t* offsets
    cdef tuple arrays


cdef inline const item_t* items_of(Patterns patterns, Py_ssize_t index) noexcept nogil:
    return patterns.codes + patterns.offsets[index]


cdef inline Py_ssize_t size_of(Patterns patterns, Py_ssize_t index) noexcept nogil:
    return patterns.offsets[index + 1] - patterns.offsets[index]


# What these two give may lie in the workspace or in the index. No row holds item -1.
cdef int narrow_to(Workspace workspace, Covers covers, const item_t* items, Py_ssize_t size,
                   Cover* cover) except -1 nogil
cdef int rows_of(Workspace workspace, Covers covers, Patterns patterns, Py_ssize_t index,
                 Cover* cover) except -1 nogil
# Takes a set's cells out of an index that is the caller's own.
cdef int strike(Workspace workspace, Covers covers, Patterns patterns, Py_ssize_t index,
                const Cover* cover) except -1 nogil
