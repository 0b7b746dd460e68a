"""Loops over a column of itemsets, in which row i is `codes[offsets[i]:offsets[i + 1]]`."""

import numpy as np

from cpython.object cimport Py_TYPE, PyTypeObject
from cpython.ref cimport Py_INCREF
from cpython.tuple cimport PyTuple_New, PyTuple_SET_ITEM
from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.string cimport memcpy

from _fimcore.base.control cimport address_of
from _fimcore.base.platform cimport prefetch
from _fimcore.base.types cimport code_t, offset_t
from _fimcore.base.workspace cimport Workspace, spend

cdef extern from "Python.h":
    bint PyType_IS_GC(PyTypeObject* kind)
    bint PyObject_GC_IsTracked(object container)
    void PyObject_GC_UnTrack(void* container)

ctypedef fused position_t:
    int32_t
    int64_t

cdef enum:
    ROWS_AHEAD = 16  # rows are visited in any order, so each is asked for this long before its use
    ROW_WORK = 20


def take_rows(
    Workspace workspace, codes, const offset_t[::1] offsets, const position_t[::1] rows
):
    """The codes and the offsets of these rows, whose numbers must be valid and from 0."""
    cdef Py_ssize_t i, n = rows.shape[0], width = codes.itemsize
    offset_array = workspace.control.empty(n + 1, np.int64)
    cdef offset_t* ends = <offset_t*>address_of(offset_array)
    ends[0] = 0
    with nogil:
        for i in range(n):
            prefetch(&offsets[rows[min(i + ROWS_AHEAD, n - 1)]])
            ends[i + 1] = ends[i] + offsets[rows[i] + 1] - offsets[rows[i]]
            spend(workspace, ROW_WORK)
    code_array = workspace.control.empty(ends[n], codes.dtype)
    cdef const char* source = <char*>address_of(codes)
    cdef char* target = <char*>address_of(code_array)
    cdef size_t size
    with nogil:
        for i in range(n):
            prefetch(&offsets[rows[min(i + 2 * ROWS_AHEAD, n - 1)]])
            prefetch(source + offsets[rows[min(i + ROWS_AHEAD, n - 1)]] * width)
            size = (ends[i + 1] - ends[i]) * width
            if size:
                memcpy(target + ends[i] * width, source + offsets[rows[i]] * width, size)
            spend(workspace, ROW_WORK + size)
    return code_array, offset_array


def merge_rows(
    Workspace workspace,
    const code_t[::1] first,
    const offset_t[::1] first_offsets,
    const code_t[::1] second,
    const offset_t[::1] second_offsets,
    code_t[::1] merged,
):
    """Fill `merged` with the codes of each row in both columns, which ascend if theirs do."""
    cdef Py_ssize_t row
    cdef offset_t i = 0, j = 0
    with nogil:
        for row in range(1, first_offsets.shape[0]):
            while i < first_offsets[row] or j < second_offsets[row]:
                if j == second_offsets[row] or (i < first_offsets[row] and first[i] < second[j]):
                    merged[i + j] = first[i]
                    i += 1
                else:
                    merged[i + j] = second[j]
                    j += 1
                spend(workspace, 4)


def count_marked(
    Workspace workspace,
    const code_t[::1] codes,
    const offset_t[::1] offsets,
    const uint8_t[::1] marked,
    int32_t[::1] totals,
):
    """Add to each row's total the number of its codes that are marked with 1."""
    cdef Py_ssize_t row
    cdef offset_t at
    cdef int32_t found
    with nogil:
        for row in range(totals.shape[0]):
            found = 0
            for at in range(offsets[row], offsets[row + 1]):
                found += marked[codes[at]]
            totals[row] += found
            spend(workspace, ROW_WORK + offsets[row + 1] - offsets[row])


def decode(
    Workspace workspace,
    const code_t[::1] codes,
    const int64_t[:, ::1] labels,
    int64_t[:, ::1] decoded,
):
    """`labels[codes]` for labels of one or two words, without NumPy's wide copy of the codes."""
    cdef Py_ssize_t at
    with nogil:
        if labels.shape[1] == 1:
            for at in range(codes.shape[0]):
                decoded[at, 0] = labels[codes[at], 0]
        else:
            for at in range(codes.shape[0]):
                memcpy(&decoded[at, 0], &labels[codes[at], 0], 2 * sizeof(int64_t))
        spend(workspace, codes.shape[0])


def tuples(
    const code_t[::1] codes,
    const offset_t[::1] offsets,
    tuple labels not None,
    const int64_t[::1] counts=None,
):
    """Each row as a tuple of labels, or as a pair of that and its count.

    Tuples of plain values can be in no cycle. They are hidden from the garbage collector, which
    would otherwise take ten times as long as making them.
    """
    cdef bint plain
    cdef Py_ssize_t row, i, size
    cdef list rows = []
    for row in range(offsets.shape[0] - 1):
        size = offsets[row + 1] - offsets[row]
        items, plain = PyTuple_New(size), True
        for i in range(size):
            label = labels[codes[offsets[row] + i]]
            plain &= not PyType_IS_GC(Py_TYPE(label))
            Py_INCREF(label)
            PyTuple_SET_ITEM(items, i, label)
        if plain:
            PyObject_GC_UnTrack(<void*>items)
        if counts is not None:
            items = (items, counts[row])
            if plain:
                PyObject_GC_UnTrack(<void*>items)
        rows.append(items)
    return rows


def frozensets(list rows not None):
    """The rows that `tuples` gave as frozensets, hidden from the garbage collector if they were."""
    cdef list sets = []
    for row in rows:
        items = frozenset(row)
        if len(row) and not PyObject_GC_IsTracked(row):
            PyObject_GC_UnTrack(<void*>items)
        sets.append(items)
    return sets
