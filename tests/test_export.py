"""Frames, text formats and saved files, read back by other libraries."""

import csv
import datetime
import decimal
import gzip
import json
import os
import re
import stat
import threading
import uuid
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fimcore
from fimcore import InputError
from fimcore.results import Origin, lines, output, parquet
from fimcore.results.text import fimi_tokens
from limits import n_working_threads, posix_only
from made_results import make, row_lists

ROWS = [(("a",), 7), (("a", "a label too long for a string view"), 50), (("é",), 100)]
AWKWARD = ["=1+1", "<b>", "a b", 'say "hi"', "a,b", "two\nlines", "", "(4)", "\\", "{count}", "\t"]
MIXED = (1, "1", 2**70, ("a", 1), "é", 0.5, b"\xff", frozenset([2]), "\udc80", np.int32(7))
texts = st.sampled_from(AWKWARD) | st.text()


@given(row_lists() | row_lists(texts) | row_lists(st.dates()))
def test_frames_hold_the_rows(rows):
    sets = make(rows)[1:]
    expected = [
        {"items": list(items), "size": len(items), "count": count, "support": count / 100}
        for items, count in rows[1:]
    ]
    sets.to_arrow().validate(full=True)
    assert sets.to_arrow().to_pylist() == pa.table(sets).to_pylist() == expected
    assert sets.to_polars().to_dicts() == expected
    assert sets.to_pandas().to_dict("records") == expected
    assert sets.to_pandas(items=tuple)["items"].tolist() == [items for items, _ in rows[1:]]
    assert sets.to_pandas(items=frozenset)["items"].tolist() == list(sets.to_dict())


def test_empty_frames_have_the_usual_types():
    full, empty = make(ROWS), make([])
    assert empty.to_arrow().schema == full.to_arrow().schema
    assert empty.to_polars().schema == full.to_polars().schema
    assert empty.to_pandas().dtypes.equals(full.to_pandas().dtypes)


def test_arrow_shares_memory_and_pandas_may_be_changed():
    sets = make(ROWS)
    codes = sets.to_arrow()["items"].chunk(0).values.indices
    assert np.shares_memory(codes.to_numpy(), sets._items.codes)
    frame = sets.to_pandas()
    frame.loc[0, "count"] = 0
    assert list(sets) == ROWS


def test_mixed_labels_stay_apart_in_frames():
    sets = make([(MIXED, 1)], MIXED)
    assert sets.to_pandas()["items"][0] == MIXED
    assert len(set(sets.to_polars()["items"][0])) == len(MIXED)


@given(row_lists() | row_lists(texts))
def test_text_formats_read_back(tmp_path, monkeypatch, rows):
    monkeypatch.setattr(lines, "_VALUES_PER_CHUNK", 20)
    sets = make(rows)
    expected = [[list(items), len(items), count, count / 100] for items, count in rows]
    for suffix in ("csv", "tsv", "jsonl", "txt"):
        sets.write(tmp_path / f"sets.{suffix}")
    for name, separator in (("sets.csv", ","), ("sets.tsv", "\t")):
        with (tmp_path / name).open(encoding="utf-8", newline="") as file:
            header, *cells = csv.reader(file, delimiter=separator)
        assert header == ["items", "size", "count", "support"]
        assert [list(map(json.loads, row)) for row in cells] == expected
    records = (tmp_path / "sets.jsonl").read_text("utf-8").splitlines()
    assert [list(json.loads(record).values()) for record in records] == expected
    fimi = (tmp_path / "sets.txt").read_text("utf-8").splitlines()
    for line, (items, count) in zip(fimi, rows, strict=True):
        words = re.findall(r'"(?:\\.|[^"\\])*"|\S+', line)
        read = [json.loads(word) if word[0] == '"' else word for word in words]
        assert read == [*map(str, items), f"({count})"]


def test_fimi_quotes_only_what_is_unclear():
    tokens = fimi_tokens([1, "1", "2", "é", "a b", "(4)", "x=y"])
    assert b" ".join(tokens).decode() == '1 "1" 2 é "a b" "(4)" x=y'


def test_further_columns_are_written(tmp_path):
    sets = make(ROWS)._with(score=np.array([0.25, np.inf, np.nan]), rank=np.array([-1, 0, 10]))
    for suffix in ("txt", "jsonl", "parquet"):
        sets.write(tmp_path / f"sets.{suffix}")
    assert (tmp_path / "sets.txt").read_text("utf-8").startswith("a (7, 0.25, -1)\n")
    records = map(json.loads, (tmp_path / "sets.jsonl").read_text("utf-8").splitlines())
    assert [record["score"] for record in records] == [0.25, None, None]
    np.testing.assert_array_equal(fimcore.load(tmp_path / "sets.parquet")["score"], sets["score"])


def test_the_suffix_chooses_format_and_compression(tmp_path):
    make(ROWS).write(tmp_path / "SETS.CSV.GZ")
    assert gzip.decompress((tmp_path / "SETS.CSV.GZ").read_bytes()).startswith(b"items,size")
    with pytest.raises(InputError, match=r"\.xlsx names no format"):
        make(ROWS).write(tmp_path / "sets.xlsx")
    with pytest.raises(InputError, match=r"Cannot write .*sets\.csv"):
        make(ROWS).write(tmp_path / "missing" / "sets.csv")


@given(row_lists() | row_lists(texts) | row_lists(st.binary()) | row_lists(st.datetimes()))
def test_loading_gives_back_what_was_saved(tmp_path, monkeypatch, rows):
    monkeypatch.setattr(parquet, "_ROWS_PER_GROUP", 7)
    sets = make(rows, kind="closed", max_size=20, stats={"seconds": {"search": 0.5}})
    sets.save(tmp_path / "sets")
    loaded = fimcore.load(tmp_path / "sets")
    assert list(loaded) == rows
    assert (loaded.origin, loaded.stats) == (sets.origin, sets.stats)


@pytest.mark.parametrize(
    "labels",
    [
        MIXED,
        (False, True),
        (0.5, float("inf")),
        (2**63, 2**64),
        (uuid.UUID(int=1),),
        (decimal.Decimal("1.50"), decimal.Decimal("2")),
        (datetime.date(2020, 1, 1), datetime.time(12), datetime.datetime(2020, 1, 1)),
        (datetime.datetime(2020, 1, 1, tzinfo=datetime.UTC),),
        (np.int32(1), np.int32(2)),
        (np.str_("a"),),
        (np.datetime64("2020-01-01"),),
        (np.datetime64("2020-01-01T00:00:01"),),
        tuple(range(70_000)),
    ],
    ids=lambda labels: type(labels[-1]).__name__,
)
def test_saving_keeps_the_types_of_labels(tmp_path, labels):
    make([(labels, 3)], labels).save(tmp_path / "sets")
    [(items, _)] = fimcore.load(tmp_path / "sets")
    assert items == labels
    assert list(map(type, items)) == list(map(type, labels))


@pytest.mark.parametrize("big", [2**64 - 1, 2**20_000], ids=["uint64", "vast"])
def test_a_spectrum_is_saved_and_written(tmp_path, big):
    how_many = np.array([big], np.uint64 if big < 2**64 else object)
    origin = Origin(n_transactions=9, min_count=2, kind="all")
    spectrum = fimcore.Spectrum(np.array([1]), np.array([2]), how_many, origin)
    spectrum.save(tmp_path / "spectrum")
    assert fimcore.load(tmp_path / "spectrum").to_dict() == {(1, 2): big}
    spectrum.write(tmp_path / "spectrum.txt")
    assert (tmp_path / "spectrum.txt").read_text() == f"1 2 {decimal.Decimal(big)}\n"


def test_other_tools_see_labels_in_a_saved_file(tmp_path):
    make(ROWS).save(tmp_path / "sets.parquet")
    found = duckdb.read_parquet(str(tmp_path / "sets.parquet")).select("items, count").fetchall()
    assert found == [(list(items), count) for items, count in ROWS]


def test_a_version_1_file_loads():
    sets = fimcore.load(Path(__file__).parent / "data" / "itemsets-v1.parquet")
    assert list(sets) == [((1,), 3), ((1, "1"), 2), (("1", ("a", 2.5)), 1)]
    assert (sets.n_transactions, sets.min_count, sets.origin.kind) == (4, 1, "closed")


def test_a_damaged_file_raises_or_loads_unchanged(tmp_path):
    path = tmp_path / "sets"
    make(ROWS).save(path)
    whole, refused = path.read_bytes(), 0
    for at in range(0, len(whole), 3):
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 4]) + whole[at + 1 :])
        try:
            loaded = fimcore.load(path)
        except InputError:
            refused += 1
        else:
            assert (list(loaded), loaded.n_transactions) == (ROWS, 100)
    assert refused
    path.write_bytes(whole[:-20])
    with pytest.raises(InputError, match="damaged"):
        fimcore.load(path)


@pytest.mark.parametrize("name", ["sets.csv", "sets.TXT", "sets.jsonl.gz"])
def test_text_is_neither_saved_nor_loaded(name, tmp_path):
    path = tmp_path / name
    with pytest.raises(InputError, match=r"use write\(\)"):
        make(ROWS).save(path)
    assert not path.exists()
    make(ROWS).write(path)
    with pytest.raises(InputError, match="saved as Parquet"):
        fimcore.load(path)


def test_foreign_and_newer_files_are_refused(tmp_path):
    table = pa.table({"count": [1]})
    pq.write_table(table, tmp_path / "foreign")
    pq.write_table(table.replace_schema_metadata({"fimcore.version": "2"}), tmp_path / "newer")
    for name, message in {"foreign": "not written", "newer": "Upgrade", "no": "Cannot"}.items():
        with pytest.raises(InputError, match=message):
            fimcore.load(tmp_path / name)


def test_a_failed_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "sets"
    path.write_text("old")
    with pytest.raises(InputError, match="range, which cannot be saved"):
        make([((range(2),), 1)]).save(path)

    def interrupted():
        with output.open_output(path, "fimi") as file:
            file.write(b"new")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@posix_only
def test_replacing_keeps_links_and_permissions(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.touch(0o600)
    link.symlink_to(real)
    make(ROWS[:1]).write(link)
    assert link.is_symlink()
    assert (real.read_text(), stat.S_IMODE(real.stat().st_mode)) == ("a (7)\n", 0o600)


@posix_only
def test_a_named_pipe_is_written_to(tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    writer = threading.Thread(target=make(ROWS).save, args=(pipe,))
    writer.start()
    received = pipe.read_bytes()
    writer.join()
    assert pipe.is_fifo()
    assert pq.read_table(pa.BufferReader(received)).num_rows == len(ROWS)


@pytest.mark.parametrize("format", ["fimi", "csv"])
def test_text_is_the_same_in_chunks_on_threads(monkeypatch, tmp_path, format):
    rules = fimcore.rules(fimcore.generate(300, n_items=20), min_count=40, min_confidence=0.5)
    rules.write(tmp_path / "whole", format)
    monkeypatch.setattr(lines, "_VALUES_PER_CHUNK", 1000)
    monkeypatch.setattr("fimcore.machine.usable_cores", lambda: 3)
    rules.write(tmp_path / "chunks", format)
    assert (tmp_path / "chunks").read_bytes() == (tmp_path / "whole").read_bytes()
    chunks = lines.text_chunks([rules._table()], format)
    next(chunks), next(chunks)
    assert n_working_threads()
    chunks.close()
    assert not n_working_threads()
    monkeypatch.setattr(lines, "format_lines", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        rules.write(tmp_path / "failed", format)
    assert not n_working_threads()
