"""Inducing rules, against brute force."""

import pickle
import random
from fractions import Fraction
from functools import partial

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

import fimcore
import oracle
from _fimcore.derive.set_table import SetTable
from fimcore import InputError, LimitExceeded, Transactions, rule_mining
from fimcore.cli import main
from fimcore.results.association import counting
from limits import CTRL_C_SECONDS, cpu_seconds_to_stop, posix_only
from made_rules import T0, T1, as_dict, names, rules_of
from strategies import databases, examples

confidences = st.sampled_from([0, 0.3, 0.5, 0.8, 1])
consequent_sizes = st.sampled_from([1, 1, 2, 9])


@examples(40)
@given(databases(), st.sampled_from(oracle.KINDS), confidences, consequent_sizes, st.booleans())
def test_rules_of_any_itemsets(database, kind, confidence, most, thinned):
    rows, weights, min_count = database
    data = Transactions(rows, weights)
    sets = fimcore.mine(data, min_count=min_count, kind=kind, max_size=5)
    sets = sets[:: len(sets) // 100 + 2] if thinned or len(sets) > 400 else sets
    rules = sets.rules(min_confidence=confidence, max_consequent_size=most)
    assert as_dict(rules) == oracle.rules(rows, sets.to_dict(), confidence, most, weights)


@examples(80)
@given(databases(), confidences, consequent_sizes, st.integers(0, 2**32))
def test_constraints_select_among_all_rules(database, confidence, most, seed):
    rng, items = random.Random(seed), database.items

    def some():
        return rng.sample(items, min(rng.choice([0, 1, 2, 3, 6, 300]), len(items)))

    sides = {side: some() for side in ("antecedent", "consequent") if rng.random() < 0.7}
    smallest, largest = rng.choice([(1, 2), (1, 4), (3, 3), (3, 4)])
    data = Transactions(database.rows, database.weights)
    options = {"min_confidence": confidence, "max_consequent_size": most}
    sets = fimcore.mine(data, min_count=database.min_count, max_size=largest)
    expected = {
        (left, right): counts
        for (left, right), counts in as_dict(sets.rules(**options)).items()
        if left.issubset(sides.get("antecedent", left))
        and right.issubset(sides.get("consequent", right))
        and len(left | right) >= smallest
    }
    search = {"min_count": database.min_count, "min_size": smallest, "max_size": largest}
    assert as_dict(fimcore.rules(data, **search, **options, **sides)) == expected
    assert as_dict(sets.where(min_size=smallest).rules(**options, **sides)) == expected


def test_constraints_cut_the_search():
    rows = [list(range(40)), list(range(40)), [0, 1, 40], [0, 1, 40], [2, 41]]
    options = {"min_count": 2, "min_confidence": 0, "memory_limit": "5MB"}
    assert len(fimcore.rules(rows, consequent=40, **options)) == 3
    assert "allowed in the consequent" in repr(fimcore.rules(rows, consequent=41, **options))
    assert len(fimcore.rules(rows, antecedent=[0, 1], **options)) == 3 * 39 + 2
    assert len(fimcore.rules(rows, antecedent=range(8), **options)) == 255 * 32 + 8 * 127 + 3


def test_many_allowed_items_share_one_search(monkeypatch):
    expected = as_dict(rules_of(T1, antecedent=["a", "b"], consequent=["b", "c"]))
    monkeypatch.setattr(rule_mining, "_MAX_SEARCHES", 1)
    assert as_dict(rules_of(T1, antecedent=["a", "b"], consequent=["b", "c"])) == expected


@pytest.mark.parametrize("kind", ["all", "closed"])
def test_sets_with_equal_hash_keys_stay_apart(kind, monkeypatch):
    rows = [random.Random(seed).sample(range(8), 5) for seed in range(30)]
    monkeypatch.setattr(counting, "SetTable", partial(SetTable, key_bits=2))
    sets = fimcore.mine(rows, min_count=2, kind=kind)
    rules = sets.rules(min_confidence=0.4, max_consequent_size=None)
    assert as_dict(rules) == oracle.rules(rows, sets.to_dict(), 0.4, 9)


def test_threads_give_the_same_rules_in_the_same_order():
    rows = [random.Random(seed).sample(range(20), 14) for seed in range(20)]
    one, three = (fimcore.rules(rows, min_count=2, min_confidence=1, threads=n) for n in (1, 3))
    assert len(one) > 100_000
    assert one.to_arrow().equals(three.to_arrow())


def test_worked_examples():
    assert sorted(names(rules_of(["ab"] * 4 + ["a", "b"], 0.8))) == ["a>b", "b>a"]
    assert rules_of(["aab", "aab", "a"], consequent="b")[0].confidence == 2 / 3
    assert names(rules_of(T0, 1)) == ["c>a"]
    both = rules_of(T1, max_consequent_size=2, antecedent="c").where(min_consequent_size=2)
    assert list(both) == [(("c",), ("a", "b"), 2, 0.5, 1.0, 4 / 3)]
    to_y = rules_of(["ay", "ay", "by", "ab"], consequent="y")
    assert dict(zip(names(to_y), to_y["confidence"], strict=True)) == {"a>y": 2 / 3, "b>y": 1 / 2}


@pytest.mark.parametrize("confidence", [0.28, np.float32(0.28), "28%", "0.28", Fraction(7, 25)])
def test_a_confidence_at_the_threshold_is_kept(confidence):
    assert names(rules_of(["ab"] * 7 + ["a"] * 18, confidence, antecedent="a")) == ["a>b"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"min_confidence": 80}, r'0\.8 or "80%"'),
        *(({"min_confidence": v}, "min_confidence") for v in (-1, np.nan, True, None, "x", "101%")),
        ({"consequent": "mlik"}, "Did you mean 'milk'"),
        ({"antecedent": ["tea", "mlik"]}, "Did you mean 'milk'"),
        ({"consequent": "milk", "exclude": "milk"}, "exclude removes"),
        ({"max_consequent_size": 0}, "max_consequent_size"),
        ({"max_size": 1}, "both sides"),
        ({"min_count": None}, "threshold"),
        ({"top_k": 5}, r"\.top\(k\)"),
        ({"min_cuont": 5}, "min_count"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(InputError, match=message):
        fimcore.rules([["milk", "tea"]], **{"min_count": 1, "min_confidence": 0.5} | options)


@pytest.mark.parametrize("rows", [[], [["x"], ["y"]]])
def test_no_rules_is_an_ordinary_result(rows):
    none = fimcore.rules(rows, min_count=2, min_confidence=0.5)
    assert none.to_pandas().dtypes.equals(rules_of(T0).to_pandas().dtypes)
    assert "lower the support" in repr(none)
    chain = none.nonredundant().significant(against="general").top(3, max_overlap=0.5)
    assert len(chain.evaluate([["x"]])) == len(none.measure("improvement")) == 0
    assert list(none.recommend([["x"]])) == [[]]


def test_saving_pickling_and_text(tmp_path):
    rules = rules_of(T0, 0.6).with_measures("conviction").sort("antecedent")
    rules.save(tmp_path / "rules.parquet")
    for copy in (fimcore.load(tmp_path / "rules.parquet"), pickle.loads(pickle.dumps(rules))):
        assert copy.to_arrow().equals(rules.to_arrow())
        assert repr(copy) == repr(rules)
        assert (copy[0].lift, copy.measure("leverage")[0]) == (8 / 9, -1 / 16)
        with pytest.raises(InputError, match=r"evaluate\(data\)"):
            copy.measure("improvement")
    rules[2:].write(tmp_path / "rules.txt")
    assert (tmp_path / "rules.txt").read_text() == f"c -> a (1, 1, {4 / 3}, inf)\n"
    assert rules["antecedent_count"].dtype == rules.counts.dtype == np.int64


def test_loaded_itemsets_ask_for_their_data_only_if_they_need_it():
    rows = [list(basket) for basket in T1]
    every, closed = (
        pickle.loads(pickle.dumps(fimcore.mine(rows, min_count=1, kind=kind)))
        for kind in ("all", "closed")
    )
    assert as_dict(every.sort()[:].rules(min_confidence=0)) == as_dict(rules_of(T1))
    with pytest.raises(InputError, match="data="):
        closed.rules(min_confidence=0)
    with pytest.raises(InputError, match="mined from"):
        closed.rules(min_confidence=0, data=[["a"], ["b"], ["c"], ["d"]])
    assert as_dict(closed.rules(min_confidence=0, data=rows)) == as_dict(
        rules_of(T1, kind="closed")
    )


@pytest.mark.parametrize("seed", range(6))
def test_rows_that_lack_a_consequent_do_not_count_against_it(seed):
    rng = random.Random(seed)
    cells = {name: rng.choices(["u", "v", None], [4, 3, seed % 3 + 1], k=60) for name in "abc"}
    frame = pd.DataFrame(cells | {"d=e": rng.choices("uv", k=60)})
    data = Transactions.from_table(frame, weights=rng.choices([1, 2], k=60))
    rows = [row for row, weight in zip(data, data.weights, strict=True) for _ in range(weight)]
    expected = {}
    for left, right in oracle.rules(rows, oracle.mine(rows, min_count=2), 0, 3):
        columns = {item[0] for item in right}
        known = [row for row in rows if columns <= {item[0] for item in row}]
        counts = tuple(oracle.support(known, items) for items in (left | right, left, right))
        if counts[0] / counts[1] >= 0.5:
            expected[left, right] = counts, counts[0] * len(known) / (counts[1] * counts[2])
    options = {"min_count": 2, "min_confidence": 0.5, "max_consequent_size": 3}
    rules = fimcore.rules(data, **options)
    for found in (rules, rules.evaluate(data)):
        with_lift = zip(as_dict(found).items(), found["lift"], strict=True)
        assert {rule: (counts, lift) for (rule, counts), lift in with_lift} == expected
    to_b = fimcore.rules(data, consequent="b", **options)
    assert as_dict(to_b).keys() == {rule for rule in expected if rule[1] <= {"b=u", "b=v"}}
    plain = fimcore.rules(data, skip_missing=False, **options)
    assert as_dict(plain) == oracle.rules(rows, oracle.mine(rows, min_count=2), 0.5, 3)
    loaded = pickle.loads(pickle.dumps(fimcore.mine(data, min_count=2)))
    assert len(loaded.rules(min_confidence=0.5, consequent=["d=e=u"]))
    with pytest.raises(InputError, match="missing values"):
        loaded.rules(min_confidence=0.5)


def test_an_empty_cell_in_a_column_of_ticks_is_an_absent_item():
    ticks = Transactions.from_table(pd.DataFrame({"tea": ["t", "t"], "milk": ["t", None]}))
    assert fimcore.rules(ticks, min_count=1, min_confidence=0, consequent="milk")[0][4] == 0.5


@pytest.fixture(scope="module")
def endless():
    """One set, which has 2^60 rules."""
    sets = fimcore.mine([range(60)], min_count=1, kind="closed")
    return partial(sets.rules, min_confidence=1, max_consequent_size=None)


def test_limits_hold(endless):
    with pytest.raises(LimitExceeded, match=r"memory_limit.*[^\d]\d% through, with [\d,]+ rules"):
        fimcore.rules([range(19)], min_count=1, min_confidence=1, memory_limit="80MB", threads=1)
    with pytest.raises(LimitExceeded, match=r"timeout.*min_confidence"):
        endless(timeout=0.02)
    with pytest.raises(LimitExceeded, match=r"memory_limit.*min_confidence"):
        endless(memory_limit="2MB")
    with pytest.raises(LimitExceeded, match="shorter rules"):
        endless(max_consequent_size=1).measure("improvement")


@posix_only
def test_ctrl_c(endless):
    assert cpu_seconds_to_stop(partial(endless, memory_limit="500MB"), 0.05) < CTRL_C_SECONDS


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("-p 100% --consequent a --sort antecedent", ["b -> a", "b c -> a", "c -> a"]),
        ("-p 0.5 --consequent c --nonredundant --sort antecedent", ["a -> c", "b -> c"]),
        ("-p 1 --antecedent c --max-consequent-size 2 --min-size 3", ["c -> a b"]),
        ("-p 0.5 --limit 5 --max-overlap 0.5", ["a -> b"]),
        ("-p 0.5 --significant", []),
    ],
)
def test_the_command(options, expected):
    text = "\n".join(map(" ".join, T1))
    result = CliRunner().invoke(main, ["rules", "-", "-c", "1", *options.split()], input=text)
    assert (result.exit_code, result.stderr) == (0, "")
    assert [line.partition(" (")[0] for line in result.stdout.splitlines()] == expected


def test_groceries(data_folder):
    data = fimcore.read(data_folder / "user" / "groceries.csv")
    found = [
        len(fimcore.rules(data, min_count=count, min_confidence=confidence))
        for count, confidence in ((60, 0.25), (10, 0.5), (10, 0.8))
    ]
    assert found == [463, 5668, 410]
