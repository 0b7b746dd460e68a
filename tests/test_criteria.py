"""Jaccard, falling support and tiles, against filtering all the frequent sets."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import fimcore
import oracle
from fimcore import criteria
from strategies import databases, examples, selections

kinds = st.sampled_from(["all", "all", "closed", "closed", "generators", "nonderivable"])

pytestmark = pytest.mark.usefixtures("tiny_tasks")


def search(function, database, *args, **options):
    data = fimcore.Transactions(database.rows, weights=database.weights)
    found = function(data, *args, threads=1, **options)
    assert list(function(data, *args, threads=3, **options)) == list(found)
    assert len(found) == len(found.to_dict())
    assert (found.counts >= found.min_count).all()
    return found


@examples(40)
@given(databases(), kinds, st.sampled_from([0.01, 0.1, 0.25, 0.5, 1]), st.data())
def test_cohesive(database, kind, least, data):
    options = data.draw(selections(database)) | {"kind": kind, "min_count": database.min_count}
    rows = oracle.distinct_rows(database.rows, database.weights)
    indices = {
        items: count / sum(weight for row, weight in rows.items() if row & items)
        for items, count in oracle.mine(database.rows, weights=database.weights, **options).items()
    }
    found = search(criteria.cohesive, database, min_jaccard=least, **options)
    assert dict(zip(found.to_dict(), found["jaccard"], strict=True)) == {
        items: index for items, index in indices.items() if index >= least
    }


@examples(40)
@given(databases(), kinds, st.sets(st.integers(1, 6), min_size=1), st.data())
def test_falling_support(database, kind, sizes, data):
    options = data.draw(selections(database)) | {"kind": kind}
    steps = {size: 1 + 4 * database.min_count // size**2 for size in sizes}
    found = search(criteria.falling_support, database, min_count=steps, **options)
    assert found.to_dict() == {
        items: count
        for items, count in oracle.mine(database.rows, weights=database.weights, **options).items()
        if any(len(items) >= size and count >= least for size, least in steps.items())
    }


@examples(40)
@given(databases(), kinds, st.sampled_from([1, 2, 4, 9]), st.booleans(), st.data())
def test_tiles(database, kind, factor, has_threshold, data):
    options = data.draw(selections(database)) | {"kind": kind}
    options |= {"min_count": database.min_count} if has_threshold else {}
    area = factor * database.min_count
    sets = oracle.mine(database.rows, weights=database.weights, **options)
    found = search(criteria.tiles, database, min_area=area, **options)
    assert found.to_dict() == {items: n for items, n in sets.items() if n * len(items) >= area}
    assert found["area"].tolist() == [len(items) * count for items, count in found]


@examples(40)
@given(databases(), st.sampled_from([1, 2, 5, 30, 5000]), st.booleans(), st.data())
def test_largest_tiles(database, k, has_threshold, data):
    options = data.draw(selections(database))
    options |= {"min_count": database.min_count} if has_threshold else {}
    sets = oracle.mine(database.rows, weights=database.weights, kind="closed", **options)
    ranked = sorted((-len(items) * n, len(items), sorted(items), n) for items, n in sets.items())
    found = search(criteria.largest_tiles, database, k, **options)
    assert list(found) == [(tuple(items), count) for *_, items, count in ranked[:k]]


def test_hopeless_subtrees_are_not_searched():
    """Every one of 2^60 sets is frequent here."""
    rows = [range(60)] * 3 + [[item] for item in range(60)]
    assert len(criteria.tiles(rows, min_area=3 * 59, timeout=30)) == 61
    assert len(criteria.falling_support(rows, min_count={1: 4, 60: 2}, timeout=30)) == 61
    assert len(criteria.cohesive(rows, min_jaccard=0.6, min_count=1, timeout=30)) == 60 + 1770


@pytest.mark.parametrize(
    ("function", "options", "cause"),
    [
        (criteria.cohesive, {"min_jaccard": 1.5, "min_count": 1}, "min_jaccard must be"),
        (criteria.cohesive, {"min_jaccard": 0.5}, "Give a threshold"),
        (criteria.falling_support, {"min_count": 3}, "for some sizes"),
        (criteria.falling_support, {"min_count": {1: 1, 2: 2}}, "must not rise"),
        (criteria.falling_support, {"min_support": {0: 0.5}}, "Each size"),
        (criteria.falling_support, {"min_support": {1: 5}}, "could be a count"),
        (criteria.tiles, {"min_area": 0}, "min_area must be"),
        (criteria.tiles, {"min_area": 1, "kind": "maximal"}, "does not apply"),
        (criteria.tiles, {"min_area": 1, "top_k": 3}, "does not apply"),
        (criteria.largest_tiles, {"k": 1, "max_sise": 3}, "Did you mean 'max_size'"),
    ],
)
def test_bad_options(function, options, cause):
    with pytest.raises(fimcore.InputError, match=cause):
        function([[1, 2], [1]], **options)


def test_thresholds_beyond_any_count():
    none = criteria.tiles([[1, 2]], min_area=10**30)
    assert (len(none), none.min_count) == (0, 1)
    assert not len(criteria.tiles([[1, 2]], min_area=1, min_count=10**30))
    assert len(criteria.falling_support([[1, 2]], min_count={1: 10**30, 2: 1, 10**30: 1})) == 1
