# Weighted rows as bits. The rows of a word must weigh the same, so a column has a section for each
# bit of the weights, which starts at a word and holds the rows whose weight has that bit.

from libc.string cimport memset

from _fimcore.base.platform cimport lowest_bit
from _fimcore.base.types cimport count_t, word_t

cdef enum:
    N_SECTIONS = 31


cdef struct Sections:
    size_t n_rows[N_SECTIONS]
    size_t next_bit[N_SECTIONS]


cdef inline void clear_sections(Sections* sections) noexcept nogil:
    memset(sections, 0, sizeof(Sections))


cdef inline void reserve_row(Sections* sections, count_t weight) noexcept nogil:
    while weight:
        sections.n_rows[lowest_bit(weight)] += 1
        weight &= weight - 1


cdef inline size_t place_sections(Sections* sections) noexcept nogil:
    """Once all rows are reserved. Returns the words of a column."""
    cdef int section
    cdef size_t words = 0
    for section in range(N_SECTIONS):
        sections.next_bit[section] = 64 * words
        words += (sections.n_rows[section] + 63) >> 6
    return words


cdef inline size_t next_position(Sections* sections, count_t* weight,
                                 word_t* word_weights) noexcept nogil:
    """Take the lowest bit off a row's weight, and give the row a place in that section."""
    cdef int section = lowest_bit(weight[0])
    cdef size_t position = sections.next_bit[section]
    weight[0] &= weight[0] - 1
    sections.next_bit[section] += 1
    word_weights[position >> 6] = <word_t>1 << section
    return position
