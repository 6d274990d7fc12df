"""Fits by the compiled sampler and by the reference agree to Monte Carlo error."""

import bayesideal_rs as bi
import numpy as np
import pytest
from bayesideal_rs.sampling.blocs import member_sigmas
from exactness.monte_carlo import assert_agree, chain_means

pytestmark = pytest.mark.filterwarnings("ignore::bayesideal_rs.ConvergenceWarning")

TWO_BLOCS = {"shares": [3, 2], "coefficients": [[-1, 0.6, 0], [1, 0, 0]], "sigma": 0.5}
BLOCS = {"covariates": "z0 + I(z1 > 0)", "prior": bi.Blocs(max_blocs=3)}

# What to simulate, and what to fit.
MODELS = {
    "blocs": (TWO_BLOCS, BLOCS),
    "literal blocs": (TWO_BLOCS, BLOCS | {"literal": True}),
    "normal": ({}, {"prior": bi.Normal()}),
    "logit": ({"link": "logit"}, {"prior": bi.Normal(), "link": "logit"}),
    "two dimensions": ({"dims": 2}, {"dims": 2}),
    "ordered": ({"answers": [3, 2, 5]}, {}),
    "random walk": ({"periods": 2}, {"prior": bi.RandomWalk(0.6, period="period")}),
}


def watch(fit):
    """Each chain's means of what a user is given, in forms that are blind to orientation.

    All chains of a fit are turned to face one reference, whose own noise their spread cannot show.
    """
    watched = dict(fit.draws)
    if "x" in watched:
        x, beta = (watched.pop(k).reshape(*fit.draws[k].shape[:3], -1) for k in ("x", "beta"))
        watched |= {
            "x²": (x**2).sum(axis=-1),
            "x·x": (x * np.roll(x, 1, axis=2)).sum(axis=-1),
            "beta·x": (beta * x[:, :, :1]).sum(axis=-1),
        }
    if "gaps" in watched:
        watched["gaps"] = np.log(watched["gaps"][:, :, watched["gaps"][0, 0] > 0])
    if "sigma" in watched:
        latent = fit.posterior.latent
        labels, gamma = latent["bloc"], latent["gamma"]
        own = np.take_along_axis(gamma, labels[..., None], axis=2)
        watched |= {
            "coefficients": np.log1p(own**2).mean(axis=2),
            "inclusion": (own[..., 1:] != 0).mean(axis=2),
            "together": labels[..., 1:] == labels[..., :1],
            "own sigma": np.log(member_sigmas(latent | fit.draws, fit.posterior.covariates.levels)),
        }
        if "extra_spread" in latent:
            watched["extra spread"] = np.log(latent["extra_spread"])
    if "slab_scale" in watched:
        watched["slab_scale"] = np.log(watched["slab_scale"])
    return chain_means(watched)


def check_ideal(model, members, items, draws, warmup):
    simulated, options = MODELS[model]
    votes = bi.simulate(members, items, beta_sd=1, missing=0.1, seed=1, **simulated).votes
    options = {"alpha_sd": 1, "beta_sd": 1.2, "seed": 1, "threads": 1, **options}
    compiled = bi.ideal(votes, chains=32, draws=200, thin=2, **options)
    plain = bi.reference.ideal(votes, chains=12, draws=draws, warmup=warmup, **options)
    assert_agree(watch(compiled), watch(plain))


@pytest.mark.parametrize("model", [name for name in MODELS if name not in ("normal", "logit")])
def test_ideal_points_agree(model):
    check_ideal(model, members=10, items=16, draws=30, warmup=25)


@pytest.mark.long
@pytest.mark.parametrize("model", MODELS)
def test_ideal_points_agree_in_a_larger_chamber(model):
    check_ideal(model, members=20, items=40, draws=80, warmup=60)


@pytest.mark.parametrize("literal", [False, pytest.param(True, marks=pytest.mark.long)])
def test_bloc_regressions_agree(literal):
    truth = bi.simulate(12, 1, seed=1, **TWO_BLOCS)
    covariates = np.column_stack([truth.covariates, np.arange(12) % 3 == 0])
    data, options = (3 + 2 * truth.x, covariates), {"seed": 1, "threads": 1}
    options["literal"] = literal
    compiled = bi.bloc_regression(*data, chains=32, draws=200, **options)
    plain = bi.reference.bloc_regression(*data, chains=12, draws=30, warmup=25, **options)
    assert_agree(watch(compiled), watch(plain))
