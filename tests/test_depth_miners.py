"""Eclat, LCM, FP-growth and SaM, on the paths that the contract suite's small data would miss."""

import random
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

import fimcore
import oracle
from fimcore.miners import depth
from limits import fail_each_allocation
from strategies import databases, examples, selections

NAMES = ["eclat", "eclat-bits", "eclat-diffsets", "eclat-ranges", "lcm", "fpgrowth", "sam"]

each_kind = pytest.mark.parametrize("kind", ["all", "closed", "maximal"])

pytestmark = pytest.mark.usefixtures("tiny_tasks")


@each_kind
@examples(40)
@given(databases(), st.sampled_from([0, 2, 5, 16]), st.sampled_from([0, 3]), st.data())
def test_with_a_smaller_machine(kind, database, packed, tabled, data):
    options = data.draw(st.just({}) | selections(database))
    options |= {"kind": kind, "min_count": database.min_count}
    expected = oracle.mine(database.rows, weights=database.weights, **options)
    rows = fimcore.Transactions(database.rows, weights=database.weights)
    with mock.patch.dict(depth.TUNING, packed_items=packed, tabled_items=tabled):
        for name in NAMES:
            found = fimcore.mine(rows, algorithm=name, threads=2, **options)
            assert (found.to_dict(), len(found)) == (expected, len(expected)), name


@each_kind
@pytest.mark.parametrize("seed", range(3))
def test_more_items_than_fit_a_word_at_several_levels(kind, seed):
    """Too many sets for brute force, so the default miner, which shares no search code, judges."""
    rng = random.Random(seed)
    # An item is extended by more frequent ones only, so the rare ones must come with many others.
    long_rows = [[*rng.sample(range(150), 22), *rng.sample(range(150, 154), 3)] for _ in range(40)]
    near_copies = [row[1:] for row in long_rows[:8]]
    rows = long_rows + near_copies + [rng.sample(range(150), 4) for _ in range(2500)]
    data = fimcore.Transactions(rows, weights=[rng.randint(1, 1 + seed) for _ in rows])
    options = {"kind": kind, "min_count": 2 + seed}
    expected = fimcore.count(data, **options).to_dict()
    for name in NAMES:
        assert fimcore.count(data, algorithm=name, threads=2, **options).to_dict() == expected, name


@each_kind
@pytest.mark.parametrize("name", NAMES)
def test_timeout(name, kind):
    rng = random.Random(0)
    rows = [rng.sample(range(120), 84) for _ in range(200)]
    with pytest.raises(fimcore.LimitExceeded, match="timeout"):
        fimcore.count(rows, min_count=2, kind=kind, algorithm=name, timeout=0.02)


@each_kind
@pytest.mark.parametrize("name", NAMES)
def test_each_allocation_may_fail(name, kind):
    rng = random.Random(0)
    data = fimcore.Transactions([rng.sample(range(24), 6) for _ in range(60)])
    options = {"min_count": 2, "kind": kind, "algorithm": name, "threads": 1}
    fail_each_allocation(lambda: fimcore.count(data, **options))


@pytest.mark.parametrize("name", NAMES)
def test_nested_rows_of_many_items(name):
    rows = [range(size) for size in range(1, 201)]
    closed = fimcore.mine(rows, min_count=1, kind="closed", algorithm=name)
    assert closed.to_dict() == {frozenset(row): 201 - len(row) for row in rows}
    assert fimcore.count(rows, min_count=1, algorithm=name).total == 2**200 - 1
