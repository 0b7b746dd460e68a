"""The tree in which rows that start alike share a path."""

from _fimcore.base.platform cimport lowest_bit, popcount
from _fimcore.base.types cimport word_t
from _fimcore.base.workspace cimport spend, take, trim
from _fimcore.divide.conditional cimport Entry, Row
from _fimcore.divide.equal_rows cimport sort_by_start
from _fimcore.divide.masks cimport bits_below

cdef enum:
    NO_ITEM = 0x7fffffff


cdef inline item_t first_difference(const Row* a, const Row* b, int* n_shared) noexcept nogil:
    """The lowest item that just one of them holds, and how much of the tails lies before it."""
    cdef int i = 0
    n_shared[0] = 0
    if a.head != b.head:
        return lowest_bit(a.head ^ b.head)
    while i < a.length and i < b.length and a.tail[i] == b.tail[i]:
        i += 1
    n_shared[0] = i
    return min(a.tail[i] if i < a.length else NO_ITEM, b.tail[i] if i < b.length else NO_ITEM)


cdef inline int32_t add_vertex(PrefixTree* tree, Entry* entries, int32_t parent, item_t item,
                               row_t row) noexcept nogil:
    tree.vertices[tree.n] = Vertex(parent, item)
    tree.ranges[tree.n].first = row
    tree.n += 1
    entries[item].length += 1
    return tree.n - 1


cdef inline int32_t close_path(PrefixTree* tree, int32_t vertex, item_t item,
                               row_t row) noexcept nogil:
    """End the ranges of the vertices for `item` and later ones, and return the one above."""
    while vertex >= 0 and tree.vertices[vertex].item >= item:
        tree.ranges[vertex].stop = row
        vertex = tree.vertices[vertex].parent
    return vertex


cdef int grow_tree(Workspace workspace, Workspace scratch, Rows* rows, Database* database,
                   int first_item, PrefixTree* tree) except -1 nogil:
    cdef word_t rest, packed = bits_below(first_item)
    cdef Py_ssize_t i, room = 0
    cdef int j, n_shared = 0
    cdef item_t fork = 0
    cdef int32_t vertex = -1
    cdef const Row* row
    sort_by_start(scratch, rows)
    for i in range(rows.n):
        room += popcount(rows.at[i].head & ~packed) + rows.at[i].length
    for j in range(database.n_items):
        database.entries[j].length = 0
    cdef PrefixTree new
    new.weight_before = <count_t*>take(scratch, (rows.n + 1) * sizeof(count_t))
    new.ranges = <Range*>take(scratch, room * sizeof(Range))
    new.vertices = <Vertex*>take(workspace, room * sizeof(Vertex))
    new.n = new.weight_before[0] = 0
    for i in range(rows.n):
        row = &rows.at[i]
        new.weight_before[i + 1] = new.weight_before[i] + row.weight
        if i:
            fork = first_difference(row - 1, row, &n_shared)
        vertex = close_path(&new, vertex, fork, i)
        if vertex < 0:
            vertex = ~<int32_t>(row.head & packed)
        rest = row.head & ~packed & ~bits_below(fork)
        while rest:
            vertex = add_vertex(&new, database.entries, vertex, lowest_bit(rest), i)
            rest &= rest - 1
        for j in range(n_shared, row.length):
            vertex = add_vertex(&new, database.entries, vertex, row.tail[j], i)
        spend(workspace, 32 + 4 * row.length)
    close_path(&new, vertex, 0, rows.n)
    trim(workspace, new.vertices + new.n)
    tree[0] = new
    return 0
