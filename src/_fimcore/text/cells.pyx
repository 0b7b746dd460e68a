"""Cuts lines into cells as `csv.reader` does, but without making a Python object of any."""

import numpy as np

from libc.stdint cimport INT32_MAX, int32_t, uint8_t, uint64_t
from libc.string cimport memcpy

from _fimcore.base.control cimport address_of
from _fimcore.base.platform cimport lowest_bit
from _fimcore.base.workspace cimport Workspace, spend
from _fimcore.text.words cimport load_word

cdef enum:
    WORD = 8  # text is read and written in words, so both buffers have this much to spare
    CELL_WORK = 10


cdef struct Cursor:
    const uint8_t* source
    uint8_t* target


cdef inline uint64_t first_match(uint64_t word, uint8_t byte) noexcept nogil:
    """The lowest bit set, if any, is in the first byte of `word` that equals `byte`."""
    word ^= 0x0101010101010101ULL * byte
    return (word - 0x0101010101010101ULL) & ~word & 0x8080808080808080ULL


cdef inline void copy_until(Cursor* at, uint8_t byte) noexcept nogil:
    """Or until the end of the line."""
    cdef uint64_t word, found = 0
    cdef size_t length
    while not found:
        word = load_word(at.source)
        memcpy(at.target, &word, WORD)
        found = first_match(word, byte) | first_match(word, c"\n")
        length = lowest_bit(found) >> 3 if found else WORD
        at.source += length
        at.target += length


cdef inline bint copy_cell(Cursor* at, uint8_t separator, uint8_t quote) noexcept nogil:
    """Without the spaces before it, and without its quotes. False if one stays open."""
    while at.source[0] == c" ":
        at.source += 1
    while at.source[0] == quote:
        at.source += 1
        copy_until(at, quote)
        if at.source[0] != quote:
            return False
        at.source += 1
        at.target[0] = quote
        at.target += at.source[0] == quote  # a doubled quote stands for one
    if at.source[0] != separator and at.source[0] != c"\n":
        copy_until(at, separator)
    return True


cdef int32_t count(const uint8_t* text, int32_t size, uint8_t byte) noexcept nogil:
    cdef int32_t i, n = 0
    for i in range(size):
        n += text[i] == byte
    return n


def split_lines(Workspace workspace not None, bytes text not None, char separator, char quote):
    """The cells of the whole lines end to end, their bounds, and how many each line has.

    None if a cell goes on over the end of a line, or the text is too long. An empty line has no
    cell.
    """
    if len(text) >= INT32_MAX:
        return None
    cdef int32_t line, first, n_lines, n_separators, n_cells = 0, size = len(text)
    padded = text + bytes(WORD)
    cell_array = workspace.control.empty(len(padded), np.uint8)
    cdef uint8_t* cells = <uint8_t*>address_of(cell_array)
    cdef Cursor at = Cursor(padded, cells)
    with nogil:
        n_lines, n_separators = count(at.source, size, c"\n"), count(at.source, size, separator)
    width_array = workspace.control.empty(n_lines, np.int32)
    bound_array = workspace.control.empty(n_lines + n_separators + 1, np.int32)
    cdef int32_t* widths = <int32_t*>address_of(width_array)
    cdef int32_t* bounds = <int32_t*>address_of(bound_array)
    bounds[0] = 0
    with nogil:
        for line in range(n_lines):
            first = n_cells
            while n_cells > first or at.source[0] != c"\n":
                if not copy_cell(&at, separator, quote):
                    with gil:
                        return None
                n_cells += 1
                bounds[n_cells] = at.target - cells
                if at.source[0] == c"\n":
                    break
                at.source += 1
            at.source += 1
            widths[line] = n_cells - first
            spend(workspace, CELL_WORK + bounds[n_cells] - bounds[first] + n_cells - first)
    return cell_array, bound_array[:n_cells + 1], width_array
