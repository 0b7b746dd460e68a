from libc.stdint cimport int64_t, uint64_t


cdef inline uint64_t next_word(uint64_t* state) noexcept nogil:
    """SplitMix64."""
    state[0] += 0x9E3779B97F4A7C15ULL
    cdef uint64_t word = (state[0] ^ (state[0] >> 30)) * 0xBF58476D1CE4E5B9ULL
    word = (word ^ (word >> 27)) * 0x94D049BB133111EBULL
    return word ^ (word >> 31)


cdef inline int64_t below(uint64_t* state, int64_t bound) noexcept nogil:
    """Uniform, for a bound under 2**32."""
    return <int64_t>(((next_word(state) >> 32) * <uint64_t>bound) >> 32)


cdef inline uint64_t scrambled(uint64_t value) noexcept nogil:
    """A hash, every bit of which depends on all of `value`. No two values have the same."""
    return next_word(&value)
