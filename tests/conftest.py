import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from fimcore.mining import collecting
from fimcore.parallel import scheduler

# The same examples on every run and machine. FIMCORE_EXAMPLES=20 tries twenty times as many.
settings.register_profile(
    "fimcore",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=max(round(50 * float(os.environ.get("FIMCORE_EXAMPLES") or 1)), 1),
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("fimcore")


@pytest.fixture(scope="session")
def data_folder():
    """The folder of real data sets: fimi/*.dat.gz, user/ and answers.tsv."""
    name = os.environ.get("FIMCORE_DATA")
    if not name:
        pytest.skip("set FIMCORE_DATA to a folder of real data sets")
    folder = Path(name).resolve()
    assert folder.is_dir(), f"FIMCORE_DATA names {folder}, which is not a folder"
    return folder


@pytest.fixture
def tiny_tasks(monkeypatch):
    """Makes even a small search split into many tasks and batches."""
    monkeypatch.setattr(scheduler, "PATIENCE", 300)
    monkeypatch.setattr(scheduler, "STREAM_HORIZON", 1000)
    monkeypatch.setattr(collecting, "BATCH_ITEMS", 200)
