cimport cython

from _fimcore.base.types cimport count_t, item_t
from _fimcore.base.workspace cimport Workspace
from _fimcore.divide.conditional cimport Database, Entry, Pattern, Rows
from _fimcore.report.reporter cimport Reporter

cdef enum:
    MAX_PACKED = 16
    MAX_TABLED = 12  # the table then just fits the first-level cache


@cython.final
cdef class Machine:
    cdef Workspace workspace
    cdef int max_packed
    cdef int max_tabled
    cdef count_t* weights  # by mask, and all 0 between uses
    cdef count_t* table
    cdef item_t items[MAX_TABLED]
    cdef Pattern* selected  # by the latest `count`
    cdef Py_ssize_t n_selected

    # Each gives a database, whose `n_packed` is set, its patterns, as the last thing taken from
    # the workspace.
    cdef int load(self, Database* database, Pattern* patterns, Py_ssize_t n) except -1 nogil
    cdef int load_rows(self, Database* database, Rows rows) except -1 nogil

    # Lists the frequent extensions of a packed item, and returns their number.
    cdef int count(self, const Database* database, int index, count_t min_count,
                   Entry* found) except -1 nogil
    # Loads the database of the item that was counted last.
    cdef int project(self, int index, Database* child) except -1 nogil
    # Reports all sets of the tabled items.
    cdef int report_table(self, Reporter reporter, const Database* database) except -1 nogil
