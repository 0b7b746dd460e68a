"""Carpenter and IsTa on long rows, and when `auto` turns to Carpenter."""

from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fimcore
import oracle
from fimcore.miners import choice
from strategies import databases, examples, long_rows, selections

each_kind = pytest.mark.parametrize("kind", ["closed", "maximal"])


def cells(n_rows, n_items, density):
    return np.random.default_rng(0).random((n_rows, n_items)) < density


@each_kind
@pytest.mark.parametrize("algorithm", ["carpenter", "ista", "auto"])
@examples(30)
@given(databases(long_rows()), st.data())
def test_long_rows(kind, algorithm, database, data):
    rows, weights, min_count = database
    options = data.draw(selections(database)) | {"kind": kind, "min_count": min_count}
    with mock.patch.object(choice, "_MIN_ITEMS", 1):
        transactions = fimcore.Transactions(rows, weights=weights)
        found = fimcore.mine(transactions, algorithm=algorithm, **options)
    expected = oracle.mine_long_rows(rows, weights=weights, **options)
    assert (len(found), found.to_dict()) == (len(expected), expected)


@each_kind
@pytest.mark.parametrize(
    ("shape", "options", "chosen"),
    [
        ((20, 2000, 0.2), {"min_count": 2}, "carpenter"),
        ((70, 4000, 0.05), {"min_count": 1}, "carpenter"),
        ((20, 2000, 0.2), {"min_count": 2, "max_size": 1}, "auto"),
        ((60, 2000, 0.2), {"min_count": 13}, "auto"),
        ((300, 2000, 0.02), {"min_count": 4}, "auto"),
        ((200, 130, 0.05), {"min_count": 3}, "auto"),
    ],
)
def test_auto_intersects_rows_only_where_that_wins(kind, shape, options, chosen):
    found = fimcore.count(cells(*shape), kind=kind, **options)
    assert found.stats["algorithm"] == chosen
    other = fimcore.count(cells(*shape), kind=kind, algorithm="ista", **options)
    assert found.to_dict() == other.to_dict()


@pytest.mark.parametrize("min_count", [1, 2])
def test_auto_finds_maximal_sets_of_one_or_two_long_rows_by_rows(min_count):
    data = cells(400, 150, 0.3)
    found = fimcore.count(data, kind="maximal", min_count=min_count)
    assert found.stats["algorithm"] == "carpenter"
    assert found.counts.min() == min_count


@each_kind
def test_top_k_of_wide_data(kind):
    data = cells(9, 600, 0.4)
    rows = [np.flatnonzero(row).tolist() for row in data]
    found = fimcore.mine(data, kind=kind, min_count=1, top_k=300)
    assert found.stats["algorithm"] == "carpenter"
    assert found.to_dict() == oracle.mine_long_rows(rows, kind=kind, top_k=300)


@pytest.mark.parametrize("algorithm", ["carpenter", "ista"])
def test_other_kinds_are_refused_with_the_miners_that_find_them(algorithm):
    with pytest.raises(fimcore.InputError, match=r"only closed and maximal.*auto, kdci3"):
        fimcore.mine([[1]], min_count=1, algorithm=algorithm)
