"""Miners for which a row may support a set although it lacks some of the items.

A node sorts the rows into groups, by a state that says what they have lacked so far. One bit
intersection for each group then tells what a further item would do to the set's score.
"""

cimport cython
from libc.math cimport fabs
from libc.stdint cimport int64_t

from _fimcore.base.platform cimport lowest_bit
from _fimcore.base.t_norms cimport TNorm, combine
from _fimcore.base.types cimport count_t, item_t, offset_t, row_t, word_t
from _fimcore.base.workspace cimport Mark, mark, release, spend, take, take_zeros
from _fimcore.data.covers cimport Cover, Covers
from _fimcore.report.depth_first cimport DepthFirst, Node
from _fimcore.report.reporter cimport extend, worth_descending
from _fimcore.report.scored cimport Extension, Scored

# The state of a row that can support no superset.
cdef double LOST = -1
# States that are closer than this share of their size differ only by rounding.
cdef double ROUNDING = 1e-13

cdef enum:
    WORK_PER_ROW = 20  # for fetching it from afar, besides the work for its items


cdef struct Group:
    double state
    Cover rows  # a bit column
    int64_t weight
    # Asking about one item at a time is quick for many rows, and counting all items at once for
    # few. The second is done once the first has cost as much.
    int64_t work
    count_t* held  # by rank, or NULL


cdef inline Group group_of(double state, Cover rows, int64_t weight) noexcept nogil:
    cdef Group group
    group.state, group.rows, group.weight, group.work, group.held = state, rows, weight, 0, NULL
    return group


cdef struct Frame:
    Group* groups  # by ascending state
    int n_groups
    Extension* extensions  # by ascending rank; each is extended by those before it


cdef class Tolerant(DepthFirst):
    """`covers` indexes the problem's data. A set is scored only if it scored enough without its
    last item, and without its last but one."""

    cdef Covers covers
    cdef const item_t[::1] data_codes
    cdef const item_t[::1] ranks
    cdef const offset_t[::1] offsets
    cdef const item_t[::1] codes
    cdef int64_t work_per_row
    cdef Scored sink
    cdef double first_state

    def __cinit__(self, reporter, Covers covers not None, problem, *args):
        self.covers, self.sink = covers, reporter.sink
        self.data_codes, self.ranks = problem.data_codes, problem.ranks()
        self.offsets, self.codes = problem.data.offsets, problem.data.codes
        self.work_per_row = WORK_PER_ROW + 2 * len(self.codes) // len(self.offsets)

    cdef double lacking(self, double state, item_t rank) noexcept nogil:
        """The next state of a row that lacks the item. It keeps the order of states."""
        return state + 1

    cdef int enter(self, const Frame* frame) except -1 nogil:
        """Get ready to score the extensions of the prefix."""
        return 0

    cdef int scores(self, const Frame* frame, Extension* extension) except -1 nogil:
        """Fill in the score of the prefix with a further item, and say if that is enough."""
        with gil:
            raise NotImplementedError

    cdef int start(self, Node* root) except -1 nogil:
        cdef int rank, n = self.data_codes.shape[0]
        cdef Frame* frame = <Frame*>take(self.workspace, sizeof(Frame))
        cdef Extension* items = <Extension*>take(self.workspace, n * sizeof(Extension))
        for rank in range(n):
            items[rank].item = rank
        frame.groups, frame.n_groups = <Group*>take(self.workspace, sizeof(Group)), 1
        frame.groups[0] = group_of(self.first_state, self.covers.all_rows, self.reporter.total)
        return self.branch_out(frame, items, n, root)

    cdef int expand(self, const Node* parent, int branch, Node* child) except -1 nogil:
        cdef const Frame* above = <Frame*>parent.data
        cdef item_t rank = above.extensions[branch].item
        if not extend(self.reporter, rank, 1):
            return 0
        self.sink.latest, child.count = &above.extensions[branch], 1
        if not worth_descending(self.reporter, branch):
            return 0
        cdef Frame* frame = <Frame*>take(self.workspace, sizeof(Frame))
        self.regroup(above, rank, frame)
        return self.branch_out(frame, above.extensions, branch, child)

    cdef int branch_out(self, Frame* frame, const Extension* candidates, int n_candidates,
                        Node* node) except -1 nogil:
        cdef int i, n = 0
        frame.extensions = <Extension*>take(self.workspace, n_candidates * sizeof(Extension))
        cdef Mark before = mark(self.workspace)  # what the groups count lasts just as long
        self.enter(frame)
        spend(self.workspace, 10 * n_candidates)
        for i in range(n_candidates):
            frame.extensions[n] = Extension(candidates[i].item, 0, 0)
            n += self.scores(frame, &frame.extensions[n])
        release(self.workspace, before)
        if worth_descending(self.reporter, n):
            node.n_branches, node.data = n, frame
        return 0

    cdef int regroup(self, const Frame* above, item_t rank, Frame* frame) except -1 nogil:
        """Merge the parts of the groups that hold the item with the parts that lack it."""
        cdef const word_t* holders = self.as_bits(&self.covers.of_item[self.data_codes[rank]])
        cdef const Group* groups = above.groups
        cdef int i, kept = 0
        cdef double state
        frame.groups = <Group*>take(self.workspace, 2 * above.n_groups * sizeof(Group))
        frame.n_groups = 0
        for i in range(above.n_groups):
            state = self.lacking(groups[i].state, rank)
            while kept < above.n_groups and groups[kept].state <= state:
                self.add_rows(frame, groups[kept].state, groups[kept].rows.bits, holders, 0)
                kept += 1
            if state != LOST:
                self.add_rows(frame, state, groups[i].rows.bits, holders, ~<word_t>0)
        for i in range(kept, above.n_groups):
            self.add_rows(frame, groups[i].state, groups[i].rows.bits, holders, 0)
        return 0

    cdef int add_rows(self, Frame* frame, double state, const word_t* rows, const word_t* holders,
                      word_t flip) except -1 nogil:
        """Give the state to those of the rows that are in `holders ^ flip`."""
        cdef size_t i, words = self.covers.words
        cdef Group* group = frame.groups + frame.n_groups
        cdef Mark before = mark(self.workspace)
        cdef word_t* bits
        if frame.n_groups and fabs(state - (group - 1).state) <= ROUNDING * state:
            group -= 1
            bits = <word_t*>group.rows.bits
            for i in range(words):
                bits[i] |= rows[i] & (holders[i] ^ flip)
        else:
            bits = <word_t*>take(self.workspace, words * sizeof(word_t))
            for i in range(words):
                bits[i] = rows[i] & (holders[i] ^ flip)
            group.state, group.work, group.held = state, 0, NULL
        group.rows = Cover(bits, NULL, self.covers.kernels.count_common(bits, bits, words, NULL))
        if group.rows.length:
            group.weight = self.covers.weigh(&group.rows)
            frame.n_groups = group - frame.groups + 1
        else:
            release(self.workspace, before)
        return spend(self.workspace, 20 + words)

    cdef const word_t* as_bits(self, const Cover* cover) except NULL nogil:
        cdef Py_ssize_t i
        if cover.bits:
            return cover.bits
        cdef word_t* bits = <word_t*>take_zeros(self.workspace, self.covers.words * sizeof(word_t))
        for i in range(cover.length):
            bits[cover.rows[i] >> 6] |= <word_t>1 << (cover.rows[i] & 63)
        return bits

    cdef inline int64_t holding(self, Group* group, item_t rank) except -1 nogil:
        """The weight of those of the group's rows that hold an item."""
        if group.held:
            return group.held[rank]
        cdef Mark before = mark(self.workspace)
        cdef int64_t started = self.workspace.work
        cdef Cover common
        self.covers.narrow(self.workspace, &group.rows, self.data_codes[rank], &common)
        cdef int64_t weight = self.covers.weigh(&common)
        release(self.workspace, before)
        spend(self.workspace, self.covers.n_planes * self.covers.words)
        group.work += self.workspace.work - started
        if group.work > group.rows.length * self.work_per_row + self.data_codes.shape[0]:
            self.count_items(group)
        return weight

    cdef int count_items(self, Group* group) except -1 nogil:
        cdef size_t word, size = (self.data_codes.shape[0] + 1) * sizeof(count_t)
        cdef word_t rest
        cdef row_t row
        cdef count_t weight
        cdef offset_t i
        # Rank -1 has a place too, which saves a branch.
        group.held = <count_t*>take_zeros(self.workspace, size) + 1
        for word in range(self.covers.words):
            rest = group.rows.bits[word]
            while rest:
                row = 64 * word + lowest_bit(rest)
                rest &= rest - 1
                weight = self.covers.weights[row] if self.covers.weights else 1
                for i in range(self.offsets[row], self.offsets[row + 1]):
                    group.held[self.ranks[self.codes[i]]] += weight
                spend(self.workspace, self.work_per_row)
        return 0


@cython.final
cdef class FewMissing(Tolerant):
    """The score is the weight of the rows that lack at most `max_missing` items, and each item must
    be in `min_item_count` of those (Pei, Tung and Han). A state is the number of items lacked."""

    cdef int max_missing
    cdef int64_t min_count
    cdef int64_t min_item_count
    cdef int n_safe  # the groups that can lack another item; there is at most one more
    cdef Group* quotas  # for each, so much of its rows' weight must hold a further item
    cdef int n_quotas

    def __cinit__(self, reporter, covers, problem, int max_missing, int64_t min_count,
                  int64_t min_item_count):
        self.max_missing, self.min_count = max_missing, min_count
        self.min_item_count = min_item_count

    cdef double lacking(self, double state, item_t rank) noexcept nogil:
        return state + 1 if state < self.max_missing else LOST

    cdef int enter(self, const Frame* frame) except -1 nogil:
        """An item that the safe groups hold too seldom depends on the rows that may be lost."""
        cdef const Group* last = &frame.groups[frame.n_groups - 1]
        cdef int i, position, size = self.reporter.prefix.size
        cdef item_t rank
        cdef Group quota
        self.n_safe = frame.n_groups - (last.state == self.max_missing)
        self.quotas, self.n_quotas = <Group*>take(self.workspace, size * sizeof(Group)), 0
        for position in range(size):
            rank = self.reporter.prefix.items[position]
            quota = group_of(last.state, last.rows, self.min_item_count)
            for i in range(self.n_safe):
                quota.weight -= self.holding(&frame.groups[i], rank)
            if quota.weight > 0:
                self.covers.narrow(self.workspace, &last.rows, self.data_codes[rank], &quota.rows)
                quota.rows.bits = self.as_bits(&quota.rows)
                self.quotas[self.n_quotas] = quota
                self.n_quotas += 1
        return 0

    cdef int scores(self, const Frame* frame, Extension* extension) except -1 nogil:
        cdef int i
        cdef int64_t held, item_count = 0
        for i in range(self.n_quotas):
            if self.holding(&self.quotas[i], extension.item) < self.quotas[i].weight:
                return 0
        for i in range(frame.n_groups):
            held = self.holding(&frame.groups[i], extension.item)
            item_count += held
            extension.score += frame.groups[i].weight if i < self.n_safe else held
        return extension.score >= self.min_count and item_count >= self.min_item_count


@cython.final
cdef class WeaklyDense(Tolerant):
    """The score is the share of a set's items that its best `min_count` rows hold: its weak density
    (Seppänen and Mannila). Every dense set is found, and some that are only weakly so."""

    cdef int64_t min_count
    cdef double min_density

    def __cinit__(self, reporter, covers, problem, int64_t min_count, double min_density):
        self.min_count, self.min_density = min_count, min_density

    cdef int scores(self, const Frame* frame, Extension* extension) except -1 nogil:
        cdef Group* group = frame.groups
        cdef int64_t taken, wanted = self.min_count
        cdef double missing = 0, cells = <double>self.min_count * (self.reporter.prefix.size + 1)
        while wanted and group < frame.groups + frame.n_groups:
            taken = min(group.weight, wanted)
            missing += taken * group.state + max(taken - self.holding(group, extension.item), 0)
            wanted -= taken
            group += 1
        extension.score = (cells - missing) / cells
        return not wanted and extension.score >= self.min_density


@cython.final
cdef class Insertions(Tolerant):
    """A state is a row's weight: 1, combined by the t-norm with the factor of each rank that it
    lacks, and lost below `min_weight`. The score is their sum (Wang, Borgelt and Kruse)."""

    cdef const double[::1] factors
    cdef TNorm t_norm
    cdef double min_weight
    cdef double min_score

    def __cinit__(self, reporter, covers, problem, factors, TNorm t_norm, double min_weight,
                  double min_score):
        self.factors, self.t_norm = factors, t_norm
        self.min_weight, self.min_score, self.first_state = min_weight, min_score, 1

    cdef double lacking(self, double state, item_t rank) noexcept nogil:
        state = combine(self.t_norm, state, self.factors[rank])
        return state if state > 0 and state >= self.min_weight else LOST

    cdef int scores(self, const Frame* frame, Extension* extension) except -1 nogil:
        cdef Group* group
        cdef int i
        cdef double without
        for i in range(frame.n_groups):
            group = &frame.groups[i]
            without = max(self.lacking(group.state, extension.item), 0)
            extension.score += without * group.weight
            if without < group.state:
                extension.score += (group.state - without) * self.holding(group, extension.item)
        return extension.score >= self.min_score
