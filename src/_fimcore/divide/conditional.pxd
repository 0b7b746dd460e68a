# A conditional database holds the rows with a prefix, cut down to the items that may extend it.
# It numbers its items from 0, the most frequent first, and an item is extended by lower ones only.
# Rows with fewer than two items may be missing: the counts of single items are in the entries.

cimport cython
from libc.stdint cimport uint32_t
from libc.string cimport memcpy

from _fimcore.base.types cimport count_t, item_t, row_t, word_t
from _fimcore.base.workspace cimport Workspace, take
from _fimcore.divide.masks cimport MASK_ITEMS, bits_below


cdef struct Row:
    word_t head         # a bit for each of the first 64 items
    const item_t* tail  # the others, ascending
    int length          # of the tail
    count_t weight


cdef struct Rows:
    Row* at
    Py_ssize_t n


# A row as the k-items machine holds it.
cdef struct Pattern:
    uint32_t mask
    count_t weight


cdef struct Entry:
    void* data     # where the item occurs, in the miner's own form...
    row_t length   # ...and how long that is
    count_t count
    item_t item    # its rank
    int source     # its number in the database above


cdef struct Database:
    Entry* entries
    int n_items
    int n_witnesses  # further entries, for items that only show a set not to be closed
    int n_packed     # so many of the first items are left to the k-items machine...
    int n_tabled     # ...which takes so many of them in one step
    Pattern* patterns
    Py_ssize_t n_patterns
    count_t joint_count  # of all the items together, or 0 if unknown
    void* data           # the miner's own
    void* repository     # likewise


@cython.final
cdef class Projector:
    cdef Workspace workspace
    # By item, and all 0 between uses.
    cdef count_t* counts
    cdef item_t* places
    cdef word_t* new_bits
    cdef item_t* frequent

    # Lists the frequent ones among the rows' `n_items` items, in order, and returns their number.
    cdef int count(self, Rows rows, int n_items, count_t min_count, Entry* found) except -1 nogil
    # Gives the rows, which have `n_items` items, the numbers of `child`, and drops those that are
    # left with fewer than `min_items`, which is 1 or 2. The new tails are taken from `store`.
    cdef int project(self, Workspace store, Rows* rows, int n_items, const Database* child,
                     int min_items) except -1 nogil


cdef inline void reorder(Entry* entries, int n) noexcept nogil:
    """Conditional reordering: most frequent first, so that the rarest get the most extensions.

    Only the items of the head move, which keeps tails ascending.
    """
    cdef int i, j
    cdef Entry entry
    for i in range(1, min(n, <int>MASK_ITEMS)):
        entry, j = entries[i], i
        while j and entries[j - 1].count < entry.count:
            entries[j] = entries[j - 1]
            j -= 1
        entries[j] = entry


cdef inline bint holds_all(const Row* row, int n_items) noexcept nogil:
    cdef int n_in_tail = n_items - MASK_ITEMS
    return not bits_below(n_items) & ~row.head and (
        n_in_tail <= 0 or row.length >= n_in_tail and row.tail[n_in_tail - 1] == n_items - 1
    )


cdef inline int keep_rows(Workspace workspace, Rows* rows) except -1 nogil:
    """Move the array to `workspace`."""
    cdef size_t size = rows.n * sizeof(Row)
    rows.at = <Row*>memcpy(take(workspace, size), rows.at, size)
    return 0


cdef inline int allot_lists(Workspace workspace, Database* database, size_t size) except -1 nogil:
    """Give each entry an empty list, with room for as many elements as its length was."""
    cdef size_t total = 0
    cdef int i
    for i in range(database.n_items):
        total += database.entries[i].length
    cdef char* room = <char*>take(workspace, total * size)
    for i in range(database.n_items):
        database.entries[i].data = room
        room += database.entries[i].length * size
        database.entries[i].length = 0
    return 0
