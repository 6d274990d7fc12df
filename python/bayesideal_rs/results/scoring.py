"""Placing newcomers on a fitted scale, which their votes do not change."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from bayesideal_rs.data.rollcall import RollCall
from bayesideal_rs.data.text import key, listing
from bayesideal_rs.results.chamber import Positions, dropped_items, item_positions
from bayesideal_rs.results.frames import beside, intervals, pooled, roll_call, spaced, with_dims
from bayesideal_rs.results.parameters import suffixes
from bayesideal_rs.results.prediction import Floats, log_probability

if TYPE_CHECKING:
    from bayesideal_rs.results.ideal_fit import IdealFit

_ITEM_DRAWS = 200
_PROPOSALS = 64
_PROPOSAL_DF = 4
_NEWTON_STEPS = 100


def score(fit: "IdealFit", votes: Any, *, level: float = 0.95) -> pd.DataFrame:
    """The ideal points of people outside the fit, such as a candidate or an interest group.

    `votes` is a dict or a Series from item id to vote, a vote for each row of `fit.items`, or for
    several people a `RollCall` or a frame with the item ids as its columns. The prior is normal,
    with the mean and the covariance of the chamber.
    """
    newcomers = _as_roll_call(votes, roll_call(fit.posterior)[0])
    item = _fitted_items(newcomers, roll_call(fit.posterior)[0])[newcomers.item_index]
    chosen = spaced(len(pooled(fit.draws["alpha"])), _ITEM_DRAWS)
    alpha, beta = pooled(fit.draws["alpha"])[chosen], with_dims(fit.draws["beta"])[chosen]
    dims = beta.shape[2]
    chamber = with_dims(fit.draws["x"])[chosen].reshape(-1, dims)
    # With x = centre + root·u, the prior on u is standard normal.
    centre, root = chamber.mean(axis=0), np.linalg.cholesky(np.atleast_2d(np.cov(chamber.T)))
    offset, slope = alpha + beta @ centre, beta @ root
    counts, tables = [], []
    for person, name in enumerate(newcomers.members["name"]):
        own = (newcomers.member_index == person) & (item >= 0)
        if not own.any():
            raise ValueError(f"{name!r} has no yea or nay on any roll call in the fit.")
        sign = np.where(newcomers.yea[own], 1.0, -1.0)
        signed = sign * offset[:, item[own]], sign[:, None] * slope[:, item[own]]
        table = intervals(centre + _sample(fit.settings["link"], *signed) @ root.T, level)
        counts.append(own.sum())
        tables.append(table.to_numpy().ravel())
    names = [f"{column}{end}" for end in suffixes(dims) for column in table]
    people = newcomers.members[["id", "name"]].assign(votes=counts)
    return beside(people, pd.DataFrame(tables, columns=names))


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


def _sample(link: str, offset: Floats, slope: Floats) -> Floats:
    """Equally weighted points from u ~ N(0, I)·Π F(offset + slope·u), mixed over the item draws.

    Each draw's posterior is log-concave, so a t distribution at its mode has the heavier tails
    that importance sampling needs.
    """
    draws, _, dims = slope.shape

    def log_density(u: Floats) -> Floats:
        t = offset + np.einsum("sjd,sd->sj", slope, u)
        return np.asarray(log_probability(link, t).sum(axis=1) - np.square(u).sum(axis=1) / 2)

    mode = np.zeros((draws, dims))
    height, reach = log_density(mode), np.ones((draws, 1))
    for _ in range(_NEWTON_STEPS):
        pull, bend = _derivatives(link, offset + np.einsum("sjd,sd->sj", slope, mode))
        gradient = np.einsum("sj,sjd->sd", pull, slope) - mode
        covariance = np.linalg.inv(np.eye(dims) + (slope.mT * bend[:, None]) @ slope)
        step = np.einsum("sde,se->sd", covariance, gradient)
        if (step * gradient).sum(axis=1).max() < 1e-3:
            break
        reached = log_density(mode + reach * step)
        better = reached >= height
        mode[better], height[better] = (mode + reach * step)[better], reached[better]
        reach = np.where(better[:, None], 1.0, reach / 2)

    # A fixed seed makes the answer a function of the fit and the votes alone.
    rng = np.random.default_rng(0)
    count = _PROPOSALS * _ITEM_DRAWS // draws
    noise = rng.standard_normal((count, draws, dims))
    noise /= np.sqrt(rng.chisquare(_PROPOSAL_DF, (count, draws, 1)) / _PROPOSAL_DF)
    points = mode + np.einsum("sde,kse->ksd", np.linalg.cholesky(covariance), noise)
    log_proposal = -(_PROPOSAL_DF + dims) / 2 * np.log1p(np.square(noise).sum(2) / _PROPOSAL_DF)
    log_weight = np.array([log_density(u) for u in points]) - log_proposal
    weight = np.exp(log_weight - log_weight.max(axis=0))
    ladder = np.cumsum(weight / weight.sum(axis=0)) / draws
    picks = np.searchsorted(ladder, (np.arange(4 * len(ladder)) + 0.5) / (4 * len(ladder)))
    return np.asarray(points.reshape(-1, dims)[picks])


def _derivatives(link: str, t: Floats) -> tuple[Floats, Floats]:
    """The first derivative of log F at t, and minus the second."""
    if link == "probit":
        mills = np.exp(-t * t / 2 - log_probability(link, t)) / np.sqrt(2 * np.pi)
        return mills, mills * (mills + t)
    miss = np.exp(log_probability(link, -t))
    return miss, miss * (1 - miss)
