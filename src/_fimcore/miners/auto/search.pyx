"""The search: which sets are frequent, closed or maximal, and when a frame changes its form."""

cimport cython
from libc.stdint cimport int64_t
from libc.string cimport memcpy

from _fimcore.base.sorting cimport sort
from _fimcore.base.types cimport count_t, item_t, word_t
from _fimcore.base.workspace cimport Mark, Workspace, mark, release, spend, take, take_zeros, trim
from _fimcore.miners.auto.compact cimport merge, squeeze
from _fimcore.miners.auto.costs cimport (
    PER_ROW_VISITED,
    Tuning,
    prefer_bits,
    worth_a_table,
    worth_merging,
    worth_squeezing,
)
from _fimcore.miners.auto.frame cimport ALL, MAXIMAL, Frame, Goal
from _fimcore.miners.auto.root cimport Root
from _fimcore.miners.auto.rows cimport (
    Gathered,
    clear_counts,
    count_items,
    gather,
    project_to_bits,
    project_to_rows,
)
from _fimcore.miners.auto.subsets cimport report_by_table
from _fimcore.report.depth_first cimport DepthFirst, Node
from _fimcore.report.reporter cimport (
    FOLD,
    Reporter,
    State,
    add_perfect,
    add_written,
    extend,
    has_room,
    imperfect_limit,
    perfect_slots,
    report,
    restore,
    save,
    worth_descending,
)
from _fimcore.simd.kernels cimport MAX_COMPARED, SORT_LANES, Column, Kernels, Sieve, active_kernels


# Candidates that are frequent together. Below a set, one maximal set at most lies within them, and
# every other holds a further candidate. So with them in front, only the last needs a branch.
cdef struct Clique:
    const word_t* rows
    count_t count
    int size


cdef inline void sort_by_count(Column* columns, int n) noexcept nogil:
    """Most frequent first, so that the rarest item gets the most candidates."""
    cdef int gap = n * 3 // 11 if n > 32 else 1, i, j
    cdef Column column
    while gap:
        for i in range(gap, n):
            column, j = columns[i], i
            while j >= gap and columns[j - gap].count < column.count:
                columns[j] = columns[j - gap]
                j -= gap
            columns[j] = column
        gap = 0 if gap == 1 else gap * 4 // 11 | 1


@cython.final
cdef class Search(DepthFirst):
    cdef Root root
    cdef Goal goal
    cdef Tuning tuning
    cdef count_t min_count
    cdef int max_table
    cdef const Kernels* kernels
    cdef Workspace scratch
    cdef count_t* counts  # by position in a frame of rows; all 0 between uses
    cdef item_t* frequent

    def __cinit__(self, Reporter reporter not None, Root root not None):
        cdef size_t n = root.frame.n_items + SORT_LANES
        self.root, self.goal, self.tuning = root, root.goal, root.tuning
        self.min_count = reporter.min_count
        if reporter.perfect == FOLD and reporter.judge is None:
            self.max_table = root.tuning.max_table
        self.kernels = active_kernels()
        self.scratch = Workspace(self.workspace.control)
        self.counts = <count_t*>take_zeros(self.workspace, n * sizeof(count_t))
        self.frequent = <item_t*>take_zeros(self.workspace, n * sizeof(item_t))

    cdef int start(self, Node* root) except -1 nogil:
        cdef Frame* frame = &self.root.frame
        if self.goal != MAXIMAL or not frame.n_candidates:
            root.count = frame.count
        if worth_descending(self.reporter, frame.n_candidates):
            root.n_branches, root.data = frame.n_candidates, frame
        return 0

    cdef int expand(self, const Node* parent, int branch, Node* child) except -1 nogil:
        cdef const Frame* above = <Frame*>parent.data
        cdef Frame* frame = <Frame*>take(self.workspace, sizeof(Frame))
        frame.n_candidates = frame.first_branch = 0
        branch += above.first_branch
        if above.words:
            child.count = self.descend_in_bits(above, branch, frame)
        else:
            child.count = self.descend_in_rows(above, branch, frame)
        if frame.n_candidates and frame.words and frame.n_candidates <= self.tuning.small_tree:
            if child.count:
                report(self.reporter, child.count)
            child.count = 0
            return self.finish(frame)
        if frame.n_candidates:
            child.n_branches, child.data = frame.n_candidates - frame.first_branch, frame
        return 0

    cdef int finish(self, const Frame* frame) except -1 nogil:
        """Report a small subtree at once. Most sets lie in one, and this saves their steps."""
        cdef State state = save(self.reporter)
        cdef Mark before = mark(self.workspace)
        cdef Frame child
        cdef count_t count
        cdef int branch
        for branch in range(frame.first_branch, frame.n_candidates):
            child.n_candidates = child.first_branch = 0
            count = self.descend_in_bits(frame, branch, &child)
            if count:
                report(self.reporter, count)
            if child.n_candidates:
                self.finish(&child)
            restore(self.reporter, state)
            release(self.workspace, before)
        return 0

    cdef inline count_t descend_in_bits(self, const Frame* frame, int branch,
                                        Frame* child) except -1 nogil:
        """Take a branch: return the count to report or 0, and fill in `child` if it has work."""
        cdef const Column* column = &frame.columns[branch]
        cdef const Column* witnesses = column + 1
        cdef int n_witnesses = 0 if self.goal == ALL else frame.n_items - branch - 1, n = 0, i
        cdef size_t words = frame.words
        cdef count_t count = column.count
        if not extend(self.reporter, column.item, count):
            return 0
        if self.goal == ALL:
            if branch == 0 or not has_room(self.reporter):
                return count
        elif self.kernels.any_superset(column.bits, words, witnesses, n_witnesses):
            return spend(self.workspace, 10 + n_witnesses + words)
        spend(self.workspace, 10 + (branch + n_witnesses) * (1 + words // 4))

        cdef Sieve sieve
        sieve.rows, sieve.weights, sieve.words = column.bits, frame.word_weights, words
        sieve.min_count, sieve.max_count = self.min_count, imperfect_limit(self.reporter, count)
        if branch:
            child.columns = <Column*>take(self.workspace, (branch + n_witnesses) * sizeof(Column))
            sieve.store = <word_t*>take(self.workspace, branch * words * sizeof(word_t))
            sieve.perfect = perfect_slots(self.reporter)
            n = self.kernels.sift(&sieve, frame.columns, branch, child.columns)
            trim(self.workspace, sieve.store)
            add_written(self.reporter, sieve.n_perfect)
        if n >= self.tuning.sort_columns:
            sort_by_count(child.columns, n)
        cdef Clique clique = Clique(column.bits, count, 0)
        if self.goal == MAXIMAL:
            if n:
                self.find_clique(child.columns, n, words, frame.word_weights, &clique)
            if clique.size == n:
                for i in range(n):
                    add_perfect(self.reporter, child.columns[i].item)
                sieve.rows, count = clique.rows, clique.count
                return 0 if self.kernels.any_frequent(&sieve, witnesses, n_witnesses) else count
            count, child.first_branch = 0, clique.size - 1
        if not worth_descending(self.reporter, n):
            return count

        child.n_candidates, child.count = n, column.count
        child.words, child.word_weights = words, frame.word_weights
        if n_witnesses and n >= self.tuning.sift_witnesses:
            sieve.store = <word_t*>take(self.workspace, n_witnesses * words * sizeof(word_t))
            sieve.perfect = perfect_slots(self.reporter)
            n_witnesses = self.kernels.sift(&sieve, witnesses, n_witnesses, child.columns + n)
            trim(self.workspace, sieve.store)
        elif n_witnesses:
            memcpy(child.columns + n, witnesses, n_witnesses * sizeof(Column))
        child.n_items = n + n_witnesses
        if n <= self.table_room() and worth_a_table(child, &self.tuning, self.min_count):
            report_by_table(self.reporter, self.scratch, child, column.bits)
            child.n_candidates = 0
            return 0
        if words > 1 and n * self.tuning.squeeze_bias > 4:
            self.compact(child, column.bits)
        return count

    cdef inline int table_room(self) noexcept nogil:
        """A table lists all the sets below, so none may be too large."""
        return min(self.max_table, self.reporter.prefix.max_size - self.reporter.prefix.size)

    cdef inline int find_clique(self, Column* columns, int n, size_t words, const word_t* weights,
                                Clique* clique) except -1 nogil:
        """Greedily choose candidates that are frequent together, and move them to the front."""
        cdef word_t* trial = <word_t*>take(self.workspace, 2 * words * sizeof(word_t))
        cdef word_t* spare = trial + words
        cdef Column* others = <Column*>take(self.workspace, n * sizeof(Column))
        cdef count_t count
        cdef int i
        clique[0] = Clique(columns[0].bits, columns[0].count, 1)
        for i in range(1, n):
            count = self.kernels.intersect(clique.rows, columns[i].bits, trial, words, weights)
            if count >= self.min_count:
                columns[clique.size] = columns[i]
                clique[0] = Clique(trial, count, clique.size + 1)
                trial, spare = spare, trial
            else:
                others[i - clique.size] = columns[i]
        memcpy(columns + clique.size, others, (n - clique.size) * sizeof(Column))
        return 0

    cdef int compact(self, Frame* frame, const word_t* rows) except -1 nogil:
        """Shorten the columns to `rows` if the subtree is likely to repay it."""
        cdef size_t n_rows = frame.count
        if frame.word_weights:
            n_rows = self.kernels.count_common(rows, rows, frame.words, NULL)
        if worth_merging(frame, &self.tuning, self.min_count, n_rows):
            if merge(self.workspace, self.scratch, frame, self.goal, rows, n_rows, NULL):
                return 0
        if worth_squeezing(frame, &self.tuning, self.min_count, n_rows, self.kernels.squeeze_cost):
            squeeze(self.workspace, frame, rows)
        return 0

    cdef count_t descend_in_rows(self, const Frame* frame, int branch,
                                 Frame* child) except -1 nogil:
        """As `descend_in_bits`."""
        cdef count_t count = frame.columns[branch].count
        cdef bint whole_rows = self.goal != ALL
        if not extend(self.reporter, frame.columns[branch].item, count):
            return 0
        if not whole_rows and (branch == 0 or not has_room(self.reporter)):
            return count
        cdef Mark before = mark(self.scratch)
        cdef Gathered gathered
        gather(self.scratch, frame, branch, whole_rows, &gathered)
        cdef int n = count_items(
            self.scratch, &gathered, self.min_count, self.counts, self.frequent
        )
        if not self.choose_items(frame, branch, n, child):
            count = child.n_candidates = 0
        elif self.goal == MAXIMAL and child.n_items:
            count = 0
        if worth_descending(self.reporter, child.n_candidates):
            self.project(frame, &gathered, child)
        else:
            child.n_candidates = 0
            clear_counts(&gathered, self.counts)
        release(self.scratch, before)
        return count

    cdef inline int choose_items(self, const Frame* frame, int branch, int n_frequent,
                                 Frame* child) except -1 nogil:
        """Report the perfect extensions among `frequent`, and leave there the child's candidates
        and then its witnesses. 0 if a witness is in every row."""
        cdef item_t* frequent = self.frequent
        cdef item_t* witnesses = <item_t*>take(self.scratch, n_frequent * sizeof(item_t))
        cdef const count_t* counts = self.counts
        cdef count_t limit = imperfect_limit(self.reporter, frame.columns[branch].count)
        cdef int i, position, n_candidates = 0, n_witnesses = 0
        for i in range(n_frequent):
            position = frequent[n_candidates] = witnesses[n_witnesses] = frequent[i]
            if counts[position] <= limit:
                n_candidates += position < branch
                n_witnesses += position > branch
            elif position < branch:
                add_perfect(self.reporter, frame.columns[position].item)
            elif position > branch:
                return 0
        memcpy(frequent + n_candidates, witnesses, n_witnesses * sizeof(item_t))
        child.n_candidates, child.n_items = n_candidates, n_candidates + n_witnesses
        child.count = frame.columns[branch].count
        return 1

    cdef inline item_t* sorted(self, item_t* items, int n) except NULL nogil:
        if n > MAX_COMPARED:
            sort(items, n)
            return items
        cdef item_t* ascending = <item_t*>take(self.scratch, n * sizeof(item_t))
        self.kernels.sort_short(items, n, ascending)
        return ascending

    cdef int project(self, const Frame* frame, const Gathered* gathered,
                     Frame* child) except -1 nogil:
        """Build the child from the gathered rows, in whichever form is quicker to search."""
        cdef item_t* chosen = self.frequent
        cdef Clique clique
        cdef int64_t candidates_held = 0, witnesses_held = 0
        cdef int i
        for i in range(child.n_candidates):
            candidates_held += self.counts[chosen[i]]
        for i in range(child.n_candidates, child.n_items):
            witnesses_held += self.counts[chosen[i]]
        cdef bint as_bits = prefer_bits(
            self.goal,
            child,
            gathered.n_rows,
            candidates_held / <double>child.count,
            witnesses_held / <double>child.count,
            PER_ROW_VISITED,
            self.tuning.rows_bias,
        )
        if not as_bits:
            chosen = self.sorted(chosen, child.n_items)
        child.columns = <Column*>take(self.workspace, child.n_items * sizeof(Column))
        for i in range(child.n_items):
            child.columns[i] = Column(NULL, self.counts[chosen[i]], frame.columns[chosen[i]].item)
        clear_counts(gathered, self.counts)
        if as_bits:
            project_to_bits(self.workspace, self.scratch, gathered, chosen, child)
            if child.words > 1:
                sort_by_count(child.columns, child.n_candidates)
            if gathered.weights or worth_merging(
                child, &self.tuning, self.min_count, gathered.n_rows
            ):
                merge(
                    self.workspace, self.scratch, child, self.goal, NULL, gathered.n_rows,
                    gathered.weights,
                )
            if self.goal == MAXIMAL:
                self.find_clique(
                    child.columns, child.n_candidates, child.words, child.word_weights, &clique
                )
                child.first_branch = clique.size - 1
            return 0
        for i in range(child.n_items):
            self.counts[chosen[i]] = i + 1
        project_to_rows(
            self.workspace, self.scratch, gathered, self.counts, self.goal != ALL, child
        )
        for i in range(child.n_items):
            self.counts[chosen[i]] = 0
        return 0
