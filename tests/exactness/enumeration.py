"""The exact posterior of a small bloc regression, by summing over labels and by quadrature.

A Student t is a normal whose precision is Gamma, so given those precisions and σ a bloc's marginal
likelihood is a normal density. A spike is one more node of that quadrature, with variance zero.
"""

from functools import cache
from itertools import product

import numpy as np
from scipy import special, stats

# Three loose groups, one with a slope, and two covariates that correlate at 0.7.
RESPONSE = np.array([-1.5, -1.1, -0.9, 0.0, 0.3, 0.5, 1.2, 1.6])
COVARIATES = np.array(
    [[-1.2, 0.3, 1.1, -1.4, 0.2, 1.5, -0.6, 0.4], [-0.5, 0.9, 0.6, -1.3, -0.8, 1.4, -0.9, 1.0]]
).T.copy()
MEMBERS = len(RESPONSE)
PAIRS = np.triu_indices(MEMBERS, 1)


def watch(draws, prior):
    """The quantities of `exact_posterior`, for each raw draw."""
    labels = draws["bloc"]
    nonzero = draws["gamma"].reshape(*labels.shape[:2], prior.max_blocs, 3) != 0
    counts = np.arange(1, prior.max_blocs + 1)
    occupied = np.bitwise_count(np.bitwise_or.reduce(1 << labels, axis=2))
    return {
        "inclusion": np.take_along_axis(nonzero[..., 1:], labels[..., None], axis=2),
        "together": labels[..., PAIRS[0]] == labels[..., PAIRS[1]],
        "occupied": occupied[..., None] == counts,
        "blocs": nonzero[..., 0].sum(axis=2)[..., None] == counts,
        "log sigma": np.log(draws["sigma"]) ** [1, 2],
    }


@cache
def exact_posterior(prior, fineness=1):
    """Posterior means. `fineness` multiplies the number of quadrature nodes."""
    sigma, sigma_weight, by_pattern = _subset_likelihoods(
        prior.slab_df, prior.slab_scale, prior.sigma_min, fineness
    )
    in_slab = np.add.outer([0, 1], [0, 1])
    pattern = special.beta(prior.spike_a + 2 - in_slab, prior.spike_b + in_slab)
    joint = by_pattern * pattern / special.beta(prior.spike_a, prior.spike_b)
    marginal = joint.sum(axis=(2, 3))
    included = np.stack([joint[..., 1, :].sum(-1), joint[..., 1].sum(-1)], axis=-1)
    included /= marginal[..., None] + 1e-300
    sigma_weight = sigma_weight * stats.halfcauchy.pdf(sigma, scale=prior.sigma_scale)

    counts, sums, total = np.arange(1, prior.max_blocs + 1), {}, 0.0
    for count in counts:
        labels = np.array(list(product(range(count), repeat=MEMBERS)))
        inside = labels[:, None, :] == np.arange(count)[:, None]
        subsets, sizes = inside @ (1 << np.arange(MEMBERS)), inside.sum(axis=2)
        weight = marginal[subsets].prod(axis=1) * sigma_weight
        weight *= _label_prior(sizes, prior.concentration)[:, None]
        own, mass = np.take_along_axis(subsets, labels, axis=1), weight.sum(axis=1)
        terms = {
            "inclusion": np.array([np.tensordot(weight, included[s], 2) for s in own.T]),
            "together": mass @ (labels[:, PAIRS[0]] == labels[:, PAIRS[1]]),
            "occupied": mass @ ((sizes > 0).sum(axis=1)[:, None] == counts),
            "blocs": mass.sum() * (count == counts),
            "log sigma": weight.sum(axis=0) @ np.log(sigma)[:, None] ** [1, 2],
        }
        sums = {name: sums.get(name, 0) + term for name, term in terms.items()}
        total += mass.sum()
    return {name: value / total for name, value in sums.items()}


def _label_prior(sizes, concentration):
    count = sizes.shape[1]
    if np.isinf(concentration):
        return np.full(len(sizes), float(count) ** -MEMBERS)
    rising = special.poch(concentration, sizes).prod(axis=1)
    return rising / special.poch(count * concentration, MEMBERS)


@cache
def _subset_likelihoods(slab_df, slab_scale, sigma_min, fineness):
    """σ's nodes and weights, and p(x of a subset | σ, pattern) as (subset, σ, first, second)."""
    nodes, weights = np.polynomial.legendre.leggauss(24 * fineness)
    span = np.log(12 / sigma_min) / 2
    sigma = sigma_min * np.exp(span * (nodes + 1))

    # The trapezoid rule in the log of the precision converges geometrically.
    precision = np.exp(np.linspace(-7.5, 2.3, 15 * fineness))
    slab = stats.gamma.pdf(precision, slab_df / 2, scale=2 / slab_df) * precision
    slab /= slab.sum()
    variance = np.append(0, slab_scale**2 / precision)
    spike_or_slab = np.array([np.append(1, 0 * slab), np.append(0, slab)])

    table = np.column_stack([np.ones(MEMBERS), COVARIATES, RESPONSE])
    likelihoods = np.empty((2**MEMBERS, len(sigma), 2, 2))
    for subset in range(2**MEMBERS):
        rows = table[subset >> np.arange(MEMBERS) & 1 == 1]
        # `form` is T'C⁻¹T, where x has the covariance C. Each coefficient adds a rank to C.
        form, determinant = np.multiply.outer(rows.T @ rows, sigma**-2), sigma ** (2 * len(rows))
        for _ in range(3):
            form = form[..., None]
            growth = 1 + variance * form[0, 0]
            form = form[1:, 1:] - form[1:, :1] * form[:1, 1:] * (variance / growth)
            determinant = determinant[..., None] * growth
        density = np.exp(-form[0, 0] / 2) / np.sqrt(determinant)
        likelihoods[subset] = (
            spike_or_slab @ np.tensordot(density, spike_or_slab[1], (1, 0)) @ (spike_or_slab.T)
        )
    return sigma, weights * span * sigma, likelihoods
