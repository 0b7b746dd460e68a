from _fimcore.base.workspace cimport Workspace
from _fimcore.divide.conditional cimport Database, Rows

# Occurrence deliver: one pass gives every entry the ascending list of the rows that hold its item.
cdef int deliver(Workspace workspace, Rows rows, Database* database) except -1 nogil

# The same for the items that are not packed, keeping the rows, which must last, for `gather`.
cdef int index_rows(Workspace workspace, Rows rows, Database* database) except -1 nogil
# Copies the rows that hold an item. Unless `whole`, they end before it.
cdef int gather(Workspace workspace, const Database* database, int index, bint whole,
                Rows* rows) except -1 nogil
