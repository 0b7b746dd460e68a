# A choice is some ascending positions below n.

cdef inline void first_choice(int* chosen, int n_chosen) noexcept nogil:
    cdef int i
    for i in range(n_chosen):
        chosen[i] = i


cdef inline bint next_choice(int* chosen, int n_chosen, int n) noexcept nogil:
    """Step on in dictionary order. False if this was the last choice of its size."""
    cdef int later, moved = n_chosen - 1
    while moved >= 0 and chosen[moved] == n - n_chosen + moved:
        moved -= 1
    if moved < 0:
        return False
    chosen[moved] += 1
    for later in range(moved + 1, n_chosen):
        chosen[later] = chosen[later - 1] + 1
    return True
