"""A hash table of byte strings, which numbers them from 0 in the order of first appearance."""

import numpy as np

cimport cython
from libc.stdint cimport INT32_MAX, int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy

from _fimcore.base.control cimport Control, address_of
from _fimcore.base.platform cimport prefetch
from _fimcore.base.random cimport scrambled
from _fimcore.base.types cimport offset_t
from _fimcore.base.workspace cimport Workspace, spend
from _fimcore.text.words cimport load_word

ctypedef fused bound_t:
    int32_t
    int64_t

cdef enum:
    WORD = 8
    BATCH = 32  # slots are visited in any order, so this many are asked for before any is used
    FIRST_SLOTS = 1 << 10
    # A table that fits the cache is kept emptier, since each collision is a mispredicted branch.
    CACHED_SLOTS = 1 << 14
    SLOT_WORK = 20


cdef struct Slot:
    uint64_t key
    int32_t number   # the code plus 1, or 0 in an empty slot
    uint32_t length  # its low bits


cdef inline uint64_t key_of(const uint8_t* text, size_t length, size_t readable) noexcept nogil:
    """Texts of one length, up to a word, have the same key only if they are equal."""
    cdef uint64_t key = 0
    cdef size_t at = 0
    if length >= WORD:
        while at < length - WORD:
            key = scrambled(key + load_word(text + at))
            at += WORD
        key += load_word(text + length - WORD)
    elif readable >= WORD:
        key = load_word(text) & ~(~<uint64_t>0 << 8 * length)
    else:
        for at in range(length):
            key |= <uint64_t>text[at] << 8 * at
    return scrambled(key)


cdef inline bint equal(const uint8_t* a, const uint8_t* b, size_t length) noexcept nogil:
    """For texts with the same key, which settles their last word if all else is equal."""
    cdef size_t at = 0
    while at + WORD < length and load_word(a + at) == load_word(b + at):
        at += WORD
    return at + WORD >= length


@cython.final
cdef class Vocabulary:
    cdef Control control
    cdef Workspace workspace
    cdef Py_ssize_t n_texts, room_for_texts, room_for_bytes
    cdef Slot* slots
    cdef size_t mask
    cdef uint8_t* bytes
    cdef offset_t* offsets
    cdef object slot_array, byte_array, offset_array

    def __cinit__(self, Control control not None):
        self.control, self.workspace = control, Workspace(control)
        self.byte_array, self.offset_array = np.empty(0, np.uint8), np.zeros(1, np.int64)
        self.grow_bytes(BATCH * WORD)
        self.grow_slots(FIRST_SLOTS)

    def add(
        self, const uint8_t[::1] text, const bound_t[:] starts, const bound_t[:] stops,
        int32_t[::1] codes,
    ):
        """Set `codes[i]` to the code of `text[starts[i]:stops[i]]`, which must lie within it."""
        cdef const uint8_t* first = &text[0] if text.shape[0] else <const uint8_t*>b""
        cdef Py_ssize_t i, start, stop = 0, n_bytes
        cdef uint64_t keys[BATCH]
        with nogil:
            while stop < codes.shape[0]:
                start, stop, n_bytes = stop, min(stop + BATCH, codes.shape[0]), 0
                for i in range(start, stop):
                    keys[i - start] = key_of(
                        first + starts[i], stops[i] - starts[i], text.shape[0] - starts[i]
                    )
                    prefetch(&self.slots[keys[i - start] & self.mask])
                    n_bytes += stops[i] - starts[i]
                self.make_room(n_bytes)
                for i in range(start, stop):
                    codes[i] = self.intern(first + starts[i], stops[i] - starts[i], keys[i - start])
                spend(self.workspace, BATCH * SLOT_WORK + n_bytes)

    def contents(self):
        """The bytes and the offsets of all texts, by code."""
        return self.byte_array[:self.offsets[self.n_texts]], self.offset_array[:self.n_texts + 1]

    def texts(self):
        cdef Py_ssize_t code
        return [
            (<char*>self.bytes)[self.offsets[code]:self.offsets[code + 1]].decode()
            for code in range(self.n_texts)
        ]

    cdef inline int32_t intern(self, const uint8_t* text, size_t size, uint64_t key) noexcept nogil:
        cdef size_t at = key & self.mask
        cdef const offset_t* bounds
        while self.slots[at].number:
            if self.slots[at].key == key and self.slots[at].length == <uint32_t>size:
                bounds = self.offsets + self.slots[at].number - 1
                if size <= WORD or (
                    <size_t>(bounds[1] - bounds[0]) == size
                    and equal(self.bytes + bounds[0], text, size)
                ):
                    return self.slots[at].number - 1
            at = (at + 1) & self.mask
        if size:
            memcpy(self.bytes + self.offsets[self.n_texts], text, size)
        self.n_texts += 1
        self.offsets[self.n_texts] = self.offsets[self.n_texts - 1] + size
        self.slots[at] = Slot(key, <int32_t>self.n_texts, <uint32_t>size)
        return <int32_t>self.n_texts - 1

    cdef inline int make_room(self, Py_ssize_t n_bytes) except -1 nogil:
        """For a batch of texts with so many bytes."""
        if self.offsets[self.n_texts] + n_bytes > self.room_for_bytes:
            with gil:
                self.grow_bytes(self.offsets[self.n_texts] + n_bytes)
        if self.n_texts + BATCH > self.room_for_texts:
            with gil:
                self.grow_slots((4 if self.mask < CACHED_SLOTS else 2) * (self.mask + 1))
        return 0

    cdef int grow_bytes(self, Py_ssize_t n_bytes) except -1:
        self.byte_array = self.control.grown(self.byte_array, n_bytes)
        self.bytes = <uint8_t*>address_of(self.byte_array)
        self.room_for_bytes = len(self.byte_array)
        return 0

    cdef int grow_slots(self, size_t n_slots) except -1:
        cdef size_t at, place
        cdef size_t room = n_slots // (8 if n_slots <= CACHED_SLOTS else 2)
        if room > INT32_MAX:
            raise MemoryError("too many different values")
        self.offset_array = self.control.grown(self.offset_array, room + 1)
        self.offsets = <offset_t*>address_of(self.offset_array)
        array = self.control.zeros(n_slots * sizeof(Slot), np.uint8)
        cdef Slot* slots = <Slot*>address_of(array)
        with nogil:
            for at in range(self.mask + 1 if self.slots else 0):
                if self.slots[at].number:
                    place = self.slots[at].key & (n_slots - 1)
                    while slots[place].number:
                        place = (place + 1) & (n_slots - 1)
                    slots[place] = self.slots[at]
                spend(self.workspace, SLOT_WORK)
        self.slot_array, self.slots = array, slots
        self.mask, self.room_for_texts = n_slots - 1, room
        return 0
