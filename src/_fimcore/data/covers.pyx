"""An index of the rows that hold each item, and the counts of given sets."""

import numpy as np

cimport cython
from libc.stdint cimport uint8_t, uint64_t
from libc.string cimport memcpy

from _fimcore.base.control cimport address_of
from _fimcore.base.platform cimport lowest_bit
from _fimcore.base.sorting cimport sort
from _fimcore.base.types cimport code_t, offset_t
from _fimcore.base.workspace cimport Mark, mark, release, spend, take, take_zeros, trim
from _fimcore.data.bit_lists cimport list_bits
from _fimcore.simd.kernels cimport active_kernels, column_words

cdef enum:
    # An item in at least one of this many rows gets a bit column, which is then as quick as a
    # list and takes at most 16 bytes for each occurrence.
    ROWS_PER_BIT = 128
    # Listing the rows of a column costs a few intersections, so it must be sparser to pay.
    ROWS_PER_BIT_TO_THIN = 512
    SETS_PER_BLOCK = 1024
    RARITY_BITS = 21  # of a sort key, with 11 for the run within a block and 32 for the item


@cython.final
cdef class Covers:
    """Row i holds `codes[offsets[i]:offsets[i + 1]]`, each once. `lengths` says how many rows hold
    each item, or is 0 to leave it out. All arrays are contiguous and valid.

    It never changes, so any number of threads may use it.
    """

    def __cinit__(self, Control control not None, offsets, codes, weights, lengths):
        cdef Workspace workspace = Workspace(control)
        self.arrays = []
        self.kernels = active_kernels()
        self.n_rows, self.n_items = len(offsets) - 1, len(lengths)
        self.words = column_words(self.n_rows)
        self.of_item = <Cover*>self.zeros(control, self.n_items, sizeof(Cover))

        common = (lengths * ROWS_PER_BIT >= self.n_rows) & (lengths > 0)
        cdef const uint8_t* is_common = <uint8_t*>address_of(common)
        cdef const int64_t* length_of = <int64_t*>address_of(lengths)
        cdef word_t* bits = <word_t*>self.zeros(control, (1 + common.sum()) * self.words, 8)
        cdef row_t* rows = <row_t*>self.zeros(control, lengths[~common].sum(), sizeof(row_t))
        cdef const offset_t* starts = <offset_t*>address_of(offsets)
        cdef const item_t* items = <item_t*>address_of(codes)
        cdef Py_ssize_t item, row
        cdef offset_t i
        cdef Cover* cover
        cdef word_t bit
        cdef word_t* all_bits = bits
        self.all_rows = Cover(all_bits, NULL, self.n_rows)
        with nogil:
            for item in range(self.n_items):
                if is_common[item]:
                    bits += self.words
                    self.of_item[item] = Cover(bits, NULL, length_of[item])
                elif length_of[item]:
                    self.of_item[item].rows = rows
                    rows += length_of[item]
            for row in range(self.n_rows):
                bit = <word_t>1 << (row & 63)
                all_bits[row >> 6] |= bit
                for i in range(starts[row], starts[row + 1]):
                    cover = &self.of_item[items[i]]
                    if cover.bits:
                        (<word_t*>cover.bits)[row >> 6] |= bit
                    elif cover.rows:
                        (<row_t*>cover.rows)[cover.length] = row
                        cover.length += 1
                spend(workspace, 4 * (starts[row + 1] - starts[row] + 1))
        if weights is not None and self.n_rows:
            self.add_weights(workspace, weights)

    cdef void* zeros(self, Control control, Py_ssize_t length, size_t size) except NULL:
        array = control.zeros(length * size // 8 + 1, np.uint64)
        self.arrays.append(array)
        return address_of(array)

    cdef int add_weights(self, Workspace workspace, object weights) except -1:
        cdef Py_ssize_t row
        cdef word_t rest
        cdef size_t column_bytes = self.words * sizeof(word_t)
        self.arrays.append(weights)
        self.weights = <count_t*>address_of(weights)
        self.n_planes = int(weights.max()).bit_length()
        self.planes = <word_t*>self.zeros(workspace.control, self.n_planes, column_bytes)
        with nogil:
            for row in range(self.n_rows):
                rest = self.weights[row]
                while rest:
                    self.planes[lowest_bit(rest) * self.words + (row >> 6)] |= (
                        <word_t>1 << (row & 63)
                    )
                    rest &= rest - 1
                spend(workspace, 8)
        return 0

    cdef int narrow(self, Workspace workspace, const Cover* cover, item_t item,
                    Cover* out) except -1 nogil:
        cdef Cover lesser = cover[0], other = self.of_item[item]
        cdef word_t* bits
        cdef row_t* rows
        cdef Py_ssize_t i, n = 0, place = 0
        if other.length < lesser.length:
            lesser, other = other, lesser
        if lesser.length == 0 or other.length == self.n_rows:
            out[0] = lesser
            return 0
        if lesser.bits and other.bits:
            bits = <word_t*>take(workspace, self.words * sizeof(word_t))
            n = self.kernels.intersect(lesser.bits, other.bits, bits, self.words, NULL)
            out[0] = Cover(bits, NULL, n)
            return spend(workspace, self.words + 8)
        if lesser.bits:
            lesser, other = other, lesser
        rows = <row_t*>take(workspace, lesser.length * sizeof(row_t))
        if other.bits:
            for i in range(lesser.length):
                rows[n] = lesser.rows[i]
                n += has_bit(other.bits, lesser.rows[i])
        else:
            for i in range(lesser.length):
                place = seek(&other, place, lesser.rows[i])
                if place == other.length:
                    break
                rows[n] = lesser.rows[i]
                n += other.rows[place] == lesser.rows[i]
        trim(workspace, rows + n)
        out[0] = Cover(NULL, rows, n)
        return spend(workspace, 4 * <int64_t>lesser.length + 8)

    cdef int thin(self, Workspace workspace, Cover* cover) except -1 nogil:
        if cover.bits and <int64_t>cover.length * ROWS_PER_BIT_TO_THIN < self.n_rows:
            cover[0] = Cover(NULL, listed(workspace, cover), cover.length)
        return 0

    cdef int64_t weigh(self, const Cover* cover) noexcept nogil:
        cdef int64_t total = 0
        cdef Py_ssize_t i
        if not self.weights:
            return cover.length
        if cover.bits:
            for i in range(self.n_planes):
                total += <int64_t>self.kernels.count_common(
                    cover.bits, self.planes + i * self.words, self.words, NULL
                ) << i
        else:
            for i in range(cover.length):
                total += self.weights[cover.rows[i]]
        return total


cdef row_t* listed(Workspace workspace, const Cover* cover) except NULL nogil:
    cdef row_t* rows = <row_t*>take(workspace, cover.length * sizeof(row_t))
    cdef Py_ssize_t n_words = 0
    if cover.bits:
        n_words = list_bits(cover.bits, cover.length, rows)
    elif cover.rows:
        memcpy(rows, cover.rows, cover.length * sizeof(row_t))
    spend(workspace, n_words + 4 * <int64_t>cover.length)
    return rows


cdef struct Level:
    Cover cover  # of this level's item and those below it
    Mark before
    item_t code


cdef struct Use:
    int64_t last_set  # from 1: the set in which the item was seen last
    int64_t run_set   # the same for the backward pass
    int run           # how many sets in a row hold the item, after `run_set`
    bint stacked


def count_sets(
    Workspace workspace not None,
    Covers covers not None,
    const code_t[::1] codes,
    const offset_t[::1] offsets,
    const item_t[::1] item_of,
    int64_t[::1] counts,
):
    """Set `counts[i]` to the weight of the rows that hold `item_of[code]` for each code of
    `codes[offsets[i]:offsets[i + 1]]`. No row holds item -1.

    The intersections for one set stay on a stack for the next, so the items that the most sets in
    a row will share go on first, and among those the rarest.
    """
    cdef Py_ssize_t first, i, j, n_new, kept, stop = 0, depth = 0, longest = 0
    cdef Py_ssize_t n_sets = counts.shape[0]
    cdef offset_t position
    cdef Use* uses
    cdef Use* use
    cdef Level* stack
    cdef uint64_t* keys
    cdef uint64_t* new_keys
    cdef item_t code
    cdef Mark start = mark(workspace), block_start
    with nogil:
        for i in range(n_sets):
            longest = max(longest, offsets[i + 1] - offsets[i])
        uses = <Use*>take_zeros(workspace, item_of.shape[0] * sizeof(Use))
        stack = <Level*>take(workspace, (longest + 1) * sizeof(Level))
        new_keys = <uint64_t*>take(workspace, longest * sizeof(uint64_t))
        stack[0].cover = covers.all_rows
        block_start = mark(workspace)
        while stop < n_sets:
            first, stop = stop, min(stop + SETS_PER_BLOCK, n_sets)
            keys = <uint64_t*>take(workspace, (offsets[stop] - offsets[first]) * sizeof(uint64_t))
            for i in range(stop - 1, first - 1, -1):
                for position in range(offsets[i], offsets[i + 1]):
                    code = codes[position]
                    use = &uses[code]
                    use.run = use.run + 1 if use.run_set == i + 2 else 0
                    use.run_set = i + 1
                    keys[position - offsets[first]] = order_key(
                        covers, item_of[code], code, use.run
                    )
                spend(workspace, 8 * (offsets[i + 1] - offsets[i] + 1))
            for i in range(first, stop):
                for position in range(offsets[i], offsets[i + 1]):
                    uses[codes[position]].last_set = i + 1
                kept = 0
                while kept < depth and uses[stack[kept + 1].code].last_set == i + 1:
                    kept += 1
                if kept < depth:
                    release(workspace, stack[kept + 1].before)
                depth = unstack(stack, uses, depth, kept)
                n_new = 0
                for position in range(offsets[i], offsets[i + 1]):
                    new_keys[n_new] = keys[position - offsets[first]]
                    n_new += not uses[codes[position]].stacked
                sort(new_keys, n_new)
                for j in range(n_new):
                    code = <item_t>(new_keys[j] & 0x7FFFFFFF)
                    if not uses[code].stacked:
                        uses[code].stacked = True
                        depth += 1
                        push(covers, workspace, &stack[depth], code, item_of[code])
                counts[i] = covers.weigh(&stack[depth].cover)
                spend(workspace, covers.n_planes * covers.words)
            depth = unstack(stack, uses, depth, 0)
            release(workspace, block_start)
        release(workspace, start)


cdef inline uint64_t order_key(Covers covers, item_t item, item_t code, int run) noexcept nogil:
    cdef uint64_t length = covers.of_item[item].length if item >= 0 else 0
    cdef uint64_t rarity = min(length, (<uint64_t>1 << RARITY_BITS) - 1)
    return (<uint64_t>(SETS_PER_BLOCK - run) << RARITY_BITS | rarity) << 32 | <uint64_t>code


cdef inline Py_ssize_t unstack(
    Level* stack, Use* uses, Py_ssize_t depth, Py_ssize_t kept
) noexcept nogil:
    cdef Py_ssize_t level
    for level in range(kept + 1, depth + 1):
        uses[stack[level].code].stacked = False
    return kept


cdef inline int push(
    Covers covers, Workspace workspace, Level* level, item_t code, item_t item
) except -1 nogil:
    # Thinned only now, since most intersections are never narrowed further.
    covers.thin(workspace, &(level - 1).cover)
    level.code, level.before = code, mark(workspace)
    if item < 0:
        level.cover = Cover(NULL, NULL, 0)
        return 0
    return covers.narrow(workspace, &(level - 1).cover, item, &level.cover)
