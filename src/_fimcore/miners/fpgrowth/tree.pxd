from _fimcore.divide.miner cimport Divide


cdef class FpGrowth(Divide):
    pass
