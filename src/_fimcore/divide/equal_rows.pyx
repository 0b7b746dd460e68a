"""Merging equal rows, by hashing or by sorting."""

from libc.stdint cimport uint64_t
from libc.string cimport memcpy

from _fimcore.base.platform cimport highest_bit
from _fimcore.base.types cimport item_t, row_t, word_t
from _fimcore.base.workspace cimport Mark, mark, release, spend, take, take_zeros
from _fimcore.divide.conditional cimport Row
from _fimcore.divide.masks cimport bits_below

cdef enum:
    ALL_ITEMS = 0x7fffffff


cdef inline uint64_t mixed(uint64_t value) noexcept nogil:
    return (value ^ (value >> 32)) * <uint64_t>0x9E3779B97F4A7C15ULL


cdef inline bint same_key(const Row* kept, const Row* row, word_t key_bits, int key_length,
                          int n_items) noexcept nogil:
    cdef int i
    if (kept.head ^ row.head) & key_bits or kept.length < key_length:
        return False
    for i in range(key_length):
        if kept.tail[i] != row.tail[i]:
            return False
    return kept.length == key_length or kept.tail[key_length] >= n_items


cdef inline void intersect(Row* kept, const Row* row, int key_length) noexcept nogil:
    cdef int i = key_length, j = key_length, n = key_length
    cdef item_t mine, other
    while i < kept.length and j < row.length:
        mine, other = kept.tail[i], row.tail[j]
        (<item_t*>kept.tail)[n] = mine
        n += mine == other
        i += mine <= other
        j += other <= mine
    kept.head, kept.length = kept.head & row.head, n


cdef inline int merge_by_hash(Workspace workspace, Rows* rows, int n_items,
                              bint adding) except -1 nogil:
    if rows.n < 2:
        return 0
    cdef Mark before = mark(workspace)
    cdef int n_bits = highest_bit(rows.n) + 2, key_length
    cdef size_t slot, last_slot = (<size_t>1 << n_bits) - 1
    # Each slot holds the position of a kept row, counted from 1.
    cdef row_t* slots = <row_t*>take_zeros(workspace, (last_slot + 1) * sizeof(row_t))
    cdef word_t key_bits = bits_below(n_items)
    cdef uint64_t digest
    cdef Py_ssize_t i, n = 0
    cdef Row* at = rows.at
    cdef Row* kept
    cdef Row row
    for i in range(rows.n):
        row = at[i]
        digest, key_length = mixed(row.head & key_bits), 0
        while key_length < row.length and row.tail[key_length] < n_items:
            digest = mixed(digest + row.tail[key_length])
            key_length += 1
        spend(workspace, 10 + 2 * row.length)
        if not (row.head & key_bits or key_length):
            continue
        slot = digest >> (64 - n_bits)
        while slots[slot] and not same_key(
            &at[slots[slot] - 1], &row, key_bits, key_length, n_items
        ):
            slot = (slot + 1) & last_slot
        if slots[slot]:
            kept = &at[slots[slot] - 1]
            kept.weight = kept.weight + row.weight if adding else max(kept.weight, row.weight)
            intersect(kept, &row, key_length)
        else:
            at[n] = row
            n += 1
            slots[slot] = n
    rows.n = n
    release(workspace, before)
    return 0


cdef int merge_equal(Workspace workspace, Rows* rows, int n_items) except -1 nogil:
    return merge_by_hash(workspace, rows, n_items, True)


cdef int keep_heaviest(Workspace workspace, Rows* rows) except -1 nogil:
    return merge_by_hash(workspace, rows, ALL_ITEMS, False)


cdef inline int compare(const Row* a, const Row* b, bint by_end) noexcept nogil:
    """Negative if `a` comes first, and 0 if they are equal."""
    cdef word_t differing = a.head ^ b.head
    cdef int i
    if by_end:
        if a.length | b.length:
            for i in range(1, min(a.length, b.length) + 1):
                if a.tail[a.length - i] != b.tail[b.length - i]:
                    return a.tail[a.length - i] - b.tail[b.length - i]
            if a.length != b.length:
                return a.length - b.length
        return (a.head > b.head) - (a.head < b.head)
    if differing:
        return 1 - 2 * (a.head & differing & (~differing + 1) != 0)
    for i in range(min(a.length, b.length)):
        if a.tail[i] != b.tail[i]:
            return a.tail[i] - b.tail[i]
    return a.length - b.length


cdef inline Row* merge_runs(Workspace workspace, const Row* a, const Row* b, const Row* end,
                            Row* out, bint by_end) except NULL nogil:
    """Merge the runs from `a` to `b` and from `b` to `end`, and return the end of the result."""
    cdef const Row* middle = b
    cdef int order
    while a < middle and b < end:
        order = compare(a, b, by_end)
        out[0] = (b + ((a - b) & -<Py_ssize_t>(order < 0)))[0]
        out.weight += a.weight & -(order == 0)
        spend(workspace, 8 + out.length)
        out += 1
        a += order <= 0
        b += order >= 0
    while a < middle:
        out[0] = a[0]
        out, a = out + 1, a + 1
    while b < end:
        out[0] = b[0]
        out, b = out + 1, b + 1
    return out


cdef inline int merge_sort(Workspace workspace, Rows* rows, bint by_end) except -1 nogil:
    if rows.n < 2:
        return 0
    cdef Mark before = mark(workspace)
    cdef row_t* starts = <row_t*>take(workspace, (rows.n + 2) * sizeof(row_t))
    cdef Row* source = rows.at
    cdef Row* target = <Row*>take(workspace, rows.n * sizeof(Row))
    cdef Row* out
    cdef Py_ssize_t i, n_runs = 1
    cdef row_t first
    starts[0] = 0
    for i in range(1, rows.n):
        starts[n_runs] = i
        n_runs += compare(&source[i - 1], &source[i], by_end) >= 0
        spend(workspace, 4 + source[i].length)
    starts[n_runs] = rows.n
    while n_runs > 1:
        starts[n_runs + 1], out = starts[n_runs], target
        n_runs = (n_runs + 1) // 2
        for i in range(n_runs):
            first = out - target
            out = merge_runs(
                workspace, source + starts[2 * i], source + starts[2 * i + 1],
                source + starts[2 * i + 2], out, by_end,
            )
            starts[i] = first
        starts[n_runs] = rows.n = out - target
        source, target = target, source
    if source != rows.at:
        memcpy(rows.at, source, rows.n * sizeof(Row))
    release(workspace, before)
    return 0


cdef int sort_by_start(Workspace workspace, Rows* rows) except -1 nogil:
    return merge_sort(workspace, rows, False)


cdef int sort_by_end(Workspace workspace, Rows* rows) except -1 nogil:
    return merge_sort(workspace, rows, True)
