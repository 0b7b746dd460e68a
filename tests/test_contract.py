"""Every algorithm, kind and thread count against brute force."""

from unittest import mock

import pytest
from hypothesis import given, note
from hypothesis import strategies as st

import fimcore
import oracle
from _fimcore.simd import kernels
from fimcore.miners import auto
from strategies import AUTO_TUNINGS, databases, examples, long_rows, selections

THREADS = (1, 2, 5)

each_kind = pytest.mark.parametrize("kind", oracle.KINDS)

pytestmark = pytest.mark.usefixtures("tiny_tasks")


def tunings():
    return st.fixed_dictionaries({k: st.sampled_from(v) for k, v in AUTO_TUNINGS.items()})


def check(database, expected, thread_counts=THREADS, **options):
    """Each entry point gives the expected sets, each once, in one order at all thread counts."""
    data = fimcore.Transactions(database.rows, weights=database.weights)
    options["min_count"] = database.min_count
    first = fimcore.mine(data, threads=1, **options)
    assert first.to_dict() == expected
    assert first.sizes.tolist() == [len(set(items)) for items, _ in first]
    assert len(first) == len(expected)
    in_order = list(first)
    for threads in thread_counts:
        if threads > 1:
            assert list(fimcore.mine(data, threads=threads, **options)) == in_order
        batches = fimcore.stream(data, threads=threads, **options)
        assert [row for batch in batches for row in batch] == in_order
        counted = fimcore.count(data, threads=threads, **options)
        assert counted.to_dict() == oracle.spectrum(expected)
        assert counted.total == len(expected)
    return first


def check_each_algorithm(database, expected, **options):
    """They share one example, as brute force is the slow part. The named ones take turns at the
    thread counts above 1, to keep the suite short."""
    for turn, algorithm in enumerate(fimcore.algorithms(), len(database.rows)):
        if options["kind"] in algorithm.kinds:
            note(algorithm.name)
            threads = THREADS if algorithm.name == "auto" else [THREADS[1 + turn % 2]]
            found = check(database, expected, threads, algorithm=algorithm.name, **options)
            if "top_k" in options:
                assert list(found.to_dict()) == list(expected)


def truth(database, method=oracle.mine, **options):
    return method(database.rows, weights=database.weights, min_count=database.min_count, **options)


@each_kind
@examples(15)
@given(databases())
def test_all_sets_of_a_kind(kind, database):
    check_each_algorithm(database, truth(database, kind=kind), kind=kind)


@each_kind
@examples(15)
@given(databases(), st.data())
def test_sizes_include_and_exclude(kind, database, data):
    options = data.draw(selections(database)) | {"kind": kind}
    check_each_algorithm(database, truth(database, **options), **options)


@each_kind
@examples(15)
@given(databases(), st.data(), st.sampled_from([1, 2, 5, 20, 100, 3000]), st.booleans())
def test_top_k(kind, database, data, k, has_threshold):
    database = database if has_threshold else database._replace(min_count=1)
    options = data.draw(selections(database)) | {"kind": kind, "top_k": k}
    check_each_algorithm(database, truth(database, **options), **options)


@pytest.mark.parametrize("kind", ["all", "closed", "maximal"])
@pytest.mark.parametrize("kernel_set", kernels.available())
@examples(25)
@given(databases(), tunings())
def test_every_path_of_the_default_miner(kind, kernel_set, database, tuning):
    usual = kernels.in_use()
    try:
        kernels.use(kernel_set)
        with mock.patch.dict(auto.TUNING, tuning):
            check(database, truth(database, kind=kind), kind=kind)
    finally:
        kernels.use(usual)


@pytest.mark.parametrize("kind", ["closed", "maximal"])
@examples(15)
@given(databases(long_rows()))
def test_few_long_rows(kind, database):
    """Only the default algorithm: one that visits every frequent set would never finish."""
    check(database, truth(database, oracle.mine_long_rows, kind=kind), kind=kind)
