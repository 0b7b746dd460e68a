from _fimcore.base.workspace cimport Workspace
from _fimcore.divide.conditional cimport Rows

# All work in place, and leave the workspace as they found it.

# Rows that agree in the items below `n_items` become one, with the sum of their weights and the
# intersection of their other items. Rows with no item below `n_items` are dropped.
cdef int merge_equal(Workspace workspace, Rows* rows, int n_items) except -1 nogil
# Of equal rows, only the heaviest stays.
cdef int keep_heaviest(Workspace workspace, Rows* rows) except -1 nogil

# Merge sorts that combine equal rows, and are quickest on a few sorted runs. The first brings
# together rows that start alike, the second rows that end alike.
cdef int sort_by_start(Workspace workspace, Rows* rows) except -1 nogil
cdef int sort_by_end(Workspace workspace, Rows* rows) except -1 nogil
