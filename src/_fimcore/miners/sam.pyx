"""SaM (Borgelt and Wang): split off the sorted rows that end in the last item, mine them, and
merge them back into the others without it.

The sorted rows are held in one section for each last item. A section merges the runs that it has
received when its turn comes, so that a step never moves the rows of other items.
"""

cimport cython
from libc.string cimport memset

from _fimcore.base.workspace cimport Workspace, release, take
from _fimcore.divide.buckets cimport Bucket, Link, file_rows, new_buckets, pass_down, split_off
from _fimcore.divide.conditional cimport Database, Rows, keep_rows
from _fimcore.divide.equal_rows cimport sort_by_end
from _fimcore.divide.miner cimport Divide, Root
from _fimcore.report.depth_first cimport Node


cdef struct Sections:
    Rows rows  # as they were at first
    Bucket* buckets
    Link* links
    int last_split  # 0 until the rows are filed


def sort_root(Root root not None):
    cdef Workspace scratch = Workspace(root.workspace.control)
    with nogil:
        sort_by_end(scratch, &root.rows)


cdef int set_sections(Workspace workspace, Rows rows, Database* database) except -1 nogil:
    cdef Sections* sections = <Sections*>take(workspace, sizeof(Sections))
    sections.rows, sections.last_split = rows, 0
    sections.buckets = new_buckets(workspace, database.n_items)
    sections.links = <Link*>take(workspace, rows.n * sizeof(Link))
    database.data = sections
    return 0


@cython.final
cdef class Sam(Divide):
    cdef int start(self, Node* root) except -1 nogil:
        set_sections(self.workspace, self.root.rows, &self.whole)
        return Divide.start(self, root)

    cdef int build(self, Rows rows, Database* child) except -1 nogil:
        sort_by_end(self.scratch, &rows)
        keep_rows(self.workspace, &rows)
        return set_sections(self.workspace, rows, child)

    cdef int gather(self, Database* database, int index) except -1 nogil:
        cdef Sections* sections = <Sections*>database.data
        if sections.last_split <= index:  # a thread may go back to an earlier branch
            memset(sections.buckets, 0, database.n_items * sizeof(Bucket))
            file_rows(self.workspace, sections.buckets, sections.rows, sections.links)
            sections.last_split = database.n_items
        while sections.last_split > index:
            sections.last_split -= 1
            release(self.scratch, self.empty)
            split_off(self.scratch, &sections.buckets[sections.last_split], &self.gathered)
            sort_by_end(self.scratch, &self.gathered)
            pass_down(self.workspace, sections.buckets, sections.last_split, self.gathered)
        return 0
