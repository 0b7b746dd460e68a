"""Pruning, testing, ranking, evaluating and applying rules, against their definitions."""

import math
import pickle
import random
from collections import Counter
from functools import cache
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fimcore
import oracle
from _fimcore.derive.matching import BASKETS_PER_BLOCK
from fimcore import InputError, Transactions
from fimcore.results import rules as rules_module
from fimcore.results.association import counting, significance, variety
from fimcore.run import Run
from made_rules import T0, T1, as_dict, names, pairs, rules_of
from strategies import databases, examples


@st.composite
def mined(draw):
    """A database, and up to 300 of its rules in any order."""
    database = draw(databases())
    rules = fimcore.rules(
        Transactions(database.rows, database.weights),
        min_count=database.min_count,
        min_confidence=draw(st.sampled_from([0, 0.5])),
        max_consequent_size=draw(st.integers(1, 2)),
        max_size=5,
    )[:3000]
    return database, rules[
        random.Random(len(rules)).sample(range(len(rules)), min(len(rules), 300))
    ]


def noise(seed, n_rows=2000, n_items=100):
    return np.random.default_rng(seed).random((n_rows, n_items)) < 0.1


def planted(seed, n_rows=2000, n_items=100):
    """Item 0 follows from 1, and 2 from 3 and 4 together."""
    cells = noise(seed, n_rows, n_items)
    chance = np.random.default_rng(seed + 1).random((n_rows, 3))
    cells[:, 3:5] = chance[:, :2] < 0.3
    cells[:, 0] |= cells[:, 1] & (chance[:, 2] < 0.7)
    cells[:, 2] |= cells[:, 3] & cells[:, 4] & (chance[:, 2] < 0.8)
    return cells


@given(mined(), st.sampled_from(["confidence", "lift", "odds_ratio"]))
def test_nonredundant(case, by):
    rules = case[1]
    score = dict(zip(pairs(rules), rules.measure(by).tolist(), strict=True))
    expected = [
        (left, right)
        for (left, right), own in score.items()
        if not any(x < left and y == right and other >= own for (x, y), other in score.items())
    ]
    assert pairs(rules.nonredundant(by)) == expected


def test_nonredundant_example():
    assert sorted(names(rules_of(T1, consequent="c").nonredundant())) == ["a>c", "b>c"]


def test_ties_go_to_the_shorter_rule():
    assert names(rules_of(T1, consequent="c").top(3)) == ["a>c", "b>c", "ab>c"]


def test_where_looks_at_each_side():
    rules = rules_of(T1).sort("antecedent")
    assert names(rules.where(antecedent=["a", "d"], min_confidence="90%")) == ["a>b"]
    assert names(rules.where(antecedent_includes="a", consequent="c")) == ["a>c", "ab>c"]
    assert names(rules.where(antecedent_includes=["a", "d"])) == []
    assert names(rules.where(exclude="b", max_imbalance_ratio=0.5)) == ["a>c", "c>a"]


def test_noise_gives_no_significant_rules():
    found = [fimcore.rules(noise(seed), min_count=5, min_confidence=0.3) for seed in range(20)]
    assert min(map(len, found)) > 2000
    for correction in ("layered", "bonferroni", "holm"):
        assert sum(bool(rules.significant(correction=correction)) for rules in found) <= 1
    # The trap: the survivors look significant, and a selection must not shrink the correction.
    assert len(found[0].significant(correction="none")) > len(found[0]) / 2
    best = found[0].top(20, by="fisher_p_value")
    assert (best.measure("fisher_p_value") < 0.05 / len(best)).all()
    assert not pickle.loads(pickle.dumps(best)).significant()
    assert not found[0].significant(holdout=noise(99))


def test_planted_rules_are_recovered():
    rules = fimcore.rules(planted(0), min_count=5, min_confidence=0.3)
    wanted = {(frozenset({1}), frozenset({0})), (frozenset({3, 4}), frozenset({2}))}
    for holdout in (None, planted(5)):
        assert wanted <= set(pairs(rules.significant(holdout=holdout)))
        productive = pairs(rules.significant(against="general", holdout=holdout))
        assert wanted <= set(productive)
        assert all(
            left | right <= {0, 1} or left | right <= {2, 3, 4} for left, right in productive
        )


def fisher(xy, x, y, n):
    ways = sum(math.comb(y, k) * math.comb(n - y, x - k) for k in range(xy, min(x, y) + 1))
    return ways / math.comb(n, x)


@pytest.mark.parametrize("against", ["independence", "general"])
@pytest.mark.parametrize("correction", significance.CORRECTIONS)
@pytest.mark.parametrize("held_out", [False, True])
def test_significant(against, correction, held_out, monkeypatch):
    def sample(seed):
        cells = np.random.default_rng(seed).random((300, 6)) < 0.55
        cells[:, 0] = (cells[:, 1] & cells[:, 2] & cells[:, 3]) | (cells[:, 4] & cells[:, 0])
        cells[:, 5] &= cells[:, 1] | cells[::-1, 2]
        return [np.flatnonzero(row).tolist() for row in cells]

    monkeypatch.setattr(significance, "_TESTS_PER_BATCH", 16)
    monkeypatch.setattr(counting, "_MOST_SETS_KEPT", 20)
    options = {"antecedent": range(1, 6), "consequent": [0, 1, 5], "max_consequent_size": 2}
    rules = fimcore.rules(sample(1), min_count=1, min_confidence=0.3, **options)
    rows = sample(2 if held_out else 1)
    count = Counter(oracle.frequent(rows))
    possible = pairs(fimcore.rules([range(6)], min_count=1, min_confidence=0, **options))
    layers = Counter(len(x | y) for x, y in (pairs(rules) if held_out else possible))
    p_value, passing = {}, set()
    for x, y in pairs(rules):
        sizes = range(len(x) if against == "general" else 1)
        parts = (frozenset(part) for size in sizes for part in combinations(x, size))
        p_value[x, y] = max(fisher(count[x | y], count[x], count[g | y], count[g]) for g in parts)
    for rank, (x, y) in enumerate(sorted(p_value, key=p_value.get)):
        divisor = {
            "none": 1,
            "bonferroni": layers.total(),
            "holm": layers.total() - rank,
            "layered": len(layers) * layers[len(x | y)],
        }[correction]
        if p_value[x, y] <= 0.3 / divisor:
            passing.add((x, y))
        elif correction == "holm":
            break
    holdout = rows if held_out else None
    found = rules.significant(0.3, against=against, correction=correction, holdout=holdout)
    assert 0 < len(found) < len(rules)
    assert pairs(found) == [rule for rule in pairs(rules) if rule in passing]
    assert found["p_value"] == pytest.approx(
        [p_value[rule] for rule in pairs(found)], rel=1e-9, abs=0
    )


def test_holm_steps_down_and_stops_at_the_first_failure():
    def passing(*p_values):
        test = significance.Correction("holm", 0.06, np.full(3, 2), None)
        return test.passing(np.log(p_values), Run()).tolist()

    assert passing(0.059, 0.029, 0.019) == [0, 1, 2]
    assert passing(0.059, 0.031, 0.019) == [2]


@examples(30)
@given(mined(), st.sampled_from([0, 0.3, 0.7, 1]), st.integers(0, 9))
def test_varied_top(monkeypatch, case, max_overlap, k):
    monkeypatch.setattr(variety, "_RULES_PER_BATCH", 4)
    monkeypatch.setattr(rules_module, "_WIDENING", 2)
    (rows, weights, _), rules = case
    support = cache(lambda items: oracle.support(rows, items, weights))

    def overlap(a, b):
        return support(a | b) / (support(a) + support(b) - support(a | b))

    chosen = []
    for x, y in pairs(rules.sort("lift")):
        if len(chosen) < k and all(overlap(x | y, u | v) <= max_overlap for u, v in chosen):
            chosen.append((x, y))
    assert pairs(rules.top(k, max_overlap=max_overlap)) == chosen
    assert pairs(rules.top(k)) == pairs(rules.sort("lift")[:k])


@pytest.mark.parametrize("max_overlap", [0, 0.02, 0.3, 0.8])
@pytest.mark.parametrize("most_weight", [1, 5])
def test_varied_top_among_rare_and_common_rules(max_overlap, most_weight):
    rng = np.random.default_rng(0)
    holds = rng.random((2000, 12)) < np.geomspace(0.8, 0.004, 12)
    weights = rng.integers(1, most_weight + 1, len(holds))
    data = Transactions([np.flatnonzero(row) for row in holds], weights)
    rules = fimcore.rules(data, min_count=2, min_confidence=0.3, max_size=4)
    for by in ("lift", "count"):
        chosen, covers = [], np.zeros((0, len(holds)), bool)
        for x, y in pairs(rules.sort(by)):
            rows = holds[:, list(x | y)].all(axis=1)
            shared = covers[:, rows] @ weights[rows]
            if (shared / (covers @ weights + rows @ weights - shared) <= max_overlap).all():
                chosen, covers = [*chosen, (x, y)], np.vstack([covers, rows])
            if len(chosen) == 60:
                break
        assert pairs(rules.top(60, by, max_overlap=max_overlap)) == chosen


@examples(20)
@given(mined(), databases())
def test_evaluate(case, other):
    rules = case[1][:40]
    expected = {
        (x, y): tuple(oracle.support(other.rows, items, other.weights) for items in (x | y, x, y))
        for x, y in pairs(rules)
    }
    found = as_dict(rules.evaluate(Transactions(other.rows, other.weights)))
    assert list(found.items()) == list(expected.items())


def test_evaluate_example():
    rule = rules_of(T0, antecedent="a", consequent="b").evaluate([["a", "b"], ["a"], ["a"], ["c"]])
    assert (rule["antecedent_count"][0], rule[0].count) == (3, 1)
    assert repr(rule).startswith("1 rule evaluated on 4 transactions")


def test_new_data_that_was_read_in_another_way_is_refused():
    with pytest.raises(InputError, match="'1'"):
        fimcore.rules([[1, 2]], min_count=1, min_confidence=1).evaluate([["1", "2"]])
    old, new = (pd.DataFrame({"x": range(start, 40), "y": "a"}) for start in (0, 9))
    data = Transactions.from_table(old)
    rules = fimcore.rules(data, min_count=1, min_confidence=1)
    with pytest.raises(InputError, match="'x' is binned"):
        rules.evaluate(Transactions.from_table(new))
    assert rules.evaluate(Transactions.from_table(new, data.bins)).counts.sum() == 31


@examples(25)
@given(mined(), st.integers(1, 4), st.sampled_from(["confidence", "lift"]))
def test_recommend(case, k, by):
    database, rules = case
    baskets = [[*row[1:], "unknown"] for row in database.rows[:30]]
    ranked = list(rules.sort([by, "lift", "count"]))
    expected = []
    for basket in map(set, baskets):
        best = {}
        for rule in ranked:
            for item in rule.consequent if basket.issuperset(rule.antecedent) else ():
                if item not in basket:
                    best.setdefault(item, (item, getattr(rule, by), rule))
        expected.append(list(best.values())[:k])
    copies = 1 + BASKETS_PER_BLOCK // max(len(baskets), 1) if k == 1 else 9
    assert list(rules.recommend(baskets * copies, k, by=by)) == expected * copies


def test_recommendations_as_frames():
    found = rules_of(T1).recommend([["d"], ["a"], ["a", "b"]], k=10**30)
    assert found[-1] == found[1:][1] == [("c", 2 / 3, (("a",), ("c",), 2, 0.5, 2 / 3, 4 / 3))]
    assert repr(found).startswith("3 recommendations for 3 baskets")
    expected = {"basket": [1, 1, 2], "rank": [1, 2, 1], "item": ["b", "c", "c"]}
    assert found.to_pandas()[list(expected)].to_dict("list") == expected
    assert found.to_arrow().select(list(expected)).to_pydict() == expected
    assert found.to_polars()[list(expected)].to_dict(as_series=False) == expected


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda rules: rules.significant(5), "alpha"),
        (lambda rules: rules.significant(correction="bonferoni"), "bonferroni"),
        (lambda rules: rules.significant(holdout=rules.origin.data), "other transactions"),
        (lambda rules: rules.top(3, max_overlap=30), "max_overlap"),
        (lambda rules: rules.top(3, by="lfit"), "lift"),
        (lambda rules: rules.nonredundant("antecedent"), "holds items"),
        (lambda rules: rules.recommend(["a", "b"]), "basket"),
        (lambda rules: rules.recommend([["a"]], k=0), "k must"),
    ],
)
def test_bad_options(call, message):
    with pytest.raises(InputError, match=message):
        call(rules_of(T0))


def test_variety_on_online_retail(data_folder):
    path = data_folder / "user" / "online_retail.csv.gz"
    lines = pd.read_csv(path, usecols=["InvoiceNo", "Description"], dtype=str)
    lines["Description"] = lines["Description"].str.upper()
    rules = fimcore.rules(Transactions.from_long(lines), min_count=150, min_confidence=0.3)
    plain, varied = (
        sum("HERB MARKER" in rule.consequent[0] for rule in rules.top(20, max_overlap=overlap))
        for overlap in (None, 0.3)
    )
    assert (plain, varied) == (20, 1)
