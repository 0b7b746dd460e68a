"""The sink that keeps the k best sets, and the judge that prunes what cannot be among them.

Most sets that are among the k best when they are found are displaced later. So they wait as they
came, and only a histogram of their counts is kept up, which gives a count that k sets reach.
The survivors are ranked at the end, or sooner if they are many, as ties must then be broken.
"""

import numpy as np

cimport cython
from libc.stdint cimport int64_t
from libc.string cimport memmove

from _fimcore.base.control cimport address_of
from _fimcore.base.platform cimport highest_bit, load_flag, store_flag
from _fimcore.base.types cimport count_t, item_t
from _fimcore.base.workspace cimport Workspace, spend, take_zeros
from _fimcore.report.ranking cimport Family, Ranking, may_enter
from _fimcore.report.reporter cimport Judge, Prefix, Sink

cdef enum:
    FIRST_WORDS = 1 << 10
    HEADER_WORDS = 5
    WORK_PER_FAMILY = 20
    # A bin holds the counts whose excess over the lowest agrees in this many bits after the first.
    BIN_BITS = 7
    N_BINS = (32 - BIN_BITS) << BIN_BITS
    MOST_DOUBLINGS = 30  # of a family's sets that are counted, so that no sum overflows


cdef inline int bin_of(count_t excess) noexcept nogil:
    cdef int shift = highest_bit(excess | 1 << BIN_BITS) - BIN_BITS
    return (shift << BIN_BITS) + (excess >> shift)


cdef inline count_t start_of_bin(int bin) noexcept nogil:
    cdef int shift = max((bin >> BIN_BITS) - 1, 0)
    return (bin - (shift << BIN_BITS)) << shift


cdef inline size_t words_of(const Family* family) noexcept nogil:
    return HEADER_WORDS + family.size + family.n_optional


@cython.final
cdef class Best(Sink):
    """`bar`, which the sinks of a search share, holds a count that k sets are known to reach.
    `code_of` is that of `Ranking`."""

    cdef Workspace workspace
    cdef Ranking ranking
    cdef int64_t k
    cdef count_t min_count
    cdef int* bar
    cdef int64_t* bins
    cdef int lowest_bin
    #: At least so many sets have been found in the bins from the lowest up.
    cdef readonly int64_t n_sets
    cdef item_t* waiting  # families, end to end
    cdef size_t n_words
    cdef size_t capacity
    cdef object waiting_array
    cdef object bar_array

    def __cinit__(self, Workspace workspace not None, int64_t k, count_t min_count, code_of, bar):
        self.workspace, self.k, self.min_count = workspace, k, min_count
        self.ranking = Ranking(workspace, k, code_of)
        self.bar_array, self.bar = bar, <int*>address_of(bar)
        self.bins = <int64_t*>take_zeros(workspace, N_BINS * sizeof(int64_t))

    cdef inline bint has_chance(self, count_t count, int size) noexcept nogil:
        return count >= load_flag(self.bar) and may_enter(self.ranking, count, size)

    cdef int accept(self, Prefix* prefix, count_t count) except -1 nogil:
        cdef int i, size = prefix.size, n_optional = prefix.n_optional
        cdef int fewest = max(prefix.min_size - size, 0)
        cdef int most = min(prefix.max_size - size, n_optional)
        if not self.has_chance(count, size + fewest):
            return 0
        cdef Family family = Family(count, size, n_optional, fewest, most)
        if self.n_words + words_of(&family) > self.capacity:
            self.make_room(words_of(&family))
        cdef item_t* out = self.waiting + self.n_words
        (<Family*>out)[0] = family
        for i in range(size):
            out[HEADER_WORDS + i] = prefix.items[i]
        for i in range(n_optional):
            out[HEADER_WORDS + size + i] = prefix.optional[i]
        self.n_words += words_of(&family)
        self.tally(bin_of(count - self.min_count), 1 << min(most - fewest, <int>MOST_DOUBLINGS))
        return spend(self.workspace, WORK_PER_FAMILY)

    cdef inline void tally(self, int bin, int64_t n_sets) noexcept nogil:
        if bin < self.lowest_bin:
            return
        self.bins[bin] += n_sets
        self.n_sets += n_sets
        while self.n_sets - self.bins[self.lowest_bin] >= self.k:
            self.n_sets -= self.bins[self.lowest_bin]
            self.lowest_bin += 1
        # If two threads do this at once the lower count may stay, which is still a true one.
        if self.min_count + start_of_bin(self.lowest_bin) > load_flag(self.bar):
            store_flag(self.bar, self.min_count + start_of_bin(self.lowest_bin))

    cdef int make_room(self, size_t n_words) except -1 nogil:
        if self.n_sets > 2 * self.k:
            self.sift(self.ranking)
        else:
            self.sift(None)
        cdef size_t wanted = 2 * (self.n_words + n_words)
        if wanted > self.capacity:
            with gil:
                array = self.workspace.control.empty(2 * wanted + FIRST_WORDS, np.int32)
                if self.n_words:
                    array[:self.n_words] = self.waiting_array[:self.n_words]
                self.waiting_array, self.capacity = array, len(array)
                self.waiting = <item_t*>address_of(array)
        return 0

    cdef int sift(self, Ranking ranking) except -1 nogil:
        """Drop the families below the bar. The others go to `ranking`, if there is one."""
        cdef size_t length, at = 0, n_kept = 0
        cdef count_t bar = load_flag(self.bar)
        cdef const Family* family
        while at < self.n_words:
            family = <Family*>(self.waiting + at)
            length = words_of(family)
            if family.count >= bar and ranking is None:
                memmove(self.waiting + n_kept, family, length * sizeof(item_t))
                n_kept += length
            elif family.count >= bar:
                ranking.add(family)
            at += length
            spend(self.workspace, WORK_PER_FAMILY + length)
        self.n_words = n_kept
        return 0

    def ranked(self, others):
        """The ranking of its own sets and those of the other threads' sinks."""
        cdef Best sink
        cdef int bin
        for sink in others:
            for bin in range(sink.lowest_bin, N_BINS):
                self.tally(bin, sink.bins[bin])
            self.ranking.absorb(sink.ranking)
        for sink in (self, *others):
            with nogil:
                sink.sift(self.ranking)
            sink.waiting_array, sink.capacity = None, 0
        return self.ranking


@cython.final
cdef class Contender(Judge):
    """Prunes where not even the prefix could enter `best`: its supersets are worse."""

    cdef Best best

    def __cinit__(self, Best best not None):
        self.best = best

    cdef int viable(self, const Prefix* prefix, count_t count) except -1 nogil:
        return self.best.has_chance(count, max(prefix.size, prefix.min_size))
