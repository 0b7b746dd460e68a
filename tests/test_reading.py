"""Transactions from files."""

import bz2
import gzip
import io
import lzma
import os
import subprocess
import sys
import zipfile
from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fimcore
from fimcore import InputError, LimitExceeded
from fimcore.io import cells, fimi, text
from fimcore.io.source import Source
from fimcore.run import Run


@pytest.fixture
def read(tmp_path):
    def read(content, *args, name="data.txt", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return fimcore.read(tmp_path / name, *args, **options)

    return read


def sets(data):
    return [set(row) for row in data]


NUMBERS = st.sampled_from([1, 2, 3, 4, 5, 6, 8, 9, 18]).flatmap(
    lambda digits: st.lists(st.lists(st.integers(0, 10**digits - 1), max_size=30), max_size=20)
)


@given(
    NUMBERS,
    st.sampled_from([" ", "\t", " " * 37]),
    st.sampled_from(["\n", "\r\n", " \n"]),
    st.booleans(),
    st.sampled_from([7, 64, 300, 1 << 17]),
    st.integers(1, 3),
    st.sampled_from([list, sorted, lambda row: sorted(set(row))]),
)
def test_the_fimi_parser_agrees_with_split(
    monkeypatch, rows, gap, end, keep_empty, block, threads, arrange
):
    monkeypatch.setattr(fimi, "_BLOCK_BYTES", block)
    monkeypatch.setattr(fimi, "_MIN_BYTES_PER_THREAD", 100)
    content = end.join(gap.join(map(str, arrange(row))) for row in rows)
    expected = [tuple(dict.fromkeys(map(int, line.split()))) for line in content.splitlines()]
    run = Run(threads=threads)
    parsed = fimi.read_fimi(run, Source(io.StringIO(content), run), keep_empty)
    data = fimcore.transactions.trusted(parsed)
    assert list(data) == [row for row in expected if row or keep_empty]
    counts = Counter(item for row in expected for item in row)
    assert list(zip(data.labels, data.item_counts, strict=True)) == sorted(counts.items())


@given(
    st.lists(st.sampled_from([*'ab é\t\u00a0,,;\n\n\r"', '"a,"', '""', "long text"]), max_size=40),
    st.sampled_from(", \t"),
    st.sampled_from([3, 99]),
)
def test_text_is_cut_as_by_the_csv_reader(monkeypatch, parts, separator, block):
    monkeypatch.setattr(text, "BLOCK_BYTES", block)
    run = Run()
    source = text.Text(run, Source(io.StringIO("".join(parts)), run), "utf-8", 0)
    found = cells.native_cells(run, source.blocks(), separator)
    expected = list(cells.split("".join(source.blocks()).splitlines(keepends=True), separator))
    assert (found is None) == any("\n" in cell for line in expected for cell in line)
    if found is not None:
        lines = np.split(found.codes, found.offsets[1:])[:-1]
        assert [[found.texts[code] for code in line] for line in lines] == [
            list(map(text.tidy, line)) for line in expected
        ]


def test_many_sparse_ids_take_little_memory(read):
    rows = np.random.default_rng(0).integers(10**17, size=(2000, 5)).tolist()
    data = read("\n".join(" ".join(map(str, row)) for row in rows), memory_limit="5MB")
    assert list(map(list, data)) == rows


def test_a_fimi_file_needs_only_numpy(tmp_path):
    (tmp_path / "a.gz").write_bytes(gzip.compress(b"1 2\n"))
    script = "import sys, fimcore; fimcore.read(sys.argv[1]); print('pyarrow' in sys.modules)"
    assert (
        subprocess.check_output([sys.executable, "-c", script, tmp_path / "a.gz"])[:5] == b"False"
    )


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("", []),
        ("7 007\n1", [{"7", "007"}, {"1"}]),
        (f"-1 {10**30}\n2", [{-1, 10**30}, {2}]),
        ("1 2\r3\r", [{1, 2}, {3}]),
        ("\ufeff1,2\n3", [{1, 2}, {3}]),
        ("a b\tc\td\n", [{"a b", "c", "d"}]),
        ("a  b \n\n c\t\n", [{"a", "b"}, {"c"}]),
        ("whole milk,tea\nwhole milk\n", [{"whole milk", "tea"}, {"whole milk"}]),
        ('a; "b;c" ;;\r\n;;;\r\n"1,5 l";a\r\n', [{"a", "b;c"}, {"1,5 l", "a"}]),
        ("[a],b\n10:30:00\n", [{"[a]", "b"}, {"10:30:00"}]),
        ("sep=;\na,b;c\n", [{"a,b", "c"}]),
        ('12" pizza,NA\nNone\n', [{'12" pizza', "NA"}, {"None"}]),
        ("a\n" * 300 + "b c,d\n", [{"a"}] * 300 + [{"b c", "d"}]),
        ("Item 1,Item 2\na,b\n", [{"a", "b"}]),
        ("# Exported: today\na,b\n", [{"a", "b"}]),
        ("caf\u00e9 noir,cafe\u0301\u00a0noir\n", [{"café noir"}]),
        ("a\u00a0b c\n", [{"a", "b", "c"}]),
        ("caviar\n" + "a,b\n" * 20, [{"caviar"}] + [{"a", "b"}] * 20),
        ("Caviar\n" + "Tea,Jam\n" * 20, [{"Caviar"}] + [{"Tea", "Jam"}] * 20),
        ("#a #b\n#c\n", [{"#a", "#b"}, {"#c"}]),
        ("# made by hand\n1 2\n% more\n3\n", [{1, 2}, {3}]),
        (
            "@CONVERTED_FROM_TEXT\n@ITEM=1=green tea\n@ITEM=2=b\n1 2\n2\n",
            [{"green tea", "b"}, {"b"}],
        ),
        ('["a", 1]\n\n[]\n[null, "1"]\n', [{"a", 1}, set(), {"1"}]),
        ('{"n": 1, "items": ["a", "b"]}\n{"n": 2, "items": []}\n', [{"a", "b"}, set()]),
    ],
)
def test_baskets(read, content, expected):
    assert sets(read(content)) == expected


def test_basket_options(read):
    assert sets(read("a\n\nb\n", keep_empty=True)) == [{"a"}, set(), {"b"}]
    assert sets(read("NONE\nb NONE\n", missing="NONE")) == [set(), {"b"}]
    assert (
        sets(read("Title\n1 2\n", skip_rows=1)) == sets(read("x y\n1 2", header=True)) == [{1, 2}]
    )
    assert sets(read("green tea\n", sep=",")) == [{"green tea"}]
    assert sets(read("é ü".encode("utf-16"), encoding="utf-16")) == [{"é", "ü"}]
    with pytest.warns(UserWarning, match="fold_case"):
        assert read("Tea\ntea\n").labels == ("Tea", "tea")
    assert read("Tea\ntea\nTea", fold_case=True).to_dict() == {"Tea": 3}
    assert len(read("order,item\n" + "1,tea\n" * 20, header=False)) == 21


def zipped(content):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("data.csv", content)
    return buffer.getvalue()


@pytest.mark.parametrize(
    "pack",
    [gzip.compress, bz2.compress, lzma.compress, zipped, lambda b: pa.compress(b, "zstd", True)],
)
def test_compression(read, pack):
    assert sets(read(pack(b"1 2\n3"))) == [{1, 2}, {3}]
    assert sets(read(pack(b"id,item\n1,a\n"), "long")) == [{"a"}]
    with pytest.raises(InputError, match=r"Cannot read .*data\.txt"):
        read(pack(b"1 2\n3" * 99)[:-9])


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(b"a,b\nc"))))
    assert sets(fimcore.read("-")) == [{"a", "b"}, {"c"}]


@pytest.mark.skipif(not os.path.isdir("/dev/fd"), reason="needs /dev/fd")
def test_a_pipe_is_read_once():
    reader, writer = os.pipe()
    os.write(writer, b"a b\n")
    os.close(writer)
    assert sets(fimcore.read(f"/dev/fd/{reader}")) == [{"a", "b"}]
    os.close(reader)


LONG = "order,product,price\n1,green tea,2\n2,milk,3\n1,milk,3\n"
ONEHOT = "green tea,milk,salt\n1,1,0\n0,1,0\n"
TABLE = "drink,size,price\ngreen tea,S,2\nmilk,,3\nmilk,S,3\n"
SAVED_AS = {
    "clean": lambda s: s,
    "semicolon": lambda s: s.replace(",", ";"),
    "tab": lambda s: s.replace(",", "\t"),
    "windows": lambda s: "\ufeff" + s.replace("\n", "\r\n"),
    "padded": lambda s: s.replace(",", " , "),
    "quoted": lambda s: ('"' + s.replace(",", '","').replace("\n", '"\n"'))[:-1],
    "padded quotes": lambda s: ('"' + s.replace(",", '", "').replace("\n", '"\n"'))[:-1],
    "trailing": lambda s: s.replace("\n", ",\n"),
    "trailing in data": lambda s: s.replace("\n", ",\n").replace(",\n", "\n", 1),
    "blank rows": lambda s: "\n" + s.replace("\n", "\n\n,,\n  \n"),
    "title": lambda s: "Sales, first quarter\n\n" + s,
    "padded title": lambda s: "Sales,,\nby shop,,\n" + s,
    "header twice": lambda s: s + s.splitlines()[0],
}


@pytest.mark.parametrize("save", SAVED_AS.values(), ids=SAVED_AS)
@pytest.mark.parametrize("block", [8, 1 << 20])
def test_ordinary_files_read_like_clean_ones(read, monkeypatch, save, block):
    monkeypatch.setattr(text, "BLOCK_BYTES", block)
    expected = [{"green tea", "milk"}, {"milk"}]
    assert sets(read(save(LONG), "long", id="ORDER", item="Product")) == expected
    assert sets(read(save(ONEHOT), "onehot")) == expected
    assert sets(read(save(TABLE), "table")) == [
        {"drink=green tea", "size=S", "price=2"},
        {"drink=milk", "price=3"},
        {"drink=milk", "size=S", "price=3"},
    ]


@pytest.mark.parametrize(
    ("clean", "options", "units", "totals"),
    [
        (LONG, {"layout": "long", "id": 0, "item": 1}, "-,,$", "Total,,8"),
        (LONG, {"layout": "long", "id": 0, "item": 1}, "no.,name,EUR", "1 Subtotal,,8\nSum,,8"),
        ("id,a,b\nx,1,0\ny,1,1\n", {"layout": "onehot", "id": 0}, ",-,-", "TOTAL,2,1"),
        (TABLE, {"layout": "table"}, ",,(EUR)", "Grand total:,,8\n,,"),
        ("age,sex,mass\n1,f,3\n2,m,4\n", {"layout": "table"}, "years,,kg", "Total,,7"),
    ],
)
def test_units_and_totals_are_no_transactions(read, clean, options, units, totals):
    expected = sets(read(clean, **options))
    for messy in (clean.replace("\n", f"\n{units}\n", 1), f"{clean}{totals}\n"):
        data = read(messy, **options)
        assert sets(data) == expected
        assert "skipped" in data.notes[0]


def test_rows_that_resemble_units_and_totals_are_kept(read):
    for rows in ("?,?\n1,2\n3,4", "-,-\n-,2\n3,4", "Total,\nB,2\nTotal,", "A,x\nB,y\nTotal,z"):
        assert len(read(f"p,q\n{rows}\n", "table", header=True)) == 3
    assert len(read("p,q\n-,-\nA,1\nB,2\nTotal,3\n", "table", skip_rows=0)) == 4
    with pytest.warns(UserWarning, match="line 1: .*skip_rows=1"):
        assert len(read("corner shop\n" + "a,b\n" * 60)) == 61


@pytest.mark.parametrize(
    ("layout", "clean", "footer"),
    [
        ("long", "day,order,product\nx,1,a\nx,1,b\nx,2,a\n", "Total,4,"),
        ("long", "day,order,product\nx,1,7\nx,1,8\nx,2,7\n", '"Total","4","22"\n,,'),
        ("long", "order,product\n1,a\n1,b\n2,a\n", "Total,3"),
        ("long", "order,product\n1,a\n1,b\n2,a\n", "\n(3 rows)"),
        ("long", "order,product\n1,a\n1,b\n2,a\n", "Exported on Monday, 4 May"),
        ("table", "age,sex\n1,m\n2,f\n3,m\n", "\nSource: census, 2020"),
    ],
)
def test_footers_are_no_transactions(read, layout, clean, footer):
    options = {"id": "order", "item": "product"} if layout == "long" else {}
    data = read(f"{clean}{footer}\n", layout, **options)
    assert sets(data) == sets(read(clean, layout, **options))
    assert "1 line of totals or remarks skipped" in data.notes


@pytest.mark.parametrize(
    ("layout", "lines", "n_rows"),
    [
        ("table", "title,kind\nDune,book\nEmma,book\nHeat,film\nCreated by Cain,film\n", 4),
        ("table", "title, kind\nDune, book\nEmma, book\nHeat, film\nNote: A, film\n", 4),
        ("long", "order,product\nA,x\nA,y\nB,x\nNote: rush,y\n", 3),
    ],
)
def test_a_last_row_that_starts_like_a_remark_is_not_lost(read, layout, lines, n_rows):
    with pytest.raises(fimcore.InputError, match="could be a remark or data"):
        read(lines, layout)
    assert len(read(lines, layout, skip_rows=0)) == n_rows


def test_an_id_in_a_later_column_is_no_remark(read):
    lines = "day,order,product\nx,A,a\nx,A,b\nx,B,a\nx,Note: rush,b\n"
    assert sets(read(lines, "long", id="order", item="product")) == [{"a", "b"}, {"a"}, {"b"}]


@pytest.mark.parametrize("block", [4, 1 << 20])
def test_padding_never_counts_towards_a_space_as_the_separator(read, monkeypatch, block):
    monkeypatch.setattr(text, "BLOCK_BYTES", block)
    assert sets(read("a\tb\n" + "a \n" * 30)) == [{"a", "b"}] + [{"a"}] * 30


def test_a_last_order_without_an_item_counts(read):
    lines = "day,order,product\nx,1,a\nx,1,b\nx,2,\n"
    assert sets(read(lines, "long", id="order", item="product")) == [{"a", "b"}, set()]


@pytest.mark.parametrize(
    "baskets", [[[1, 2, 3], [1, 2], [3]], [["a", "b", "c"], ["b", "c"], ["a"]]]
)
def test_baskets_as_pandas_saves_them(read, baskets):
    frame = pytest.importorskip("pandas").DataFrame([[*row, None, None][:3] for row in baskets])
    for header in (True, False):
        assert sets(read(frame.to_csv(index=False, header=header))) == list(map(set, baskets))
    with pytest.raises(InputError, match="first column numbers the rows"):
        read(frame.to_csv())
    assert sets(read("0,1,2\n0,2\n1.5,1.0\n")) == [{"0", "1", "2"}, {"0", "2"}, {"1.5", "1.0"}]


def test_lines_without_an_id_are_never_dropped_in_silence(read):
    with pytest.warns(UserWarning, match="2 lines without an id"):
        assert sets(read("id,item\n1,a\n1,b\n,c\n,d\n", "long")) == [{"a", "b"}]
    with pytest.raises(InputError, match="merged"):
        read("id,item\n1,a\n,b\n,c\n2,a\n,b\n", "long")


@pytest.mark.parametrize("name", ["sets.parquet", "sets.txt", "sets.jsonl"])
def test_a_result_is_not_taken_for_baskets(tmp_path, name):
    fimcore.mine([["a", "b"], ["a"]], min_count=1).write(tmp_path / name)
    with pytest.raises(InputError, match=r"saved result|not baskets"):
        fimcore.read(tmp_path / name)


def test_columns_read_as_baskets_are_pointed_out(read):
    table = "".join(f"{n},0,0,yes\n" for n in range(20))
    with pytest.warns(UserWarning, match='4 values.*layout="table"'):
        read(table)
    assert len(read(table, header=False)) == 20
    with pytest.warns(UserWarning, match="from_onehot"):
        fimcore.Transactions([[1, 0, 1], [0, 1, 1], [1, 1, 0]])


def test_long_files(read):
    assert sets(read("1 10\n1 20\n2 10\n", "long")) == [{10, 20}, {10}]
    data = read("id,item\n01,007\n1,7\n 1 ,8\n", "long")
    assert (sets(data), data.ids.tolist()) == ([{"007"}, {"7", "8"}], ["01", "1"])
    assert sets(read('id,item\n1,"a\nb"\n1,NA\n', "long")) == [{"a\nb", "NA"}]
    assert sets(read("a,x,1\nb,y,1\n", "long", id=2, item=0, header=False)) == [{"a", "b"}]
    assert len(read("id,item\n", "long")) == 0
    assert sets(read("A-1,tea\nA-20,milk\n", "long")) == [{"tea"}, {"milk"}]
    assert read("id,item\n1,\u00e9\n2,e\u0301\n", "long").to_dict() == {"é": 2}


def test_onehot_files(read):
    assert sets(read("x,y\n0,1\n", "onehot")) == [{"y"}]
    assert sets(read("0,1\n0,1\n", "onehot", header=True)) == [{1}]
    assert sets(read(",a,b\n0,True,FALSE\n1,yes,x\n", "onehot")) == [{"a"}, {"a", "b"}]
    assert sets(read("n,10,20\nA,2,0\n", "onehot", id="n", positive=True)) == [{10}]
    assert sets(read("a,b,c,d\n1,,,\n,1,1,1\n", "onehot")) == [{"a"}, {"b", "c", "d"}]


def test_table_files(read):
    assert read("x;y\n1,5;007\nNA;?\n", "table").labels == ("x=1.5", "y=007")
    assert read("x;y\n1,500;a\n", "table", decimal=".").labels == ("x=1500", "y=a")
    assert read("x;y\n$1,200.5;5 %\n-$2;-7%\n", "table").labels == (
        "x=-2",
        "x=1200.5",
        "y=-7",
        "y=5",
    )
    assert read("x,y\n$1,$\n€1,$$\n", "table").labels == ("x=$1", "x=€1", "y=$", "y=$$")
    assert sets(read("1, a\n2, a\n", "table", names=["n", "t"])) == [{"n=1", "t=a"}, {"n=2", "t=a"}]
    assert sets(read("a,b,c\nx,,\ny,y,y\n", "table"))[0] == {"a=x"}
    with pytest.warns(UserWarning, match="line 2: column 'x' is not binned"):
        read("x\nunknown\n" + "\n".join(map(str, range(30))), "table", header=True)


ARFF = "% hi\n@RELATION r\n@attribute 'a b' {no, 'y, s'}\n@attribute n numeric\n@data\n"


def test_arff(read):
    expected = [{"a b=y, s", "n=0"}, {"a b=no"}]
    assert sets(read(ARFF + "'y, s', 0\n% remark\n\nno,?\n")) == expected
    assert sets(read(ARFF + "{0 'y, s'}\n{1 ?}\n", "table")) == expected


def test_parquet_and_json_lines(read, tmp_path):
    table = pa.table({"id": [1, 1], "item": ["a", "b"], "all": [[1], [1, 2]], "on": [True, False]})
    pq.write_table(table, tmp_path / "data.parquet")
    parquet = (tmp_path / "data.parquet").read_bytes()
    lines = '{"id":1,"item":"a","all":[1],"on":true}\n{"id":1,"item":"b","all":[1,2],"on":false}'
    for content in (parquet, gzip.compress(parquet), lines):
        assert sets(read(content)) == [{1}, {1, 2}]
        assert sets(read(content, "long", id="id", item="item")) == [{"a", "b"}]
        assert sets(read(content, "onehot", columns=["on"])) == [{"on"}, set()]
        assert read(content, "table", columns="item").labels == ("item=a", "item=b")
    assert sets(read('{"id":1,"item":"a"}\n{"id":1,"item":2}', "long")) == [{"a", 2}]
    with pytest.raises(InputError, match="Parquet"):
        read(parquet[:-20])


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (b"a\ncaf\xe9\n", {}, "line 2: .*encoding="),
        ("1 2".encode("utf-16"), {}, "encoding="),
        ("order,item\n" + "1,tea\n" * 20, {}, "line 1: .*layout="),
        ("Sales,\nMay,\n,\n" + "a,b\nc\n" * 9, {}, "line 2: .*skip_rows=2"),
        ("Corner shop\n" + "a,b\nc\n" * 9, {}, "line 1: .*skip_rows=1"),
        ("Corner shop,,\nMay\n" + "a,b\nc\n" * 9, {}, "line 2: .*skip_rows=2"),
        ("Who bought tea\n" + "tea jam\nc\n" * 9, {}, "line 1: .*skip_rows=1"),
        ("Till 4, May 2024\n" + "Tea,Jam\nEggs\n" * 9, {}, "line 1: .*skip_rows=1"),
        ("May\n" + "".join(f"a{n},UHT\n" for n in range(30)), {}, "line 1: .*skip_rows=1"),
        ("Corner Shop\n" + "TEA,JAM\nEGGS\n" * 9, {}, "line 1: .*skip_rows=1"),
        ("#till-4\n" + "tea,jam\neggs\n" * 9, {}, "line 1: .*skip_rows=1"),
        ("Weekly sales\nTea,Jam\nEggs\n", {}, "line 1: .*skip_rows=1"),
        ("brand,litres\nA,1\nB,2\nTotal,3\n", {"layout": "table"}, "'Total', could be totals"),
        ("x;y\n1.500;a\n", {"layout": "table"}, "line 2: .*decimal="),
        ("1,\n2,a\n3,a\n", {"layout": "long"}, "line 2: .*skip_rows=0"),
        ("a,b;c\n", {}, "sep="),
        ("Sales, May\n" + "a b\n" * 30, {}, "title, pass skip_rows=1"),
        ("Item(s),Item 1,Item 2\n2,a,b\n1,a,\n", {}, r"line 1: .*'Item\(s\)'"),
        ('"a,b"\n"a,c"\nd\n', {}, "one pair of quotes"),
        ("a b\n", {"skip_rows": 9}, "skip_rows=9 leaves no line"),
        ("1 2 -1 3 -1 -2\n4 -1 -2\n", {}, "SPMF sequence"),
        ("1 2:10:3 7\n3:4:4\n", {}, "SPMF utility"),
        ("['a', 'b']\n['c']\n", {}, "brackets.*sep="),
        ('"{a,b}"\n{c}\n', {}, "brackets.*sep="),
        ('a,b\nc,"d\ne,f\n', {}, "line 2: a quote"),
        ("Sales\n" + "1 2\n" * 20, {}, "line 1: .*skip_rows=1"),
        ("@ITEM=1=a\n1 -1\n", {}, "line 2: '-1'"),
        ('["a"]\n["b"\n', {}, "line 2: this is not JSON"),
        ("id,item\n1,a\n\n2,b,c\n", {"layout": "long"}, "line 4: 3 values"),
        ('id,item,x\n1,a,"z\n2,b,y\n', {"layout": "long", "id": 0, "item": 1}, "line 2: a quote"),
        (LONG, {"layout": "long", "id": "order", "item": "prodct"}, "Did you mean 'product'"),
        (LONG, {"layout": "long"}, "id="),
        (LONG, {"layout": "onehot"}, "'order' holds 2"),
        ("x;y\n1,500;a\n", {"layout": "table"}, "line 2: .*decimal="),
        ("name,2019,2020\nal,1,2\n", {"layout": "table"}, "line 1: .*header="),
        ("", {"layout": "table"}, "no table"),
        (ARFF + "no,1,2\n", {}, "line 6: 3 values"),
    ],
)
def test_errors_name_the_file_and_the_cause(read, content, options, message):
    with pytest.raises(InputError, match=rf"data\.txt.*{message}"):
        read(content, **options)


@pytest.mark.parametrize(
    "option", [{"layout": "wide"}, {"sep": "::"}, {"encoding": "x"}, {"bins": 3}, {"header": 0}]
)
def test_bad_options(read, option):
    with pytest.raises(InputError, match=next(iter(option))):
        read("1 2", **option)


def test_missing_files_and_limits(read, tmp_path):
    for path in (tmp_path / "absent", tmp_path):
        with pytest.raises(InputError, match="Cannot read"):
            fimcore.read(path)
    with pytest.raises(LimitExceeded):
        read(gzip.compress(b"1 2 3\n" * 1_000_000), layout="table", memory_limit="3MB")


@pytest.mark.filterwarnings("ignore::UserWarning")
@given(
    st.lists(st.sampled_from([*"01a ,;\t\n\n\r\"'?[]{}#.é\0", "@relation r\n", "@data\n"])),
    st.sampled_from(["baskets", "long", "onehot", "table"]),
)
def test_any_text_is_read_or_refused(parts, layout):
    try:
        data = fimcore.read(io.StringIO("".join(parts)), layout)
    except InputError:
        return
    assert data.sizes.tolist() == list(map(len, sets(data)))
    assert data.item_counts.sum() == len(data.codes)


@pytest.mark.filterwarnings("ignore:.*letter case")
@pytest.mark.parametrize(
    ("name", "options", "rows", "item", "count"),
    [
        ("groceries.csv", {}, 9835, "whole milk", 2513),
        ("BreadBasket_DMS.csv", {"layout": "long", "id": 2, "item": "item"}, 9531, "Coffee", 4528),
        ("adult.data.gz", {"layout": "table"}, 32561, "column10=Male", 21790),
        ("mushrooms.csv", {"layout": "table"}, 8124, "type=e", 4208),
        ("vote.arff", {}, 435, "Class=democrat", 267),
    ],
)
def test_real_files(data_folder, name, options, rows, item, count):
    data = fimcore.read(data_folder / "user" / name, **options)
    assert (len(data), data.to_dict()[item]) == (rows, count)
