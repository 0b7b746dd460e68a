from libc.stdint cimport uint64_t

from _fimcore.base.types cimport count_t, item_t, offset_t, word_t
from _fimcore.simd.kernels cimport Column


cdef enum Goal:
    ALL
    CLOSED
    MAXIMAL


# The rows that hold a set, over the items that are frequent among them. Candidates come first,
# and each is extended by those before it. The other items are witnesses, which were handled
# elsewhere in the tree: they only show that a set is not closed or not maximal.
cdef struct Frame:
    Column* columns
    int n_candidates
    int n_items
    int first_branch  # the candidates before this one lead to no maximal set of their own
    count_t count
    # As a bit matrix, if `words` is not 0.
    size_t words
    const word_t* word_weights
    # Or else as rows of ascending positions in `columns`. The occurrences of candidate c, from
    # `starts[c]` to `ends[c]`, each give the part of a row that c is to be counted with.
    const item_t* items
    const offset_t* starts
    const offset_t* ends
    const uint64_t* occurrences
    const count_t* occurrence_weights  # NULL if all are 1
