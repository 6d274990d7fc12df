"""Whether a prior has overruled the data. The tests are rough, but decide only whether to warn.

Under a normal prior, the likelihood is expanded to second order about the posterior mean.
"""

from typing import Any

import numpy as np

from bayesideal_rs.arrays import Floats, blocks, spaced
from bayesideal_rs.design.design import Design
from bayesideal_rs.priors import SpikeSlab
from bayesideal_rs.sampling.probit.prior import Prior
from bayesideal_rs.sampling.probit.scaling import Scaling
from bayesideal_rs.spec import Draws
from bayesideal_rs.text import listing

_DRAWS = 1000
# A prior that pulls by less than this many posterior sds is not looked into.
_SLIGHT = 0.25
# Stands in for a flat prior, on centred and scaled columns.
_RIDGE = 25.0**-2
# The intercept's prior is blamed for a coefficient's sd if it is under this share of what it was.
_NARROWED = 0.7
# But not where the data leave the effect of one sd of a column as uncertain as this.
_VAGUE = 1.0


class PriorWarning(UserWarning):
    """The prior of a fit has overruled its data."""


def conflicts(design: Design, prior: Prior, draws: Draws) -> list[str]:
    """A sentence, if the answer is the prior's where the data have one of their own."""
    n, p = design.X.shape
    # With more columns than rows, the data have no estimate of their own.
    if p > n or not (prior.roots.any() or prior.cutpoint_sd):
        return []
    cutpoints = draws.get("cutpoints", draws["beta"][..., :0])
    beta, cutpoints = (
        values.reshape(values.shape[0] * values.shape[1], -1 if values.size else 0)
        for values in (draws["beta"], cutpoints)
    )
    chosen, scaling = spaced(len(beta), _DRAWS), Scaling.of(design)
    beta, cutpoints = beta[chosen], cutpoints[chosen]
    mean, sd = np.hstack([beta, cutpoints]).mean(axis=0), np.hstack([beta, cutpoints]).std(axis=0)
    if not _may_matter(design, prior, scaling, beta, cutpoints):
        return []
    slope, information = _expansion(design, scaling, mean)
    # Each row is the parameters' change for a unit step in one coordinate of the expansion.
    to_own = np.diag(np.append(1 / scaling.scale, np.ones(len(mean) - p)))
    scaling.recentre(design, to_own[:, :p], to_own[:, p:], -1)
    information += _RIDGE * np.eye(len(mean))
    names = np.array([*design.names, *design.response.cutpoint_names])
    spread = np.linalg.solve(information, to_own)
    gap, own_sd = np.abs(slope @ spread), np.sqrt((to_own * spread).sum(axis=0))
    bound = _bound_by_intercept(prior, scaling, mean, sd, to_own, information)
    if (bound := bound & (own_sd < _VAGUE * np.diagonal(to_own))).any():
        return [
            f"The prior overrules the data on {listing(names[bound])}. It is in the units of the "
            "columns, so it also holds the intercept, which is far from its mean unless they are "
            'centred. Use prior="weak", which centres and scales them.'
        ]
    by_chance = np.sqrt(2 * np.log(10 * len(mean)))
    if not (overruled := (gap > 2 * sd) & (gap > by_chance * own_sd)).any():
        return []
    advice = (
        "Widen it" if prior.is_centred else 'It is in the units of the columns: try prior="weak"'
    )
    return [
        f"The prior overrules the data on {listing(names[overruled])}: the estimate is far from "
        f"the data's own. {advice}, unless that is meant."
    ]


def unreached_models(design: Design, prior: SpikeSlab, draws: Draws) -> list[str]:
    """A sentence, if models with more columns than rows may hold a share that the chains missed.

    Together those predict about as well as the intercept alone, less n²/10p in the log. Unless the
    small models do clearly better, the prior decides between the two, and chains seldom cross.
    """
    from scipy.special import betainc, log_ndtr, xlogy

    n, p = len(design.X), len(design.names) - len(prior.always)
    if p <= n or (draws["size"].max(axis=1) > n).all():
        return []
    share = betainc(prior.spike_a, prior.spike_b, 1 - n / p)
    cells, beta = design.response.cells, draws["beta"].reshape(-1, len(design.names))
    counts = np.ones(len(cells.row)) if cells.counts is None else cells.counts
    sizes = draws["size"].ravel()
    chosen = np.argsort(sizes, kind="stable")[spaced(len(sizes), 100)]
    linear = beta[chosen] @ design.X.T + (0 if design.offset is None else design.offset)
    fitted = log_ndtr(linear[:, cells.row] * (2.0 * cells.outcome - 1)) @ counts
    # Each coefficient costs the choice of its column, and about 3 for its value.
    small = (fitted - (1 + sizes[chosen]) * (np.log(p) + 3)).max()
    totals = np.bincount(cells.outcome, counts)
    large = xlogy(totals, totals / totals.sum()).sum() - n**2 / (10 * p)
    if share < 0.001 or small > large + np.log(share) + 5:
        return []
    return [
        f"The prior overrules the data: it gives {share:.1%} to models with more columns than "
        "rows, which the data do not rule out and the chains may not reach. Do not report these "
        "inclusion probabilities. Say how few columns you expect: "
        f"spike_a={p / 5:.0f} expects about five."
    ]


def _may_matter(
    design: Design, prior: Prior, scaling: Scaling, beta: Floats, cutpoints: Floats
) -> bool:
    """In units in which the prior is standard normal, it moves a mean by about mean × sd sds."""
    centred, cutpoints = beta.copy(), cutpoints.copy()
    scaling.recentre(design, centred, cutpoints, 1)
    units = ((centred if prior.is_centred else beta) - prior.mean) @ prior.root().T
    if prior.cutpoint_sd:
        units = np.hstack([units, (cutpoints - prior.cutpoint_mean) / prior.cutpoint_sd])
    return bool(((1 + np.abs(units.mean(axis=0))) * units.std(axis=0) > _SLIGHT).any())


def _bound_by_intercept(
    prior: Prior, scaling: Scaling, mean: Floats, sd: Floats, to_own: Floats, information: Floats
) -> Any:
    """Which would move or widen, were the intercept's prior said of centred columns."""
    at = scaling.intercept
    if at is None or prior.is_centred or prior.axes is not None or not prior.roots[at]:
        return np.zeros(len(mean), dtype=bool)
    is_slope, misfit = np.arange(len(mean)) != at, mean - prior.mean
    # The intercept at the means is the expansion's own, but for its column's constant value.
    to_centred = to_own.copy()
    to_centred[is_slope, at] = 0
    centred_misfit = misfit.copy()
    centred_misfit[at] = np.linalg.solve(to_own.T, mean) @ to_centred[:, at] - prior.mean[at]
    held, freed = (
        to_own.T @ np.linalg.inv(information + (axes * prior.precision) @ axes.T)
        for axes in (to_own, to_centred)
    )
    narrowing = (held * to_own.T).sum(axis=1) / (freed * to_own.T).sum(axis=1)
    shift = freed @ (
        to_own @ (prior.precision * misfit) - to_centred @ (prior.precision * centred_misfit)
    )
    return is_slope & ((narrowing < _NARROWED**2) | (np.abs(shift) > 2 * sd))


def _expansion(design: Design, scaling: Scaling, mean: Floats) -> tuple[Floats, Floats]:
    """The log likelihood's gradient and minus its Hessian, in centred and scaled columns."""
    from scipy.special import log_ndtr

    (_, p), count = design.X.shape, design.response.cutpoints
    cells, places = design.response.cells, np.eye(count + 2)[:, 1:-1]
    ends = np.concatenate([[-np.inf], mean[p:] if count else [0], [np.inf]])
    if not count:
        places = np.zeros((3, 0))
    slope, information = np.zeros(len(mean)), np.zeros((len(mean), len(mean)))
    for part in blocks(len(cells.row), len(mean)):
        rows, y = cells.row[part], cells.outcome[part].astype(np.intp)
        weight = 1 if cells.counts is None else cells.counts[part]
        X = design.X[rows]
        linear = X @ mean[:p] + (0 if design.offset is None else design.offset[rows])
        a, b = ends[y + 1] - linear, ends[y] - linear
        near, far = log_ndtr(np.minimum(a, -b)), log_ndtr(np.minimum(b, -a))
        log = near + np.log(-np.expm1(np.minimum(far - near, -1e-300)))
        A, B = (np.exp(-(end**2) / 2 - log) / np.sqrt(2 * np.pi) for end in (a, b))
        Z = (scaling.centre - X) / scaling.scale
        upper, lower = np.hstack([Z, places[y + 1]]), np.hstack([Z, places[y]])
        slope += (weight * A) @ upper - (weight * B) @ lower
        a, b = (np.where(np.isfinite(end), end, 0) for end in (a, b))
        forms = (upper, A * (a + A - B)), (lower, B * (B - A - b)), (upper - lower, A * B)
        for form, curvature in forms:
            information += (form.T * (weight * curvature.clip(0))) @ form
    return slope, information
