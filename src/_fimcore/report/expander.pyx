"""Turns records into sets, as item codes or as FIMI lines.

Either way a set is a line of bytes: its items' tokens in label order, and in text its count.
"""

import numpy as np

cimport cython
from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from _fimcore.base.control cimport Control, address_of
from _fimcore.base.platform cimport highest_bit, lowest_bit
from _fimcore.base.sorting cimport sort
from _fimcore.base.types cimport count_t, item_t, offset_t
from _fimcore.base.workspace cimport Mark, Workspace, mark, release, spend, take, take_zeros
from _fimcore.report.choices cimport first_choice, next_choice
from _fimcore.report.lines cimport (
    ENDING_BYTES,
    LINE_CHUNK,
    TOKEN_CHUNK,
    Ending,
    Output,
    add_line,
    copy_chunks,
    has_room,
    put_line,
    write_ending,
)
from _fimcore.report.recorder cimport MAX_VARIABLE, Batch, Record
from _fimcore.report.reporter cimport MAX_TAIL, Tail

cdef enum:
    CACHED_ENDINGS = 1024
    PIECE_CHUNK = 16
    GROUP_BITS = 5
    GROUP_PIECES = 32
    MAX_GROUPS = 12
    TAIL_NIBBLES = 4
    WORK_PER_SET = 8
    SETS_PER_POLL = 256

# An entry holds an item's code in its upper half, and its position and role in the lower.
cdef enum:
    REQUIRED
    OPTIONAL
    IN_TAILS
    ROLE_BITS = 2
    ROLE_MASK = 3


# A stretch of the full line with up to GROUP_BITS variable items, in every version: piece m lacks
# the items of mask m, counted from the right.
cdef struct Group:
    uint8_t* pieces
    size_t stride
    size_t lengths[GROUP_PIECES]


cdef inline uint8_t* join_pieces(const Group* groups, int n_groups, uint64_t lacking,
                                 uint8_t* out) noexcept nogil:
    cdef size_t piece
    cdef int i
    for i in range(n_groups - 1, -1, -1):
        piece = lacking >> (GROUP_BITS * i) & (GROUP_PIECES - 1)
        # Copying as much as the longest piece has makes the number of chunks predictable.
        copy_chunks(
            out, groups[i].pieces + piece * groups[i].stride, groups[i].lengths[0], PIECE_CHUNK
        )
        out += groups[i].lengths[piece]
    return out


@cython.final
cdef class Alphabet:
    """How items are written: rank r as `tokens[starts[c]:starts[c + 1]]`, where c is `codes[r]`."""

    cdef const item_t[::1] codes
    cdef const offset_t[::1] starts
    cdef const uint8_t[::1] tokens
    cdef bint is_text
    cdef int min_size
    cdef int max_size
    cdef readonly size_t longest_line

    def __cinit__(self, codes, bytes tokens, starts, bint is_text, int min_size, int max_size):
        self.codes = codes
        self.starts = starts
        self.tokens = tokens + bytes(TOKEN_CHUNK)
        self.is_text = is_text
        self.min_size, self.max_size = min_size, max_size
        self.longest_line = len(tokens) + ENDING_BYTES


@cython.final
cdef class Expander:
    """Writes the sets of some records, in as many calls as it takes."""

    cdef Workspace workspace
    cdef Alphabet alphabet
    cdef object records
    cdef const item_t* next_record
    cdef const item_t* last_record
    cdef const uint8_t* tokens
    cdef const offset_t* starts
    # The current record.
    cdef uint64_t* entries
    cdef int n_entries
    cdef int n_optional
    cdef count_t count
    cdef bint pending
    cdef uint8_t* line
    cdef Mark empty
    # With no size in the way, a set is a mask of the variable items that it lacks, and its line
    # is one piece from each group.
    cdef bint by_masks
    cdef Group[MAX_GROUPS] groups
    cdef int n_groups
    cdef size_t full_length
    cdef uint64_t optional_mask
    cdef uint64_t tail_mask
    cdef uint64_t mask_of_nibble[TAIL_NIBBLES][16]
    cdef const Tail* tails
    cdef const Tail* tails_end
    cdef Tail only_tail
    cdef uint64_t subset
    # Otherwise `chosen` runs through the combinations of each allowed size.
    cdef item_t* required
    cdef item_t* optional
    cdef int* chosen
    cdef int n_chosen
    cdef Output output
    cdef Ending* endings  # by the low bits of the count

    def __cinit__(self, Control control not None, Alphabet alphabet not None):
        cdef size_t n = alphabet.codes.shape[0] + 1
        self.workspace = Workspace(control)
        self.alphabet = alphabet
        self.tokens, self.starts = &alphabet.tokens[0], &alphabet.starts[0]
        self.entries = <uint64_t*>take(self.workspace, n * sizeof(uint64_t))
        self.required = <item_t*>take(self.workspace, n * sizeof(item_t))
        self.optional = <item_t*>take(self.workspace, n * sizeof(item_t))
        self.chosen = <int*>take(self.workspace, n * sizeof(int))
        self.line = <uint8_t*>take(self.workspace, alphabet.longest_line + LINE_CHUNK)
        self.endings = <Ending*>take_zeros(self.workspace, CACHED_ENDINGS * sizeof(Ending))
        self.empty = mark(self.workspace)

    def load(self, records):
        self.records = records
        self.next_record = <const item_t*>address_of(records)
        self.last_record = self.next_record + len(records)
        self.pending = False

    @property
    def finished(self):
        return not self.pending and self.next_record == self.last_record

    def write_text(self, buffer):
        """Fill `buffer` with whole lines, and return their length."""
        self.output.ends = NULL
        self.output.max_sets = len(buffer)
        return self.write(buffer)

    def write_codes(self, codes, ends, counts, offset_t first_offset):
        """Fill the arrays with whole sets, and return their number. `ends` receives where each
        set ends, if `codes` starts at `first_offset`."""
        self.output.ends = <offset_t*>address_of(ends)
        self.output.counts = <int64_t*>address_of(counts)
        self.output.max_sets = len(counts)
        self.output.first_offset = first_offset
        self.output.width_bits = lowest_bit(codes.itemsize)
        self.write(codes.view(np.uint8))
        return self.output.n_sets

    cdef Py_ssize_t write(self, object buffer) except -1:
        self.output.start = self.output.next = <uint8_t*>address_of(buffer)
        self.output.end, self.output.n_sets = self.output.start + len(buffer), 0
        with nogil:
            while self.pending or self.next_record < self.last_record:
                if not self.pending:
                    self.read_record()
                if self.by_masks:
                    self.write_subsets()
                else:
                    self.write_combinations()
                if self.pending:
                    break
        return self.output.next - self.output.start

    cdef inline int read_record(self) except -1 nogil:
        cdef Record record = (<const Record*>self.next_record)[0]
        cdef uint64_t* entries = self.entries
        cdef uint32_t[3] kept = [record.kept_size, record.kept_optional, 0]
        cdef Batch batch = Batch(0, 0)
        cdef uint64_t entry
        cdef int i, n = 0
        for i in range(self.n_entries):
            entry = entries[n] = entries[i]
            n += <uint32_t>entry >> ROLE_BITS < kept[entry & ROLE_MASK]
        self.n_entries = n
        self.next_record = <const item_t*>(<const Record*>self.next_record + 1)
        self.read_items(record.kept_size, record.size, REQUIRED)
        self.read_items(record.kept_optional, record.n_optional, OPTIONAL)
        if record.count:
            self.only_tail = Tail(0, record.count)
            self.tails, self.tails_end = &self.only_tail, &self.only_tail + 1
        else:
            batch = (<const Batch*>self.next_record)[0]
            self.next_record = <const item_t*>(<const Batch*>self.next_record + 1)
            self.read_items(0, batch.n_items, IN_TAILS)
            self.tails = <const Tail*>self.next_record
            self.tails_end = self.tails + batch.n_tails
            self.next_record = <const item_t*>self.tails_end
        sort(entries, self.n_entries)
        self.n_optional, self.count, self.pending = record.n_optional, record.count, True
        self.by_masks = (
            record.size >= self.alphabet.min_size
            and self.n_entries <= self.alphabet.max_size
            and record.n_optional <= MAX_VARIABLE
        )
        if self.by_masks:
            self.start_masks(batch.n_items)
        else:
            self.start_combinations(max(self.alphabet.min_size - record.size, 0))
        return spend(self.workspace, WORK_PER_SET + 4 * self.n_entries)

    cdef inline void read_items(self, int start, int stop, int role) noexcept nogil:
        cdef const item_t* codes = &self.alphabet.codes[0]
        cdef const item_t* ranks = self.next_record
        cdef uint64_t* entries = self.entries + self.n_entries
        cdef int i
        for i in range(stop - start):
            entries[i] = <uint64_t>codes[ranks[i]] << 32 | (start + i) << ROLE_BITS | role
        self.n_entries += stop - start
        self.next_record += stop - start

    cdef inline uint8_t* write_token(self, uint8_t* out, size_t code) noexcept nogil:
        cdef size_t start = self.starts[code], size = self.starts[code + 1] - start
        copy_chunks(out, self.tokens + start, size, TOKEN_CHUNK)
        return out + size

    cdef inline const Ending* ending_for(self, count_t count) noexcept nogil:
        """An empty one, unless this is text."""
        if not self.alphabet.is_text:
            return self.endings
        cdef Ending* ending = &self.endings[count & (CACHED_ENDINGS - 1)]
        if ending.count != count:
            write_ending(ending, count)
        return ending

    cdef inline int start_masks(self, int n_tail_items) except -1 nogil:
        """Write the line of all the record's items, and cut it into groups."""
        cdef size_t[MAX_VARIABLE + 1] begins, ends
        cdef uint32_t[MAX_VARIABLE + 1] labels
        cdef uint8_t* full = self.line
        cdef uint8_t* end = full
        cdef const uint64_t* entries = self.entries
        cdef int i, n = self.n_optional + n_tail_items, bit = n, first, last
        # Bits are counted from the right, and from 1 here so that slot 0 can take the rest.
        for i in range(self.n_entries):
            begins[bit], labels[bit] = end - full, <uint32_t>entries[i]
            end = self.write_token(end, entries[i] >> 32)
            ends[bit] = end - full
            bit -= entries[i] & ROLE_MASK != REQUIRED
        self.full_length = end - full
        self.n_groups = max((n + GROUP_BITS - 1) // GROUP_BITS, 1)
        release(self.workspace, self.empty)
        for i in range(self.n_groups):
            first, last = 1 + i * GROUP_BITS, min(n, (i + 1) * GROUP_BITS)
            self.make_pieces(
                &self.groups[i],
                0 if last == n else begins[last],
                begins[first - 1] if i else self.full_length,
                begins + first,
                ends + first,
                last - first + 1,
            )
        self.optional_mask, self.tail_mask, self.subset = (<uint64_t>1 << n) - 1, 0, 0
        if n_tail_items:
            self.place_tail_items(labels + 1, n)
        return 0

    cdef inline int make_pieces(self, Group* group, size_t start, size_t stop, const size_t* begins,
                                const size_t* ends, int n_bits) except -1 nogil:
        cdef size_t stride = stop - start + LINE_CHUNK, mask, bit, shorter, head, gap
        cdef uint8_t* pieces = <uint8_t*>take(self.workspace, (stride << n_bits) + LINE_CHUNK)
        cdef const uint8_t* source
        group.pieces, group.stride, group.lengths[0] = pieces, stride, stop - start
        copy_chunks(pieces, self.line + start, stop - start, LINE_CHUNK)
        # The item cut last is the leftmost, so that no earlier cut has moved it.
        for mask in range(1, <size_t>1 << n_bits):
            bit = highest_bit(mask)
            shorter = mask - (<size_t>1 << bit)
            source = pieces + shorter * stride
            head, gap = begins[bit] - start, ends[bit] - begins[bit]
            group.lengths[mask] = group.lengths[shorter] - gap
            copy_chunks(pieces + mask * stride, source, head, LINE_CHUNK)
            copy_chunks(
                pieces + mask * stride + head, source + head + gap, group.lengths[mask] - head,
                LINE_CHUNK,
            )
        return 0

    cdef void place_tail_items(self, const uint32_t* labels, int n) noexcept nogil:
        """Tails have their own order of bits. Make the tables that translate it."""
        cdef uint64_t[MAX_TAIL] mask_of
        cdef int bit, nibble, value
        memset(mask_of, 0, sizeof(mask_of))
        for bit in range(n):
            if labels[bit] & ROLE_MASK == IN_TAILS:
                mask_of[labels[bit] >> ROLE_BITS] = <uint64_t>1 << bit
                self.tail_mask |= <uint64_t>1 << bit
        self.optional_mask ^= self.tail_mask
        for nibble in range(TAIL_NIBBLES):
            for value in range(1, 16):
                self.mask_of_nibble[nibble][value] = (
                    self.mask_of_nibble[nibble][value & (value - 1)]
                    | mask_of[4 * nibble + lowest_bit(value)]
                )

    cdef inline uint64_t translate(self, uint32_t bits) noexcept nogil:
        return (
            self.mask_of_nibble[0][bits & 15]
            | self.mask_of_nibble[1][bits >> 4 & 15]
            | self.mask_of_nibble[2][bits >> 8 & 15]
            | self.mask_of_nibble[3][bits >> 12 & 15]
        )

    cdef int write_subsets(self) except -1 nogil:
        """For each tail, every subset of its optional items, until the output is full."""
        # Local copies, or the compiler must assume that every byte written changes them.
        cdef Output output = self.output
        cdef const Tail* tail = self.tails
        cdef int n_groups = self.n_groups
        cdef size_t room = self.full_length + ENDING_BYTES + LINE_CHUNK, length
        cdef uint64_t optional, absent, subset = self.subset
        cdef const Ending* ending
        cdef uint8_t* start
        cdef bint in_place
        while tail < self.tails_end:
            optional = self.optional_mask | self.translate(tail.items >> MAX_TAIL)
            absent = self.tail_mask & ~optional & ~self.translate(tail.items)
            ending = self.ending_for(tail.count)
            while True:
                in_place = has_room(&output, room)
                start = output.next if in_place else self.line
                length = join_pieces(self.groups, n_groups, absent | subset, start) - start
                memcpy(start + length, ending.text, ENDING_BYTES)
                if in_place:
                    add_line(&output, length + ending.length, tail.count)
                elif not put_line(&output, start, length + ending.length, tail.count):
                    self.output, self.tails, self.subset = output, tail, subset
                    return 0
                if output.n_sets & (SETS_PER_POLL - 1) == 0:
                    spend(self.workspace, SETS_PER_POLL * (WORK_PER_SET + room // 8))
                subset = (subset - optional) & optional
                if not subset:
                    break
            tail += 1
        self.output, self.pending = output, False
        return 0

    cdef void start_combinations(self, int n_chosen) noexcept nogil:
        cdef int i, n_optional = 0
        for i in range(self.n_entries):
            if self.entries[i] & ROLE_MASK == OPTIONAL:
                self.optional[n_optional] = self.entries[i] >> 32
                n_optional += 1
            else:
                self.required[i - n_optional] = self.entries[i] >> 32
        self.n_chosen = n_chosen
        first_choice(self.chosen, n_chosen)

    cdef int write_combinations(self) except -1 nogil:
        cdef int n_required = self.n_entries - self.n_optional, i, j
        cdef int most = min(self.alphabet.max_size - n_required, self.n_optional)
        cdef const Ending* ending = self.ending_for(self.count)
        cdef uint8_t* end
        while self.pending:
            end, j = self.line, 0
            for i in range(self.n_chosen):
                while j < n_required and self.required[j] < self.optional[self.chosen[i]]:
                    end = self.write_token(end, self.required[j])
                    j += 1
                end = self.write_token(end, self.optional[self.chosen[i]])
            for i in range(j, n_required):
                end = self.write_token(end, self.required[i])
            memcpy(end, ending.text, ENDING_BYTES)
            if not put_line(&self.output, self.line, end - self.line + ending.length, self.count):
                break
            spend(self.workspace, WORK_PER_SET + 2 * (n_required + self.n_chosen))
            if not next_choice(self.chosen, self.n_chosen, self.n_optional):
                self.pending = self.n_chosen < most
                if self.pending:
                    self.start_combinations(self.n_chosen + 1)
        return 0
