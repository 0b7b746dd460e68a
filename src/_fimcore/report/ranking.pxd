cimport cython
from libc.stdint cimport int64_t, uint64_t

from _fimcore.base.types cimport count_t, item_t
from _fimcore.base.workspace cimport Workspace


# Some sets of one count: `size` ranks with from `fewest` to `most` of the `n_optional` after them.
# The ranks follow this header.
cdef struct Family:
    count_t count
    int size
    int n_optional
    int fewest
    int most


cdef struct Entry:
    int64_t merit  # the count in the high half, less the size
    uint64_t head  # the first few codes, which settle most ties without a look at the rest
    item_t* codes  # ascending


@cython.final
cdef class Ranking:
    cdef Workspace workspace
    cdef const item_t[::1] code_of
    cdef int code_bits
    cdef int64_t k
    cdef Entry* entries
    cdef int64_t n_entries
    cdef int64_t most_entries
    cdef int64_t capacity
    cdef Entry* last  # the worst of the k best when sets were last dropped, or NULL before
    cdef item_t* free  # codes of dropped sets stay in the store until it is full
    cdef item_t* end
    cdef item_t* scratch
    cdef object entry_array
    cdef object store_array

    cdef int add(self, const Family* family) except -1 nogil
    cdef int offer(self, Entry entry) except -1 nogil
    cdef int drop_worse(self) except -1 nogil
    cdef int make_room(self, int size) except -1
    cdef int64_t n_codes(self) noexcept nogil


cdef inline int64_t merit_of(count_t count, int size) noexcept nogil:
    return (<int64_t>count << 32) - size


cdef inline bint may_enter(Ranking ranking, count_t count, int size) noexcept nogil:
    return not ranking.last or merit_of(count, size) >= ranking.last.merit
