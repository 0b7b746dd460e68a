"""Closed and maximal sets by conditional repositories.

Each database has one: the sets found so far that hold its prefix, cut down to its items, as rows
that weigh their count. Supersets are found before subsets, so a set is not closed if the
repository has it with the same count, and not maximal if it has it at all. One thread must
therefore take every branch, in order.
"""

import numpy as np

cimport cython
from libc.string cimport memcpy

from _fimcore.base.control cimport address_of
from _fimcore.base.sorting cimport sort
from _fimcore.base.types cimport count_t, item_t, word_t
from _fimcore.base.workspace cimport Mark, Workspace, mark, release, spend, take, take_zeros, trim
from _fimcore.divide.buckets cimport (
    Bucket,
    Link,
    file_row,
    file_rows,
    new_buckets,
    pass_down,
    split_off,
)
from _fimcore.divide.conditional cimport Database, Row, Rows, holds_all
from _fimcore.divide.equal_rows cimport keep_heaviest
from _fimcore.divide.masks cimport MASK_ITEMS
from _fimcore.divide.miner cimport REJECTED
from _fimcore.miners.fpgrowth.tree cimport FpGrowth
from _fimcore.report.depth_first cimport Node


cdef struct Repository:
    Bucket* buckets
    Mark end         # of its memory
    size_t n_read    # words of the log
    int prefix_size


@cython.final
cdef class ClosedFpGrowth(FpGrowth):
    """Its root has no packed items, and its reporter never refuses a branch."""

    cdef Workspace store
    # The sets found under the root's current branch: a count, a size and so many ranks. A
    # repository reads them only when it is next needed.
    cdef item_t* log
    cdef size_t n_logged
    cdef size_t log_room
    cdef object log_array
    cdef item_t* place_of_rank  # from 1, and all 0 between uses
    cdef Rows supersets         # of the prefix
    cdef int n_superset_items
    cdef bint is_covered        # whether the prefix has any

    cdef int start(self, Node* root) except -1 nogil:
        with gil:
            self.store, self.log_array = Workspace(self.workspace.control), np.empty(0, np.int32)
        self.place_of_rank = <item_t*>take_zeros(self.store, self.whole.n_items * sizeof(item_t))
        self.open_repository(&self.whole, Rows(NULL, 0))
        return FpGrowth.start(self, root)

    cdef int count(self, Database* database, int index) except -1 nogil:
        cdef Repository* repository = <Repository*>database.repository
        cdef count_t highest = 0
        cdef Py_ssize_t i
        release(self.store, repository.end)
        if repository.n_read < self.n_logged:
            self.read_log(database, index + 1)
            repository.end = mark(self.store)
        split_off(self.scratch, &repository.buckets[index], &self.supersets)
        for i in range(self.supersets.n):
            highest = max(highest, self.supersets.at[i].weight)
        keep_heaviest(self.scratch, &self.supersets)
        pass_down(self.workspace, repository.buckets, index, self.supersets)
        self.n_superset_items, self.is_covered = index, highest > 0
        if self.root.closed and highest == database.entries[index].count:
            return REJECTED
        return FpGrowth.count(self, database, index)

    cdef int admits(self, Database* child, count_t count) except -1 nogil:
        cdef Py_ssize_t i
        if self.root.closed:
            self.write_log(count)
        if not child.n_items:
            return self.root.closed or not self.is_covered
        self.projector.project(self.store, &self.supersets, self.n_superset_items, child, 1)
        if self.root.maximal:
            for i in range(self.supersets.n):
                if holds_all(&self.supersets.at[i], child.n_items):
                    return 0
        self.open_repository(child, self.supersets)
        return 1

    cdef int is_maximal(self, const Database* child, count_t count) except -1 nogil:
        self.write_log(count)
        return 1

    cdef int open_repository(self, Database* database, Rows sets) except -1 nogil:
        cdef Repository* repository = <Repository*>take(self.store, sizeof(Repository))
        keep_heaviest(self.scratch, &sets)
        repository.buckets = new_buckets(self.store, database.n_items)
        cdef Link* links = <Link*>take(self.store, sets.n * sizeof(Link))
        file_rows(self.workspace, repository.buckets, sets, links)
        repository.end, repository.n_read = mark(self.store), self.n_logged
        repository.prefix_size = self.reporter.prefix.size
        database.repository = repository
        return 0

    cdef int write_log(self, count_t count) except -1 nogil:
        cdef size_t size = self.reporter.prefix.size, needed = self.n_logged + 2 + size
        if needed > self.log_room:
            with gil:
                self.log_array = self.workspace.control.grown(self.log_array, needed)
                self.log, self.log_room = <item_t*>address_of(self.log_array), len(self.log_array)
        cdef item_t* record = self.log + self.n_logged
        record[0], record[1] = count, size
        memcpy(record + 2, self.reporter.prefix.items, size * sizeof(item_t))
        self.n_logged = needed
        return 0

    cdef int read_log(self, Database* database, int n_items) except -1 nogil:
        """File the new sets, cut down to the first `n_items` items."""
        cdef Repository* repository = <Repository*>database.repository
        cdef bint is_root = database == &self.whole  # whose items are the ranks
        cdef const item_t* record
        cdef item_t* tail
        cdef Link* link
        cdef Row row
        cdef int i, place
        for i in range(0 if is_root else n_items):
            self.place_of_rank[database.entries[i].item] = i + 1
        while repository.n_read < self.n_logged:
            record = self.log + repository.n_read
            repository.n_read += 2 + record[1]
            link = <Link*>take(self.store, sizeof(Link) + record[1] * sizeof(item_t))
            tail = <item_t*>(link + 1)
            row = Row(0, tail, 0, record[0])
            # The item after the prefix is that of the branch, which has been passed.
            for i in range(2 + repository.prefix_size + 1, 2 + record[1]):
                place = record[i] if is_root else self.place_of_rank[record[i]] - 1
                if place < MASK_ITEMS:
                    row.head |= <word_t>1 << place
                else:
                    tail[row.length] = place
                    row.length += 1
            sort(tail, row.length)
            trim(self.store, tail + row.length)
            file_row(repository.buckets, row, link)
            spend(self.workspace, 16 + record[1])
        for i in range(0 if is_root else n_items):
            self.place_of_rank[database.entries[i].item] = 0
        if is_root:
            self.n_logged = repository.n_read = 0
        return 0
