"""LCM (Uno, Asai, Uchida and Arimura): rows, with a list of occurrences for each item.

For closed sets the rows keep the items already passed, as witnesses. Rows that merge keep the
witnesses they share, and a set is closed unless the intersection of its rows still holds one.
"""

cimport cython

from _fimcore.base.types cimport count_t, word_t
from _fimcore.divide.conditional cimport Database, Rows, keep_rows
from _fimcore.divide.masks cimport bits_below
from _fimcore.divide.miner cimport REJECTED, Divide
from _fimcore.divide.occurrences cimport gather, index_rows


cdef class Lcm(Divide):
    cdef int build(self, Rows rows, Database* child) except -1 nogil:
        keep_rows(self.workspace, &rows)
        return index_rows(self.workspace, rows, child)


@cython.final
cdef class ClosedLcm(Lcm):
    """Its root has no packed items. Merging lowers the counts of witnesses, so a set that they
    leave standing as maximal is put to the condenser."""

    cdef int count(self, Database* database, int index) except -1 nogil:
        cdef count_t count = database.entries[index].count
        self.n_gathered_items = database.n_items + database.n_witnesses
        if self.n_gathered_items == 1:
            return 0
        gather(self.scratch, database, index, True, &self.gathered)
        if shared_head(self.gathered, count) & ~bits_below(index + 1):
            return REJECTED
        cdef int i, n = 0, n_found = self.projector.count(
            self.gathered, self.n_gathered_items, self.reporter.min_count, self.found
        )
        for i in range(n_found):
            if self.found[i].source > index and self.found[i].count == count:
                return REJECTED
            self.found[n] = self.found[i]
            n += self.found[i].source != index
        return n

    cdef int admits(self, Database* child, count_t count) except -1 nogil:
        return child.n_items or not (self.root.maximal and child.n_witnesses)


cdef inline word_t shared_head(Rows rows, count_t count) noexcept nogil:
    """The intersection of the heads of the rows that make up `count`."""
    cdef word_t shared = ~<word_t>0
    cdef Py_ssize_t i
    for i in range(rows.n):
        shared &= rows.at[i].head
        count -= rows.at[i].weight
    return 0 if count else shared  # a row that is missing holds a single item
