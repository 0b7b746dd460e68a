# Looking at many bytes of text at once.

from libc.stdint cimport uint8_t, uint64_t


cdef extern from "bytes.h" nogil:
    uint64_t load_word "fim_load_word"(const uint8_t* text) noexcept
    uint64_t bytes_between "fim_bytes_between"(
        const uint8_t* text, uint8_t low, uint8_t high
    ) noexcept
