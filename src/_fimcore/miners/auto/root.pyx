"""The frame of the whole data, which all threads read."""

cimport cython

from _fimcore.base.control cimport Control, address_of
from _fimcore.base.types cimport count_t, item_t, offset_t, word_t
from _fimcore.base.workspace cimport take
from _fimcore.miners.auto.compact cimport merge
from _fimcore.miners.auto.costs cimport PER_ROOT_ROW_VISITED, prefer_bits, worth_merging
from _fimcore.miners.auto.frame cimport ALL, CLOSED, MAXIMAL
from _fimcore.simd.kernels cimport Column


@cython.final
cdef class Root:
    def __cinit__(self, Control control not None, problem, Tuning tuning):
        cdef const count_t[::1] counts = problem.counts
        cdef int rank, n = counts.shape[0]
        self.goal = {"closed": CLOSED, "maximal": MAXIMAL}.get(problem.target, ALL)
        self.tuning = tuning
        self.workspace = Workspace(control)
        self.frame.columns = <Column*>take(self.workspace, n * sizeof(Column))
        self.frame.n_candidates = self.frame.n_items = n
        self.frame.count = problem.total
        for rank in range(n):
            self.frame.columns[rank] = Column(NULL, counts[rank], rank)

    def prefers_bits(self, double n_rows, double items_per_row):
        return prefer_bits(
            self.goal, &self.frame, n_rows, items_per_row, 0, PER_ROOT_ROW_VISITED,
            self.tuning.rows_bias,
        )

    def set_rows(self, items, starts, occurrences, weights):
        self.arrays = items, starts, occurrences, weights
        self.frame.items = <item_t*>address_of(items)
        self.frame.starts = <offset_t*>address_of(starts)
        self.frame.ends = self.frame.starts + 1
        self.frame.occurrences = <word_t*>address_of(occurrences)
        if weights is not None:
            self.frame.occurrence_weights = <count_t*>address_of(weights)

    def set_bits(self, const word_t[:, ::1] columns, size_t n_rows, weights, count_t min_count):
        cdef Workspace scratch = Workspace(self.workspace.control)
        cdef const count_t* row_weights = NULL if weights is None else <count_t*>address_of(weights)
        cdef int rank, merged = 0
        self.frame.words = columns.shape[1]
        for rank in range(self.frame.n_items):
            self.frame.columns[rank].bits = &columns[rank, 0]
        if row_weights or worth_merging(&self.frame, &self.tuning, min_count, n_rows):
            with nogil:
                merged = merge(
                    self.workspace, scratch, &self.frame, self.goal, NULL, n_rows, row_weights
                )
        self.arrays = None if merged else columns
