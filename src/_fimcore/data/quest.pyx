"""The loops of the Quest generator (Agrawal and Srikant, 1994).

All arithmetic is on integers, because compilers and maths libraries round floats differently. A
real number is held in units of 1 / ONE, and a distribution as its running totals.
"""

import numpy as np

cimport cython
from libc.stdint cimport int64_t, uint8_t, uint64_t
from libc.string cimport memcpy

from _fimcore.base.control cimport Control
from _fimcore.base.random cimport below, next_word
from _fimcore.base.sorting cimport sort
from _fimcore.base.types cimport item_t, offset_t
from _fimcore.base.workspace cimport Workspace, spend, take, take_zeros
from _fimcore.simd.kernels cimport MAX_COMPARED, SORT_LANES, Kernels, active_kernels

cdef enum:
    ONE = 1 << 20
    CORRUPTION_DEVIATION = 331589  # the root of the paper's variance, 0.1
    # A row ends short after this many patterns with nothing new: there may be too few items.
    MAX_IDLE_PATTERNS = 32
    WORK_PER_ITEM = 30

UNIT = ONE


cdef int64_t exponential(uint64_t* state) noexcept nogil:
    """Mean 1, by von Neumann's method: accept a draw that starts a falling run of odd length."""
    cdef int64_t whole = 0, first, last, following
    cdef bint odd
    while True:
        first = last = below(state, ONE)
        odd = True
        following = below(state, ONE)
        while following < last:
            last, odd = following, not odd
            following = below(state, ONE)
        if odd:
            return whole + first
        whole += ONE


cdef int64_t normal(uint64_t* state) noexcept nogil:
    """Mean 0 and variance 1, as the sum of twelve uniform draws."""
    cdef int64_t total = -6 * ONE
    for _ in range(12):
        total += below(state, ONE)
    return total


cdef inline Py_ssize_t pick(uint64_t* state, const int64_t* totals, Py_ssize_t n) noexcept nogil:
    """An index drawn in proportion to the steps of `totals`."""
    cdef int64_t point = <int64_t>(next_word(state) % <uint64_t>totals[n - 1])
    cdef Py_ssize_t first = 0, half
    while n > 1:
        half = n // 2
        first += half * (totals[first + half - 1] <= point)
        n -= half
    return first


cdef inline void move_one_to_end(uint64_t* state, item_t* items, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t chosen = below(state, n)
    items[chosen], items[n - 1] = items[n - 1], items[chosen]


cdef object exponential_totals(Workspace workspace, uint64_t* state, Py_ssize_t n):
    array = workspace.control.empty(n, np.int64)
    cdef int64_t[::1] totals = array
    cdef int64_t total = 0
    cdef Py_ssize_t i
    for i in range(n):
        total += exponential(state) + 1
        totals[i] = total
        spend(workspace, WORK_PER_ITEM)
    return array


@cython.final
cdef class Patterns:
    """The potentially frequent itemsets, from which rows are put together.

    `pattern_sizes` and `row_sizes` are the distributions of a size less one.
    """

    cdef Control control
    cdef uint64_t seed
    cdef Py_ssize_t n_items
    cdef Py_ssize_t longest_pattern
    cdef readonly Py_ssize_t longest_row
    cdef const int64_t[::1] row_sizes
    cdef const int64_t[::1] popularity
    cdef int64_t[::1] corruption
    cdef offset_t[::1] offsets
    cdef item_t[::1] items

    def __cinit__(
        self,
        Control control not None,
        uint64_t seed,
        Py_ssize_t n_items,
        Py_ssize_t n_patterns,
        const int64_t[::1] pattern_sizes,
        const int64_t[::1] row_sizes,
        int64_t correlation,
        int64_t corruption,
    ):
        cdef Workspace workspace = Workspace(control)
        cdef uint64_t state = seed
        cdef Py_ssize_t pattern, size
        cdef int64_t level
        self.control, self.n_items, self.row_sizes = control, n_items, row_sizes
        self.seed = next_word(&state)
        self.longest_pattern = len(pattern_sizes)
        self.longest_row = min(len(row_sizes) + self.longest_pattern, n_items)
        self.popularity = exponential_totals(workspace, &state, n_patterns)
        self.corruption = control.empty(n_patterns, np.int64)
        self.offsets = control.zeros(n_patterns + 1, np.int64)
        for pattern in range(n_patterns):
            size = min(1 + pick(&state, &pattern_sizes[0], self.longest_pattern), n_items)
            self.offsets[pattern + 1] = self.offsets[pattern] + size
            level = corruption + normal(&state) * CORRUPTION_DEVIATION // ONE
            self.corruption[pattern] = level if corruption else 0
            spend(workspace, 4 * WORK_PER_ITEM)
        self.items = control.empty(self.offsets[n_patterns], np.int32)
        self.fill(workspace, &state, correlation)

    cdef int fill(self, Workspace workspace, uint64_t* state, int64_t correlation) except -1:
        """Each pattern inherits a share of its items from the one before, and draws the rest."""
        cdef const int64_t[::1] popularity = exponential_totals(workspace, state, self.n_items)
        cdef uint8_t* present = <uint8_t*>take_zeros(workspace, self.n_items)
        cdef Py_ssize_t pattern, size, previous_size = 0, inherited, i
        cdef item_t* items
        cdef item_t item
        cdef int64_t share
        for pattern in range(len(self.corruption)):
            items = &self.items[self.offsets[pattern]]
            size = self.offsets[pattern + 1] - self.offsets[pattern]
            share = min(exponential(state) * correlation // ONE, ONE)
            inherited = min((size * share + ONE // 2) // ONE, previous_size)
            for i in range(size):
                if i < inherited:
                    move_one_to_end(state, items - previous_size, previous_size - i)
                    item = (items - i - 1)[0]
                else:
                    item = <item_t>pick(state, &popularity[0], self.n_items)
                    while present[item]:
                        item = <item_t>below(state, self.n_items)
                        spend(workspace, WORK_PER_ITEM)
                items[i] = item
                present[item] = True
                spend(workspace, 4 * WORK_PER_ITEM)
            for i in range(size):
                present[items[i]] = False
            previous_size = size
        return 0

    cdef Py_ssize_t draw_pattern(self, uint64_t* state, item_t* items) noexcept nogil:
        """Copy a pattern to `items`, less some that corruption drops. Returns the size."""
        cdef Py_ssize_t pattern = pick(state, &self.popularity[0], self.popularity.shape[0])
        cdef Py_ssize_t size = self.offsets[pattern + 1] - self.offsets[pattern]
        memcpy(items, &self.items[self.offsets[pattern]], size * sizeof(item_t))
        while size > 1 and below(state, ONE) < self.corruption[pattern]:
            move_one_to_end(state, items, size)
            size -= 1
        return size

    def rows(self, uint64_t block, Py_ssize_t n_rows):
        """The offsets and the sorted items of a block. Each block has its own random stream."""
        cdef Workspace workspace = Workspace(self.control)
        offset_array = self.control.zeros(n_rows + 1, np.int64)
        item_array = self.control.empty(n_rows * self.longest_row, np.int32)
        cdef offset_t[::1] offsets = offset_array
        cdef item_t[::1] items = item_array
        cdef uint8_t* present = <uint8_t*>take_zeros(workspace, self.n_items)
        cdef item_t* pending = <item_t*>take(workspace, self.longest_pattern * sizeof(item_t))
        cdef Py_ssize_t row, target, size, before, idle, i, n_pending = 0
        cdef item_t* basket = <item_t*>take_zeros(
            workspace, (self.longest_row + SORT_LANES) * sizeof(item_t)
        )
        cdef const Kernels* kernels = active_kernels()
        cdef uint64_t state = self.seed + block
        state = next_word(&state)
        with nogil:
            for row in range(n_rows):
                target = 1 + pick(&state, &self.row_sizes[0], self.row_sizes.shape[0])
                target = min(target, self.n_items)
                size = idle = 0
                while size < target and idle < MAX_IDLE_PATTERNS:
                    if not n_pending:
                        n_pending = self.draw_pattern(&state, pending)
                    # What does not fit goes in anyway half of the time, or else to the next row.
                    if size and size + n_pending > target and below(&state, 2):
                        break
                    before = size
                    for i in range(n_pending):
                        basket[size] = pending[i]
                        size += not present[pending[i]]
                        present[pending[i]] = True
                    spend(workspace, WORK_PER_ITEM * n_pending)
                    idle = 0 if size > before else idle + 1
                    n_pending = 0
                for i in range(size):
                    present[basket[i]] = False
                if size <= MAX_COMPARED:
                    kernels.sort_short(basket, size, &items[offsets[row]])
                else:
                    sort(basket, size)
                    memcpy(&items[offsets[row]], basket, size * sizeof(item_t))
                offsets[row + 1] = offsets[row] + size
        return offset_array, item_array[:offsets[n_rows]]


def fimi_text(Control control, const offset_t[::1] offsets, const item_t[::1] items, int digits):
    """Rows, none of them empty, as lines of numbers that have at most `digits` digits."""
    array = control.empty(len(items) * (digits + 1), np.uint8)
    cdef uint8_t[::1] text = array
    cdef Py_ssize_t row, i, start = text.shape[0]
    cdef uint8_t separator
    cdef unsigned int rest
    # Written backwards, which is the order in which division yields digits.
    with nogil:
        for row in range(offsets.shape[0] - 2, -1, -1):
            separator = c'\n'
            for i in range(offsets[row + 1] - 1, offsets[row] - 1, -1):
                start -= 1
                text[start], separator, rest = separator, c' ', items[i]
                while True:
                    start -= 1
                    text[start] = c'0' + rest % 10
                    rest //= 10
                    if not rest:
                        break
    return array[start:].tobytes()
