"""Runs the Python examples of each page, in one namespace, beside a copy of examples/."""

import re
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from fimcore.cli import main

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
PYTHON_BLOCK = re.compile(r"^ *```python\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
FENCED = re.compile(r"```.*?```|`[^`]*`", re.DOTALL)
LOCAL_LINK = re.compile(r"\]\((?!\w+:|#)([^)#\s]+)")


def name_of(page):
    return page.relative_to(ROOT).as_posix()


@pytest.mark.parametrize(
    "page", [page for page in PAGES if "```python" in page.read_text("utf-8")], ids=name_of
)
def test_examples_run(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "Agg")
    text = page.read_text("utf-8")
    blocks = list(PYTHON_BLOCK.finditer(text))
    assert len(blocks) == text.count("```python"), "a block is not closed"
    namespace = {"__name__": "__main__"}
    for block in blocks:
        # Padded, so that a traceback gives the line in the page.
        code = "\n" * text.count("\n", 0, block.start(1)) + textwrap.dedent(block[1])
        exec(compile(code, str(page), "exec"), namespace)


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    links = LOCAL_LINK.findall(FENCED.sub("", page.read_text("utf-8")))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_reference_lists_exactly_the_flags():
    page = (ROOT / "docs" / "cli.md").read_text("utf-8")
    reference = page.partition("\n## Every flag\n")[2].partition("\n## ")[0]
    listed = re.findall(r"`(--?[\w-]+)", "\n".join(re.findall(r"^\|[^|]*", reference, re.M)))
    options = [option for command in main.commands.values() for option in command.params]
    names = {name for option in options for name in (*option.opts, *option.secondary_opts)}
    assert set(listed) == {name for name in names if name.startswith("-")}


def test_the_estimator_is_imported_when_first_named():
    code = (
        "import sys, fimcore.summaries; assert 'sklearn' not in sys.modules;"
        "fimcore.summaries.estimator.PatternFeatures"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
