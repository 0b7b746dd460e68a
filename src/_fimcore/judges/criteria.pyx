"""Judges for criteria besides the count. Each lets perfect extensions join or branch."""

cimport cython
from libc.stdint cimport int64_t

from _fimcore.base.descending cimport n_above
from _fimcore.base.types cimport code_t, count_t, item_t, offset_t, row_t, word_t
from _fimcore.base.workspace cimport Mark, Workspace, mark, release, spend, take, take_zeros
from _fimcore.data.covers cimport Cover, Covers, has_bit
from _fimcore.report.reporter cimport Judge, Prefix


@cython.final
cdef class SizeJudge(Judge):
    """A set of s items needs the count `needed[s - 1]`. These never rise, and no set is longer.

    A count thus sets a smallest size for the set and its supersets (Seno and Karypis). Making that
    the prefix's `min_size` lets the miner leave a subtree that has too few items to reach it.
    """

    cdef const int64_t[::1] needed
    cdef int min_size

    def __cinit__(self, needed, int min_size):
        self.needed, self.min_size = needed, min_size

    cdef inline int smallest_size(self, count_t count) noexcept nogil:
        return n_above(self.needed, count) + 1

    cdef int viable(self, const Prefix* prefix, count_t count) except -1 nogil:
        cdef int size = self.smallest_size(count)
        (<Prefix*>prefix).min_size = max(size, self.min_size)
        return size <= self.needed.shape[0]

    cdef int wanted(self, const Prefix* prefix, count_t count) except -1 nogil:
        return prefix.size >= self.smallest_size(count)


# The rows that hold any of the items so far.
cdef struct Layer:
    item_t item
    int64_t extent  # their weight
    word_t* bits
    row_t* added    # a rare item sets its rows in the column below; these must be cleared again
    row_t n_added
    Mark before


@cython.final
cdef class Carrier:
    """Weighs unions of covers, and keeps what one set shares with the next."""

    cdef Workspace workspace
    cdef Workspace memory
    cdef Covers covers
    cdef Layer* layers
    cdef Py_ssize_t depth

    def __cinit__(self, Workspace workspace not None, Covers covers not None, Py_ssize_t n_items):
        self.workspace, self.covers = workspace, covers
        self.memory = Workspace(workspace.control)
        self.layers = <Layer*>take(self.memory, (n_items + 1) * sizeof(Layer))
        self.layers[0].extent = 0
        self.layers[0].bits = <word_t*>take_zeros(self.memory, covers.words * sizeof(word_t))

    def extents(self, const code_t[::1] codes, const offset_t[::1] offsets,
                const item_t[::1] item_of, int64_t[::1] extents):
        """For each set of `item_of[code]`, the weight of the rows that hold any of its items."""
        cdef Py_ssize_t row, i
        cdef item_t* items = <item_t*>take(self.workspace, item_of.shape[0] * sizeof(item_t))
        with nogil:
            for row in range(extents.shape[0]):
                for i in range(offsets[row + 1] - offsets[row]):
                    items[i] = codes[offsets[row] + i]
                extents[row] = self.extent(items, offsets[row + 1] - offsets[row], &item_of[0])

    cdef int64_t extent(self, const item_t* items, Py_ssize_t size,
                        const item_t* item_of) except -1 nogil:
        cdef Py_ssize_t i, kept = 0
        cdef Layer* layer
        while kept < min(size, self.depth) and self.layers[kept + 1].item == item_of[items[kept]]:
            kept += 1
        while self.depth > kept:
            layer = &self.layers[self.depth]
            for i in range(layer.n_added):
                layer.bits[layer.added[i] >> 6] ^= <word_t>1 << (layer.added[i] & 63)
            release(self.memory, layer.before)
            self.depth -= 1
        for i in range(kept, size):
            self.add(item_of[items[i]])
        return self.layers[size].extent

    cdef int add(self, item_t item) except -1 nogil:
        cdef const Cover* cover = &self.covers.of_item[item]
        cdef Layer below = self.layers[self.depth]
        cdef Layer layer = below
        cdef Cover whole
        cdef size_t i, words = self.covers.words
        cdef row_t row
        layer.item, layer.n_added, layer.before = item, 0, mark(self.memory)
        if cover.bits:
            layer.bits = <word_t*>take(self.memory, words * sizeof(word_t))
            for i in range(words):
                layer.bits[i] = below.bits[i] | cover.bits[i]
            whole = Cover(layer.bits, NULL, 0)
            whole.length = self.covers.kernels.count_common(layer.bits, layer.bits, words, NULL)
            layer.extent = self.covers.weigh(&whole)
        else:
            layer.added = <row_t*>take(self.memory, cover.length * sizeof(row_t))
            for i in range(<size_t>cover.length):
                row = layer.added[layer.n_added] = cover.rows[i]
                layer.n_added += not has_bit(layer.bits, row)
                layer.bits[row >> 6] |= <word_t>1 << (row & 63)
            whole = Cover(NULL, layer.added, layer.n_added)
            layer.extent += self.covers.weigh(&whole)
        self.depth += 1
        self.layers[self.depth] = layer
        return spend(self.workspace, 20 + (words if cover.bits else 4 * <size_t>cover.length))


@cython.final
cdef class JaccardJudge(Judge):
    """Keeps the sets whose count is at least `min_jaccard` of the weight of the rows that hold
    any of their items. `covers` knows rank r as `data_codes[r]`, whose count is `counts[r]`."""

    cdef Carrier carrier
    cdef const item_t[::1] data_codes
    cdef const int64_t[::1] counts
    cdef double min_jaccard

    def __cinit__(self, Workspace workspace not None, Covers covers not None, data_codes, counts,
                  double min_jaccard):
        self.carrier = Carrier(workspace, covers, len(data_codes))
        self.data_codes, self.counts, self.min_jaccard = data_codes, counts, min_jaccard

    cdef inline int allows(self, const Prefix* prefix, int size, double count) except -1 nogil:
        return count / self.carrier.extent(prefix.items, size, &self.data_codes[0]) >= (
            self.min_jaccard
        )

    cdef int viable(self, const Prefix* prefix, count_t count) except -1 nogil:
        # Most sets fail against the new item's rows alone, or against the earlier ones'.
        if <double>count / self.counts[prefix.items[prefix.size - 1]] < self.min_jaccard:
            return 0
        return prefix.size == 1 or (
            self.allows(prefix, prefix.size - 1, count) and self.allows(prefix, prefix.size, count)
        )

    cdef int wanted(self, const Prefix* prefix, count_t count) except -1 nogil:
        return prefix.size == 1 or self.allows(prefix, prefix.size, count)
