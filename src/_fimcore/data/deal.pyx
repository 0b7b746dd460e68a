"""Deals rows out to groups: by the items that they hold, or by a hash of their ids."""

import numpy as np

from libc.stdint cimport int32_t, uint8_t, uint32_t, uint64_t

from _fimcore.base.control cimport Control
from _fimcore.base.random cimport scrambled
from _fimcore.base.types cimport count_t, item_t, offset_t
from _fimcore.base.workspace cimport Workspace, spend, take, take_zeros


cdef struct Card:
    item_t code
    int group


def deal(Control control, data, const item_t[::1] new_codes, const item_t[::1] groups,
         int n_groups, bint whole_rows):
    """Copy the rows of `data` once for each group that they touch, ordered by group.

    `new_codes` and `groups` are by code. An item whose group is -1 is dropped; one whose group is
    `n_groups` goes along but has no rows of its own. Unless `whole_rows`, a group's copy lacks the
    items of later groups. Returns each group's first row, and offsets, codes and weights.
    """
    cdef const offset_t[::1] offsets = data.offsets
    cdef const item_t[::1] codes = data.codes
    cdef const count_t[::1] weights = data.weights
    cdef bint weighted = data.weights is not None, writing
    cdef Workspace workspace = Workspace(control)
    cdef Card* cards = <Card*>take(workspace, (new_codes.shape[0] + 1) * sizeof(Card))
    cdef int* touched = <int*>take(workspace, (n_groups + 1) * sizeof(int))
    cdef char* seen = <char*>take_zeros(workspace, n_groups + 1)
    next_rows, next_items = np.zeros((2, n_groups + 1), np.int64)
    cdef offset_t[::1] next_row = next_rows, next_item = next_items, new_offsets
    cdef item_t[::1] dealt
    cdef count_t[::1] new_weights
    cdef Py_ssize_t row, i, k, n, n_touched, end
    cdef int group, last
    cdef item_t code
    seen[n_groups] = True
    for writing in (False, True):
        if writing:
            for sizes in (next_rows, next_items):
                sizes[:] = sizes.cumsum() - sizes
            first_rows = next_rows.copy()
            new_offsets = offset_array = control.zeros(next_row[n_groups] + 1, np.int64)
            dealt = code_array = control.empty(next_item[n_groups], np.int32)
            new_weights = weight_array = control.empty(next_row[n_groups] * weighted, np.int32)
        with nogil:
            for row in range(offsets.shape[0] - 1):
                n = n_touched = 0
                for i in range(offsets[row], offsets[row + 1]):
                    code = codes[i]
                    cards[n] = Card(new_codes[code], groups[code])
                    n += groups[code] >= 0
                for i in range(n):
                    group = touched[n_touched] = cards[i].group
                    n_touched += not seen[group]
                    seen[group] = True
                for k in range(n_touched):
                    group = touched[k]
                    seen[group] = False
                    last, end = n_groups if whole_rows else group, next_item[group]
                    if writing:
                        for i in range(n):
                            if cards[i].group <= last:
                                dealt[end] = cards[i].code
                                end += 1
                        new_offsets[next_row[group] + 1] = end
                        if weighted:
                            new_weights[next_row[group]] = weights[row]
                    else:
                        for i in range(n):
                            end += cards[i].group <= last
                    next_item[group] = end
                    next_row[group] += 1
                    spend(workspace, 4 + 2 * n)
                spend(workspace, 4 + offsets[row + 1] - offsets[row])
    return first_rows, offset_array, code_array, weight_array if weighted else None


def buckets_of(const offset_t[::1] offsets, const uint8_t[::1] text, uint32_t n_buckets):
    """A bucket for each string of bytes, by its hash."""
    bucket_array = np.empty(offsets.shape[0] - 1, np.int32)
    cdef int32_t[::1] buckets = bucket_array
    cdef Py_ssize_t row, i
    cdef uint64_t key
    with nogil:
        for row in range(buckets.shape[0]):
            key = 0
            for i in range(offsets[row], offsets[row + 1]):
                key = key * 257 + text[i]
            buckets[row] = (scrambled(key) >> 32) * n_buckets >> 32
    return bucket_array
