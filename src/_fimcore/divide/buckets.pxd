# Rows filed under their last item. Splitting off the last item's rows and filing them anew, from
# the highest item down, brings each item's rows together in turn, in no further memory.

from _fimcore.base.platform cimport highest_bit
from _fimcore.base.types cimport word_t
from _fimcore.base.workspace cimport Workspace, spend, take, take_zeros
from _fimcore.divide.conditional cimport Row, Rows


cdef struct Link:
    Row row  # without the item that it is filed under
    Link* next


cdef struct Bucket:
    Link* first
    Py_ssize_t n


cdef inline Bucket* new_buckets(Workspace workspace, int n_items) except NULL nogil:
    return <Bucket*>take_zeros(workspace, n_items * sizeof(Bucket))


cdef inline void file_row(Bucket* buckets, Row row, Link* link) noexcept nogil:
    cdef int last
    if row.length:
        row.length -= 1
        last = row.tail[row.length]
    elif row.head:
        last = highest_bit(row.head)
        row.head ^= <word_t>1 << last
    else:
        return
    link[0] = Link(row, buckets[last].first)
    buckets[last] = Bucket(link, buckets[last].n + 1)


cdef inline int file_rows(Workspace workspace, Bucket* buckets, Rows rows,
                          Link* links) except -1 nogil:
    """They come first in their buckets, in the same order. There is a link for each."""
    cdef Py_ssize_t i
    for i in range(rows.n - 1, -1, -1):
        file_row(buckets, rows.at[i], &links[i])
    return spend(workspace, 4 * rows.n)


cdef inline int split_off(Workspace workspace, const Bucket* bucket, Rows* rows) except -1 nogil:
    """Copy a bucket's rows."""
    cdef const Link* link = bucket.first
    cdef Py_ssize_t i
    rows[0] = Rows(<Row*>take(workspace, bucket.n * sizeof(Row)), bucket.n)
    for i in range(bucket.n):
        rows.at[i], link = link.row, link.next
        spend(workspace, 16)
    return 0


cdef inline int pass_down(Workspace workspace, Bucket* buckets, int item,
                          Rows rows) except -1 nogil:
    """File what merging has left of the rows split off at `item`, on that bucket's links."""
    cdef Link* link = buckets[item].first
    cdef Link* following
    cdef Py_ssize_t i
    for i in range(rows.n - 1, -1, -1):
        following = link.next
        file_row(buckets, rows.at[i], link)
        link = following
        spend(workspace, 16)
    buckets[item] = Bucket(NULL, 0)
    return 0
