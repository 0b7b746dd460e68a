"""The tests of a self-sufficient itemset (Webb, 2010). P-values are natural logarithms."""

from libc.math cimport INFINITY
from libc.stdint cimport int64_t, uint8_t
from libc.string cimport memcpy

from _fimcore.base.types cimport item_t, row_t, word_t
from _fimcore.base.workspace cimport Mark, Workspace, mark, release, spend, take
from _fimcore.data.covers cimport Cover, Covers, has_bit, listed
from _fimcore.derive.fisher cimport TEST_WORK, log_upper_tail
from _fimcore.derive.occurrences cimport Patterns, items_of, narrow_to, rows_of, size_of

cdef enum:
    MAX_SPLIT_SIZE = 20  # a set of this size has half a million splits

LARGEST_SET = MAX_SPLIT_SIZE


# A set, within some of the rows.
cdef struct Subject:
    const item_t* items
    Py_ssize_t size
    Cover domain
    double total
    double count


cdef double count_in(
    Workspace workspace, Covers covers, Cover cover, const item_t* items, Py_ssize_t size
) except -1 nogil:
    cdef Mark before = mark(workspace)
    narrow_to(workspace, covers, items, size, &cover)
    cdef double count = covers.weigh(&cover)
    release(workspace, before)
    return count


cdef int describe(
    Workspace workspace, Covers covers, Patterns patterns, Py_ssize_t index, Cover domain,
    Subject* subject,
) except -1 nogil:
    cdef const item_t* items = items_of(patterns, index)
    cdef Py_ssize_t size = size_of(patterns, index)
    subject.items, subject.size, subject.domain = items, size, domain
    subject.total = covers.weigh(&domain)
    subject.count = count_in(workspace, covers, domain, items, size)
    return 0


cdef double split_p_value(
    Workspace workspace, Covers covers, const Subject* subject, const item_t* items, Py_ssize_t cut
) except? -1 nogil:
    """Of the set's `items`, in some order, split at `cut`."""
    cdef double both = subject.count
    cdef double left = count_in(workspace, covers, subject.domain, items, cut)
    cdef double right = count_in(
        workspace, covers, subject.domain, items + cut, subject.size - cut
    )
    spend(workspace, TEST_WORK)
    return log_upper_tail(both, left - both, right - both, subject.total - left - right + both)


cdef double worst_split(
    Workspace workspace, Covers covers, const Subject* subject, double bound
) except? -1 nogil:
    """The highest p-value of any split in two, or the first that is over `bound`."""
    cdef item_t items[MAX_SPLIT_SIZE]
    cdef Py_ssize_t i, cut, chosen
    cdef double worst = -INFINITY
    for chosen in range(1, 1 << (subject.size - 1)):
        cut = 0
        for i in range(subject.size):
            if chosen >> i & 1:
                items[cut] = subject.items[i]
                cut += 1
            else:
                items[subject.size - 1 - (i - cut)] = subject.items[i]
        worst = max(worst, split_p_value(workspace, covers, subject, items, cut))
        if worst > bound:
            break
    return worst


cdef int passes_screen(
    Workspace workspace, Covers covers, const Subject* subject, double bound
) except -1 nogil:
    """Whether each item is associated with all the others, and none is implied by a smaller part
    of them. That rules out nearly all sets, at a small share of the cost of every split."""
    cdef Py_ssize_t i, j, last = subject.size - 1
    cdef item_t* items = <item_t*>take(workspace, subject.size * sizeof(item_t))
    cdef double count
    memcpy(items, subject.items, subject.size * sizeof(item_t))
    for i in range(subject.size):
        items[i], items[last] = items[last], items[i]
        if split_p_value(workspace, covers, subject, items, last) > bound:
            return 0
        items[i], items[last] = items[last], items[i]
    for i in range(subject.size):
        items[i], items[last] = items[last], items[i]
        count = count_in(workspace, covers, subject.domain, items, last)
        for j in range(last):
            items[0], items[j] = items[j], items[0]
            if count_in(workspace, covers, subject.domain, items + 1, last - 1) == count:
                return 0
            items[0], items[j] = items[j], items[0]
        items[i], items[last] = items[last], items[i]
    return 1


def test_alone(
    Workspace workspace not None,
    Covers covers not None,
    Patterns patterns not None,
    const int64_t[::1] indexes,
    const double[::1] bounds,
    double[::1] p_values,
):
    """Write the p-value of each of these sets that is productive and not redundant, and one over
    the bound for its size otherwise. One that is too large to settle gets minus infinity."""
    cdef Py_ssize_t i, index
    cdef Subject subject
    cdef Mark before = mark(workspace)
    with nogil:
        for i in range(indexes.shape[0]):
            index = indexes[i]
            describe(workspace, covers, patterns, index, covers.all_rows, &subject)
            if not passes_screen(workspace, covers, &subject, bounds[subject.size]):
                p_values[index] = INFINITY
            elif subject.size > MAX_SPLIT_SIZE:
                p_values[index] = -INFINITY
            else:
                p_values[index] = worst_split(workspace, covers, &subject, bounds[subject.size])
            release(workspace, before)


cdef int leave_out(
    Workspace workspace, Covers covers, Cover* domain, Patterns patterns, Py_ssize_t subset,
    Py_ssize_t superset,
) except -1 nogil:
    """Take the rows that hold the superset's further items out of a domain of bits."""
    cdef item_t further[MAX_SPLIT_SIZE]
    cdef const item_t* known = items_of(patterns, subset)
    cdef Py_ssize_t i, n = 0
    cdef Cover cover = domain[0]
    cdef Mark before = mark(workspace)
    for i in range(size_of(patterns, superset)):
        further[n] = items_of(patterns, superset)[i]
        n += i - n == size_of(patterns, subset) or known[i - n] != further[n]
    narrow_to(workspace, covers, further, n, &cover)
    cdef row_t* rows = listed(workspace, &cover)
    for i in range(cover.length):
        domain.length -= has_bit(domain.bits, rows[i])
        (<word_t*>domain.bits)[rows[i] >> 6] &= ~(<word_t>1 << (rows[i] & 63))
    release(workspace, before)
    return 0


def test_against_supersets(
    Workspace workspace not None,
    Covers covers not None,
    Patterns patterns not None,
    Covers sets_with not None,
    const int64_t[::1] indexes,
    double bound,
    uint8_t[::1] sufficient,
):
    """Settle these sets, which are of one size, given which larger ones are `sufficient`.

    `sets_with` is an index whose rows are the `patterns`.
    """
    cdef Py_ssize_t i, j, index, column_bytes = covers.words * sizeof(word_t)
    cdef word_t* bits = <word_t*>take(workspace, column_bytes)
    cdef Mark before = mark(workspace)
    cdef Cover related, domain
    cdef Subject subject
    cdef row_t* supersets
    with nogil:
        for i in range(indexes.shape[0]):
            index = indexes[i]
            rows_of(workspace, sets_with, patterns, index, &related)
            supersets = listed(workspace, &related)
            memcpy(bits, covers.all_rows.bits, column_bytes)
            domain = Cover(bits, NULL, covers.n_rows)
            for j in range(related.length):
                if size_of(patterns, supersets[j]) > size_of(patterns, index):
                    if sufficient[supersets[j]]:
                        leave_out(workspace, covers, &domain, patterns, index, supersets[j])
            describe(workspace, covers, patterns, index, domain, &subject)
            sufficient[index] = worst_split(workspace, covers, &subject, bound) <= bound
            release(workspace, before)
