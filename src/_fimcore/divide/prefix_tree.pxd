from libc.stdint cimport int32_t

from _fimcore.base.types cimport count_t, item_t, row_t
from _fimcore.base.workspace cimport Workspace
from _fimcore.divide.conditional cimport Database, Rows


# The sorted rows from `first` up to `stop`.
cdef struct Range:
    row_t first
    row_t stop


cdef struct Vertex:
    int32_t parent  # if negative, the complement of the mask of the packed items on the path
    item_t item


cdef struct PrefixTree:
    Vertex* vertices  # in preorder
    Range* ranges     # for each vertex, the rows that pass through it
    Py_ssize_t n
    count_t* weight_before  # for each row and for their end


# Sorts the rows, and builds their tree over the items from `first_item` on. Each entry gets the
# number of its item's vertices as its length. The vertices are taken from `workspace`, the rest
# from `scratch`.
cdef int grow_tree(Workspace workspace, Workspace scratch, Rows* rows, Database* database,
                   int first_item, PrefixTree* tree) except -1 nogil
