from libc.stdint cimport int64_t


cdef inline Py_ssize_t n_above(const int64_t[::1] descending, int64_t bound) noexcept nogil:
    cdef Py_ssize_t middle, start = 0, stop = descending.shape[0]
    while start < stop:
        middle = (start + stop) >> 1
        if descending[middle] > bound:
            start = middle + 1
        else:
            stop = middle
    return start
