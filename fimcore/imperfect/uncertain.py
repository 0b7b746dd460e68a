"""Transactions in which each item has a probability."""

import reprlib
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, Self, Unpack

import numpy as np
from numpy.typing import NDArray

from fimcore import checks
from fimcore.errors import InputError
from fimcore.labels import in_order, index_of, is_missing, plain
from fimcore.run import Limits, Run
from fimcore.transactions import Rows, Transactions, coding, frames, trusted
from fimcore.transactions.long import id_and_item_positions
from fimcore.transactions.onehot import column_labels, is_sparse
from fimcore.transactions.rows import check_total, look_up

# The arrays that are alive at once while the entries are put in order.
_BYTES_PER_ENTRY = 48
_BASKETS_PER_POLL = 1 << 10


class Uncertain:
    """Each basket is a dict from its items to the probabilities that they are present, which are
    taken to be independent. A probability of 0, None or NaN means that the item is absent.

    >>> Uncertain([{"tea": 0.9, "milk": 0.5}, {"tea": 0.6}])
    Uncertain: 2 rows, 2 items
    """

    def __init__(self, baskets: Iterable[Mapping[Hashable, float]], **limits: Unpack[Limits]):
        with Run(**limits) as run:
            self._read(run, baskets)

    @classmethod
    def from_matrix(
        cls, matrix: Any, labels: Sequence[Hashable] | None = None, **limits: Unpack[Limits]
    ) -> Self:
        """From an array, sparse matrix or frame with a column of probabilities for each item."""
        names: Sequence[Hashable]
        with Run(**limits) as run:
            if is_sparse(matrix) and matrix.ndim == 2:
                cells = matrix.tocoo()
                n_rows, names = matrix.shape[0], range(matrix.shape[1])
                rows, codes, values = cells.row, cells.col, cells.data
            else:
                frame = frames.as_frame(matrix)
                n_rows, names = frame.n_rows, frame.names
                run.require(8 * n_rows * len(names))
                table = np.zeros((n_rows, len(names)))
                for position, name in enumerate(names):
                    table[:, position] = _as_numbers(frame.column(position), f" in column {name!r}")
                rows, codes = table.nonzero()
                values = table[rows, codes]
            return cls.__new__(cls)._fill(
                run, n_rows, rows, codes, column_labels(labels, names), values
            )

    @classmethod
    def from_long(
        cls,
        table: Any,
        id: Hashable,
        item: Hashable,
        probability: Hashable,
        **limits: Unpack[Limits],
    ) -> Self:
        """From one line per transaction and item. The three options name the columns."""
        frame = frames.as_frame(table)
        chosen = id_and_item_positions(frame.names, [id], [item])
        (position,) = frame.positions([probability])
        with Run(**limits) as run:
            ids, items = (coding.encode(run, frame.column(i), frame.names[i]) for i in chosen)
            codes = np.where(ids.codes < 0, -1, items.codes)
            return cls.__new__(cls)._fill(
                run,
                len(ids.values),
                ids.codes,
                codes,
                items.values.tolist(),
                frame.column(position),
            )

    @property
    def possible(self) -> Transactions:
        """The items that each row may hold."""
        return self._possible

    @property
    def probabilities(self) -> NDArray[np.float64]:
        """The probability of each of `possible.codes`."""
        return self._probabilities

    def __len__(self) -> int:
        return len(self.possible)

    def __repr__(self) -> str:
        return repr(self.possible).partition("\n")[0].replace("Transactions", "Uncertain")

    def sample(self, seed: int = 0, number: int = 0) -> Transactions:
        """One way that the transactions may be. Each `seed` has samples by `number`, from 0."""
        seeds = [checks.whole_number(*pair, 0) for pair in (("number", number), ("seed", seed))]
        draws = np.random.default_rng(seeds).random(len(self.probabilities))
        present = np.flatnonzero(draws < self.probabilities)
        data = self.possible
        return trusted(Rows(present.searchsorted(data.offsets), data.codes[present], data.labels))

    def _read(self, run: Run, baskets: Iterable[Mapping[Hashable, float]]) -> Self:
        is_other = isinstance(baskets, str | Mapping) or frames.is_frame(baskets)
        if is_other or not isinstance(baskets, Iterable):
            raise _not_baskets(baskets)
        items: list[Hashable] = []
        values: list[float] = []
        sizes = []
        for basket in baskets:
            if not isinstance(basket, Mapping):
                raise _not_baskets(basket)
            items += basket
            values += basket.values()
            sizes.append(len(basket))
            if not len(sizes) % _BASKETS_PER_POLL:
                run.require(_BYTES_PER_ENTRY * (len(items) + len(sizes)))
                run.poll()
        coded = coding.encode(run, items, "items")
        rows = np.repeat(np.arange(len(sizes)), sizes)
        return self._fill(run, len(sizes), rows, coded.codes, coded.values.tolist(), values)

    def _fill(
        self,
        run: Run,
        n_rows: int,
        rows: NDArray[Any],
        codes: NDArray[Any],
        names: Sequence[Hashable],
        values: Any,
    ) -> Self:
        """Entry i gives `names[codes[i]]` in row `rows[i]`, unless that code is -1."""
        check_total(n_rows)
        run.require(_BYTES_PER_ENTRY * len(rows))
        names = [None if is_missing(name) else plain(name) for name in names]
        labels = tuple(in_order(set(names) - {None}))
        index = index_of(labels)
        codes = look_up(np.array([index.get(name, -1) for name in names]), codes)
        chances = _as_numbers(values, "")
        if (wrong := ((chances < 0) | (chances > 1)) & (codes >= 0)).any():
            at = wrong.argmax()
            raise InputError(
                f"{labels[codes[at]]!r} has the probability {chances[at]} in transaction "
                f"{rows[at]}, counting from 0. Probabilities run from 0 to 1."
            )
        kept = np.flatnonzero((chances > 0) & (codes >= 0))
        keys = rows[kept].astype(np.int64) << 32 | codes[kept]
        order = keys.argsort(kind="stable")
        keys, kept = keys[order], kept[order]
        if len(twice := kept[1:][keys[1:] == keys[:-1]]):
            raise InputError(
                f"{labels[codes[twice[0]]]!r} has two probabilities in transaction "
                f"{rows[twice[0]]}, counting from 0. Combine them into one."
            )
        offsets = keys.searchsorted(np.arange(n_rows + 1, dtype=np.int64) << 32)
        self._possible = trusted(Rows(offsets, codes[kept], labels))
        self._probabilities: NDArray[np.float64] = chances[kept]
        self._probabilities.setflags(write=False)
        return self


def _as_numbers(values: Any, where: str) -> NDArray[np.float64]:
    try:
        array = np.asarray(values)
        if array.dtype == object:
            array = np.array([np.nan if is_missing(value) else value for value in array])
        return array.astype(np.float64).reshape(len(values))
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"Probabilities{where} must be numbers from 0 to 1: {error}.") from None


def _not_baskets(value: object) -> InputError:
    return InputError(
        'Uncertain data is a list of dicts such as {"tea": 0.9}, not '
        f"{reprlib.repr(value)}. For a table, use Uncertain.from_matrix or Uncertain.from_long."
    )
