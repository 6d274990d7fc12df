"""Whether a posterior exists under a prior that is flat in some directions.

It does unless, along one of them, no row's likelihood ever falls (Chen and Shao 2001): because the
columns are collinear, or because they separate the outcomes.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from bayesideal_rs.arrays import Floats
from bayesideal_rs.design.design import Design, blaming_gaps
from bayesideal_rs.sampling.probit.prior import Prior
from bayesideal_rs.sampling.probit.waiting import interruptibly
from bayesideal_rs.text import listing

_ADVICE = 'Give a proper prior, such as prior="weak"'
_BLOCK = 2**19
# Columns this close to dependent, once scaled to unit length, are dependent but for rounding.
_SINGULAR = 1e-12
_FIRST_SUSPECTS = 12
# The search for the few columns that are to blame stops at either limit, and then names more.
_MAX_PROGRAMS = 40
_BLAME_WORK = 10**9


def require_posterior(design: Design, prior: Prior, suspect: Floats | None = None) -> None:
    """Raise a ValueError that names the columns at fault if there is no posterior.

    `suspect` is a β that may separate the outcomes, which would save looking for one.
    """
    if not prior.is_proper:
        with blaming_gaps(design.notes):
            _refuse_flat_directions(design, prior, suspect)


def _refuse_flat_directions(design: Design, prior: Prior, suspect: Floats | None) -> None:
    flat = np.flatnonzero(prior.roots == 0)
    if len(flat) > len(design.X):
        raise ValueError(
            f"No posterior exists: the prior is flat for {len(flat):,} coefficients, and there are "
            f"only {len(design.X):,} rows. {_ADVICE}."
        )
    rows = _flat_rows(design, prior, flat)

    def names(axes: NDArray[Any]) -> str:
        used = flat[axes]
        if prior.axes is not None:
            used = np.flatnonzero((np.abs(prior.axes[:, used]) > 1e-8).any(axis=1))
        return listing(design.names[column] for column in used)

    if (dependent := _dependent(rows)).any():
        raise ValueError(
            f"No posterior exists: the columns {names(dependent)} are collinear (duplicated, all "
            f"zero, or a combination of each other), and the prior on them is flat. {_ADVICE}, or "
            "drop a column."
        )
    likely, separated = np.arange(len(flat)), False
    if suspect is not None and prior.axes is None and np.isfinite(suspect).all():
        effects = np.abs(suspect) * np.maximum(design.X.max(axis=0), -design.X.min(axis=0))
        likely = np.argsort(effects[flat])
        margins = np.where(design.response.y, 1, -1) * (design.X[:, flat] @ suspect[flat])
        separated = margins.min() > 1e-12 * effects.sum()
    if (blamed := _separating(rows, likely, separated)) is None:
        return
    response = design.response
    cause = (
        f"the outcomes are separated by {names(blamed)}: some combination of these columns "
        "predicts them without error, in every row in which it is not zero"
    )
    if response.y.all() or not response.y.any():
        cause = (
            f"the response takes one value only ({'every' if response.y[0] else 'no'} row has "
            f"{response.name} = {response.event}), which {names(blamed)} separates perfectly"
        )
    raise ValueError(f"No posterior exists under a flat prior: {cause}. {_ADVICE}.")


def _flat_rows(design: Design, prior: Prior, flat: NDArray[Any]) -> Floats:
    """Each row's rate of change along each flat axis, signed so that up is good.

    Neither rank nor separation depends on the scale of a row or a column, so both are evened out,
    and one wild value cannot hide the others.
    """
    if prior.axes is None:
        rows = design.X[:, flat]
    else:
        directions = prior.axes[:, flat] / prior.scale[:, None]
        directions[np.abs(prior.axes[:, flat]) < 1e-13] = 0
        rows = design.X @ directions
        rows[np.abs(rows) < 1e-11 * (np.abs(design.X) @ np.abs(directions))] = 0
    for column in rows.T:
        if len(sizes := np.abs(column[column != 0])):
            column /= np.quantile(sizes, 0.75, method="lower")
    lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows))
    rows *= (np.where(design.response.y, 1, -1) / np.where(lengths > 0, lengths, 1))[:, None]
    return rows


def _singular(rows: Floats) -> tuple[Floats, Floats, Floats]:
    """The columns' lengths; and singular values and right vectors, were those lengths all 1."""
    step = max(_BLOCK // rows.shape[1], rows.shape[1])
    triangle = rows[:0]
    for first in range(0, len(rows), step):
        stacked = np.vstack([triangle, rows[first : first + step]])
        triangle = np.asarray(interruptibly(np.linalg.qr, stacked, mode="r"))
    lengths = np.linalg.norm(triangle, axis=0)
    lengths[lengths == 0] = 1
    _, values, vectors = interruptibly(np.linalg.svd, triangle / lengths)
    return lengths, values, vectors


def _dependent(rows: Floats) -> NDArray[np.bool_]:
    _, values, vectors = _singular(rows)
    shares: Floats = np.linalg.norm(vectors[values < _SINGULAR], axis=0)
    return shares > 1e-6


def _separating(rows: Floats, likely: NDArray[Any], separated: bool) -> NDArray[Any] | None:
    """A small set of columns that separates the outcomes, if any does.

    `likely` orders the columns from least to most suspect. `separated` says that the whole of them
    is known to separate.
    """
    alone = (rows.min(axis=0) >= 0) | (rows.max(axis=0) <= 0)
    if alone.any():
        return np.flatnonzero(alone)
    blamed = likely[-_FIRST_SUSPECTS:]
    if len(blamed) == len(likely) or not _separates(rows[:, blamed]):
        blamed = likely
        if not separated and not _separates(rows):
            return None
    count, tried = len(blamed) // 2, 0
    for _ in range(min(_MAX_PROGRAMS, _BLAME_WORK // (len(blamed) ** 2 * (len(rows) + 5000)))):
        if tried >= len(blamed):
            break
        rest = np.delete(blamed, slice(tried, tried + count))
        if len(rest) > 1 and _separates(rows[:, rest]):
            blamed = rest
        elif count > 1:
            count //= 2
        else:
            tried += 1
    return np.sort(blamed)


def _separates(rows: Floats) -> bool:
    """Whether some d has rows · d ≥ 0 and not all 0.

    This maximises Σ rows · d over a box, where the columns are orthonormal. The constraints form a
    cone, so the solution is 0 or lies on the box. Rows join the program once they are violated.
    """
    from scipy.optimize import linprog

    lengths, values, vectors = _singular(rows)
    basis = vectors.T / values / lengths[:, None] * np.sqrt(len(rows) / len(values))
    # Rows that lie exactly on the separating plane miss it by their rounding.
    slack = max(1e-8, 1e-15 / values.min())
    batch = max(200, 2 * len(values))
    active = np.arange(0, len(rows), max(1, len(rows) // batch))
    gain = rows.mean(axis=0) @ basis
    while gain.any():
        solved = interruptibly(
            linprog,
            -gain / np.abs(gain).max(),
            A_ub=-rows[active] @ basis,
            b_ub=np.full(len(active), slack),
            bounds=(-1, 1),
            options={"primal_feasibility_tolerance": 1e-9},
        )
        if solved.x is None:
            raise ValueError(f"Cannot tell whether a posterior exists. {_ADVICE}.")
        if np.abs(solved.x).max() < 0.5:
            break
        margins = rows @ (basis @ solved.x)
        margins[active] = 0
        violated = np.flatnonzero(margins < -2 * slack)
        if not len(violated):
            return True
        active = np.append(active, violated[np.argsort(margins[violated])[:batch]])
    return False
