"""From the user's rows to what miners read: frequent items only, as ranks, ascending in a row.

Given `start` and `stop`, a function handles those rows, so that blocks can go to different threads.
`ranks` maps an item's code to its rank, or to -1 if it is dropped. Rows with fewer than two items
left are dropped too: the counts of single items are known.
"""

import numpy as np

from libc.stdint cimport int64_t

from _fimcore.base.control cimport Control, address_of
from _fimcore.base.platform cimport lowest_bit
from _fimcore.base.sorting cimport sort
from _fimcore.base.types cimport count_t, item_t, offset_t, word_t
from _fimcore.base.workspace cimport Workspace, spend, take_zeros
from _fimcore.simd.kernels cimport MAX_COMPARED, SORT_LANES, Kernels, active_kernels, column_words

cdef enum:
    # A bit map sorts a long row, unless there are more than this many words for each item.
    MAX_WORDS_PER_ITEM = 16


cdef inline void sort_by_bits(const item_t* row, Py_ssize_t n, word_t* bits, Py_ssize_t n_words,
                              item_t* out) noexcept nogil:
    cdef Py_ssize_t i
    cdef word_t word
    for i in range(n):
        bits[row[i] >> 6] |= <word_t>1 << (row[i] & 63)
    for i in range(n_words):
        word, bits[i] = bits[i], 0
        while word:
            out[0] = 64 * i + lowest_bit(word)
            out += 1
            word &= word - 1


def measure_rows(Control control, data, const item_t[::1] ranks, Py_ssize_t start, Py_ssize_t stop):
    """How many rows and how many items `write_rows` will write."""
    cdef const offset_t[::1] offsets = data.offsets
    cdef const item_t[::1] codes = data.codes
    cdef Workspace workspace = Workspace(control)
    cdef int64_t n_rows = 0, n_items = 0, n
    cdef Py_ssize_t row, i
    with nogil:
        for row in range(start, stop):
            n = 0
            for i in range(offsets[row], offsets[row + 1]):
                n += ranks[codes[i]] >= 0
            n_rows += n > 1
            n_items += n if n > 1 else 0
            spend(workspace, 4 + offsets[row + 1] - offsets[row])
    return n_rows, n_items


def write_rows(Control control, data, const item_t[::1] ranks, Py_ssize_t start, Py_ssize_t stop,
               rows, Py_ssize_t kept, offset_t end):
    """Write into `rows` from row `kept` and item `end` on."""
    cdef const offset_t[::1] offsets = data.offsets
    cdef const item_t[::1] codes = data.codes
    cdef const count_t[::1] weights = data.weights
    cdef offset_t[::1] new_offsets = rows.offsets
    cdef count_t[::1] new_weights = rows.weights
    cdef item_t* items = <item_t*>address_of(rows.items)
    cdef Py_ssize_t n_words = rows.n_items // 64 + 1, row, i, n
    cdef bint weighted = data.weights is not None
    cdef Workspace workspace = Workspace(control)
    cdef const Kernels* kernels = active_kernels()
    cdef item_t rank
    cdef size_t room = rows.n_items + SORT_LANES
    cdef item_t* unsorted = <item_t*>take_zeros(workspace, room * sizeof(item_t))
    cdef word_t* bits = <word_t*>take_zeros(workspace, n_words * sizeof(word_t))
    with nogil:
        for row in range(start, stop):
            n = 0
            for i in range(offsets[row], offsets[row + 1]):
                rank = unsorted[n] = ranks[codes[i]]
                n += rank >= 0
            spend(workspace, 4 + 4 * (offsets[row + 1] - offsets[row]))
            if n < 2:
                continue
            if n <= MAX_COMPARED and n * n < 64 * (n + n_words):
                kernels.sort_short(unsorted, n, items + end)
            elif n_words <= MAX_WORDS_PER_ITEM * n:
                sort_by_bits(unsorted, n, bits, n_words, items + end)
            else:
                for i in range(n):
                    items[end + i] = unsorted[i]
                sort(items + end, n)
            if weighted:
                new_weights[kept] = weights[row]
            end += n
            kept += 1
            new_offsets[kept] = end


def column_length(size_t n_rows):
    """The words of a bit column, padded as the kernels need it."""
    return column_words(n_rows)


def write_columns(Control control, data, const item_t[::1] data_codes, Py_ssize_t start,
                  Py_ssize_t stop, word_t[:, ::1] columns):
    """Give `columns[rank]` a bit for every row, dropping none. `start` is a multiple of 64."""
    cdef const offset_t[::1] offsets = data.offsets
    cdef const item_t[::1] codes = data.codes
    cdef Workspace workspace = Workspace(control)
    cdef word_t* by_code = <word_t*>take_zeros(workspace, len(data.labels) * sizeof(word_t))
    cdef Py_ssize_t first, last, row, i, rank
    cdef word_t bit
    with nogil:
        for first in range(start, stop, 64):
            last = min(first + 64, stop)
            for row in range(first, last):
                bit = <word_t>1 << (row & 63)
                for i in range(offsets[row], offsets[row + 1]):
                    by_code[codes[i]] |= bit
            for rank in range(columns.shape[0]):
                columns[rank, first >> 6] = by_code[data_codes[rank]]
                by_code[data_codes[rank]] = 0
            spend(workspace, offsets[last] - offsets[first] + 2 * columns.shape[0])


def rows_holding(Control control, data, const item_t[::1] ranks, int n_wanted):
    """A mask of the rows that hold all the `n_wanted` items that have a rank."""
    cdef const offset_t[::1] offsets = data.offsets
    cdef const item_t[::1] codes = data.codes
    cdef Workspace workspace = Workspace(control)
    cdef Py_ssize_t row, i
    cdef int n
    mask = control.empty(len(data), np.bool_)
    cdef char* holds = <char*>address_of(mask)
    with nogil:
        for row in range(offsets.shape[0] - 1):
            n = 0
            for i in range(offsets[row], offsets[row + 1]):
                n += ranks[codes[i]] >= 0
            holds[row] = n == n_wanted
            spend(workspace, 4 + offsets[row + 1] - offsets[row])
    return mask


def recode(Control control, rows, const item_t[::1] code_of, const item_t[::1] added,
           const item_t[::1] owners):
    """New offsets and codes for `rows.codes`, with -1 dropped and `added` put in every row.

    If each row has one of `owners`, that is added too, and `code_of` has three entries for each
    rank: for when it is before the owner, is the owner, and is after it.
    """
    cdef const offset_t[::1] offsets = rows.offsets
    cdef const item_t* codes = <item_t*>address_of(rows.codes)
    cdef bint owned = owners is not None
    cdef Py_ssize_t row, i, n = 0, n_rows = offsets.shape[0] - 1, stride = 3 if owned else 1
    cdef item_t owner
    offset_array = control.zeros(n_rows + 1, np.int64)
    code_array = control.empty(offsets[n_rows] + n_rows * (len(added) + owned) + 1, np.int32)
    cdef offset_t[::1] new_offsets = offset_array
    cdef item_t[::1] new_codes = code_array
    cdef Workspace workspace = Workspace(control)
    with nogil:
        for row in range(n_rows):
            owner = owners[row] if owned else code_of.shape[0]
            for i in range(offsets[row], offsets[row + 1]):
                new_codes[n] = code_of[stride * codes[i] + 2 * (codes[i] > owner)]
                n += new_codes[n] >= 0
            if owned:
                new_codes[n] = code_of[3 * owner + 1]
                n += 1
            for i in range(added.shape[0]):
                new_codes[n + i] = added[i]
            n += added.shape[0]
            new_offsets[row + 1] = n
            spend(workspace, 4 + added.shape[0] + offsets[row + 1] - offsets[row])
    return offset_array, code_array[:n]
