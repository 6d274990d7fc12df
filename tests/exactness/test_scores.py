"""Identities that the posterior obeys on any data, checked on chambers of realistic size.

Integrating by parts, E[v ∂log π + ∂v] = 0 along each coordinate, for any smooth v. Taking for v the
coordinate itself tests where the draws lie, and taking the score ∂log π tests how far they spread.
No second sampler is needed, and averaging over hundreds of coordinates makes the test sharp.
"""

import bayesideal_rs as bi
import numpy as np
import pytest
from bayesideal_rs import _core
from bayesideal_rs.priors import with_floor
from bayesideal_rs.reference import densities
from bayesideal_rs.reference.likelihood import Likelihood, with_ones
from bayesideal_rs.reference.points import Paths
from bayesideal_rs.spec import BlocSpec, ItemSpec
from exactness.blocs import own_blocs, own_sigmas
from exactness.chambers import MODELS, MORE_BLOCS, NONCENTRED, Chamber, votes_spec
from exactness.monte_carlo import LONG_WARMUP, accepted, assert_centred, assert_ran, run

# The moves that warm-up must switch on in each model's simulated chamber.
MOVES = {
    "blocs": ["warp", "wings"],
    "literal equal blocs, logit": NONCENTRED,
    "two dimensions": ["ordered over-relaxation"],
}


def identities(name, values, score, curvature, weights=1):
    """`weights` must not depend on the coordinate that they weigh."""
    return {
        f"place of {name}": np.sum(weights * (values * score + 1)),
        f"spread of {name}": np.sum(weights * (score**2 - curvature)),
    }


def check(chamber, yea, chains, draws, moves, warmup=300):
    spec, points = chamber.items, chamber.points
    likelihood = Likelihood(votes_spec(chamber.cast, yea), spec)
    sampler = chamber.start(_core.Sampler, yea, 1, chains)
    raw = run(sampler, draws, thin=3, warmup=warmup)
    assert_ran(accepted(sampler), moves)
    all_x, all_beta = chamber.vectors(raw["x"]), chamber.vectors(raw["beta"])
    blocs = own_blocs(points, raw) if isinstance(points, BlocSpec) else None
    all_sigmas = blocs and own_sigmas(raw, points.levels)
    precision = np.array([spec.alpha_sd] + [spec.beta_sd] * spec.dims) ** -2.0
    terms = []
    for at in np.ndindex(chains, draws):
        x, theta = all_x[at], np.column_stack([raw["alpha"][at], all_beta[at]])
        t, u = likelihood.t(x, theta), with_ones(x)
        m = likelihood.link.slope(t)
        w = likelihood.cast * m * (m + t if spec.link == "probit" else 1 - m)
        m *= likelihood.signs
        score, curvature = m.T @ u - precision * theta, w.T @ u**2 + precision
        term = identities("alpha", theta[:, 0], score[:, 0], curvature[:, 0])
        term |= identities("beta", theta[:, 1:], score[:, 1:], curvature[:, 1:])

        score, curvature = m @ theta[:, 1:], w @ theta[:, 1:] ** 2
        if blocs is None:
            paths = Paths(points, spec.dims)
            gradient = paths.precisions() * (paths.steps(x) - paths.means())
            rho = paths.persistence
            score += np.roll(gradient * rho, -1, axis=0) - gradient
            curvature += paths.precisions() + np.roll(paths.precisions() * rho**2, -1, axis=0)
            term |= identities("x", x, score, curvature)
        elif points.literal:
            sigma, residuals = raw["sigma"][at][0], x - blocs[1][at][:, None]
            score, curvature = score - residuals / sigma**2, curvature + sigma**-2
            term |= identities("x", residuals, score, curvature, sigma**2)
            term |= second_level(points, raw["gamma"][at], raw["bloc"][at], residuals[:, 0], sigma)
        else:
            sigmas, residuals = all_sigmas[at], x[:, 0] - blocs[1][at]
            score = score[:, 0] - residuals / sigmas**2
            term |= shape_of_x(x[:, 0], residuals, sigmas**2, score)
            term |= place_of_x(x[:, 0], *theta.T, precision)
            term |= slopes(points, {name: raw[name][at] for name in raw}, residuals / sigmas**2)
            term |= extras(points.levels, raw["extra_spread"][at], residuals / sigmas)
        terms.append(term)
    table = {name: np.reshape([term[name] for term in terms], (chains, -1)) for name in terms[0]}
    assert_centred({name: values.mean(axis=1) for name, values in table.items()})


def second_level(spec, gamma, labels, residuals, sigma):
    """Here v vanishes where the density has an edge: at γ = 0, and at σ's floor."""
    prior, gamma = spec.prior, gamma.reshape(spec.prior.max_blocs, -1)
    inside = np.arange(prior.max_blocs)[:, None] == labels
    score = inside * residuals @ with_ones(spec.covariates) / sigma**2
    score -= densities.slab_gradient(prior, gamma)
    gradient = densities.sigma_gradient(prior, len(labels), residuals @ residuals, sigma)
    return {
        "place of gamma": sigma * np.sum(np.tanh(gamma) * score + (gamma != 0) * sech2(gamma)),
        "place of sigma": prior.sigma_min / sigma - (1 - prior.sigma_min / sigma) * gradient,
    }


def shape_of_x(x, residuals, variances, score):
    """The corrected prior's factor depends on x only through its mean and sd, which v preserves.

    v is `variances` · `residuals`, less its projections on 1 and on x.
    """
    count, centred, field = len(x), x - x.mean(), variances * residuals
    along = centred @ field / (centred @ centred)
    divergence = variances @ (1 - 1 / count - centred**2 / (centred @ centred))
    v = field - field.mean() - along * centred
    return {"shape of x": v @ score + divergence - (count - 2) * along}


def place_of_x(x, alpha, beta, precision):
    """Along the shift and the scaling that no vote can see, only x's mean and sd count."""
    stretch = 2 - len(x) * (x.mean() ** 2 + max(x.var() - 1, 0))
    shift = precision[0] * alpha @ beta - x.sum()
    return {
        "spread of the shift": shift**2 - len(x) - precision[0] * beta @ beta,
        "place of the scale": stretch - len(beta) + precision[1] * beta @ beta,
    }


def slopes(spec, draw, pulls):
    """For the corrected prior's coefficients, whose slabs' scales are among the draws."""
    prior, sigmas = spec.prior, draw["bloc_sigma"][:, None]
    gamma = draw["gamma"].reshape(prior.max_blocs, -1)[:, 1:]
    scales = draw["slab_scale"][spec.term] / prior.slab_scale
    score = (np.arange(prior.max_blocs)[:, None] == draw["bloc"]) * pulls @ spec.covariates
    score -= densities.slab_gradient(prior, gamma / scales) / scales
    terms = np.tanh(gamma) * score + (gamma != 0) * sech2(gamma)
    return {"place of gamma": np.sum(sigmas * terms)}


def extras(levels, eta, residuals):
    """For each level's log η, given the standardised residuals."""
    shares = eta[levels] ** 2 / (1 + (eta[levels] ** 2).sum(axis=1, keepdims=True))
    standard = np.log(eta) + np.log(len(eta)) / 2
    score = np.bincount(levels.ravel(), (shares * (residuals[:, None] ** 2 - 1)).ravel()) - standard
    return {"mean of log eta": score.sum(), "place of log eta": np.sum(standard * score + 1)}


def sech2(values):
    return 1 - np.tanh(values) ** 2


@pytest.mark.parametrize(
    "model", [*MODELS, *(pytest.param(model, marks=pytest.mark.long) for model in MORE_BLOCS)]
)
def test_the_identities_hold_in_a_simulated_chamber(model):
    chamber, rng = Chamber.of(model, members=40, items=70), np.random.default_rng(1)
    truth = chamber.draw_prior((1, 1), rng)
    if model == "blocs":
        # This prior may give x any sd up to 1, and the warp needs votes that are sharp.
        truth["x"] *= 1.5 / truth["x"].std()
    yea = chamber.draw_votes(truth, rng)[0, 0]
    check(chamber, yea, chains=16, draws=60, moves=MOVES.get(model, []))


@pytest.mark.long
@pytest.mark.parametrize("prior", ["normal", "literal blocs", "blocs"])
def test_the_identities_hold_in_the_109th_senate(prior):
    votes = bi.datasets.senate109()
    matrix = votes.matrix()
    points = Chamber.of("normal", *matrix.shape).points
    if prior != "normal":
        party, literal = np.where(votes.members[["party"]] == "R", 1.0, -1.0), "literal" in prior
        blocs = with_floor(bi.Blocs(), latent=True, literal=literal)
        levels = None if literal else (party > 0).astype(np.int32)
        points = BlocSpec(blocs, party, None, literal, np.zeros(1, np.int32), levels)
    chamber = Chamber(ItemSpec("probit", 1, 5.0, 5.0), points, ~np.isnan(matrix))
    moves = ["warp"] + ["Hamiltonian"] * (prior != "normal")
    check(chamber, matrix == 1, chains=24, draws=50, moves=moves, warmup=LONG_WARMUP)
