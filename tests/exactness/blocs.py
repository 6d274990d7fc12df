"""The bloc priors on ideal points, as recipes for drawing from them, and what tests watch."""

from math import inf, prod

import numpy as np
from scipy import special, stats


def draw_blocs(spec, shape, rng):
    """x and the second level. The draws of one corrected call may share their shape of x."""
    if spec.literal:
        return _draw_mixture(spec, shape, rng)
    kept = np.zeros(0, dtype=bool)
    while not kept.any():
        draws = _draw_mixture(spec, (1, prod(shape) + 20), rng)
        tie = np.exp(-(25 + len(spec.covariates)) * np.log(draws["x"][0].std(axis=-1)) ** 2)
        kept = rng.random(len(tie)) < tie
    at = np.resize(np.flatnonzero(kept), shape)
    draws = {name: values[0, at] for name, values in draws.items()}

    w, members = draws["x"], len(spec.covariates)
    sds = np.linspace(0, 4, 40_001)
    wall = np.maximum(sds, 1) ** 2
    below = np.cumsum(np.exp(members * (1 + np.log(wall) - wall) / 2))
    unit = np.interp(rng.uniform(below[0], below[-1], (*shape, 1)), below, sds)
    unit /= w.std(axis=-1, keepdims=True)
    centre = rng.normal(0, members**-0.5, (*shape, 1)) - unit * w.mean(axis=-1, keepdims=True)
    draws |= {name: unit * draws[name] for name in draws.keys() - {"bloc", "extra_spread"}}
    draws["x"] += centre
    draws["gamma"][..., :: spec.covariates.shape[1] + 1] += centre * (draws["bloc_sigma"] > 0)
    return draws


def _draw_mixture(spec, shape, rng):
    prior, (members, covariates) = spec.prior, spec.covariates.shape
    slots = (*shape, prior.max_blocs)
    counts = np.arange(1, prior.max_blocs + 1)
    chances = np.ones(len(counts)) if spec.literal else 1 / special.factorial(counts)
    exists = counts <= rng.choice(counts, (*shape, 1), p=chances / chances.sum())
    shares = exists * (
        1 if prior.concentration == inf else rng.gamma(prior.concentration, 1, slots)
    )
    edges = shares.cumsum(axis=-1) / shares.sum(axis=-1, keepdims=True)
    labels = (rng.random((*shape, members, 1)) > edges[..., None, :-1]).sum(axis=-1)
    gamma = prior.slab_scale * rng.standard_t(prior.slab_df, (*slots, covariates + 1))
    omega = rng.beta(prior.spike_a, prior.spike_b, (*slots, 1))
    gamma[..., 1:] *= rng.random((*slots, covariates)) > omega
    gamma *= exists[..., None]
    draws, floor = {"bloc": labels}, prior.sigma_min / prior.sigma_scale
    if spec.literal:
        angle = rng.uniform(np.arctan(floor), np.pi / 2, (*shape, 1))
        draws["sigma"] = prior.sigma_scale * np.tan(angle)
    else:
        columns = np.bincount(spec.term)
        multipliers = rng.lognormal(-np.log(columns) / 2, 0.75, (*shape, len(columns)))
        gamma[..., 1:] *= multipliers[..., None, spec.term]
        draws["slab_scale"] = prior.slab_scale * multipliers
        tails = rng.uniform(0, stats.norm.sf(floor), slots)
        draws["bloc_sigma"] = exists * prior.sigma_scale * stats.norm.isf(tails)
        levels = spec.levels.max() + 1
        draws["extra_spread"] = rng.lognormal(-np.log(levels) / 2, 1, (*shape, levels))
        draws["sigma"] = np.sqrt((own_sigmas(draws, spec.levels) ** 2).mean(axis=-1, keepdims=True))
    draws["gamma"] = gamma.reshape(*shape, -1)
    noise = own_sigmas(draws, spec.levels) * rng.normal(size=labels.shape)
    return draws | {"x": own_blocs(spec, draws)[1] + noise}


def own_sigmas(draws, levels=None):
    """Each member's sd."""
    if "bloc_sigma" not in draws:
        return np.broadcast_to(draws["sigma"], draws["bloc"].shape)
    extras = 0 if levels is None else (draws["extra_spread"][..., levels] ** 2).sum(axis=-1)
    return np.sqrt(1 + extras) * np.take_along_axis(draws["bloc_sigma"], draws["bloc"], axis=2)


def own_blocs(spec, draws):
    """Each member's bloc's coefficients, and the member's mean under them."""
    labels = draws["bloc"]
    gamma = draws["gamma"].reshape(*labels.shape[:2], spec.prior.max_blocs, -1)
    own = np.take_along_axis(gamma, labels[..., None], axis=2)
    return own, own[..., 0] + np.einsum("cdik,ik->cdi", own[..., 1:], spec.covariates)


def watch_blocs(spec, draws, x):
    labels, sigma, (own, means) = draws["bloc"], draws["sigma"], own_blocs(spec, draws)
    gamma = draws["gamma"].reshape(*labels.shape[:2], spec.prior.max_blocs, -1)
    sizes = (labels[..., None] == np.arange(spec.prior.max_blocs)).sum(axis=2)
    residuals = (x - means) / own_sigmas(draws, spec.levels)
    watched = {
        "sigma": np.log(sigma[..., 0]),
        "sigma/sd(x)": np.log(sigma[..., 0] / x.std(axis=-1)),
        "blocs": (gamma[..., 0] != 0).sum(axis=-1),
        "occupied": (sizes > 0).sum(axis=-1),
        "largest bloc": sizes.max(axis=-1),
        "together": labels[..., [1, 2, -2, -1]] == labels[..., :1],
        "inclusion": (own[..., 1:] != 0).mean(axis=2),
        "own coefficients": np.log1p(own**2).mean(axis=2),
        "all coefficients": np.log1p(gamma**2).sum(axis=(2, 3)),
        "residuals": (residuals**2).mean(axis=-1),
        "mean residual": residuals.mean(axis=-1) ** 2,
        "residual·mean": (residuals * np.tanh(means)).mean(axis=-1),
        "last residuals": np.abs(residuals[..., -2:]),
    }
    if spec.literal:
        return watched
    sd = x.std(axis=-1, keepdims=True)
    sigmas, exists = draws["bloc_sigma"] / sd, draws["bloc_sigma"] > 0
    intercepts = (gamma[..., 0] - x.mean(axis=-1, keepdims=True)) / sd
    return watched | {
        "own sigma": np.log(own_sigmas(draws, spec.levels)[..., [0, -1]] / sd),
        "least sigma": np.log(np.where(exists, sigmas, inf).min(axis=-1)),
        "all sigmas": sigmas.sum(axis=-1),
        "all intercepts": (exists * np.log1p(intercepts**2)).sum(axis=-1),
        "slab scale": np.log(draws["slab_scale"] / sd),
        "extra spread": np.log(draws["extra_spread"]),
        "together in a level": (labels[..., 2:] == labels[..., :-2]).mean(axis=-1),
    }
