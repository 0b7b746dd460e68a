"""What is computed for each shard, stage by stage. Nothing here depends on Spark.

A shard's rows give the exact count of a set whose last item is in its group, and a lower bound for
any other. A rule or a generator depends on one such other set. It is therefore sent on to the
shard which that set belongs to, and the next stage completes it there.
"""

import contextlib
import dataclasses
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from fimcore.labels import index_of
from fimcore.mining import collecting
from fimcore.mining.shards import Sharding
from fimcore.problem import ranks_of
from fimcore.results import Itemsets, Origin
from fimcore.results.association.options import Induction
from fimcore.results.columns import ItemColumn, code_type
from fimcore.results.reshaping import distinct, stacked, without
from fimcore.results.rules import Rules
from fimcore.run import Limits, Run
from fimcore.transactions import Transactions
from fimcore.transactions.covers import count_sets

#: The stored columns of some itemsets or rules, with the labels of the `Sharding`.
Piece: TypeAlias = dict[str, Any]
Stage: TypeAlias = Callable[["Shard", Iterable[Piece]], Iterable[Piece]]

_SIDES = {"antecedent": "antecedent_count", "consequent": "consequent_count"}
_NOT_COUNTED = 0


class Plan:
    """All that every task knows."""

    def __init__(
        self,
        sharding: Sharding,
        groups: list[range],
        item_counts: Sequence[int],
        item_type: Any,
        limits: Limits,
    ) -> None:
        self.sharding, self.groups = sharding, groups
        self.item_type, self.limits = item_type, limits
        #: By code, in all the rows.
        self.item_counts = np.array(item_counts, np.int64)
        #: By code; -1 for an included item.
        self.ranks = ranks_of(sharding.codes, len(sharding.labels))
        search, n = sharding.search, sharding.n_transactions
        self.origin = Origin(n_transactions=n, min_count=search.threshold(n), kind=search.kind)

    def last_ranks(self, sets: ItemColumn) -> NDArray[np.int32]:
        """The highest rank in each set, or -1."""
        last, filled = np.full(len(sets), -1, np.int32), sets.sizes > 0
        last[filled] = np.maximum.reduceat(self.ranks[sets.codes], sets.offsets[:-1][filled])
        return last

    def owners(self, sets: ItemColumn) -> NDArray[np.intp]:
        """The shard that can count each set."""
        stops = [group.stop for group in self.groups]
        return np.searchsorted(stops, self.last_ranks(sets), "right")

    def result_of(self, piece: Piece) -> Itemsets | Rules:
        if "items" in piece:
            sets = piece["items"]
            return Itemsets(sets.codes, sets.offsets, piece["count"], sets.labels, self.origin)
        sides = (piece["antecedent"], piece["consequent"])
        counts = (piece["count"], piece["antecedent_count"], piece["consequent_count"])
        return Rules(*sides, *counts, self.origin)


class Shard:
    def __init__(self, plan: Plan, number: int, rows: Transactions) -> None:
        self.plan, self.number, self.rows = plan, number, rows
        self.run = Run(**plan.limits)
        self.run.ways_out = "Raise the threshold, the limit or the number of shards."

    def count(self, sets: ItemColumn) -> NDArray[np.int64]:
        position, unique = distinct(self.run, sets)
        counts = count_sets(self.run, self.rows, unique.codes, unique.offsets, self.rows.labels)
        counts[unique.sizes == 0] = self.plan.sharding.n_transactions
        return counts[position]


def stages(plan: Plan, wanted: Induction | None, has_all_rows: bool) -> list[Stage]:
    """The stages of a search. Each but the last says where its rows go, in the column "to"."""
    found: list[list[Stage]] = [[_find]]

    def move(address: Stage) -> None:
        if not has_all_rows:
            found[-1].append(address)
            found.append([])

    if plan.sharding.search.kind == "generators":
        found[-1].append(_needing_included_items)
        move(partial(_address_sets, _without_last_item))
        found[-1].append(_needing_last_item)
        if wanted is not None:
            move(partial(_address_sets, None))
    if wanted is not None:
        found[-1].append(partial(_split, wanted))
        move(partial(_address_rules, wanted))
        if not has_all_rows:
            found[-1].append(partial(_complete_rules, wanted))
    return [partial(_in_turn, steps) for steps in found]


def taken(piece: Piece, rows: NDArray[np.int64]) -> Piece:
    return {name: column[rows] for name, column in piece.items()}


def _in_turn(steps: list[Stage], shard: Shard, pieces: Iterable[Piece]) -> Iterable[Piece]:
    for step in steps:
        pieces = step(shard, pieces)
    return pieces


def _find(shard: Shard, _: Iterable[Piece]) -> Iterator[Piece]:
    sharding = shard.plan.sharding
    job = sharding.job(shard.run, shard.rows, shard.plan.groups[shard.number])
    index, dtype = index_of(sharding.labels), code_type(len(sharding.labels))
    code_of = np.array([index[label] for label in job.problem.result_codes()[1]], dtype)
    with contextlib.closing(collecting.itemset_batches(job)) as batches:
        for batch in batches:
            sets = ItemColumn(
                code_of.take(batch._items.codes), batch._items.offsets, sharding.labels
            )
            yield {"items": sets, "count": batch.counts}


def _needing_included_items(shard: Shard, pieces: Iterable[Piece]) -> Iterator[Piece]:
    for piece in _united(pieces):
        for code in np.flatnonzero(shard.plan.ranks < 0):
            rest = without(piece["items"], piece["items"].codes == code)
            piece = taken(piece, np.flatnonzero(shard.count(rest) > piece["count"]))
        yield piece


def _needing_last_item(shard: Shard, pieces: Iterable[Piece]) -> Iterator[Piece]:
    for piece in _united(pieces):
        rest = _without_last_item(shard.plan, piece["items"])
        has_none = rest.sizes == piece["items"].sizes
        yield taken(piece, np.flatnonzero(has_none | (shard.count(rest) > piece["count"])))


def _address_sets(
    part: Callable[[Plan, ItemColumn], ItemColumn] | None, shard: Shard, pieces: Iterable[Piece]
) -> Iterator[Piece]:
    """To the shard that can count each set, or that `part` of it."""
    for piece in pieces:
        sets = part(shard.plan, piece["items"]) if part else piece["items"]
        yield piece | {"to": shard.plan.owners(sets)}


def _split(wanted: Induction, shard: Shard, pieces: Iterable[Piece]) -> Iterator[Piece]:
    """An antecedent's count that is too low only raises the confidence, so no rule is lost."""
    origin = dataclasses.replace(shard.plan.origin, data=shard.rows)
    for piece in _united(pieces):
        yield Rules._induced(shard.run, piece["items"], piece["count"], origin, wanted)._stored


def _address_rules(wanted: Induction, shard: Shard, pieces: Iterable[Piece]) -> Iterator[Piece]:
    plan = shard.plan
    for piece in pieces:
        for side, name in _SIDES.items():
            sets = piece[side]
            first_counts = plan.item_counts[sets.codes[sets.offsets[:-1]]]
            piece[name] = np.where(sets.sizes == 1, first_counts, piece[name])
        piece = _confident(piece, wanted)
        addresses = np.full(len(piece["count"]), shard.number)
        for side, name in _SIDES.items():
            owners = plan.owners(piece[side])
            is_open = (owners != shard.number) & (piece[side].sizes > 1)
            piece[name][is_open], addresses[is_open] = _NOT_COUNTED, owners[is_open]
        yield piece | {"to": addresses}


def _complete_rules(wanted: Induction, shard: Shard, pieces: Iterable[Piece]) -> Iterator[Piece]:
    for piece in _united(pieces):
        for side, name in _SIDES.items():
            if len(rows := np.flatnonzero(piece[name] == _NOT_COUNTED)):
                piece[name][rows] = shard.count(piece[side][rows])
        yield _confident(piece, wanted)


def _confident(rules: Piece, wanted: Induction) -> Piece:
    confidences = rules["count"] / rules["antecedent_count"]
    return taken(rules, np.flatnonzero(confidences >= wanted.min_confidence))


def _without_last_item(plan: Plan, sets: ItemColumn) -> ItemColumn:
    ranks = plan.ranks[sets.codes]
    return without(sets, (ranks >= 0) & (ranks == plan.last_ranks(sets).repeat(sets.sizes)))


def _united(pieces: Iterable[Piece]) -> list[Piece]:
    """One piece or none, so that the rows are indexed for counting just once."""

    def joined(columns: list[Any]) -> Any:
        if isinstance(columns[0], ItemColumn):
            return stacked(columns, columns[0].labels)
        return np.concatenate(columns)

    if not (filled := [piece for piece in pieces if len(piece["count"])]):
        return []
    return [{name: joined([piece[name] for piece in filled]) for name in filled[0]}]
