"""`top_k` where ties are many, k is large, or the first guess is wrong."""

import itertools
import math
import random

import numpy as np
import pytest

import fimcore
import oracle
from _fimcore.base.workspace import Workspace
from _fimcore.report.guess import likely_count
from fimcore.mining import stream_text
from fimcore.parallel import scheduler
from fimcore.run import Run

T0 = ["ab", "ab", "ac", "b"]


@pytest.mark.parametrize("n_items", [40, 5000])
@pytest.mark.parametrize("min_size", [1, 20])
def test_ties_in_one_long_basket(n_items, min_size):
    found = fimcore.mine([range(n_items)], top_k=1000, min_size=min_size, timeout=10)
    in_order = itertools.chain.from_iterable(
        itertools.combinations(range(n_items), size) for size in itertools.count(min_size)
    )
    assert list(found) == [(items, 1) for items in itertools.islice(in_order, 1000)]


def test_the_result_tells_the_threshold_that_was_reached():
    rows = list(map(list, T0))
    some, everything = (fimcore.mine(rows, top_k=k) for k in (3, 10**30))
    assert (some.min_count, some.origin.complete, some.labels) == (2, False, ("a", "b"))
    assert (len(everything), everything.min_count, everything.origin.complete) == (5, 1, True)
    assert b"".join(stream_text(rows, top_k=3)) == b"a (3)\nb (3)\na b (2)\n"
    assert "only 3" in repr(fimcore.mine(rows, top_k=3, min_count=4))
    assert fimcore.count([], top_k=3).total == 0


@pytest.mark.parametrize("sizes", [(1, 99), (1, 1), (1, 2), (2, 2), (3, 5)])
@pytest.mark.parametrize("n_sets", [1, 7, 50])
def test_the_guess_is_right_for_independent_items(sizes, n_sets):
    total, shares = 10**8, np.linspace(0.95, 0.2, 11)
    sets = (
        s for size in range(sizes[0], sizes[1] + 1) for s in itertools.combinations(shares, size)
    )
    counts = sorted((total * math.prod(items) for items in sets), reverse=True) + [1] * n_sets
    guess = likely_count(Workspace(Run()), (total * shares).astype(np.int32), total, n_sets, *sizes)
    assert guess == pytest.approx(counts[n_sets - 1], rel=0.005, abs=1)


@pytest.mark.parametrize("k", [30, 400, 3000])
def test_counts_that_are_close_and_large(k):
    """Many different counts then share a bin of the histogram."""
    rng = random.Random(k)
    rows = [range(12), *(rng.sample(range(12), 8) for _ in range(200))]
    weights = [10**9, *(rng.randint(1, 9) for _ in rows[1:])]
    rows, weights = [*rows, [12]], [*weights, 10**9]
    found = fimcore.mine(fimcore.Transactions(rows, weights), top_k=k, threads=3)
    assert list(found.to_dict().items()) == list(
        oracle.mine(rows, weights=weights, top_k=k).items()
    )


def test_items_that_exclude_one_another_defeat_every_guess():
    rows = [[item] for item in range(4) for _ in range(1000)] + [[0, 1, 2, 3]]
    found = fimcore.mine(rows, top_k=7)
    assert list(found.to_dict().items()) == list(oracle.mine(rows, top_k=7).items())


@pytest.mark.parametrize("kind", ["all", "closed", "generators"])
def test_threads_take_over_branches_that_the_rising_threshold_has_pruned(kind, monkeypatch):
    monkeypatch.setattr(scheduler, "PATIENCE", 2000)
    rng = random.Random(0)
    shares = [rng.choice([0.3, 0.9]) for _ in range(600)]
    data = fimcore.Transactions([[i for i in range(28) if rng.random() < s] for s in shares])
    found = fimcore.mine(data, top_k=20_000, kind=kind, threads=4)
    expected = fimcore.mine(data, min_count=found.min_count, kind=kind).top(20_000)
    assert list(found) == list(expected)


def test_the_most_frequent_maximal_sets_need_a_threshold():
    rows = list(map(list, T0))
    with pytest.raises(fimcore.InputError, match="min_count as well as top_k"):
        fimcore.mine(rows, top_k=1, kind="maximal")
    assert list(fimcore.mine(rows, top_k=1, kind="maximal", min_count=3)) == [(("a",), 3)]


def test_a_k_beyond_the_memory_limit_raises():
    with pytest.raises(fimcore.LimitExceeded):
        fimcore.mine([range(40)], top_k=10**10, memory_limit="5MB")
