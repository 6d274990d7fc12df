"""Formulas: from a data frame to a response and a design matrix, and again for new rows."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd

from bayesideal_rs.arrays import Floats
from bayesideal_rs.design import expressions
from bayesideal_rs.design.matrix import check_shape
from bayesideal_rs.design.response import is_missing
from bayesideal_rs.machine import require_memory
from bayesideal_rs.text import listing, plain, suggestion
from bayesideal_rs.votes.labels import as_pandas


@contextmanager
def _blaming(text: str) -> Iterator[None]:
    """Formulas run arbitrary expressions, so any failure inside is one of the input."""
    try:
        with warnings.catch_warnings(), np.errstate(all="ignore"):
            warnings.filterwarnings("error", "Data has categories outside")
            yield
    except Exception as error:
        cause = str(error).partition("\n")[0]
        raise ValueError(f"Cannot use the formula {text!r}: {cause}") from error


def read_frame(data: Any) -> pd.DataFrame:
    frame = pd.DataFrame(data) if isinstance(data, dict) else as_pandas(data)
    if frame is None:
        raise ValueError(f"A formula needs a data frame, not {type(data).__name__}.")
    return frame


class Formula:
    """A parsed formula, with the variables that it reads from a frame with these columns."""

    def __init__(self, text: str, columns: list[str]) -> None:
        import formulaic

        self.text = text
        with _blaming(text):
            context = {"__formulaic_variables_available__": columns}
            parsed: Any = formulaic.Formula(text, _context=context)
            sides = [getattr(parsed, side, None) for side in ("lhs", "rhs")]
            if not all(isinstance(side, formulaic.SimpleFormula) for side in sides):
                raise ValueError("write it as response ~ terms, such as 'low ~ age + C(race)'.")
            self.left, self.right = parsed.lhs, parsed.rhs
            if len(self.left) != 1 or len(self.left[0].factors) != 1:
                raise ValueError("it must have one response on the left of ~.")
            self.predictors = _variables(self.right, columns)
            self.variables = list(dict.fromkeys(_variables(self.left, columns) + self.predictors))
            self.code = _factors(self.right, "python")
            self.categorised = {expressions.categorised(code) for code in self.code}

    def response(self, frame: pd.DataFrame) -> tuple[pd.Series, str]:
        """The response's values and its name."""
        import formulaic

        name = self.left[0].factors[0].expr
        column = name if name in frame else expressions.categorised(name)
        if column is not None:
            return frame[column], column
        with _blaming(self.text):
            values = formulaic.model_matrix(self.left, frame, context={}, na_action="raise")
            if values.shape[1] != 1:
                raise ValueError("its response must be one column.")
        return pd.Series(np.asarray(values)[:, 0]), name


def _factors(side: Any, method: str) -> list[str]:
    return [f.expr for term in side for f in term.factors if f.eval_method.value == method]


def _variables(side: Any, columns: list[str]) -> list[str]:
    from formulaic.transforms import TRANSFORMS

    known = {*TRANSFORMS, "int", "float", "bool", "str"}
    names = _factors(side, "lookup")
    for code in _factors(side, "python"):
        names += [n for n in expressions.names_read(code) if n in columns or n not in known]
    for name in names:
        if name not in columns:
            raise ValueError(
                f"there is no column {name!r}; the columns are {listing(columns, 20)}."
                + suggestion(name, columns)
            )
        if columns.count(name) > 1:
            raise ValueError(f"more than one column is called {name!r}.")
    return list(dict.fromkeys(names))


def tidy(column: pd.Series, categorised: bool) -> pd.Series:
    """A complete column as floats, booleans or a categorical with no empty level."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.cat.remove_unused_categories()
    column = column.infer_objects()
    if column.dtype.kind == "b":
        return column.astype(bool)
    if column.dtype.kind in "iu" and categorised:
        return column.astype(np.int64)
    if column.dtype.kind in "iuf":
        # Powers of integers would overflow without a word.
        values = column.astype(np.float64)
        whole = categorised and (values % 1 == 0).all() and values.abs().max() < 2**53
        return values.astype(np.int64) if whole else values
    if column.dtype.kind != "O" and not categorised:
        raise ValueError(f"Column {column.name!r} is of type {column.dtype}; make it a number.")
    column = column.astype(str).astype("category")
    levels = column.cat.categories
    numeric = pd.to_numeric(levels.to_series(), errors="coerce").notna().to_numpy()
    if not categorised and numeric.mean() > 0.5:
        stray = f", among them {listing(levels[~numeric], 3)}" if not numeric.all() else ""
        raise ValueError(
            f"Column {column.name!r} holds numbers as text{stray}. Convert it to numbers, or write "
            f"C({column.name}) if it is a category."
        )
    return column


class Encoder:
    """Builds design rows as they were built for `frame`, which holds the fitted predictors.

    A formula that came from a file is not `trusted`: it runs only if it is plain arithmetic.
    """

    def __init__(self, text: str, columns: list[str], frame: pd.DataFrame, trusted: bool) -> None:
        self.text, self.columns, self.frame, self.trusted = text, columns, frame, trusted
        self._spec: Any = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Encoder, (self.text, self.columns, self.frame, self.trusted)

    def parse(self) -> Formula:
        return Formula(self.text, self.columns)

    def fit(self, formula: Formula) -> tuple[Floats, list[str]]:
        """The design matrix of `frame`, and its column names."""
        import formulaic

        for code in () if self.trusted else formula.code:
            if not expressions.is_arithmetic(code, formula.predictors):
                raise ValueError(
                    f"This fit came from a file, and its formula would run {code!r}, which is more "
                    "than arithmetic. Pass rows of the design matrix as an array, or fit it again."
                )
        self._check_width(formula)
        with _blaming(self.text):
            matrix = formulaic.model_matrix(
                formula.right, self.frame, context={}, na_action="ignore", output="numpy"
            )
            self._spec = matrix.model_spec
            return np.asarray(matrix, dtype=np.float64), list(self._spec.column_names)

    def _check_width(self, formula: Formula) -> None:
        """Refuse an identifier used as a category before its dummies are built."""
        dummies = {
            name: column.nunique() - 1
            for name, column in self.frame.items()
            if name in formula.categorised or column.dtype.kind == "O"
        }
        width = 0
        for term in formula.right:
            names = [
                expressions.categorised(f.expr) if f.expr in formula.code else f.expr
                for f in term.factors
            ]
            width += int(np.prod([max(1.0, dummies.get(name, 1)) for name in names]))
        try:
            check_shape(len(self.frame), width)
        except ValueError as error:
            levels = listing((f"{name} ({n + 1:,})" for name, n in dummies.items()), quote=False)
            raise ValueError(f"{error} Levels of categories: {levels or 'none'}.") from None
        require_memory(24 * width * len(self.frame), "The design matrix", "use fewer terms")

    def encode(self, data: pd.DataFrame, fitted: Floats) -> Floats:
        """The design matrix of new rows. `fitted` is that of `frame`."""
        if self._spec is None:
            self.fit(self.parse())
        # A few fitted rows go along, to expose a term such as I(x - x.mean()).
        probes = np.unique([0, len(fitted) // 2, len(fitted) - 1])
        columns = {name: self._conform(data, name) for name in map(str, self.frame)}
        new = pd.DataFrame(columns, index=pd.RangeIndex(len(data)))
        both = pd.concat([self.frame.iloc[probes], new], ignore_index=True)
        with _blaming(self.text):
            matrix = np.asarray(self._spec.get_model_matrix(both, context={}), dtype=np.float64)
            if not np.allclose(matrix[: len(probes)], fitted[probes], rtol=1e-9, atol=1e-12):
                raise ValueError(
                    "a term depends on the other rows, so it has no meaning for new ones. Use "
                    "center() or scale(), or compute the column beforehand."
                )
        return matrix[len(probes) :]

    def columns_of(self, variable: str) -> list[int]:
        """The columns of the design matrix that depend on a variable, once it has been built."""
        terms = self._spec.term_indices.items()
        return [
            i for term, own in terms if variable in _variables([term], self.columns) for i in own
        ]

    def _conform(self, data: pd.DataFrame, name: str) -> Any:
        """A column of new rows, typed as the fitted one."""
        if list(data.columns).count(name) != 1:
            raise ValueError(f"The new rows need one column {name!r}.{suggestion(name, data)}")
        column, like = data[name], self.frame[name]
        if (missing := is_missing(column)).any():
            raise ValueError(
                f"Column {name!r} is missing in row {plain(data.index[missing][0])!r}."
            )
        if like.dtype.kind == "f":
            if column.infer_objects().dtype.kind not in "biuf" and len(column):
                raise ValueError(f"Column {name!r} must hold numbers, as it did in the fit.")
            return column.to_numpy(dtype=np.float64)
        levels = pd.Index([False, True] if like.dtype.kind == "b" else like.unique())
        places = pd.Index(list(map(str, levels))).get_indexer(pd.Index(column.astype(str)))
        # As keys of a dict, 1, 1.0 and True are the same.
        by_value = {level: place for place, level in enumerate(levels)}
        places[places < 0] = [by_value.get(value, -1) for value in column[places < 0]]
        if (places < 0).any():
            raise ValueError(
                f"Column {name!r} holds {listing(column[places < 0].unique())}, which the fit "
                f"never saw; it knows {listing(levels)}."
            )
        return levels[places].array
