"""The k-items machine: rows over at most 16 items are numbers, which index a table of weights.

Equal rows therefore merge without a search. For still fewer items, summing that table over
supersets gives the count of every set at once.
"""

cimport cython
from libc.stdint cimport uint32_t
from libc.string cimport memset

from _fimcore.base.platform cimport highest_bit, lowest_bit
from _fimcore.base.types cimport word_t
from _fimcore.base.workspace cimport spend, take, take_zeros, trim
from _fimcore.divide.masks cimport (
    LaneCounts,
    Renumbering,
    add_to_lanes,
    renumbered,
    set_renumbering,
    start_lanes,
)
from _fimcore.report.reporter cimport (
    State,
    add_written,
    extend,
    imperfect_limit,
    perfect_slots,
    report,
    restore,
    save,
    worth_descending,
)

cdef enum:
    # A table pays while it has at most 2 to this power of cells for each pattern.
    CELLS_PER_PATTERN_BITS = 4


@cython.final
cdef class Machine:
    def __cinit__(self, Workspace workspace not None, int max_packed, int max_tabled):
        self.workspace = workspace
        self.max_packed = min(max_packed, <int>MAX_PACKED)
        self.max_tabled = min(max_tabled, self.max_packed, <int>MAX_TABLED)
        self.weights = <count_t*>take_zeros(workspace, sizeof(count_t) << self.max_packed)
        self.table = <count_t*>take(workspace, sizeof(count_t) << max(self.max_tabled, 2))

    cdef int load(self, Database* database, Pattern* patterns, Py_ssize_t n) except -1 nogil:
        cdef count_t* weights = self.weights
        cdef Py_ssize_t i, n_distinct = 0
        cdef Pattern pattern
        cdef uint32_t mask
        database.n_tabled = min(
            database.n_packed, self.max_tabled, highest_bit(n + 1) + CELLS_PER_PATTERN_BITS
        )
        spend(self.workspace, 3 * n)
        if database.n_tabled < database.n_packed:
            for i in range(n):
                pattern = patterns[i]
                patterns[n_distinct].mask = pattern.mask
                n_distinct += weights[pattern.mask] == 0
                weights[pattern.mask] += pattern.weight
            n = 0
            for i in range(n_distinct):
                mask = patterns[i].mask
                patterns[n], weights[mask] = Pattern(mask, weights[mask]), 0
                n += mask & (mask - 1) != 0
            trim(self.workspace, patterns + n)
        database.patterns, database.n_patterns = patterns, n
        return 0

    cdef int load_rows(self, Database* database, Rows rows) except -1 nogil:
        cdef Pattern* patterns = <Pattern*>take(self.workspace, rows.n * sizeof(Pattern))
        cdef uint32_t packed = (1 << database.n_packed) - 1
        cdef Py_ssize_t i
        for i in range(rows.n):
            patterns[i] = Pattern(rows.at[i].head & packed, rows.at[i].weight)
        return self.load(database, patterns, rows.n)

    cdef int count(self, const Database* database, int index, count_t min_count,
                   Entry* found) except -1 nogil:
        cdef const Pattern* patterns = database.patterns
        cdef Py_ssize_t i, n = 0, n_patterns = database.n_patterns
        cdef Pattern* selected = <Pattern*>take(self.workspace, n_patterns * sizeof(Pattern))
        cdef LaneCounts lanes
        cdef int item, n_found = 0
        for i in range(n_patterns):
            selected[n] = patterns[i]
            n += (patterns[i].mask >> index) & 1
        trim(self.workspace, selected + n)
        self.selected, self.n_selected = selected, n
        start_lanes(&lanes)
        for i in range(n):
            add_to_lanes(&lanes, selected[i].mask, selected[i].weight)
        for item in range(index):
            found[n_found].source, found[n_found].count = item, lanes.counts[item]
            n_found += lanes.counts[item] >= min_count
        spend(self.workspace, 20 + 2 * n_patterns)
        return n_found

    cdef int project(self, int index, Database* child) except -1 nogil:
        cdef word_t[MAX_PACKED] new_bits
        cdef Renumbering renumbering
        cdef const Pattern* selected = self.selected
        cdef Py_ssize_t i, n = self.n_selected
        cdef Pattern* patterns = <Pattern*>take(self.workspace, n * sizeof(Pattern))
        memset(new_bits, 0, sizeof(new_bits))
        for i in range(child.n_items):
            new_bits[child.entries[i].source] = 1 << i
        set_renumbering(&renumbering, new_bits, MAX_PACKED)
        for i in range(n):
            patterns[i] = Pattern(renumbered(&renumbering, selected[i].mask), selected[i].weight)
        return self.load(child, patterns, n)

    cdef int report_table(self, Reporter reporter, const Database* database) except -1 nogil:
        cdef int item, n = database.n_tabled
        cdef size_t n_cells = max(1 << n, 4)
        cdef uint32_t[MAX_TABLED] bits
        cdef uint32_t tabled = (1 << n) - 1
        cdef const Pattern* patterns = database.patterns
        cdef count_t* table = self.table
        cdef Py_ssize_t i
        memset(table, 0, n_cells * sizeof(count_t))
        for i in range(database.n_patterns):
            table[patterns[i].mask & tabled] += patterns[i].weight
        sum_over_supersets(table, n_cells)
        for item in range(n):
            bits[item], self.items[item] = 1 << item, database.entries[item].item
            table[1 << item] = database.entries[item].count
        spend(self.workspace, database.n_patterns + 4 * n_cells)
        return report_subsets(reporter, self.items, table, bits, n)


cdef inline void add_cells(count_t* cells, const count_t* added) noexcept nogil:
    cdef count_t[4] sums  # apart from both operands, so that the compiler may use a vector
    cdef int lane
    for lane in range(4):
        sums[lane] = cells[lane] + added[lane]
    for lane in range(4):
        cells[lane] = sums[lane]


cdef void sum_over_supersets(count_t* table, size_t n_cells) noexcept nogil:
    cdef size_t i, bit = 4
    cdef count_t* four
    for i in range(n_cells // 4):
        four = table + 4 * i
        four[0] += four[1] + four[2] + four[3]
        four[1] += four[3]
        four[2] += four[3]
    while bit < n_cells:
        for i in range(n_cells // 8):
            four = table + 4 * i + (4 * i & ~(bit - 1))  # the cells that lack the bit
            add_cells(four, four + bit)
        bit *= 2


cdef int report_subsets(Reporter reporter, const item_t* items, const count_t* counts,
                        const uint32_t* bits, int n) except -1 nogil:
    """`counts[mask]` is the count of the prefix with those items, and `bits` are its frequent
    extensions. Recurses at most MAX_TABLED deep."""
    cdef State state = save(reporter)
    cdef uint32_t[MAX_TABLED] kept
    cdef const count_t* below
    cdef item_t* perfect
    cdef count_t count, limit, min_count = reporter.min_count
    cdef int i, j, n_kept, n_perfect
    for i in range(n):
        below = counts + bits[i]
        if extend(reporter, items[lowest_bit(bits[i])], below[0]):
            n_kept = n_perfect = 0
            limit, perfect = imperfect_limit(reporter, below[0]), perfect_slots(reporter)
            for j in range(i):
                count = below[bits[j]]
                kept[n_kept], perfect[n_perfect] = bits[j], items[lowest_bit(bits[j])]
                n_kept += (count >= min_count) & (count <= limit)
                n_perfect += count > limit
            add_written(reporter, n_perfect)
            report(reporter, below[0])
            if worth_descending(reporter, n_kept):
                report_subsets(reporter, items, below, kept, n_kept)
        restore(reporter, state)
    return 0
