"""The sink that keeps only how many sets there are of each size and count."""

import math

import numpy as np

cimport cython
from libc.stdint cimport int64_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from _fimcore.base.control cimport Control, address_of
from _fimcore.base.platform cimport prefetch
from _fimcore.base.types cimport count_t, item_t
from _fimcore.base.workspace cimport Workspace, take, take_zeros
from _fimcore.report.reporter cimport Prefix, Sink, Tail, tail_sizes

cdef enum:
    # Reports wait in a queue and are entered together, so that their cache misses overlap.
    QUEUE = 128
    LANES = 8  # binomials are added this many at a time, so that the loop's length is predictable
    MAX_OPTIONAL = 46
    MAX_WIDTH = 256
    FIRST_WIDTH = 32
    FIRST_SLOTS = 128
    ROWS_AHEAD = 8
    # Rows are visited at random, so many of them need huge pages, which only large blocks get.
    ROWS_BEFORE_HUGE_PAGES = 4096
    HUGE_BLOCK_BYTES = 6 << 20
    # The table holds about 2 to this power of sets at most, so no cell or sum of cells can wrap.
    TOTAL_BITS = 61
    # Most sets are small and barely frequent. Those are counted by a single increment, in a plane
    # for each size and number of optional items, and reach the table in bulk. A plane has a cell
    # for each count from the threshold on, and the more cells the fewer the optional items.
    NEAR_SIZES = 32
    MIN_PLANE = 1024
    MAX_PLANE = 1 << 16
    PLANE_GAP = 16  # or the first cells of all planes would share one set of the cache
    ROOM_PER_COUNT = 1024  # bytes for each in the longest plane; most are left to the search
    CELLS_PER_REPORT = 6  # the planes are made once the reports so far would have repaid them
    REPORTS_PER_SWEEP = 1 << 26

# binomials[shift][n][shift + k] is n choose k. Shifting lets every addition start at an even
# cell, because a vector that straddles two earlier stores has to wait for both.
cdef uint64_t binomials[2][MAX_OPTIONAL][MAX_OPTIONAL + 2]
binomials = [
    [
        [math.comb(n, k - shift) if k >= shift else 0 for k in range(MAX_OPTIONAL + 2)]
        for n in range(MAX_OPTIONAL)
    ]
    for shift in range(2)
]


cdef struct Entry:
    count_t count
    uint16_t size
    uint16_t n_optional


cdef struct Slot:
    count_t count  # 0 if free
    uint64_t* row


@cython.final
cdef class Tally(Sink):
    """A table with a row for each count and a column for each size. What does not fit 64 bits
    goes to `oversized`, as `{(size, optional items, count): times}`."""

    cdef Workspace workspace
    cdef Entry[QUEUE] queue
    cdef int n_queued
    cdef Slot* slots
    cdef size_t n_slots
    cdef int shift
    cdef size_t n_rows
    cdef size_t width
    cdef uint64_t total
    cdef readonly dict oversized
    cdef object slot_array
    cdef object plane_array
    cdef uint32_t* planes
    cdef uint32_t[NEAR_SIZES] plane_lengths  # by optional items; 0 until there are planes
    cdef uint32_t[NEAR_SIZES][NEAR_SIZES] plane_starts  # by size and optional items
    cdef count_t min_count
    cdef count_t n_counts  # how many different ones a set may have
    cdef count_t longest_plane
    cdef int64_t until_sweep

    def __cinit__(self, Control control not None, count_t min_count, count_t max_count,
                  room):
        cdef uint32_t[NEAR_SIZES] lengths
        self.min_count, self.n_counts = min_count, max(max_count - min_count + 1, 0)
        self.longest_plane = min(room // ROOM_PER_COUNT, MAX_PLANE)
        self.until_sweep = self.lay_out_planes(lengths) // CELLS_PER_REPORT
        self.workspace = Workspace(control)
        self.oversized = {}
        self.width = FIRST_WIDTH
        self.rehash(FIRST_SLOTS)

    cdef int accept(self, Prefix* prefix, count_t count) except -1 nogil:
        self.enter(prefix.size, prefix.n_optional, count)
        self.until_sweep -= 1
        return self.sweep() if self.until_sweep < 0 else 0

    cdef int accept_tails(self, Prefix* prefix, const item_t* items, int n_items,
                          const Tail* tails, size_t n) except -1 nogil:
        cdef uint32_t first = prefix.size | prefix.n_optional << 16
        cdef uint32_t[QUEUE] all_sizes
        cdef size_t batch, i
        if prefix.size + prefix.n_optional >= MAX_WIDTH:
            return Sink.accept_tails(self, prefix, items, n_items, tails, n)
        self.until_sweep -= n
        while n:
            batch = min(n, <size_t>QUEUE)
            for i in range(batch):
                all_sizes[i] = first + tail_sizes(tails[i])
            for i in range(batch):
                self.enter(<uint16_t>all_sizes[i], all_sizes[i] >> 16, tails[i].count)
            tails, n = tails + batch, n - batch
        return self.sweep() if self.until_sweep < 0 else 0

    cdef inline int enter(self, int size, int n_optional, count_t count) except -1 nogil:
        cdef uint32_t above = count - self.min_count
        if size | n_optional < NEAR_SIZES and above < self.plane_lengths[n_optional]:
            self.planes[self.plane_starts[size][n_optional] + above] += 1
            return 0
        if size + n_optional >= MAX_WIDTH or n_optional >= MAX_OPTIONAL or self.total >> TOTAL_BITS:
            with gil:
                return self.put_aside((size, n_optional, count), 1)
        self.queue[self.n_queued] = Entry(count, size, n_optional)
        self.n_queued += 1
        prefetch(&self.slots[self.home_of(count)])
        return self.flush() if self.n_queued == QUEUE else 0

    cdef int sweep(self) except -1 nogil:
        """Empty the planes into the table, or make them if there are none yet."""
        cdef int size, n_optional, above, length
        cdef uint32_t* plane
        cdef uint32_t any_set
        self.until_sweep = REPORTS_PER_SWEEP
        if not self.planes:
            with gil:
                return self.make_planes()
        for size in range(NEAR_SIZES):
            for n_optional in range(NEAR_SIZES):
                plane, any_set = self.planes + self.plane_starts[size][n_optional], 0
                length = self.plane_lengths[n_optional]
                for above in range(length):
                    any_set |= plane[above]
                for above in range(length if any_set else 0):
                    if plane[above]:
                        self.add(size, n_optional, self.min_count + above, plane[above])
                        plane[above] = 0
        return 0

    cdef size_t lay_out_planes(self, uint32_t* lengths) noexcept:
        """Returns the number of cells."""
        cdef int size, n_optional
        cdef size_t end = 0
        for n_optional in range(NEAR_SIZES):
            lengths[n_optional] = min(
                max(self.longest_plane >> min(2 * n_optional, 16), MIN_PLANE), self.n_counts
            )
            for size in range(NEAR_SIZES):
                self.plane_starts[size][n_optional] = end
                end += lengths[n_optional] + PLANE_GAP
        return end

    cdef int make_planes(self) except -1:
        cdef uint32_t[NEAR_SIZES] lengths
        self.plane_array = self.workspace.control.zeros(self.lay_out_planes(lengths), np.uint32)
        self.planes, self.plane_lengths = <uint32_t*>address_of(self.plane_array), lengths
        return 0

    cdef int add(self, int size, int n_optional, count_t count, uint64_t times) except -1 nogil:
        cdef int added
        if self.total >> TOTAL_BITS:
            with gil:
                return self.put_aside((size, n_optional, count), times)
        if <size_t>(size + n_optional) >= self.width:
            self.widen(size + n_optional + 1)
        cdef uint64_t* cells = self.row_of(count) + size
        for added in range(n_optional + 1):
            cells[added] += times * binomials[0][n_optional][added]
        self.total += times << n_optional
        return 0

    cdef int settle(self) except -1:
        return self.flush() or (self.sweep() if self.planes else 0)

    cdef int flush(self) except -1 nogil:
        cdef uint64_t* rows[QUEUE]
        cdef int n = self.n_queued, i, odd
        cdef uint64_t* cells
        cdef const uint64_t* added
        cdef size_t cell
        cdef uint16_t largest = 0, any_optional = 0
        cdef uint64_t total = 0
        cdef Entry entry
        for i in range(n):
            largest = max(largest, <uint16_t>(self.queue[i].size + self.queue[i].n_optional))
            any_optional |= self.queue[i].n_optional
        if largest >= self.width:
            self.widen(largest + 1)
        for i in range(n):
            rows[i] = self.row_of(self.queue[i].count) + self.queue[i].size
            prefetch(rows[i])
            prefetch(rows[i] + LANES)
            prefetch(rows[i] + (self.queue[i].n_optional | (LANES - 1)))
        self.n_queued = 0
        if not any_optional:
            for i in range(n):
                rows[i][0] += 1
            self.total += n
            return 0
        for i in range(n):
            entry = self.queue[i]
            odd = entry.size & 1
            total += <uint64_t>1 << entry.n_optional
            cells, added = rows[i] - odd, binomials[odd][entry.n_optional]
            for cell in range(<size_t>((entry.n_optional + odd) | (LANES - 1)) + 1):
                cells[cell] += added[cell]
        self.total += total
        return 0

    cdef inline uint32_t home_of(self, count_t count) noexcept nogil:
        return <uint32_t>count * <uint32_t>2654435769U >> self.shift

    cdef inline Slot* slot_of(self, count_t count) noexcept nogil:
        cdef uint32_t index = self.home_of(count)
        while self.slots[index].count != count and self.slots[index].count:
            index = (index + 1) & (self.n_slots - 1)
        return &self.slots[index]

    cdef inline uint64_t* row_of(self, count_t count) except NULL nogil:
        cdef Slot* slot = self.slot_of(count)
        return slot.row if slot.count else self.add_row(count)

    cdef uint64_t* add_row(self, count_t count) except NULL nogil:
        if 2 * self.n_rows == self.n_slots:
            with gil:
                self.rehash(4 * self.n_slots)
            if self.n_rows == ROWS_BEFORE_HUGE_PAGES:
                self.workspace.next_block(HUGE_BLOCK_BYTES)
        cdef uint64_t* row = self.new_row(self.width)
        self.slot_of(count)[0] = Slot(count, row)
        self.n_rows += 1
        return row

    cdef inline uint64_t* new_row(self, size_t width) except NULL nogil:
        return <uint64_t*>take_zeros(self.workspace, (width + LANES) * sizeof(uint64_t))

    cdef int widen(self, size_t needed) except -1 nogil:
        cdef size_t width = min(max(needed, 2 * self.width), <size_t>MAX_WIDTH), index
        cdef Slot* slot
        for index in range(self.n_slots):
            slot = &self.slots[index]
            if slot.count:
                slot.row = <uint64_t*>memcpy(self.new_row(width), slot.row, 8 * self.width)
        self.width = width
        return 0

    cdef int rehash(self, size_t n_slots) except -1:
        array = self.workspace.control.zeros(n_slots * sizeof(Slot), np.uint8)
        cdef Slot* old = self.slots
        cdef size_t n_old = self.n_slots, index
        self.slots, self.n_slots = <Slot*>address_of(array), n_slots
        self.shift = 32 - (<object>n_slots - 1).bit_length()
        for index in range(n_old):
            if old[index].count:
                self.slot_of(old[index].count)[0] = old[index]
        self.slot_array = array
        return 0

    cdef int put_aside(self, tuple key, object times) except -1:
        self.oversized[key] = self.oversized.get(key, 0) + times
        return 0

    @property
    def n_found(self):
        """At least this many sets, of any size, have come so far."""
        cdef uint64_t n_unswept = REPORTS_PER_SWEEP - self.until_sweep if self.planes else 0
        return max(self.total, n_unswept)

    def absorb(self, Tally other not None):
        """Add another thread's sets."""
        cdef size_t index, size
        cdef Slot slot
        cdef uint64_t* row
        other.settle()
        cdef bint fits = not (self.total + other.total) >> TOTAL_BITS
        if other.width > self.width:
            self.widen(other.width)
        for index in range(other.n_slots):
            slot = other.slots[index]
            if slot.count and fits:
                row = self.row_of(slot.count)
                for size in range(other.width):
                    row[size] += slot.row[size]
            elif slot.count:
                for size in range(other.width):
                    self.put_aside((size, 0, slot.count), slot.row[size])
        self.total += other.total if fits else 0
        for key, times in other.oversized.items():
            self.put_aside(key, times)

    def columns(self, size_t min_size, size_t max_size):
        """The table's sizes, counts and numbers of sets, ordered by size and then by count."""
        self.settle()
        cdef int64_t[MAX_WIDTH] places
        cdef size_t stop = min(max_size + 1, self.width), n_rows = self.n_rows, size, index, ahead
        cdef int64_t n = 0, at
        cdef const uint64_t* row
        keys = self.slot_array.view(np.int32)[::sizeof(Slot) // 4]
        cdef const count_t[::1] ascending = np.sort(keys[keys != 0])
        cdef uint64_t** rows = <uint64_t**>take(self.workspace, n_rows * sizeof(uint64_t*))
        for index in range(n_rows):
            rows[index] = self.slot_of(ascending[index]).row
        memset(places, 0, sizeof(places))
        for index in range(n_rows):
            for ahead in range(stop // LANES):
                prefetch(rows[min(index + ROWS_AHEAD, n_rows - 1)] + ahead * LANES)
            for size in range(min_size, stop):
                places[size] += (rows[index][size] | -rows[index][size]) >> 63
        for size in range(min_size, stop):
            places[size], n = n, n + places[size]
        result = self.workspace.control.empty((3, n), np.int64)
        cdef int64_t* out = <int64_t*>address_of(result)
        for index in range(n_rows):
            row = rows[index]
            for ahead in range(stop // LANES):
                prefetch(rows[min(index + ROWS_AHEAD, n_rows - 1)] + ahead * LANES)
            for size in range(min_size, stop):
                if row[size]:
                    at = places[size]
                    places[size] += 1
                    out[n + at], out[2 * n + at] = ascending[index], row[size]
        n = 0
        for size in range(min_size, stop):
            for at in range(n, places[size]):
                out[at] = size
            n = places[size]
        return tuple(result)
