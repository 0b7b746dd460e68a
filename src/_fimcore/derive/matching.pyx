"""Applies rules, best first, to a block of baskets at a time, with one bit for each basket."""

from libc.stdint cimport int32_t

from _fimcore.base.platform cimport lowest_bit
from _fimcore.base.types cimport code_t, item_t, offset_t, word_t
from _fimcore.base.workspace cimport Workspace, mark, release, spend, take, take_zeros
from _fimcore.simd.kernels cimport Kernels, active_kernels, column_words

cdef enum:
    # A longer block spreads the branches that each rule mispredicts, until the cache is too small.
    MAX_WORDS = 32
    RULE_WORK = 10

BASKETS_PER_BLOCK = 64 * MAX_WORDS


cdef struct Block:
    Py_ssize_t words
    word_t* holding     # for each item, a column of the baskets that hold it
    word_t* lacking     # and one of those that neither hold it nor have been offered it
    word_t* unfilled    # the baskets that have room for another offer
    Py_ssize_t n_unfilled
    Py_ssize_t k
    int32_t* rules      # k for each basket
    item_t* items
    int32_t* n_found


cdef void offer(Block* block, const word_t* baskets, int32_t rule, item_t item) noexcept nogil:
    cdef Py_ssize_t word, basket
    cdef word_t bits, busy_words = 0
    for word in range(block.words):
        busy_words |= <word_t>((baskets[word] & block.unfilled[word]) != 0) << word
    while busy_words:
        word = lowest_bit(busy_words)
        busy_words &= busy_words - 1
        bits = baskets[word] & block.unfilled[word]
        block.lacking[item * block.words + word] &= ~bits
        while bits:
            basket = 64 * word + lowest_bit(bits)
            bits &= bits - 1
            block.rules[basket * block.k + block.n_found[basket]] = rule
            block.items[basket * block.k + block.n_found[basket]] = item
            block.n_found[basket] += 1
            if block.n_found[basket] == block.k:
                block.unfilled[word] ^= <word_t>1 << (basket & 63)
                block.n_unfilled -= 1


def recommend_block(
    Workspace workspace,
    const code_t[::1] antecedents,
    const offset_t[::1] antecedent_offsets,
    const code_t[::1] consequents,
    const offset_t[::1] consequent_offsets,
    Py_ssize_t n_items,
    const item_t[::1] codes,
    const offset_t[::1] offsets,
    const item_t[::1] item_of,
    int32_t[:, ::1] rules,
    item_t[:, ::1] items,
    int32_t[::1] n_found,
):
    """Fill a row of `items` for each basket with the first items that the rules add to it, and
    a row of `rules` with the rule that does. `item_of` turns `codes` into the rules' or -1.

    `n_found` starts as zeros.
    """
    cdef Py_ssize_t basket, rule, i, n = n_found.shape[0], words = column_words(n)
    cdef offset_t at, in_antecedent
    cdef word_t bit
    cdef word_t* matching
    cdef const word_t* left
    cdef const word_t* column
    cdef const Kernels* kernels = active_kernels()
    cdef Block block
    if not n or not items.shape[1]:
        return
    with nogil:
        before = mark(workspace)
        block.words, block.n_unfilled, block.k = words, n, items.shape[1]
        block.rules, block.items, block.n_found = &rules[0, 0], &items[0, 0], &n_found[0]
        block.holding = <word_t*>take_zeros(workspace, n_items * words * sizeof(word_t))
        block.lacking = <word_t*>take(workspace, n_items * words * sizeof(word_t))
        block.unfilled = <word_t*>take_zeros(workspace, words * sizeof(word_t))
        matching = <word_t*>take(workspace, words * sizeof(word_t))
        for basket in range(n):
            bit = <word_t>1 << (basket & 63)
            block.unfilled[basket >> 6] |= bit
            for at in range(offsets[basket], offsets[basket + 1]):
                if item_of[codes[at]] >= 0:
                    block.holding[item_of[codes[at]] * words + (basket >> 6)] |= bit
            spend(workspace, 4 * (offsets[basket + 1] - offsets[basket]))
        for i in range(n_items * words):
            block.lacking[i] = ~block.holding[i]
        for rule in range(antecedent_offsets.shape[0] - 1):
            if not block.n_unfilled:
                break
            for at in range(consequent_offsets[rule], consequent_offsets[rule + 1]):
                left = block.lacking + consequents[at] * words
                for in_antecedent in range(antecedent_offsets[rule], antecedent_offsets[rule + 1]):
                    column = block.holding + antecedents[in_antecedent] * words
                    spend(workspace, RULE_WORK)
                    if not kernels.intersect(left, column, matching, words, NULL):
                        break
                    left = matching
                else:
                    offer(&block, left, rule, consequents[at])
        release(workspace, before)
