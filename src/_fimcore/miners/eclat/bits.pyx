"""Eclat on bit columns. They are quicker than the k-items machine, so its root packs no items."""

cimport cython

from _fimcore.base.platform cimport lowest_bit
from _fimcore.base.types cimport count_t, word_t
from _fimcore.base.workspace cimport spend, take, take_zeros, trim
from _fimcore.data.sections cimport (
    Sections,
    clear_sections,
    next_position,
    place_sections,
    reserve_row,
)
from _fimcore.divide.conditional cimport Database, Entry, Row, Rows
from _fimcore.miners.eclat.vertical cimport Eclat
from _fimcore.simd.kernels cimport Kernels, active_kernels, column_words, padded_words


# What the columns of one first-level database, and of all below it, have in common.
cdef struct Shape:
    size_t words
    word_t* weights  # of the rows in each word, or NULL for 1


cdef inline void set_bits(word_t* columns, size_t words, const Row* row,
                          size_t position) noexcept nogil:
    cdef word_t rest = row.head, bit = <word_t>1 << (position & 63)
    cdef int i
    columns += position >> 6
    while rest:
        columns[lowest_bit(rest) * words] |= bit
        rest &= rest - 1
    for i in range(row.length):
        columns[row.tail[i] * words] |= bit


@cython.final
cdef class BitEclat(Eclat):
    cdef const Kernels* kernels

    def __cinit__(self):
        self.kernels = active_kernels()

    cdef int build(self, Rows rows, Database* child) except -1 nogil:
        """A row has a bit in the section for each bit of its weight or, if that is no longer, as
        many bits as it weighs."""
        cdef Sections sections
        cdef Shape* shape = self.lay_out(rows, &sections)
        cdef size_t position, n_set = 0, words = shape.words
        cdef word_t* columns = <word_t*>take_zeros(
            self.workspace, child.n_items * words * sizeof(word_t)
        )
        cdef Py_ssize_t i
        cdef count_t rest
        for i in range(rows.n):
            rest = rows.at[i].weight
            while rest:
                if shape.weights:
                    position = next_position(&sections, &rest, shape.weights)
                else:
                    position, n_set, rest = n_set, n_set + 1, rest - 1
                set_bits(columns, words, &rows.at[i], position)
                spend(self.workspace, 32 + 2 * rows.at[i].length)
        for i in range(child.n_items):
            child.entries[i].data = columns + i * words
        child.data = shape
        return 0

    cdef Shape* lay_out(self, Rows rows, Sections* sections) except NULL nogil:
        cdef Shape* shape = <Shape*>take(self.workspace, sizeof(Shape))
        cdef size_t total = 0
        cdef Py_ssize_t i
        clear_sections(sections)
        for i in range(rows.n):
            reserve_row(sections, rows.at[i].weight)
            total += rows.at[i].weight
        shape[0] = Shape(min(column_words(total), padded_words(place_sections(sections))), NULL)
        if shape.words < column_words(total):
            shape.weights = <word_t*>take_zeros(self.workspace, shape.words * sizeof(word_t))
        return shape

    cdef int intersect(self, const Database* database, int index) except -1 nogil:
        cdef Shape shape = (<Shape*>database.data)[0]
        cdef const word_t* split = <word_t*>database.entries[index].data
        cdef word_t* common = <word_t*>take(self.workspace, index * shape.words * sizeof(word_t))
        cdef count_t count, min_count = self.reporter.min_count
        cdef int item, n = 0
        for item in range(index):
            count = self.kernels.intersect(
                split, <word_t*>database.entries[item].data, common, shape.words, shape.weights
            )
            self.found[n] = Entry(common, 0, count, 0, item)
            n += count >= min_count
            common += shape.words * (count >= min_count)
            spend(self.workspace, 4 + shape.words // 2)
        trim(self.workspace, common)
        return n

    cdef int complete(self, const Database* database, int index, Database* child) except -1 nogil:
        child.data = database.data
        if not self.root.maximal:
            return 0
        cdef Shape shape = (<Shape*>database.data)[0]
        cdef word_t* common = <word_t*>take(self.scratch, shape.words * sizeof(word_t))
        cdef const word_t* rows = <word_t*>child.entries[child.n_items - 1].data
        cdef int item
        for item in range(child.n_items - 2, -1, -1):
            child.joint_count = self.kernels.intersect(
                rows, <word_t*>child.entries[item].data, common, shape.words, shape.weights
            )
            if child.joint_count < self.reporter.min_count:
                break
            rows = common
        return 0
