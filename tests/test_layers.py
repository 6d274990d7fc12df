"""Imports run one way: down the list of layers, and in no circle of files."""

import ast
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import bayesideal_rs

PACKAGE = Path(bayesideal_rs.__file__).parent
LAYERS = [
    *("votes", "readers", "rollcalls", "design", "sampling", "summaries", "plots", "display"),
    *("storage", "fits", "models", "reference", "cli"),
]
FILES = {
    ".".join(path.relative_to(PACKAGE).with_suffix("").parts).removesuffix(".__init__"): path
    for path in PACKAGE.rglob("*.py")
}


def imported(path):
    """Every file of the package that this one imports, if only in a function or for its types."""
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("bayesideal_rs"):
            for alias in node.names:
                name = f"{node.module}.{alias.name}".removeprefix("bayesideal_rs.")
                yield name if name in FILES else name.rpartition(".")[0]


IMPORTS = {name: set(imported(path)) & FILES.keys() for name, path in FILES.items()}


def test_no_layer_imports_a_later_one():
    depth = {layer: at for at, layer in enumerate(LAYERS)}
    backwards = {
        (name, other.split(".")[0])
        for name, others in IMPORTS.items()
        for other in others
        if depth.get(other.split(".")[0], -1) > depth.get(name.split(".")[0], len(LAYERS))
    }
    assert not backwards


def test_there_is_no_circle_of_files():
    assert set(TopologicalSorter(IMPORTS).static_order()) >= IMPORTS.keys()


def test_importing_the_package_loads_no_library():
    heavy = "{'pandas', 'scipy', 'matplotlib', 'pyarrow', 'formulaic'}"
    program = f"import sys, bayesideal_rs; sys.exit(bool({heavy} & sys.modules.keys()))"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
