"""The miner for rows that hold each item with some probability, independently of the others.

A set's score is its expected count, and its spread is the variance of that count. Each node copies
the rows that may hold its set, with just the items that are still worth adding. Fuzzy sets
are mined alike, with degrees for probabilities and any t-norm for their product.
"""

cimport cython
from libc.stdint cimport int64_t, uint32_t, uint64_t

from _fimcore.base.control cimport Control
from _fimcore.base.sorting cimport sort
from _fimcore.base.t_norms cimport TNorm, combine
from _fimcore.base.types cimport count_t, item_t, offset_t
from _fimcore.base.workspace cimport Workspace, spend, take, take_zeros
from _fimcore.report.depth_first cimport DepthFirst, Node
from _fimcore.report.reporter cimport Reporter, extend, worth_descending
from _fimcore.report.scored cimport Extension, Scored


cdef struct Entry:
    double probability
    item_t place  # among the frame's extensions


# A row that holds some set with this chance, and the entries that may be added to it.
cdef struct Occurrence:
    const Entry* first
    const Entry* end
    double chance


cdef struct Occurrences:
    Occurrence* first
    Occurrence* end


cdef struct Frame:
    Extension* extensions  # by ascending rank; each is extended by those before it
    Occurrences* rows      # for each of them
    int n_extensions


cdef struct Sum:
    double chances
    double squares
    count_t n_rows
    item_t new_place  # from 1


@cython.final
cdef class Projector:
    """Keeps an extension that `min_rows` rows may hold, with an expected count of `min_score`."""

    cdef Workspace workspace
    cdef count_t min_rows
    cdef double min_score
    cdef TNorm t_norm
    cdef Sum* sums  # by place; all 0 between uses
    cdef item_t* seen

    def __cinit__(self, Workspace workspace not None, Py_ssize_t n_items, count_t min_rows,
                  double min_score, TNorm t_norm):
        self.workspace, self.min_rows, self.min_score = workspace, min_rows, min_score
        self.t_norm = t_norm
        self.sums = <Sum*>take_zeros(workspace, n_items * sizeof(Sum))
        self.seen = <item_t*>take(workspace, (n_items + 1) * sizeof(item_t))

    cdef int project(self, Occurrences rows, const Extension* old, bint is_last,
                     Frame* frame) except -1 nogil:
        """Fill in the frame of the rows' set. With `is_last`, no rows are copied."""
        cdef int i, n = 0, n_seen = self.add_up(rows)
        cdef Sum* sum
        for i in range(n_seen):
            sum = &self.sums[self.seen[i]]
            if sum.chances >= self.min_score and sum.n_rows >= self.min_rows:
                self.seen[n] = self.seen[i]
                n += 1
            else:
                sum[0] = Sum(0, 0, 0, 0)
        sort(self.seen, n)
        frame.extensions = <Extension*>take(self.workspace, n * sizeof(Extension))
        frame.n_extensions = n
        for i in range(n):
            sum = &self.sums[self.seen[i]]
            sum.new_place = i + 1
            frame.extensions[i] = Extension(
                old[self.seen[i]].item, sum.chances, max(sum.chances - sum.squares, 0)
            )
        if n > 1 and not is_last:
            self.copy_rows(rows, frame)
        for i in range(n):
            self.sums[self.seen[i]] = Sum(0, 0, 0, 0)
        return 0

    cdef inline int add_up(self, Occurrences rows) except -1 nogil:
        """Sum each place's chances over the rows, and return how many places are `seen`."""
        cdef const Occurrence* row = rows.first
        cdef const Entry* entry
        cdef Sum* sums = self.sums
        cdef Sum* sum
        cdef item_t* seen = self.seen
        cdef double chance, row_chance
        cdef TNorm t_norm = self.t_norm
        cdef int n_seen = 0
        while row < rows.end:
            entry, row_chance = row.first, row.chance
            while entry < row.end:
                sum, chance = &sums[entry.place], combine(t_norm, row_chance, entry.probability)
                if not sum.n_rows:
                    seen[n_seen] = entry.place
                    n_seen += 1
                sum.chances += chance
                sum.squares += chance * chance
                sum.n_rows += 1
                entry += 1
            spend(self.workspace, 4 + 2 * (row.end - row.first))
            row += 1
        return n_seen

    cdef inline int copy_rows(self, Occurrences rows, Frame* frame) except -1 nogil:
        """Copy the entries that are kept, and give each extension the ones before it in a row."""
        cdef const Occurrence* row = rows.first
        cdef const Entry* entry
        cdef Entry* first
        cdef Occurrences* target
        cdef int i, place
        cdef int64_t n_entries = 0
        cdef count_t n_rows
        cdef double chance
        frame.rows = <Occurrences*>take(self.workspace, frame.n_extensions * sizeof(Occurrences))
        for i in range(frame.n_extensions):
            n_rows = self.sums[self.seen[i]].n_rows
            frame.rows[i].first = <Occurrence*>take(self.workspace, n_rows * sizeof(Occurrence))
            frame.rows[i].end = frame.rows[i].first
            n_entries += n_rows
        cdef Entry* out = <Entry*>take(self.workspace, n_entries * sizeof(Entry))
        while row < rows.end:
            entry, first = row.first, out
            while entry < row.end:
                place = self.sums[entry.place].new_place - 1
                if place >= 0:
                    chance = combine(self.t_norm, row.chance, entry.probability)
                    if out > first and chance > 0:
                        target = &frame.rows[place]
                        target.end[0] = Occurrence(first, out, chance)
                        target.end += 1
                    out[0] = Entry(entry.probability, place)
                    out += 1
                entry += 1
            spend(self.workspace, 4 + 4 * (row.end - row.first))
            row += 1
        return 0


@cython.final
cdef class Root:
    """The frame of the whole data, which all threads read. `probabilities` go with the data's
    codes, and `ranks` turns those into the `n_items` ranks or -1."""

    cdef Frame frame
    cdef Projector projector
    cdef Py_ssize_t n_items

    def __cinit__(self, Control control not None, data, const double[::1] probabilities,
                  const item_t[::1] ranks, Py_ssize_t n_items, count_t min_rows, double min_score,
                  TNorm t_norm):
        cdef const offset_t[::1] offsets = data.offsets
        cdef const item_t[::1] codes = data.codes
        cdef Workspace scratch = Workspace(control)
        cdef Extension* items = <Extension*>take(scratch, n_items * sizeof(Extension))
        cdef uint64_t* keys = <uint64_t*>take(scratch, (n_items + 1) * sizeof(uint64_t))
        cdef Entry* out = <Entry*>take(scratch, codes.shape[0] * sizeof(Entry))
        cdef Occurrences rows
        cdef Py_ssize_t row, i, n
        rows.first = rows.end = <Occurrence*>take(scratch, len(data) * sizeof(Occurrence))
        self.n_items = n_items
        self.projector = Projector(Workspace(control), n_items, min_rows, min_score, t_norm)
        with nogil:
            for i in range(n_items):
                items[i].item = i
            for row in range(offsets.shape[0] - 1):
                n = 0
                for i in range(offsets[row], offsets[row + 1]):
                    keys[n] = <uint64_t>ranks[codes[i]] << 32 | <uint64_t>(i - offsets[row])
                    n += ranks[codes[i]] >= 0
                sort(keys, n)
                for i in range(n):
                    out[i] = Entry(probabilities[offsets[row] + <uint32_t>keys[i]], keys[i] >> 32)
                rows.end[0] = Occurrence(out, out + n, 1)
                rows.end += 1
                out += n
                spend(scratch, 20 * (1 + offsets[row + 1] - offsets[row]))
            self.projector.project(rows, items, False, &self.frame)


@cython.final
cdef class Expectation(DepthFirst):
    cdef Root root
    cdef Projector projector
    cdef Scored sink

    def __cinit__(self, Reporter reporter not None, Root root not None):
        self.root, self.sink = root, reporter.sink
        cdef Projector first = root.projector
        self.projector = Projector(
            self.workspace, root.n_items, first.min_rows, first.min_score, first.t_norm
        )

    cdef int start(self, Node* root) except -1 nogil:
        root.n_branches, root.data = self.root.frame.n_extensions, &self.root.frame
        return 0

    cdef int expand(self, const Node* parent, int branch, Node* child) except -1 nogil:
        cdef const Frame* above = <Frame*>parent.data
        if not extend(self.reporter, above.extensions[branch].item, 1):
            return 0
        self.sink.latest, child.count = &above.extensions[branch], 1
        if not worth_descending(self.reporter, branch):
            return 0
        cdef Frame* frame = <Frame*>take(self.workspace, sizeof(Frame))
        cdef bint is_last = self.reporter.prefix.size + 1 == self.reporter.prefix.max_size
        self.projector.project(above.rows[branch], above.extensions, is_last, frame)
        if worth_descending(self.reporter, frame.n_extensions):
            child.n_branches, child.data = frame.n_extensions, frame
        return 0
