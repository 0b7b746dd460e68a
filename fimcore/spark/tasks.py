"""The executors' side: functions from Arrow batches to Arrow batches.

What moves between tasks is a parcel: many rows, sets or rules for one shard, as one binary value.
Spark then handles a few large records, and not one for each transaction.
"""

import pickle
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa

from fimcore.results.columns import Column, ItemColumn, code_type
from fimcore.run import Limits, Run
from fimcore.spark.steps import Piece, Plan, Shard, Stage, taken
from fimcore.transactions import Transactions, trusted
from fimcore.transactions.containers import from_column

Batches: TypeAlias = Iterator[Any]

# Encoding this many bytes of baskets at once hides the cost of matching their labels.
_CHUNK_BYTES = 16 << 20
# What the copies of a chunk's rows should take together.
_DEALT_BYTES = 256 << 20
_ROWS_PER_BATCH = 1 << 16


def count_items(
    limits: Limits, included: frozenset[Hashable], named: frozenset[Hashable], batches: Batches
) -> Batches:
    """How many rows hold each item, and how many of those also hold the included items."""
    run = Run(**limits)
    for data, item_type in _chunks(run, batches, _CHUNK_BYTES):
        holders = data
        if included:
            holders = (
                data[data.rows_with(list(included))] if included <= {*data.labels} else data[:0]
            )
        yield pa.record_batch(
            {
                "item": pa.array([*data.labels, None], item_type),
                "count": np.append(data.item_counts, len(data)),
                "with_included": np.append(holders.item_counts, len(holders)),
                "is_named": [*map(named.__contains__, data.labels), True],
            }
        )


def deal(plan: Plan, groups: Sequence[range], batches: Batches) -> Batches:
    """Parcels of the rows that each group needs."""
    run, narrow = Run(**plan.limits), code_type(len(plan.sharding.labels))
    # A row is copied once for each of its items at most, and long rows hold most of the items.
    mean_size = int(plan.item_counts.sum()) // max(plan.sharding.n_transactions, 1)
    n_copies = min(len(groups), 4 * mean_size + 1)
    for data, _ in _chunks(run, batches, min(_CHUNK_BYTES, _DEALT_BYTES // n_copies)):
        for shard, rows in enumerate(plan.sharding.deal(run, data, groups)):
            if len(rows):
                sizes = rows.sizes.astype(np.min_scalar_type(rows.sizes.max()))
                yield _parcel(shard, True, (sizes, rows.codes.astype(narrow)))


def run_on_all(plan: Plan, stage: Stage, payloads: list[bytes], batches: Batches) -> Batches:
    """The results of the shards that `batches` number, from all the rows."""
    rows = _rows(plan, list(map(pickle.loads, payloads)))
    for batch in batches:
        for number in batch["id"].to_pylist():
            yield from _results(plan, stage(Shard(plan, number, rows), []))


def run_and_send(plan: Plan, stage: Stage, parcels: Batches) -> Batches:
    """Run a stage, and address each row that it gives to the shard in its column "to"."""
    for piece in _run(plan, stage, parcels):
        addresses: Any = piece.pop("to")
        order = addresses.argsort(kind="stable")
        shards, starts = np.unique(addresses[order], return_index=True)
        for shard, rows in zip(shards.tolist(), np.split(order, starts)[1:], strict=True):
            for start in range(0, len(rows), _ROWS_PER_BATCH):
                part = taken(piece, rows[start : start + _ROWS_PER_BATCH])
                yield _parcel(shard, False, _labelled(part, ()))


def run_and_finish(plan: Plan, stage: Stage, parcels: Batches) -> Batches:
    return _results(plan, _run(plan, stage, parcels))


def result_schema(plan: Plan, of_rules: bool) -> Any:
    """Declaring that nothing is null saves Spark a test for each item."""
    sets, whole, real = (
        pa.list_(pa.field("element", plan.item_type, False)),
        pa.int64(),
        pa.float64(),
    )
    columns = {"items": sets, "size": whole, "count": whole, "support": real}
    if of_rules:
        columns = {"antecedent": sets, "consequent": sets, "count": whole}
        columns |= dict.fromkeys(["support", "confidence", "lift"], real)
        columns |= dict.fromkeys(["antecedent_count", "consequent_count"], whole)
    return pa.schema(pa.field(name, kind, False) for name, kind in columns.items())


def _chunks(run: Run, batches: Batches, n_bytes: int) -> Iterator[tuple[Transactions, Any]]:
    """The baskets, about `n_bytes` at a time, and the Arrow type of their items."""

    def encoded() -> tuple[Transactions, Any]:
        column = pa.chunked_array(waiting)
        return trusted(from_column(run, column, False)), column.type.value_type

    waiting, size = [], 0
    for batch in batches:
        waiting.append(batch["items"])
        if (size := size + batch.nbytes) >= n_bytes:
            yield encoded()
            waiting, size = [], 0
    if waiting:
        yield encoded()


def _parcel(shard: int, is_rows: bool, contents: object) -> Any:
    payload = pickle.dumps(contents, pickle.HIGHEST_PROTOCOL)
    shards = pa.array([shard], pa.int32())
    return pa.record_batch({"shard": shards, "is_rows": [is_rows], "payload": [payload]})


def _run(plan: Plan, stage: Stage, parcels: Batches) -> Iterable[Piece]:
    """Run a stage on the parcels of one shard. Without any, it has no results."""
    number, parts, pieces = None, [], []
    for batch in parcels:
        for parcel in batch.to_pylist():
            number, contents = parcel["shard"], pickle.loads(parcel["payload"])
            if parcel["is_rows"]:
                parts.append(contents)
            else:
                pieces.append(_labelled(contents, plan.sharding.labels))
    return [] if number is None else stage(Shard(plan, number, _rows(plan, parts)), pieces)


def _rows(plan: Plan, parts: list[tuple[Any, Any]]) -> Transactions:
    offsets = np.concatenate([[0], *(sizes for sizes, _ in parts)], dtype=np.int64).cumsum()
    codes = np.concatenate([np.zeros(0, np.int32), *(codes for _, codes in parts)], dtype=np.int32)
    return plan.sharding.rows(offsets, codes)


def _labelled(piece: Piece, labels: tuple[Hashable, ...]) -> Piece:
    """Pieces travel without the labels, which every task has."""
    return {
        name: ItemColumn(c.codes, c.offsets, labels) if isinstance(c, ItemColumn) else c
        for name, c in piece.items()
    }


def _results(plan: Plan, pieces: Iterable[Piece]) -> Batches:
    labels = pa.array(plan.sharding.labels, plan.item_type)

    def array(column: Column, kind: Any) -> Any:
        if not isinstance(column, ItemColumn):
            return column
        offsets = pa.array(column.offsets, pa.int32())
        return pa.ListArray.from_arrays(offsets, labels.take(column.codes), kind)

    for piece in pieces:
        result, schema = plan.result_of(piece), result_schema(plan, "items" not in piece)
        for start in range(0, len(result), _ROWS_PER_BATCH):
            rows = result[start : start + _ROWS_PER_BATCH]
            arrays = [array(rows._column(field.name), field.type) for field in schema]
            yield pa.record_batch(arrays, schema=schema)
