"""A greedy choice of sets whose rows overlap little, as the Jaccard index measures it."""

cimport cython
from libc.stdint cimport int64_t, uint8_t, uint64_t
from libc.string cimport memcpy, memmove

from _fimcore.base.control cimport Control
from _fimcore.base.sorting cimport sort
from _fimcore.base.types cimport code_t, item_t, offset_t, row_t, word_t
from _fimcore.base.workspace cimport Mark, Workspace, mark, release, spend, take, take_zeros
from _fimcore.data.covers cimport Cover, Covers, has_bit, listed

cdef enum:
    # A set in fewer than one of this many rows is compared row by row, and not word by word.
    ROWS_PER_SPARSE_ROW = 32
    # A few choices turn most candidates down, so this many of the latest to do so are asked first.
    SUSPECTS = 128


cdef struct Choice:
    Cover cover
    int64_t weight
    int64_t shared      # with the candidate numbered `shared_with`
    int64_t shared_with
    Choice* next        # in the order of comparison


cdef struct Holder:
    Choice* choice
    Holder* next


@cython.final
cdef class Variety:
    """Remembers its choices from one call of `choose` to the next."""

    cdef Covers covers
    cdef Workspace store
    cdef Workspace scratch
    cdef double max_overlap
    cdef Choice* dense
    cdef Choice* sparse
    cdef Holder** holders  # for each row, the sparse choices that it holds
    cdef int64_t n_seen
    cdef Choice* suspects[SUSPECTS]
    cdef word_t* marks  # a bit column that is all 0 between uses

    def __cinit__(self, Control control not None, Covers covers not None, double max_overlap):
        self.covers, self.max_overlap = covers, max_overlap
        self.store, self.scratch = Workspace(control), Workspace(control)
        self.holders = <Holder**>take_zeros(self.store, covers.n_rows * sizeof(Holder*))
        self.marks = <word_t*>take_zeros(self.store, covers.words * sizeof(word_t))

    def choose(
        self, const code_t[::1] codes, const offset_t[::1] offsets, const item_t[::1] item_of,
        int64_t most, uint8_t[::1] chosen,
    ):
        """Mark in `chosen` the first sets, up to `most`, that are unlike each earlier choice.

        The sets are given as to `count_sets`.
        """
        cdef Covers covers = self.covers
        cdef Mark start = mark(self.scratch)
        cdef Py_ssize_t i, j, size
        cdef item_t item
        cdef uint64_t* rarest_first
        cdef Choice candidate
        with nogil:
            for i in range(chosen.shape[0]):
                if not most:
                    break
                size = offsets[i + 1] - offsets[i]
                rarest_first = <uint64_t*>take(self.scratch, size * sizeof(uint64_t))
                candidate.cover = covers.all_rows
                for j in range(size):
                    item = item_of[codes[offsets[i] + j]]
                    if item < 0:
                        candidate.cover, size = Cover(NULL, NULL, 0), 0
                        break
                    rarest_first[j] = <uint64_t>covers.of_item[item].length << 32 | item
                sort(rarest_first, size)
                for j in range(size):
                    covers.thin(self.scratch, &candidate.cover)
                    covers.narrow(
                        self.scratch, &candidate.cover, <item_t>rarest_first[j], &candidate.cover
                    )
                if self.is_new(&candidate):
                    self.keep(candidate)
                    chosen[i] = True
                    most -= 1
                release(self.scratch, start)

    cdef int is_new(self, Choice* candidate) except -1 nogil:
        cdef Cover* cover = &candidate.cover
        candidate.weight = self.covers.weigh(cover)
        spend(self.scratch, 50 + self.covers.n_planes * self.covers.words)
        if cover.bits and <int64_t>cover.length * ROWS_PER_SPARSE_ROW < self.covers.n_rows:
            cover[0] = Cover(NULL, listed(self.scratch, cover), cover.length)
        if self.any_alike(candidate, &self.dense):
            return False
        if cover.bits:
            return not self.any_alike(candidate, &self.sparse)
        return not (self.any_suspect_alike(candidate) or self.any_alike_by_rows(candidate))

    cdef inline bint too_alike(self, int64_t shared, const Choice* a,
                               const Choice* b) noexcept nogil:
        return <double>shared / max(a.weight + b.weight - shared, 1) > self.max_overlap

    cdef inline int are_alike(self, const Choice* candidate, Cover rows,
                              const Choice* choice) except -1 nogil:
        """`rows` are the candidate's."""
        spend(self.scratch, 4)
        return (
            self.too_alike(min(candidate.weight, choice.weight), candidate, choice)
            and self.too_alike(self.common(rows, choice.cover), candidate, choice)
        )

    cdef int any_alike(self, const Choice* candidate, Choice** first) except -1 nogil:
        """The one that is found goes to the front, since neighbouring rules tend to be alike."""
        cdef Choice** link = first
        cdef Choice* choice
        while link[0]:
            choice = link[0]
            if self.are_alike(candidate, candidate.cover, choice):
                link[0] = choice.next
                choice.next = first[0]
                first[0] = choice
                return True
            link = &choice.next
        return False

    cdef int any_suspect_alike(self, const Choice* candidate) except -1 nogil:
        cdef const row_t* rows = candidate.cover.rows
        cdef Cover marked = Cover(self.marks, NULL, candidate.cover.length)
        cdef Choice* choice
        cdef Py_ssize_t i
        cdef bint found = False
        for i in range(marked.length):
            self.marks[rows[i] >> 6] |= <word_t>1 << (rows[i] & 63)
        for i in range(SUSPECTS):
            choice = self.suspects[i]
            if not choice:
                break
            found = self.are_alike(candidate, marked, choice)
            if found:
                self.suspect(choice, i)
                break
        for i in range(marked.length):
            self.marks[rows[i] >> 6] = 0
        return found

    cdef inline void suspect(self, Choice* choice, Py_ssize_t old_place) noexcept nogil:
        memmove(&self.suspects[1], &self.suspects[0], old_place * sizeof(Choice*))
        self.suspects[0] = choice

    cdef int any_alike_by_rows(self, const Choice* candidate) except -1 nogil:
        """Meets only the sparse choices that share a row with the candidate."""
        cdef Py_ssize_t i
        cdef row_t row
        cdef Holder* holder
        cdef Choice* choice
        self.n_seen += 1
        for i in range(candidate.cover.length):
            row = candidate.cover.rows[i]
            holder = self.holders[row]
            while holder:
                choice, holder = holder.choice, holder.next
                if choice.shared_with != self.n_seen:
                    choice.shared_with, choice.shared = self.n_seen, 0
                choice.shared += self.weight_of(row)
                if self.too_alike(choice.shared, candidate, choice):
                    self.suspect(choice, SUSPECTS - 1)
                    return True
                spend(self.scratch, 8)
        return False

    cdef inline int64_t weight_of(self, row_t row) noexcept nogil:
        return self.covers.weights[row] if self.covers.weights else 1

    cdef int64_t common(self, Cover a, Cover b) except -1 nogil:
        """The weight of the rows in both, of which one at least is a bit column."""
        cdef size_t words = self.covers.words
        cdef int64_t i, weight = 0
        cdef Mark start = mark(self.scratch)
        cdef word_t* bits
        if not b.bits:
            a, b = b, a
        if a.bits:
            bits = <word_t*>take(self.scratch, words * sizeof(word_t))
            a = Cover(bits, NULL, self.covers.kernels.intersect(a.bits, b.bits, bits, words, NULL))
            weight = self.covers.weigh(&a)
            release(self.scratch, start)
        else:
            for i in range(a.length):
                weight += has_bit(b.bits, a.rows[i]) * self.weight_of(a.rows[i])
        spend(self.scratch, (1 + self.covers.n_planes) * words if a.bits else a.length)
        return weight

    cdef int keep(self, Choice candidate) except -1 nogil:
        cdef Cover* cover = &candidate.cover
        cdef Choice** first = &self.dense if cover.bits else &self.sparse
        cdef Choice* choice = <Choice*>take(self.store, sizeof(Choice))
        cdef Holder* holders
        cdef Py_ssize_t i
        if cover.bits:
            cover.bits = <word_t*>self.stored(cover.bits, self.covers.words * sizeof(word_t))
        elif cover.length:
            cover.rows = <row_t*>self.stored(cover.rows, cover.length * sizeof(row_t))
            holders = <Holder*>take(self.store, cover.length * sizeof(Holder))
            for i in range(cover.length):
                holders[i] = Holder(choice, self.holders[cover.rows[i]])
                self.holders[cover.rows[i]] = &holders[i]
        choice[0] = Choice(cover[0], candidate.weight, 0, 0, first[0])
        first[0] = choice
        return 0

    cdef void* stored(self, const void* memory, size_t size) except NULL nogil:
        return memcpy(take(self.store, size), memory, size)
