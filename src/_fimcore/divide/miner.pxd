cimport cython

from _fimcore.base.types cimport count_t
from _fimcore.base.workspace cimport Mark, Workspace
from _fimcore.divide.conditional cimport Database, Entry, Projector, Rows
from _fimcore.divide.machine cimport Machine
from _fimcore.judges.condenser cimport Condenser
from _fimcore.report.depth_first cimport DepthFirst, Node

cdef enum:
    REJECTED = -2


@cython.final
cdef class Root:
    cdef Workspace workspace
    cdef Database database
    cdef Rows rows
    cdef bint closed
    cdef bint maximal
    cdef int max_packed
    cdef int max_tabled
    cdef object items


cdef class Divide(DepthFirst):
    cdef Root root
    cdef Database whole  # this thread's copy of the root's
    cdef Workspace scratch  # emptied for each branch
    cdef Mark empty
    cdef Projector projector
    cdef Machine machine
    cdef Condenser condenser
    cdef Entry* found
    cdef Rows gathered
    cdef int n_gathered_items
    cdef bint fixed_order  # whether the databases below the first level cannot be reordered

    # A miner that projects rows overrides these two...
    cdef int gather(self, Database* database, int index) except -1 nogil
    cdef int build(self, Rows rows, Database* child) except -1 nogil
    # ...one that does not, these...
    cdef int count(self, Database* database, int index) except -1 nogil
    cdef int project(self, const Database* database, int index, Database* child) except -1 nogil
    # ...and one with its own test for closed and maximal sets, these.
    cdef int admits(self, Database* child, count_t count) except -1 nogil
    cdef int is_maximal(self, const Database* child, count_t count) except -1 nogil
