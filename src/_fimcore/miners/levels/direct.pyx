"""Direct counting: a candidate's counter is found by arithmetic, with no search.

The names in brackets and the equations are those of Prado, Targa and Plastino, "Improving Direct
Counting for Frequent Itemset Mining" (2004). Each table may be a slice of the whole.
"""

import numpy as np

cimport cython
from libc.stdint cimport int32_t, int64_t

from _fimcore.base.control cimport address_of
from _fimcore.base.types cimport count_t, item_t, offset_t
from _fimcore.base.workspace cimport Workspace, spend, take
from _fimcore.miners.levels.database cimport Database, Tail, tail_at
from _fimcore.miners.levels.tree cimport (
    Member,
    Tree,
    child_of,
    end_of_siblings,
    is_folded,
    new_members,
    place_t,
)


cpdef inline int64_t pair_entry(int64_t n_items, int64_t x1, int64_t x2) noexcept nogil:
    """Equation 1 (EP2), which numbers items and entries from 1."""
    return n_items * (x1 - 1) - x1 * (x1 - 1) // 2 + x2 - x1


cdef inline int64_t entry_in_slice(int n_items, item_t start, item_t a, item_t b) noexcept nogil:
    """The same from 0, in a table that begins with the pairs of item `start`."""
    return pair_entry(n_items, a + 1, b + 1) - pair_entry(n_items, start + 1, start + 2)


cdef object room_for_frequent(Tree tree, count_array):
    """A member for each of the counts that is high enough."""
    cdef const count_t* counts = <count_t*>address_of(count_array)
    cdef size_t i, n = len(count_array)
    cdef count_t least = tree.min_count
    cdef int32_t n_frequent = 0
    with nogil:
        for i in range(n):
            n_frequent += counts[i] >= least
    return new_members(tree.control, n_frequent)


@cython.final
cdef class PairTable:
    """A counter for each pair whose first item lies from `start` to `stop` (P2)."""

    cdef Tree tree
    cdef item_t start
    cdef item_t stop
    cdef readonly object counts

    def __cinit__(self, Tree tree not None, item_t start, item_t stop):
        self.tree, self.start, self.stop = tree, start, stop
        n_entries = entry_in_slice(tree.n_items, start, stop, stop + 1)
        self.counts = tree.control.zeros(n_entries, np.int32)

    def count(self, Database database not None):
        cdef Workspace workspace = Workspace(self.tree.control)
        cdef count_t* counts = <count_t*>address_of(self.counts)
        cdef item_t a
        cdef offset_t number, base
        cdef Tail tail
        cdef int i
        with nogil:
            for a in range(self.start, self.stop):
                base = entry_in_slice(self.tree.n_items, self.start, a, 0)
                for number in range(database.starts[a], database.starts[a + 1]):
                    tail = tail_at(database, number)
                    for i in range(tail.length):
                        counts[base + tail.items[i]] += tail.weight
                    spend(workspace, 8 + tail.length)

    def frequent(self):
        cdef Tree tree = self.tree
        cdef const count_t* counts = <count_t*>address_of(self.counts)
        cdef count_t least = tree.min_count
        cdef item_t a, b
        found = room_for_frequent(tree, self.counts)
        cdef Member* out = <Member*>address_of(found)
        cdef item_t stop = self.stop if len(found) else self.start
        with nogil:
            for a in range(self.start, stop):
                for b in range(a + 1, tree.n_items):
                    if counts[0] >= least:
                        out[0] = Member(a, b, counts[0], counts[0] < tree.levels[1][a].count)
                        out += 1
                    counts += 1
        return found


# An entry of P2 in the third pass. Both are counted from 1, and are 0 where the paper has null.
cdef struct Link:
    int32_t pointer  # to the first candidate that starts with the pair (Pt)
    place_t order    # among the frequent pairs (Ord)


cdef inline int64_t triple_entry(Link ab, place_t order_of_ac) noexcept nogil:
    """Equation 2 (EC)."""
    return <int64_t>ab.pointer + ((order_of_ac - ab.order) - 1)


@cython.final
cdef class TripleTable:
    """A counter for each join of a frequent pair, from `start` to `stop`, with a later one that
    has the same first item (C). `links` is P2 for those first items."""

    cdef Tree tree
    cdef place_t start
    cdef place_t stop
    cdef item_t first_item
    cdef item_t last_item
    cdef Link* table
    cdef readonly object links
    cdef readonly object counts

    def __cinit__(self, Tree tree not None, place_t start, place_t stop):
        cdef const Member* pairs = tree.levels[2]
        cdef int64_t n_candidates = 0, n_joins
        cdef place_t place
        cdef Link* link
        self.tree, self.start, self.stop = tree, start, stop
        self.first_item, self.last_item = pairs[start].parent, pairs[stop - 1].parent
        n_links = self.entry_of(self.last_item + 1, self.last_item + 2)
        self.links = tree.control.zeros((n_links, 2), np.int32)
        self.table = <Link*>address_of(self.links)
        for place in range(start, end_of_siblings(tree, 2, stop - 1)):
            link = self.table + self.entry_of(pairs[place].parent, pairs[place].item)
            n_joins = end_of_siblings(tree, 2, place) - place - 1 if place < stop else 0
            link[0] = Link(n_candidates + 1 if n_joins else 0, place + 1)
            n_candidates += n_joins
        self.counts = tree.control.zeros(n_candidates, np.int32)

    cdef inline int64_t entry_of(self, item_t a, item_t b) noexcept nogil:
        return entry_in_slice(self.tree.n_items, self.first_item, a, b)

    def count(self, Database database not None):
        cdef Workspace workspace = Workspace(self.tree.control)
        cdef count_t* counts = <count_t*>address_of(self.counts)
        cdef Link* held = <Link*>take(workspace, self.tree.n_items * sizeof(Link))
        cdef const Link* table = self.table
        cdef item_t a
        cdef offset_t number, base
        cdef Tail tail
        cdef Link link
        cdef int i, j, n
        with nogil:
            for a in range(self.first_item, self.last_item + 1):
                base = self.entry_of(a, 0)
                for number in range(database.starts[a], database.starts[a + 1]):
                    tail, n = tail_at(database, number), 0
                    for i in range(tail.length):
                        link = held[n] = table[base + tail.items[i]]
                        n += link.order != 0
                    spend(workspace, 8 + tail.length)
                    for i in range(n - 1):
                        link = held[i]
                        if not link.pointer:  # the slice ends here
                            break
                        for j in range(i + 1, n):
                            counts[triple_entry(link, held[j].order) - 1] += tail.weight
                        spend(workspace, n - i)

    def frequent(self):
        cdef Tree tree = self.tree
        cdef const count_t* counts = <count_t*>address_of(self.counts)
        cdef const Member* pairs = tree.levels[2]
        cdef size_t n = 0
        cdef count_t least = tree.min_count, count, bound
        cdef place_t ab, ac
        found = room_for_frequent(tree, self.counts)
        cdef Member* out = <Member*>address_of(found)
        with nogil:
            for ab in range(self.start, self.stop):
                for ac in range(ab + 1, end_of_siblings(tree, 2, ab)):
                    count = counts[0]
                    counts += 1
                    if count < least:
                        continue
                    if is_folded(tree, 2, pairs + ab) or is_folded(tree, 2, pairs + ac):
                        continue
                    bound = pairs[child_of(tree, 1, pairs[ab].item, pairs[ac].item)].count
                    bound = min(bound, pairs[ab].count, pairs[ac].count)
                    out[n] = Member(ab, pairs[ac].item, count, count < bound)
                    n += 1
        return found[:n]
