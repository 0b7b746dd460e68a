"""Eclat on ranges of sorted rows: one for each vertex of their prefix tree.

A range of an item lies inside a range of a lower item or apart from all of them. So in the item's
conditional database each of its ranges is one row, and the other ranges are renumbered to match.
"""

cimport cython
from libc.stdint cimport uint32_t
from libc.string cimport memcpy

from _fimcore.base.types cimport count_t, row_t
from _fimcore.base.workspace cimport spend, take, take_zeros, trim
from _fimcore.divide.conditional cimport Database, Entry, Pattern, Rows, allot_lists
from _fimcore.divide.prefix_tree cimport PrefixTree, Range, grow_tree
from _fimcore.miners.eclat.vertical cimport Eclat


cdef struct Scale:
    Py_ssize_t n_rows
    count_t* weight_before  # for each row and for their end


@cython.final
cdef class RangeEclat(Eclat):
    cdef Scale* scale  # of the item that was intersected last

    def __cinit__(self):
        self.fixed_order = True

    cdef Scale* new_scale(self, Py_ssize_t n_rows) except NULL nogil:
        cdef Scale* scale = <Scale*>take(self.workspace, sizeof(Scale))
        scale[0] = Scale(n_rows, <count_t*>take(self.workspace, (n_rows + 1) * sizeof(count_t)))
        return scale

    cdef int build(self, Rows rows, Database* child) except -1 nogil:
        cdef PrefixTree tree
        grow_tree(self.scratch, self.scratch, &rows, child, 0, &tree)
        cdef Scale* scale = self.new_scale(rows.n)
        memcpy(scale.weight_before, tree.weight_before, (rows.n + 1) * sizeof(count_t))
        child.data = scale
        allot_lists(self.workspace, child, sizeof(Range))
        cdef Entry* entry
        cdef Py_ssize_t i
        for i in range(tree.n):
            entry = &child.entries[tree.vertices[i].item]
            (<Range*>entry.data)[entry.length] = tree.ranges[i]
            entry.length += 1
        return spend(self.workspace, 2 * tree.n)

    cdef int intersect(self, const Database* database, int index) except -1 nogil:
        cdef const row_t* new_row = self.renumber(<Scale*>database.data, &database.entries[index])
        cdef const count_t* weight_before = self.scale.weight_before
        cdef const Range* ranges
        cdef Range* common
        cdef row_t first, stop
        cdef Py_ssize_t i, length
        cdef count_t count
        cdef int item, n = 0
        for item in range(index):
            ranges, length, count = <Range*>database.entries[item].data, 0, 0
            common = <Range*>take(self.workspace, database.entries[item].length * sizeof(Range))
            for i in range(database.entries[item].length):
                first, stop = new_row[ranges[i].first], new_row[ranges[i].stop]
                common[length] = Range(first, stop)
                length += first != stop
                count += weight_before[stop] - weight_before[first]
            self.found[n] = Entry(common, length, count, 0, item)
            n += count >= self.reporter.min_count
            trim(self.workspace, common + (length if count >= self.reporter.min_count else 0))
            spend(self.workspace, 8 + 2 * database.entries[item].length)
        return n

    cdef row_t* renumber(self, const Scale* scale, const Entry* split) except NULL nogil:
        """Set `scale` for the ranges of `split`, and return how many start before each row."""
        cdef const Range* ranges = <Range*>split.data
        cdef row_t* new_row = <row_t*>take_zeros(self.scratch, (scale.n_rows + 1) * sizeof(row_t))
        cdef count_t weight = 0
        cdef row_t n_started = 0
        cdef Py_ssize_t i
        self.scale = self.new_scale(split.length)
        self.scale.weight_before[0] = 0
        for i in range(split.length):
            new_row[ranges[i].first + 1] = 1
            weight += scale.weight_before[ranges[i].stop] - scale.weight_before[ranges[i].first]
            self.scale.weight_before[i + 1] = weight
        for i in range(scale.n_rows + 1):
            n_started += new_row[i]
            new_row[i] = n_started
        spend(self.workspace, scale.n_rows)
        return new_row

    cdef int complete(self, const Database* database, int index, Database* child) except -1 nogil:
        cdef Py_ssize_t i, n = self.scale.n_rows
        cdef const count_t* weight_before = self.scale.weight_before
        # The items whose ranges start or stop at each row.
        cdef uint32_t* changes = <uint32_t*>take_zeros(self.scratch, (n + 1) * sizeof(uint32_t))
        cdef Pattern* patterns = <Pattern*>take(self.workspace, n * sizeof(Pattern))
        cdef const Range* ranges
        cdef uint32_t mask = 0
        cdef int item
        child.data = self.scale
        for item in range(child.n_packed):
            ranges = <Range*>child.entries[item].data
            for i in range(child.entries[item].length):
                changes[ranges[i].first] ^= 1 << item
                changes[ranges[i].stop] ^= 1 << item
        for i in range(n):
            mask ^= changes[i]
            patterns[i] = Pattern(mask, weight_before[i + 1] - weight_before[i])
        return self.machine.load(child, patterns, n)
