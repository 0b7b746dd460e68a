"""Sorting rows by several keys, against NumPy and `sorted`."""

import numpy as np
import pytest

import fimcore
from fimcore.results import columns, selection
from limits import CTRL_C_SECONDS, cpu_seconds_to_stop, posix_only
from made_results import make

ODD_FLOATS = [np.nan, -np.nan, -np.inf, np.inf, 0.0, -0.0, 5e-324, -5e-324, 1.5, -1.5]
EXTREMES = [-(2**63), -1, 0, 1, 2**63 - 1]


@pytest.mark.parametrize("n", [0, 1, 2, 24, 25, 700, 9000])
def test_numbers_of_every_type(n):
    rng = np.random.default_rng(n)
    keys = [
        rng.choice(ODD_FLOATS, n),
        rng.choice(EXTREMES, n),
        rng.normal(size=n).astype(np.float32),
        rng.integers(0, 3, 2 * n, np.int32)[::2],
        1 << rng.integers(0, 63, n),
        rng.random(n) < 0.5,
        rng.integers(0, 99, n).astype(object) << 70,
    ]
    for first in range(len(keys)):
        for chosen in keys[first : first + 1], keys[first:]:
            assert selection.order(chosen).tolist() == np.lexsort(chosen[::-1]).tolist()


@pytest.mark.parametrize("n_labels", [1, 15, 16, 300])
def test_sets_with_long_common_starts(n_labels):
    rng = np.random.default_rng(0)
    shares = np.where(np.arange(n_labels) % 7, 0.999, 0.9)
    sets = [np.flatnonzero(rng.random(n_labels) < shares)[: rng.integers(60)] for _ in range(999)]
    rows = [(tuple(items.tolist()), int(rng.integers(1, 4))) for items in sets]
    result = make(rows, range(n_labels))
    assert list(result.sort("items")) == sorted(rows, key=lambda row: row[0])
    assert list(result[selection.order([result._items, result.counts])]) == sorted(rows)


def test_steps_change_nothing(monkeypatch):
    sets = fimcore.mine(fimcore.generate(300, n_items=30), min_count=20)
    expected = list(sets.sort())
    for module in columns, selection:
        monkeypatch.setattr(module, "ROWS_PER_STEP", 50)
    assert len(sets) > 200
    for k in 0, 1, 49, 50, 120:
        assert list(sets.top(k)) == expected[:k]


@posix_only
def test_ctrl_c_stops_a_long_sort():
    key = np.random.default_rng(0).random(6_000_000)

    def sort_for_ever():
        while True:
            selection.order([key, key])

    assert cpu_seconds_to_stop(sort_for_ever, after=0.1) < CTRL_C_SECONDS
