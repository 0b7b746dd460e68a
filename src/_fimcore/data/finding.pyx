"""Questions that one row can answer: whether some row holds these items and lacks those."""

from _fimcore.base.platform cimport lowest_bit
from _fimcore.base.workspace cimport spend
from _fimcore.data.covers cimport has_bit, seek

cdef enum:
    CHUNK_WORDS = 4  # a longer bit column is a multiple of this


cdef row_t first_row(Workspace workspace, Covers covers, Demand* demands, Py_ssize_t n,
                     row_t start) except -2 nogil:
    cdef const Cover* shortest = NULL
    cdef Py_ssize_t i
    for i in range(n):
        demands[i].place = 0
        if not demands[i].cover.bits and not demands[i].flip:
            if not shortest or demands[i].cover.length < shortest.length:
                shortest = demands[i].cover
    if shortest:
        return first_in_list(workspace, shortest, demands, n, start)
    if covers.words < CHUNK_WORDS:
        return first_in_bits(workspace, covers, demands, n, start, 1)
    return first_in_bits(workspace, covers, demands, n, start, CHUNK_WORDS)


cdef inline bint meets(Demand* demands, Py_ssize_t n, row_t row, const Cover* known) noexcept nogil:
    """Rows must come in ascending order, and from the list `known` if there is one."""
    cdef Py_ssize_t i
    cdef const Cover* cover
    cdef bint is_inside
    for i in range(n):
        cover = demands[i].cover
        if cover == known:
            is_inside = True
        elif cover.bits:
            is_inside = has_bit(cover.bits, row)
        else:
            demands[i].place = seek(cover, demands[i].place, row)
            is_inside = demands[i].place < cover.length and cover.rows[demands[i].place] == row
        if is_inside == (demands[i].flip != 0):
            return False
    return True


cdef inline row_t first_in_list(Workspace workspace, const Cover* rows, Demand* demands,
                                Py_ssize_t n, row_t start) except -2 nogil:
    cdef Py_ssize_t first = seek(rows, 0, start), place = first
    while place < rows.length and not meets(demands, n, rows.rows[place], rows):
        place += 1
    spend(workspace, 16 * (place - first + n))
    return rows.rows[place] if place < rows.length else NO_ROW


cdef inline row_t first_in_bits(Workspace workspace, Covers covers, Demand* demands,
                                Py_ssize_t n, row_t start, size_t width) except -2 nogil:
    """Lists are among the demands only as rows to avoid, and are checked for each row found."""
    cdef word_t[CHUNK_WORDS] chunk
    cdef word_t any_row
    cdef size_t first = (start >> 6) // width * width, word = first, lane
    cdef Py_ssize_t i
    cdef row_t row
    cdef bint has_lists = False
    while word < covers.words:
        for lane in range(width):
            chunk[lane] = covers.all_rows.bits[word + lane]
        for i in range(n):
            if demands[i].cover.bits:
                for lane in range(width):
                    chunk[lane] &= demands[i].cover.bits[word + lane] ^ demands[i].flip
            else:
                has_lists = True
        any_row = 0
        for lane in range(width):
            any_row |= chunk[lane]
        for lane in range(width if any_row else 0):
            while chunk[lane]:
                row = 64 * (word + lane) + lowest_bit(chunk[lane])
                if not has_lists or meets(demands, n, row, NULL):
                    spend(workspace, n * (word - first + 4))
                    return row
                chunk[lane] &= chunk[lane] - 1
                spend(workspace, 16)
        word += width
    spend(workspace, n * (word - first + 4))
    return NO_ROW
