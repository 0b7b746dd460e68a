"""One thread's current set, and where it goes. reporter.pxd describes how miners use it."""

import numpy as np

cimport cython

from _fimcore.base.control cimport address_of
from _fimcore.base.platform cimport lowest_bit


cdef inline int pick(const item_t* items, uint32_t mask, item_t* out) noexcept nogil:
    cdef int n = 0
    while mask:
        out[n] = items[lowest_bit(mask)]
        mask &= mask - 1
        n += 1
    return n


cdef class Sink:
    """Receives sets. Each call stands for the prefix with every subset of its optional items
    that gives a wanted size; there is at least one such set."""

    def open(self):
        """The sink that holds the sets, which the caller is about to empty. That is this one,
        unless it passes them on."""
        return self

    cdef int accept(self, Prefix* prefix, count_t count) except -1 nogil:
        with gil:
            raise NotImplementedError

    cdef int accept_tails(self, Prefix* prefix, const item_t* items, int n_items,
                          const Tail* tails, size_t n) except -1 nogil:
        """Many sets at once, of any sizes."""
        cdef State state = State(prefix.size, prefix.n_optional)
        cdef size_t i
        for i in range(n):
            prefix.size += pick(items, tails[i].items & 0xffff, prefix.items + state.size)
            prefix.n_optional += pick(
                items, tails[i].items >> MAX_TAIL, prefix.optional + state.n_optional
            )
            if has_wanted_size(prefix):
                self.accept(prefix, tails[i].count)
            cut_back(prefix, state)
        return 0


cdef class Judge:
    """A further criterion for sets, under any miner. Each thread has its own."""

    cdef int viable(self, const Prefix* prefix, count_t count) except -1 nogil:
        """Whether the prefix, or any superset of it, may be wanted.

        Its last item is new, and all before it have been seen here or are perfect extensions, so
        a judge can keep state by size. For included items `count` is that of all of them.
        Under the default miner, and unless perfect extensions are folded, a judge may set the
        prefix's `min_size`, which then holds until the next item comes.
        """
        return 1

    cdef int wanted(self, const Prefix* prefix, count_t count) except -1 nogil:
        """Whether to report a viable prefix, which now has its perfect extensions."""
        return 1


@cython.final
cdef class Both(Judge):
    cdef Judge first
    cdef Judge second

    def __cinit__(self, Judge first not None, Judge second not None):
        self.first = first
        self.second = second

    cdef int viable(self, const Prefix* prefix, count_t count) except -1 nogil:
        return self.first.viable(prefix, count) and self.second.viable(prefix, count)

    cdef int wanted(self, const Prefix* prefix, count_t count) except -1 nogil:
        return self.first.wanted(prefix, count) and self.second.wanted(prefix, count)


@cython.final
cdef class Reporter:
    def __cinit__(self, Workspace workspace not None, problem, Sink sink not None, judges):
        self.workspace = workspace
        self.sink = sink
        for judge in judges:
            self.judge = judge if self.judge is None else Both(self.judge, judge)
        self.perfect = problem.perfect
        self.min_count = problem.min_count
        self.total = problem.total
        self.branches, self.reports_root = problem.branches, problem.reports_root
        self.included = problem.included
        self.universal = problem.universal
        self.prefix.min_size = problem.min_size
        self.prefix.max_size = problem.max_size
        cdef Py_ssize_t room = len(problem.data_codes) + 1
        self.stacks = workspace.control.empty(2 * room, np.int32)
        self.prefix.items = <item_t*>address_of(self.stacks)
        self.prefix.optional = self.prefix.items + room

    cdef int open_root(self) except -1 nogil:
        """Start with the items that are in every set. 0 if no set at all is wanted."""
        cdef Py_ssize_t i
        if self.total < self.min_count:
            return 0
        for i in range(self.included.shape[0]):
            if not extend(self, self.included[i], self.total):
                return 0
        for i in range(self.universal.shape[0]):
            add_perfect(self, self.universal[i])
        return 1
