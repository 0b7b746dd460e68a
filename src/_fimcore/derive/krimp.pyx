"""Krimp (Vreeken, van Leeuwen and Siebes, 2011), covering again only the rows that can change.

Each row lists the table's sets that it holds, in cover order, as masks over its own items. A code
is a candidate's place in cover order or, after all those, an item.
"""

import numpy as np

cimport cython
from libc.math cimport log2
from libc.stdint cimport int64_t, uint8_t
from libc.string cimport memcpy, memmove

from _fimcore.base.control cimport address_of
from _fimcore.base.platform cimport lowest_bit
from _fimcore.base.types cimport item_t, offset_t, row_t, word_t
from _fimcore.base.workspace cimport Mark, Workspace, mark, release, spend, take, take_zeros
from _fimcore.data.covers cimport Cover, Covers, listed
from _fimcore.derive.occurrences cimport Patterns, items_of, rows_of, size_of

# A change in size below this share of the size is rounding.
cdef double NOISE = 1e-12


cdef struct Row:
    # For each set, its code times 2 plus whether it is used here, and then its mask.
    word_t* entries
    int n_entries
    int room


cdef struct Code:
    int64_t usage
    int64_t change  # in the trial at hand
    double spelling  # the bits that its items take in the standard code
    bint touched
    bint suspect


cdef inline void note(Krimp self, Py_ssize_t code, int64_t change) noexcept nogil:
    self.touched[self.n_touched] = code
    self.n_touched += not self.codes[code].touched
    self.codes[code].touched = True
    self.codes[code].change += change


cdef inline bint overlap(const word_t* a, const word_t* b, Py_ssize_t words) noexcept nogil:
    cdef word_t common = 0
    cdef Py_ssize_t i
    for i in range(words):
        common |= a[i] & b[i]
    return common != 0


cdef inline void add_if(
    bint wanted, word_t* mask, const word_t* other, Py_ssize_t words
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(words):
        mask[i] |= other[i] & -<word_t>wanted


cdef inline double saving(const Code* code, int64_t usage) noexcept nogil:
    """A code's own part in the size, which is (total usage + codes in use) * log2(total usage)
    less the sum of these."""
    return (usage + 1) * log2(<double>usage) - code.spelling if usage else 0


cdef inline int cover_again(
    Krimp self, row_t number, Py_ssize_t code, bint adding, bint keeping, Py_ssize_t words,
    word_t* scratch,
) except -1 nogil:
    """Note what adding or dropping a set does to one row's cover, or else do it."""
    cdef Row* row = &self.rows[number]
    cdef const item_t* items = self.items + self.offsets[number]
    cdef int64_t weight = self.covers.weights[number] if self.covers.weights else 1
    cdef word_t* mask = scratch
    cdef word_t* old = scratch + words
    cdef word_t* new = scratch + 2 * words
    cdef word_t* entry
    cdef Py_ssize_t i, place = 0, stride = words + 1
    cdef bint used, was_used, is_used
    cdef word_t rest
    for i in range(3 * words):
        scratch[i] = 0
    while place < row.n_entries and row.entries[place * stride] < <word_t>(2 * code):
        entry = row.entries + place * stride
        add_if(entry[0] & 1, old, entry + 1, words)
        place += 1
    add_if(True, new, old, words)
    if adding:
        for i in range(self.offsets[number + 1] - self.offsets[number]):
            mask[i >> 6 if words > 1 else 0] |= <word_t>self.marked[items[i]] << (i & 63)
        used = not overlap(old, mask, words)
        add_if(used, new, mask, words)
    else:
        entry = row.entries + place * stride
        used = entry[0] & 1
        add_if(used, old, entry + 1, words)
    if used:
        for i in range(place + (not adding), row.n_entries):
            entry = row.entries + i * stride
            was_used, is_used = entry[0] & 1, not overlap(new, entry + 1, words)
            add_if(was_used, old, entry + 1, words)
            add_if(is_used, new, entry + 1, words)
            if was_used != is_used:
                if keeping:
                    entry[0] ^= 1
                else:
                    note(self, entry[0] >> 1, weight if is_used else -weight)
    if keeping and adding:
        entry = self.insert(row, place, stride)
        entry[0] = 2 * code + used
        for i in range(words):
            entry[i + 1] = mask[i]
    elif keeping:
        row.n_entries -= 1
        entry = row.entries + place * stride
        memmove(entry, entry + stride, (row.n_entries - place) * stride * sizeof(word_t))
    elif used:
        note(self, code, weight if adding else -weight)
        for i in range(words):
            rest = old[i] ^ new[i]
            while rest:
                place = lowest_bit(rest)
                note(self, self.n_sets + items[64 * i + place],
                     weight if old[i] >> place & 1 else -weight)
                rest &= rest - 1
    return spend(self.workspace, 64 * words + 2 * row.n_entries * words)


@cython.final
cdef class Krimp:
    """`patterns` are the candidates in cover order: distinct, of two or more items, and each in
    some row. `covers` indexes the `Transactions` in `data`."""

    cdef Workspace workspace
    cdef Workspace store  # for what outlasts a trial
    cdef Covers covers
    cdef Patterns patterns
    cdef Py_ssize_t n_sets
    cdef const offset_t* offsets
    cdef const item_t* items
    cdef object data, row_array, code_array
    cdef Row* rows
    cdef Code* codes
    cdef uint8_t* marked
    cdef Py_ssize_t* touched
    cdef Py_ssize_t* suspects  # the sets whose usage has fallen since they were last tried
    cdef Py_ssize_t n_touched, n_suspects
    cdef int64_t total_usage, n_in_use
    #: How many candidates have been tried.
    cdef readonly Py_ssize_t n_tried

    def __cinit__(self, control, Covers covers not None, Patterns patterns not None, data):
        cdef const offset_t[::1] offsets = data.offsets
        cdef const item_t[::1] items = data.codes
        cdef const int64_t[::1] counts = data.item_counts
        cdef Py_ssize_t i, j, n_codes = patterns.n_sets + counts.shape[0]
        cdef Code* singles
        self.workspace, self.store = Workspace(control), Workspace(control)
        self.covers, self.patterns, self.n_sets, self.data = covers, patterns, patterns.n_sets, data
        self.offsets, self.items = &offsets[0], &items[0] if items.shape[0] else NULL
        # Unlike `take_zeros`, this leaves the clearing of each page to the loop that first uses it.
        self.row_array = control.zeros(covers.n_rows * sizeof(Row), np.uint8)
        self.code_array = control.zeros(n_codes * sizeof(Code), np.uint8)
        self.rows, self.codes = <Row*>address_of(self.row_array), <Code*>address_of(self.code_array)
        self.marked = <uint8_t*>take_zeros(self.store, counts.shape[0])
        self.touched = <Py_ssize_t*>take(self.store, (n_codes + 1) * sizeof(Py_ssize_t))
        self.suspects = <Py_ssize_t*>take(self.store, self.n_sets * sizeof(Py_ssize_t))
        self.total_usage = data.item_counts.sum()
        singles = self.codes + self.n_sets
        with nogil:
            for i in range(counts.shape[0]):
                if counts[i]:
                    singles[i].usage = counts[i]
                    singles[i].spelling = log2(<double>self.total_usage / counts[i])
                    self.n_in_use += 1
            for i in range(self.n_sets):
                for j in range(size_of(patterns, i)):
                    self.codes[i].spelling += singles[items_of(patterns, i)[j]].spelling
                spend(self.workspace, 16 + 4 * size_of(patterns, i))

    def run(self, const int64_t[::1] order, bint prune, int64_t[::1] usages):
        """Try the candidates in this order, and write every code's final usage."""
        cdef Py_ssize_t i
        with nogil:
            for i in range(order.shape[0]):
                self.n_tried = i
                if self.attempt(order[i], True):
                    while prune and self.n_suspects:
                        spend(self.workspace, 4 * self.n_suspects)
                        self.attempt(self.least_used_suspect(), False)
            for i in range(usages.shape[0]):
                usages[i] = self.codes[i].usage

    cdef int attempt(self, Py_ssize_t code, bint adding) except -1 nogil:
        """Add a set if that makes the size smaller, or drop one unless that makes it larger."""
        cdef Mark before = mark(self.workspace)
        cdef Cover cover
        rows_of(self.workspace, self.covers, self.patterns, code, &cover)
        cdef row_t* rows = listed(self.workspace, &cover)
        self.mark_items(code, True)
        self.cover_rows(rows, cover.length, code, adding, False)
        cdef bint accepted = self.growth() < (-NOISE if adding else NOISE)
        if accepted:
            self.cover_rows(rows, cover.length, code, adding, True)
        self.settle(accepted, code)
        self.mark_items(code, False)
        release(self.workspace, before)
        return accepted

    cdef void mark_items(self, Py_ssize_t code, bint marked) noexcept nogil:
        cdef Py_ssize_t i
        for i in range(size_of(self.patterns, code)):
            self.marked[items_of(self.patterns, code)[i]] = marked

    cdef int cover_rows(
        self, const row_t* rows, Py_ssize_t n, Py_ssize_t code, bint adding, bint keeping
    ) except -1 nogil:
        cdef word_t short_masks[3]
        cdef word_t* masks
        cdef Py_ssize_t i, words
        cdef Mark before = mark(self.workspace)
        for i in range(n):
            words = (self.offsets[rows[i] + 1] - self.offsets[rows[i]] + 63) >> 6
            if words == 1:  # apart, so that the compiler drops the loops over words
                cover_again(self, rows[i], code, adding, keeping, 1, short_masks)
            else:
                masks = <word_t*>take(self.workspace, 3 * words * sizeof(word_t))
                cover_again(self, rows[i], code, adding, keeping, words, masks)
                release(self.workspace, before)
        return 0

    cdef word_t* insert(self, Row* row, Py_ssize_t place, Py_ssize_t stride) except NULL nogil:
        cdef size_t size = stride * sizeof(word_t)
        cdef word_t* entries = row.entries
        if row.n_entries == row.room:
            row.room = 2 * row.room + 2
            row.entries = <word_t*>take(self.store, row.room * size)
            if entries:
                memcpy(row.entries, entries, row.n_entries * size)
        entries = row.entries + place * stride
        memmove(entries + stride, entries, (row.n_entries - place) * size)
        row.n_entries += 1
        return entries

    cdef double growth(self) noexcept nogil:
        """What the noted changes add to the size, over about the size itself."""
        cdef int64_t total = self.total_usage, n_in_use = self.n_in_use
        cdef double scale = (total + n_in_use) * log2(<double>total), saved = 0
        cdef Py_ssize_t i
        cdef Code* code
        for i in range(self.n_touched):
            code = &self.codes[self.touched[i]]
            total += code.change
            n_in_use += (code.usage + code.change > 0) - (code.usage > 0)
            saved += saving(code, code.usage + code.change) - saving(code, code.usage)
        return ((total + n_in_use) * log2(<double>total) - scale - saved) / (scale + 1)

    cdef void settle(self, bint accepted, Py_ssize_t tried) noexcept nogil:
        """Apply or forget the noted changes."""
        cdef Py_ssize_t i, number
        cdef Code* code
        for i in range(self.n_touched):
            number = self.touched[i]
            code = &self.codes[number]
            if accepted:
                self.total_usage += code.change
                self.n_in_use += (code.usage + code.change > 0) - (code.usage > 0)
                code.usage += code.change
                if code.change < 0 and number < self.n_sets and number != tried:
                    if not code.suspect:
                        code.suspect = True
                        self.suspects[self.n_suspects] = number
                        self.n_suspects += 1
            code.change, code.touched = 0, False
        self.n_touched = 0

    cdef Py_ssize_t least_used_suspect(self) noexcept nogil:
        """Takes it off the list. Of equals, it is the first in cover order."""
        cdef Py_ssize_t i, other, place = 0, least = self.suspects[0]
        for i in range(1, self.n_suspects):
            other = self.suspects[i]
            if self.codes[other].usage < self.codes[least].usage + (other < least):
                place, least = i, other
        self.n_suspects -= 1
        self.suspects[place] = self.suspects[self.n_suspects]
        self.codes[least].suspect = False
        return least
