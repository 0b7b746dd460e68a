"""The counts of given sets, from the index of each item's rows."""

from libc.stdint cimport int64_t, uint64_t

from _fimcore.base.sorting cimport sort
from _fimcore.base.types cimport code_t, item_t, offset_t
from _fimcore.base.workspace cimport Mark, Workspace, mark, release, spend, take, take_zeros
from _fimcore.data.covers cimport Cover, Covers

cdef enum:
    SETS_PER_BLOCK = 1024
    RARITY_BITS = 21  # of a sort key, with 11 for the run within a block and 32 for the item


cdef struct Level:
    Cover cover  # of this level's item and those below it
    Mark before
    item_t code


cdef struct Use:
    int64_t last_set  # from 1: the set in which the item was seen last
    int64_t run_set   # the same for the backward pass
    int run           # how many sets in a row hold the item, after `run_set`
    bint stacked


def count_sets(
    Workspace workspace not None,
    Covers covers not None,
    const code_t[::1] codes,
    const offset_t[::1] offsets,
    const item_t[::1] item_of,
    int64_t[::1] counts,
):
    """Set `counts[i]` to the weight of the rows that hold `item_of[code]` for each code of
    `codes[offsets[i]:offsets[i + 1]]`. No row holds item -1.

    The intersections for one set stay on a stack for the next, so the items that the most sets in
    a row will share go on first, and among those the rarest.
    """
    cdef Py_ssize_t first, i, j, n_new, kept, stop = 0, depth = 0, longest = 0
    cdef Py_ssize_t n_sets = counts.shape[0]
    cdef offset_t position
    cdef Use* uses
    cdef Use* use
    cdef Level* stack
    cdef uint64_t* keys
    cdef uint64_t* new_keys
    cdef item_t code
    cdef Mark start = mark(workspace), block_start
    with nogil:
        for i in range(n_sets):
            longest = max(longest, offsets[i + 1] - offsets[i])
        uses = <Use*>take_zeros(workspace, item_of.shape[0] * sizeof(Use))
        stack = <Level*>take(workspace, (longest + 1) * sizeof(Level))
        new_keys = <uint64_t*>take(workspace, longest * sizeof(uint64_t))
        stack[0].cover = covers.all_rows
        block_start = mark(workspace)
        while stop < n_sets:
            first, stop = stop, min(stop + SETS_PER_BLOCK, n_sets)
            keys = <uint64_t*>take(workspace, (offsets[stop] - offsets[first]) * sizeof(uint64_t))
            for i in range(stop - 1, first - 1, -1):
                for position in range(offsets[i], offsets[i + 1]):
                    code = codes[position]
                    use = &uses[code]
                    use.run = use.run + 1 if use.run_set == i + 2 else 0
                    use.run_set = i + 1
                    keys[position - offsets[first]] = order_key(
                        covers, item_of[code], code, use.run
                    )
                spend(workspace, 8 * (offsets[i + 1] - offsets[i] + 1))
            for i in range(first, stop):
                for position in range(offsets[i], offsets[i + 1]):
                    uses[codes[position]].last_set = i + 1
                kept = 0
                while kept < depth and uses[stack[kept + 1].code].last_set == i + 1:
                    kept += 1
                if kept < depth:
                    release(workspace, stack[kept + 1].before)
                depth = unstack(stack, uses, depth, kept)
                n_new = 0
                for position in range(offsets[i], offsets[i + 1]):
                    new_keys[n_new] = keys[position - offsets[first]]
                    n_new += not uses[codes[position]].stacked
                sort(new_keys, n_new)
                for j in range(n_new):
                    code = <item_t>(new_keys[j] & 0x7FFFFFFF)
                    if not uses[code].stacked:
                        uses[code].stacked = True
                        depth += 1
                        push(covers, workspace, &stack[depth], code, item_of[code])
                counts[i] = covers.weigh(&stack[depth].cover)
                spend(workspace, covers.n_planes * covers.words)
            depth = unstack(stack, uses, depth, 0)
            release(workspace, block_start)
        release(workspace, start)


cdef inline uint64_t order_key(Covers covers, item_t item, item_t code, int run) noexcept nogil:
    cdef uint64_t length = covers.of_item[item].length if item >= 0 else 0
    cdef uint64_t rarity = min(length, (<uint64_t>1 << RARITY_BITS) - 1)
    return (<uint64_t>(SETS_PER_BLOCK - run) << RARITY_BITS | rarity) << 32 | <uint64_t>code


cdef inline Py_ssize_t unstack(
    Level* stack, Use* uses, Py_ssize_t depth, Py_ssize_t kept
) noexcept nogil:
    cdef Py_ssize_t level
    for level in range(kept + 1, depth + 1):
        uses[stack[level].code].stacked = False
    return kept


cdef inline int push(
    Covers covers, Workspace workspace, Level* level, item_t code, item_t item
) except -1 nogil:
    # Thinned only now, since most intersections are never narrowed further.
    covers.thin(workspace, &(level - 1).cover)
    level.code, level.before = code, mark(workspace)
    if item < 0:
        level.cover = Cover(NULL, NULL, 0)
        return 0
    return covers.narrow(workspace, &(level - 1).cover, item, &level.cover)
