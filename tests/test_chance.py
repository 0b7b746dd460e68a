"""Swap randomisation, self-sufficient itemsets and the k best rules against their definitions."""

import math
import pickle
import random
from collections import Counter
from functools import cache
from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import fimcore
import oracle
from fimcore import InputError, LimitExceeded, Transactions, chance
from fimcore.chance.surrogates import _Surrogates
from fimcore.run import Run
from strategies import databases, dense_rows, examples, long_rows, sparse_rows, tiny_rows


def noise(seed, n_rows=300, n_items=20, size=4):
    rng = random.Random(seed)
    return [rng.sample(range(n_items), size) for _ in range(n_rows)]


def surrogates(data, n, seed=0):
    return [list(map(set, random)) for random in _Surrogates(n, seed, None).of(Run(), data)]


@examples(30)
@given(databases(st.one_of(tiny_rows(), sparse_rows(), long_rows()), weighted=False))
def test_a_surrogate_keeps_the_sums(database):
    data = Transactions(database.rows, [1 + i % 2 for i in range(len(database.rows))])
    rows = list(chance.surrogate(data, seed=3))
    assert [len(set(row)) for row in rows] == data.sizes.repeat(data.weights).tolist()
    assert Counter(item for row in rows for item in row) == data.to_dict()


def test_all_data_with_those_sums_is_equally_likely():
    rows = ["abc", "ab", "a", "d"]
    choices = product(*(combinations("abcd", len(row)) for row in rows))
    possible = [c for c in choices if Counter(sum(c, ())) == Counter("".join(rows))]
    drawn = surrogates(Transactions(map(list, rows)), 600)
    seen = Counter(tuple(tuple(sorted(row)) for row in random) for random in drawn)
    assert set(seen) == set(possible)
    assert stats.chisquare(list(seen.values())).pvalue > 0.001


@pytest.mark.parametrize("size", [2, 18])
def test_the_default_sweeps_erase_a_pattern(size):
    rows = [[(start + i) % 20 for i in range(size)] for start in range(20)] * 500
    neighbours = [(i, (i + 1) % 20) for i in range(20)]
    chance_count = len(rows) * size * (size - 1) / (20 * 19)
    counts = fimcore.support(chance.surrogate(rows), neighbours)
    assert counts.mean() == pytest.approx(chance_count, abs=5)


def test_the_seed_alone_decides():
    sets = fimcore.mine(noise(0), min_count=8)
    one, three = (chance.p_values(sets, n_surrogates=7, threads=n) for n in (1, 3))
    other = chance.p_values(sets, n_surrogates=7, seed=1)
    assert list(one["expected_count"]) == list(three["expected_count"])
    assert list(one["expected_count"]) != list(other["expected_count"])


@pytest.mark.parametrize("options", [{}, {"kind": "closed"}, {"kind": "maximal", "max_size": 3}])
def test_p_values_and_the_spectrum_filter(options):
    planted = [[0, 1, 2, item] for item in range(3, 20)] * 2
    data = Transactions(noise(1) + planted)
    sets = fimcore.mine(data, min_count=3, **options)
    spectra = [oracle.frequent(rows) for rows in surrogates(data, 9, seed=5)]
    counts = np.array([[found.get(frozenset(s), 0) for s, _ in sets] for found in spectra])
    tested = chance.p_values(sets, n_surrogates=9, seed=5)
    assert tested["expected_count"] == pytest.approx(counts.mean(axis=0))
    assert tested["p_value"] == pytest.approx((1 + (counts >= sets.counts).sum(axis=0)) / 10)

    signatures = {(len(items), n) for found in spectra for items, n in found.items()}
    expected = [
        (items, count)
        for items, count in sets
        if not any(size == len(items) and n >= count for size, n in signatures)
    ]
    kept = chance.beyond_chance(data, min_count=3, n_surrogates=9, seed=5, **options)
    assert list(kept) == expected
    assert ((0, 1, 2) in kept) == ((0, 1, 2) in sets)


def test_items_that_imply_others_are_not_swapped():
    rows, taxonomy = [["brie", "ale"], ["feta"], ["ale"]], {"brie": "cheese", "feta": "cheese"}
    sets = fimcore.items.taxonomy_itemsets(rows, taxonomy, min_count=1)
    for call in (
        lambda: chance.surrogate(fimcore.items.with_ancestors(rows, taxonomy)[:2]),
        lambda: chance.beyond_chance(fimcore.items.with_intervals({"x": [1, 2, 3]}), min_count=1),
        lambda: chance.p_values(sets),
        lambda: chance.p_values(pickle.loads(pickle.dumps(sets)), data=rows),
    ):
        with pytest.raises(InputError, match="ancestors or merged intervals"):
            call()


def test_noise_gives_nothing():
    assert len(chance.beyond_chance(noise(2), min_count=2)) == 0
    assert len(chance.self_sufficient(fimcore.mine(noise(2), min_count=2))) == 0


def slow_self_sufficient(rows, sets, level):
    def splits(items):
        parts = (part for n in range(1, len(items)) for part in combinations(items, n))
        return [(frozenset(part), items.difference(part)) for part in parts]

    def worst_p_value(items, domain):
        count = cache(lambda part: sum(rows[row] for row in domain if part <= row))
        x, y = np.array([list(map(count, split)) for split in splits(items)]).T
        both, n = count(items), count(frozenset())
        return stats.hypergeom.sf(both - 1, n, x, y).max() if both else 1

    def redundant(items):
        return any(
            all(item in row for row in rows if part - {item} <= row)
            for part, _ in splits(items)
            for item in part
        )

    kept = {}
    for items in sorted(sets, key=len, reverse=True):
        if len(items) < 2 or redundant(items):
            continue
        further = [other - items for other in kept if items < other]
        own = [row for row in rows if not any(extra <= row for extra in further)]
        p_value = worst_p_value(items, rows)
        if p_value <= level(len(items)) and worst_p_value(items, own) <= level(len(items)):
            kept[items] = p_value
    return kept


@pytest.mark.parametrize("seed", range(6))
def test_self_sufficient(seed):
    rng = random.Random(seed)
    patterns = [rng.sample(range(7), size) for size in (2, 3, 4)]
    rows = [
        {i for p in patterns if rng.random() < 0.2 for i in p} | {rng.randrange(8)}
        for _ in range(400)
    ]
    rows = [row | {8} if 0 in row else row for row in rows]
    weights = [rng.randint(1, 3) for _ in rows] if seed % 3 else None
    sets = fimcore.mine(Transactions(rows, weights), min_count=10, max_size=4)
    levels = {"none": lambda size: 0.05, "layered": lambda z: 0.1 / 2**z / math.comb(9, z)}
    correction = list(levels)[seed % 2]
    rows = oracle.distinct_rows(rows, weights)
    expected = slow_self_sufficient(rows, sets.to_dict(), levels[correction])
    found = chance.self_sufficient(sets, correction=correction)
    assert expected
    assert dict(zip(found.to_dict(), found["p_value"], strict=True)) == pytest.approx(
        expected, rel=1e-6, abs=0
    )


def slow_best_rules(database, k, by, min_count=1, max_size=99, min_confidence=0, consequent=None):
    counts = oracle.frequent(database.rows, 1, database.weights)
    ranked = []
    for items, both in counts.items():
        for y in items if 2 <= len(items) <= max_size and both >= min_count else ():
            n, x_count, y_count = counts[frozenset()], counts[items - {y}], counts[frozenset([y])]
            if both / x_count >= min_confidence and (consequent is None or y in consequent):
                lift, excess = both * n / (x_count * y_count), both * n - x_count * y_count
                score = lift if by == "lift" else excess
                ranked.append((-score, len(items), tuple(sorted(items - {y})), (y,), both))
    return [rule[2:] for rule in sorted(ranked)[:k]]


@examples(100)
@given(databases(), st.sampled_from(["lift", "leverage"]), st.randoms(use_true_random=True))
def test_best_rules(database, by, rng):
    choices = {
        "min_count": database.min_count,
        "max_size": rng.randint(2, 4),
        "min_confidence": 0.6,
    }
    choices["consequent"] = database.items[:2] or None
    options = {name: value for name, value in choices.items() if rng.random() < 0.3}
    k, data = rng.choice([1, 7, 60, 900]), Transactions(database.rows, database.weights)
    rules = chance.best_rules(data, k, by, threads=rng.choice([1, 3]), **options)
    assert [rule[:3] for rule in rules] == slow_best_rules(database, k, by, **options)


@examples(8)
@given(dense_rows(), st.sampled_from(["lift", "leverage"]), st.booleans())
def test_best_rules_of_a_table_with_gaps(rows, by, skip_missing):
    table = {
        name: [max(set(row) & {i, i + 1}, default=None) for row in rows]
        for i, name in enumerate("abcd")
    }
    data = Transactions.from_table(table)
    options = {"skip_missing": skip_missing, "exclude": "d", "antecedent": ["a", "c"]}
    expected = fimcore.rules(data, min_count=1, min_confidence=0, **options).top(9, by)
    assert list(chance.best_rules(data, 9, by, **options)) == list(expected)


def test_best_rules_of_long_equal_rows_come_at_once():
    rows = [range(300), range(1, 300), range(1, 300), [400]]
    assert chance.best_rules(rows, 3, "lift", timeout=20)["antecedent"] == [(0,)] * 3


def test_limits_and_bad_input():
    rows = noise(3, 3000, 40, 20)
    sets = fimcore.mine(rows, min_count=1, max_size=2)
    for call in (
        lambda: chance.surrogate(rows, sweeps=10**9, timeout=0.05),
        lambda: chance.p_values(sets, n_surrogates=10**6, timeout=0.05),
        lambda: chance.best_rules(rows, 10**9, timeout=0.2),
        lambda: chance.self_sufficient(sets, memory_limit=1000),
        lambda: chance.surrogate(Transactions([["a"]], [10**9]), memory_limit="1GB"),
    ):
        with pytest.raises(LimitExceeded):
            call()
    for cause, call in {
        "seed": lambda: chance.surrogate(rows, seed=-1),
        "n_surrogates": lambda: chance.p_values(sets, n_surrogates=0),
        "alpha": lambda: chance.self_sufficient(sets, 5),
        "measure": lambda: chance.best_rules(rows, 5, "confidence"),
        "consequent": lambda: chance.best_rules(rows, 5, consequent="nothing"),
    }.items():
        with pytest.raises(InputError, match=cause):
            call()
