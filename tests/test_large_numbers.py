"""Counts and options near 2**31, 2**32 and 2**64 are right or refused."""

import random

import numpy as np
import pytest

import fimcore
import oracle
from fimcore import InputError, Transactions, chance, condensed, criteria, imperfect, summaries

MAX_TOTAL = 2**31 - 1
HUGE = [2**31 - 1, 2**31, 2**32, 2**32 + 1, 2**63, 2**64 + 1]

ROWS = [[*random.Random(row).sample(range(8), 2 + row % 5), *[8] * (row > 0)] for row in range(31)]
FACTOR = MAX_TOTAL // len(ROWS)
LIGHT, HEAVY = Transactions(ROWS), Transactions(ROWS, weights=[FACTOR] * len(ROWS))


@pytest.mark.parametrize(
    ("algorithm", "kind"),
    [(miner.name, kind) for miner in fimcore.algorithms() for kind in miner.kinds],
)
@pytest.mark.parametrize("heavy", [1, 31])
def test_the_largest_total(algorithm, kind, heavy):
    weights = [MAX_TOTAL // heavy - 31] * heavy + [1] * (len(ROWS) - heavy)
    weights[0] += MAX_TOTAL - sum(weights)
    data = Transactions(ROWS, weights=weights)
    for min_count in 2, MAX_TOTAL // 5, MAX_TOTAL:
        options = {"kind": kind, "min_count": min_count}
        expected = oracle.mine(ROWS, weights=weights, **options)
        options["algorithm"] = algorithm
        assert fimcore.mine(data, **options).to_dict() == expected
        assert fimcore.count(data, **options).to_dict() == oracle.spectrum(expected)


@pytest.mark.parametrize("heaviest", [1, 300, 100_000])
@pytest.mark.parametrize("kind", ["all", "closed"])
def test_a_long_count_over_a_wide_range_agrees_with_the_sets(kind, heaviest):
    """Long enough for the tally to count in planes, which cover only the lower counts."""
    rng = np.random.default_rng(heaviest)
    cells = rng.random((300, 23)) < 0.72
    data = Transactions.from_onehot(cells, weights=rng.integers(1, heaviest + 1, len(cells)))
    options = {"kind": kind, "min_support": 0.02, "threads": 1}
    sets = fimcore.mine(data, **options)
    keys, how_many = np.unique(sets.sizes << 32 | sets.counts, return_counts=True)
    counted = fimcore.count(data, **options)
    assert len(sets) > 1_000_000
    assert np.array_equal(counted.sizes << 32 | counted.counts, keys)
    assert np.array_equal(counted["how_many"], how_many)


def closed(data, n):
    return fimcore.mine(data, min_count=4 * n, kind="closed")


#: Each takes the data and the weight of its rows.
SCALABLE = {
    "expand": lambda data, n: condensed.expand(closed(data, n)),
    "expand nonderivable": lambda data, n: condensed.expand(
        fimcore.mine(data, min_count=4 * n, kind="nonderivable")
    ),
    "cohesive": lambda data, n: criteria.cohesive(data, min_jaccard=0.3, min_count=n),
    "tiles": lambda data, n: criteria.tiles(data, min_area=33 * n),
    "largest_tiles": lambda data, n: criteria.largest_tiles(data, 5),
    "fault_tolerant": lambda data, n: imperfect.fault_tolerant(
        data, max_missing=1, min_count=18 * n, min_item_count=9 * n
    ),
    "dense": lambda data, n: imperfect.dense(data, min_density=0.77, min_count=17 * n),
    "with_insertions": lambda data, n: imperfect.with_insertions(
        data, factors=0.5, min_count=15 * n
    ),
    "tiling": lambda data, n: summaries.tiling(closed(data, n), 5),
    "rules": lambda data, n: fimcore.rules(data, min_count=4 * n, min_confidence=0.6),
    "nonredundant": lambda data, n: closed(data, n).rules(min_confidence=0.6).nonredundant(),
    "best_rules": lambda data, n: chance.best_rules(data, 10**4, min_count=5 * n),
}


@pytest.mark.parametrize("call", SCALABLE.values(), ids=SCALABLE)
def test_equal_weights_scale_the_counts_and_nothing_else(call):
    light, heavy = (call(*given) for given in [(LIGHT, 1), (HEAVY, FACTOR)])
    sides = [name for name in ("items", "antecedent", "consequent") if name in light.columns]
    light, heavy = light.sort(sides), heavy.sort(sides)
    assert len(light) > 3
    for name in light.columns:
        if name in sides:
            assert heavy[name] == light[name]
        else:
            scale = FACTOR if name.endswith(("count", "area", "weight")) else 1
            assert heavy[name] == pytest.approx(light[name] * scale, rel=1e-9), name


@pytest.mark.parametrize("total", HUGE[1:])
def test_a_larger_total_is_refused(total):
    for weights in [total, 0], [total - total // 2, total // 2]:
        with pytest.raises(InputError, match="2,147,483,647"):
            Transactions([[1], [2]], weights=weights)


def test_rows_that_are_picked_twice_may_not_pass_the_total():
    with pytest.raises(InputError, match="2,147,483,647"):
        HEAVY[np.tile(np.arange(len(ROWS)), 2)]


@pytest.mark.parametrize("huge", HUGE)
@pytest.mark.parametrize("kind", oracle.KINDS)
def test_huge_options_do_not_wrap(huge, kind):
    everything = oracle.mine(ROWS, kind=kind)
    for option in "max_size", "top_k", "threads", "memory_limit", "timeout":
        assert fimcore.mine(LIGHT, min_count=1, kind=kind, **{option: huge}).to_dict() == everything
    for options in {"min_count": huge}, {"min_count": 1, "min_size": huge}:
        assert not fimcore.mine(LIGHT, kind=kind, **options)
        assert not fimcore.count(LIGHT, kind=kind, **options).total


@pytest.mark.parametrize("huge", HUGE)
def test_huge_options_of_rules_and_extensions_do_not_wrap(huge):
    sets = closed(LIGHT, 1)
    rules = sets.rules(min_confidence=0.6)
    for call in [
        lambda n: sets.rules(min_confidence=0.6, max_consequent_size=n),
        lambda n: rules.top(n, max_overlap=0.5),
        lambda n: rules.where(max_count=n),
        lambda n: rules.recommend(LIGHT, k=n),
        lambda n: chance.best_rules(LIGHT, n, max_size=n, min_count=5),
        lambda n: condensed.expand(sets, max_size=n),
        lambda n: criteria.largest_tiles(LIGHT, n),
        lambda n: criteria.tiles(LIGHT, min_area=n),
        lambda n: criteria.falling_support(LIGHT, min_count={1: n, 3: 5, n: 1}),
        lambda n: imperfect.fault_tolerant(LIGHT, max_missing=n, min_count=9, min_item_count=5),
        lambda n: imperfect.fault_tolerant(LIGHT, max_missing=1, min_count=9, min_item_count=n),
        lambda n: imperfect.dense(LIGHT, min_density=0.9, min_count=n),
        lambda n: summaries.tiling(sets, n),
    ]:
        assert list(call(huge)) == list(call(10**4))
