# Sets of up to 64 items as the bits of a word. Nothing here branches on the bits.

from libc.stdint cimport uint32_t

from _fimcore.base.types cimport count_t, word_t

cdef enum:
    MASK_ITEMS = 64
    LANES = 16  # so many items are counted at once


# What each value of each group of four bits becomes when the items get new numbers.
cdef struct Renumbering:
    word_t of_nibble[16][16]
    int n_nibbles


cdef struct LaneCounts:
    uint32_t bits[LANES]
    count_t counts[LANES]


cdef inline word_t bits_below(int n) noexcept nogil:
    return (<word_t>1 << n) - 1 if n < MASK_ITEMS else ~<word_t>0


cdef inline void start_lanes(LaneCounts* lanes) noexcept nogil:
    cdef int lane
    for lane in range(LANES):
        lanes.bits[lane], lanes.counts[lane] = 1 << lane, 0


cdef inline void add_to_lanes(LaneCounts* lanes, uint32_t mask, count_t weight) noexcept nogil:
    cdef int lane
    for lane in range(LANES):
        lanes.counts[lane] += weight & -<count_t>((mask & lanes.bits[lane]) != 0)


cdef inline void set_renumbering(Renumbering* renumbering, const word_t* new_bits,
                                 int n_items) noexcept nogil:
    """Bit i becomes `new_bits[i]`, of which up to three more than `n_items` are read."""
    cdef int nibble, value
    cdef const word_t* four
    cdef word_t[4] low, high
    renumbering.n_nibbles = (min(n_items, <int>MASK_ITEMS) + 3) >> 2
    for nibble in range(renumbering.n_nibbles):
        four = new_bits + 4 * nibble
        low[0], low[1], low[2], low[3] = 0, four[0], four[1], four[0] | four[1]
        high[0], high[1], high[2], high[3] = 0, four[2], four[3], four[2] | four[3]
        for value in range(16):
            renumbering.of_nibble[nibble][value] = low[value & 3] | high[value >> 2]


cdef inline word_t renumbered(const Renumbering* renumbering, word_t mask) noexcept nogil:
    cdef word_t result = 0
    cdef int nibble
    for nibble in range(renumbering.n_nibbles):
        result |= renumbering.of_nibble[nibble][mask & 15]
        mask >>= 4
    return result
