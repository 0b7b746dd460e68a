"""Divide and conquer over conditional databases: what Eclat, LCM, FP-growth and SaM have in common.

They differ in how they hold a database. Perfect extensions, reordering, merging equal rows and the
k-items machine are applied here. A database's items are taken from the last to the first.
"""

cimport cython

from _fimcore.base.control cimport Control, address_of
from _fimcore.base.types cimport item_t, offset_t, word_t
from _fimcore.base.workspace cimport mark, release, spend, take, take_zeros
from _fimcore.divide cimport occurrences
from _fimcore.divide.conditional cimport Row, holds_all, reorder
from _fimcore.divide.equal_rows cimport merge_equal
from _fimcore.divide.masks cimport MASK_ITEMS, bits_below
from _fimcore.report.reporter cimport (
    Reporter,
    add_perfect,
    extend,
    has_room,
    imperfect_limit,
    worth_descending,
)


@cython.final
cdef class Root:
    """The database of the empty prefix, which all threads read. `rows` are ranked."""

    def __cinit__(self, Control control not None, problem, rows, int max_packed, int max_tabled):
        cdef const count_t[::1] counts = problem.counts
        cdef int rank, n = counts.shape[0]
        self.closed, self.maximal = problem.target == "closed", problem.target == "maximal"
        self.workspace = Workspace(control)
        self.max_packed = min(max_packed, n)
        self.max_tabled = max_tabled if problem.target == "all" else 0
        cdef Machine machine = Machine(self.workspace, self.max_packed, self.max_tabled)
        self.database.entries = <Entry*>take(self.workspace, n * sizeof(Entry))
        self.database.n_items, self.database.n_packed = n, machine.max_packed
        for rank in range(n):
            self.database.entries[rank] = Entry(NULL, 0, counts[rank], rank, rank)

        self.items = rows.items
        self.rows = Rows(<Row*>take(self.workspace, len(rows) * sizeof(Row)), len(rows))
        cdef const item_t* items = <item_t*>address_of(rows.items)
        cdef const offset_t* offsets = <offset_t*>address_of(rows.offsets)
        cdef const count_t* weights = NULL
        if rows.weights is not None:
            weights = <count_t*>address_of(rows.weights)
        cdef Workspace scratch = Workspace(control)
        cdef Py_ssize_t i
        with nogil:
            for i in range(self.rows.n):
                self.rows.at[i] = row_of(
                    items + offsets[i], items + offsets[i + 1], weights[i] if weights else 1
                )
                spend(scratch, 32)
            merge_equal(scratch, &self.rows, n)
            machine.load_rows(&self.database, self.rows)

    def list_occurrences(self):
        """For a miner that leaves `gather` as it is."""
        with nogil:
            occurrences.index_rows(self.workspace, self.rows, &self.database)


cdef inline Row row_of(const item_t* item, const item_t* end, count_t weight) noexcept nogil:
    cdef word_t head = 0
    while item < end and item[0] < MASK_ITEMS:
        head |= <word_t>1 << item[0]
        item += 1
    return Row(head, item, end - item, weight)


cdef class Divide(DepthFirst):
    """`condenser` tells closed and maximal sets, unless the miner does that itself."""

    def __cinit__(self, Reporter reporter not None, Root root not None, Condenser condenser):
        cdef size_t n = root.database.n_items
        self.root, self.whole, self.condenser = root, root.database, condenser
        self.scratch = Workspace(self.workspace.control)
        self.empty = mark(self.scratch)
        self.projector = Projector(self.workspace, n)
        self.machine = Machine(self.workspace, root.max_packed, root.max_tabled)
        self.found = <Entry*>take_zeros(self.workspace, (n + 1) * sizeof(Entry))

    cdef int gather(self, Database* database, int index) except -1 nogil:
        """Set `gathered` to copies of the rows that hold an item, cut off before it."""
        return occurrences.gather(self.scratch, database, index, False, &self.gathered)

    cdef int build(self, Rows rows, Database* child) except -1 nogil:
        """Hold distinct rows in the miner's form. Their tails last, but not the array."""
        with gil:
            raise NotImplementedError

    cdef int count(self, Database* database, int index) except -1 nogil:
        """List an item's frequent extensions in `found`, in order, each with its `source` and
        `count`. Return their number, or REJECTED if no set here or below is wanted."""
        if index == 0:
            return 0
        self.gather(database, index)
        self.n_gathered_items = index
        return self.projector.count(self.gathered, index, self.reporter.min_count, self.found)

    cdef int project(self, const Database* database, int index, Database* child) except -1 nogil:
        """Complete the database of the item just counted. It has its entries and `n_packed`."""
        cdef Rows* rows = &self.gathered
        self.projector.project(self.workspace, rows, self.n_gathered_items, child, 2)
        if child.n_packed:
            self.machine.load_rows(child, rows[0])
        if child.n_packed == child.n_items:
            return 0
        if self.root.maximal:
            child.joint_count = joint_count_of_rows(rows[0], child.n_items)
            if child.joint_count >= self.reporter.min_count:
                return 0
        merge_equal(self.scratch, rows, child.n_items)
        return self.build(rows[0], child)

    cdef int admits(self, Database* child, count_t count) except -1 nogil:
        """Whether the prefix, which has its perfect extensions, is closed. For maximal sets, it is
        enough to say whether any may lie here or below."""
        if self.root.maximal and child.n_items < 2:
            return 1
        return self.condenser.is_closed(&self.reporter.prefix, count)

    cdef int is_maximal(self, const Database* child, count_t count) except -1 nogil:
        """Asked of an admitted prefix, once all the child's items have joined it."""
        return self.condenser.is_maximal(&self.reporter.prefix, count)

    cdef int start(self, Node* root) except -1 nogil:
        if not self.root.maximal or not self.whole.n_items:
            root.count = self.reporter.total
        if worth_descending(self.reporter, self.whole.n_items):
            root.n_branches, root.data = n_branches(&self.whole), &self.whole
        return 0

    cdef int expand(self, const Node* parent, int branch, Node* node) except -1 nogil:
        cdef Database* database = <Database*>parent.data
        cdef int n_found, index = database.n_items - 1 - branch
        if index < database.n_tabled:
            return self.machine.report_table(self.reporter, database)
        cdef count_t count = database.entries[index].count
        cdef bint condensing = self.root.closed or self.root.maximal
        if not extend(self.reporter, database.entries[index].item, count):
            return 0
        if not self.root.maximal:
            node.count = count
        if not condensing and (index == 0 or not has_room(self.reporter)):
            return 0

        release(self.scratch, self.empty)
        if index < database.n_packed:
            n_found = self.machine.count(database, index, self.reporter.min_count, self.found)
        else:
            n_found = self.count(database, index)
        cdef Database* child = NULL
        if n_found != REJECTED:
            child = choose(self, database, index, n_found)
        if not child or condensing and not self.admits(child, count):
            node.count = 0
            return 0
        if self.root.maximal and child.n_items < 2:
            return join_all(self, child, child.entries[0].count if child.n_items else count, node)
        if not worth_descending(self.reporter, child.n_items):
            return 0

        if child.n_items + child.n_witnesses == 1:
            pass  # its one branch has nothing to count
        elif index < database.n_packed:
            self.machine.project(index, child)
        else:
            self.project(database, index, child)
        if self.root.maximal:
            if child.n_packed == child.n_items:
                child.joint_count = joint_count_of_patterns(child)
            if child.joint_count >= self.reporter.min_count:
                return join_all(self, child, child.joint_count, node)
        node.n_branches, node.data = n_branches(child), child
        return 0


cdef inline int n_branches(const Database* database) noexcept nogil:
    return database.n_items - max(database.n_tabled - 1, 0)


cdef inline Database* choose(Divide miner, const Database* database, int index,
                             int n_found) except NULL nogil:
    """Set aside the perfect extensions that were found, and make a database of the others."""
    cdef count_t limit = imperfect_limit(miner.reporter, database.entries[index].count)
    cdef size_t size = sizeof(Database) + n_found * sizeof(Entry)
    cdef Database* child = <Database*>take(miner.workspace, size)
    cdef Entry* entries = <Entry*>(child + 1)
    cdef int i, n = 0, n_items = 0
    for i in range(n_found):
        entries[n] = miner.found[i]
        entries[n].item = database.entries[entries[n].source].item
        if entries[n].count <= limit:
            n_items += entries[n].source < index
            n += 1
        elif entries[n].source < index:
            add_perfect(miner.reporter, entries[n].item)
    cdef int n_packed = min(n_items, miner.machine.max_packed)
    if n_packed == n_items or database == &miner.whole or not miner.fixed_order:
        reorder(entries, n_items)
    child[0] = Database(entries, n_items, n - n_items, n_packed, 0, NULL, 0, 0, NULL, NULL)
    return child


cdef int join_all(Divide miner, const Database* child, count_t count, Node* node) except -1 nogil:
    """When all extensions are frequent together, no other set below can be maximal."""
    cdef int i
    for i in range(child.n_items):
        add_perfect(miner.reporter, child.entries[i].item)
    if miner.is_maximal(child, count):
        node.count = count
    return 0


cdef count_t joint_count_of_rows(Rows rows, int n_items) noexcept nogil:
    cdef Py_ssize_t i
    cdef count_t total = 0
    for i in range(rows.n):
        if holds_all(&rows.at[i], n_items):
            total += rows.at[i].weight
    return total


cdef count_t joint_count_of_patterns(const Database* database) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(database.n_patterns):
        if database.patterns[i].mask == bits_below(database.n_items):
            return database.patterns[i].weight
    return 0
