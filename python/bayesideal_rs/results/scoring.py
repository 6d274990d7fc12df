"""Placing newcomers on a fitted scale.

A newcomer's posterior is taken to be prior(x) · Π_j E[P(y_j | x, α_j, β_j)], each mean being over
the item's draws. That is the newcomer's marginal in a joint fit if items are independent a
posteriori. Scoring against one draw of the items at a time would not be: a draw that happens to
rule out one of the newcomer's votes drags the newcomer to its cut point.
"""

from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bayesideal_rs.checks import number
from bayesideal_rs.data.rollcall import RollCall
from bayesideal_rs.data.text import key, listing
from bayesideal_rs.results.chamber import Positions, dropped_items, item_positions
from bayesideal_rs.results.frames import beside, spaced
from bayesideal_rs.results.parameters import suffixes
from bayesideal_rs.results.prediction import Floats, Parameters, pointwise

if TYPE_CHECKING:
    from bayesideal_rs.results.ideal_fit import IdealFit

_ITEM_DRAWS = 1000
_ROUGH_DRAWS = 128
_MAX_ROUNDS = 60
# A logistic of this scale is a little wider than a standard normal, and has heavier tails.
_PROPOSAL_SCALE = 0.65
_PRIMES = (2, 3, 5, 7, 11, 13, 17, 19, 23)


def score(fit: "IdealFit", votes: Any, *, level: float = 0.95) -> pd.DataFrame:
    """The ideal points of people outside the fit, such as a candidate or an interest group.

    `votes` is a dict or a Series from item id to vote, a vote for each row of `fit.items`, or for
    several people a `RollCall` or a frame with the item ids as its columns. The prior is normal,
    with the mean and the covariance of the chamber.
    """
    tail = (1 - number("level", level, 0.01, 0.9999)) / 2
    newcomers = _as_roll_call(votes, fit.votes)
    item = _fitted_items(newcomers, fit.votes)[newcomers.item_index]
    fitted = Parameters.of(fit.posterior)
    dims = fitted.x.shape[2]
    chamber = fitted.x.reshape(-1, dims)
    prior = chamber.mean(axis=0), np.atleast_2d(np.cov(chamber.T))
    counts, rows = [], []
    for person, name in enumerate(newcomers.members["name"]):
        own = (newcomers.member_index == person) & (item >= 0)
        if not own.any():
            raise ValueError(f"{name!r} has no yea or nay on any roll call in the fit.")
        likelihood = partial(_log_likelihood, fitted, item[own], newcomers.yea[own])
        points, weight = _weighted_points(likelihood, *prior)
        counts.append(own.sum())
        rows.append([value for axis in points.T for value in _describe(axis, weight, tail)])
    names = [name + end for end in suffixes(dims) for name in ("mean", "sd", "lower", "upper")]
    people = newcomers.members[["id", "name"]].assign(votes=counts)
    return beside(people, pd.DataFrame(rows, columns=names))


def _as_roll_call(votes: Any, fitted: RollCall) -> RollCall:
    if isinstance(votes, RollCall):
        return votes
    if isinstance(votes, Mapping | pd.Series):
        name = getattr(votes, "name", None) or "new"
        pairs = list(votes.items())
        return RollCall([[vote for _, vote in pairs]], [name], _ids(id_ for id_, _ in pairs))
    if isinstance(votes, pd.DataFrame):
        return RollCall(votes.to_numpy(), _ids(votes.index), _ids(votes.columns))
    rows = np.ma.atleast_2d(votes)
    if rows.shape[1] != len(fitted.items):
        raise ValueError(
            f"Votes without item ids must follow the {len(fitted.items):,} rows of fit.items, "
            f"which leaves out dropped items; there are {rows.shape[1]:,}."
        )
    return RollCall(rows, items=fitted.items[["id"]])


def _ids(labels: Any) -> pd.DataFrame:
    return pd.DataFrame({"id": list(labels)})


def _fitted_items(newcomers: RollCall, fitted: RollCall) -> Positions:
    """Each of the newcomers' items as a position in the fit, or −1 if the fit dropped it."""
    ids = newcomers.items["id"]
    found, dropped = item_positions(fitted, ids.tolist()), dropped_items(fitted)
    if unknown := [id_ for id_ in ids[found < 0] if key(id_) not in dropped]:
        raise ValueError(
            f"The fit has no roll call {listing(unknown)}; its ids are "
            f"{listing(fitted.items['id'], 3)}."
        )
    return found


def _log_likelihood(
    fitted: Parameters, item: Positions, yea: NDArray[np.bool_], points: Floats, draws: int
) -> Floats:
    count, chosen, order = len(points), spaced(len(fitted.alpha), draws), item.argsort()
    x = np.broadcast_to(points, (len(chosen), *points.shape))
    placed = Parameters(x, fitted.alpha[chosen], fitted.beta[chosen], fitted.link)
    rows = np.tile(np.arange(count), len(item))
    probability, _ = pointwise(placed, rows, item[order].repeat(count), yea[order].repeat(count))
    return np.asarray(np.log(probability).reshape(-1, count).sum(axis=0))


def _weighted_points(
    log_likelihood: Callable[[Floats, int], Floats], mean: Floats, covariance: Floats
) -> tuple[Floats, Floats]:
    """Adaptive quadrature: a lattice is moved and shrunk from the prior onto the posterior."""
    dims = len(mean)
    count = min(96 * 6 ** (dims - 1), 2048)
    strides = np.append(1 / count, np.sqrt(_PRIMES[: dims - 1]))
    uniform = (np.arange(count)[:, None] + 0.5) * strides % 1
    lattice = _PROPOSAL_SCALE * np.log(uniform / (1 - uniform))
    log_proposal = np.log(uniform * (1 - uniform)).sum(axis=1)
    precision, centre, spread = np.linalg.inv(covariance), mean, covariance
    settled = 0
    for _ in range(_MAX_ROUNDS):
        # Placing the lattice needs only rough curves; the last round weighs it with good ones.
        last = settled == 2
        points = centre + lattice @ np.linalg.cholesky(spread).T
        log_prior = -((points - mean) @ precision * (points - mean)).sum(axis=1) / 2
        log_weight = log_likelihood(points, _ITEM_DRAWS if last else _ROUGH_DRAWS)
        log_weight += log_prior - log_proposal
        if last:
            return points, _normalised(log_weight)
        # Flattened weights keep enough points in play for the next lattice to be well placed.
        power = 1.0
        while _efficiency(weight := _normalised(power * log_weight)) < 0.1:
            power /= 2
        settled += power == 1
        centre, spread = weight @ points, np.atleast_2d(np.cov(points.T, aweights=weight))
    raise ValueError("These votes fit no one position on this scale, so they cannot be scored.")


def _normalised(log_weight: Floats) -> Floats:
    weight = np.exp(log_weight - log_weight.max())
    return np.asarray(weight / weight.sum())


def _efficiency(weight: Floats) -> float:
    """The effective number of points, as a share of all."""
    return float(1 / (weight @ weight) / len(weight))


def _describe(values: Floats, weight: Floats, tail: float) -> list[float]:
    mean, order = weight @ values, values.argsort()
    below = np.cumsum(weight[order]) - weight[order] / 2
    ends = np.interp([tail, 1 - tail], below, values[order])
    return [float(mean), float(np.sqrt(weight @ (values - mean) ** 2)), *ends]
