"""The checked data of a regression, from arrays or from a formula."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bayesideal_rs.arrays import Floats
from bayesideal_rs.design.columns import is_missing, need_once
from bayesideal_rs.design.formula import Encoder, Formula
from bayesideal_rs.design.matrix import check_scales, check_shape, check_values, read_matrix
from bayesideal_rs.design.response import Response, read_response
from bayesideal_rs.text import listing
from bayesideal_rs.votes.labels import as_pandas

_GAPS = "Rows dropped for missing values"


@dataclass(frozen=True)
class Design:
    """The complete rows of the input.

    Attributes:
        X: contiguous; it is the caller's own array where that needed no change.
        names: the name of each column of `X`.
        rows: the label of each row in the input.
        n_dropped: the rows left out for missing values.
        encoder: there if the design came from a formula.
        notes: what was decided in reading the table, and which columns cost it rows.
    """

    response: Response
    X: Floats
    names: list[str]
    rows: pd.Index
    n_dropped: int
    encoder: Encoder | None = None
    notes: Sequence[str] = ()

    def encode(self, data: Any) -> tuple[Floats, pd.Index]:
        """The design matrix of new rows, and their labels. A row with a gap is all NaN."""
        if isinstance(data, dict):
            data = pd.DataFrame(data, index=None if any(map(np.ndim, data.values())) else [0])
        if isinstance(data, pd.Series) and len(self.names) > 1:
            data = data.to_frame().T.infer_objects()
        if self.encoder is None or isinstance(data, np.ndarray | list):
            X, rows = self._arrange(data)
            whole = np.asarray(~np.isnan(X).any(axis=1))
        else:
            frame, names = _read_frame(data), list(self.encoder.frame.columns)
            for name in names:
                need_once(name, list(frame.columns), "Among the new rows, ")
            whole, rows = ~_gaps(frame, names)[0], frame.index
            X = np.full((len(frame), len(self.names)), np.nan)
            X[whole] = self.encoder.encode(frame.loc[whole, names], self.X)
        check_values(X[whole], self.names, rows[whole])
        return X, rows

    def _arrange(self, data: Any) -> tuple[Floats, pd.Index]:
        width = len(self.names)
        if hasattr(data, "columns"):
            data = _read_frame(data)
            absent = [name for name in self.names if name not in data]
            # Only a fit to an array, whose columns had no names, takes others by position.
            if absent and (absent != self.names or self.names != _default_names(width)):
                raise ValueError(f"The new rows lack the columns {listing(absent)}.")
            data = data if absent else data[self.names]
        X, _, rows = read_matrix(data)
        if np.ndim(data) == 1 and width > 1:
            X = X.T
        if X.shape[1] != width:
            raise ValueError(f"The new rows have {X.shape[1]} columns, and the fit has {width}.")
        return X, pd.RangeIndex(len(X)) if rows is None else rows


def read_design(y: Any, X: Any, event: object) -> Design:
    """From a response and a matrix, or from a formula and a frame."""
    design = _from_formula(y, X, event) if isinstance(y, str) else _from_arrays(y, X, event)
    with blaming_gaps(design.notes):
        check_shape(*design.X.shape)
    check_values(design.X, design.names, design.rows)
    check_scales(design.X, design.names)
    return design


@contextmanager
def blaming_gaps(notes: Sequence[str]) -> Iterator[None]:
    """Add to a refusal the note on rows dropped for missing values, which may be its cause."""
    try:
        yield
    except ValueError as error:
        gaps = [note for note in notes if note.startswith(_GAPS)]
        raise ValueError(" ".join([str(error), *gaps])) from error.__cause__


def _read_frame(data: Any) -> pd.DataFrame:
    frame = pd.DataFrame(data) if isinstance(data, dict) else as_pandas(data)
    if frame is None:
        raise ValueError(f"A formula needs a data frame, not {type(data).__name__}.")
    return frame.rename(columns=str)


def _gaps(frame: pd.DataFrame, names: list[str]) -> tuple[NDArray[np.bool_], list[str]]:
    """The rows with a missing value in any of these columns, and a note on them, if any."""
    own = {name: gaps for name in names if (gaps := is_missing(frame[name])).any()}
    missing = np.any([np.zeros(len(frame), dtype=bool), *own.values()], axis=0)
    counts = listing((f"{name} ({gaps.sum():,})" for name, gaps in own.items()), quote=False)
    return missing, [f"{_GAPS}: {missing.sum():,} of {len(frame):,}, in {counts}."] * bool(own)


def _table_notes(table: Any, used: Sequence[str]) -> list[str]:
    """The notes of `read_table`, less those on columns that the model does not use."""
    notes = table.attrs.get("notes", []) if isinstance(table, pd.DataFrame | pd.Series) else []
    openings = tuple(f"Column {name!r}" for name in used)
    notes = [note for note in notes if isinstance(note, str)] if isinstance(notes, list) else []
    return [n for n in notes if n.startswith(openings) or not n.startswith("Column ")]


def _from_formula(text: str, data: Any, event: object) -> Design:
    frame = _read_frame(data)
    formula = Formula(text, list(frame.columns))
    if formula.left is None:
        raise ValueError(f"Write the formula {text!r} as response ~ terms, as in 'low ~ age'.")
    missing, notes = _gaps(frame, formula.variables)
    complete = frame.loc[~missing, formula.variables]
    rows, complete = complete.index, complete.reset_index(drop=True)
    read = _table_notes(frame, formula.variables)
    with blaming_gaps(notes):
        check_shape(len(complete), len(formula.right))
        response = read_response(*formula.response(complete), event)
    try:
        predictors = formula.tidied(complete)
    except ValueError as error:
        own = [note for note in read if note.startswith(" ".join(str(error).split()[:2]))]
        raise ValueError(" ".join([str(error), *own])) from None
    predictors.attrs = {}
    encoder = Encoder(text, formula.variables, predictors, trusted=True)
    X, names = encoder.fit(formula)
    return Design(response, _contiguous(X), names, rows, int(missing.sum()), encoder, read + notes)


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
    name, names = (
        "y" if values.name is None else str(values.name),
        names or _default_names(matrix.shape[1]),
    )
    columns = {f"response {name}": values.reset_index(drop=True)}
    if np.isnan(matrix.min()):
        columns |= {
            names[k]: pd.Series(matrix[:, k]) for k in np.flatnonzero(np.isnan(matrix).any(axis=0))
        }
    missing, notes = _gaps(pd.DataFrame(columns), list(columns))
    if missing.any():
        values, matrix, rows = values[~missing], matrix[~missing], rows[~missing]
    with blaming_gaps(notes):
        check_shape(*matrix.shape)
        response = read_response(values, name, event)
    notes = _table_notes(X, [name, *names]) + notes
    return Design(response, _contiguous(matrix), names, rows, int(missing.sum()), None, notes)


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
