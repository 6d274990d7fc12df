"""The second level's densities and rates, each as one formula."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from bayesideal_rs.priors import Blocs, sigma_floor


def log_slab(prior: Blocs, gamma: Any) -> Any:
    """The log density of Student's t."""
    nu, width = prior.slab_df, prior.slab_df * prior.slab_scale**2
    peak = math.lgamma((nu + 1) / 2) - math.lgamma(nu / 2) - math.log(math.pi * width) / 2
    return peak - (nu + 1) / 2 * np.log1p(gamma**2 / width)


def slab_gradient(prior: Blocs, gamma: Any) -> Any:
    """The derivative of −`log_slab`. It is steepest at 0, where its slope is (ν + 1)/(ν·scale²)."""
    return (prior.slab_df + 1) * gamma / (prior.slab_df * prior.slab_scale**2 + gamma**2)


def thaw_rate(prior: Blocs, speed: Any, omega: Any) -> Any:
    """Balances the flow into the spike: ω · rate = speed · (1 − ω) · the slab's density at 0."""
    return speed * math.exp(log_slab(prior, 0.0)) * (1 - omega) / omega


def log_sigma_prior(prior: Blocs, sigma: float) -> float:
    """A half-Cauchy truncated at `sigma_min`, up to a constant."""
    if sigma < sigma_floor(prior):
        return -math.inf
    return -math.log1p((sigma / prior.sigma_scale) ** 2)


def log_own_sigma_prior(prior: Blocs, sigma: Any) -> Any:
    """For the σ of each bloc: a half-normal truncated at `sigma_min`, up to a constant."""
    return np.where(sigma < sigma_floor(prior), -np.inf, -((sigma / prior.sigma_scale) ** 2) / 2)


def log_multiplier_prior(log: float, columns: int) -> float:
    """The log density of the log of the multiplier of a term with that many columns."""
    return -(((log + math.log(columns) / 2) / 0.75) ** 2) / 2


def log_extra_prior(log: float, levels: int) -> float:
    """The log density of the log η of one of that many levels."""
    return -((log + math.log(levels) / 2) ** 2) / 2


def log_spread_factor(x: Any, unit: float) -> float:
    """What gives the mean and sd of x their law, and ties the blocs' unit to that sd."""
    variance, tie = max(x.var(), 1.0), (50 + 2 * len(x)) * math.log(unit / x.std()) ** 2
    wall = variance - 1 - math.log(variance)
    return float(math.log(x.std()) - (len(x) * (x.mean() ** 2 + wall) + tie) / 2)


def sigma_gradient(prior: Blocs, members: int, squares: float, sigma: float) -> float:
    """The derivative of minus the log posterior of log σ. It rises with σ, falls with `squares`."""
    return members - 1 - squares / sigma**2 + 2 * sigma**2 / (prior.sigma_scale**2 + sigma**2)


def log_jump_ratio(
    prior: Blocs, sizes: Sequence[int], residuals: Sequence[float], sigma: Any
) -> float:
    """For moving a member between blocs. Each pair is (from, to); sizes are before the move.

    `sigma` is a pair too, or the one that the blocs share.
    """
    old, new = np.log(sigma) + (np.array(residuals) / sigma) ** 2 / 2
    ratio, kappa = float(old - new), prior.concentration
    if math.isfinite(kappa):
        ratio += math.log((sizes[1] + kappa) / (sizes[0] - 1 + kappa))
    return ratio


def log_partition(prior: Blocs, count: int, occupied: int, members: int) -> float:
    """log P(G = `count` | a partition into `occupied` blocs), up to a constant."""
    labellings, kappa = math.log(math.perm(count, occupied)), prior.concentration
    if math.isinf(kappa):
        return labellings - members * math.log(count)
    return labellings + math.lgamma(count * kappa) - math.lgamma(count * kappa + members)
