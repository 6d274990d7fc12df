"""The checked data of a regression, from arrays or from a formula."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from bayesideal_rs.arrays import Floats
from bayesideal_rs.design.formula import Encoder, Formula, read_frame, tidy
from bayesideal_rs.design.matrix import (
    check_scales,
    check_shape,
    check_values,
    read_matrix,
)
from bayesideal_rs.design.response import Response, is_missing, read_response
from bayesideal_rs.text import listing


@dataclass(frozen=True)
class Design:
    """The complete rows of the input.

    Attributes:
        X: contiguous; it is the caller's own array where that needed no change.
        names: the name of each column of `X`.
        rows: the label of each row in the input.
        n_dropped: the rows left out for missing values.
        encoder: there if the design came from a formula.
    """

    response: Response
    X: Floats
    names: list[str]
    rows: pd.Index
    n_dropped: int
    encoder: Encoder | None = None

    def encode(self, data: Any) -> tuple[Floats, pd.Index]:
        """The design matrix of new rows, and their labels."""
        if isinstance(data, dict):
            data = pd.DataFrame(data, index=None if any(map(np.ndim, data.values())) else [0])
        if isinstance(data, pd.Series) and len(self.names) > 1:
            data = data.to_frame().T.infer_objects()
        if self.encoder is not None and not isinstance(data, np.ndarray | list):
            frame = read_frame(data)
            X, rows = self.encoder.encode(frame, self.X), frame.index
        else:
            X, rows = self._arrange(data)
        check_values(X, self.names, rows)
        return X, rows

    def _arrange(self, data: Any) -> tuple[Floats, pd.Index]:
        width = len(self.names)
        if hasattr(data, "columns") and self.names != _default_names(width):
            data = read_frame(data).rename(columns=str)
            if absent := [name for name in self.names if name not in data]:
                raise ValueError(f"The new rows lack the columns {listing(absent)}.")
            data = data[self.names]
        X, _, rows = read_matrix(data)
        if np.ndim(data) == 1 and width > 1:
            X = X.T
        if X.shape[1] != width:
            raise ValueError(f"The new rows have {X.shape[1]} columns, and the fit has {width}.")
        return X, pd.RangeIndex(len(X)) if rows is None else rows


def read_design(y: Any, X: Any, event: object) -> Design:
    """From a response and a matrix, or from a formula and a frame."""
    design = _from_formula(y, X, event) if isinstance(y, str) else _from_arrays(y, X, event)
    check_shape(*design.X.shape)
    check_values(design.X, design.names, design.rows)
    check_scales(design.X, design.names)
    return design


def _from_formula(text: str, data: Any, event: object) -> Design:
    frame = read_frame(data).rename(columns=str)
    formula = Formula(text, list(frame.columns))
    missing = np.any([is_missing(frame[name]) for name in formula.variables], axis=0)
    complete = frame.loc[~np.broadcast_to(missing, len(frame)), formula.variables]
    if len(frame) and (empty := [n for n in formula.variables if is_missing(frame[n]).all()]):
        raise ValueError(f"There is nothing to fit: every value of {listing(empty)} is missing.")
    check_shape(len(complete), len(formula.right))
    rows, complete = complete.index, complete.reset_index(drop=True)
    response = read_response(*formula.response(complete), event)
    columns = {n: tidy(complete[n], n in formula.categorised) for n in formula.predictors}
    encoder = Encoder(text, formula.variables, pd.DataFrame(columns, complete.index), trusted=True)
    X, names = encoder.fit(formula)
    return Design(response, _contiguous(X), names, rows, len(frame) - len(rows), encoder)


def _from_arrays(y: Any, X: Any, event: object) -> Design:
    if X is None:
        raise ValueError("Pass a response and a matrix, or a formula and a data frame.")
    matrix, names, labels = read_matrix(X)
    values = _as_series(y)
    if len(values) != len(matrix):
        raise ValueError(f"y has {len(values):,} values, but X has {len(matrix):,} rows.")
    labelled = isinstance(y, pd.Series | pd.DataFrame)
    if labelled and isinstance(X, pd.Series | pd.DataFrame) and not X.index.equals(values.index):
        raise ValueError("y and X have different row labels; align them, or pass arrays.")
    rows = values.index if labelled or labels is None else labels
    check_shape(*matrix.shape)
    missing = is_missing(values)
    if np.isnan(matrix.min()):
        missing = missing | np.isnan(matrix).any(axis=1)
    if missing.any():
        values, matrix, rows = values[~missing], matrix[~missing], rows[~missing]
        check_shape(*matrix.shape)
    response = read_response(values, "y" if values.name is None else str(values.name), event)
    names = names or _default_names(matrix.shape[1])
    return Design(response, _contiguous(matrix), names, rows, int(missing.sum()))


def _as_series(y: Any) -> pd.Series:
    if not isinstance(y, pd.Series | pd.DataFrame) and hasattr(y, "to_pandas"):
        y = y.to_pandas()
    if isinstance(y, np.ma.MaskedArray):
        y = np.where(np.ma.getmaskarray(y), np.array(None), y.data)
    shape = np.shape(y)
    if len(shape) == 2 and shape[1] == 1:
        y = y.iloc[:, 0] if isinstance(y, pd.DataFrame) else np.asarray(y)[:, 0]
    elif len(shape) != 1:
        raise ValueError(f"y must be a formula or one column of outcomes, not of shape {shape}.")
    return y if isinstance(y, pd.Series) else pd.Series(y)


def _default_names(width: int) -> list[str]:
    return [f"x{column}" for column in range(width)]


def _contiguous(X: Floats) -> Floats:
    return X if X.flags.forc and X.flags.aligned else X.copy()
