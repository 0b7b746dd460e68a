"""Turns the columns of a result into lines of text."""

import numpy as np

cimport cython
from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.string cimport memcpy

from _fimcore.base.control cimport address_of
from _fimcore.base.types cimport offset_t
from _fimcore.base.workspace cimport Workspace, spend, take_zeros

cdef enum:
    # A copy of a fixed size needs no branch, so short tokens are copied with what follows them,
    # and every buffer has this much to spare.
    SHORT_COPY = 32
    MAX_DIGITS = 20


@cython.final
cdef class Tokens:
    """Code i reads `text[starts[i]:starts[i + 1]]`, which ends with what stands between two."""

    cdef bytes text
    cdef object starts
    cdef Py_ssize_t separator_size

    def __cinit__(self, bytes text not None, starts, Py_ssize_t separator_size):
        self.text, self.starts = text + bytes(SHORT_COPY), np.ascontiguousarray(starts, np.int64)
        self.separator_size = separator_size


cdef struct Field:
    const char* prefix
    Py_ssize_t prefix_size
    const uint64_t* numbers  # NULL for a field of tokens
    const int32_t* codes
    const offset_t* offsets  # NULL if each row has one code
    const char* text
    const int64_t* starts
    Py_ssize_t separator_size


def format_lines(Workspace workspace, Py_ssize_t n_rows, list fields, bytes ending):
    """One line a row, as an array of bytes: each field after its prefix, then `ending`.

    A field is `(prefix, uint64 numbers)` or `(prefix, int32 codes, offsets or None, Tokens)`.
    """
    cdef Py_ssize_t i, row, n_fields = len(fields), ending_size = len(ending)
    cdef Field* layout = <Field*>take_zeros(workspace, n_fields * sizeof(Field))
    cdef int64_t bound = n_rows * ending_size + SHORT_COPY
    prefixes = [field[0] + bytes(SHORT_COPY) for field in fields]
    for i in range(n_fields):
        layout[i].prefix = prefixes[i]
        layout[i].prefix_size = len(fields[i][0])
        point_at(&layout[i], fields[i])
    with nogil:
        for i in range(n_fields):
            bound += size_bound(&layout[i], n_rows)

    ending += bytes(SHORT_COPY)
    cdef const char* ending_text = ending
    lines = workspace.control.empty(bound, np.uint8)
    cdef char* start = <char*>address_of(lines)
    cdef char* end = start
    with nogil:
        for row in range(n_rows):
            for i in range(n_fields):
                end = put(end, layout[i].prefix, layout[i].prefix_size)
                if layout[i].numbers:
                    end = put_number(end, layout[i].numbers[row])
                elif not layout[i].offsets:
                    end = put_token(end, &layout[i], layout[i].codes[row])
                else:
                    end = put_tokens(end, &layout[i], row)
            end = put(end, ending_text, ending_size)
        spend(workspace, end - start)
    return lines[:end - start]


cdef int point_at(Field* field, tuple source) except -1:
    if len(source) == 2:
        field.numbers = <const uint64_t*>address_of(source[1])
        return 0
    cdef Tokens tokens = source[3]
    field.codes = <const int32_t*>address_of(source[1])
    if source[2] is not None:
        field.offsets = <const offset_t*>address_of(source[2])
    field.text = tokens.text
    field.starts = <const int64_t*>address_of(tokens.starts)
    field.separator_size = tokens.separator_size
    return 0


cdef int64_t size_bound(const Field* field, Py_ssize_t n_rows) noexcept nogil:
    cdef int64_t size = n_rows * field.prefix_size
    cdef offset_t at, first = 0, stop = n_rows
    if field.numbers:
        return size + n_rows * MAX_DIGITS
    if field.offsets:
        first, stop = field.offsets[0], field.offsets[n_rows]
    for at in range(first, stop):
        size += field.starts[field.codes[at] + 1] - field.starts[field.codes[at]]
    return size


cdef inline char* put(char* end, const char* text, Py_ssize_t size) noexcept nogil:
    if size <= SHORT_COPY:
        memcpy(end, text, SHORT_COPY)
    else:
        memcpy(end, text, size)
    return end + size


cdef inline char* put_token(char* end, const Field* field, int32_t code) noexcept nogil:
    return put(end, field.text + field.starts[code], field.starts[code + 1] - field.starts[code])


cdef inline char* put_tokens(char* end, const Field* shared, Py_ssize_t row) noexcept nogil:
    cdef Field field = shared[0]  # a copy, which the compiler knows that no text overwrites
    cdef offset_t at, first = field.offsets[row], stop = field.offsets[row + 1]
    for at in range(first, stop):
        end = put_token(end, &field, field.codes[at])
    return end - field.separator_size if stop > first else end


cdef inline char* put_number(char* end, uint64_t number) noexcept nogil:
    cdef uint64_t rest = number
    cdef char* digit
    end += 1
    while rest >= 10:
        rest //= 10
        end += 1
    digit = end
    while True:
        digit -= 1
        digit[0] = <char>(c'0' + number % 10)
        number //= 10
        if number == 0:
            return end
