"""Shards, each mined from its own rows, add up to the whole search."""

import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

import fimcore
import oracle
from fimcore.mining.collecting import collect
from fimcore.mining.shards import Sharding
from fimcore.options import Search
from fimcore.run import Run
from strategies import databases, examples, selections


def sharding_of(data, **options):
    source = data[data.rows_with(options["include"])] if "include" in options else data
    return Sharding(data.labels, source.item_counts, data.n_transactions, Search.of(**options))


@pytest.mark.parametrize("kind", ["all", "closed", "maximal"])
@examples(40)
@given(databases(), st.integers(1, 9), st.booleans(), st.data())
def test_shards_hold_each_set_once(kind, database, n_groups, dealt, draws):
    options = draws.draw(selections(database)) | {"kind": kind, "min_count": database.min_count}
    data = fimcore.Transactions(database.rows, weights=database.weights)
    sharding, run = pickle.loads(pickle.dumps(sharding_of(data, **options))), Run()
    groups = sharding.groups(n_groups)
    if dealt:
        parts = sharding.deal(run, data, groups)
    else:
        parts = sharding.deal(run, data, sharding.groups(1)) * len(groups)
    shards = [collect(sharding.job(run, *shard)) for shard in zip(parts, groups, strict=True)]
    found = [(frozenset(items), count) for shard in shards for items, count in shard]
    expected = oracle.mine(database.rows, weights=database.weights, **options)
    assert dict(found) == expected
    assert len(found) == len(expected)


def test_groups_share_the_work():
    data = fimcore.Transactions([[i % 7, 10 + i % 90, 100 + i % 101] for i in range(5000)])
    sharding = sharding_of(data, min_count=2)
    groups = sharding.groups(6)
    assert [rank for group in groups for rank in group] == list(range(198))
    work = [sharding.work()[group].sum() for group in groups]
    assert len(work) == 6
    assert max(work) < 1.3 * min(work)
