# When a frame is worth turning into another form. Costs are in rough nanoseconds, fitted on dense
# and sparse data with AVX2 and AVX-512; halving or doubling any of them changes little.

from _fimcore.base.types cimport count_t
from _fimcore.miners.auto.frame cimport ALL, Frame, Goal
from _fimcore.simd.kernels cimport column_words


# fimcore.miners.auto explains these.
cdef struct Tuning:
    double rows_bias
    double squeeze_bias
    double merge_bias
    double table_bias
    int max_table
    int small_tree
    int sift_witnesses
    int sort_columns


cdef enum:
    PER_CANDIDATE_IN_ROWS = 40
    PER_ROW_VISITED = 6
    PER_ROOT_ROW_VISITED = 13  # these must first be sorted and indexed, and lie outside the cache
    ROWS_PER_NANOSECOND = 250  # in intersecting bit columns
    CACHED_BITS = 1 << 25      # a larger matrix takes half as long again
    # These three are in intersections, as predicted below.
    MERGE_PER_64_ITEMS = 15000
    TABLE_SETUP = 30
    TABLE_CELLS_PER_INTERSECTION = 40
    FEWEST_ROWS_TO_MERGE = 128


cdef inline double predicted_intersections(const Frame* frame, count_t min_count) noexcept nogil:
    """The size of the subtree, were all candidates independent and as frequent as the median."""
    cdef int n = frame.n_candidates, size = 1
    cdef double count = frame.columns[n // 2].count, share = count / frame.count
    cdef double n_sets = n, total = 0
    while count >= min_count and size < n and total < 1e9:
        n_sets *= (n - size) / (size + 1.0)
        total += n_sets
        count *= share
        size += 1
    return total


cdef inline bint prefer_bits(Goal goal, const Frame* frame, double n_rows,
                             double candidates_per_row, double witnesses_per_row,
                             double per_visit, double rows_bias) noexcept nogil:
    """Whether the next level is counted sooner in bit columns than in rows."""
    cdef double n = frame.n_candidates, n_pairs = 0.5 * n * n
    cdef double items_per_visit = 0.5 * candidates_per_row
    if goal != ALL:
        n_pairs += 0.5 * n * (frame.n_items - 0.5 * n)
        items_per_visit = candidates_per_row + witnesses_per_row
    if frame.n_items * n_rows > CACHED_BITS:
        n_pairs *= 1.5
    cdef double n_visits = n_rows * candidates_per_row
    return (
        n_pairs * (1 + n_rows / ROWS_PER_NANOSECOND) * rows_bias
        <= n * PER_CANDIDATE_IN_ROWS + n_visits * (per_visit + items_per_visit)
    )


cdef inline bint worth_merging(const Frame* frame, const Tuning* tuning, count_t min_count,
                               size_t n_rows) noexcept nogil:
    return (
        frame.n_candidates > 1
        and n_rows * tuning.merge_bias > FEWEST_ROWS_TO_MERGE
        and predicted_intersections(frame, min_count) * tuning.merge_bias
        > MERGE_PER_64_ITEMS * (1 + frame.n_items // 64)
    )


cdef inline bint worth_squeezing(const Frame* frame, const Tuning* tuning, count_t min_count,
                                 size_t n_rows, int cost_per_word) noexcept nogil:
    # Each weight starts a new word, which wastes about four words in all.
    cdef double words_left = column_words(n_rows) + (4 if frame.word_weights else 0)
    cdef double saved = 0.1 * (frame.words - words_left / max(tuning.squeeze_bias, 1.0))
    cdef double cost = 20 + frame.words * (5 + frame.n_items * cost_per_word)
    return saved * predicted_intersections(frame, min_count) * tuning.squeeze_bias > cost


cdef inline bint worth_a_table(const Frame* frame, const Tuning* tuning,
                               count_t min_count) noexcept nogil:
    """Judged from counts alone, so that the order of the sets is the same on every CPU."""
    cdef int n = frame.n_candidates
    return (
        n >= 3
        and n * tuning.table_bias > 4
        and predicted_intersections(frame, min_count) * tuning.table_bias
        > TABLE_SETUP + (1 << n) // TABLE_CELLS_PER_INTERSECTION
    )
