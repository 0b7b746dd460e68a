"""Fault-tolerant and uncertain itemsets, against their definitions on every set of a few items."""

import itertools
import math
import random
from collections import Counter
from fractions import Fraction
from functools import partial, reduce
from statistics import NormalDist

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import fimcore
import oracle
from fimcore import imperfect
from fimcore.imperfect import Uncertain
from strategies import databases, examples, seeded, selections, tiny_rows


@seeded
def few_items(rng):
    """Some so rare that their rows are kept as lists."""
    shares = [rng.choice([0.005, 0.1, 0.5, 0.7, 0.9]) for _ in range(rng.randint(3, 6))]
    n_rows = rng.choice([20, 65, 300, 600])
    return [[i for i, share in enumerate(shares) if rng.random() < share] for _ in range(n_rows)]


small_databases = databases(st.one_of(tiny_rows(), few_items(), few_items()))

pytestmark = pytest.mark.usefixtures("tiny_tasks")


def selected(items, exclude=(), **selection):
    return oracle.select(dict.fromkeys(oracle.subsets(set(items) - set(exclude))), **selection)


def search(function, data, column, **options):
    """{set: value}, after checking the counts and that threads change nothing."""
    found, again = (function(data, threads=threads, **options) for threads in (1, 3))
    assert (list(again), again[column].tolist()) == (list(found), found[column].tolist())
    assert len(found) == len(found.to_dict())
    if options.get("method") == "sampling":
        samples = (data.sample(options["seed"], n) for n in range(options["n_samples"]))
        counts = np.mean([fimcore.support(rows, found) for rows in samples], axis=0)
    elif isinstance(data, Uncertain):
        chances = iter(data.probabilities)
        rows = [{item: next(chances) for item in row} for row in data.possible]
        counts = [sum(math.prod(row.get(i, 0) for i in s) for row in rows) for s in found["items"]]
    else:
        counts = fimcore.support(data, found)
    assert found.counts.tolist() == list(counts)
    return dict(zip(found.to_dict(), found[column].tolist(), strict=True))


def transactions(database):
    return fimcore.Transactions(database.rows, database.weights)


@examples(50)
@given(small_databases, st.integers(0, 3), st.sampled_from([0, 0.5, 1, 1.5]), st.data())
def test_fault_tolerant(database, max_missing, item_share, data):
    options, min_count = data.draw(selections(database)), database.min_count
    min_item_count = max(int(item_share * min_count), 1)
    rows, expected = oracle.distinct_rows(database.rows, database.weights), {}
    for items in selected(database.items, **options):
        body = {row: n for row, n in rows.items() if len(items - row) <= max_missing}
        rarest = min(sum(n for row, n in body.items() if item in row) for item in items)
        if (
            len(items) > max_missing
            and sum(body.values()) >= min_count
            and rarest >= min_item_count
        ):
            expected[items] = sum(body.values())
    options |= {
        "min_count": min_count,
        "min_item_count": min_item_count,
        "max_missing": max_missing,
    }
    data = transactions(database)
    assert search(imperfect.fault_tolerant, data, "tolerant_count", **options) == expected


@examples(50)
@given(
    small_databases, st.sampled_from([0.3, 0.5, 0.75, 0.9, 1]), st.sampled_from([1, 3]), st.data()
)
def test_dense(database, least, factor, data):
    options, n_rows = data.draw(selections(database)), factor * database.min_count
    rows = oracle.distinct_rows(database.rows, database.weights)

    def weak_density(items):
        left, held = n_rows, 0
        for n_held, weight in sorted(
            ((len(row & items), n) for row, n in rows.items()), reverse=True
        ):
            held += n_held * min(weight, left)
            left -= min(weight, left)
        return 0 if left else held / (n_rows * len(items))

    weak = {items: weak_density(items) for items in selected(database.items)}
    densities = {
        items: min(weak[part] for part in oracle.subsets(items)[1:])
        for items in selected(database.items, **options)
    }
    options |= {"min_count": n_rows, "min_density": least}
    assert search(imperfect.dense, transactions(database), "density", **options) == {
        items: density for items, density in densities.items() if density >= least
    }


@pytest.mark.parametrize("t_norm", oracle.T_NORMS)
@examples(20)
@given(small_databases, st.sampled_from(["0", "0.25", "0.49", "0.7", "1"]), st.data())
def test_with_insertions(t_norm, database, min_weight, data):
    """In exact fractions, as a user who types 0.7 and 0.49 expects two insertions to count."""
    options, rng = data.draw(selections(database)), random.Random(str(database))
    factors = {item: Fraction(rng.choice([0, 3, 5, 7, 7, 10]), 10) for item in database.items}
    rows, expected = oracle.distinct_rows(database.rows, database.weights), {}
    for items in selected(database.items, **options):
        lacked = Counter()
        for row, n in rows.items():
            lacked[items - row] += n
        weights = [
            (reduce(oracle.T_NORMS[t_norm], map(factors.get, part), 1), n)
            for part, n in lacked.items()
        ]
        total = sum(weight * n for weight, n in weights if weight >= Fraction(min_weight))
        if total >= database.min_count:
            expected[items] = float(total)
    options |= {"t_norm": t_norm, "min_weight": float(min_weight), "min_count": database.min_count}
    options["factors"] = {item: float(factor) for item, factor in factors.items() if factor}
    found = search(imperfect.with_insertions, transactions(database), "weight", **options)
    assert found == pytest.approx(expected)


def test_one_factor_for_all_items_but_the_rare_ones():
    rows = [["a", "b"], ["a"], ["a"], ["b", "c"]]
    found = imperfect.with_insertions(rows, factors=0.5, min_support=0.55, min_item_count=2).sort()
    assert found["items"] == [("a",), ("b",), ("a", "b")]
    assert found["weight"].tolist() == [3.5, 3, 2.5]


@st.composite
def uncertain_cases(draw):
    database = draw(databases(st.one_of(tiny_rows(), few_items()), weighted=False))
    database = database._replace(rows=database.rows[:150], min_count=database.min_count // 4 + 1)
    rng = random.Random(str(database))
    rows = [{item: rng.choice([0.125, 0.5, 0.75, 1, 1]) for item in row} for row in database.rows]
    options = draw(selections(database))
    chances = {
        items: [math.prod(row[item] for item in items) for row in rows if items <= row.keys()]
        for items in selected(database.items, **options)
    }
    return Uncertain(rows), chances, options | {"min_count": database.min_count}


@examples(30)
@given(uncertain_cases())
def test_expected(case):
    data, chances, options = case
    assert search(imperfect.expected, data, "count", **options) == {
        items: sum(each) for items, each in chances.items() if sum(each) >= options["min_count"]
    }


@examples(30)
@given(uncertain_cases(), st.sampled_from([0.01, 0.3, 0.6, 0.95]))
def test_probable_by_the_normal_approximation(case, least):
    data, chances, options = case
    count, expected = options["min_count"], {}
    for items, each in chances.items():
        if len(each) >= count:
            deviation = math.sqrt(sum(p * (1 - p) for p in each))
            chance = 1 - NormalDist(sum(each), deviation).cdf(count - 0.5) if deviation else 1
            expected |= {items: chance} if chance >= least else {}
    found = search(imperfect.probable, data, "probability", min_probability=least, **options)
    assert found == pytest.approx(expected)


@examples(15)
@given(uncertain_cases(), st.sampled_from([0.1, 0.5, 1]))
def test_probable_by_sampling(case, least):
    data, _, options = case
    samples = (list(data.sample(7, number)) for number in range(6))
    hits = Counter(items for rows in samples for items in oracle.mine(rows, **options))
    options |= {"method": "sampling", "n_samples": 6, "seed": 7, "min_probability": least}
    assert search(imperfect.probable, data, "probability", **options) == {
        items: n / 6 for items, n in hits.items() if n / 6 >= least
    }


@pytest.mark.parametrize(("method", "error"), [("normal", 0.02), ("sampling", 0.08)])
def test_both_methods_come_near_the_exact_probability(method, error):
    matrix = np.random.default_rng(0).uniform(0.3, 1, (60, 3))
    options = {"min_count": 25, "min_probability": 0.05, "method": method, "n_samples": 400}
    found = imperfect.probable(Uncertain.from_matrix(matrix), **options)
    assert len(found) >= 6
    for items, chance in zip(found["items"], found["probability"], strict=True):
        distribution = reduce(np.convolve, ([1 - p, p] for p in matrix[:, items].prod(axis=1)))
        assert chance == pytest.approx(distribution[25:].sum(), abs=error)


def test_uncertain_sets_are_ranked_by_their_expected_support():
    best = imperfect.expected([{"a": 0.25, "b": 1}, {"a": 0.25}] * 2, min_count=1).top(1)
    assert (best["items"], best.supports.tolist()) == ([("b",)], [0.5])


def test_a_share_of_the_rows_is_not_rounded_up():
    rows = [{"a": 0.1, "b": 0.09}] * 7
    assert imperfect.expected(rows, min_support=0.1)["items"] == [("a",)]


@pytest.mark.parametrize("limit", [{"timeout": 0.01}, {"memory_limit": "1MB"}])
@pytest.mark.parametrize("call", [Uncertain, partial(imperfect.expected, min_count=1)])
def test_limits_hold_while_baskets_are_read(call, limit):
    baskets = itertools.repeat({"tea": 0.5}, 10**7)
    with pytest.raises(fimcore.LimitExceeded, match=next(iter(limit))):
        call(baskets, **limit)
    assert next(baskets)


def test_every_form_of_uncertain_data_gives_the_same():
    columns = {"tea": [0.9, None, 0.0], "milk": [0.5, 1.0, None]}
    matrix = np.array([[0.9, 0.5], [0, 1], [0, 0]])
    long = {"id": [5, 3, 5, 9, None], "what": ["tea", "milk", "milk", None, "tea"]}
    long["p"] = [0.9, 1, 0.5, 1, 1]
    for data in (
        Uncertain([{"tea": 0.9, "milk": 0.5}, {"milk": 1, "tea": None, None: 1}, {}]),
        Uncertain.from_matrix(matrix, ["tea", "milk"]),
        Uncertain.from_matrix(sparse.csc_array(matrix), ["tea", "milk"]),
        Uncertain.from_matrix(pl.DataFrame(columns)),
        Uncertain.from_matrix(pd.DataFrame(columns, dtype="Float64")),
        Uncertain.from_long(pd.DataFrame(long), id="id", item="what", probability="p"),
    ):
        assert list(data.possible) == [("milk", "tea"), ("milk",), ()]
        assert data.probabilities.tolist() == [0.5, 0.9, 1]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: Uncertain([{}, {"tea": 1.5}]), "'tea' has the probability 1.5 in transaction 1"),
        (lambda: Uncertain([{"tea": -0.1}]), "from 0 to 1"),
        (lambda: Uncertain([{"tea": "likely"}]), "must be numbers"),
        (lambda: Uncertain([{"tea": [0.1, 0.2]}]), "must be numbers"),
        (lambda: Uncertain([["tea"]]), "list of dicts"),
        (lambda: Uncertain(pd.DataFrame({"tea": [0.5]})), "from_matrix"),
        (lambda: Uncertain.from_matrix(np.ones((1, 2)), ["a", "a"]), "two probabilities"),
        (lambda: Uncertain.from_matrix({"id": ["x"], "tea": [1]}), "in column 'id'"),
        (lambda: imperfect.probable([], min_count=1, min_probability=2), "min_probability must"),
        (lambda: imperfect.probable([], min_count=1, min_probability=1, method="x"), "method"),
        (lambda: imperfect.expected([], min_count=1).rules(min_confidence=0.5), "real counts"),
        (lambda: imperfect.expected("baskets.txt", min_count=1), "not 'baskets.txt'"),
        (lambda: imperfect.expected([]), "Give a threshold"),
        (lambda: imperfect.dense([[1]], min_count=1, min_density=0), "min_density must"),
        (lambda: imperfect.dense([[1]], min_count=1, min_density=1, kind="closed"), "not apply"),
        (lambda: imperfect.fault_tolerant([[1]], min_count=1, max_missing=1), "min_item_support"),
        (lambda: imperfect.with_insertions([[1]], min_count=1, factors=2), "from 0 to 1"),
        (lambda: imperfect.with_insertions([[1]], min_count=1, factors={2: 1}), "Unknown item"),
        (lambda: imperfect.with_insertions([[1]], min_count=1, factors=1, t_norm="max"), "t_norm"),
    ],
)
def test_bad_input(call, cause):
    with pytest.raises(fimcore.InputError, match=cause):
        call()
