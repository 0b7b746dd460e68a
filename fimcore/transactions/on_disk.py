"""Transactions that are too large for memory, and are kept in a temporary file."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from _fimcore.data import intake
from fimcore.errors import InputError
from fimcore.run import Run
from fimcore.transactions.in_memory import Transactions, trusted
from fimcore.transactions.rows import Rows

if TYPE_CHECKING:
    from fimcore.transactions.row_file import Blocks, RowFile


@dataclass(eq=False, repr=False)
class Spill:
    """The rows of `file` hold numbers, for which `code_of` gives positions in `labels`."""

    file: "RowFile"
    code_of: NDArray[np.int32]
    labels: tuple[Hashable, ...]
    item_counts: NDArray[np.int64]
    notes: tuple[str, ...]

    def batch(self, run: Run, blocks: "Blocks") -> Transactions:
        rows, _ = self.file.read(run, blocks)
        intake.recode(run, rows.offsets, rows.codes, self.code_of, len(self.labels))
        return trusted(Rows(rows.offsets, rows.codes[: rows.offsets[-1]], self.labels))


class StoredTransactions(Transactions):
    """Searches and counts go through the rows in batches. Whatever needs all the rows at once,
    such as indexing, reads the file `name` again, into memory."""

    __slots__ = ("_name", "_read_spill", "_read_whole", "_spill", "_spills_of_runs", "_whole")

    def __init__(
        self,
        name: str,
        spill: Spill,
        read_spill: Callable[[Run], Spill | None],
        read_whole: Callable[[Run], Rows],
    ) -> None:
        no_rows = Rows.none(spill.labels)
        self._adopt(replace(no_rows, item_counts=spill.item_counts, notes=spill.notes))
        self._n_transactions = int(spill.file.sizes[0, 0])
        self._name, self._read_spill, self._read_whole = name, read_spill, read_whole
        self._spill: Spill | None = spill
        self._spills_of_runs: dict[Run, Spill] = {}
        self._whole: Transactions | None = None

    def batches(self, run: Run) -> Sequence[Callable[[], Transactions]]:
        """For each batch a function that reads it, and that any thread may call during the run."""
        spill = self._spill or self._spills_of_runs.get(run)
        if spill is None:
            with run.phase("reading"):
                spill = self._read_spill(run)
            if spill is None:
                raise self._changed()
            run.cleanup.callback(spill.file.close)
            self._check(spill.labels, spill.item_counts, int(spill.file.sizes[0, 0]))
            self._spills_of_runs[run] = spill
            run.cleanup.callback(self._spills_of_runs.pop, run)
        return spill.file.each_block(partial(spill.batch, run))

    def release(self) -> None:
        """Remove the temporary file. A later call that needs the rows makes one of its own."""
        if self._spill is not None:
            self._spill.file.close()
            self._spill = None

    def in_memory(self, run: Run) -> Transactions:
        if self._whole is not None:
            return self._whole
        with run.phase("reading"):
            whole = trusted(self._read_whole(run))
        self._check(whole.labels, whole.item_counts, len(whole))
        return whole

    @property
    def offsets(self) -> NDArray[np.int64]:
        return self._loaded().offsets

    @property
    def codes(self) -> NDArray[np.int32]:
        return self._loaded().codes

    @property
    def ids(self) -> NDArray[Any] | None:
        return self._loaded().ids

    def __len__(self) -> int:
        return self._n_transactions

    def __iter__(self) -> Iterator[tuple[Any, ...]]:
        return iter(self._loaded())

    def __getitem__(self, key: Any) -> Any:
        return self._loaded()[key]

    def __reduce__(self) -> tuple[Any, ...]:
        return self._loaded().__reduce__()

    def __repr__(self) -> str:
        title = f"Transactions: {len(self):,} rows on disk, {len(self.labels):,} items"
        return "\n  ".join([title, *self.notes])

    def _loaded(self) -> Transactions:
        with Run() as run:
            self._whole = self.in_memory(run)
        return self._whole

    def _check(self, labels: tuple[Hashable, ...], counts: NDArray[np.int64], n_rows: int) -> None:
        if (labels, n_rows) != (self.labels, len(self)) or (counts != self.item_counts).any():
            raise self._changed()

    def _changed(self) -> InputError:
        return InputError(f"{self._name} has changed since it was read. Read or mine it again.")
