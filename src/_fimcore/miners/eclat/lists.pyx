"""Eclat on lists of the rows that hold an item, and on lists of those that lack it (dEclat).

One list is marked in a table, against which all the others are filtered without a branch.
"""

cimport cython
from libc.stdint cimport uint32_t

from _fimcore.base.types cimport count_t, row_t
from _fimcore.base.workspace cimport spend, take, take_zeros, trim
from _fimcore.divide.conditional cimport Database, Entry, Pattern, Rows
from _fimcore.divide.occurrences cimport deliver
from _fimcore.miners.eclat.vertical cimport Eclat


# The rows of one first-level database, which all the databases below it share.
cdef struct Table:
    count_t* weights
    # Both are all 0 between uses.
    count_t* marks
    uint32_t* masks
    const Database* first_level


cdef inline const row_t* rows_of(const Entry* entry) noexcept nogil:
    return <row_t*>entry.data


cdef inline count_t set_marks(Table* table, const Entry* entry) noexcept nogil:
    """Mark the rows of a list with their weights, and return the sum."""
    cdef const row_t* rows = rows_of(entry)
    cdef count_t total = 0
    cdef Py_ssize_t i
    for i in range(entry.length):
        table.marks[rows[i]] = table.weights[rows[i]]
        total += table.weights[rows[i]]
    return total


cdef inline void clear_marks(Table* table, const Entry* entry) noexcept nogil:
    cdef const row_t* rows = rows_of(entry)
    cdef Py_ssize_t i
    for i in range(entry.length):
        table.marks[rows[i]] = 0


cdef inline Py_ssize_t set_masks(Table* table, const Database* database) noexcept nogil:
    """Give each row a bit for each packed item that lists it, and return the number of bits."""
    cdef const row_t* rows
    cdef uint32_t* masks = table.masks
    cdef Py_ssize_t i, total = 0
    cdef int item
    for item in range(database.n_packed):
        rows = rows_of(&database.entries[item])
        for i in range(database.entries[item].length):
            masks[rows[i]] |= 1 << item
        total += database.entries[item].length
    return total


cdef class ListEclat(Eclat):
    cdef int build(self, Rows rows, Database* child) except -1 nogil:
        cdef Table* table = <Table*>take(self.workspace, sizeof(Table))
        cdef Py_ssize_t i
        table.weights = <count_t*>take(self.workspace, rows.n * sizeof(count_t))
        table.marks = <count_t*>take_zeros(self.workspace, rows.n * sizeof(count_t))
        table.masks = <uint32_t*>take_zeros(self.workspace, rows.n * sizeof(uint32_t))
        table.first_level, child.data = child, table
        for i in range(rows.n):
            table.weights[i] = rows.at[i].weight
        return deliver(self.workspace, rows, child)

    cdef int intersect(self, const Database* database, int index) except -1 nogil:
        cdef Table* table = <Table*>database.data
        cdef const count_t* marks = table.marks
        cdef const row_t* rows
        cdef row_t* common
        cdef Py_ssize_t i, length
        cdef count_t count
        cdef int item, n = 0
        set_marks(table, &database.entries[index])
        for item in range(index):
            rows, length, count = rows_of(&database.entries[item]), 0, 0
            common = <row_t*>take(self.workspace, database.entries[item].length * sizeof(row_t))
            for i in range(database.entries[item].length):
                count += marks[rows[i]]
                common[length], length = rows[i], length + (marks[rows[i]] != 0)
            self.found[n] = Entry(common, length, count, 0, item)
            n += count >= self.reporter.min_count
            trim(self.workspace, common + (length if count >= self.reporter.min_count else 0))
            spend(self.workspace, 8 + database.entries[item].length)
        clear_marks(table, &database.entries[index])
        return n

    cdef int complete(self, const Database* database, int index, Database* child) except -1 nogil:
        cdef Table* table = <Table*>database.data
        cdef const row_t* rows = rows_of(&database.entries[index])
        cdef Py_ssize_t i, n = database.entries[index].length
        cdef Pattern* patterns = <Pattern*>take(self.workspace, n * sizeof(Pattern))
        child.data = table
        spend(self.workspace, set_masks(table, child))
        for i in range(n):
            patterns[i] = Pattern(table.masks[rows[i]], table.weights[rows[i]])
            table.masks[rows[i]] = 0
        return self.machine.load(child, patterns, n)


@cython.final
cdef class DiffsetEclat(ListEclat):
    """The first level has plain lists. Below it, an item lists the prefix's rows that lack it."""

    cdef count_t listed_weight  # of the prefix's rows, but for those that the first level dropped

    cdef int intersect(self, const Database* database, int index) except -1 nogil:
        cdef Table* table = <Table*>database.data
        cdef const Entry* split = &database.entries[index]
        cdef int item, n = 0
        if database == table.first_level:
            n = ListEclat.intersect(self, database, index)
            self.listed_weight = set_marks(table, split)
            clear_marks(table, split)
            for item in range(n):
                self.subtract(table, split, self.found[item], &self.found[item])
            return n
        self.listed_weight = split.count
        set_marks(table, split)
        for item in range(index):
            self.found[n].source = item
            self.found[n].count = split.count - self.keep_unmarked(
                table, &database.entries[item], &self.found[n]
            )
            if self.found[n].count >= self.reporter.min_count:
                n += 1
            else:
                trim(self.workspace, self.found[n].data)
        clear_marks(table, split)
        return n

    cdef int subtract(self, Table* table, const Entry* entry, Entry removed,
                      Entry* out) except -1 nogil:
        set_marks(table, &removed)
        self.keep_unmarked(table, entry, out)
        clear_marks(table, &removed)
        return 0

    cdef inline count_t keep_unmarked(self, const Table* table, const Entry* entry,
                                      Entry* out) except -1 nogil:
        """Give `out` the unmarked rows of a list, and return their weight."""
        cdef const row_t* rows = rows_of(entry)
        cdef const count_t* marks = table.marks
        cdef const count_t* weights = table.weights
        cdef row_t* kept = <row_t*>take(self.workspace, entry.length * sizeof(row_t))
        cdef Py_ssize_t i, length = 0
        cdef count_t weight = 0
        for i in range(entry.length):
            weight += weights[rows[i]] - marks[rows[i]]
            kept[length], length = rows[i], length + (marks[rows[i]] == 0)
        trim(self.workspace, kept + length)
        spend(self.workspace, 8 + entry.length)
        out.data, out.length = kept, length
        return weight

    cdef int complete(self, const Database* database, int index, Database* child) except -1 nogil:
        cdef Table* table = <Table*>database.data
        cdef Py_ssize_t i, n = 0, n_listed = set_masks(table, child)
        cdef Pattern* patterns = <Pattern*>take(self.workspace, (n_listed + 1) * sizeof(Pattern))
        cdef uint32_t lacking, packed = (1 << child.n_packed) - 1
        cdef count_t unlisted = self.listed_weight
        cdef const row_t* rows
        cdef int item
        child.data = table
        for item in range(child.n_packed):
            rows = rows_of(&child.entries[item])
            for i in range(child.entries[item].length):
                lacking, table.masks[rows[i]] = table.masks[rows[i]], 0
                patterns[n] = Pattern(packed ^ lacking, table.weights[rows[i]])
                n += lacking != 0
        for i in range(n):
            unlisted -= patterns[i].weight
        patterns[n] = Pattern(packed, unlisted)
        spend(self.workspace, 2 * n_listed)
        return self.machine.load(child, patterns, n + 1)
