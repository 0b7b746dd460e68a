"""From transactions to rules: find the itemsets that the wanted rules need, and split them."""

import dataclasses
from collections.abc import Callable, Iterator, Sequence
from typing import Unpack

import numpy as np
from numpy.typing import NDArray

from fimcore.errors import InputError
from fimcore.io import Data, in_memory_or_stored
from fimcore.labels import index_of
from fimcore.mining import find_itemsets
from fimcore.options import Items, Options, Search, split_options
from fimcore.results import Itemsets
from fimcore.results.association.induction import WAYS_OUT
from fimcore.results.association.options import Induction, check_rule_size, named_items
from fimcore.results.columns import code_type
from fimcore.results.reshaping import of_sizes
from fimcore.results.rules import Rules
from fimcore.run import Run
from fimcore.transactions import Transactions

# Each search reads the data again. This many always pay; more do while they read less in all.
_FEW_SEARCHES = 4
_MAX_SEARCHES = 256
_MAX_ITEMS_READ = 1 << 26


def rules(
    data: Data,
    *,
    min_confidence: float | str,
    antecedent: Items = None,
    consequent: Items = None,
    max_consequent_size: int | None = 1,
    skip_missing: bool = True,
    **options: Unpack[Options],
) -> Rules:
    """Find the association rules of `data`: a path, `Transactions`, baskets or a boolean matrix.

    - `min_support` or `min_count`: how often both sides of a rule occur together;
    - `min_confidence`: the share of the transactions with the antecedent that hold the
      consequent too, such as `0.8` or `"80%"`;
    - `antecedent` and `consequent`: the items, or the columns of a table, allowed on that side;
    - `max_consequent_size`: the most items in a consequent, or None for any number;
    - `skip_missing`: judge a rule on a table only by the rows in which its consequent's column
      has a value. If False, the other rows count against it.

    The other options are those of `mine`, and concern the two sides together.

    >>> baskets = [["tea", "milk"], ["tea"], ["milk", "tea"]]
    >>> rules(baskets, min_count=2, min_confidence=0.9)[0][:3]
    (('milk',), ('tea',), 2)
    """
    if isinstance(data, Itemsets):
        raise InputError("data must be transactions. Call .rules(min_confidence=...) on itemsets.")
    return find_rules(
        lambda search, run: (in_memory_or_stored(data, run), search),
        min_confidence,
        antecedent,
        consequent,
        max_consequent_size,
        skip_missing,
        **options,
    )


def find_rules(
    prepare: Callable[[Search, Run], tuple[Transactions, Search]],
    min_confidence: float | str,
    antecedent: Items = None,
    consequent: Items = None,
    max_consequent_size: int | None = 1,
    skip_missing: bool = True,
    **options: Unpack[Options],
) -> Rules:
    """`rules`, for a caller whose `prepare` makes the data and may add to the search."""
    wanted = Induction.checked(min_confidence, max_consequent_size, skip_missing)
    if options.get("top_k") is not None:
        raise InputError("top_k chooses itemsets. For the k best rules, call .top(k) on the rules.")
    if options.get("min_support") is None and options.get("min_count") is None:
        raise InputError('Give a threshold: min_support="1%" or min_count=10.')
    search, limits = split_options(options)
    check_rule_size(search)
    with Run(**limits) as run:
        run.ways_out = WAYS_OUT
        data, search = prepare(search, run)
        wanted = wanted.limited_to(antecedent, consequent, data)
        excluded = named_items("excluded", search.exclude, data) or frozenset()
        search = dataclasses.replace(search, exclude=list(excluded))
        for side, items in (("antecedent", wanted.antecedent), ("consequent", wanted.consequent)):
            if items and items <= excluded:
                raise InputError(f"exclude removes every item that {side} allows.")
        sets = _united([find_itemsets(data, part, run) for part in _searches(data, search, wanted)])
        return Rules._induced(run, sets._items, sets.counts, sets.origin, wanted)


def _searches(data: Transactions, search: Search, wanted: Induction) -> Iterator[Search]:
    """Searches that find, once each, the sets that give a wanted rule, and few others."""
    is_limited = wanted.antecedent is not None or wanted.consequent is not None
    # Leaving items out would change which sets are closed, for example.
    if not is_limited or search.kind != "all" or search.include is not None:
        yield search
        return
    usable = data.item_counts >= search.threshold(data.n_transactions)
    usable[data.codes_of(search.exclude)] = False
    may_precede, may_follow = (usable & allowed for allowed in wanted.allowed(data.labels))
    only_following = may_follow & ~may_precede
    longest = int(may_precede.sum()) + min(wanted.max_consequent_size, int(may_follow.sum()))
    max_size = min(search.max_size or longest, longest) if may_follow.any() else 1
    search = dataclasses.replace(search, max_size=max(max_size, search.min_size))

    def without(items: NDArray[np.bool_], include: Items = None) -> Search:
        exclude = [data.labels[code] for code in np.flatnonzero(items)]
        return dataclasses.replace(search, exclude=exclude, include=include)

    left_out = ~(may_precede | may_follow)
    anchors = _anchors(data, may_precede, may_follow)
    if not anchors:
        yield without(left_out)
    for anchor in anchors:
        left_out[anchor] = True
        others = left_out.copy()
        if only_following[anchor] and wanted.max_consequent_size == 1:
            others |= only_following
        others[anchor] = False
        yield without(others, [data.labels[anchor]])


def _anchors(
    data: Transactions, may_precede: NDArray[np.bool_], may_follow: NDArray[np.bool_]
) -> list[int]:
    """Items of which each rule holds one, if they are few enough for a search each."""
    n_items = max(int(data.item_counts.sum()), 1)
    most = min(max(_MAX_ITEMS_READ // n_items, _FEW_SEARCHES), _MAX_SEARCHES)
    preceding, following = np.flatnonzero(may_precede), np.flatnonzero(may_follow)
    if len(preceding) <= _FEW_SEARCHES < len(following) or len(following) > most:
        return preceding.tolist() if len(preceding) <= most else []
    # Those that may only follow come first, and are then left out of the later searches.
    return sorted(following.tolist(), key=lambda code: bool(may_precede[code]))


def _united(parts: Sequence[Itemsets]) -> Itemsets:
    if len(parts) == 1:
        return parts[0]
    origin = dataclasses.replace(parts[0].origin, complete=False)
    used = {label for part in parts for label in part.labels}
    labels = [label for label in origin.data.labels if label in used]
    index, dtype = index_of(labels), code_type(len(labels))
    codes = [np.array([index[x] for x in part.labels], dtype)[part._items.codes] for part in parts]
    sets = of_sizes(np.concatenate(codes), np.concatenate([part.sizes for part in parts]), labels)
    counts = np.concatenate([part.counts for part in parts])
    return Itemsets(sets.codes, sets.offsets, counts, labels, origin)
