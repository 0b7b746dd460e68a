"""The FP-tree, as an array of vertices with parent links and a header list for each item."""

from libc.stdint cimport int32_t

from _fimcore.base.platform cimport prefetch
from _fimcore.base.types cimport count_t, item_t, word_t
from _fimcore.base.workspace cimport Workspace, spend, take
from _fimcore.divide.conditional cimport Database, Entry, Row, Rows, allot_lists
from _fimcore.divide.masks cimport MASK_ITEMS
from _fimcore.divide.miner cimport Root
from _fimcore.divide.prefix_tree cimport PrefixTree, Range, Vertex, grow_tree

cdef enum:
    PREFETCH_PATHS = 8
    # Paths are written into blocks with room for this many items, and for one more path.
    BLOCK_ITEMS = 1 << 12


# A vertex in its item's header list.
cdef struct Member:
    int32_t parent
    count_t count


def plant_root(Root root not None):
    cdef Workspace scratch = Workspace(root.workspace.control)
    with nogil:
        plant(root.workspace, scratch, root.rows, &root.database)


cdef int plant(Workspace workspace, Workspace scratch, Rows rows,
               Database* database) except -1 nogil:
    cdef PrefixTree tree
    grow_tree(workspace, scratch, &rows, database, database.n_packed, &tree)
    allot_lists(workspace, database, sizeof(Member))
    cdef Entry* entry
    cdef Range span
    cdef Py_ssize_t i
    for i in range(tree.n):
        entry, span = &database.entries[tree.vertices[i].item], tree.ranges[i]
        (<Member*>entry.data)[entry.length] = Member(
            tree.vertices[i].parent, tree.weight_before[span.stop] - tree.weight_before[span.first]
        )
        entry.length += 1
        spend(workspace, 4)
    database.data = tree.vertices
    return 0


cdef class FpGrowth(Divide):
    cdef int build(self, Rows rows, Database* child) except -1 nogil:
        return plant(self.workspace, self.scratch, rows, child)

    cdef int gather(self, Database* database, int index) except -1 nogil:
        """The conditional pattern base: the path above each of the item's vertices."""
        cdef const Vertex* vertices = <Vertex*>database.data
        cdef const Member* members = <Member*>database.entries[index].data
        cdef Py_ssize_t i, room = 0, n = database.entries[index].length
        cdef Row* rows = <Row*>take(self.scratch, n * sizeof(Row))
        cdef item_t* block = NULL  # filled from its end, as a path is met in descending order
        cdef item_t* tail = NULL
        cdef int32_t vertex
        cdef word_t head
        cdef int length
        for i in range(n):
            vertex, head, length = members[i].parent, 0, 0
            if index > MASK_ITEMS:
                prefetch(&vertices[max(members[min(i + PREFETCH_PATHS, n - 1)].parent, 0)])
                if room < index:
                    room = 2 * index + BLOCK_ITEMS
                    block = <item_t*>take(self.scratch, room * sizeof(item_t))
                while vertex >= 0 and vertices[vertex].item >= MASK_ITEMS:
                    length += 1
                    block[room - length], vertex = vertices[vertex].item, vertices[vertex].parent
                room -= length
                tail = block + room
            while vertex >= 0:
                head |= <word_t>1 << vertices[vertex].item
                vertex = vertices[vertex].parent
            rows[i] = Row(head | ~vertex, tail, length, members[i].count)
            spend(self.workspace, 16 + 2 * length)
        self.gathered = Rows(rows, n)
        return 0
