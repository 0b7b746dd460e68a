"""Timeouts, memory limits and Ctrl-C in the searches of the extensions."""

import gc
from functools import partial

import pytest

import fimcore
from fimcore import chance, condensed, criteria, imperfect
from fimcore.problem import Problem
from limits import CTRL_C_SECONDS, ENDLESS, assert_usable, cpu_seconds_to_stop, posix_only

ROWS = fimcore.Transactions(ENDLESS["data"])
CHANCES = imperfect.Uncertain([dict.fromkeys(row, 0.99) for row in ROWS])
LONG_SET = fimcore.mine([range(40), []], min_count=1, kind="nonderivable")
SEARCHES = {
    "closures": partial(condensed.generators_with_closures, ROWS, min_count=2),
    "expand": partial(condensed.expand, LONG_SET),
    "cohesive": partial(criteria.cohesive, ROWS, min_jaccard=0.01, min_count=2),
    "falling_support": partial(criteria.falling_support, ROWS, min_count={1: 9, 5: 2}),
    "tiles": partial(criteria.tiles, ROWS, min_area=50),
    "largest_tiles": partial(criteria.largest_tiles, ROWS, 10**9),
    "best_rules": partial(chance.best_rules, ROWS, 10**6),
    "fault_tolerant": partial(
        imperfect.fault_tolerant, ROWS, max_missing=1, min_count=2, min_item_count=2
    ),
    "dense": partial(imperfect.dense, ROWS, min_density=0.9, min_count=2),
    "with_insertions": partial(imperfect.with_insertions, ROWS, factors=0.5, min_count=2),
    "expected": partial(imperfect.expected, CHANCES, min_count=2),
    "sampling": partial(
        imperfect.probable, CHANCES, min_count=2, min_probability=0.5, method="sampling"
    ),
}
each_search = pytest.mark.parametrize("search", SEARCHES.values(), ids=SEARCHES)


@each_search
@pytest.mark.parametrize("limit", [{"timeout": 0.02}, {"memory_limit": "3MB", "timeout": 60}])
def test_a_limit_ends_the_search(search, limit):
    with pytest.raises(
        fimcore.LimitExceeded, match=rf"{next(iter(limit))} of .*(max_size|Lower k)"
    ):
        search(threads=2, **limit)
    assert_usable()


@posix_only
@each_search
def test_ctrl_c(search):
    assert cpu_seconds_to_stop(partial(search, threads=1, timeout=60), 0.03) < CTRL_C_SECONDS
    assert_usable()


@pytest.mark.parametrize(
    "search",
    [
        partial(fimcore.mine, kind="generators"),
        partial(fimcore.mine, kind="closed-nonderivable"),
        partial(fimcore.mine, kind="closed", algorithm="apriori"),
        partial(criteria.tiles, min_area=2),
        partial(criteria.cohesive, min_jaccard=0.1),
    ],
)
def test_a_search_leaves_no_rows_to_the_garbage_collector(search):
    def problems():
        return sum(Problem in type(thing).__mro__ for thing in gc.get_objects(generation=0))

    gc.collect(0)
    gc.disable()
    try:
        assert len(search([[1, 2], [1, 2, 3], [3]], min_count=1))
        assert problems() == 0
    finally:
        gc.enable()
