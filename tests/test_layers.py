"""Data flows one way, so no part of the package imports a later one."""

import ast
from pathlib import Path

import bayesideal_rs

PACKAGE = Path(bayesideal_rs.__file__).parent
LAYERS = ["votes", "readers", "design", "sampling", "fits", "models", "reference"]
METHODS = {("votes/rollcall.py", "readers"), ("sampling/probit/model.py", "fits")}


def parts_imported(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("bayesideal_rs."):
            yield node.module.split(".")[1]


def test_only_the_fits_methods_point_back():
    backwards = {
        (path.relative_to(PACKAGE).as_posix(), part)
        for at, layer in enumerate(LAYERS)
        for path in (PACKAGE / layer).rglob("*.py")
        for part in parts_imported(path)
        if part in LAYERS[at + 1 :]
    }
    assert backwards == METHODS
