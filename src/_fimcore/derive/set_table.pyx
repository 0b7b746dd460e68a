"""A hash table of itemsets, which numbers them from 0 as they come and keeps a count for each."""

import numpy as np

cimport cython
from libc.stdint cimport INT32_MAX, int32_t, int64_t, uint64_t
from libc.string cimport memcmp, memcpy, memset

from _fimcore.base.control cimport address_of
from _fimcore.base.random cimport next_word
from _fimcore.base.types cimport code_t
from _fimcore.base.workspace cimport mark, release, spend, take

cdef enum:
    SETS_AHEAD = 16  # slots are visited in any order, so each is asked for this long before its use
    SLOT_WORK = 30
    SLOTS_PER_CLEARING = 1 << 10


@cython.final
cdef class SetTable:
    """Tests lower `key_bits` to make the keys of different sets equal."""

    def __cinit__(self, Workspace workspace not None, Py_ssize_t n_items, int key_bits=64):
        cdef Py_ssize_t item
        cdef uint64_t state = 0
        self.control = workspace.control
        self.key_array = self.control.empty(n_items, np.uint64)
        self.item_keys = <uint64_t*>address_of(self.key_array)
        for item in range(n_items):
            self.item_keys[item] = next_word(&state) >> (64 - key_bits)
        self.code_array = np.empty(0, np.int32)
        self.offset_array = np.zeros(1, np.int64)
        self.offsets = <offset_t*>address_of(self.offset_array)
        self.reserve(workspace, 1, 1)

    def add(self, Workspace workspace, const code_t[::1] codes, const offset_t[::1] offsets):
        """The id of each set, whose codes must ascend."""
        cdef Py_ssize_t row, i, size, n = offsets.shape[0] - 1
        cdef uint64_t keys[SETS_AHEAD]
        cdef uint64_t key
        cdef item_t* items
        id_array = self.control.empty(n, np.int32)
        cdef int32_t[::1] ids = id_array
        if self.n_sets == 0:
            self.reserve(workspace, n, codes.shape[0])
        start = mark(workspace)
        with nogil:
            for row in range(-SETS_AHEAD, n):
                if row >= 0:
                    size = offsets[row + 1] - offsets[row]
                    items = <item_t*>take(workspace, size * sizeof(item_t))
                    for i in range(size):
                        items[i] = codes[offsets[row] + i]
                    key = keys[row % SETS_AHEAD]
                    ids[row] = self.intern(workspace, items, size, key).number - 1
                    release(workspace, start)
                    spend(workspace, SLOT_WORK + size)
                if row + SETS_AHEAD < n:
                    key = 0
                    for i in range(offsets[row + SETS_AHEAD], offsets[row + SETS_AHEAD + 1]):
                        key += self.item_keys[codes[i]]
                    keys[(row + SETS_AHEAD) % SETS_AHEAD] = key
                    prefetch_slots(self, key)
        return id_array

    def sets(self):
        """The codes and the offsets of all sets, by id."""
        return self.code_array[:self.offsets[self.n_sets]], self.offset_array[:self.n_sets + 1]

    def set_counts(self, Workspace workspace, const count_t[::1] counts):
        """Give every set its count, by id."""
        cdef size_t at
        with nogil:
            for at in range(self.mask + 1):
                # An empty slot is given one too, since a branch here could not be predicted.
                self.slots[at].count = counts[max(self.slots[at].number - 1, 0)]
                spend(workspace, 4)

    cdef int reserve(self, Workspace workspace, Py_ssize_t n_sets, Py_ssize_t n_codes) except -1:
        """Make room for so many sets and codes in all."""
        cdef size_t at, place, mask
        cdef Slot* slots
        if n_sets >= INT32_MAX:
            raise MemoryError
        if n_codes > self.room_for_codes:
            self.room_for_codes = max(n_codes, 2 * self.room_for_codes)
            self.code_array = self.control.grown(self.code_array, self.room_for_codes)
            self.codes = <item_t*>address_of(self.code_array)
        if n_sets <= self.room_for_sets:
            return 0
        n_slots = 1 << int(n_sets * 3 // 2 + 1).bit_length()
        self.room_for_sets = n_slots * 2 // 3
        self.offset_array = self.control.grown(self.offset_array, self.room_for_sets + 1)
        self.offsets = <offset_t*>address_of(self.offset_array)
        array = self.control.empty(n_slots * sizeof(Slot) // sizeof(int64_t), np.int64)
        slots, mask = <Slot*>address_of(array), n_slots - 1
        # Left to the system, every page would be cleared within the first few look-ups.
        for at in range(0, mask + 1, SLOTS_PER_CLEARING):
            memset(slots + at, 0, min(mask + 1 - at, <size_t>SLOTS_PER_CLEARING) * sizeof(Slot))
            spend(workspace, 8 * SLOTS_PER_CLEARING)
        for at in range(self.mask + 1 if self.slots else 0):
            if self.slots[at].number:
                place = self.slots[at].key & mask
                while slots[place].number:
                    place = (place + 1) & mask
                slots[place] = self.slots[at]
            spend(workspace, SLOT_WORK)
        self.slot_array, self.slots, self.mask = array, slots, mask
        return 0

    cdef Slot* intern(
        self, Workspace workspace, const item_t* items, Py_ssize_t size, uint64_t key
    ) except NULL nogil:
        cdef Slot* slot = &self.slots[key & self.mask]
        cdef offset_t start
        while slot.number:
            if slot.key == key:
                start = self.offsets[slot.number - 1]
                if self.offsets[slot.number] - start == size and not memcmp(
                    &self.codes[start], items, size * sizeof(item_t)
                ):
                    return slot
                self.has_equal_keys = True
            slot = &self.slots[(slot - self.slots + 1) & self.mask]
        start = self.offsets[self.n_sets]
        if self.n_sets == self.room_for_sets or start + size > self.room_for_codes:
            with gil:
                self.reserve(workspace, self.n_sets + 1, start + size)
            return self.intern(workspace, items, size, key)
        memcpy(&self.codes[start], items, size * sizeof(item_t))
        self.n_sets += 1
        self.offsets[self.n_sets] = start + size
        slot[0] = Slot(key, <int32_t>self.n_sets, UNKNOWN)
        return slot
