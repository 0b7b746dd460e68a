"""One validated, frozen description of a search."""

import numbers
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self, TypeAlias, TypedDict

from fimcore import checks
from fimcore.errors import InputError, unknown
from fimcore.run import Limits, Run

KINDS = ("all", "closed", "maximal", "generators", "nonderivable", "closed-nonderivable")

Support: TypeAlias = float | numbers.Rational | str
Items: TypeAlias = Hashable | Iterable[Hashable]


class SearchOptions(TypedDict, total=False):
    min_support: Support | None
    min_count: int | None
    top_k: int | None
    kind: str
    min_size: int
    max_size: int | None
    include: Items | None
    exclude: Items | None
    algorithm: str


class Options(SearchOptions, Limits, total=False):
    """All that `mine`, `count` and `stream` take."""


class Selection(Limits, total=False):
    """The options of `mine` that suit a search with any threshold."""

    min_size: int
    max_size: int | None
    include: Items | None
    exclude: Items | None


class FrequentSelection(Selection, total=False):
    min_support: Support | None
    min_count: int | None


@dataclass(frozen=True, kw_only=True)
class Search:
    """Made by `of`, which checks each option."""

    min_support: float | numbers.Rational | None = None
    min_count: int | None = None
    top_k: int | None = None
    kind: str = "all"
    min_size: int = 1
    max_size: int | None = None
    include: Items | None = None
    exclude: Items | None = None
    algorithm: str = "auto"
    #: Not an option: given the problem and the run, returns a further `MakeJudge`.
    criterion: Callable[[Any, Run], Any] | None = None

    @classmethod
    def of(cls, **options: Any) -> Self:
        """From `SearchOptions`, where None stands for the default."""
        given = {}
        for name, value in options.items():
            if name not in SearchOptions.__annotations__:
                raise _unknown_option(name)
            if value is not None:
                given[name] = _checked(name, value)
        search = cls(**given)
        if not given.keys() & {"min_support", "min_count", "top_k"}:
            raise InputError(
                'Give a threshold: min_support="1%", min_count=10 or top_k=100. '
                "fimcore.profile(data) shows how many itemsets each support gives."
            )
        if search.kind == "maximal" and not given.keys() & {"min_support", "min_count"}:
            raise InputError(
                "Whether a set is maximal depends on the threshold. Give min_support or min_count "
                'as well as top_k, or use kind="closed".'
            )
        if given.keys() >= {"min_support", "min_count"}:
            raise InputError("Give min_support or min_count, not both.")
        if search.max_size is not None and search.max_size < search.min_size:
            raise InputError(f"max_size={search.max_size} is below min_size={search.min_size}.")
        return search

    def threshold(self, n_transactions: int) -> int:
        """The lowest count that is frequent."""
        if self.min_support is None:
            return self.min_count or 1
        return count_for(self.min_support, n_transactions)

    def at_count(self, min_count: int, **changes: Any) -> Self:
        """The same search with this threshold."""
        return replace(self, min_support=None, min_count=min_count, **changes)


def split_options(options: Options) -> tuple[Search, Limits]:
    search: dict[str, Any] = dict(options)
    limits: Any = {name: search.pop(name) for name in Limits.__annotations__ if name in search}
    return Search.of(**search), limits


def begin(options: Any, ways_out: str) -> tuple[Search, Run]:
    """The search that `Options` describe, and a run whose errors suggest these ways out."""
    search, limits = split_options(options)
    run = Run(**limits)
    run.ways_out = ways_out
    return search, run


def only(options: Mapping[str, Any], allowed: type) -> Any:
    """The options, after checking that each is a key of the typed dict `allowed`."""
    for name in options:
        if name not in allowed.__annotations__:
            if name in Options.__annotations__:
                raise InputError(f"{name} is an option of mine(), but does not apply here.")
            raise unknown("option", name, allowed.__annotations__)
    return options


def _unknown_option(name: str) -> InputError:
    if name in ("layout", "id", "item", "sep", "header", "skip_rows", "encoding", "fold_case"):
        return InputError(
            f"{name} describes a file. Pass fimcore.read(path, {name}=...) as data, and give any "
            "memory_limit to both calls."
        )
    if name in ("min_lift", "min_leverage", "min_conviction"):
        return InputError(f"{name} chooses among rules: call .where({name}=...) on them.")
    return unknown("option", name, Options.__annotations__)


def _checked(name: str, value: Any) -> Any:
    if name == "min_count" and isinstance(value, float) and 0 < value < 1:
        raise InputError(f"min_count is a number of transactions. Write min_support={value}.")
    if name == "min_support":
        return share(name, value)
    if name == "kind":
        return checks.one_of(name, value, KINDS)
    if name in ("include", "exclude"):
        # A search may look its items up more than once.
        return list(value) if hasattr(value, "__next__") else value
    return value if name == "algorithm" else checks.whole_number(name, value)


def share(name: str, value: object) -> float | numbers.Rational:
    """A support in (0, 1], from a float, a `Fraction` or text such as "1%" or "0.01"."""
    number: Any = _from_text(value) if isinstance(value, str) else value
    if isinstance(number, numbers.Integral) and not isinstance(number, bool) and int(number) > 0:
        raise InputError(
            f"{name}={value!r} could be a count or a percentage. "
            f'Write {name.replace("support", "count")}={number} or {name}="{number}%".'
        )
    if not _is_share(number):
        may_be_percent = isinstance(number, float) and 1 < number <= 100
        raise InputError(
            f'{name} must be a share above 0 and up to 1, such as 0.01 or "1%", not {value!r}.'
            + (f' Did you mean "{number:g}%"?' if may_be_percent else "")
        )
    # Through text, so that a 32-bit 0.07 means 0.07.
    return number if isinstance(number, numbers.Rational) else float(str(number))


def proportion(name: str, value: object) -> float:
    """A number in (0, 1] that is no support, so that 1 can only mean the whole."""
    number: Any = _from_text(value) if isinstance(value, str) else value
    if not _is_share(number):
        raise InputError(
            f'{name} must be above 0 and up to 1, such as 0.5 or "50%", not {value!r}.'
        )
    return 1.0 if number == 1 else float(share(name, number))


def _is_share(number: Any) -> bool:
    is_number = isinstance(number, numbers.Real) and not isinstance(number, bool)
    return bool(is_number and 0 < number <= 1)


def _from_text(text: str) -> object:
    from fractions import Fraction

    text = text.strip()
    try:
        if text.endswith("%"):
            return Fraction(text[:-1]) / 100
        return int(text) if text.isdigit() else Fraction(text) if "/" in text else float(text)
    except (ValueError, ZeroDivisionError):
        return None


def count_for(support: float | numbers.Rational, n: int) -> int:
    """The smallest count c, from 1, with `c / n >= support` in double arithmetic."""
    count = max(int(float(support) * n) - 1, 1)
    while count < n and count / n < float(support):
        count += 1
    return count
