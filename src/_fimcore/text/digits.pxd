# From digits to numbers. These read up to 64 bytes on either side of what they are given.

from libc.stdint cimport uint8_t, uint16_t, uint32_t, uint64_t

from _fimcore.base.platform cimport highest_bit, lowest_bit
from _fimcore.base.types cimport item_t
from _fimcore.text.words cimport load_word

cdef enum:
    MAX_DIGITS = 18  # always fits 63 bits
    UNROLL = 8       # short numbers are stored in groups, which makes the loop predictable


cdef inline uint8_t is_digit(uint8_t byte) noexcept nogil:
    return <uint8_t>(byte - c"0") < 10


cdef inline bint is_plain(const uint8_t* text, Py_ssize_t size) noexcept nogil:
    """Only digits, blanks and line ends, and no leading zero. Written to be vectorised."""
    cdef uint8_t byte, after, fine = 1
    cdef Py_ssize_t i
    for i in range(size):
        byte, after = text[i], text[i + 1]
        fine &= (
            is_digit(byte)
            | <uint8_t>(byte == c" ")
            | <uint8_t>(<uint8_t>(byte - c"\t") < 2)
            | (<uint8_t>(byte == c"\r") & <uint8_t>(after == c"\n"))
        ) & ~(<uint8_t>(byte == c"0") & is_digit(after) & <uint8_t>(text[i - 1] < c"0"))
    return fine


cdef inline uint8_t digit_or_zero(uint8_t byte) noexcept nogil:
    return (byte if byte > c"0" else <uint8_t>c"0") - c"0"


cdef inline uint8_t last_two_digits(const uint8_t* end) noexcept nogil:
    return digit_or_zero((end - 1)[0]) + 10 * digit_or_zero((end - 2)[0])


cdef inline void short_numbers(
    const uint8_t* text, uint64_t ends, Py_ssize_t n, bint over_two_digits, volatile item_t* out
) noexcept nogil:
    """The last four digits of `n` numbers. Converting at all 64 places, which is vectorised,
    and then picking those at `ends` is quicker than converting one by one."""
    cdef uint16_t numbers[64]
    cdef uint8_t joined
    cdef Py_ssize_t i
    if over_two_digits:
        for i in range(64):
            joined = -(<uint8_t>(text[i - 2] >= c"0") & <uint8_t>(text[i - 3] >= c"0"))
            numbers[i] = last_two_digits(text + i) + 100 * (last_two_digits(text + i - 2) & joined)
    else:
        for i in range(64):
            numbers[i] = last_two_digits(text + i)
    # Unless `out` is volatile, compilers gather the group in a vector, which is slower.
    while n > 0:
        n -= UNROLL
        for i in range(UNROLL):
            out[i] = numbers[<uint32_t>lowest_bit(ends | (<uint64_t>1 << 63))]
            ends &= ends - 1
        out += UNROLL


cdef inline uint64_t long_number(const uint8_t* end) noexcept nogil:
    """The number that stops just before `end`, or 0 if it has too many digits."""
    cdef uint64_t number = load_word(end - 8), scale = 100000000
    cdef uint64_t blanks = ~number & 0x1010101010101010ULL  # of plain text, only digits set bit 4
    cdef Py_ssize_t i
    if blanks:
        number &= ~<uint64_t>0 << (highest_bit(blanks) + 3)
    # Neighbouring digits are merged into pairs, fours and eights by three multiplications.
    number = ((number & 0x0F0F0F0F0F0F0F0FULL) * (1 + (10ULL << 8))) >> 8
    number = ((number & 0x00FF00FF00FF00FFULL) * (1 + (100ULL << 16))) >> 16
    number = ((number & 0x0000FFFF0000FFFFULL) * (1 + (10000ULL << 32))) >> 32
    if blanks:
        return number
    for i in range(9, MAX_DIGITS + 2):
        if end[-i] < c"0":
            return number
        number += scale * (end[-i] - c"0")
        scale *= 10
    return 0
