"""Fisher's exact test: the upper tail of the hypergeometric distribution."""

from libc.math cimport exp, lgamma, log, log1p
from libc.stdint cimport UINT32_MAX, uint32_t

from _fimcore.base.workspace cimport Workspace, spend, take_zeros

cdef double NEGLIGIBLE = 1e-17  # relative to a sum, below the precision of a double

cdef enum:
    MEMO_SLOTS = 1 << 12


# Rules share most of their counts, and logarithms of factorials are most of a test's work.
cdef struct Memo:
    double n
    double log_factorial


cdef inline double log_factorial(double n, Memo* memos) noexcept nogil:
    """`memos` may be NULL. Zeros are valid ones."""
    if not memos or not 0 <= n <= UINT32_MAX:
        return lgamma(n + 1)
    cdef Memo* memo = &memos[(<uint32_t>n * 0x9E3779B9U >> 16) % MEMO_SLOTS]
    if memo.n != n:
        memo[0] = Memo(n, lgamma(n + 1))
    return memo.log_factorial


cdef inline double log_choose(double n, double k, Memo* memos) noexcept nogil:
    return log_factorial(n, memos) - log_factorial(k, memos) - log_factorial(n - k, memos)


cdef double log_falling_tail(double a, double b, double c, double d, Memo* memos) noexcept nogil:
    """The log of the chance of the table [[a, b], [c, d]] and of those with a larger a.

    a lies above its expectation, so the terms fall, and the sum can stop early.
    """
    cdef double first = (
        log_choose(a + b, a, memos)
        + log_choose(c + d, c, memos)
        - log_choose(a + b + c + d, a + c, memos)
    )
    cdef double term = 1, total = 1
    while b > 0 and c > 0 and term > total * NEGLIGIBLE:
        a += 1
        d += 1
        term *= b * c / (a * d)
        total += term
        b -= 1
        c -= 1
    return first + log(total)


cdef double log_tail(double a, double b, double c, double d, Memo* memos) noexcept nogil:
    if a <= 0 or d <= 0:
        return 0
    if a * d > b * c:
        return log_falling_tail(a, b, c, d, memos)
    # One less the lower tail, which is the upper one of the table with its columns swapped.
    return log1p(-exp(log_falling_tail(b + 1, a - 1, d - 1, c + 1, memos)))


cdef double log_upper_tail(double a, double b, double c, double d) noexcept nogil:
    return log_tail(a, b, c, d, NULL)


def log_upper_tails(
    Workspace workspace,
    const double[::1] xy,
    const double[::1] x,
    const double[::1] y,
    const double[::1] n,
    double[::1] logs,
):
    """The log of the chance that x and y rows, drawn from n, have xy or more in common."""
    cdef Py_ssize_t i
    cdef double only_x, only_y
    cdef Memo* memos = <Memo*>take_zeros(workspace, MEMO_SLOTS * sizeof(Memo))
    with nogil:
        for i in range(logs.shape[0]):
            only_x, only_y = x[i] - xy[i], y[i] - xy[i]
            logs[i] = log_tail(xy[i], only_x, only_y, n[i] - x[i] - only_y, memos)
            spend(workspace, TEST_WORK)
