"""Numbering the distinct values of long columns, in steps and on threads."""

import io

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fimcore
from fimcore import InputError, Transactions
from fimcore.io import delimited, text, values
from fimcore.run import Run
from fimcore.transactions import arrow, coding, rows

KINDS = {
    pa.string(): st.text("a\0é", max_size=20),
    pa.large_binary(): st.binary(max_size=9),
    pa.int8(): st.integers(-128, 127),
    pa.uint64(): st.integers(0, 2**64 - 1),
    pa.float64(): st.floats() | st.sampled_from([0.0, -0.0]),
    pa.float32(): st.sampled_from([0.5, 0.0, -0.0, np.nan]),
    pa.date32(): st.dates(),
}


def check_numbered(column):
    cells = [cell if cell == cell else None for cell in column.to_pylist()]
    code_of = {cell: code for code, cell in enumerate(dict.fromkeys([None, *cells]), -1)}
    codes, distinct = arrow.numbered(Run(), column)
    distinct.validate(full=True)
    assert distinct.type == column.type
    assert distinct.to_pylist() == list(code_of)[1:]
    assert codes.tolist() == [code_of[cell] for cell in cells]


@pytest.mark.parametrize("kind", KINDS, ids=str)
@given(st.data())
def test_values_are_numbered_as_they_first_appear(monkeypatch, kind, data):
    monkeypatch.setattr(arrow, "_VALUES_PER_STEP", 7)
    chunks = data.draw(st.lists(st.lists(st.none() | KINDS[kind], max_size=12), max_size=3))
    check_numbered(pa.chunked_array([pa.array(chunk, kind)[1:] for chunk in chunks * 2], kind))


def test_the_vocabulary_grows():
    numbers = np.random.default_rng(0).integers(20_000, size=50_000)
    check_numbered(pa.chunked_array([[str(number) * (number % 7) for number in numbers]]))


def test_texts_with_equal_keys_stay_apart():
    def scrambled(word):
        word = (word + 0x9E3779B97F4A7C15) % 2**64
        word = (word ^ word >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        word = (word ^ word >> 27) * 0x94D049BB133111EB % 2**64
        return word ^ word >> 31

    # The key of two words is a hash of scrambled(first) + second.
    pairs = [np.array([word, -scrambled(word) % 2**64], np.uint64).tobytes() for word in range(9)]
    check_numbered(pa.chunked_array([[*pairs, *(bytes(size) for size in range(9))] * 2]))


def test_steps_and_threads_do_not_change_a_table(monkeypatch):
    lines = [
        f'{n % 37},"{n * 1000:,}.5",{n % 9}%,"w,{n % 5}", {n % 3 or "NA"}\n' for n in range(99)
    ]
    content = "a,b,c,d,e\n" + "".join(lines[:70]) + "\n" + "".join(lines[70:])
    expected = fimcore.read(io.StringIO(content), "table", threads=1)
    assert [name for name, bins in expected.bins.items() if bins] == ["a", "b"]
    monkeypatch.setattr(text, "BLOCK_BYTES", 100)
    monkeypatch.setattr(delimited, "_MIN_LINES_FOR_THREADS", 1)
    monkeypatch.setattr(arrow, "_VALUES_PER_STEP", 7)
    monkeypatch.setattr(values, "_FIRST_VALUES", 3)
    monkeypatch.setattr(rows, "_CODES_PER_STEP", 5)
    found = fimcore.read(io.StringIO(content), "table", threads=3)
    assert (list(found), found.bins) == (list(expected), expected.bins)
    with pytest.warns(UserWarning, match="'late'"):
        fimcore.read(io.StringIO(content + "late,1,1%,w,1\n"), "table", threads=3)


def test_the_first_bad_column_is_named_on_any_threads(monkeypatch):
    monkeypatch.setattr(coding, "_MIN_ROWS_FOR_THREADS", 0)
    table = {"good": [1] * 9999, "slow": [1] * 9998 + [[]], "quick": pa.array([[1]] * 9999)}
    with pytest.raises(InputError, match="'slow'"):
        Transactions.from_table(table, threads=3)
