"""Coverage-guided fuzzing of the readers: a file gives sound rows or an `InputError`.

python -m stress.fuzz fimi|cells|text [-max_total_time=SECONDS] [other options of libFuzzer]
"""

import io
import re
import sys
import tempfile
import warnings
from collections import Counter
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["fimcore.io", "fimcore.transactions"]):
    import fimcore
    from fimcore.io import arff, cells, fimi, formats, tables, text  # noqa: F401
    from fimcore.io.source import Source
    from fimcore.run import Run

NUMBER = rb"(?:0|[1-9][0-9]{0,17})(?![0-9])"
PLAIN_INTEGERS = re.compile(rb"(?:[ \t\n]|\r\n|\r\Z|%b)*+" % NUMBER)

READINGS = [
    {},
    {"keep_empty": True, "fold_case": True},
    {"sep": ",", "header": True, "missing": ["?"]},
    {"encoding": "utf-16", "skip_rows": 1},
    {"layout": "long", "id": 0, "item": 1},
    {"layout": "onehot", "positive": True},
    {"layout": "table"},
    {"layout": "table", "bins": ("width", 2), "decimal": ",", "header": False},
]
SEEDS = [
    b"1 2 3\n10 200 3000 40000 \r\n\n123456789012345678\t7 7\n" * 3,
    b'\xef\xbb\xbf# a remark\ntea, "green, tea",caf\xc3\xa9,\r\nmilk,Tea\r\n',
    b'Title\n\n;age;smoker\n1;2,5;yes\n2;NA;"n""o"\n3;1e3;?\n',
    b"a,b,c\n1,0,true\n0,1,\n",
    b'["tea", 1, null]\n[]\n[2.5, true]\n',
    b'{"a": 1, "b": ["x"]}\n{"a": 2.5, "c": "y"}\n',
    b"% x\n@relation r\n@attribute a {x,'y z'}\n@attribute b numeric\n@data\nx,1\n{1 2}\n?,?\n",
    b"@CONVERTED_FROM_TEXT\n@ITEM=1=tea\n@ITEM=2=milk\n1 2\n2\n",
]


def check_fimi(choice, content):
    """The compiled parser takes just the plain files, and agrees with `split` and `int`."""
    fimi._BLOCK_BYTES, keep_empty = (16, 100, 1 << 17)[choice // 2 % 3], bool(choice % 2)
    fimi._MIN_BYTES_PER_THREAD = 500
    with Run(threads=2) as run:
        source = Source(io.BytesIO(content), run)
        if source.compression:
            return
        rows = fimi.read_fimi(run, source, keep_empty)
    assert (rows is not None) == bool(PLAIN_INTEGERS.fullmatch(content))
    if rows is not None:
        lines = [[*dict.fromkeys(map(int, line.split()))] for line in content.splitlines()]
        data = fimcore.transactions.trusted(rows)
        assert list(map(list, data)) == [line for line in lines if line or keep_empty]
        check_sound(data)


def check_cells(choice, content):
    """The compiled splitter takes all text whose cells keep to a line, and agrees with `csv`."""
    separator, lines = ", \t;"[choice % 4], content.decode("latin-1").replace("\r", "").split("\n")
    lines = [f"{line}\n" for line in lines]
    found = cells.native_cells(Run(threads=1), lines if choice & 4 else ["".join(lines)], separator)
    expected = list(cells.split(lines, separator))
    assert (found is None) == any("\n" in cell for line in expected for cell in line)
    if found is not None:
        flat = [cell for line in expected for cell in line]
        assert [found.texts[code] for code in found.codes] == list(map(text.tidy, flat))
        assert len(found.texts) == len(set(flat))
        assert list(found.offsets[1:] - found.offsets[:-1]) == list(map(len, expected))


def check_text(choice, content):
    """How the text is cut into blocks must not change the rows."""
    outcomes = []
    for text.BLOCK_BYTES in (1 << 20, 24)[: 1 + choice // 128]:
        try:
            data = fimcore.read(io.BytesIO(content), threads=1, **READINGS[choice % len(READINGS)])
        except fimcore.InputError:
            outcomes.append(None)
        else:
            check_sound(data)
            outcomes.append(list(data))
    assert outcomes[0] == outcomes[-1]


def check_sound(data):
    rows = list(data)
    assert all(len(row) == len(set(row)) for row in rows)
    assert len(set(data.labels)) == len(data.labels)
    assert Counter(item for row in rows for item in row) == Counter(data.to_dict())
    repr(data)


def main(program, target, *options):
    """The first byte of an input chooses the options, and the rest is the file."""
    warnings.simplefilter("error")
    warnings.simplefilter("ignore", UserWarning)
    check = {"fimi": check_fimi, "cells": check_cells, "text": check_text}[target]
    seeds = SEEDS[:1] if target == "fimi" else SEEDS
    corpus = Path(tempfile.gettempdir(), f"fimcore-fuzz-{target}")
    corpus.mkdir(exist_ok=True)
    for number, seed in enumerate(seeds):
        for choice in range(len(READINGS)):
            (corpus / f"{number}-{choice}").write_bytes(bytes([choice]) + seed)
    atheris.Setup([program, str(corpus), *options], lambda raw: raw and check(raw[0], raw[1:]))
    atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv)
