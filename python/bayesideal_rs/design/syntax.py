"""A formula as users type it: R's spellings, and terms that would silently come to nothing."""

import re
from collections.abc import Collection
from typing import Any

_QUOTED = re.compile(r"""(`[^`]*`|"[^"]*"|'[^']*')""")
_FROM_R = {
    r"\^(?=\s*[\d(.-])": "**",
    r"(?<![\w.])(as\.)?factor\(": "C(",
    r"(?<![\w.])(sqrt|log1p|floor|sin|cos)\(": r"np.\1(",
    r"(?<![\w.])ifelse\(": "np.where(",
    r"(?<![\w.])TRUE\b": "True",
    r"(?<![\w.])FALSE\b": "False",
}
# What to write in place of the rest, said if a formula that holds one of them fails.
_ADVICE = {
    r"\([^()<>=]*\|[^()<>=]*\)": "Group intercepts and other random effects are out of this "
    "library's scope; C(g) gives each group a fixed intercept of its own.",
    r"\^": "A power is written I(x**z).",
    r"(?<!\*)[*/]\s*\d": "Arithmetic is written inside I(), as in I(x / 2).",
    r"relevel\(": "Choose a reference level with C(g, Treatment('level')).",
    r"\b(ns|s)\(": "A natural spline is written cr(x, df=3), and a B-spline bs(x, df=4).",
    r"\bas\.(numeric|integer)\(": "Convert the column first, with pandas.to_numeric.",
    r"\bp(min|max)\(": "pmin is written np.minimum, and pmax np.maximum.",
    r"\b(ordered|interaction)\(": "A category is written C(g), and two are crossed as C(g):C(h).",
    r"\bcut\(": "Make the groups first, with pandas.cut.",
    r"=\s*[TF]\b": "T and F are written True and False.",
    r"\bc\(": "A list is written [1, 2].",
    r"\w\$\w": "Name the column alone, without the frame and $.",
    r"&&|\|\||!(?!=)|[<>=][^()]*[&|]": "Conditions are combined as in I((x > 0) & ~(z > 0)).",
    r"\b(cbind|offset)\(": "Give probit the column as trials= or offset=, outside the formula.",
}
_MAX_TERMS = 100_000


def translate(text: str, columns: Collection[str]) -> str:
    """The formula with our spellings for R's, and with backticks round a name like job.years."""

    def quoted(name: re.Match[str]) -> str:
        return f"`{name[0]}`" if "." in name[0] and name[0] in columns else name[0]

    parts = _QUOTED.split(text)
    for at in range(0, len(parts), 2):
        parts[at] = re.sub(r"(?<![\w.])[^\W\d][\w.]*+(?!\()", quoted, parts[at])
        for pattern, ours in _FROM_R.items():
            if not any(name in columns for name in ("TRUE", "FALSE") if name in pattern):
                parts[at] = re.sub(pattern, ours, parts[at])
    return "".join(parts)


def advice(text: str) -> str:
    bare = _QUOTED.sub("", translate(text, ()))
    return "".join(f" {ours}" for pattern, ours in _ADVICE.items() if re.search(pattern, bare))


def check_terms(tree: Any, n_columns: int, strict: bool) -> None:
    """Refuse formulaic's syntax tree if it would expand to too many terms; or, if `strict`, where
    an operator was meant as arithmetic, and would drop or merge a term."""
    # Each node's names, and a bound on its terms. A sum of many terms is too deep for recursion.
    found: dict[int, tuple[set[str], float]] = {}
    nodes = [tree]
    for node in nodes:
        nodes += getattr(node, "args", ())
    for node in filter(lambda node: hasattr(node, "args"), reversed(nodes)):
        sides = [found.pop(id(s)) if hasattr(s, "args") else ({s.token}, 1) for s in node.args]
        symbol, size = node.operator.symbol, sum(size for _, size in sides) or n_columns
        names = sides[0][0] if sides else {"."}
        if len(sides) == 2:
            (left, m), (right, n) = sides
            if strict:
                _check_operator(symbol, left, right, min(m, n) == 1, m == 1)
            power = int(next(iter(right))) if all(map(str.isdecimal, right)) else 1
            raised = float(max(m, 2)) ** min(power, 20)
            size = {":": m * n, "*": m * n + m + n, "**": raised, "^": raised}.get(symbol, size)
            names |= right
        if size > _MAX_TERMS:
            raise ValueError(f"it expands to more than {_MAX_TERMS:,} terms.")
        found[id(node)] = names, size


def _check_operator(symbol: str, left: set[str], right: set[str], lone: bool, one: bool) -> None:
    if symbol == "+":
        return
    x, z = max(left, key=lambda name: (not name.isdecimal(), name)), min(right)
    x, z = (name if re.fullmatch(r"\w+|.*\)", name) else f"`{name}`" for name in (x, z))
    if symbol in ("**", "^") and one:
        raise ValueError(f"{x}**{z} is just {x} in a formula. For the power, write I({x}**{z}).")
    if (
        symbol == ":"
        and lone
        and (scale := [n for n in left | right if n.isdecimal() and n != "1"])
    ):
        raise ValueError(f"a number is not a term. To multiply, write I({scale[0]} * {x}).")
    if symbol in (":", "*", "/") and lone and (both := left & right - {"1"}):
        x = min(both)
        raise ValueError(
            f"{x}{symbol}{x} is just {x} in a formula. For the square, write I({x}**2)."
        )
    if symbol == "-" and not right & {*left, "0", "1"} and "." not in left:
        raise ValueError(
            f"- {z} removes a term that is not there. To subtract, write I({x} - {z})."
        )
