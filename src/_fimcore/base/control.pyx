"""What the threads of one call share: the memory budget and the flag that stops them."""

import math
import weakref

import numpy as np

from cpython.buffer cimport PyBUF_C_CONTIGUOUS, PyBuffer_Release, PyObject_GetBuffer
from cpython.exc cimport PyErr_CheckSignals

from _fimcore.base.platform cimport load_flag, store_flag

cdef enum:
    VALUES_PER_COPY = 1 << 20  # a few milliseconds, even into fresh memory


class Stopped(Exception):
    """Unwinds a worker once another thread has ended the call."""


cdef class Ledger:
    """Bytes in use. Apart from `Control`, so that a result does not keep its call alive."""

    cdef readonly object used
    cdef readonly object peak

    def __cinit__(self):
        self.used = self.peak = 0

    def add(self, size):
        self.used += size
        self.peak = max(self.peak, self.used)


# The weak reference, ledger and size of each living array, by the id of the reference.
cdef dict loans = {}


cdef give_back(reference):
    """Compiled, unlike `weakref.finalize`: Python code that ran here could take a pending Ctrl-C,
    and an exception in a callback is lost."""
    _, ledger, size = loans.pop(id(reference))
    ledger.add(-size)


cdef class Control:
    """Counts every byte that a call allocates, because an overcommitting kernel raises nothing.

    A subclass sets the policy by overriding `extend_allowance` and `poll`.
    """

    def __cinit__(self, *args, **kwargs):
        self.ledger = Ledger()
        self.allowance = 0

    def extend_allowance(self, needed):
        """Raise `allowance` to at least `needed` bytes, or raise an exception."""
        self.allowance = needed

    def poll(self):
        """Called every few milliseconds of native work. May raise to end the call."""

    @property
    def used_bytes(self):
        return self.ledger.used

    @property
    def peak_bytes(self):
        return self.ledger.peak

    @property
    def stopped(self):
        return bool(load_flag(&self.stop_flag))

    def stop(self):
        store_flag(&self.stop_flag, 1)

    def set_hungry(self, bint hungry):
        """Say whether a thread is idle, so that the busy ones hand back part of their work."""
        store_flag(&self.hungry_flag, hungry)

    def require(self, size):
        """Raise unless `size` more bytes would fit the budget."""
        # Another thread may allocate while the allowance is being extended.
        while self.ledger.used + size > self.allowance:
            self.extend_allowance(self.ledger.used + size)

    def empty(self, shape, dtype):
        """An uninitialised array that counts against the budget for as long as it lives."""
        return self.allocate(np.empty, shape, dtype)

    def zeros(self, shape, dtype):
        """As `empty`, filled with zeros."""
        return self.allocate(np.zeros, shape, dtype)

    def grown(self, array, length):
        """A copy of `array` with room for `length` entries or more. It at least doubles."""
        longer = self.empty(max(length, 2 * len(array)), array.dtype)
        for start in range(0, len(array), VALUES_PER_COPY):
            if start:
                PyErr_CheckSignals()
                self.poll()
            part = array[start:start + VALUES_PER_COPY]
            longer[start:start + len(part)] = part
        return longer

    cdef object allocate(self, object make, object shape, object dtype):
        length = math.prod(map(int, shape)) if isinstance(shape, tuple) else int(shape)
        size = length * np.dtype(dtype).itemsize
        self.require(size)
        self.ledger.add(size)
        try:
            array = make(shape, dtype)
        except BaseException:
            self.ledger.add(-size)
            raise
        reference = weakref.ref(array, give_back)
        loans[id(reference)] = reference, self.ledger, size
        return array


cdef void* address_of(object array) except? NULL:
    """The first byte of a contiguous array, which may be empty. The caller keeps it alive."""
    cdef Py_buffer view
    PyObject_GetBuffer(array, &view, PyBUF_C_CONTIGUOUS)
    cdef void* address = view.buf
    PyBuffer_Release(&view)
    return address
