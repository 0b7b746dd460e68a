"""Files that are too large for `memory_limit` give what they give in memory."""

import gc
import io
import itertools
import os
import random
import subprocess
import sys
import tempfile
import weakref
from contextlib import closing
from unittest import mock

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

import fimcore
import oracle
from _fimcore.data import merging
from fimcore import temporary
from fimcore.cli import main
from fimcore.mining import parts, stream_text
from fimcore.problem import RankedRows
from fimcore.run import Run
from fimcore.transactions import Rows, row_file
from on_disk import KINDS, LONG, baskets, cramped, csv, fimi, long_lines
from strategies import databases, examples, selections


@pytest.fixture
def path(tmp_path):
    (tmp_path / "baskets.dat").write_bytes(fimi(baskets()))
    return tmp_path / "baskets.dat"


@pytest.fixture
def open_files(monkeypatch, tmp_path):
    """Counts the temporary files that are open, after checking that some were made."""
    (folder := tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    made, make = [], tempfile.TemporaryFile
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda **k: made.append(make(**k)) or made[-1])

    def count():
        assert made
        assert os.name == "nt" or not list(folder.iterdir())
        return sum(not file.closed for file in made)

    return count


@pytest.mark.parametrize("kind", KINDS)
@examples(20)
@given(
    databases(weighted=False), st.sampled_from([1, 3, 8]), st.sampled_from([10, 10_000]), st.data()
)
def test_searches_against_brute_force(kind, database, shortfall, worker_bytes, draws):
    rows = database.rows[:130]
    database = database._replace(rows=rows, min_count=min(database.min_count, 20))
    options = draws.draw(selections(database)) | {"kind": kind, "min_count": database.min_count}
    if draws.draw(st.integers(0, 4)) == 0:
        options["top_k"] = draws.draw(st.integers(1, 30))
    expected = oracle.mine(rows, **options)
    n_cells = sum(map(len, rows)) + len(rows)
    with cramped(n_cells // shortfall + 10, n_cells // 5 + 1, worker_bytes * n_cells // 1000 + 1):
        data = fimcore.read(io.BytesIO(fimi(rows)), keep_empty=True)
        found = fimcore.mine(data, threads=1, **options)
        assert (found.to_dict(), len(found)) == (expected, len(expected))
        assert found.n_transactions == len(rows)
        if draws.draw(st.booleans()):
            batches = fimcore.stream(data, threads=3, **options)
            assert [row for batch in batches for row in batch] == list(found)
        else:
            assert fimcore.count(data, **options).to_dict() == oracle.spectrum(expected)


@pytest.mark.parametrize("kind", KINDS)
def test_text_comes_in_the_order_of_the_sets(path, kind):
    with cramped():
        found = fimcore.mine(path, min_count=9, kind=kind)
        text = b"".join(map(bytes, stream_text(path, min_count=9, kind=kind)))
    assert found.stats["parts"] >= 10
    assert text == b"".join(fimi([[*items, f"({count})"]]) for items, count in found)


def test_rows_that_merge_keep_just_the_witnesses_that_they_share():
    found = []
    rows = RankedRows(
        np.array([0, 4, 8, 11]), np.array([0, 1, 2, 3, 0, 1, 3, 4, 1, 2, 4], np.int32), None, 5
    )
    merger = merging.Merger(Run(), 99, 5, 2, lambda *arrays: found.extend(map(list, arrays)))
    merger.project(rows, np.full((6, 1), 63, np.uint64), True, True)
    merger.finish()
    first_rows, offsets, items, weights = found
    assert (first_rows, weights) == ([0, 1, 3], [2, 2, 1])
    assert [items[slice(*ends)] for ends in itertools.pairwise(offsets)] == [[1, 3], [0, 3], [2, 4]]


@pytest.mark.parametrize(
    ("line_of_1", "expected"), [(0b1111, [[0, 3]]), (0b1101, [[0, 2, 3], [2, 3]])]
)
def test_witnesses_of_maximal_sets_need_an_earlier_partner(line_of_1, expected):
    found = []
    rows = RankedRows(np.array([0, 4, 7]), np.array([0, 1, 2, 3, 1, 2, 3], np.int32), None, 4)
    partners = np.array([[0b1010], [line_of_1], [0b1010], [0b0111], [0b11111]], np.uint64)
    merger = merging.Merger(Run(), 99, 4, 2, lambda *arrays: found.extend(map(list, arrays)))
    merger.project(rows, partners, True, False)
    merger.finish()
    first_rows, offsets, items, _ = found
    spans = itertools.pairwise(offsets[first_rows[1] :])
    assert [items[slice(*ends)] for ends in spans] == expected


@pytest.mark.parametrize("layout", ["baskets", "long"])
def test_reads_grow_about_in_step_with_the_file(layout, monkeypatch):
    fill, counts = temporary.TemporaryFile.fill, []

    def counted(file, buffer, starts, sizes):
        counts.append(np.count_nonzero(sizes))
        fill(file, buffer, starts, sizes)

    def reads(n_rows):
        rng = random.Random(0)
        rows = [rng.sample(range(300), 3) for _ in range(n_rows)]
        lines = [(order, item) for order, row in enumerate(rows) for item in row]
        counts.clear()
        if layout == "long":
            with cramped(4000, 3000):
                assert len(fimcore.read(io.BytesIO(csv(lines)), **LONG)) == n_rows
        else:
            with cramped(2500, 600, 20_000):
                assert fimcore.count(io.BytesIO(fimi(rows)), min_count=2).stats["parts"] > 5
        return sum(counts)

    monkeypatch.setattr(temporary.TemporaryFile, "fill", counted)
    assert reads(16_000) < 3 * 8 * reads(2000)


def test_bands_have_the_rows_that_were_added_in_their_order(open_files):
    rng, added = np.random.default_rng(0), [[] for _ in range(60)]
    with cramped(), Run() as run, closing(row_file.RowFile(range(60))) as file:
        for task in range(40):
            firsts = np.append(0, rng.integers(0, 3, 60).cumsum())
            offsets = np.append(0, rng.integers(0, 4, firsts[-1]).cumsum())
            # Later blocks need wider columns.
            codes, weights = (
                rng.integers(0, 2 ** (task // 2), n) for n in (offsets[-1], firsts[-1])
            )
            file.add(task, 0, rows := Rows(offsets, codes, (), weights), firsts)
            for bucket, ends in enumerate(itertools.pairwise(firsts)):
                added[bucket] += listed(rows)[slice(*ends)]
        found = []
        for source, band in file.in_bands(run, np.full(60, 99), 99):
            assert len(source.blocks) <= 5
            found.append(listed(source.read(run, source.blocks, band)[0]))
    assert found == added
    assert open_files() == 0


def listed(rows):
    spans = zip(itertools.pairwise(rows.offsets), rows.weights, strict=True)
    return [(rows.codes[slice(*ends)].tolist(), weight) for ends, weight in spans]


def test_counts_past_64_bits(tmp_path):
    rows = [[*range(100, 170), *row] for row in baskets(60)]
    (tmp_path / "wide.dat").write_bytes(fimi(rows))
    with cramped(2000):
        found = fimcore.count(tmp_path / "wide.dat", min_count=5)
    assert found.stats["parts"] > 1
    assert found.to_dict() == fimcore.count(rows, min_count=5).to_dict()


def test_other_algorithms_and_kinds_work_once_the_reduced_rows_fit(path):
    for options in ({"algorithm": "carpenter", "kind": "closed"}, {"kind": "nonderivable"}):
        options |= {"min_count": 4, "exclude": range(6)}
        with cramped(1000):
            found = fimcore.mine(path, **options)
        assert found.to_dict() == fimcore.mine(path, **options).to_dict()
        with cramped(50), pytest.raises(fimcore.LimitExceeded, match='algorithm="auto"'):
            fimcore.mine(path, **options)


def test_an_empty_result_says_why(path):
    with cramped():
        found = fimcore.mine(path, min_count=299)
    assert repr(found) == repr(fimcore.mine(path, min_count=299))


@pytest.mark.parametrize("options", [{}, {"kind": "maximal"}, {"consequent": [3, 4]}])
def test_rules(path, options, open_files):
    def found():
        rules = fimcore.rules(path, min_count=12, min_confidence=0.3, **options)
        return sorted(rules), sorted(rules.nonredundant())

    expected = found()
    with cramped():
        assert found() == expected
    assert expected[1]
    assert open_files() == 0


def test_support_and_a_file_that_changes_afterwards(path):
    with cramped():
        assert fimcore.support(path, [[1, 2]]).tolist() == [oracle.support(baskets(), [1, 2])]
        sets = fimcore.mine(path, min_count=12, kind="maximal")
        path.write_bytes(fimi(baskets(seed=1)))
        with pytest.raises(fimcore.InputError, match="has changed"):
            sets.rules(min_confidence=0.1)


@pytest.mark.parametrize("command", ["mine", "count", "rules --min-confidence 0.3"])
def test_command_line_on_standard_input(command):
    def lines():
        arguments = f"{command} - --layout long --min-count 9 --exclude 3".split()
        result = CliRunner().invoke(main, arguments, input=csv(long_lines()))
        assert result.exit_code == 0, result.output
        return sorted(result.stdout.splitlines())

    expected = lines()
    with cramped():
        assert lines() == expected


def test_temporary_files_go_on_success_and_with_a_closed_stream(path, open_files):
    with cramped():
        kept = fimcore.mine(path, min_count=9)
        assert len(kept)
        assert open_files() == 0
        batches = fimcore.stream(path, min_count=2)
        next(batches)
        assert open_files() > 0
        batches.close()
        assert open_files() == 0


@pytest.mark.parametrize("kind", [KeyboardInterrupt, fimcore.LimitExceeded])
def test_temporary_files_go_wherever_a_call_is_cut_short(kind, open_files):
    append, content = temporary.TemporaryFile.append, fimi(baskets())
    for n_allowed in (0, 1, 5, 12, 20, 30, 45, 60):
        writes = iter(range(n_allowed))

        def failing(file, parts, writes=writes):
            if next(writes, None) is None:
                raise kind
            return append(file, parts)

        patch = mock.patch.object(temporary.TemporaryFile, "append", failing)
        with cramped(100), patch, pytest.raises(kind) as caught:
            fimcore.mine(io.BytesIO(content), min_count=2)
        assert caught.value.__traceback__
        assert open_files() == 0


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_a_full_disk(path, monkeypatch):
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda **_: io.FileIO("/dev/full", "r+"))
    with cramped(), pytest.raises(fimcore.LimitExceeded, match=r"No space left.*TMPDIR"):
        fimcore.mine(path, min_count=9)


def within(limit, modules, expression):
    """The number that a new process gets for `expression`, after checking the memory it added."""
    script = f"""
import re, fimcore, fimcore.io.large, {modules}
def peak(): return int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) << 10
before = peak()
print({expression}, peak() - before)
"""
    number, added = map(int, subprocess.check_output([sys.executable, "-c", script]).split())
    # The checked build's sanitizer keeps freed memory.
    assert added < limit or "asan" in os.environ.get("LD_PRELOAD", "")
    return number


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_real_limit_holds(tmp_path):
    path, limit = tmp_path / "large.dat", 12 << 20
    assert CliRunner().invoke(main, ["generate", "700000", "-o", str(path)]).exit_code == 0
    assert path.stat().st_size > 2 * limit
    call = f'fimcore.count({str(path)!r}, min_support="1%", memory_limit={limit}, threads=2).total'
    assert (
        within(limit, "fimcore.mining.large", call) == fimcore.count(path, min_support="1%").total
    )


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_real_limit_holds_for_a_long_parquet_file(tmp_path):
    path, limit, lines = tmp_path / "lines.parquet", 64 << 20, np.arange(2_000_000)
    orders = pa.array(lines // 10 + 10**12).cast(pa.string())
    pq.write_table(pa.table({"order": orders, "product": lines % 999}), path)
    call = f"len(fimcore.read({str(path)!r}, **{LONG}, memory_limit={limit}, threads=4))"
    assert within(limit, "fimcore.io.parquet, fimcore.io.regrouping", call) == 200_000


@pytest.mark.parametrize("kind", KINDS)
def test_a_part_is_freed_before_the_next_is_made(path, kind, monkeypatch):
    made, job_of = [], parts.Parts._job

    def watched(*arguments):
        assert not any(earlier() is not None for earlier in made)
        job = job_of(*arguments)
        made.append(weakref.ref(job.problem.data.offsets))
        return job

    monkeypatch.setattr(parts.Parts, "_job", watched)
    gc.disable()
    try:
        with cramped():
            fimcore.mine(path, min_count=9, kind=kind)
            fimcore.count(path, min_count=9, kind=kind)
    finally:
        gc.enable()
    assert len(made) > 10
