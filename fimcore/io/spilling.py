"""Writes batches of rows to a temporary file, and numbers their items across batches."""

import sys
import threading
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from _fimcore.data import intake
from fimcore.errors import LimitExceeded
from fimcore.run import Run
from fimcore.transactions.notes import Note, note, recoding_notes
from fimcore.transactions.on_disk import Spill
from fimcore.transactions.row_file import Budget, RowFile, bands
from fimcore.transactions.rows import Rows, check_total, ordered_labels, uses_of

FromText: TypeAlias = Callable[[list[str | None]], list[Any]]

# Besides the label itself: its entries here, in the sorted labels and in a search's arrays.
_BYTES_PER_LABEL = 150
_TOO_MANY_ITEMS = (
    "The first {:,} different items do not fit in memory_limit. Raise it; or, if each line holds "
    'an id and an item, use read(path, layout="long", memory_limit=...) or --layout long.'
)


class Spiller:
    """Any thread may add rows. If their labels are text, `from_text` converts all at the end."""

    def __init__(self, run: Run, from_text: FromText | None, fold_case: bool) -> None:
        self.run, self.budget = run, Budget.of(run)
        self.file = RowFile()
        #: How often each kind of `note` applies.
        self.dropped: Counter[str] = Counter()
        self._remarks: set[str] = set()
        self._from_text, self._fold_case = from_text, fold_case
        self._number_of: dict[Hashable, int] = {}
        self._uses = np.zeros(0, np.int64)
        self._label_bytes = 0
        self._lock = threading.Lock()

    def numbers_of(self, labels: Sequence[Hashable], uses: NDArray[np.int64]) -> NDArray[np.int32]:
        """Each label's number in the whole file. `uses` says how often it occurs in this batch."""
        if self._from_text:
            labels = [label if label is None else str(label) for label in labels]
        with self._lock:
            number_of = self._number_of
            new = [label for label in dict.fromkeys(labels) if label not in number_of]
            self._label_bytes += sum(map(sys.getsizeof, new)) + _BYTES_PER_LABEL * len(new)
            try:
                self.run.require(self._label_bytes)
            except LimitExceeded:
                raise LimitExceeded(_TOO_MANY_ITEMS.format(len(number_of) + len(new))) from None
            number_of.update(zip(new, range(len(number_of), sys.maxsize), strict=False))
            numbers = np.fromiter(map(number_of.__getitem__, labels), np.int32, len(labels))
            self._uses = np.pad(self._uses, (0, len(new))) if new else self._uses
            np.add.at(self._uses, numbers, uses)
        return numbers

    def add(self, order: int, rows: Rows) -> None:
        """Rows with labels of their own, as `clean` takes them. They are overwritten."""
        uses = rows.item_counts
        if uses is None:
            uses = uses_of(rows.codes, len(rows.labels))
        numbers = self.numbers_of(rows.labels, uses)
        if None in self._number_of:  # or two gaps in a row would be noted as a repeated item
            numbers[numbers == self._number_of[None]] = -1
        self.add_numbered(order, rows, numbers)

    def add_numbered(
        self, order: int, rows: Rows, numbers: NDArray[np.int32] | None = None
    ) -> None:
        n_numbers = len(self._number_of)
        table = np.arange(n_numbers, dtype=np.int32) if numbers is None else numbers
        self._note_recoding(intake.recode(self.run, rows.offsets, rows.codes, table, n_numbers))
        self.note(rows.notes)
        for band in bands(np.diff(rows.offsets) + 1, 2 * self.budget.batch_cells):
            offsets = rows.offsets[band.start : band.stop + 1]
            self.file.add(order, band.start, Rows(offsets, rows.codes, ()))
        check_total(self.file.sizes[0, 0])

    def note(self, notes: Sequence[str]) -> None:
        with self._lock:
            for remark in notes:
                if isinstance(remark, Note):
                    self.dropped[remark.text] += remark.amount
                else:
                    self._remarks.add(remark)

    def finish(self) -> Spill:
        labels: list[Any] = list(self._number_of)
        self._number_of.clear()
        labels = self._from_text(labels) if self._from_text else labels
        labels = [label if n else None for label, n in zip(labels, self._uses, strict=True)]
        code_of, ordered, notes = ordered_labels(labels, self._uses if self._fold_case else None)
        counts = np.zeros(len(ordered), np.int64)

        # Counted only now, since different numbers may have turned out to be one item.
        def count(_: int, read: Callable[[], tuple[Rows, Any]]) -> None:
            rows, _buckets = read()
            arrays = (self.run, rows.offsets, rows.codes)
            self._note_recoding(intake.recode(*arrays, code_of, len(ordered)))
            found = intake.count_items(*arrays, None, len(ordered))
            with self._lock:
                np.add(counts, found, out=counts)

        blocks = self.file.each_block(partial(self.file.read, self.run))
        self.budget.share(self.run, count, blocks, "counting items")
        for text, amount in sorted(self.dropped.items()):
            notes += note(amount, text)
        return Spill(self.file, code_of, ordered, counts, (*sorted(self._remarks), *notes))

    def _note_recoding(self, left_out: tuple[int, int]) -> None:
        self.note(recoding_notes(*left_out))
