"""What the Python expressions inside a formula read and call, found without running them."""

import ast
import re
from collections.abc import Collection

import numpy as np

from bayesideal_rs.text import words

_BASES = words("poly bs cr cc cs")
_CODINGS = words("Treatment Sum Helmert Diff Poly")
_TRANSFORMS = {
    *(*_BASES, *_CODINGS),
    *words("C I Q abs log log2 log10 exp exp2 exp10 center scale standardize"),
}
_CONTRASTS = words("treatment sum helmert diff poly SAS")
_MAX_DEGREE = 100


def parse(expression: str) -> ast.Expression:
    """The tree of an expression, with each `quoted name` as Q("quoted name")."""
    return ast.parse(re.sub("`([^`]*)`", lambda m: f"Q({m[1]!r})", expression).strip(), mode="eval")


def _variable(node: ast.AST) -> str | None:
    match node:
        case ast.Name(name) | ast.Call(ast.Name("Q"), [ast.Constant(str(name))]):
            return name
    return None


def names_read(expression: str) -> list[str]:
    """Every name that an expression reads, other than as a function."""
    nodes = list(ast.walk(parse(expression)))
    called = {node.func for node in nodes if isinstance(node, ast.Call)}
    return [name for node in nodes if node not in called and (name := _variable(node))]


def categorised(expression: str) -> str | None:
    """The variable v of an expression C(v, ...)."""
    match parse(expression).body:
        case ast.Call(ast.Name("C"), [first, *_]):
            return _variable(first)
    return None


def check_meaning(expression: str, truths: Collection[object]) -> None:
    """Refuse what runs in NumPy but means something else than in R. `truths` are True/False."""

    def is_truth(node: ast.AST) -> bool:
        match node:
            case ast.BinOp(left, ast.BitAnd() | ast.BitOr() | ast.Mult(), right):
                return is_truth(left) and is_truth(right)
            case ast.UnaryOp(ast.Invert(), inner) | ast.Call(ast.Name("I"), [inner]):
                return is_truth(inner)
        return isinstance(node, ast.Compare) or _variable(node) in truths

    for node in ast.walk(parse(expression)):
        match node:
            case ast.BinOp(left, ast.Add() | ast.Sub(), right) if is_truth(left) and is_truth(
                right
            ):
                raise ValueError(
                    "True + True is True here, not 2. To count, write 1 * (a) + 1 * (b); for "
                    "either one, (a) | (b)."
                )
            case ast.UnaryOp(ast.USub(), inner) if is_truth(inner):
                raise ValueError("-True is False here, not -1. Write -1 * (a), or ~(a) for not a.")
            case ast.Call(ast.Name("log") | ast.Attribute(ast.Name("np"), "log"), [_, _]):
                raise ValueError(
                    "log takes no base. Write log2(x), log10(x) or I(log(x) / log(b))."
                )


def is_arithmetic(expression: str, variables: Collection[str]) -> bool:
    """Whether an expression only applies operators and fixed transforms to the variables, so that
    its cost is bounded by its length and the size of the data."""

    def is_value(node: ast.AST) -> bool:
        """A column or a number. Text and lists are not, since `*` would repeat them."""
        match node:
            case ast.Constant(value):
                return isinstance(value, int | float)
            case ast.Name() | ast.Call(ast.Name("Q")):
                return _variable(node) in variables
            case ast.UnaryOp(_, operand):
                return is_value(operand)
            case ast.BinOp(left, ast.Pow(), right) if not _reads(node, variables):
                return isinstance(left, ast.Constant) and is_value(left) and _is_small(right)
            case ast.BinOp(left, operator, right):
                grows = isinstance(operator, ast.LShift | ast.MatMult)
                return not grows and is_value(left) and is_value(right)
            case ast.Compare(left, _, others):
                return all(map(is_argument, [left, *others]))
            case ast.Call(function, arguments, keywords) if _is_transform(function):
                sizes = [one.value for one in keywords if one.arg in ("df", "degree", None)]
                if _variable(function) in _BASES:
                    sizes += [one for one in arguments[1:] if not isinstance(one, ast.List)]
                # I() hands back what it is given.
                check = is_value if _variable(function) in ("I", "abs") else is_argument
                given = [*arguments, *(one.value for one in keywords)]
                return all(map(_is_small, sizes)) and all(map(check, given))
        return False

    def is_argument(node: ast.AST) -> bool:
        match node:
            case ast.List(items) | ast.Tuple(items):
                is_flat = all(isinstance(one, ast.Constant | ast.UnaryOp) for one in items)
                return is_flat and not _reads(node, variables) and all(map(is_argument, items))
            case ast.Attribute():
                return _is_transform(node)
        return isinstance(node, ast.Constant) or _variable(node) in _CODINGS or is_value(node)

    return is_value(parse(expression).body)


def _reads(tree: ast.AST, variables: Collection[str]) -> bool:
    return any(_variable(node) in variables for node in ast.walk(tree))


def _is_small(node: ast.AST) -> bool:
    match node:
        case ast.Constant(int(size) | float(size)) | ast.UnaryOp(_, ast.Constant(int(size))):
            return size <= _MAX_DEGREE
    return False


def _is_transform(function: ast.AST) -> bool:
    match function:
        case ast.Name(name):
            return name in _TRANSFORMS
        case ast.Attribute(ast.Name("np"), name):
            ufunc = vars(np).get(name)
            return name in ("where", "clip", "round") or (
                isinstance(ufunc, np.ufunc) and not ufunc.signature
            )
        case ast.Attribute(ast.Name("contr"), name):
            return name in _CONTRASTS
    return False
