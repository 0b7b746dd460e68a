from _fimcore.divide.conditional cimport Database
from _fimcore.divide.miner cimport Divide


cdef class Eclat(Divide):
    # As `count` and `project`, below the first level. An entry in `found` gets its `data` too.
    cdef int intersect(self, const Database* database, int index) except -1 nogil
    cdef int complete(self, const Database* database, int index, Database* child) except -1 nogil
