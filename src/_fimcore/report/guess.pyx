"""A first threshold for a search for the k most frequent sets."""

from libc.math cimport exp, log
from libc.stdint cimport int64_t

from _fimcore.base.types cimport count_t
from _fimcore.base.workspace cimport Workspace, spend, take

cdef enum:
    BISECTIONS = 12  # which find a count to within 0.5%


def likely_count(
    Workspace workspace not None, const count_t[::1] counts, count_t total, int64_t n_sets,
    int min_size, int max_size,
):
    """Roughly the highest count that `n_sets` sets would reach if items were independent, or 0.

    `counts` are the items', in descending order, among `total` transactions.
    """
    cdef int i, n = counts.shape[0]
    cdef double* costs = <double*>take(workspace, (n + 1) * sizeof(double))
    cdef int* chosen = <int*>take(workspace, (n + 1) * sizeof(int))
    cdef double middle, low = 0, high = log(max(total, 1))
    with nogil:
        # An item costs the logarithm of the factor by which it lowers a count. These are sums.
        costs[0] = 0
        for i in range(n):
            costs[i + 1] = costs[i] + log(<double>total / counts[i])
        for _ in range(BISECTIONS):
            middle = (low + high) / 2
            if affords(workspace, costs, n, middle, n_sets, min_size, max_size, chosen):
                high = middle
            else:
                low = middle
    return int(total * exp(-high))


cdef int affords(
    Workspace workspace, const double* costs, int n, double budget, int64_t n_sets,
    int min_size, int max_size, int* chosen,
) except -1 nogil:
    """Whether so many sets cost no more than the budget each."""
    cdef int size = 0, item = 0, needed
    while n_sets > 0:
        needed = max(min_size - size, 2)
        if size + 1 < max_size and needed <= n - item and (
            costs[item + needed] - costs[item] <= budget
        ):
            budget -= costs[item + 1] - costs[item]
            chosen[size] = item
            size += 1
            n_sets -= size >= min_size
        else:
            # No set from here on can grow further, so they are counted at once.
            if min_size <= size + 1 <= max_size:
                n_sets -= n_within(costs + item, n - item, budget)
            if not size:
                break
            size -= 1
            item = chosen[size]
            budget += costs[item + 1] - costs[item]
        item += 1
        spend(workspace, 8)
    return n_sets <= 0


cdef inline int n_within(const double* costs, int n, double budget) noexcept nogil:
    """How many of the next n items cost no more than the budget each."""
    cdef int half, n_cheap = 0
    while n:
        half = n >> 1
        if costs[n_cheap + half + 1] - costs[n_cheap + half] <= budget:
            n_cheap, half = n_cheap + half + 1, n - half - 1
        n = half
    return n_cheap
