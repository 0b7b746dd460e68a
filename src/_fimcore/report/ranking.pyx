"""The k best of some sets. The better set has the higher count, then the fewer items, then the
earlier codes."""

import numpy as np

cimport cython
from libc.stdint cimport uint8_t
from libc.string cimport memcpy

from _fimcore.base.control cimport address_of
from _fimcore.base.platform cimport prefetch
from _fimcore.base.sorting cimport sort
from _fimcore.base.types cimport offset_t
from _fimcore.base.workspace cimport spend, take
from _fimcore.report.choices cimport first_choice, next_choice

cdef enum:
    FIRST_ENTRIES = 1 << 10
    FIRST_CODES = 1 << 14
    GROWTH = 4  # room that is never touched costs little, and moving the sets much
    WORK_PER_OFFER = 50
    # The worse sets are dropped once there is one for this many that are wanted.
    SETS_PER_SPARE = 2
    FEW_ENTRIES = 12  # are quickest sorted by insertion
    ENTRIES_AHEAD = 16
    ENTRIES_PER_POLL = 1 << 16


cdef inline int size_of(const Entry* entry) noexcept nogil:
    return -entry.merit & 0x7FFFFFFF


cdef inline count_t count_of(const Entry* entry) noexcept nogil:
    return (entry.merit + size_of(entry)) >> 32


cdef inline bint is_worse(const Entry* a, const Entry* b) noexcept nogil:
    cdef int i
    if (a.merit ^ b.merit) | (a.head ^ b.head):  # without a branch that cannot be predicted
        return (a.merit < b.merit) | ((a.merit == b.merit) & (a.head > b.head))
    for i in range(size_of(a)):
        if a.codes[i] != b.codes[i]:
            return a.codes[i] > b.codes[i]
    return False


cdef int64_t partition(Workspace workspace, Entry* entries, int64_t n) except -1 nogil:
    """Put some entry after all better ones and before all worse ones, and return its place."""
    cdef int64_t i, n_better = 0
    # A scattered choice, because sets come in runs that rise or fall.
    cdef Entry* chosen = &entries[((<uint64_t>n * 0x9E3779B97F4A7C15ULL) >> 20) % n]
    cdef Entry entry, pivot = chosen[0]
    cdef bint is_better
    chosen[0] = entries[n - 1]
    for i in range(n - 1):
        # Compared in place. A copy would be stored field by field, which stalls the next swap.
        is_better = is_worse(&pivot, &entries[i])
        memcpy(&entry, &entries[i], sizeof(Entry))
        entries[i] = entries[n_better]
        memcpy(&entries[n_better], &entry, sizeof(Entry))
        n_better += is_better
        if i % ENTRIES_PER_POLL == 0:
            spend(workspace, 4 * min(n, ENTRIES_PER_POLL))
    entries[n - 1] = entries[n_better]
    entries[n_better] = pivot
    return n_better


cdef int sort_entries(Workspace workspace, Entry* entries, int64_t n) except -1 nogil:
    """Quicksort, the best first. It recurses into the smaller part only, so never deeply."""
    cdef int64_t i, place
    cdef Entry entry
    while n > FEW_ENTRIES:
        place = partition(workspace, entries, n)
        if 2 * place < n:
            sort_entries(workspace, entries, place)
            entries, n = entries + place + 1, n - place - 1
        else:
            sort_entries(workspace, entries + place + 1, n - place - 1)
            n = place
    for i in range(1, n):
        entry, place = entries[i], i
        while place and is_worse(&entries[place - 1], &entry):
            entries[place] = entries[place - 1]
            place -= 1
        entries[place] = entry
    return 0


cdef inline void merge(
    const item_t* fixed, int size, const item_t* optional, const int* chosen, int n_chosen,
    item_t* out,
) noexcept nogil:
    cdef int i = 0, j = 0
    while i + j < size + n_chosen:
        if j == n_chosen or (i < size and fixed[i] < optional[chosen[j]]):
            out[i + j] = fixed[i]
            i += 1
        else:
            out[i + j] = optional[chosen[j]]
            j += 1


@cython.final
cdef class Ranking:
    """Holds the k best sets and some more, in no order. Rank r has the code `code_of[r]`."""

    def __cinit__(self, Workspace workspace not None, int64_t k, code_of):
        self.workspace, self.k, self.code_of = workspace, k, code_of
        self.most_entries = k + k // SETS_PER_SPARE + 1
        self.code_bits = int(code_of.max(initial=1)).bit_length()
        self.scratch = <item_t*>take(workspace, (3 * len(code_of) + 1) * sizeof(item_t))

    cdef int add(self, const Family* family) except -1 nogil:
        """Offers the sets from the best down, and so stops after not many more than k."""
        cdef int i, n_chosen, size = family.size, n_optional = family.n_optional
        cdef const item_t* ranks = <const item_t*>(family + 1)
        cdef item_t* fixed = self.scratch
        cdef item_t* optional = fixed + size
        cdef int* chosen = <int*>(optional + n_optional)
        cdef item_t* codes = <item_t*>(chosen + n_optional)
        if not may_enter(self, family.count, size + family.fewest):
            return 0
        for i in range(size + n_optional):
            fixed[i] = self.code_of[ranks[i]]
        sort(fixed, size)
        sort(optional, n_optional)
        for n_chosen in range(family.fewest, family.most + 1):
            first_choice(chosen, n_chosen)
            while True:
                merge(fixed, size, optional, chosen, n_chosen, codes)
                if not self.offer(Entry(merit_of(family.count, size + n_chosen), 0, codes)):
                    return 0
                if not next_choice(chosen, n_chosen, n_optional):
                    break
        return 0

    cdef int offer(self, Entry entry) except -1 nogil:
        """Keep a copy of the set, unless k better ones are known to be here."""
        cdef int i, size = size_of(&entry)
        spend(self.workspace, WORK_PER_OFFER + size)
        entry.head = 0
        for i in range(min(size, 64 // self.code_bits)):
            entry.head = entry.head << self.code_bits | entry.codes[i]
        if self.last and is_worse(&entry, self.last):
            return 0
        if size >= self.end - self.free or self.n_entries == self.capacity:
            with gil:
                self.make_room(size)
        entry.codes = <item_t*>memcpy(self.free, entry.codes, size * sizeof(item_t))
        self.free += size
        self.entries[self.n_entries] = entry
        self.n_entries += 1
        if self.n_entries == (self.most_entries if self.last else self.k):
            self.drop_worse()
        return 1

    cdef int drop_worse(self) except -1 nogil:
        cdef int64_t place, start = 0, stop = self.n_entries
        while stop - start > 1:
            place = start + partition(self.workspace, self.entries + start, stop - start)
            if place >= self.k - 1:
                stop = place
            if place <= self.k - 1:
                start = place + 1
        self.n_entries, self.last = self.k, &self.entries[self.k - 1]
        return 0

    cdef int make_room(self, int size) except -1:
        """Move the sets to arrays with room to spare."""
        cdef int64_t i, length = max(GROWTH * (self.n_codes() + size), FIRST_CODES)
        cdef int64_t wanted = max(GROWTH * self.n_entries, FIRST_ENTRIES)
        cdef int64_t capacity = min(wanted, self.most_entries)
        entry_array = self.workspace.control.empty(capacity * sizeof(Entry) // 8, np.int64)
        store_array = self.workspace.control.empty(length, np.int32)
        cdef Entry* entries = <Entry*>address_of(entry_array)
        cdef item_t* free = <item_t*>address_of(store_array)
        cdef item_t* end = free + length
        with nogil:
            for i in range(self.n_entries):
                entries[i] = self.entries[i]
                entries[i].codes = <item_t*>memcpy(
                    free, entries[i].codes, size_of(&entries[i]) * sizeof(item_t)
                )
                free += size_of(&entries[i])
                spend(self.workspace, WORK_PER_OFFER)
        if self.last:
            self.last = &entries[self.k - 1]
        self.entries, self.capacity, self.free, self.end = entries, capacity, free, end
        self.entry_array, self.store_array = entry_array, store_array
        return 0

    cdef int64_t n_codes(self) noexcept nogil:
        cdef int64_t i, total = 0
        for i in range(self.n_entries):
            total += size_of(&self.entries[i])
        return total

    def absorb(self, Ranking other not None):
        cdef int64_t i
        with nogil:
            for i in range(other.n_entries):
                self.offer(other.entries[i])

    def take(self, uint8_t[::1] is_used):
        """The codes, offsets and counts of the sets, the best first. Their codes are marked."""
        if self.n_entries > self.k:
            self.drop_worse()
        control = self.workspace.control
        code_array = control.empty(self.n_codes(), np.int32)
        offset_array = control.empty(self.n_entries + 1, np.int64)
        count_array = control.empty(self.n_entries, np.int64)
        cdef item_t* codes = <item_t*>address_of(code_array)
        cdef offset_t* offsets = <offset_t*>address_of(offset_array)
        cdef int64_t* counts = <int64_t*>address_of(count_array)
        cdef int64_t i, j
        cdef Entry entry
        offsets[0] = 0
        with nogil:
            sort_entries(self.workspace, self.entries, self.n_entries)
            for i in range(self.n_entries):
                entry = self.entries[i]
                prefetch(self.entries[min(i + ENTRIES_AHEAD, self.n_entries - 1)].codes)
                offsets[i + 1], counts[i] = offsets[i] + size_of(&entry), count_of(&entry)
                for j in range(size_of(&entry)):
                    codes[offsets[i] + j] = entry.codes[j]
                    is_used[entry.codes[j]] = True
                spend(self.workspace, WORK_PER_OFFER)
        return code_array, offset_array, count_array
