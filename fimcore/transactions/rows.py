"""The arrays behind `Transactions`, and the one way from raw codes to clean ones."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from _fimcore.base.workspace import Workspace
from _fimcore.data import intake
from _fimcore.derive import ragged
from fimcore.errors import InputError
from fimcore.labels import in_order, index_of, is_missing, plain
from fimcore.run import Run
from fimcore.transactions.binning import Bins
from fimcore.transactions.notes import note, recoding_notes, warn

MAX_TRANSACTIONS = 2**31 - 1
# NumPy sees no Ctrl-C within a call, and makes a wide copy of codes. So many stay in the cache.
_CODES_PER_STEP = 1 << 16

#: The more general items that an item implies: its categories, or the intervals around it.
Ancestry: TypeAlias = Callable[[Hashable], Sequence[Hashable]]


@dataclass(eq=False, repr=False)
class Rows:
    """Contiguous arrays that native code can trust; `Transactions` describes them."""

    offsets: NDArray[np.int64]
    codes: NDArray[np.int32]
    labels: tuple[Hashable, ...]
    weights: NDArray[np.int32] | None = None
    #: Counted when first needed, unless the maker has them anyway.
    item_counts: NDArray[np.int64] | None = None
    notes: tuple[str, ...] = ()
    #: Each row's id, in an array of the library that it came from.
    ids: Any = None
    bins: dict[Hashable, Bins | None] | None = None
    #: How the rows were extended, if they were.
    ancestry: tuple[Ancestry, ...] = ()

    @classmethod
    def none(cls, labels: tuple[Hashable, ...] = ()) -> Self:
        return cls(np.zeros(1, np.int64), np.zeros(0, np.int32), labels)

    def __len__(self) -> int:
        return len(self.offsets) - 1


def check_total(total: float) -> None:
    if total > MAX_TRANSACTIONS:
        raise InputError(
            f"The data holds {total:,.0f} transactions, weights included, and the most that can "
            f"be counted is {MAX_TRANSACTIONS:,}. Scale the weights down or take a sample."
        )


def clean(
    run: Run,
    offsets: NDArray[np.int64],
    codes: NDArray[np.int32],
    labels: Sequence[Hashable],
    fold_case: bool = False,
) -> Rows:
    """Rows from valid arrays, which are overwritten. Code -1 is a missing value, and `labels` may
    be in any order, missing or equal to one another."""
    uses = uses_of(codes, len(labels)) if fold_case else None
    code_of, ordered, notes = ordered_labels(labels, uses)
    notes += recoding_notes(*intake.recode(run, offsets, codes, code_of, len(ordered)))
    return Rows(offsets, codes[: offsets[-1]], ordered, notes=notes)


def ordered_labels(
    labels: Sequence[Hashable], uses: NDArray[np.int64] | None
) -> tuple[NDArray[np.int32], tuple[Hashable, ...], tuple[str, ...]]:
    """Each label's position among the sorted, distinct ones or -1; those; and any notes. Given
    how often each is used, letter case is folded."""
    notes: tuple[str, ...] = ()
    if not set(map(type, labels)) <= {int, str}:
        labels = [None if is_missing(label) else plain(label) for label in labels]
    if uses is not None:
        labels, notes = _with_one_spelling(labels, uses.tolist())
    distinct = dict.fromkeys(labels)
    distinct.pop(None, None)
    ordered = in_order(distinct)
    if ordered == labels:
        code_of = np.arange(len(labels), dtype=np.int32)
    else:
        index = index_of(ordered)
        index[None] = -1
        code_of = np.fromiter(map(index.__getitem__, labels), np.int32, len(labels))
    return code_of, tuple(ordered), notes


def _with_one_spelling(
    labels: Sequence[Hashable], counts: list[int]
) -> tuple[list[Hashable], tuple[str, ...]]:
    """Each text in the letter case that is most often used for it."""
    uses: dict[str, int] = {}
    for label, count in zip(labels, counts, strict=True):
        if isinstance(label, str):
            uses[label] = uses.get(label, 0) + count
    usual = {text.casefold(): text for text in sorted(uses, key=lambda text: (uses[text], text))}
    folded = [usual[label.casefold()] if isinstance(label, str) else label for label in labels]
    return folded, note(len(uses) - len(usual), "spelling{s} merged by letter case")


def warn_of_case(rows: Rows) -> Rows:
    """Labels from a file or a table that differ only in case are usually one item typed twice."""
    texts = [label for label in rows.labels if isinstance(label, str)]
    if len(set(map(str.casefold, texts))) < len(texts):
        last = dict(zip(map(str.casefold, texts), texts, strict=True))
        text = next(text for text in texts if last[text.casefold()] != text)
        (remark,) = note(
            len(texts) - len(last), "item{s} kept apart from another by letter case alone"
        )
        remark += f", such as {text!r} and {last[text.casefold()]!r}"
        rows.notes += (remark,)
        warn(f"{remark}. Pass fold_case=True to merge them.")
    return rows


def weighted(run: Run, rows: Rows, weights: Any) -> Rows:
    """`rows` with the user's weights, checked. Rows of weight 0 are left out."""
    if weights is None:
        return rows
    values = np.asarray(weights if hasattr(weights, "__len__") else _listed(weights))
    if values.shape != (len(rows),):
        raise InputError(
            f"weights must hold one number for each of the {len(rows):,} rows, "
            f"but its shape is {values.shape}."
        )
    try:
        numbers = values.astype(np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"weights must be whole numbers from 0: {error}.") from None
    wrong = ~((numbers >= 0) & (numbers == np.floor(numbers)) & np.isfinite(numbers))
    if wrong.any():
        row = int(wrong.argmax())
        raise InputError(
            f"weights must be whole numbers from 0, each saying how often its row occurs; "
            f"weights[{row}] is {plain(values[row])!r}."
        )
    check_total(numbers.sum())
    rows = replace(rows, weights=numbers.astype(np.int32), item_counts=None)
    if numbers.all():
        return rows
    kept = take(run, rows, np.flatnonzero(numbers))
    kept.notes = rows.notes + note(len(rows) - len(kept), "row{s} of weight 0 left out")
    return kept


def _listed(weights: Any) -> Any:
    return list(weights) if hasattr(weights, "__iter__") else weights


def take(run: Run, rows: Rows, positions: NDArray[np.integer[Any]]) -> Rows:
    """The rows at valid positions from 0, with the same labels."""
    codes, offsets = take_rows(run, rows.codes, rows.offsets, positions)
    weights = None if rows.weights is None else rows.weights[positions]
    ids = None if rows.ids is None else rows.ids.take(positions)
    return Rows(
        offsets, codes, rows.labels, weights, ids=ids, bins=rows.bins, ancestry=rows.ancestry
    )


def take_rows(
    run: Run, codes: NDArray[Any], offsets: NDArray[np.int64], positions: NDArray[Any]
) -> tuple[NDArray[Any], NDArray[np.int64]]:
    """The codes and the offsets of the rows at valid positions from 0."""
    positions = np.ascontiguousarray(positions, np.promote_types(positions.dtype, np.int32))
    return ragged.take_rows(Workspace(run), codes, offsets, positions)


def look_up(table: NDArray[Any], codes: NDArray[np.int32]) -> NDArray[np.int32]:
    """`table[codes]`, with -1 for -1."""
    table, found = np.append(table, -1).astype(np.int32), np.empty(len(codes), np.int32)
    for start in range(0, len(codes), _CODES_PER_STEP):
        part = slice(start, start + _CODES_PER_STEP)
        table.take(codes[part], out=found[part], mode="wrap")
    return found


def uses_of(codes: NDArray[Any], n_values: int) -> NDArray[np.int64]:
    """How often each code from 0 occurs. -1, a missing value, is not counted."""
    uses = np.zeros(n_values + 1, np.int64)
    for start in range(0, len(codes), _CODES_PER_STEP):
        np.add.at(uses, codes[start : start + _CODES_PER_STEP], 1)
    return uses[:-1]


def count_marked(
    run: Run, codes: NDArray[Any], offsets: NDArray[np.int64], n_labels: int, chosen: Any
) -> NDArray[np.int32]:
    """How many of the `chosen` codes, given as positions or as a mask, each row holds."""
    marked = np.zeros(n_labels, np.uint8)
    marked[chosen] = 1
    totals = run.zeros(len(offsets) - 1, np.int32)
    ragged.count_marked(Workspace(run), codes, offsets, marked, totals)
    return totals


def copied(run: Run, values: NDArray[Any], dtype: type[np.generic]) -> NDArray[Any]:
    """A contiguous, writable copy that counts against the budget."""
    copy = run.empty(len(values), dtype)
    copy[:] = values
    return copy


def concatenated(run: Run, parts: Sequence[NDArray[Any]], dtype: type[np.generic]) -> NDArray[Any]:
    """As `copied`, for parts that are each copied in a moment."""
    whole, start = run.empty(sum(map(len, parts)), dtype), 0
    for part in parts:
        whole[start : start + len(part)] = part
        start += len(part)
        run.poll()
    return whole


def from_codes(run: Run, offsets: Any, codes: Any, labels: Sequence[Hashable]) -> Rows:
    offsets, codes = _integers("offsets", offsets), _integers("codes", codes)
    if (
        not len(offsets)
        or offsets[0] != 0
        or offsets[-1] != len(codes)
        or (offsets[1:] < offsets[:-1]).any()
    ):
        raise InputError(f"offsets must rise from 0 to the number of codes, {len(codes):,}.")
    if len(codes) and not 0 <= codes.min() <= codes.max() < len(labels):
        raise InputError(f"codes must be positions in labels, which holds {len(labels):,} items.")
    return clean(
        run, copied(run, offsets, np.int64), copied(run, codes, np.int32), hashables(labels)
    )


def hashables(labels: Sequence[Hashable]) -> Sequence[Hashable]:
    """The user's labels, checked."""
    try:
        hash(labels := tuple(labels))
    except TypeError as error:
        raise InputError(f"labels must be a sequence of hashable values: {error}.") from None
    return labels


def _integers(name: str, values: Any) -> NDArray[Any]:
    array = np.asarray(values)
    if array.ndim != 1 or (array.size and array.dtype.kind not in "iu"):
        raise InputError(f"{name} must be a one-dimensional array of integers.")
    return array
