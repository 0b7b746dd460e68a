"""Tells closed and maximal sets from the rest by looking at the rows that hold them.

No earlier result is consulted, so sets may come in any order and from any thread. The
intersections of one set are kept for the next, so it is quickest when they start alike.
"""

cimport cython

from _fimcore.base.control cimport address_of
from _fimcore.base.platform cimport lowest_bit, prefetch
from _fimcore.base.types cimport row_t, word_t
from _fimcore.base.workspace cimport mark, release, spend, take, take_zeros
from _fimcore.data.covers cimport holds

cdef enum:
    PREFETCH_ROWS = 64


cdef struct Cursor:
    const Cover* cover
    row_t n_seen
    Py_ssize_t word
    word_t rest


cdef inline Cursor cursor_at(const Cover* cover) noexcept nogil:
    return Cursor(cover, 0, -1, 0)


cdef inline row_t next_row(Cursor* cursor) noexcept nogil:
    """To be called at most as often as the cover has rows."""
    cdef row_t row
    if not cursor.cover.bits:
        cursor.n_seen += 1
        return cursor.cover.rows[cursor.n_seen - 1]
    while not cursor.rest:
        cursor.word += 1
        cursor.rest = cursor.cover.bits[cursor.word]
    row = 64 * cursor.word + lowest_bit(cursor.rest)
    cursor.rest &= cursor.rest - 1
    return row


cdef inline bint includes(const Cover* outer, Cursor inner, size_t words) noexcept nogil:
    """Whether `outer` has every row that the cursor has not yet passed, which is its first."""
    cdef size_t word
    cdef row_t _
    if outer.length < inner.cover.length:
        return False
    if outer.bits and inner.cover.bits:
        for word in range(<size_t>inner.word, words):
            if inner.cover.bits[word] & ~outer.bits[word]:
                return False
        return True
    for _ in range(inner.cover.length - 1):
        if not holds(outer, next_row(&inner)):
            return False
    return True


@cython.final
cdef class Condenser(Judge):
    """Wants the sets of `problem.target`. `covers` is the index of `rows`, which are ranked."""

    def __cinit__(self, Workspace workspace not None, problem, rows, Covers covers not None):
        cdef size_t n = covers.n_items + 1
        # Its own, since what it keeps outlives the miner's nodes.
        self.workspace = Workspace(workspace.control)
        self.maximal = problem.target == "maximal"
        self.min_count = problem.min_count
        self.top_count = problem.counts.max(initial=0)
        self.covers, self.rows = covers, rows
        self.offsets = <offset_t*>address_of(rows.offsets)
        self.items = <item_t*>address_of(rows.items)
        self.in_set = <uint8_t*>take_zeros(self.workspace, n)
        self.ticks = <Tick*>take_zeros(self.workspace, n * sizeof(Tick))
        self.steps = <Step*>take(self.workspace, n * sizeof(Step))
        self.steps[0].cover, self.steps[0].weight = covers.all_rows, -1

    cdef int wanted(self, const Prefix* prefix, count_t count) except -1 nogil:
        return self.is_maximal(prefix, count) if self.maximal else self.is_closed(prefix, count)

    cdef int is_closed(self, const Prefix* prefix, count_t count) except -1 nogil:
        self.follow(prefix, count)
        cdef const Step* step = &self.steps[self.depth]
        if not self.depth:
            return self.top_count < count
        if step.weight < count:  # some row holds just this item, and was left out
            return 1
        cdef Cursor cursor = cursor_at(&step.cover)
        cdef row_t first = next_row(&cursor)
        cdef offset_t i, start = self.offsets[first], stop = self.offsets[first + 1]
        cdef item_t item
        spend(self.workspace, self.covers.words + 8 * (stop - start))
        for i in range(start, stop):
            item = self.items[i]
            if not self.in_set[item] and includes(
                &self.covers.of_item[item], cursor, self.covers.words
            ):
                return 0
        return 1

    cdef int is_maximal(self, const Prefix* prefix, count_t count) except -1 nogil:
        """Tries single items, as most sets soon have a witness, until the rows are quicker."""
        self.follow(prefix, count)
        if not self.depth:
            return self.top_count == 0
        if self.extends_by(self.last_witness):
            return 0
        cdef double row_length = self.offsets[self.covers.n_rows] / (self.covers.n_rows + 1.0)
        cdef double cost_of_rows = self.steps[self.depth].cover.length * (8 + row_length)
        cdef int64_t started = self.workspace.work
        cdef item_t item
        for item in range(self.covers.n_items):
            if self.workspace.work - started > cost_of_rows:
                return not self.extends_in_rows()
            if self.extends_by(item):
                self.last_witness = item
                return 0
        return 1

    cdef int follow(self, const Prefix* prefix, count_t count) except -1 nogil:
        """Make the steps those of the prefix's searched items."""
        cdef int i, kept = 0, first_new = prefix.size
        cdef Step* step
        for i in range(prefix.size):
            if prefix.items[i] < self.covers.n_items:
                if kept == self.depth or self.steps[kept + 1].item != prefix.items[i]:
                    first_new = i
                    break
                kept += 1
        if kept < self.depth:
            release(self.workspace, self.steps[kept + 1].before)
        while self.depth > kept:
            self.in_set[self.steps[self.depth].item] = False
            self.depth -= 1
        for i in range(first_new, prefix.size):
            if prefix.items[i] >= self.covers.n_items:
                continue
            step = &self.steps[self.depth + 1]
            step[0] = (step - 1)[0]
            step.item, step.before = prefix.items[i], mark(self.workspace)
            if step.weight != count:  # otherwise the rest are perfect extensions
                self.covers.narrow(self.workspace, &step.cover, step.item, &step.cover)
                self.covers.thin(self.workspace, &step.cover)
                step.weight = self.covers.weigh(&step.cover)
            self.in_set[step.item] = True
            self.depth += 1
        return spend(self.workspace, 4 * prefix.size)

    cdef int extends_by(self, item_t item) except -1 nogil:
        if self.in_set[item]:
            return 0
        cdef Mark before = mark(self.workspace)
        cdef Cover common
        self.covers.narrow(self.workspace, &self.steps[self.depth].cover, item, &common)
        cdef bint frequent = self.covers.weigh(&common) >= self.min_count
        release(self.workspace, before)
        spend(self.workspace, 8)
        return frequent

    cdef int extends_in_rows(self) except -1 nogil:
        cdef Cursor cursor = cursor_at(&self.steps[self.depth].cover)
        cdef const count_t* weights = self.covers.weights
        cdef row_t row, _
        cdef offset_t i
        cdef Tick* tick
        cdef count_t weight
        self.n_scans += 1
        if cursor.cover.rows:  # few and far apart, so all would miss the cache
            for i in range(min(cursor.cover.length, <row_t>PREFETCH_ROWS)):
                prefetch(self.items + self.offsets[cursor.cover.rows[i]])
        for _ in range(cursor.cover.length):
            row = next_row(&cursor)
            weight = weights[row] if weights else 1
            for i in range(self.offsets[row], self.offsets[row + 1]):
                tick = &self.ticks[self.items[i]]
                tick.count = tick.count * (tick.scan == self.n_scans) + weight
                tick.scan = self.n_scans
                if tick.count >= self.min_count and not self.in_set[self.items[i]]:
                    self.last_witness = self.items[i]
                    return 1
            spend(self.workspace, 8 + self.offsets[row + 1] - self.offsets[row])
        return 0
