"""IsTa: keeps the closed sets of the rows so far, and intersects them all with each new row.

An item leaves a set once the rows to come cannot make the two frequent together. So until the end
a count is only a lower bound, but a set that reaches the threshold has lost nothing on the way.
"""

import numpy as np

cimport cython
from libc.stdint cimport int64_t, uint32_t, uint64_t
from libc.string cimport memcpy

from _fimcore.base.control cimport Control, address_of
from _fimcore.base.platform cimport lowest_bit, prefetch
from _fimcore.base.types cimport count_t, item_t, offset_t, word_t
from _fimcore.base.workspace cimport Workspace, spend, take, take_zeros
from _fimcore.data.row_masks cimport RowMasks
from _fimcore.report.depth_first cimport DepthFirst, Node
from _fimcore.report.reporter cimport Reporter, extend

from _fimcore.data.row_masks import shortest_first

cdef enum:
    MAX_SETS = 1 << 30
    BATCH = 32  # sets are intersected this many at a time, while their slots are fetched
    # Pruning costs a few sweeps, so it waits for this many. At counts of 1 and 2 it gains little.
    SWEEPS_PER_PRUNING = 16


# The items of a set that lie in one block of 32: the block's number above a bit for each.
ctypedef uint64_t chunk_t


cdef struct Entry:
    const chunk_t* chunks  # ascending, and none empty
    int n_chunks
    count_t count
    int sweep              # the last one that counted its row here
    bint covered           # a frequent superset has been seen


cdef struct Slot:
    uint32_t hash
    uint32_t entry  # from 1; 0 if free


cdef inline chunk_t chunk_of(item_t item) noexcept nogil:
    return <chunk_t>(item >> 5) << 32 | <chunk_t>1 << (item & 31)


cdef inline item_t lowest_item(chunk_t chunk) noexcept nogil:
    return (chunk >> 32 << 5) + lowest_bit(chunk)


cdef inline int write_items(const Entry* entry, item_t* items) noexcept nogil:
    cdef int i, n = 0
    cdef chunk_t rest
    for i in range(entry.n_chunks):
        rest = entry.chunks[i]
        while <uint32_t>rest:
            items[n] = lowest_item(rest)
            n, rest = n + 1, rest & (rest - 1)
    return n


cdef inline int keep_reaching(const chunk_t* chunks, int n_chunks, const count_t* to_come,
                              count_t lacking, chunk_t* kept) noexcept nogil:
    """Drop the items that have too little to come. `kept` may be `chunks`."""
    cdef int i, n = 0
    cdef chunk_t chunk, rest
    for i in range(n_chunks):
        chunk = rest = chunks[i]
        while lacking > 0 and <uint32_t>rest:
            chunk ^= <chunk_t>(to_come[lowest_item(rest)] < lacking) << lowest_bit(rest)
            rest &= rest - 1
        kept[n] = chunk
        n += <uint32_t>chunk != 0
    return n


cdef inline uint32_t hash_of(const chunk_t* chunks, int n_chunks) noexcept nogil:
    cdef uint64_t mixed = 0
    cdef int i
    for i in range(n_chunks):
        mixed = ((mixed ^ mixed >> 32) + chunks[i]) * 0x9E3779B97F4A7C15ULL
    return mixed >> 32


cdef inline bint has_chunks(const Entry* entry, const chunk_t* chunks, int n_chunks) noexcept nogil:
    cdef int i
    if entry.n_chunks != n_chunks:
        return False
    for i in range(n_chunks):
        if entry.chunks[i] != chunks[i]:
            return False
    return True


@cython.final
cdef class Repository:
    """The closed sets of `rows`, which are ranked, in a hash table. Only frequent ones remain."""

    cdef Workspace workspace
    cdef Workspace store  # the entries, their chunks and the slots
    cdef Entry* entries
    cdef Slot* slots
    cdef size_t n_sets
    cdef size_t capacity
    cdef int shift
    cdef int sweep
    cdef int n_items
    cdef count_t min_count
    cdef count_t* to_come  # for each item, the weight of its rows from the current one on
    cdef chunk_t* in_row   # the current row's chunk in each block
    cdef chunk_t* scratch  # room for a batch of sets and a row

    def __cinit__(self, Control control not None, problem, rows):
        cdef const Py_ssize_t[::1] order = shortest_first(
            Workspace(control), rows.offsets, rows.items, np.arange(rows.n_items, dtype=np.int32)
        )
        cdef const offset_t[::1] offsets = rows.offsets
        cdef const count_t[::1] weights = rows.weights
        cdef const count_t[::1] counts = problem.counts
        cdef const item_t* items = <item_t*>address_of(rows.items)
        cdef bint weighted = rows.weights is not None
        cdef size_t n = rows.n_items + 1, n_blocks = n // 32 + 1
        cdef Py_ssize_t place, row, i
        cdef item_t item
        self.workspace, self.n_items, self.min_count = Workspace(control), n - 1, problem.min_count
        self.to_come = <count_t*>take_zeros(self.workspace, n * sizeof(count_t))
        self.in_row = <chunk_t*>take_zeros(self.workspace, n_blocks * sizeof(chunk_t))
        self.scratch = <chunk_t*>take(self.workspace, (BATCH + 1) * n_blocks * sizeof(chunk_t))
        cdef count_t* alone = <count_t*>take(self.workspace, n * sizeof(count_t))
        with nogil:
            for row in range(order.shape[0]):
                for i in range(offsets[row], offsets[row + 1]):
                    self.to_come[items[i]] += weights[row] if weighted else 1
                spend(self.workspace, 4 + offsets[row + 1] - offsets[row])
            for item in range(self.n_items):
                alone[item] = counts[item] - self.to_come[item]
            for place in range(order.shape[0]):
                row = order[place]
                self.add_row(
                    items + offsets[row], offsets[row + 1] - offsets[row],
                    weights[row] if weighted else 1,
                )
            self.prune(self.n_items)
            # The rows with a single item were left out. Each makes that item a closed set.
            for item in range(self.n_items):
                if alone[item]:
                    self.scratch[0] = chunk_of(item)
                    self.find_or_add(self.scratch, 1, hash_of(self.scratch, 1)).count = counts[item]

    cdef int add_row(self, const item_t* items, int size, count_t weight) except -1 nogil:
        cdef chunk_t* chunks = self.scratch + BATCH * (self.n_items // 32 + 1)
        cdef Entry row
        cdef Py_ssize_t batch, n_old
        cdef int i
        cdef bint is_due = self.min_count > 2 and self.sweep % SWEEPS_PER_PRUNING == 0
        if is_due or 2 * self.n_sets >= self.capacity:
            self.prune(1)
        self.sweep += 1
        row.chunks, row.n_chunks, row.count, row.sweep = chunks, 0, 0, 0
        for i in range(size):
            row.n_chunks += not self.in_row[items[i] >> 5]
            self.in_row[items[i] >> 5] |= chunk_of(items[i])
            chunks[row.n_chunks - 1] = self.in_row[items[i] >> 5]
        n_old = self.n_sets
        for batch in range((n_old + BATCH - 1) // BATCH):
            self.intersect(self.entries + batch * BATCH, min(BATCH, n_old - batch * BATCH), weight)
        self.intersect(&row, 1, weight)
        for i in range(size):
            self.in_row[items[i] >> 5] = 0
            self.to_come[items[i]] -= weight
        return 0

    cdef int intersect(self, Entry* old, int n_old, count_t weight) except -1 nogil:
        """Count the current row for its intersection with each of these sets."""
        cdef Entry[BATCH] found
        cdef uint32_t[BATCH] hashes
        cdef const chunk_t* in_row = self.in_row
        cdef chunk_t* out = self.scratch
        cdef chunk_t chunk, lost
        cdef Entry* entry
        cdef int i, j, n_chunks, n = 0
        cdef int64_t work = 0
        for i in range(n_old):
            entry, n_chunks, lost = &old[i], 0, 0
            if entry.sweep == self.sweep:
                continue
            for j in range(entry.n_chunks):
                chunk = out[n_chunks] = entry.chunks[j] & in_row[entry.chunks[j] >> 32]
                lost |= chunk ^ entry.chunks[j]
                n_chunks += <uint32_t>chunk != 0
            work += 20 + entry.n_chunks
            if entry.count and not lost:
                entry.count += weight
                entry.sweep = self.sweep
                continue
            if entry.count + weight < self.min_count:
                n_chunks = keep_reaching(
                    out, n_chunks, self.to_come, self.min_count - entry.count, out
                )
            if n_chunks:
                found[n].chunks, found[n].n_chunks = out, n_chunks
                found[n].count = entry.count + weight
                found[n].covered = entry.count >= self.min_count
                hashes[n] = hash_of(out, n_chunks)
                prefetch(&self.slots[hashes[n] >> self.shift])
                out += n_chunks
                n += 1
        for i in range(n):
            entry = self.find_or_add(found[i].chunks, found[i].n_chunks, hashes[i])
            entry.count = max(found[i].count, entry.count + weight * (entry.sweep != self.sweep))
            entry.sweep = self.sweep
            entry.covered |= found[i].covered
        return spend(self.workspace, work)

    cdef inline Entry* find_or_add(self, const chunk_t* chunks, int n_chunks,
                                   uint32_t hash) except NULL nogil:
        cdef size_t place = hash >> self.shift, size = n_chunks * sizeof(chunk_t)
        cdef Slot slot = self.slots[place]
        while slot.entry:
            if slot.hash == hash and has_chunks(&self.entries[slot.entry - 1], chunks, n_chunks):
                return &self.entries[slot.entry - 1]
            place = (place + 1) & (2 * self.capacity - 1)
            slot = self.slots[place]
        chunks = <chunk_t*>memcpy(take(self.store, size), chunks, size)
        self.entries[self.n_sets] = Entry(chunks, n_chunks, 0, 0, False)
        self.n_sets += 1
        self.slots[place] = Slot(hash, self.n_sets)
        return &self.entries[self.n_sets - 1]

    cdef int prune(self, size_t n_more) except -1 nogil:
        """Move to a new table without the hopeless items, with room to double and `n_more`."""
        cdef const Entry* old = self.entries
        cdef size_t n_old = self.n_sets, i
        cdef Entry* entry
        cdef int size
        with gil:
            old_store = self.new_store(2 * n_old + n_more)
            with nogil:
                for i in range(n_old):
                    size = keep_reaching(
                        old[i].chunks, old[i].n_chunks, self.to_come,
                        self.min_count - old[i].count, self.scratch,
                    )
                    if size:
                        entry = self.find_or_add(self.scratch, size, hash_of(self.scratch, size))
                        entry.count = max(entry.count, old[i].count)
                        entry.covered |= old[i].covered
                    spend(self.workspace, 40 + 4 * old[i].n_chunks)
            del old_store
        return 0

    cdef Workspace new_store(self, size_t n_sets):
        """Returns the old one."""
        if n_sets > MAX_SETS:
            raise self.workspace.control.exceeded(f"ista can hold {MAX_SETS // 2:,} sets")
        cdef int n_bits = (<object>n_sets).bit_length()
        old_store, self.store = self.store, Workspace(self.workspace.control)
        self.n_sets, self.capacity, self.shift = 0, <size_t>1 << n_bits, 31 - n_bits
        self.entries = <Entry*>take(self.store, self.capacity * sizeof(Entry))
        self.slots = <Slot*>take_zeros(self.store, 2 * self.capacity * sizeof(Slot))
        return old_store


@cython.final
cdef class Listing(DepthFirst):
    """Reports the repository's sets: all of them or, given `masks`, the maximal ones."""

    cdef Repository repository
    cdef RowMasks masks

    def __cinit__(self, Reporter reporter not None, Repository repository not None, RowMasks masks):
        self.repository, self.masks = repository, masks

    cdef int start(self, Node* root) except -1 nogil:
        root.n_branches = self.repository.n_sets
        if self.masks is None or not root.n_branches:
            root.count = self.reporter.total
        return 0

    cdef int expand(self, const Node* parent, int branch, Node* child) except -1 nogil:
        cdef const Entry* entry = &self.repository.entries[branch]
        cdef item_t* items = <item_t*>take(self.workspace, 32 * entry.n_chunks * sizeof(item_t))
        cdef int size = write_items(entry, items), i
        spend(self.workspace, 2 * size)
        if self.masks is not None:
            if entry.covered or not self.is_maximal(items, size, entry.count):
                return 0
        for i in range(size):
            if not extend(self.reporter, items[i], entry.count):
                return 0
        child.count = entry.count
        return 0

    cdef int is_maximal(self, const item_t* items, int size, count_t count) except -1 nogil:
        cdef size_t words = self.masks.words, word
        cdef word_t* rows = <word_t*>take(self.workspace, words * sizeof(word_t))
        cdef int i
        for word in range(words):
            rows[word] = ~<word_t>0
            for i in range(size):
                rows[word] &= self.masks.bits[items[i] * words + word]
        spend(self.workspace, size * words)
        return self.masks.is_maximal(self.workspace, rows, count)
