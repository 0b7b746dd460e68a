"""The loops that turn users' data into rows of codes."""

import numpy as np

cimport cython
from cpython.dict cimport PyDict_GetItemWithError
from cpython.long cimport PyLong_AsLong, PyLong_AsLongAndOverflow
from cpython.object cimport PyObject
from libc.stdint cimport int64_t
from libc.string cimport memset

from _fimcore.base.control cimport Control, address_of
from _fimcore.base.types cimport count_t, item_t, offset_t, row_t
from _fimcore.base.workspace cimport Workspace, spend

cdef enum:
    WORK_PER_OBJECT = 30
    FIRST_CAPACITY = 256
    CACHE_SLOTS = 1 << 16  # integers below this skip the dictionary


@cython.final
cdef class BasketEncoder:
    """Numbers the items of Python baskets in the order in which they first appear."""

    cdef Workspace workspace
    cdef dict code_of
    cdef object code_array
    cdef object offset_array
    cdef object cache_array
    cdef item_t* codes
    cdef offset_t* offsets
    cdef item_t* cache  # an integer's code + 1, or 0
    cdef Py_ssize_t n_codes, code_capacity, row_capacity, n_cached
    #: The baskets finished so far, which is the position of the one that caused an error.
    cdef readonly Py_ssize_t n_rows

    def __cinit__(self, Control control not None):
        self.workspace = Workspace(control)
        self.code_of = {}
        # Too small to be worth counting against the budget.
        self.code_capacity = self.row_capacity = FIRST_CAPACITY
        self.code_array = np.empty(FIRST_CAPACITY, np.int32)
        self.offset_array = np.zeros(FIRST_CAPACITY, np.int64)
        self.codes = <item_t*>address_of(self.code_array)
        self.offsets = <offset_t*>address_of(self.offset_array)

    def encode(self, baskets, as_list):
        """(offsets, codes, labels). `as_list` converts a basket that is no list, tuple or set."""
        if type(baskets) is list:
            self.reserve_for(baskets)
        for basket in baskets:
            if type(basket) is list:
                for item in <list>basket:
                    self.add(item)
            elif type(basket) is tuple:
                for item in <tuple>basket:
                    self.add(item)
            else:
                for item in basket if type(basket) in (set, frozenset) else as_list(basket):
                    self.add(item)
            if self.n_rows + 2 > self.row_capacity:
                self.reserve_rows(2 * self.row_capacity)
            self.n_rows += 1
            self.offsets[self.n_rows] = self.n_codes
            spend(self.workspace, WORK_PER_OBJECT)
        return (
            self.offset_array[:self.n_rows + 1], self.code_array[:self.n_codes], list(self.code_of)
        )

    cdef inline int add(self, object item) except -1:
        cdef long number = -1
        cdef int overflow
        cdef item_t code = -1
        if type(item) is int:
            number = PyLong_AsLongAndOverflow(item, &overflow)
            if <size_t>number < <size_t>self.n_cached:
                code = self.cache[number] - 1
        if code < 0:
            code = self.look_up(item)
            if 0 <= number < CACHE_SLOTS and self.n_codes > FIRST_CAPACITY:
                self.remember(number, code)
        if self.n_codes == self.code_capacity:
            self.reserve_codes(2 * self.code_capacity)
        self.codes[self.n_codes] = code
        self.n_codes += 1
        return spend(self.workspace, WORK_PER_OBJECT)

    cdef inline item_t look_up(self, object item) except -1:
        cdef PyObject* known = PyDict_GetItemWithError(self.code_of, item)
        if known:
            return <item_t>PyLong_AsLong(<object>known)
        return self.code_of.setdefault(item, len(self.code_of))

    cdef int remember(self, long number, item_t code) except -1:
        if not self.n_cached:
            self.cache_array = self.workspace.control.zeros(CACHE_SLOTS, np.int32)
            self.cache = <item_t*>address_of(self.cache_array)
            self.n_cached = CACHE_SLOTS
        self.cache[number] = code + 1
        return 0

    cdef int reserve_for(self, list baskets) except -1:
        cdef Py_ssize_t total = 0
        for basket in baskets:
            if type(basket) in (list, tuple, set, frozenset):
                total += len(basket)
        if total > self.code_capacity:
            self.reserve_codes(total)
        if len(baskets) >= self.row_capacity:
            self.reserve_rows(len(baskets) + 1)
        return 0

    cdef int reserve_codes(self, Py_ssize_t capacity) except -1:
        self.code_array = self.workspace.control.grown(self.code_array[:self.n_codes], capacity)
        self.codes, self.code_capacity = <item_t*>address_of(self.code_array), capacity
        return 0

    cdef int reserve_rows(self, Py_ssize_t capacity) except -1:
        filled = self.offset_array[:self.n_rows + 1]
        self.offset_array = self.workspace.control.grown(filled, capacity)
        self.offsets, self.row_capacity = <offset_t*>address_of(self.offset_array), capacity
        return 0


def recode(Control control, offsets, codes, code_of, Py_ssize_t n_labels):
    """Replace each code by `code_of[code]` in place, dropping repeats within a row and what is or
    becomes -1. All arrays are contiguous and valid. Returns (repeats, missing)."""
    cdef Workspace workspace = Workspace(control)
    cdef offset_t* ends = <offset_t*>address_of(offsets) + 1
    cdef item_t* items = <item_t*>address_of(codes)
    cdef const item_t* table = <item_t*>address_of(code_of)
    last_rows = np.empty(n_labels, np.int64)
    cdef int64_t* last_row = <int64_t*>address_of(last_rows)
    cdef Py_ssize_t row, n_rows = len(offsets) - 1
    cdef offset_t i, start = 0, kept = 0, missing = 0
    cdef item_t code
    with nogil:
        memset(last_row, 0xFF, n_labels * sizeof(int64_t))
        for row in range(n_rows):
            for i in range(start, ends[row]):
                code = table[items[i]] if items[i] >= 0 else -1
                if code < 0:
                    missing += 1
                elif last_row[code] != row:
                    last_row[code] = row
                    items[kept] = code
                    kept += 1
            spend(workspace, 4 * (ends[row] - start + 1))
            start = ends[row]
            ends[row] = kept
    return start - kept - missing, missing


def count_items(Control control, offsets, codes, weights, Py_ssize_t n_labels):
    """The weight of the rows that hold each code. All arrays are contiguous and valid."""
    cdef Workspace workspace = Workspace(control)
    result = np.zeros(n_labels, np.int64)
    cdef int64_t* counts = <int64_t*>address_of(result)
    cdef const offset_t* starts = <offset_t*>address_of(offsets)
    cdef const item_t* items = <item_t*>address_of(codes)
    cdef const count_t* weight_of = NULL if weights is None else <count_t*>address_of(weights)
    cdef Py_ssize_t row, n_rows = len(offsets) - 1
    cdef offset_t i
    cdef count_t weight
    with nogil:
        for row in range(n_rows):
            weight = weight_of[row] if weight_of else 1
            for i in range(starts[row], starts[row + 1]):
                counts[items[i]] += weight
            spend(workspace, 2 * (starts[row + 1] - starts[row] + 1))
    return result


def group_by_row(
    Control control, const row_t[::1] rows, const item_t[::1] codes, Py_ssize_t n_rows
):
    """(offsets, codes) from pairs in any order, by a counting sort. Row -1 is left out."""
    cdef Workspace workspace = Workspace(control)
    offsets = control.zeros(n_rows + 2, np.int64)
    cdef offset_t* places = <offset_t*>address_of(offsets) + 1
    cdef Py_ssize_t i
    with nogil:
        for i in range(rows.shape[0]):
            places[rows[i] + 1] += 1
            spend(workspace, 8)
        places[0] = 0
        for i in range(n_rows):
            places[i + 1] += places[i]
    grouped = control.empty(places[n_rows], np.int32)
    cdef item_t* out = <item_t*>address_of(grouped)
    with nogil:
        for i in range(rows.shape[0]):
            if rows[i] >= 0:
                out[places[rows[i]]] = codes[i]
                places[rows[i]] += 1
            spend(workspace, 8)
    return offsets[:n_rows + 1], grouped
