"""Conditioning on the selection, by drawing the items that it rejected (Rao, Lin and Dunson 2016).

A fitted item is the first of a series of draws, of θ from its prior and of votes by the same
members, to be contested enough. The failures before it join the likelihood in place of the divisor
P(kept | x).
"""

import numpy as np
from numpy.random import Generator

from bayesideal_rs.arrays import Floats
from bayesideal_rs.reference.likelihood import Likelihood, with_ones
from bayesideal_rs.spec import VotesSpec


def draw_rejected(
    x: Floats, item_sds: Floats, likelihood: Likelihood, votes: VotesSpec, rng: Generator
) -> tuple[Floats, Floats]:
    """The rejected items' θ, as item × parameter, and their signs, as row × item."""
    thetas, signs = [np.empty((0, len(item_sds)))], [np.empty((len(x), 0))]
    if votes.least_minority is None:
        return thetas[0], signs[0]
    voters = likelihood.cast & (np.arange(len(x)) < len(x) - votes.outsiders)[:, None]
    waiting = np.arange(votes.n_items)
    while len(waiting):
        theta = rng.normal(0, item_sds, (len(waiting), len(item_sds)))
        log_yea = likelihood.link.log_cdf(with_ones(x) @ theta.T)
        drawn = (
            np.where(rng.random(log_yea.shape) < np.exp(log_yea), 1.0, -1.0) * voters[:, waiting]
        )
        minority = np.minimum((drawn > 0).sum(axis=0), (drawn < 0).sum(axis=0))
        rejected = minority < votes.least_minority[waiting]
        thetas.append(theta[rejected])
        signs.append(drawn[:, rejected])
        waiting = waiting[rejected]
    return np.vstack(thetas), np.hstack(signs)
