"""Itemsets and rules across the levels of a hierarchy (Srikant and Agrawal, 1995)."""

import graphlib
import itertools
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, TypeAlias, Unpack

from fimcore.errors import InputError, unknown
from fimcore.io import Data, as_transactions
from fimcore.items.related import Family, RuleOptions
from fimcore.labels import is_missing, plain
from fimcore.options import Options
from fimcore.results import Itemsets
from fimcore.results.rules import Rules
from fimcore.run import Limits, Run
from fimcore.transactions import Transactions, coding, frames
from fimcore.transactions.alike import extended
from fimcore.transactions.ancestry import Hierarchy

#: `{item: parent}`, `{item: [parents]}`, or a table whose rows lead from an item upwards.
Taxonomy: TypeAlias = Mapping[Hashable, Any] | Iterable[Sequence[Hashable]] | Any


def taxonomy_itemsets(data: Data, taxonomy: Taxonomy, **options: Unpack[Options]) -> Itemsets:
    """The frequent sets of items and their ancestors, none with an item and its own ancestor.

    `taxonomy` maps each item or category to its parent, or to a list of several. It may also be a
    frame or a list of rows such as `("cheddar", "cheese", "dairy")`. The options are `mine`'s.

    >>> taxonomy_itemsets([["tea"], ["ale"]], {"tea": "drink", "ale": "drink"}, min_count=2)[0]
    (('drink',), 2)
    """
    return _family(data, taxonomy).itemsets(options)


def taxonomy_rules(
    data: Data, taxonomy: Taxonomy, *, min_confidence: float | str, **options: Unpack[RuleOptions]
) -> Rules:
    """The rules of `taxonomy_itemsets`. The options are those of `fimcore.rules`."""
    return _family(data, taxonomy).rules(min_confidence, options)


def with_ancestors(data: Data, taxonomy: Taxonomy, **limits: Unpack[Limits]) -> Transactions:
    """`data`, with the ancestors of its items added to each row."""
    with Run(**limits) as run:
        return _family(data, taxonomy).extend(run)


def _hierarchy(taxonomy: Taxonomy) -> Hierarchy:
    parents: dict[Hashable, dict[Hashable, None]] = {}
    try:
        for child, parent in _links(taxonomy):
            parents.setdefault(plain(child), {})[plain(parent)] = None
        graphlib.TopologicalSorter(parents).prepare()
    except TypeError as error:
        raise InputError(f"The items of a taxonomy must be hashable: {error}.") from None
    except graphlib.CycleError as error:
        cycle = " -> ".join(map(repr, reversed(error.args[1])))
        raise InputError(f"The taxonomy has a cycle: {cycle}.") from None
    return Hierarchy({child: tuple(own) for child, own in parents.items()})


def _links(taxonomy: Any) -> Iterable[tuple[Hashable, Hashable]]:
    if isinstance(taxonomy, Mapping) or frames.is_a(taxonomy, "pandas", "Series"):
        for child, parents in taxonomy.items():
            for parent in parents if isinstance(parents, list | set) else [parents]:
                if not is_missing(parent):
                    yield child, parent
        return
    if frames.is_frame(taxonomy):
        frame, run = frames.as_frame(taxonomy), Run(progress=False)
        coded = (coding.encode(run, frame.column(i), name) for i, name in enumerate(frame.names))
        columns = (map([*c.values.tolist(), None].__getitem__, c.codes.tolist()) for c in coded)
        taxonomy = zip(*columns, strict=True)
    for row in taxonomy if isinstance(taxonomy, Iterable) else [taxonomy]:
        if isinstance(row, str | bytes) or not isinstance(row, Iterable):
            raise InputError(
                'taxonomy must be a dict such as {"cheddar": "cheese"}, a frame, or rows such as '
                '("cheddar", "cheese", "dairy").'
            )
        path = [label for label in row if not is_missing(label)]
        # Catalogues repeat a name where a level has no subdivisions.
        yield from ((a, b) for a, b in itertools.pairwise(path) if a != b)


def _family(data: Data, taxonomy: Taxonomy) -> Family:
    hierarchy = _hierarchy(taxonomy)
    return Family(partial(_extend, data, hierarchy), lambda item: (item, hierarchy(item)))


def _extend(data: Data, hierarchy: Hierarchy, run: Run) -> Transactions:
    data = as_transactions(data, run)
    if hierarchy.links and data.labels and hierarchy.links.keys().isdisjoint(data.labels):
        example = unknown("item", next(iter(hierarchy.links)), data.labels)
        raise InputError(
            f"No item of the data has a parent. A taxonomy leads from items upwards. {example}"
        )
    with run.phase("adding ancestors"):
        return extended(run, data, hierarchy)
