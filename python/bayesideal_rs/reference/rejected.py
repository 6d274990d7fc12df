"""Conditioning on the selection, by drawing the items that it rejected (Rao, Lin and Dunson 2016).

A fitted item is the first of a series of draws, of θ from its prior and of votes by the same
members, to be contested enough. The failures before it join the likelihood in place of the divisor
P(kept | x).
"""

import numpy as np
from numpy.random import Generator

from bayesideal_rs.arrays import Floats, Positions
from bayesideal_rs.reference.items import Items
from bayesideal_rs.reference.likelihood import Likelihood, offsets, with_ones
from bayesideal_rs.spec import VotesSpec


def draw_rejected(
    x: Floats, items: Items, votes: VotesSpec, rng: Generator
) -> tuple[Floats, Positions, Likelihood]:
    """The rejected items' θ, as item × parameter; the fitted item that each item, fitted or
    rejected, was drawn for; and the likelihood that has them all."""
    likelihood, thetas, sds = items.likelihood, [items.theta[:0]], items.precision**-0.5
    sources = [waiting := np.arange(votes.n_items)]
    if votes.least_minority is None:
        return thetas[0], waiting, likelihood
    voters = likelihood.cast & (np.arange(len(x)) < len(x) - votes.outsiders)[:, None]
    while len(waiting):
        theta = rng.normal(items.mean[waiting], sds[waiting])
        exists = items.gaps[waiting] > 0
        gaps = exists * rng.exponential(size=exists.shape) / items.gap_rates[waiting, None]
        linear = (with_ones(x) @ theta.T)[..., None]
        passed = rng.random(linear.shape) < np.exp(likelihood.link.log_cdf(linear + offsets(gaps)))
        drawn = np.where(voters[:, waiting], passed.sum(axis=2), -1)
        counts = (drawn[..., None] == np.arange(gaps.shape[1] + 2)).sum(axis=0)
        rejected = counts.sum(axis=1) - counts.max(axis=1) < votes.least_minority[waiting]
        thetas.append(theta[rejected])
        likelihood = likelihood.joined(drawn[:, rejected], gaps[rejected])
        sources.append(waiting := waiting[rejected])
    return np.vstack(thetas), np.concatenate(sources), likelihood
