"""Counts the items of some rows, and cuts the rows down to the items that are kept."""

cimport cython
from libc.string cimport memset

from _fimcore.base.sorting cimport sort
from _fimcore.base.workspace cimport spend, take, take_zeros, trim
from _fimcore.divide.masks cimport (
    LANES,
    MASK_ITEMS,
    LaneCounts,
    Renumbering,
    add_to_lanes,
    renumbered,
    set_renumbering,
    start_lanes,
)


@cython.final
cdef class Projector:
    """One thread's tables, for databases of up to `n_items` items."""

    def __cinit__(self, Workspace workspace not None, size_t n_items):
        cdef size_t room = n_items + 4
        self.workspace = workspace
        self.counts = <count_t*>take_zeros(workspace, room * sizeof(count_t))
        self.places = <item_t*>take_zeros(workspace, room * sizeof(item_t))
        self.new_bits = <word_t*>take_zeros(workspace, room * sizeof(word_t))
        self.frequent = <item_t*>take(workspace, room * sizeof(item_t))

    cdef int count(self, Rows rows, int n_items, count_t min_count, Entry* found) except -1 nogil:
        cdef LaneCounts lanes
        cdef Py_ssize_t i
        cdef int group, first, lane, n = 0
        for group in range((min(n_items, <int>MASK_ITEMS) + LANES - 1) // LANES):
            first = group * LANES
            start_lanes(&lanes)
            for i in range(rows.n):
                add_to_lanes(&lanes, rows.at[i].head >> first, rows.at[i].weight)
            for lane in range(min(<int>LANES, n_items - first)):
                found[n].source, found[n].count = first + lane, lanes.counts[lane]
                n += lanes.counts[lane] >= min_count
            spend(self.workspace, 10 + 2 * rows.n)
        if n_items > MASK_ITEMS:
            n += count_tails(self, rows, n_items, min_count, found + n)
        return n

    cdef int project(self, Workspace store, Rows* rows, int n_items, const Database* child,
                     int min_items) except -1 nogil:
        cdef int place, n_kept = child.n_items + child.n_witnesses
        cdef size_t room = 1
        cdef Py_ssize_t i, j, n = 0, n_rows = rows.n
        cdef item_t* tail = NULL
        cdef Row row
        cdef Renumbering renumbering
        cdef const word_t* new_bits = self.new_bits
        cdef const item_t* places = self.places
        cdef int length = 0
        for place in range(min(n_kept, <int>MASK_ITEMS)):
            self.new_bits[child.entries[place].source] = <word_t>1 << place
        for place in range(MASK_ITEMS, n_kept):
            self.places[child.entries[place].source] = place
        set_renumbering(&renumbering, new_bits, n_items)
        if n_kept > MASK_ITEMS:
            for i in range(n_rows):
                room += rows.at[i].length
            tail = <item_t*>take(store, room * sizeof(item_t))
        for i in range(n_rows):
            row = rows.at[i]
            row.head = renumbered(&renumbering, row.head)
            if tail:
                length = 0
                for j in range(row.length):
                    row.head |= new_bits[row.tail[j]]
                    tail[length] = places[row.tail[j]]
                    length += tail[length] != 0
            else:
                for j in range(row.length):
                    row.head |= new_bits[row.tail[j]]
            spend(self.workspace, 4 + row.length)
            rows.at[n] = Row(row.head, tail, length, row.weight)
            n += length + (row.head != 0) + (row.head & (row.head - 1) != 0) >= min_items
            if tail:
                tail += length
        if tail:
            trim(store, tail)
        rows.n = n
        for place in range(n_kept):
            self.new_bits[child.entries[place].source] = 0
            self.places[child.entries[place].source] = 0
        return 0


cdef int count_tails(Projector projector, Rows rows, int n_items, count_t min_count,
                     Entry* found) except -1 nogil:
    cdef count_t* counts = projector.counts
    cdef item_t* frequent = projector.frequent
    cdef Py_ssize_t i, j, n = 0, n_seen = 0
    cdef Row row
    cdef count_t before
    for i in range(rows.n):
        n_seen += rows.at[i].length
    # Looking through all the counts is quicker, unless the rows hold few of the items.
    cdef bint few = 4 * n_seen < n_items
    for i in range(rows.n):
        row = rows.at[i]
        if few:
            for j in range(row.length):
                frequent[n], before = row.tail[j], counts[row.tail[j]]
                counts[row.tail[j]] = before + row.weight
                n += (before < min_count) & (before + row.weight >= min_count)
        else:
            for j in range(row.length):
                counts[row.tail[j]] += row.weight
        spend(projector.workspace, 8 + row.length)
    if few:
        sort(frequent, n)
    else:
        for j in range(MASK_ITEMS, n_items):
            frequent[n] = j
            n += counts[j] >= min_count
    for i in range(n):
        found[i].source, found[i].count = frequent[i], counts[frequent[i]]
    if 32 * n_seen < n_items:
        for i in range(rows.n):
            for j in range(rows.at[i].length):
                counts[rows.at[i].tail[j]] = 0
    else:
        memset(counts, 0, n_items * sizeof(count_t))
    return n
