"""What the Python expressions inside a formula read and call, found without running them."""

import ast
import re
from collections.abc import Collection

import numpy as np

_TRANSFORMS = {
    *("C", "I", "Q", "log", "log2", "log10", "exp", "exp2", "exp10", "center", "scale"),
    *("standardize", "poly", "bs", "cr", "cc", "cs", "Treatment", "Sum", "Helmert", "Diff", "Poly"),
    "abs",
}
_CONTRASTS = frozenset(["treatment", "sum", "helmert", "diff", "poly", "SAS"])
_ARITHMETIC = (
    *(ast.Expression, ast.Constant, ast.Name, ast.Load, ast.List, ast.Tuple, ast.keyword, ast.Call),
    *(ast.BinOp, ast.UnaryOp, ast.Compare, ast.operator, ast.unaryop, ast.cmpop),
)


def _parse(expression: str) -> ast.Expression:
    """The tree of an expression, with each `quoted name` as Q("quoted name")."""
    return ast.parse(re.sub("`([^`]*)`", lambda m: f"Q({m[1]!r})", expression).strip(), mode="eval")


def _variable(node: ast.AST) -> str | None:
    match node:
        case ast.Name(name) | ast.Call(ast.Name("Q"), [ast.Constant(str(name))]):
            return name
    return None


def names_read(expression: str) -> list[str]:
    """Every name that an expression reads, other than as a function."""
    nodes = list(ast.walk(_parse(expression)))
    called = {node.func for node in nodes if isinstance(node, ast.Call)}
    return [name for node in nodes if node not in called and (name := _variable(node))]


def categorised(expression: str) -> str | None:
    """The variable v of an expression C(v, ...)."""
    match _parse(expression).body:
        case ast.Call(ast.Name("C"), [first, *_]):
            return _variable(first)
    return None


def is_arithmetic(expression: str, variables: Collection[str]) -> bool:
    """Whether an expression uses only variables, operators and well-known pure functions."""
    known = {*variables, *_TRANSFORMS, "np", "contr"}
    for node in ast.walk(_parse(expression)):
        match node:
            case ast.Attribute(ast.Name("np"), name):
                allowed = name in ("where", "clip") or isinstance(vars(np).get(name), np.ufunc)
            case ast.Attribute(ast.Name("contr"), name):
                allowed = name in _CONTRASTS
            case ast.Name(name):
                allowed = name in known and not name.startswith("__")
            case _:
                allowed = isinstance(node, _ARITHMETIC)
        if not allowed:
            return False
    return True
