"""The checked data of a regression, from arrays or from a formula."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bayesideal_rs.arrays import Floats
from bayesideal_rs.design.columns import is_missing, need_once
from bayesideal_rs.design.counts import read_per_row
from bayesideal_rs.design.formula import Encoder, Formula
from bayesideal_rs.design.matrix import check_scales, check_shape, check_values, read_matrix
from bayesideal_rs.design.response import Reading, Response, read_like, read_response
from bayesideal_rs.text import listing
from bayesideal_rs.votes.labels import as_pandas

_PER_ROW = ("weights", "trials", "offset")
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
        offset: what each row adds to x'β.
        sources: the column that held each of "weights", "trials" and "offset", if one did.
    """

    response: Response
    X: Floats
    names: list[str]
    rows: pd.Index
    n_dropped: int
    encoder: Encoder | None = None
    notes: Sequence[str] = ()
    offset: Floats | None = None
    sources: Mapping[str, str] = field(default_factory=dict)

    def encode(self, data: Any) -> tuple[Floats, pd.Index]:
        """The design matrix of new rows, and their labels. A row with a gap is all NaN."""
        data = self._as_rows(data)
        if self.encoder is None or isinstance(data, np.ndarray | list):
            X, rows = self._arrange(data)
            whole = np.asarray(~np.isnan(X).any(axis=1))
        else:
            frame, names = _read_frame(data), list(self.encoder.frame.columns)
            for name in names:
                need_once(name, list(frame.columns), "Among the new rows, ")
            whole, rows = ~_gaps({name: frame[name] for name in names}, len(frame))[0], frame.index
            X = np.full((len(frame), len(self.names)), np.nan)
            X[whole] = self.encoder.encode(frame.loc[whole, names], self.X)
        check_values(X[whole], self.names, rows[whole])
        return X, rows

    def _as_rows(self, data: Any) -> Any:
        """One row may come as a dict of single values, or as a Series."""
        if isinstance(data, dict):
            return pd.DataFrame(data, index=None if any(map(np.ndim, data.values())) else [0])
        if isinstance(data, pd.Series) and len(self.names) > 1:
            return data.to_frame().T.infer_objects()
        return data

    def offset_of(self, data: Any, offset: Any, rows: pd.Index) -> Floats | None:
        """That of new rows: as given, or else from the column that had the fitted one."""
        return self._per_row(data, {"offset": offset}, rows).get("offset")

    def observed(self, data: Any, y: Any, given: Mapping[str, Any]) -> "Design":
        """New rows with their outcomes, which are `y` or else in `data`. Those with gaps go."""
        X, rows = self.encode(data)
        if unknown := given.keys() - set(_PER_ROW):
            raise ValueError(f"New rows may have {listing(_PER_ROW)}, but not {listing(unknown)}.")
        per_row = self._per_row(data, dict.fromkeys(_PER_ROW) | dict(given), rows)
        if y is None and (self.encoder is None or isinstance(data, np.ndarray | list)):
            raise ValueError("Pass the outcomes of these rows as y=.")
        values = (
            self.encoder.response(_read_frame(self._as_rows(data)))
            if self.encoder and y is None
            else y
        )
        values = _as_series(values)
        if len(values) != len(X):
            raise ValueError(f"y has {len(values):,} values, but there are {len(X):,} rows.")
        missing = is_missing(values) | np.isnan(np.column_stack([X, *per_row.values()])).any(axis=1)
        kept, per_row = _counted(missing, per_row)
        if not kept.any():
            raise ValueError("There are no new rows without missing values.")
        response = read_like(self.response, values[kept], per_row)
        gone, offset = int(missing.sum()), per_row.get("offset")
        return replace(
            self, response=response, X=X[kept], rows=rows[kept], n_dropped=gone, offset=offset
        )

    def _per_row(self, data: Any, given: Mapping[str, Any], rows: pd.Index) -> dict[str, Floats]:
        data = self._as_rows(data)
        frame = _read_frame(data) if hasattr(data, "columns") else None
        fitted = {"offset": self.offset, "trials": self.response.trials}
        found = dict(given)
        for role, values in given.items():
            if values is None and frame is not None and self.sources.get(role) in frame:
                found[role] = self.sources[role]
            elif values is None and fitted.get(role) is not None:
                column = f", or a column {self.sources[role]!r}" if role in self.sources else ""
                raise ValueError(f"The fit has {role}=, so new rows need {role}= too{column}.")
        return read_per_row(found, frame, rows)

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


def read_design(y: Any, X: Any, reading: Reading) -> Design:
    """From a response and a matrix, or from a formula and a frame."""
    design = (_from_formula if isinstance(y, str) else _from_arrays)(y, X, reading)
    with blaming_gaps(design.notes):
        check_shape(len(design.X), design.X.shape[1] or design.response.cutpoints)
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


def _gaps(columns: Mapping[str, pd.Series], count: int) -> tuple[NDArray[np.bool_], list[str]]:
    """The rows with a missing value in any of these columns, and a note on them, if any."""
    own = {name: gaps for name, column in columns.items() if (gaps := is_missing(column)).any()}
    missing = np.any([np.zeros(count, dtype=bool), *own.values()], axis=0)
    counts = listing((f"{name} ({gaps.sum():,})" for name, gaps in own.items()), quote=False)
    return missing, [f"{_GAPS}: {missing.sum():,} of {count:,}, in {counts}."] * bool(own)


def _counted(
    missing: NDArray[np.bool_], per_row: Mapping[str, Floats]
) -> tuple[NDArray[np.bool_], dict[str, Floats]]:
    """The rows that are complete and stand for at least one observation, and their `per_row`."""
    counts = (values > 0 for role, values in per_row.items() if role != "offset")
    kept = np.all([~missing, *counts], axis=0)
    return kept, {role: values[kept] for role, values in per_row.items()}


def _table_notes(table: Any, used: Sequence[str]) -> list[str]:
    """The notes of `read_table`, less those on columns that the model does not use."""
    notes = table.attrs.get("notes", []) if isinstance(table, pd.DataFrame | pd.Series) else []
    openings = tuple(f"Column {name!r}" for name in used)
    notes = [note for note in notes if isinstance(note, str)] if isinstance(notes, list) else []
    return [n for n in notes if n.startswith(openings) or not n.startswith("Column ")]


def _from_formula(text: str, data: Any, reading: Reading) -> Design:
    frame = _read_frame(data)
    per_row = read_per_row(reading.per_row, frame, frame.index)
    sources = {role: name for role, name in reading.per_row.items() if isinstance(name, str)}
    # A dot stands for every other column, but not for these.
    formula = Formula(text, list(frame.columns), reserved=sources.values())
    if formula.left is None:
        raise ValueError(f"Write the formula {text!r} as response ~ terms, as in 'low ~ age'.")
    extra = {sources.get(role, f"{role}="): values for role, values in per_row.items()}
    used = frame[formula.variables].assign(**extra)
    missing, notes = _gaps({name: used[name] for name in [*formula.variables, *extra]}, len(frame))
    kept, per_row = _counted(missing, per_row)
    complete = frame.loc[kept, formula.variables]
    rows, complete = complete.index, complete.reset_index(drop=True)
    read = _table_notes(frame, formula.variables)
    with blaming_gaps(notes):
        check_shape(len(complete), len(formula.right))
        response = read_response(*formula.response(complete), reading, per_row)
    try:
        predictors = formula.tidied(complete)
    except ValueError as error:
        own = [note for note in read if note.startswith(" ".join(str(error).split()[:2]))]
        raise ValueError(" ".join([str(error), *own])) from None
    predictors.attrs = {}
    encoder = Encoder(text, formula.variables, predictors, True, not response.cutpoints)
    X, names = encoder.fit(formula)
    fields = response, _contiguous(X), names, rows, int(missing.sum()), encoder, read + notes
    return Design(*fields, per_row.get("offset"), sources)


def _from_arrays(y: Any, X: Any, reading: Reading) -> Design:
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
    per_row = read_per_row(reading.per_row, None, rows)
    columns |= {f"{role}=": pd.Series(own) for role, own in per_row.items()}
    missing, notes = _gaps(columns, len(matrix))
    kept, per_row = _counted(missing, per_row)
    if not kept.all():
        values, matrix, rows = values[kept], matrix[kept], rows[kept]
    with blaming_gaps(notes):
        check_shape(*matrix.shape)
        response = read_response(values, name, reading, per_row)
    notes = _table_notes(X, [name, *names]) + notes
    fields = response, _contiguous(matrix), names, rows, int(missing.sum()), None, notes
    return Design(*fields, per_row.get("offset"))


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
