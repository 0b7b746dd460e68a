"""Lines of plain integers to rows, 64 bytes at a time.

Codes follow label order, which is known only at the end. So a parser keeps each block's rows as
provisional ids in the narrowest type, and `write` turns those into codes.
"""

import numpy as np

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy

from _fimcore.base.control cimport Control, address_of
from _fimcore.base.platform cimport lowest_bit, popcount
from _fimcore.base.types cimport code_t, item_t, offset_t
from _fimcore.base.workspace cimport Mark, Workspace, mark, release, spend, take
from _fimcore.text.digits cimport UNROLL, is_plain, long_number, short_numbers
from _fimcore.text.words cimport bytes_between

cdef enum:
    PAD = 128             # bytes that may be read on either side of a block
    OWN_ID_LIMIT = 10000  # numbers of up to four digits are their own ids; others are hashed
    FIRST_SLOT_BITS = 12
    HUGE_PAGE = 1 << 21

MARGIN = PAD
HUGE_PAGE_BYTES = HUGE_PAGE


cdef struct Slot:
    uint64_t number  # 0 in a free slot
    item_t id


cdef struct Piece:
    Piece* next
    void* ids
    int32_t* lengths
    Py_ssize_t n_ids
    Py_ssize_t n_rows
    int id_bytes


cdef inline Slot* slot_of(Slot* slots, int bits, uint64_t number) noexcept nogil:
    cdef uint64_t at = (number * 0x9E3779B97F4A7C15ULL) >> (64 - bits)
    while slots[at].number != number and slots[at].number:
        at = (at + 1) & ((<uint64_t>1 << bits) - 1)
    return slots + at


cdef void write_codes(
    const code_t* ids, Py_ssize_t n, const item_t* code_of, item_t* codes
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(n):
        codes[i] = code_of[ids[i]]


@cython.final
cdef class FimiParser:
    """Collects the rows of consecutive blocks of one text. Each thread has its own parser.

    `reserve` is how many bytes to set aside for them at once, in huge pages.
    """

    cdef readonly int64_t n_rows
    cdef readonly int64_t n_items
    cdef readonly int64_t n_repeats
    cdef Control control
    cdef Workspace scratch
    cdef Workspace store
    cdef bint keep_empty
    cdef Piece* first
    cdef Piece* last
    # For each id, the number of rows that hold it; above that, a row (from 1) that last did.
    cdef object tally_array
    cdef uint64_t* tallies
    cdef Py_ssize_t n_tallies
    cdef object slot_array
    cdef Slot* slots
    cdef int slot_bits
    cdef item_t n_hashed

    def __cinit__(self, Control control not None, bint keep_empty, size_t reserve):
        self.control = control
        self.keep_empty = keep_empty
        self.scratch = Workspace(control)
        self.store = Workspace(control)
        self.tally_array = np.zeros(0, np.uint64)
        self.grow_slots()
        if reserve:
            self.store_in_huge_pages(reserve)

    cdef int store_in_huge_pages(self, size_t size) except -1:
        cdef Mark empty = mark(self.store)
        cdef size_t start = <size_t>take(self.store, size + 2 * HUGE_PAGE)
        release(self.store, empty)
        take(self.store, -start % HUGE_PAGE)
        return 0

    def feed(self, const uint8_t[::1] buffer, Py_ssize_t size):
        """Take the `size` bytes that follow `MARGIN` zero bytes in `buffer`, which ends at least
        `MARGIN` bytes later. They end with a line feed. False if they are not plain integers."""
        if not 0 < size <= buffer.shape[0] - 2 * PAD or buffer[PAD + size - 1] != c"\n":
            raise ValueError("not a padded block of whole lines")
        cdef bint plain
        with nogil:
            plain = is_plain(&buffer[PAD], size) and self.parse(&buffer[PAD], size)
        return plain

    def vocabulary(self):
        """The ids seen so far, the number that each stands for, and how many rows hold it."""
        ids = np.flatnonzero(self.tally_array)
        numbers = ids.astype(np.int64)
        if self.n_hashed:
            used = self.slot_array[self.slot_array["number"] != 0]
            numbers[len(ids) - self.n_hashed:][used["id"] - OWN_ID_LIMIT] = used["number"]
        return ids, numbers, (self.tally_array[ids] & 0xFFFFFFFF).astype(np.int64)

    def write(
        self, const item_t[::1] code_of, item_t[::1] codes, offset_t[::1] ends, offset_t start
    ):
        """Fill `codes`, and `ends` with where each row ends if the first begins at `start`."""
        if codes.shape[0] != self.n_items or ends.shape[0] != self.n_rows:
            raise ValueError("the arrays do not fit the rows")
        if not self.n_rows:
            return
        cdef const item_t* table = <item_t*>address_of(code_of)
        cdef item_t* out = <item_t*>address_of(codes)
        cdef offset_t* end = &ends[0]
        cdef Piece* piece = self.first
        cdef Py_ssize_t row
        with nogil:
            while piece:
                if piece.id_bytes == 1:
                    write_codes(<uint8_t*>piece.ids, piece.n_ids, table, out)
                elif piece.id_bytes == 2:
                    write_codes(<uint16_t*>piece.ids, piece.n_ids, table, out)
                else:
                    write_codes(<int32_t*>piece.ids, piece.n_ids, table, out)
                for row in range(piece.n_rows):
                    start += piece.lengths[row]
                    end[row] = start
                out += piece.n_ids
                end += piece.n_rows
                spend(self.scratch, piece.n_ids + piece.n_rows)
                piece = piece.next

    cdef int parse(self, const uint8_t* text, Py_ssize_t size) except -1 nogil:
        cdef Mark empty = mark(self.scratch)
        cdef item_t* ids = <item_t*>take(self.scratch, (size // 2 + UNROLL) * sizeof(item_t))
        cdef uint32_t* line_ends = <uint32_t*>take(self.scratch, size * sizeof(uint32_t))
        cdef Py_ssize_t n_lines = self.scan(text, size, ids, line_ends)
        if n_lines:
            self.keep(ids, line_ends, n_lines)
        release(self.scratch, empty)
        return n_lines > 0

    cdef Py_ssize_t scan(
        self, const uint8_t* text, Py_ssize_t size, item_t* ids, uint32_t* line_ends
    ) except -1 nogil:
        """Find the ids, and how many precede each line's end. Returns the number of lines, or 0
        if a number is too long."""
        cdef uint64_t digits, before = 0, ends, feeds, inside, three, five, number
        cdef Py_ssize_t at = 0, n_ids = 0, n_lines = 0, n, place
        while at < size:
            inside = ~<uint64_t>0 >> max(at + 64 - size, 0)
            digits = bytes_between(text + at, c"0", c"9") & inside
            feeds = bytes_between(text + at, c"\n", c"\n") & inside
            # Bit i is set where a number, or one of so many digits, ends just before byte i.
            ends = ~digits & (digits << 1 | before >> 63)
            three = ends & (digits << 2 | before >> 62) & (digits << 3 | before >> 61)
            five = three & (digits << 4 | before >> 60) & (digits << 5 | before >> 59)
            n = popcount(ends)
            if five != ends:
                short_numbers(text + at, ends, n, three != 0, ids + n_ids)
            while five:
                number = long_number(text + at + lowest_bit(five))
                if not number:
                    return 0
                place = n_ids + popcount(ends & (five ^ (five - 1))) - 1
                ids[place] = self.hashed_id(number)
                five &= five - 1
            while feeds:
                line_ends[n_lines] = n_ids + popcount(ends & (feeds ^ (feeds - 1)))
                n_lines += 1
                feeds &= feeds - 1
            n_ids += n
            before = digits
            at += 64
            spend(self.scratch, 128)
        return n_lines

    cdef inline item_t hashed_id(self, uint64_t number) except -1 nogil:
        cdef Slot* slot = slot_of(self.slots, self.slot_bits, number)
        cdef item_t id = slot.id
        if not slot.number:
            id = OWN_ID_LIMIT + self.n_hashed
            slot[0] = Slot(number, id)
            self.n_hashed += 1
            if self.n_hashed >> (self.slot_bits - 2):
                with gil:
                    self.grow_slots()
        return id

    cdef int grow_slots(self) except -1:
        cdef int bits = max(self.slot_bits + 1, FIRST_SLOT_BITS)
        if bits > 31:
            raise MemoryError("too many different items")
        array = self.control.zeros(<int64_t>1 << bits, SLOT_TYPE)
        cdef Slot* slots = <Slot*>address_of(array)
        cdef Py_ssize_t i
        for i in range(<Py_ssize_t>1 << self.slot_bits if self.slots else 0):
            if self.slots[i].number:
                slot_of(slots, bits, self.slots[i].number)[0] = self.slots[i]
        self.slot_array, self.slots, self.slot_bits = array, slots, bits
        return 0

    cdef int grow_tallies(self, Py_ssize_t n) except -1:
        array = self.control.zeros(n, np.uint64)
        self.tallies = <uint64_t*>memcpy(
            address_of(array), address_of(self.tally_array), self.n_tallies * sizeof(uint64_t)
        )
        self.tally_array, self.n_tallies = array, n
        return 0

    cdef int keep(self, const item_t* ids, uint32_t* line_ends, Py_ssize_t n_lines) except -1 nogil:
        cdef Py_ssize_t i, n_ids = line_ends[n_lines - 1]
        cdef item_t bound = 0
        for i in range(n_ids):
            bound |= ids[i]
        if bound >= self.n_tallies:
            with gil:
                self.grow_tallies(<Py_ssize_t>2 << (<object>bound).bit_length() >> 1)
        cdef Piece* piece = <Piece*>take(self.store, sizeof(Piece))
        piece.next = NULL
        piece.id_bytes = 1 if bound < 1 << 8 else 2 if bound < 1 << 16 else 4
        piece.lengths = <int32_t*>take(self.store, n_lines * sizeof(int32_t))
        piece.ids = take(self.store, n_ids * piece.id_bytes)
        if piece.id_bytes == 1:
            fill(piece, <uint8_t*>piece.ids, ids, line_ends, n_lines, self)
        elif piece.id_bytes == 2:
            fill(piece, <uint16_t*>piece.ids, ids, line_ends, n_lines, self)
        else:
            fill(piece, <int32_t*>piece.ids, ids, line_ends, n_lines, self)
        if self.last:
            self.last.next = piece
        else:
            self.first = piece
        self.last = piece
        self.n_rows += piece.n_rows
        self.n_items += piece.n_ids
        self.n_repeats += n_ids - piece.n_ids
        return 0


cdef bint all_rising(
    const item_t* ids, const uint32_t* line_ends, Py_ssize_t n_lines
) noexcept nogil:
    """Whether ids fall only where a line starts, as in most files. Then none is repeated."""
    cdef Py_ssize_t i, n_ids = line_ends[n_lines - 1]
    cdef uint32_t falls = 0, end, previous = 0
    for i in range(1, n_ids):
        falls += ids[i] <= ids[i - 1]
    for i in range(n_lines):
        end = line_ends[i]
        if previous < end < n_ids:
            falls -= ids[end] <= ids[end - 1]
        previous = end
    return falls == 0


cdef void copy_all(
    code_t* out, const item_t* ids, Py_ssize_t n_ids, uint64_t* tallies
) noexcept nogil:
    cdef Py_ssize_t i
    cdef item_t a, b, c, d
    for i in range(n_ids):
        out[i] = <code_t>ids[i]
    # With the loads ahead of the stores, one count need not wait for the last.
    for i in range(0, n_ids - 3, 4):
        a, b, c, d = ids[i], ids[i + 1], ids[i + 2], ids[i + 3]
        tallies[a] += 1
        tallies[b] += 1
        tallies[c] += 1
        tallies[d] += 1
    for i in range(n_ids & ~3, n_ids):
        tallies[ids[i]] += 1


cdef void copy_without_repeats(
    code_t* out,
    const item_t* ids,
    uint32_t* line_ends,
    Py_ssize_t n_lines,
    uint64_t* tallies,
    uint64_t stamp,
) noexcept nogil:
    """Moves `line_ends` to match. `stamp` is above every tally."""
    cdef Py_ssize_t line, i, id, start = 0, n_ids = 0
    cdef uint64_t tally
    for line in range(n_lines):
        for i in range(start, line_ends[line]):
            id = ids[i]
            tally = tallies[id]
            if tally < stamp:
                tallies[id] = stamp + <uint32_t>tally + 1
                out[n_ids] = <code_t>id
                n_ids += 1
        stamp += <uint64_t>(line_ends[line] > start) << 32
        start = line_ends[line]
        line_ends[line] = <uint32_t>n_ids


cdef void fill(
    Piece* piece,
    code_t* out,
    const item_t* ids,
    uint32_t* line_ends,
    Py_ssize_t n_lines,
    FimiParser parser,
) noexcept nogil:
    """Copy and tally the lines' ids."""
    cdef uint64_t stamp = <uint64_t>(parser.n_rows + 1) << 32
    cdef Py_ssize_t line, start = 0, n_rows = 0
    if all_rising(ids, line_ends, n_lines):
        copy_all(out, ids, line_ends[n_lines - 1], parser.tallies)
    else:
        copy_without_repeats(out, ids, line_ends, n_lines, parser.tallies, stamp)
    for line in range(n_lines):
        if line_ends[line] > start or parser.keep_empty:
            piece.lengths[n_rows] = <int32_t>(line_ends[line] - start)
            n_rows += 1
        start = line_ends[line]
    piece.n_rows, piece.n_ids = n_rows, start


cdef object SLOT_TYPE = np.dtype([("number", np.uint64), ("id", np.int32)], align=True)
