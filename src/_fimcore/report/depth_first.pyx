"""The walk through a search tree that all miners share: no recursion, and divisible at any step.

A task is `(path, floor, stop)`: start with the node at `path`, and go on in preorder until the
branches before `stop` at depth `floor` are done. Any thread can reach a path by expanding the
nodes along it again, so tasks carry no data and their paths give the order of the results.
"""

import numpy as np

from libc.string cimport memcpy

from _fimcore.base.control cimport address_of
from _fimcore.base.platform cimport load_flag
from _fimcore.base.workspace cimport mark, release, spend
from _fimcore.report.reporter cimport report, restore, save

cdef enum:
    FIRST_LEVELS = 32
    WORK_PER_STEP = 20

WHOLE_TREE = ((), 0, 0)


cdef class DepthFirst:
    """A miner overrides `start` and `expand`. Each thread has its own instance."""

    def __cinit__(self, Reporter reporter not None, *args, **kwargs):
        self.reporter = reporter
        self.workspace = reporter.workspace
        self.depth = -1

    cdef int start(self, Node* root) except -1 nogil:
        """Fill in the root, whose set the reporter holds already and has `reporter.total`."""
        with gil:
            raise NotImplementedError

    cdef int expand(self, const Node* parent, int branch, Node* child) except -1 nogil:
        """Extend the reporter's prefix, which is the parent's set, and fill in the child.

        Branches mostly come in ascending order, but any may be skipped or asked for again, and
        must then give the same child. Memory taken from the workspace lasts as long as the child.
        A child of bounded size may be reported here with its subtree, and left zeroed.
        """
        with gil:
            raise NotImplementedError

    @property
    def work(self):
        """The units spent so far."""
        return self.workspace.work

    def run(self, task, int64_t budget, int64_t patience):
        """Work on a task, and return what is left of it or None.

        Pauses when the sink is full, after `budget` units of work, or after `patience` units if
        another thread is idle.
        """
        cdef int floor, stop, finished
        path, floor, stop = task
        if self.depth < 0:
            self._open_root(reporting=not path and self.reporter.reports_root)
        if not path:
            branches = self.reporter.branches
            path, stop = (branches.start,), min(branches.stop, self.levels[0].node.n_branches)
        self.go_to(path)
        if self.depth < floor:
            return None
        cdef double started = self.position()
        with nogil:
            finished = self.walk(floor, stop, budget, patience)
        self.share_done += self.position() - started
        if finished:
            return None
        taken = [self.levels[depth].next_branch - 1 for depth in range(self.depth)]
        return (*taken, self.levels[self.depth].next_branch), floor, stop

    def split(self, task, double horizon):
        """Divide what `run` has just returned in two, if it can be.

        The cut lies as near the root as leaves the first part about `horizon` units or fewer.
        """
        cdef int floor, stop, depth, first, end, cut
        cdef double per_branch, work_ahead = 0
        cdef Level* level
        path, floor, stop = task
        parts = [task]
        for depth in range(self.depth, floor - 1, -1):
            level = &self.levels[depth]
            first = path[depth] + 1
            end = stop if depth == floor else level.node.n_branches
            if first >= end:
                continue
            per_branch = 1 + max(
                level.previous_work, self.workspace.work - level.branch_started + work_ahead
            )
            cut = first + <int>min((end - first) // 2, (horizon - work_ahead) / per_branch)
            parts = [(path, depth, cut), ((*path[:depth], cut), floor, stop)]
            work_ahead += per_branch * (end - first)
            if work_ahead >= horizon:
                break
        return parts

    def _open_root(self, bint reporting):
        cdef Node root = Node(0, 0, NULL)
        with nogil:
            if self.reporter.open_root():
                self.start(&root)
            if root.count and reporting:
                report(self.reporter, root.count)
            self.push(&root)

    cdef int go_to(self, tuple path) except -1:
        """Keep the levels that lie on the path, and expand the rest of it without reporting."""
        cdef int depth = 0, last = len(path) - 1
        while depth < min(self.depth, last) and self.levels[depth].next_branch == path[depth] + 1:
            depth += 1
        self.depth = depth
        for depth in range(self.depth, last):
            self.levels[depth].next_branch = path[depth]
            with nogil:
                self.step(False)
            if self.depth == depth:
                return 0  # a judge has grown stricter, so the search goes on after this branch
        self.levels[last].next_branch = path[last]
        return 0

    cdef int walk(self, int floor, int stop, int64_t budget, int64_t patience) except -1 nogil:
        """1 if the task is finished, 0 if it is paused."""
        cdef int64_t started = self.workspace.work, spent
        cdef const int* hungry = &self.workspace.control.hungry_flag
        cdef Level* level
        while True:
            level = &self.levels[self.depth]
            if level.next_branch >= (stop if self.depth == floor else level.node.n_branches):
                if self.depth == floor:
                    return 1
                self.depth -= 1
                continue
            spent = self.workspace.work - started
            if spent > budget or (spent > patience and load_flag(hungry)):
                return 0
            if spent and self.reporter.sink.full:
                return 0
            self.step(True)

    cdef int step(self, bint reporting) except -1 nogil:
        cdef Level* level = &self.levels[self.depth]
        cdef Node child = Node(0, 0, NULL)
        release(self.workspace, level.mark)
        restore(self.reporter, level.state)
        level.previous_work = self.workspace.work - level.branch_started
        level.branch_started = self.workspace.work
        level.next_branch += 1
        self.expand(&level.node, level.next_branch - 1, &child)
        if child.count and reporting:
            report(self.reporter, child.count)
        if child.n_branches:
            self.push(&child)
        return spend(self.workspace, WORK_PER_STEP)

    cdef int push(self, const Node* node) except -1 nogil:
        if self.depth + 1 == self.capacity:
            with gil:
                self.grow()
        self.depth += 1
        cdef Level* level = &self.levels[self.depth]
        level.node, level.next_branch = node[0], 0
        level.state, level.mark = save(self.reporter), mark(self.workspace)
        level.branch_started, level.previous_work = self.workspace.work, 0
        return 0

    cdef int grow(self) except -1:
        cdef int capacity = max(2 * self.capacity, FIRST_LEVELS)
        array = self.workspace.control.empty(capacity * sizeof(Level), np.uint8)
        cdef Level* levels = <Level*>address_of(array)
        if self.capacity:
            memcpy(levels, self.levels, self.capacity * sizeof(Level))
        self.level_array, self.levels, self.capacity = array, levels, capacity
        return 0

    cdef double position(self) noexcept nogil:
        """How far through the tree the walk is, taking all branches of a node as equal."""
        cdef double share = 0, width = 1
        cdef int depth
        for depth in range(self.depth + 1):
            width /= max(self.levels[depth].node.n_branches, 1)
            share += width * (self.levels[depth].next_branch - (depth < self.depth))
        return share
