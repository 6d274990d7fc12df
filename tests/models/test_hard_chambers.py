"""Chambers on which small normal steps from one start give wrong answers, or none."""

import bayesideal_rs as bi
import numpy as np
from models.quick import short_runs


def parties(seed, sizes, dims, items):
    """Parties at random places, whose members vote as one."""
    rng = np.random.default_rng(seed)
    places = rng.normal(size=(len(sizes), dims))
    lines = places @ rng.normal(size=(dims, items)) + rng.normal(0, 0.7, items) > 0
    return lines.repeat(sizes, axis=0).astype(float)


def test_no_respondent_of_a_short_survey_gets_stuck():
    rng = np.random.default_rng(1)
    x, beta, cut = rng.normal(size=(600, 1)), rng.lognormal(0.5, 0.5, 20), rng.normal(size=20)
    answers = beta * (x - cut) + rng.normal(size=(600, 20)) > 0
    fit = bi.ideal(answers.astype(float), seed=1, threads=1)
    assert fit.converged
    assert fit.settings["sweeps"] <= 1000


@short_runs
def test_chains_start_in_the_best_order_of_the_parties():
    """The leading singular vector lies in a mode near −1,000, and the best is near −780."""
    Y = parties(9, [30, 20, 8, 6, 5, 4], dims=3, items=60)
    for seed in range(3):
        fit = bi.ideal(Y, literal=True, seed=seed, draws=40, warmup=60, threads=1)
        assert fit.posterior.latent["log_likelihood"].min() > -890
