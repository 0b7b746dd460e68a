"""Dependencies run one way, and starting up stays cheap."""

import ast
import graphlib
import re
import subprocess
import sys
from pathlib import Path

import pytest

# Each part imports only the parts before it. `__init__` is the package's public face.
LAYERS = {
    "_fimcore": "__init__ simd base data report judges divide derive text miners",
    "fimcore": """
        errors checks machine temporary run parallel options
        plot labels transactions io quest
        measures results supports
        problem miners mining rule_mining
        condensed criteria imperfect items chance summaries
        spark mlxtend
        __init__ cli __main__
    """,
}
ORDER = [f"{package}.{part}" for package, parts in LAYERS.items() for part in parts.split()]

ROOT = Path(__file__).parent.parent
SOURCES = {
    path: ".".join(path.relative_to(top).with_suffix("").parts).removesuffix(".__init__")
    for top, package in ((ROOT, "fimcore"), (ROOT / "src", "_fimcore"))
    for path in sorted((top / package).rglob("*"))
    if path.suffix in (".py", ".pyi", ".pyx", ".pxd")
}
MODULES = set(SOURCES.values())
CYTHON_IMPORT = re.compile(r"^ *((?:from +[\w.]+ +)?c?import +(?:\([^)]*\)|[\w., *]+$))", re.M)


def imported_modules(path):
    """The project's modules that a file imports or cimports, at any depth of its code."""
    source = path.read_text(encoding="utf-8")
    if path.suffix in (".pyx", ".pxd"):
        statements = CYTHON_IMPORT.findall(re.sub("#.*", "", source))
        source = "\n".join(statements).replace("cimport ", "import ")
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from MODULES.intersection(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
            names = (f"{node.module}.{alias.name}" for alias in node.names)
            yield from MODULES & {name if name in MODULES else node.module for name in names}


@pytest.fixture(scope="module")
def imports():
    graph = {module: set() for module in MODULES}
    for path, module in SOURCES.items():
        graph[module].update(set(imported_modules(path)) - {module})
    return graph


def part_of(module):
    return ".".join([*module.split("."), "__init__"][:2])


def test_cimports_and_imports_are_both_seen(imports):
    assert "_fimcore.base.platform" in imports["_fimcore.base.workspace"]
    assert {"_fimcore.base.control", "fimcore.machine"} <= imports["fimcore.run"]


def test_each_part_imports_only_earlier_parts(imports):
    assert set(map(part_of, MODULES)) - set(ORDER) == set(), "add these to LAYERS"
    backwards = [
        f"{module} imports {other}"
        for module, others in imports.items()
        for other in others
        if ORDER.index(part_of(other)) > ORDER.index(part_of(module))
    ]
    assert sorted(backwards) == []


def test_modules_of_one_part_form_no_cycle(imports):
    graphlib.TopologicalSorter(imports).prepare()  # raises CycleError, which names the cycle


def test_miners_never_import_one_another(imports):
    def miner(module):
        """A miner is a module or a package directly under `miners`."""
        return module.split(".")[2] if module.startswith("_fimcore.miners.") else None

    crossing = [
        f"{module} imports {other}"
        for module, others in imports.items()
        for other in others
        if miner(module) and miner(other) not in (None, miner(module))
    ]
    assert sorted(crossing) == []


def test_every_compiled_module_has_a_stub():
    compiled = [path for path in SOURCES if path.suffix == ".pyx"]
    assert compiled
    assert [path for path in compiled if path.with_suffix(".pyi") not in SOURCES] == []


def libraries_loaded_by(code):
    """The packages outside the standard library that `code` loads beyond numpy."""
    script = f"import sys, numpy; old = set(sys.modules); {code}; print(*set(sys.modules) - old)"
    names = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    packages = {name.partition(".")[0] for name in names} - sys.stdlib_module_names - {"numpy"}
    return {name for name in packages if not name.startswith(("_cython_", "cython_runtime"))}


def test_importing_leaves_out_what_a_search_does_not_need():
    script = "import sys, fimcore; print(*sys.modules)"
    names = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    deferred = ("results.display", "results.rules", "transactions.frames", "mining.top")
    assert {f"fimcore.{name}" for name in deferred} <= MODULES - set(names)
    assert "fractions" not in names


def test_importing_loads_only_numpy():
    assert libraries_loaded_by("import fimcore") - {"_fimcore"} == {"fimcore"}
