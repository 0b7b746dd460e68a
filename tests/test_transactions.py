"""Transactions from data in memory."""

import datetime
import pickle
from collections import Counter

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st

from fimcore import InputError, LimitExceeded, Transactions
from fimcore.io import as_transactions
from fimcore.labels import in_order
from fimcore.run import Run

FRAMES = {
    "dict": dict,
    "pandas": pd.DataFrame,
    "pandas-object": lambda columns: pd.DataFrame(columns, dtype=object),
    "pandas-nullable": lambda columns: pd.DataFrame(columns).convert_dtypes(),
    "pandas-arrow": lambda columns: pa.table(columns).to_pandas(types_mapper=pd.ArrowDtype),
    "polars": pl.DataFrame,
    "polars-lazy": pl.LazyFrame,
    "arrow": pa.table,
    "arrow-chunks": lambda columns: pa.concat_tables(
        [pa.table(columns)[:1], pa.table(columns)[1:]]
    ),
    "duckdb": lambda columns: duckdb.connect().from_arrow(pa.table(columns)),
}
any_frame = pytest.mark.parametrize("frame", FRAMES.values(), ids=FRAMES)
LABELS = st.recursive(
    st.integers() | st.integers(0, 9) | st.text("ab1é", max_size=2) | st.binary(max_size=1),
    lambda parts: st.tuples(parts, parts) | st.frozensets(parts, max_size=2),
    max_leaves=3,
)


def sets(data):
    return [set(row) for row in data]


@given(st.lists(st.tuples(st.lists(LABELS | st.none(), max_size=6), st.integers(0, 3))))
def test_baskets_of_any_hashables_with_weights(rows):
    data = Transactions((basket for basket, _ in rows), [weight for _, weight in rows])
    kept = [(set(basket) - {None}, weight) for basket, weight in rows if weight]
    assert sets(data) == [basket for basket, _ in kept]
    assert data.sizes.tolist() == [len(basket) for basket, _ in kept]
    assert data.n_transactions == sum(weight for _, weight in kept)
    counts = Counter(item for basket, weight in kept for item in list(basket) * weight)
    assert {item: n for item, n in data.to_dict().items() if n} == counts
    assert list(data.labels) == in_order(reversed(data.labels))


def test_many_integers_agree_with_equal_values_of_other_types():
    baskets = [[n % 50, 70_000 + n % 7, -1, float(n % 50)] for n in range(600)]
    assert sets(Transactions(baskets)) == sets(baskets)
    assert len(Transactions(baskets).labels) == 58


def test_labels_keep_their_types_and_missing_values_are_no_items():
    items = [1, "1", 2**70, ("a", 1), "é"]
    data = Transactions([items, [None, float("nan"), pd.NA, pd.NaT], None])
    assert data.labels == (1, 2**70, "1", "é", ("a", 1))
    assert data.sizes.tolist() == [5, 0, 0]
    assert [type(x) for x in Transactions([[np.int64(3)], np.array(["a"])]).labels] == [int, str]
    odd = [1j, 2j, datetime.date(2020, 1, 2), object(), object()]
    assert set(Transactions([odd]).labels) == set(odd)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (["milk", "bread"], "a string is not a basket"),
        (pd.Series(["milk"]), "a string is not a basket"),
        ([[1], 2], "Basket 1 is 2"),
        ([[1], [[2]]], "Basket 1 .* not hashable"),
        ([{"a": 1}], "mapping"),
        ({1: ["a"]}, "values"),
        (5, "iterable"),
        (np.array([[0, 1]]), "from_onehot"),
        (pd.DataFrame({"a": [1], "b": [0]}), "from_long"),
        (pl.DataFrame({"a": ["x"]}), "from_table"),
    ],
)
def test_ambiguous_data_names_the_call_to_use(data, message):
    with pytest.raises(InputError, match=message):
        as_transactions(data, Run())


@pytest.mark.parametrize("weights", [[1], [1, -1], [1, 0.5], [1, None], [1, "x"], 3, [2**31, 1]])
def test_bad_weights(weights):
    with pytest.raises(InputError, match="weights"):
        Transactions([["a"], ["b"]], weights)


def test_from_codes_cleans_and_checks():
    data = Transactions.from_codes([0, 3, 4], [0, 1, 0, 2], ["z", "a", "a"])
    assert (data.labels, list(data)) == (("a", "z"), [("z", "a"), ("a",)])
    for offsets, codes in [
        ([0, 1], [1]),
        ([0, 1], [-1]),
        ([1, 1], [0]),
        ([0, 2, 1], [0]),
        ([], []),
    ]:
        with pytest.raises(InputError):
            Transactions.from_codes(offsets, codes, ["a"])


def test_selection_pickling_and_summary():
    data = Transactions([["a", "b", "a"], [], ["c", None]], [2, 1, 3])
    assert list(data[::-2]) == list(data[[-1, 0]]) == [("c",), ("a", "b")]
    assert data[np.array([True, False, False])].to_dict() == {"a": 2, "b": 2, "c": 0}
    assert (data[-1], len(data[[]])) == (("c",), 0)
    with pytest.raises(IndexError):
        data[[3]]
    with pytest.raises(InputError, match="mask"):
        data[[True]]
    copy = pickle.loads(pickle.dumps(data))
    assert (list(copy), repr(copy)) == (list(data), repr(data))
    for part in ("total weight 6", "'c' (3)", "1 repeated item", "1 empty or missing value"):
        assert part in repr(data)
    for array in (copy.offsets, copy.codes, copy.weights, copy.item_counts):
        assert not array.flags.writeable


def test_codes_of_offers_near_matches():
    data = Transactions([["milk", "tea", ("a", 1)]])
    assert (data.codes_of(["tea", "milk"]), data.codes_of("tea")) == ([0, 1], [1])
    assert data.codes_of(("a", 1)) == [2]
    with pytest.raises(InputError, match="Did you mean 'milk'"):
        data.codes_of("mlik")


def test_an_endless_iterable_meets_the_limits():
    with pytest.raises(LimitExceeded):
        Transactions(iter(lambda: [1, 2], None), memory_limit="1MB")


@any_frame
def test_from_long(frame):
    table = frame({"Order": [1, 2, 1, 3, None, 1], "item": ["a", "a", "b", None, "z", "a"]})
    with pytest.warns(UserWarning, match="1 line without an id"):
        data = Transactions.from_long(table, id="order", item="item")
    assert (list(data), data.labels) == ([("a", "b"), ("a",), ()], ("a", "b"))
    assert data.ids.tolist() == [1, 2, 3]
    assert data[1:].ids.tolist() == [2, 3]
    assert "1 line without an id left out" in data.notes


@given(st.lists(st.tuples(st.integers(0, 3), st.sampled_from("xy"), st.integers(0, 5))))
def test_from_long_with_a_compound_id(lines):
    expected = {}
    for customer, day, item in lines:
        expected.setdefault((customer, day), set()).add(item)
    table = pd.DataFrame(lines, columns=["customer", "day", "item"])
    assert sets(Transactions.from_long(table, ["customer", "day"], "item")) == [*expected.values()]


def test_categories_that_are_not_used_are_no_items():
    table = pd.DataFrame({"id": [1, 1, 2], "item": pd.Categorical(["b", None, "a"], list("cba"))})
    for frame in (table, pa.table(table), pl.from_pandas(table)):
        data = Transactions.from_long(frame)
        assert (list(data), data.labels) == ([("b",), ("a",)], ("a", "b"))


def test_from_long_errors_and_letter_case():
    table = {"order": [1, 2, 3], "product": ["Tea", "tea", "tea"], "price": [[1], [2], [3]]}
    with pytest.raises(InputError, match="Did you mean 'product'"):
        Transactions.from_long(table, "order", "prodct")
    with pytest.raises(InputError, match="id="):
        Transactions.from_long(table)
    for frame in (table, pd.DataFrame(table), pa.table(table)):
        with pytest.raises(InputError, match="single values"):
            Transactions.from_long(frame, "order", "price")
    with pytest.warns(UserWarning, match="fold_case") as caught:
        assert Transactions.from_long(table, "order", "product").labels == ("Tea", "tea")
    assert caught[0].filename == __file__
    assert Transactions.from_long(table, "order", "product", fold_case=True).to_dict() == {"tea": 3}


@any_frame
def test_from_onehot_frames(frame):
    columns = {"b": [True, None, False], "a": [1, 1, 0], "never": [0.0, None, 0.0]}
    data = Transactions.from_onehot(frame(columns))
    assert (sets(data), data.labels) == ([{"a", "b"}, {"a"}, set()], ("a", "b", "never"))


@pytest.mark.parametrize(
    "form",
    [
        np.array,
        np.asfortranarray,
        np.ndarray.tolist,
        scipy.sparse.csr_matrix,
        scipy.sparse.csc_array,
        scipy.sparse.coo_array,
        lambda matrix: pd.DataFrame(matrix).astype(pd.SparseDtype(matrix.dtype, 0)),
        lambda matrix: pd.DataFrame(matrix).astype(pd.SparseDtype(matrix.dtype, 1)),
    ],
)
def test_from_onehot_matrices(form):
    matrix = (np.random.default_rng(0).random((30, 7)) < 0.3).astype(np.int64)
    expected = [set(np.flatnonzero(row)) for row in matrix]
    assert sets(Transactions.from_onehot(form(matrix))) == expected
    for wrong in ([[3, 1], [0, 2]], [[256, 1], [0, 1]]):
        with pytest.raises(InputError, match="positive=True"):
            Transactions.from_onehot(form(np.array(wrong)))
        data = Transactions.from_onehot(form(np.array(wrong)), ["y", "x"], positive=True)
        assert sets(data) == [{"x", "y"}, {"x"}]


def test_sparse_data_is_never_made_dense():
    matrix = scipy.sparse.eye_array(100_000, format="csr")
    assert len(Transactions.from_onehot(matrix, memory_limit="10MB").codes) == 100_000
    assert matrix.data.dtype == float


@pytest.mark.parametrize("name", [name for name in FRAMES if name not in ("dict", "pandas-object")])
def test_boolean_frames_and_list_columns_need_no_constructor(name):
    frame = FRAMES[name]
    assert list(Transactions(frame({"a": [True, False], "b": [True, True]}))) == [
        ("a", "b"),
        ("b",),
    ]
    lists = frame({"items": [["b", "a", "b"], None, [], ["a", None]]})
    assert list(Transactions(lists)) == [("b", "a"), (), (), ("a",)]


@any_frame
def test_from_table(frame):
    columns = {"u": ["yes", "no", "no", None], "v": ["no", "yes", None, None], "x": [1, 2, None, 9]}
    data = Transactions.from_table(frame(columns), bins={"x": [5]})
    assert data.to_dict() == {
        "u=no": 2,
        "u=yes": 1,
        "v=no": 1,
        "v=yes": 1,
        "x=(-inf,5)": 2,
        "x=[5,inf)": 1,
    }
    assert data.n_transactions == 4
    assert Transactions.from_table(frame(columns), columns=["x"]).labels == ("x=1", "x=2", "x=9")


def test_a_dominant_value_gets_its_own_bin():
    data = Transactions.from_table({"x": [0] * 920 + list(range(1, 81))}, bins=4)
    rest = dict.fromkeys(["x=(0,21)", "x=[21,41)", "x=[41,61)", "x=[61,inf)"], 20)
    assert data.to_dict() == {"x=0": 920, **rest}


def test_bins_encode_new_data_alike():
    old = Transactions.from_table({"x": np.arange(101.0), "y": [1] * 101}, ("width", 2))
    assert old.labels == ("x=(-inf,50)", "x=[50,inf)", "y=1")
    new = Transactions.from_table({"x": [-5, 50, 1e9], "y": [1.0, 2.0, None]}, old.bins)
    assert sets(new) == [{"x=(-inf,50)", "y=1"}, {"x=[50,inf)", "y=2"}, {"x=[50,inf)"}]


@given(
    st.lists(st.floats(allow_infinity=False) | st.just(0.0), min_size=1),
    st.sampled_from([2, 3, "width", "quantile", [-1, 0.5]]),
)
def test_each_value_lies_in_the_interval_that_its_item_names(values, bins):
    for value, row in zip(values, Transactions.from_table({"x": values}, bins), strict=True):
        assert len(row) == (value == value)
        for text in (item[2:] for item in row):
            if "," in text:
                low, high = map(float, text[1:-1].split(","))
                assert low < value < high or (text[0] == "[" and value == low)
            else:
                assert float(text) == value


@pytest.mark.parametrize("bins", [0, 2.5, "kmeans", [2, 1], [], {"t": 3}, {"nope": 3}, 10**9])
def test_bad_bins(bins):
    with pytest.raises(InputError):
        Transactions.from_table({"x": [1, 2, 3], "t": ["a", "b", "c"]}, bins)


def test_less_usual_columns():
    tenths = np.array([0.1, 2], np.float32)
    for table in (pd.DataFrame({"x": tenths}), pa.table({"x": tenths})):
        assert Transactions.from_table(table).labels == ("x=0.1", "x=2")
    masked = np.ma.array([[1, 1]], mask=[[0, 1]])
    assert list(Transactions.from_table(masked)) == [("0=1",)]
    assert list(Transactions.from_onehot(masked)) == [(0,)]
    mostly_true = pd.DataFrame({"a": pd.arrays.SparseArray([True, False], fill_value=True)})
    assert list(Transactions(mostly_true)) == [("a",), ()]
    views = pa.table({"id": pa.array(["x", "y"], pa.string_view()), "item": [1, 2]})
    assert Transactions.from_long(views)[1:].ids.tolist() == ["y"]
    indexed = pd.DataFrame({"item": ["a", "b"]}, pd.Index([7, 7], name="order"))
    assert list(Transactions.from_long(indexed, "order", "item")) == [("a", "b")]
