"""The loops of a search on disk: merging equal rows, counting pairs, and projecting rows.

Rows are ranks, ascending. They need `offsets`, `items` and `weights`, which may be None.
"""

import numpy as np

cimport cython
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from _fimcore.base.control cimport Control, address_of
from _fimcore.base.platform cimport prefetch
from _fimcore.base.random cimport scrambled
from _fimcore.base.types cimport count_t, item_t, offset_t, word_t
from _fimcore.base.workspace cimport Workspace, spend, take

cdef enum:
    HEADER_WORDS = 3
    # Rows wait in groups of so many for their slots to reach the cache.
    N_WAITING = 32
    GONE = 0x7FFFFFFF  # fills the end of an entry that has lost witnesses


cdef struct Entry:
    int32_t bucket
    int32_t length  # so many items follow the entry
    count_t weight


cdef struct Slot:
    uint32_t tag
    uint32_t place  # where the entry's items start, which is never 0


cdef struct Waiting:
    uint64_t key
    const item_t* items
    Entry entry
    int32_t n_witnesses  # so many of the last items need not match those of an equal row


cdef inline bint matches(const Entry* entry, const Waiting* row, bint intersects) noexcept nogil:
    cdef const item_t* items = <const item_t*>(entry + 1)
    cdef int i, n = row.entry.length - row.n_witnesses
    cdef item_t differs = 0
    if entry.bucket != row.entry.bucket or entry.length < n:
        return False
    for i in range(n):
        differs |= items[i] ^ row.items[i]
    return not differs and (entry.length == n or intersects and items[n] > entry.bucket)


cdef inline void keep_shared_witnesses(Entry* entry, const Waiting* row) noexcept nogil:
    cdef item_t* items = <item_t*>(entry + 1)
    cdef int i, n = row.entry.length - row.n_witnesses, other = n
    cdef item_t item
    for i in range(n, entry.length):
        item, items[i] = items[i], GONE
        if item == GONE:
            break
        while other < row.entry.length and row.items[other] < item:
            other += 1
        if other < row.entry.length and row.items[other] == item:
            items[n] = item
            n += 1


cdef inline int n_left(const Entry* entry) noexcept nogil:
    cdef int n = entry.length
    while n and (<const item_t*>(entry + 1))[n - 1] == GONE:
        n -= 1
    return n


cdef inline bint is_partner(const word_t* line, item_t last, item_t item) noexcept nogil:
    item = min(item, last)
    return line[item >> 6] >> (item & 63) & 1


cdef inline Py_ssize_t copy_partners(const word_t* line, item_t last, const item_t* items,
                                     Py_ssize_t n_items, item_t* out) noexcept nogil:
    cdef Py_ssize_t i, n = 0
    for i in range(n_items):
        out[n] = items[i]
        n += is_partner(line, last, items[i])
    return n


cdef inline Py_ssize_t with_useful_witnesses(const word_t[:, ::1] partners, item_t* items,
                                             Py_ssize_t n_earlier, Py_ssize_t n) noexcept nogil:
    """Keep those that have a partner among the earlier items, and return the new length."""
    cdef item_t last = partners.shape[0] - 1
    cdef Py_ssize_t i, j, n_kept = n_earlier
    for i in range(n_earlier, n):
        for j in range(n_earlier):
            if is_partner(&partners[items[j], 0], last, items[i]):
                items[n_kept] = items[i]
                n_kept += 1
                break
    return n_kept


@cython.final
cdef class Merger:
    """Collects rows in buckets, adding up the weights of equal ones. Whenever its `n_words` are
    used up, and at `finish`, it passes each bucket's first row, and offsets, items and weights, to
    `flush`. Rows have ranks below `n_items`."""

    cdef Workspace workspace
    cdef object flush
    cdef object arrays
    cdef Py_ssize_t n_buckets, n_items
    cdef int32_t* words
    cdef Py_ssize_t n_words, used
    cdef Slot* slots
    cdef uint64_t n_slots, n_entries
    cdef Waiting[N_WAITING] waiting
    cdef int n_waiting
    cdef bint intersects
    cdef item_t* projected
    cdef uint64_t* keys

    def __cinit__(self, Control control not None, Py_ssize_t n_words, Py_ssize_t n_items,
                  Py_ssize_t n_buckets, flush):
        self.workspace, self.flush = Workspace(control), flush
        self.n_items, self.n_buckets = n_items, n_buckets
        self.n_words = max(n_words, n_items + HEADER_WORDS)
        self.n_slots = self.n_words // 4 + 4
        self.arrays = control.empty(self.n_words, np.int32), control.zeros(self.n_slots, np.uint64)
        self.words = <int32_t*>address_of(self.arrays[0])
        self.slots = <Slot*>address_of(self.arrays[1])
        self.projected = <item_t*>take(self.workspace, (2 * n_items + 1024) * sizeof(item_t))
        self.keys = <uint64_t*>take(self.workspace, n_items * sizeof(uint64_t))
        for rank in range(n_items):
            self.keys[rank] = scrambled(rank)

    def add(self, rows):
        """Put the rows as they are in bucket 0."""
        cdef const offset_t[::1] offsets = rows.offsets
        cdef const item_t* items = <item_t*>address_of(rows.items)
        cdef const count_t* weights = weights_of(rows)
        cdef Py_ssize_t row, i, n
        cdef uint64_t key
        with nogil:
            for row in range(offsets.shape[0] - 1):
                key, n = 0, offsets[row + 1] - offsets[row]
                for i in range(offsets[row], offsets[row + 1]):
                    key += self.keys[items[i]]
                self.waiting[self.n_waiting] = Waiting(
                    key, items + offsets[row], Entry(0, n, weights[row] if weights else 1), 0
                )
                self.n_waiting += 1
                if self.n_waiting == N_WAITING:
                    self.settle()
                spend(self.workspace, 30 + 2 * n)
            self.settle()

    def project(self, rows, const word_t[:, ::1] partners, bint whole_rows, bint intersects):
        """For each rank below `n_buckets` in a row, put in its bucket the ranks before it, or all
        others if `whole_rows`, that have a bit in its line of `partners`. The last line, and the
        bit of that number, stand for all higher ranks too. Empty rows are dropped.

        With `intersects`, rows that differ only in the later ranks, their witnesses, merge too and
        keep those that they share. That is all that shows whether a set is closed.

        Without it, a witness serves to show that a set is not maximal. If a rank has a bit in its
        own line, an earlier partner shows that for the rank alone. So a row then keeps just the
        witnesses that are partners of one of its earlier ranks too.
        """
        cdef const offset_t[::1] offsets = rows.offsets
        cdef const item_t* items = <item_t*>address_of(rows.items)
        cdef const count_t* weights = weights_of(rows)
        cdef item_t last = partners.shape[0] - 1, owner
        cdef item_t* out = self.projected
        cdef const word_t* line
        cdef Py_ssize_t row, first, end, i, j, n, n_earlier
        cdef uint64_t key
        self.intersects = intersects
        with nogil:
            for row in range(offsets.shape[0] - 1):
                first, end = offsets[row], offsets[row + 1]
                for i in range(first + (not whole_rows), end):
                    owner = items[i]
                    if owner >= self.n_buckets:
                        break
                    spend(self.workspace, 20 + end - first)
                    line = &partners[min(owner, last), 0]
                    n = n_earlier = copy_partners(line, last, items + first, i - first, out)
                    if whole_rows:
                        n += copy_partners(line, last, items + i + 1, end - i - 1, out + n)
                        if not intersects and owner < last and is_partner(line, last, owner):
                            n = with_useful_witnesses(partners, out, n_earlier, n)
                    key = self.keys[owner] << 1
                    for j in range(n_earlier if intersects else n):
                        key += self.keys[out[j]]
                    self.waiting[self.n_waiting] = Waiting(
                        key, out, Entry(owner, n, weights[row] if weights else 1),
                        n - n_earlier if intersects else 0,
                    )
                    self.n_waiting += n > 0
                    out += n
                    if self.n_waiting == N_WAITING or out - self.projected > self.n_items + 1000:
                        self.settle()
                        out = self.projected
            self.settle()

    def finish(self):
        if self.n_entries:
            self.empty()

    cdef inline uint64_t home_of(self, uint64_t key) noexcept nogil:
        return (key >> 32) * self.n_slots >> 32

    cdef int settle(self) except -1 nogil:
        cdef int i
        for i in range(self.n_waiting):
            prefetch(self.slots + self.home_of(self.waiting[i].key))
        for i in range(self.n_waiting):
            prefetch(self.words + self.slots[self.home_of(self.waiting[i].key)].place)
        for i in range(self.n_waiting):
            self.insert(&self.waiting[i])
        self.n_waiting = 0
        return 0

    cdef inline int insert(self, const Waiting* row) except -1 nogil:
        cdef Py_ssize_t n = row.entry.length
        if self.used + HEADER_WORDS + n > self.n_words or 2 * self.n_entries >= self.n_slots:
            with gil:
                self.empty()
        cdef uint64_t at = self.home_of(row.key)
        cdef Entry* entry
        while self.slots[at].place:
            if self.slots[at].tag == <uint32_t>row.key:
                entry = <Entry*>(self.words + self.slots[at].place - HEADER_WORDS)
                if matches(entry, row, self.intersects):
                    entry.weight += row.entry.weight
                    keep_shared_witnesses(entry, row)
                    return 0
            at = at + 1 if at + 1 < self.n_slots else 0
        (<Entry*>(self.words + self.used))[0] = row.entry
        self.used += HEADER_WORDS
        self.slots[at] = Slot(<uint32_t>row.key, <uint32_t>self.used)
        memcpy(self.words + self.used, row.items, n * sizeof(item_t))
        self.used += n
        self.n_entries += 1
        return 0

    cdef int empty(self) except -1:
        """A counting sort by bucket."""
        cdef Control control = self.workspace.control
        sizes = np.zeros((2, self.n_buckets + 1), np.int64)
        cdef offset_t[::1] next_row = sizes[0], next_item = sizes[1]
        offset_array = control.zeros(self.n_entries + 1, np.int64)
        item_array = control.empty(self.used - HEADER_WORDS * self.n_entries, np.int32)
        weight_array = control.empty(self.n_entries, np.int32)
        cdef offset_t[::1] offsets = offset_array
        cdef count_t[::1] weights = weight_array
        cdef item_t* items = <item_t*>address_of(item_array)
        cdef const Entry* entry
        cdef Py_ssize_t at = 0, bucket, length
        with nogil:
            while at < self.used:
                entry = <Entry*>(self.words + at)
                next_row[entry.bucket + 1] += 1
                next_item[entry.bucket + 1] += n_left(entry)
                at += HEADER_WORDS + entry.length
        np.cumsum(sizes, axis=1, out=sizes)
        first_rows = sizes[0].copy()
        with nogil:
            at = 0
            while at < self.used:
                entry = <Entry*>(self.words + at)
                bucket, length = entry.bucket, n_left(entry)
                memcpy(items + next_item[bucket], entry + 1, length * sizeof(item_t))
                next_item[bucket] += length
                weights[next_row[bucket]] = entry.weight
                next_row[bucket] += 1
                offsets[next_row[bucket]] = next_item[bucket]
                at += HEADER_WORDS + entry.length
            memset(self.slots, 0, self.n_slots * sizeof(Slot))
        self.used = self.n_entries = 0
        self.flush(first_rows, offset_array, item_array, weight_array)
        return 0


cdef const count_t* weights_of(rows) except? NULL:
    return NULL if rows.weights is None else <count_t*>address_of(rows.weights)


def count_pairs(Control control, rows, item_t n_paired, count_t[::1] pairs):
    """Add the count of ranks i > j to `pairs[i * (i - 1) // 2 + j]`, for i below `n_paired`."""
    cdef const offset_t[::1] offsets = rows.offsets
    cdef const item_t* items = <item_t*>address_of(rows.items)
    cdef const count_t* weights = weights_of(rows)
    cdef count_t* table = <count_t*>address_of(pairs)
    cdef count_t* line
    cdef Workspace workspace = Workspace(control)
    cdef Py_ssize_t row, first, i, j
    cdef count_t weight
    with nogil:
        for row in range(offsets.shape[0] - 1):
            first, weight = offsets[row], weights[row] if weights else 1
            for i in range(first + 1, offsets[row + 1]):
                if items[i] >= n_paired:
                    break
                line = table + <int64_t>items[i] * (items[i] - 1) // 2
                for j in range(first, i):
                    line[items[j]] += weight
                spend(workspace, 4 + 2 * (i - first))
