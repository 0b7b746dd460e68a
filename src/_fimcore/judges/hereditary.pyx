"""The base of judges for a property that passes from a set to all its subsets."""

from _fimcore.base.types cimport count_t
from _fimcore.base.workspace cimport take_zeros


cdef class Hereditary(Judge):
    """Refuses an item at once below a prefix with which it has failed. Perfect extensions must
    not join the prefix. `data_codes` has an entry for each rank."""

    def __cinit__(self, Workspace workspace not None, covers, data_codes, *args):
        cdef size_t n = len(data_codes) + 1
        self.workspace = workspace
        self.visit_of_size = <int64_t*>take_zeros(workspace, n * sizeof(int64_t))
        self.refused = <Visit*>take_zeros(workspace, n * sizeof(Visit))
        self.n_visits = self.visit_of_size[0] = 1

    cdef int passes(self, const Prefix* prefix) except -1 nogil:
        """Whether the prefix has the property, as it had before its last item came."""
        with gil:
            raise NotImplementedError

    cdef int viable(self, const Prefix* prefix, count_t count) except -1 nogil:
        cdef int last = prefix.size - 1
        cdef Visit* refused = &self.refused[prefix.items[last]]
        if refused.size <= last and refused.number == self.visit_of_size[refused.size]:
            return 0
        if not self.passes(prefix):
            refused[0] = Visit(self.visit_of_size[last], last)
            return 0
        self.n_visits += 1
        self.visit_of_size[prefix.size] = self.n_visits
        return 1
