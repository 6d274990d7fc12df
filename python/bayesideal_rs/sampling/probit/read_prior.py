"""From the arguments of `probit`, in any of their forms, to a checked normal prior."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from bayesideal_rs.arrays import Floats
from bayesideal_rs.checks import number
from bayesideal_rs.design.design import Design
from bayesideal_rs.design.matrix import MAX_RANK
from bayesideal_rs.design.reals import real_array
from bayesideal_rs.priors import SpikeSlab, Weak
from bayesideal_rs.sampling.probit.prior import Prior
from bayesideal_rs.sampling.probit.scaling import Scaling, mean_offset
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
    if ignored.any() and (ignored.all() or means.size > 1):
        raise ValueError(
            f"prior_mean would be ignored for {listing(np.array(names)[ignored])}, where "
            "prior_precision is 0, which means a flat prior. Give prior_sd as well."
        )
    scale = np.sqrt(np.where(diagonal > 0, diagonal, 1.0))
    if matrix.ndim < 2 or np.count_nonzero(matrix) == np.count_nonzero(np.diagonal(matrix)):
        return Prior(centre, diagonal, scale, None, (diagonal > 0).astype(np.float64))
    return Prior(centre, matrix.copy(), scale, *_decompose(matrix, scale, names))


def _numbers(value: Any, what: str, names: list[str], finite: bool = True) -> Floats:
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
    if finite and not (np.abs(array) <= _LARGEST).all():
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


def choose_prior(
    design: Design, named: object, mean: Any, precision: Any, sd: Any, cutpoint_sd: float | None
) -> Prior:
    """The prior that the arguments of `probit` ask for. Those that were not given are None."""
    given = {"prior": named, "prior_precision": precision, "prior_sd": sd}
    if len(both := [name for name, value in given.items() if value is not None]) > 1:
        raise ValueError(f"Give {both[0]} or {both[1]}, but not both.")
    if named is not None:
        if mean is not None:
            raise ValueError("prior_mean goes with prior_sd or prior_precision, not with prior.")
        prior = _weak(design, _as_weak(named))
    else:
        precision = _precision_of(sd, design.names) if sd is not None else precision
        mean, precision = (0.0 if value is None else value for value in (mean, precision))
        prior = read_prior(mean, precision, design.names)
    if not design.response.cutpoints:
        if cutpoint_sd is not None:
            raise ValueError("cutpoint_sd goes with ordered=True.")
        return prior
    if cutpoint_sd is not None:
        cutpoint_sd = number("cutpoint_sd", cutpoint_sd, 1e-3, 1e6)
    elif named is not None:
        cutpoint_sd = _as_weak(named).intercept_sd
    elif np.any(precision):
        cutpoint_sd = Weak().intercept_sd
    return replace(prior, cutpoint_mean=mean_offset(design), cutpoint_sd=cutpoint_sd)


def _as_weak(named: object) -> Weak:
    if isinstance(named, Weak):
        return named
    if isinstance(named, str) and named == "weak":
        return Weak()
    advice = "; a SpikeSlab goes in select=" * isinstance(named, SpikeSlab)
    raise ValueError(f'prior must be "weak" or a Weak(), not {named!r}{advice}.')


def _weak(design: Design, weak: Weak) -> Prior:
    scaling = Scaling.of(design)
    mean, roots = np.zeros(len(design.names)), scaling.scale / weak.sd
    if (at := scaling.intercept) is not None:
        mean[at] -= mean_offset(design) / design.X[0, at]
        roots[at] = scaling.scale[at] / weak.intercept_sd
    return Prior(mean, roots**2, roots, None, np.ones(len(roots)), is_centred=True)


def _precision_of(sd: Any, names: list[str]) -> Floats:
    sds = _numbers(sd, "prior_sd", names, finite=False)
    if sds.shape not in ((), (1,), (len(names),)):
        raise ValueError(_wrong_shape("prior_sd", sds, names))
    if not (((sds >= 1e-50) & (sds <= 1e50)) | (sds == np.inf)).all():
        raise ValueError("prior_sd must be from 1e-50 to 1e50, or inf for a flat prior.")
    return sds**-2.0
