"""How a result was made."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from fimcore.errors import InputError
from fimcore.options import Search
from fimcore.results import text
from fimcore.run import Run
from fimcore.transactions import Transactions
from fimcore.transactions.alike import Encoding


@dataclass(frozen=True, kw_only=True)
class Origin:
    """The search and the data behind a result."""

    n_transactions: int
    min_count: int
    kind: str
    min_size: int = 1
    max_size: int | None = None
    stats: Mapping[str, Any] = field(default_factory=dict, compare=False)
    #: The `Transactions` that were mined, for counting what the result does not hold.
    data: Any = field(default=None, compare=False, repr=False)
    #: Whether the result holds every itemset of its kind within the sizes.
    complete: bool = False
    #: Whether items were removed before the search.
    has_exclusions: bool = False
    #: A sentence that says why the result is empty, if it is.
    empty_reason: str = ""
    #: For rules: min_confidence, skip_missing, and the space of rules that was searched.
    rule_search: Mapping[str, Any] = field(default_factory=dict, compare=False)
    #: The columns of a table that have missing values, noted when `data` is left behind.
    columns_with_gaps: Sequence[str] = field(default=(), compare=False)
    #: That of the mined data, noted when `data` is left behind or replaced.
    noted_encoding: Encoding | None = field(default=None, compare=False, repr=False)

    @property
    def encoding(self) -> Encoding:
        if self.noted_encoding is None and self.data is not None:
            return Encoding(self.data.bins, self.data._rows.ancestry)
        return self.noted_encoding or Encoding()

    def comparable(self, run: Run, data: Transactions) -> Transactions:
        """`data`, with items that mean what those of the result do."""
        self.need_whole_counts()
        return self.encoding.applied_to(run, data)

    def need_whole_counts(self) -> None:
        if self.kind == "fuzzy":
            raise InputError(
                "The counts of fuzzy sets and rules are sums of degrees, so they can be neither "
                "tested nor matched against transactions."
            )

    @classmethod
    def of(cls, search: Search, n_transactions: int, **others: Any) -> Self:
        """With the threshold, the kind and the sizes of `search`."""
        return cls(
            n_transactions=n_transactions,
            min_count=search.threshold(n_transactions),
            kind=search.kind,
            min_size=search.min_size,
            max_size=search.max_size,
            **others,
        )

    def __getstate__(self) -> dict[str, Any]:
        """What is pickled or saved. The data stays behind: whoever hands on a result does not
        expect the transactions, which may be large or private, to go with it."""
        from fimcore.transactions.attributes import Gaps

        gaps = self.columns_with_gaps if self.data is None else Gaps(self.data).names
        noted = {"columns_with_gaps": gaps, "noted_encoding": self.encoding}
        return {**vars(self), "stats": dict(self.stats), "data": None, **noted}

    def describe(self, n_sets: int) -> str:
        """Such as "12 closed itemsets"."""
        kind = "" if self.kind == "all" else self.kind.removesuffix("s") + " "
        return f"{text.rounded(n_sets)} {kind}itemset{'' if n_sets == 1 else 's'}"
