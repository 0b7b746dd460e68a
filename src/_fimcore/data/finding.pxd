from _fimcore.base.types cimport row_t, word_t
from _fimcore.base.workspace cimport Workspace
from _fimcore.data.covers cimport Cover, Covers

cdef enum:
    NO_ROW = -1


# That a row be in a cover, or not in it.
cdef struct Demand:
    const Cover* cover
    word_t flip  # no bit for the first case, and every bit for the second
    Py_ssize_t place  # how far a search has passed a list


cdef inline Demand inside(const Cover* cover) noexcept nogil:
    return Demand(cover, 0, 0)


cdef inline Demand outside(const Cover* cover) noexcept nogil:
    return Demand(cover, ~<word_t>0, 0)


# The first row that meets all n demands, given that there is none before `start`.
cdef row_t first_row(Workspace workspace, Covers covers, Demand* demands, Py_ssize_t n,
                     row_t start) except -2 nogil
