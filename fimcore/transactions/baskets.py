"""Rows from an iterable of baskets."""

import reprlib
from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from _fimcore.data.intake import BasketEncoder
from fimcore.errors import InputError
from fimcore.labels import is_missing
from fimcore.run import Run
from fimcore.transactions.notes import warn
from fimcore.transactions.rows import Rows, clean


class _NotABasket(Exception):
    """Says what is wrong with one basket, before its position is known."""


def from_iterable(run: Run, baskets: Any, fold_case: bool) -> Rows:
    if isinstance(baskets, Mapping):
        raise InputError(
            "A mapping is ambiguous as data. Pass its .values() if they are baskets, or use "
            "Transactions.from_long, from_onehot or from_table if they are columns."
        )
    if isinstance(baskets, str | bytes) or not np.iterable(baskets):
        raise InputError(
            f"Baskets must be an iterable such as [['milk', 'bread'], ['tea']], "
            f"not {reprlib.repr(baskets)}. For a file, use fimcore.read(path)."
        )
    raw = encoded(run, baskets)
    if len(raw.labels) == 2 and set(raw.labels) == {0, 1} and _is_rectangle(raw.offsets):
        warn(
            f"These baskets hold only the items {raw.labels[0]} and {raw.labels[1]}. If each "
            "place in a row stands for an item, use Transactions.from_onehot."
        )
    return clean(run, raw.offsets, raw.codes, list(raw.labels), fold_case)


def _is_rectangle(offsets: NDArray[np.int64]) -> bool:
    """Whether there are three or more rows of three or more cells, all of one length."""
    widths = np.diff(offsets)
    return len(widths) > 2 and bool(widths[0] > 2 and (widths == widths[0]).all())


def encoded(run: Run, baskets: Iterable[Any], n_before: int = 0) -> Rows:
    """Not yet cleaned. Messages number the baskets from `n_before`."""
    encoder = BasketEncoder(run)
    try:
        offsets, codes, labels = encoder.encode(baskets, _items_of)
    except _NotABasket as error:
        raise InputError(f"Basket {n_before + encoder.n_rows} {error}") from None
    except TypeError as error:
        if "unhashable" not in str(error):
            raise
        raise InputError(
            f"Basket {n_before + encoder.n_rows} holds an item that is not hashable ({error}). "
            "Items are values such as text, numbers or tuples."
        ) from None
    return Rows(offsets, codes, tuple(labels))


def _items_of(basket: Any) -> Iterable[Hashable]:
    if isinstance(basket, np.ndarray) and basket.ndim == 1 and basket.dtype.kind in "iufUO":
        items: list[Hashable] = basket.tolist()
        return items
    if isinstance(basket, str | bytes | bytearray):
        raise _NotABasket(
            f"is the string {reprlib.repr(basket)}, and a string is not a basket. Give each basket "
            "as a list of items, as in [['milk', 'bread'], ['tea']]."
        )
    if isinstance(basket, Mapping):
        raise _NotABasket(
            "is a mapping. Pass its .keys() or .items() as the basket, or use "
            "Transactions.from_table or from_long for records."
        )
    if np.iterable(basket):
        return basket
    if is_missing(basket):
        return ()
    raise _NotABasket(
        f"is {reprlib.repr(basket)}, not a collection of items. Give each basket as a list of "
        "items, as in [[1, 2], [3]]."
    )
