"""Itemsets and their counts."""

import dataclasses
from collections.abc import Hashable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, Unpack, cast

import numpy as np
from numpy.typing import NDArray

from fimcore import checks
from fimcore.errors import InputError
from fimcore.io import Data, as_transactions
from fimcore.options import Items
from fimcore.results.columnar import Columnar
from fimcore.results.columns import Column, ItemColumn
from fimcore.results.origin import Origin
from fimcore.run import Limits, Run

if TYPE_CHECKING:
    from fimcore.results.rules import Rules

# Enough to tell other data from that which was mined.
_SETS_TO_VERIFY = 100


class Itemsets(Columnar):
    """Sets of items with their counts, in the columns items, size, count and support.

    Iteration gives `(items, count)`, with the items as a tuple in label order.
    """

    _noun = "itemsets"
    _leading_columns = ("items", "size", "count", "support")

    def __init__(
        self,
        codes: NDArray[Any],
        offsets: NDArray[np.int64],
        counts: NDArray[np.int64],
        labels: Iterable[Hashable],
        origin: Origin,
    ) -> None:
        items = ItemColumn(codes, offsets, tuple(labels))
        super().__init__({"items": items, "count": counts}, items.labels, origin)

    def __iter__(self) -> Iterator[tuple[tuple[Any, ...], int]]:
        return self._items.tuples(self.counts)

    def __contains__(self, items: Iterable[Hashable]) -> bool:
        """Whether exactly this set is one of the rows."""
        wanted = {items} if isinstance(items, str) or not isinstance(items, Iterable) else {*items}
        if not wanted.issubset(self.labels):
            return False
        held, size = self._holding("items", list(wanted))
        return bool(np.any((held == size) & (self.sizes == size)))

    def to_dict(self) -> dict[frozenset[Any], int]:
        return dict(zip(self._items.objects(frozenset), self.counts.data, strict=True))

    def rules(
        self,
        *,
        min_confidence: float | str,
        antecedent: Items = None,
        consequent: Items = None,
        max_consequent_size: int | None = 1,
        skip_missing: bool = True,
        data: Data = None,
        **limits: Unpack[Limits],
    ) -> "Rules":
        """The rules whose two sides together are one of these sets; see `fimcore.rules`.

        What these sets do not say is counted in the transactions that were mined. Sets that were
        loaded or unpickled no longer have them: pass them as `data`.
        """
        from fimcore.results.association.options import Induction
        from fimcore.results.rules import Rules

        options = Induction.checked(min_confidence, max_consequent_size, skip_missing)
        with Run(**limits) as run:
            origin = self._origin_with(run, data)
            options = options.limited_to(antecedent, consequent, origin.data, self.labels)
            return Rules._induced(run, self._items, self.counts, origin, options)

    def measure(
        self, name: str, *, data: Data = None, **limits: Unpack[Limits]
    ) -> NDArray[np.float64]:
        """For each set, its "support_quotient" or "all_confidence", or the minimum, maximum or
        mean of a measure over its rules with one-item consequents, such as "mean_lift"."""
        from fimcore.results.association import set_measures

        name = checks.one_of("measure", name, ("support", *set_measures.NAMES))
        if name == "support":
            return self.supports
        with Run(**limits) as run, run.phase("measuring"):
            origin = self._origin_with(run, data)
            return set_measures.measure(run, self._items, self.counts, origin, name)

    def plot(self, kind: str = "ranked", *, k: int = 20, by: str = "count", ax: Any = None) -> Any:
        """Draw the supports of the k best sets ("ranked"), or the "spectrum" of all of them.
        Returns matplotlib axes: `ax`, or new ones."""
        from fimcore.results import pictures

        return pictures.of_itemsets(self, kind, k, by, ax)

    def to_mlxtend(self) -> Any:
        """The `pandas.DataFrame` that mlxtend's miners return with `use_colnames=True`."""
        from fimcore.results import mlxtend_frames

        return mlxtend_frames.of_itemsets(self._items, self.supports)

    def _origin_with(self, run: Run, data: Data) -> Origin:
        from fimcore.transactions.covers import count_sets

        if self.origin.kind in ("expected", "probable"):
            raise InputError(
                "Rules and measures need real counts, and these sets come from uncertain data. "
                "Mine its sample() instead."
            )
        if data is None:
            return self.origin
        data = self.origin.comparable(run, as_transactions(data, run))
        sample = self[:: len(self) // _SETS_TO_VERIFY + 1]
        counts = count_sets(run, data, sample._items.codes, sample._items.offsets, self.labels)
        if data.n_transactions != self.n_transactions or (counts != sample.counts).any():
            raise InputError("data must be the transactions that these itemsets were mined from.")
        return dataclasses.replace(self.origin, data=data)

    def _derive(self, name: str) -> Column:
        if name not in self.columns:
            from fimcore.results.association import set_measures

            if name in set_measures.NAMES:
                return self.measure(name)
        return super()._derive(name)

    @property
    def _items(self) -> ItemColumn:
        return cast(ItemColumn, self._stored["items"])

    def _item_columns(self) -> dict[str, ItemColumn]:
        """A further column of items, such as a closure, is no part of the set."""
        return {"items": self._items}

    def _fimi_line(self) -> str:
        values = ", ".join(f"{{{name}}}" for name in self._stored if name != "items")
        return f"{{items}} ({values})"

    def _amount(self) -> str:
        return self.origin.describe(len(self))
