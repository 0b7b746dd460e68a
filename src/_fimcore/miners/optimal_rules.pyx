"""Branch and bound for the k best rules (after Webb and Zhang's k-optimal rule discovery, 2005).

For one consequent at a time, it walks the antecedents depth first. Below an antecedent, no rule is
better than one that keeps all its hits and sheds every miss that can be shed.
"""

import numpy as np

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t

from _fimcore.base.control cimport address_of
from _fimcore.base.sorting cimport sort
from _fimcore.base.types cimport count_t, item_t, offset_t, row_t
from _fimcore.base.workspace cimport Mark, Workspace, mark, release, spend, take, take_zeros
from _fimcore.data.covers cimport Cover, Covers, listed

cdef enum:
    USUAL_SIZE = 8  # a batch has room for antecedents of this mean size
    WORK_PER_BATCH = 1 << 24  # a batch is handed in at least so often, to learn the latest bar


# An antecedent.
cdef struct Level:
    item_t item       # its last
    Cover rows
    Cover hits        # those of the rows that hold the consequent
    int64_t stuck     # the weight of the misses that no extension sheds
    uint64_t* branches  # the hits with a further item, above that item; ascending
    Py_ssize_t n_branches
    Py_ssize_t next_branch
    Mark mark


# The last of the best k so far, in the order of `Rules.top`.
cdef struct Bar:
    double score
    Py_ssize_t size
    item_t first_item


cdef inline item_t item_of(uint64_t branch) noexcept nogil:
    return branch & 0x7FFFFFFF


@cython.final
cdef class RuleSearch:
    """One thread's search for rules of `shortest` to `longest` items.

    `goal.offer(numbers, items)` receives batches of rules, as rows (consequent, count, antecedent
    count, antecedent size) and the antecedents end to end. `goal.bar` is a `Bar` as a tuple.
    """

    cdef Workspace workspace
    cdef Covers covers
    cdef object goal, batch
    cdef const offset_t[::1] offsets
    cdef const item_t[::1] codes
    cdef const uint8_t[::1] may_precede
    cdef bint by_lift, cut_short
    cdef int64_t min_count, hand_in_at
    cdef double min_confidence, total, consequent_count, mean_length
    cdef Py_ssize_t shortest, longest, n_rules, n_items, batch_size
    cdef item_t consequent
    cdef Bar bar
    cdef Level* levels
    cdef count_t* tallies
    cdef item_t* tallied
    cdef int32_t* numbers
    cdef item_t* items

    def __cinit__(
        self, control, Covers covers not None, data, may_precede, goal, shortest, longest
    ):
        self.workspace, self.covers, self.goal = Workspace(control), covers, goal
        self.offsets, self.codes, self.may_precede = data.offsets, data.codes, may_precede
        self.total, self.mean_length = data.n_transactions, len(data.codes) / len(data)
        self.by_lift = goal.by == "lift"
        self.bar.score, self.bar.size, self.bar.first_item = goal.bar
        self.min_count, self.min_confidence = goal.min_count, goal.min_confidence
        self.shortest, self.longest, self.batch_size = shortest, longest, goal.batch_size
        self.batch = (
            control.empty((self.batch_size, 4), np.int32),
            control.empty(self.batch_size * USUAL_SIZE + longest, np.int32),
        )
        self.numbers = <int32_t*>address_of(self.batch[0])
        self.items = <item_t*>address_of(self.batch[1])
        self.levels = <Level*>take(self.workspace, self.longest * sizeof(Level))
        self.tallies = <count_t*>take_zeros(self.workspace, covers.n_items * sizeof(count_t))
        self.tallied = <item_t*>take(self.workspace, (covers.n_items + 1) * sizeof(item_t))
        self.hand_in_at = WORK_PER_BATCH

    def run(self, const int64_t[::1] consequents):
        """Search, and return a mask of the consequents that may have better rules of more items."""
        mask = np.zeros(consequents.shape[0], np.uint8)
        cdef uint8_t[::1] unfinished = mask
        cdef Py_ssize_t i
        cdef Mark before = mark(self.workspace)
        with nogil:
            for i in range(consequents.shape[0]):
                self.consequent, self.cut_short = consequents[i], False
                self.search()
                unfinished[i] = self.cut_short
                release(self.workspace, before)
            self.hand_in()
        return mask.view(bool)

    cdef inline double score(self, double hits, double rows) noexcept nogil:
        """To the last bit as in `fimcore.measures`, since ties matter."""
        if self.by_lift:
            return hits * self.total / (rows * self.consequent_count)
        return (hits * self.total - rows * self.consequent_count) / (self.total * self.total)

    cdef inline bint reaches(self, int64_t hits, int64_t misses, Py_ssize_t size) noexcept nogil:
        """Whether a rule of this size or more, and of this round, could be among the best."""
        if hits < self.min_count or <double>hits / (hits + misses) < self.min_confidence:
            return False
        cdef double score = self.score(hits, hits + misses)
        return score > self.bar.score or (
            score == self.bar.score and max(size, self.shortest) <= self.bar.size
        )

    cdef int search(self) except -1 nogil:
        cdef Level* level = self.levels
        cdef Level* parent
        cdef Py_ssize_t size, depth = 0
        cdef int64_t hits
        level.rows, level.hits = self.covers.all_rows, self.covers.of_item[self.consequent]
        self.consequent_count = hits = self.covers.weigh(&level.hits)
        if not self.reaches(hits, 0, 2):
            return 0
        self.find_first_branches(level)
        while depth >= 0:
            parent, level, size = &self.levels[depth], &self.levels[depth + 1], depth + 2
            if parent.next_branch == parent.n_branches:
                depth -= 1
                continue
            release(self.workspace, parent.mark)
            hits = parent.branches[parent.next_branch] >> 32
            level.item = item_of(parent.branches[parent.next_branch])
            parent.next_branch += 1
            spend(self.workspace, 20)
            if not self.reaches(hits, parent.stuck, size):
                continue
            self.covers.narrow(self.workspace, &parent.rows, level.item, &level.rows)
            if size >= self.shortest:
                self.record_rule(hits, self.covers.weigh(&level.rows), size)
            if parent.next_branch < parent.n_branches:
                if self.reaches(hits, parent.stuck, size + 1):
                    if size == self.longest:
                        self.cut_short = True
                    else:
                        self.find_branches(level, parent, size + 1)
                        depth += 1
            if self.workspace.work > self.hand_in_at:
                self.hand_in()
        return 0

    cdef Py_ssize_t tally(self, const Cover* cover) except -1 nogil:
        """Count the items of these rows, and return how many there are in `tallied`."""
        cdef row_t* rows = listed(self.workspace, cover)
        cdef Py_ssize_t i, n = 0
        cdef offset_t at
        cdef count_t weight
        cdef item_t item
        for i in range(cover.length):
            weight = self.covers.weights[rows[i]] if self.covers.weights else 1
            for at in range(self.offsets[rows[i]], self.offsets[rows[i] + 1]):
                item = self.tallied[n] = self.codes[at]
                n += self.tallies[item] == 0
                self.tallies[item] += weight
            spend(self.workspace, 2 * (self.offsets[rows[i] + 1] - self.offsets[rows[i]]) + 8)
        return n

    cdef inline void add_branch(
        self, Level* level, item_t item, int64_t hits, Py_ssize_t size
    ) noexcept nogil:
        level.branches[level.n_branches] = <uint64_t>hits << 32 | <uint64_t>item
        level.n_branches += self.reaches(hits, level.stuck, size)

    cdef int find_first_branches(self, Level* root) except -1 nogil:
        cdef Py_ssize_t i, n = self.tally(&root.hits)
        cdef item_t item
        root.branches = <uint64_t*>take(self.workspace, n * sizeof(uint64_t))
        root.stuck = root.n_branches = 0
        for i in range(n):
            item = self.tallied[i]
            if self.may_precede[item] and item != self.consequent:
                self.add_branch(root, item, self.tallies[item], 2)
            self.tallies[item] = 0
        return self.order_and_bound(root)

    cdef int find_branches(self, Level* level, const Level* parent,
                           Py_ssize_t size) except -1 nogil:
        """Find which of the parent's later branches extend this antecedent to a rule of `size`."""
        cdef Py_ssize_t i, n_tallied = 0, n = parent.n_branches - parent.next_branch
        cdef item_t item
        cdef Cover common
        self.covers.narrow(self.workspace, &parent.hits, level.item, &level.hits)
        self.covers.thin(self.workspace, &level.hits)
        self.covers.thin(self.workspace, &level.rows)
        level.branches = <uint64_t*>take(self.workspace, n * sizeof(uint64_t))
        level.stuck, level.n_branches = parent.stuck, 0
        cdef Mark before = mark(self.workspace)
        cdef double per_branch = self.covers.words if level.hits.bits else level.hits.length
        if level.hits.length * self.mean_length < n * per_branch:
            n_tallied = self.tally(&level.hits)
        for i in range(parent.next_branch, parent.n_branches):
            item = item_of(parent.branches[i])
            if n_tallied:
                self.add_branch(level, item, self.tallies[item], size)
            else:
                self.covers.narrow(self.workspace, &level.hits, item, &common)
                self.add_branch(level, item, self.covers.weigh(&common), size)
                release(self.workspace, before)
        for i in range(n_tallied):
            self.tallies[self.tallied[i]] = 0
        release(self.workspace, before)
        spend(self.workspace, 4 * n)
        return self.order_and_bound(level)

    cdef int order_and_bound(self, Level* level) except -1 nogil:
        """Order the branches, and weigh the misses that hold the items of all of them."""
        cdef Cover rows = level.rows
        cdef Py_ssize_t i
        sort(level.branches, level.n_branches)
        level.next_branch, level.mark = 0, mark(self.workspace)
        if level.n_branches == 0:
            return 0
        for i in range(level.n_branches):
            if rows.length:
                self.covers.thin(self.workspace, &rows)
                self.covers.narrow(self.workspace, &rows, item_of(level.branches[i]), &rows)
        level.stuck = self.covers.weigh(&rows)
        self.covers.narrow(self.workspace, &rows, self.consequent, &rows)
        level.stuck -= self.covers.weigh(&rows)
        return spend(self.workspace, 40 * level.n_branches)

    cdef int record_rule(self, int64_t hits, int64_t rows, Py_ssize_t size) except -1 nogil:
        if not self.reaches(hits, rows - hits, size):
            return 0
        cdef item_t* items = self.items + self.n_items
        cdef int32_t* numbers = self.numbers + 4 * self.n_rules
        cdef Py_ssize_t i
        for i in range(1, size):
            items[i - 1] = self.levels[i].item
        sort(items, size - 1)
        if size == self.bar.size and items[0] > self.bar.first_item:
            if self.score(hits, rows) == self.bar.score:
                return 0
        numbers[0], numbers[1], numbers[2], numbers[3] = self.consequent, hits, rows, size - 1
        self.n_rules += 1
        self.n_items += size - 1
        if self.n_rules == self.batch_size or self.n_items > self.batch_size * USUAL_SIZE:
            self.hand_in()
        return 0

    cdef int hand_in(self) except -1 nogil:
        with gil:
            if self.n_rules:
                self.goal.offer(self.batch[0][:self.n_rules], self.batch[1][:self.n_items])
            self.bar.score, self.bar.size, self.bar.first_item = self.goal.bar
        self.n_rules = self.n_items = 0
        self.hand_in_at = self.workspace.work + WORK_PER_BATCH
        return 0
