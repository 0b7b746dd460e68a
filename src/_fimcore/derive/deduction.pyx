"""The counts of all frequent sets, from a collection that has the non-derivable ones' counts.

report/nonderivable.pyx explains cells. Once a set has an empty cell, say of the rows that lack just
its items B, no row lacks just B among any superset Z either. Inclusion and exclusion then give the
count of Z from those of Z less each part of B. Without an empty cell, a set is short enough to work
out all its cells.
"""

import numpy as np

cimport cython
from libc.stdint cimport INT32_MAX, int32_t, int64_t, uint64_t
from libc.string cimport memcmp, memcpy

from _fimcore.base.descending cimport n_above
from _fimcore.base.platform cimport popcount
from _fimcore.base.sorting cimport sort
from _fimcore.base.types cimport code_t, count_t, item_t, offset_t, row_t
from _fimcore.base.workspace cimport Mark, Workspace, mark, release, spend, take
from _fimcore.data.covers cimport Covers
from _fimcore.data.finding cimport NO_ROW, Demand, first_row, inside
from _fimcore.derive.set_table cimport UNKNOWN, SetTable, Slot, count_by_key

cdef enum:
    MASK_BITS = 64
    WORK_PER_LOOKUP = 60


cdef struct Subject:
    item_t* items  # ascending
    Py_ssize_t size
    uint64_t key


@cython.final
cdef class Deducer:
    """The rows of `covers` are the collection's sets, and `counts` are theirs, descending. Any
    frequent non-derivable set must lie within one with the same count.

    It keeps every set that it has met, with a count of 0 if that is not frequent.
    """

    cdef Workspace workspace
    cdef Covers covers
    cdef const int64_t[::1] counts
    cdef count_t min_count
    cdef SetTable table
    cdef uint64_t[::1] empty_cell  # by set: the positions that such a cell lacks, or 0
    cdef int32_t[::1] waiting      # a stack of sets whose counts are needed
    cdef Py_ssize_t n_waiting
    cdef Py_ssize_t n_pushed
    cdef item_t* scratch

    def __cinit__(self, Workspace workspace not None, Covers covers not None, counts,
                  count_t n_transactions, count_t min_count):
        self.workspace, self.covers, self.counts = workspace, covers, counts
        self.min_count = min_count
        self.table = SetTable(workspace, covers.n_items)
        self.empty_cell, self.waiting = np.zeros(1, np.uint64), np.zeros(1, np.int32)
        self.scratch = <item_t*>take(workspace, covers.n_items * sizeof(item_t))
        self.table.intern(workspace, self.scratch, 0, 0).count = n_transactions

    def counts_of(self, const code_t[::1] codes, const offset_t[::1] offsets,
                  const item_t[::1] item_of, bint look_up):
        """The count of each set of `item_of[code]`, where no frequent set holds item -1.
        `look_up` says that every frequent set lies within one of the same count."""
        cdef Py_ssize_t row, i
        cdef Subject subject
        cdef Mark start = mark(self.workspace)
        found = self.workspace.control.empty(len(offsets) - 1, np.int64)
        cdef int64_t[::1] counts = found
        with nogil:
            for row in range(counts.shape[0]):
                subject.size = offsets[row + 1] - offsets[row]
                subject.items = <item_t*>take(self.workspace, subject.size * sizeof(item_t))
                for i in range(subject.size):
                    subject.items[i] = item_of[codes[offsets[row] + i]]
                sort(subject.items, subject.size)
                if subject.size and subject.items[0] < 0:
                    counts[row] = 0
                elif subject.size and look_up:
                    counts[row] = self.highest_count_above(&subject, INT32_MAX)
                else:
                    subject.key = self.key_of(subject.items, subject.size)
                    counts[row] = self.deduce(&subject)
                release(self.workspace, start)
        return found

    def joined(self, const item_t[:, ::1] sets):
        """From all frequent sets of one size in dictionary order, the candidates for the next."""
        cdef Py_ssize_t first, second, i, used = 0, size = sets.shape[1]
        cdef uint64_t key, first_key
        control = self.workspace.control
        found = control.empty(0, np.int32)
        cdef item_t[::1] out = found
        with nogil:
            for first in range(sets.shape[0]):
                first_key = self.key_of(&sets[first, 0], size)
                for second in range(first + 1, sets.shape[0]):
                    if memcmp(&sets[first, 0], &sets[second, 0], (size - 1) * sizeof(item_t)):
                        break
                    spend(self.workspace, WORK_PER_LOOKUP)
                    key = first_key + self.table.item_keys[sets[second, size - 1]]
                    # Testing one more subset refuses most of what is not frequent.
                    key -= self.table.item_keys[sets[first, 0]]
                    if count_by_key(self.table, key) == UNKNOWN:
                        continue
                    if used + size + 1 > out.shape[0]:
                        with gil:
                            out = found = control.grown(found, used + size + 1)
                    for i in range(size):
                        out[used + i] = sets[first, i]
                    out[used + size] = sets[second, size - 1]
                    used += size + 1
        return found[:used].reshape(-1, size + 1)

    cdef inline uint64_t key_of(self, const item_t* items, Py_ssize_t size) noexcept nogil:
        cdef uint64_t key = 0
        cdef Py_ssize_t i
        for i in range(size):
            key += self.table.item_keys[items[i]]
        return key

    cdef count_t deduce(self, const Subject* asked) except -1 nogil:
        cdef Subject subject
        cdef Slot* slot
        cdef int32_t number
        cdef offset_t start
        cdef Mark before = mark(self.workspace)
        cdef count_t count = self.need(asked.items, asked.size, asked.key).count
        while self.n_waiting:
            number = self.waiting[self.n_waiting - 1]
            start = self.table.offsets[number]
            subject.size = self.table.offsets[number + 1] - start
            # A copy, because the table moves as it grows.
            subject.items = <item_t*>take(self.workspace, subject.size * sizeof(item_t))
            memcpy(subject.items, self.table.codes + start, subject.size * sizeof(item_t))
            subject.key = self.key_of(subject.items, subject.size)
            self.n_pushed = 0
            count = self.settle(&subject, number)
            if not self.n_pushed:
                slot = self.table.intern(self.workspace, subject.items, subject.size, subject.key)
                slot.count = count
                self.n_waiting -= 1
            release(self.workspace, before)
        return count

    cdef Slot* need(self, const item_t* items, Py_ssize_t size, uint64_t key) except NULL nogil:
        """The slot of a set, which goes on the stack if its count is not known yet."""
        cdef Slot* slot = self.table.intern(self.workspace, items, size, key)
        spend(self.workspace, WORK_PER_LOOKUP + size)
        if slot.count == UNKNOWN:
            if slot.number > self.empty_cell.shape[0] or self.n_waiting == self.waiting.shape[0]:
                with gil:
                    self.make_room(slot.number)
            self.waiting[self.n_waiting] = slot.number - 1
            self.n_waiting += 1
            self.n_pushed += 1
        return slot

    cdef int make_room(self, Py_ssize_t n_sets) except -1:
        if n_sets > self.empty_cell.shape[0]:
            self.empty_cell = self.workspace.control.grown(self.empty_cell.base, n_sets)
        if self.n_waiting == self.waiting.shape[0]:
            self.waiting = self.workspace.control.grown(self.waiting.base, 0)
        return 0

    cdef count_t count_without(self, const Subject* subject, uint64_t positions) except -2 nogil:
        cdef Py_ssize_t i, n = 0
        cdef uint64_t key = subject.key
        for i in range(subject.size):
            if i < MASK_BITS and positions >> i & 1:
                key -= self.table.item_keys[subject.items[i]]
            else:
                self.scratch[n] = subject.items[i]
                n += 1
        return self.need(self.scratch, n, key).count

    cdef count_t settle(self, const Subject* subject, int32_t number) except -1 nogil:
        """The subject's count, unless that needs other counts first."""
        cdef Py_ssize_t last = subject.size - 1
        cdef uint64_t key = subject.key - self.table.item_keys[subject.items[last]]
        cdef Slot parent = self.need(subject.items, last, key)[0]
        if parent.count <= 0:
            return 0
        cdef uint64_t lacked = self.empty_cell[parent.number - 1], part = lacked
        if not lacked:
            return self.settle_by_cells(subject, number)
        cdef int64_t count = 0, term
        while part:
            term = self.count_without(subject, part)
            if term == 0:
                return 0
            count += term if popcount(part) & 1 else -term
            part = (part - 1) & lacked
        cdef bint is_perfect = count == parent.count and last < MASK_BITS
        self.empty_cell[number] = <uint64_t>1 << last if is_perfect else lacked
        return count if self.min_count <= count <= parent.count else 0

    cdef count_t settle_by_cells(self, const Subject* subject, int32_t number) except -1 nogil:
        cdef uint64_t cell, bit, simplest = 0, n_cells = <uint64_t>1 << subject.size
        cdef int64_t* cells = <int64_t*>take(self.workspace, n_cells * sizeof(int64_t))
        cdef int64_t count, lowest = 0, highest = INT32_MAX
        cdef Py_ssize_t position
        cells[0] = 0
        for cell in range(1, n_cells):
            cells[cell] = self.count_without(subject, cell)
            if cells[cell] == 0:
                return 0
        if self.n_pushed:
            return 0
        # This leaves what each cell would hold if no row held the whole set.
        for position in range(subject.size):
            bit = <uint64_t>1 << position
            for cell in range(n_cells):
                if cell & bit:
                    cells[cell] -= cells[cell ^ bit]
        for cell in range(n_cells):
            if popcount(cell) & 1:
                highest = min(highest, cells[cell])
            else:
                lowest = max(lowest, -cells[cell])
        if highest < self.min_count:
            return 0
        count = lowest if lowest == highest else self.highest_count_above(subject, highest)
        for cell in range(1, n_cells):
            if cells[cell] + (-count if popcount(cell) & 1 else count) <= 0:
                if not simplest or popcount(cell) < popcount(simplest):
                    simplest = cell
        self.empty_cell[number] = simplest
        return count

    cdef count_t highest_count_above(self, const Subject* subject, int64_t bound) except -1 nogil:
        """Among the collection's supersets of the subject, none of which exceeds the bound."""
        cdef Demand* demands = <Demand*>take(self.workspace, subject.size * sizeof(Demand))
        cdef Py_ssize_t i, start = n_above(self.counts, bound)
        for i in range(subject.size):
            demands[i] = inside(&self.covers.of_item[subject.items[i]])
        cdef row_t row = first_row(self.workspace, self.covers, demands, subject.size, start)
        return 0 if row == NO_ROW else self.counts[row]
