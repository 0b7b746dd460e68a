"""For each item of a conditional database, the list of the rows that hold it."""

from _fimcore.base.platform cimport lowest_bit, prefetch
from _fimcore.base.types cimport row_t, word_t
from _fimcore.base.workspace cimport spend, take
from _fimcore.divide.conditional cimport Entry, Row, allot_lists
from _fimcore.divide.masks cimport MASK_ITEMS, bits_below

cdef enum:
    PREFETCH_ROWS = 16


cdef struct Occurrence:
    row_t row
    int position  # of the item in the row's tail, or 0


ctypedef fused listed_t:
    row_t
    Occurrence


cdef inline void append(listed_t* _, Entry* entry, row_t row, int position) noexcept nogil:
    if listed_t is row_t:
        (<row_t*>entry.data)[entry.length] = row
    else:
        (<Occurrence*>entry.data)[entry.length] = Occurrence(row, position)
    entry.length += 1


cdef inline int fill_lists(listed_t* lists, Workspace workspace, Rows rows, Database* database,
                           int first_item) except -1 nogil:
    """`lists` gives only the type."""
    cdef Entry* entries = database.entries
    cdef int item, j, n_items = database.n_items
    cdef word_t rest, wanted = bits_below(n_items) & ~bits_below(first_item)
    cdef Py_ssize_t i
    cdef Row row
    for item in range(n_items + database.n_witnesses):
        entries[item].length = 0
    for i in range(rows.n):
        row = rows.at[i]
        rest = row.head & wanted
        while rest:
            entries[lowest_bit(rest)].length += 1
            rest &= rest - 1
        for j in range(row.length):
            entries[row.tail[j]].length += 1
        spend(workspace, 16 + row.length)
    allot_lists(workspace, database, sizeof(listed_t))
    for i in range(rows.n):
        row = rows.at[i]
        rest = row.head & wanted
        while rest:
            append(lists, &entries[lowest_bit(rest)], i, 0)
            rest &= rest - 1
        for j in range(row.length):
            if row.tail[j] >= n_items:
                break
            append(lists, &entries[row.tail[j]], i, j)
        spend(workspace, 32 + 4 * row.length)
    return 0


cdef int deliver(Workspace workspace, Rows rows, Database* database) except -1 nogil:
    return fill_lists(<row_t*>NULL, workspace, rows, database, 0)


cdef int index_rows(Workspace workspace, Rows rows, Database* database) except -1 nogil:
    database.data = rows.at
    return fill_lists(<Occurrence*>NULL, workspace, rows, database, database.n_packed)


cdef int gather(Workspace workspace, const Database* database, int index, bint whole,
                Rows* rows) except -1 nogil:
    cdef const Row* source = <Row*>database.data
    cdef const Occurrence* occurrences = <Occurrence*>database.entries[index].data
    cdef Py_ssize_t i, n = database.entries[index].length
    cdef word_t kept = bits_below(MASK_ITEMS if whole else index)
    cdef Row* out = <Row*>take(workspace, n * sizeof(Row))
    for i in range(n):
        prefetch(&source[occurrences[min(i + PREFETCH_ROWS, n - 1)].row])
        out[i] = source[occurrences[i].row]
        out[i].head &= kept
        if not whole:
            out[i].length = occurrences[i].position
    rows[0] = Rows(out, n)
    return spend(workspace, 4 * n)
