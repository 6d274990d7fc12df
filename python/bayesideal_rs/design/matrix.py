"""Checks of a design matrix, whether it was given or built from a formula."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from bayesideal_rs.arrays import Floats
from bayesideal_rs.design.reals import real_array
from bayesideal_rs.text import listing, plain
from bayesideal_rs.votes.labels import as_pandas

MAX_COLUMNS = 20_000
# The sampler factors a square matrix with this side: the lesser of the rows and the columns.
MAX_RANK = 2_000
# Squares of values within this range, and their sums, neither overflow nor vanish.
_LARGEST = 1e60


def read_matrix(X: Any) -> tuple[Floats, list[str] | None, pd.Index | None]:
    """A matrix from an array or a frame, with the labels of its columns and rows if it has any."""
    frame = as_pandas(X.to_frame() if hasattr(X, "to_frame") else X)
    if frame is None:
        matrix = real_array(X, "X")
        if matrix.ndim not in (1, 2):
            raise ValueError(f"X must be a matrix of rows × columns, not of shape {matrix.shape}.")
        return matrix[:, None] if matrix.ndim == 1 else matrix, None, None
    names = [str(name) for name in frame.columns]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise ValueError(f"X has more than one column called {listing(repeated)}.")
    kinds = zip(names, frame.infer_objects().dtypes, strict=True)
    if text := [name for name, dtype in kinds if dtype.kind not in "biuf"]:
        raise ValueError(
            f"X must hold numbers, and {listing(text)} does not; a formula codes categories."
        )
    return frame.to_numpy(dtype=np.float64, na_value=np.nan), names, frame.index


def check_shape(rows: int, columns: int) -> None:
    if rows == 0 or columns == 0:
        raise ValueError(
            f"There is nothing to fit: {rows:,} rows without missing values, and {columns} columns."
        )
    if columns > MAX_COLUMNS or min(rows, columns) > MAX_RANK:
        raise ValueError(
            f"The design has {rows:,} rows and {columns:,} columns. The limit is {MAX_RANK:,} "
            f"columns, or {MAX_COLUMNS:,} with at most {MAX_RANK:,} rows."
        )


def check_values(X: Floats, names: Sequence[str], rows: pd.Index) -> None:
    """Refuse, by column and row, a value that is not finite or is absurdly large."""
    if not X.size or -_LARGEST <= X.min() <= X.max() <= _LARGEST:
        return
    row, column = map(int, np.argwhere(~(np.abs(X) <= _LARGEST))[0])
    raise ValueError(
        f"Column {names[column]!r} is {X[row, column]} in row {plain(rows[row])!r}; values must be "
        f"finite, and at most {_LARGEST:g} in size."
    )


def check_scales(X: Floats, names: Sequence[str]) -> None:
    """Refuse a column that is not zero, but so small that its square would pass for zero."""
    for column in np.flatnonzero(np.einsum("ij,ij->j", X, X) < _LARGEST**-2).tolist():
        if X[:, column].any():
            raise ValueError(f"Column {names[column]!r} is below {1 / _LARGEST:g}; rescale it.")
