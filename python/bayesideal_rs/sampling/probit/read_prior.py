"""From `prior_mean` and `prior_precision`, in any of their forms, to a checked prior."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from bayesideal_rs.arrays import Floats
from bayesideal_rs.design.matrix import MAX_RANK
from bayesideal_rs.design.reals import real_array
from bayesideal_rs.sampling.probit.prior import Prior
from bayesideal_rs.sampling.probit.waiting import interruptibly
from bayesideal_rs.text import listing

_LARGEST = 1e120


def read_prior(mean: Any, precision: Any, names: list[str]) -> Prior:
    """Each of `mean` and `precision` is a number, a vector or a mapping by name; `precision` may
    also be a matrix."""
    means, matrix = (
        _numbers(mean, "prior_mean", names),
        _numbers(precision, "prior_precision", names),
    )
    p = len(names)
    if means.size not in (1, p) or means.squeeze().ndim > 1:
        raise ValueError(_wrong_shape("prior_mean", means, names))
    if matrix.shape not in ((), (1,), (1, 1), (p,), (p, p)):
        raise ValueError(_wrong_shape("prior_precision", matrix, names))
    diagonal = np.broadcast_to(np.diagonal(matrix) if matrix.ndim == 2 else matrix, p).copy()
    if (wrong := (diagonal < 0) | ((diagonal > 0) & (diagonal < 1 / _LARGEST))).any():
        raise ValueError(
            f"prior_precision must be positive semi-definite, with zeros or values of at least "
            f"{1 / _LARGEST:g} on its diagonal, but it is {diagonal[wrong][0]:g} for "
            f"{names[wrong.argmax()]!r}."
        )
    centre = np.broadcast_to(means.ravel(), p).copy()
    ignored = (centre != 0) & (diagonal == 0)
    if ignored.all() or (means.size > 1 and ignored.any()):
        raise ValueError(
            f"prior_mean would be ignored for {listing(np.array(names)[ignored])}, where "
            "prior_precision is 0, which means a flat prior. Give a precision, 1/sd², as well."
        )
    scale = np.sqrt(np.where(diagonal > 0, diagonal, 1.0))
    if matrix.ndim < 2 or np.count_nonzero(matrix) == np.count_nonzero(np.diagonal(matrix)):
        return Prior(centre, diagonal, scale, None, (diagonal > 0).astype(np.float64))
    return Prior(centre, matrix.copy(), scale, *_decompose(matrix, scale, names))


def _numbers(value: Any, what: str, names: list[str]) -> Floats:
    if isinstance(value, Mapping):
        value = pd.Series(value)
    if isinstance(value, pd.Series | pd.DataFrame):
        for axis, labels in enumerate(value.axes):
            if isinstance(labels, pd.RangeIndex):
                continue
            if sorted(map(str, labels)) != sorted(names):
                raise ValueError(
                    f"{what} is labelled {listing(labels)}, "
                    f"but the coefficients are {listing(names)}."
                )
            places = labels.map(str).get_indexer(pd.Index(names))
            value = value.iloc[places] if axis == 0 else value.T.iloc[places].T
    array = real_array(value, what)
    if not (np.abs(array) <= _LARGEST).all():
        raise ValueError(f"{what} must hold finite numbers, at most {_LARGEST:g} in size.")
    return array


def _wrong_shape(what: str, array: Floats, names: list[str]) -> str:
    return f"{what} has shape {array.shape}, but there are {len(names)} columns: {listing(names)}."


def _decompose(matrix: Floats, scale: Floats, names: list[str]) -> tuple[Floats, Floats]:
    """The `axes` and `roots` of a full matrix."""
    if len(matrix) > MAX_RANK:
        raise ValueError(f"Past {MAX_RANK:,} columns, prior_precision must be diagonal.")
    unit = matrix / scale / scale[:, None]
    # The inverse of a covariance matrix is symmetric only to within its rounding.
    if (skew := np.abs(unit - unit.T)).max() > 1e-7:
        i, j = divmod(int(skew.argmax()), len(matrix))
        raise ValueError(
            f"prior_precision must be symmetric, but for {names[i]!r} and {names[j]!r} it holds "
            f"{matrix[i, j]:.10g} and {matrix[j, i]:.10g}."
        )
    held = np.diagonal(matrix) > 0
    block = np.ix_(held, held)
    values, axes = np.zeros(len(matrix)), np.eye(len(matrix))
    values[held], axes[block] = interruptibly(np.linalg.eigh, (unit + unit.T)[block] / 2)
    rounding = 4 * len(matrix) * np.finfo(np.float64).eps * values.max()
    if values.min() < -1000 * rounding or matrix[~held].any():
        raise ValueError("prior_precision must be positive semi-definite, and it is not.")
    return axes, np.sqrt(np.where(values > rounding, values, 0.0))
