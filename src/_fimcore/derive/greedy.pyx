"""Greedy choices among given sets: by the rows that they tell apart, and by the cells they add."""

from libc.stdint cimport int64_t

from _fimcore.base.types cimport row_t
from _fimcore.base.workspace cimport Mark, Workspace, mark, release, spend, take, take_zeros
from _fimcore.data.covers cimport Cover, Covers, listed
from _fimcore.derive.occurrences cimport Patterns, items_of, rows_of, size_of, strike


# Rows that hold the same chosen sets.
cdef struct Block:
    row_t size
    row_t hits       # how many of them hold the set at hand
    row_t successor  # the block that those go to


def partition(
    Workspace workspace not None,
    Covers covers not None,
    Patterns patterns not None,
    double threshold,
    int64_t[::1] chosen,
    int64_t[::1] blocks_after,
):
    """Choose each set whose new blocks are more than `threshold` of all, until `chosen` is full.
    Returns how many were chosen."""
    cdef Py_ssize_t index, i, n_hit, n_split, n_blocks = 1, n = 0
    cdef row_t* block_of = <row_t*>take_zeros(workspace, covers.n_rows * sizeof(row_t))
    cdef row_t* hit = <row_t*>take(workspace, (covers.n_rows + 1) * sizeof(row_t))
    cdef Block* blocks = <Block*>take_zeros(workspace, (covers.n_rows + 1) * sizeof(Block))
    cdef Block* block
    cdef row_t* rows
    cdef Cover cover
    cdef Mark before = mark(workspace)
    blocks[0].size = covers.n_rows
    with nogil:
        for index in range(patterns.n_sets):
            if n == chosen.shape[0] or n_blocks >= covers.n_rows:
                break
            rows_of(workspace, covers, patterns, index, &cover)
            rows = listed(workspace, &cover)
            n_hit = n_split = 0
            for i in range(cover.length):
                block = &blocks[block_of[rows[i]]]
                hit[n_hit] = block_of[rows[i]]
                n_hit += block.hits == 0
                block.hits += 1
            for i in range(n_hit):
                n_split += blocks[hit[i]].hits < blocks[hit[i]].size
            if <double>n_split / (n_blocks + n_split) > threshold:
                n_blocks = split(blocks, n_blocks, hit, n_hit)
                for i in range(cover.length):
                    block_of[rows[i]] = blocks[block_of[rows[i]]].successor
                chosen[n], blocks_after[n] = index, n_blocks
                n += 1
            for i in range(n_hit):
                blocks[hit[i]].hits = 0
            release(workspace, before)
    return n


cdef Py_ssize_t split(
    Block* blocks, Py_ssize_t n_blocks, const row_t* hit, Py_ssize_t n_hit
) noexcept nogil:
    cdef Py_ssize_t i
    cdef Block* block
    for i in range(n_hit):
        block = &blocks[hit[i]]
        block.successor = hit[i]
        if block.hits < block.size:
            block.successor = n_blocks
            block.size -= block.hits
            blocks[n_blocks].size = block.hits
            n_blocks += 1
    return n_blocks


cdef inline bint precedes(const int64_t* gains, int64_t first, int64_t second) noexcept nogil:
    return gains[first] > gains[second] or (gains[first] == gains[second] and first < second)


cdef void sink_top(int64_t* heap, Py_ssize_t n, const int64_t* gains) noexcept nogil:
    cdef Py_ssize_t place = 0, child = 1
    while child < n:
        child += child + 1 < n and precedes(gains, heap[child + 1], heap[child])
        if precedes(gains, heap[place], heap[child]):
            return
        heap[place], heap[child] = heap[child], heap[place]
        place, child = child, 2 * child + 1


def tile(
    Workspace workspace not None,
    Covers covers not None,
    Covers uncovered not None,
    Patterns patterns not None,
    int64_t[::1] gains,
    int64_t[::1] heap,
    int64_t[::1] chosen,
):
    """Choose again and again the first set that covers the most uncovered cells, until `chosen`
    is full or none adds a cell. Returns how many were chosen.

    `gains` starts as the sets' areas, with `heap` their falling order, and ends as what the chosen
    sets added. Gains only fall, so only the set on top of the heap is ever counted again.
    """
    cdef Py_ssize_t i, n = 0, n_left = patterns.n_sets
    cdef int64_t best, gain
    cdef Cover cover, cells
    cdef Mark before = mark(workspace)
    with nogil:
        while n < chosen.shape[0] and n_left and gains[heap[0]]:
            best, gain = heap[0], 0
            rows_of(workspace, covers, patterns, best, &cover)
            covers.thin(workspace, &cover)
            for i in range(size_of(patterns, best)):
                uncovered.narrow(workspace, &cover, items_of(patterns, best)[i], &cells)
                gain += uncovered.weigh(&cells)
            if gain == gains[best]:
                strike(workspace, uncovered, patterns, best, &cover)
                chosen[n] = best
                n += 1
                n_left -= 1
                heap[0] = heap[n_left]
            gains[best] = gain
            sink_top(&heap[0], n_left, &gains[0])
            release(workspace, before)
            spend(workspace, 200)
    return n
