"""Files of every format are read onto disk as they are read into memory."""

import gzip
import io
import json
import os
from contextlib import nullcontext
from unittest import mock

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import fimcore
from fimcore.io import regrouping
from fimcore.transactions.on_disk import StoredTransactions
from on_disk import LONG, baskets, cramped, csv, fimi, long_lines


def test_no_more_lines_are_grouped_at_once_than_fit():
    lines = [*long_lines(), *(("large", item) for item in range(99))]
    with cramped(100), mock.patch.object(regrouping, "_gather", wraps=regrouping._gather) as gather:
        stored = fimcore.read(io.BytesIO(csv(lines)), **LONG)
    *sizes, largest = sorted(len(call.args[1]) for call in gather.call_args_list)
    assert max(sizes) <= 100 // regrouping._CELLS_PER_LINE
    assert largest == 99
    assert stored.to_dict() == fimcore.read(io.BytesIO(csv(lines)), **LONG).to_dict()
    assert len(stored) == 301


def words(separator):
    names = ["Tea", "tea", "tea", "green tea", '"a;b"', "é", "007", "?", *"vwxyz"]
    return "".join(separator.join(names[i] for i in row) + "\n\n" for row in baskets()).encode()


FILES = {
    "integers and then a word": (fimi([*baskets(), ["tea", 3]]), {}),
    "a long line, repeats and no last line end": (fimi([[5, 5], range(3000), [1]])[:-1], {}),
    "gzip": (gzip.compress(fimi(baskets())), {}),
    "words": (b"# A remark\n" + words(";"), {"fold_case": True, "missing": ["?"]}),
    "blank lines": (words("\t"), {"fold_case": True, "keep_empty": True}),
    "SPMF": (b"@CONVERTED_FROM_TEXT\n" + fimi(baskets()) + b"@ITEM=3=tea\n", {}),
    "JSON lists": ("\n".join(map(json.dumps, [*baskets(), ["1", None]])).encode(), {}),
    "integers as pandas pads them": (b"1,2,3\n1,2.0,\n4,,\n" * 200, {}),
    "long with a line of totals": (csv([*long_lines(), ("Total", 800)]), LONG),
    "long": (csv([*long_lines(), ("", 77), ("last", "")]), LONG),
    "long with late text": (csv([*((o[1:], i) for o, i in long_lines()), ("07", "x")]), LONG),
    "long with a late cell of two lines": (csv([*long_lines(), ("o1", '"a\nb"')] * 2), LONG),
    "long with two ids that read alike end to end": (
        csv([("a", "bc", 1), ("ab", "c", 2), ("", "abc", 3)] * 40, "shop,order,product"),
        LONG | {"id": ["shop", "order"]},
    ),
    "long with two ids": (
        csv([(o[:2], o[2:] or "-", item) for o, item in long_lines()], "shop,order,product"),
        LONG | {"id": ["shop", "order"]},
    ),
}


def assert_same_data(stored, whole):
    assert isinstance(stored, StoredTransactions)
    assert (len(stored), stored.to_dict()) == (len(whole), whole.to_dict())
    assert stored.labels == whole.labels
    assert sorted(stored.notes) == sorted(whole.notes)
    with cramped(3000):
        found = fimcore.mine(stored, min_count=2)
    assert found.to_dict() == fimcore.mine(whole, min_count=2).to_dict()


@pytest.mark.parametrize("name", FILES)
@pytest.mark.filterwarnings("ignore:.* without an id left out")
def test_formats(name, tmp_path):
    content, options = FILES[name]
    (tmp_path / "data").write_bytes(content)
    with cramped():
        stored = fimcore.read(tmp_path / "data", **options)
    whole = fimcore.read(tmp_path / "data", **options)
    assert_same_data(stored, whole)
    assert (list(stored), stored[3:0:-1].to_dict()) == (list(whole), whole[3:0:-1].to_dict())


def test_merged_cells_are_refused_on_disk_too():
    lines = [(f"o{n}" if item == "a" else "", item) for n in range(300) for item in "ab"]
    with cramped(), pytest.raises(fimcore.InputError, match=r"300 lines .* merged"):
        fimcore.read(io.BytesIO(csv(lines)), **LONG)


def test_a_late_fault_is_reported_with_its_line():
    content = csv([*long_lines()[:700], ("o1", "a", "b")])
    with cramped(), pytest.raises(fimcore.InputError, match="line 702: 3 values"):
        fimcore.read(io.BytesIO(content), **LONG)


@pytest.mark.parametrize("layout", ["baskets", "long"])
def test_a_folder_of_parquet_files(layout, tmp_path):
    if layout == "long":
        orders, products = zip(*long_lines(), strict=True)
        table, options = pa.table({"n": products, "order": orders, "product": products}), LONG
    else:
        table, options = pa.table({"n": range(300), "items": baskets()}), {}
    (tmp_path / "day=2").mkdir()
    pq.write_table(table[:100], tmp_path / "part-0.parquet", row_group_size=30)
    pq.write_table(table[100:].select(table.column_names[::-1]), tmp_path / "day=2" / "part-1")
    pq.write_table(table[:0], tmp_path / "part-2.parquet")
    (tmp_path / "_SUCCESS").touch()
    (tmp_path / ".part-0.parquet.crc").write_text("x")
    whole = fimcore.read(tmp_path, **options)
    assert sorted(map(sorted, whole)) == sorted(map(sorted, baskets()))
    with cramped():
        stored = fimcore.read(tmp_path, **options)
    assert_same_data(stored, whole)

    pq.write_table(table.drop_columns("n"), tmp_path / "part-3.parquet")
    with pytest.raises(fimcore.InputError, match=r"part-3\.parquet has other columns"):
        fimcore.read(tmp_path, **options)
    (tmp_path / "part-3.parquet").write_text("order,product")
    with pytest.raises(fimcore.InputError, match=r"part-3\.parquet cannot be read"):
        fimcore.read(tmp_path, **options)


@pytest.mark.parametrize("on_disk", [False, True])
@pytest.mark.filterwarnings("ignore:.* without an id left out")
def test_partition_folders_are_columns(on_disk, tmp_path):
    lines = {
        "day": [1, 1, 2, 2, 2, None],
        "order": [1, 1, 1, 1, 2, 2],
        "_product": ["a/b", "007", "7", "a/b", None, "7"],
    }
    pq.write_to_dataset(pa.table(lines), tmp_path, partition_cols=["day", "_product"])
    with cramped() if on_disk else nullcontext():
        orders = fimcore.read(tmp_path, layout="long", id=["day", "order"], item="_product")
        days = fimcore.read(tmp_path, layout="long", id="order", item="day")
        assert isinstance(orders, StoredTransactions) == on_disk
        assert orders.n_transactions == 3
        pairs = fimcore.mine(orders, min_count=1, min_size=2)
        assert set(pairs) == {(("007", "a/b"), 1), (("7", "a/b"), 1)}
        assert days.labels == (1, 2)
        with pytest.raises(fimcore.InputError, match="Name the column"):
            fimcore.read(tmp_path, layout="long")
    table = fimcore.read(tmp_path, layout="table", columns=["day"])
    assert set(fimcore.mine(table, min_count=1)) == {(("day=1",), 2), (("day=2",), 3)}


@pytest.mark.parametrize(
    ("text", "options"), [("a;b;;\nc;d;e;f\n" * 9, {}), ("1,a\n1,b\n2,a\n" * 9, {"layout": "long"})]
)
def test_the_notes_are_those_of_a_file_in_memory(text, options, tmp_path):
    (path := tmp_path / "rows.csv").write_text(text)
    notes = fimcore.read(path, **options).notes
    with cramped():
        assert sorted(fimcore.read(path, **options).notes) == sorted(notes) != []


def test_errors_say_how_to_get_a_long_table_onto_disk(tmp_path):
    path, limit = tmp_path / "lines.csv", {"memory_limit": "600KB"}
    path.write_text("".join(f"{i // 3},{i % 7}\n" for i in range(120_000)))
    with pytest.raises(fimcore.LimitExceeded, match=r'read\(path, layout="long", memory_limit'):
        fimcore.mine(path, min_count=1, **limit)
    with pytest.raises(fimcore.LimitExceeded, match=r"memory_limit to read\(\) as well"):
        fimcore.mine(fimcore.read(path, "long"), min_count=1, memory_limit="20KB")
    assert len(fimcore.mine(fimcore.read(path, "long", **limit), min_count=1, **limit)) == 28


@pytest.mark.skipif(os.name != "posix", reason="needs links")
def test_a_linked_folder_is_not_passed_over(tmp_path):
    for name in ("data", "more"):
        (tmp_path / name).mkdir()
        pq.write_table(pa.table({"items": [[1, 2]]}), tmp_path / name / "part.parquet")
    (tmp_path / "data" / "linked").symlink_to(tmp_path / "more")
    with pytest.raises(fimcore.InputError, match="linked is a link"):
        fimcore.read(tmp_path / "data")
