"""Chambers on which small normal steps from one start give wrong answers, or none."""

import re

import bayesideal_rs as bi
import numpy as np
import pandas as pd
import pytest
from models.quick import short_runs
from scipy import stats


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


def parliament(offsets):
    """Six tight parties, the largest of which has 60 members who stand off by these `offsets`."""
    rng = np.random.default_rng(1)
    party = np.repeat(range(6), [60, 30, 25, 20, 15, 10])
    x = np.array([0, -1.4, 1.5, -0.9, 1, 2])[party] + rng.normal(0, 0.05, len(party))
    x[:60] += offsets
    beta, cut = rng.choice([-5, 5], 100), rng.uniform(-1.5, 2, 100)
    Y = beta * (x[:, None] - cut) + rng.normal(size=(len(x), 100)) > 0
    return bi.RollCall(Y.astype(int), pd.DataFrame({"party": np.array(list("ABCDEF"))[party]}))


def test_a_loose_party_is_called_wide_and_makes_no_bloc():
    fit = bi.ideal(parliament(0.4 * stats.norm.ppf(np.arange(0.5, 60) / 60)), "party", seed=1)
    assert fit.converged
    assert fit.bloc_counts["posterior"][1] > 0.9
    # The others are at the floor, so the factor itself has no true value.
    assert re.search(r"by a factor of: party\[A\] \S+ \(\S+ to \S+\)\.", words(fit))


@short_runs
def test_a_chain_that_starts_with_one_bloc_soon_finds_a_wing():
    votes = parliament(np.repeat([0.6, -0.3], [20, 40]))
    for seed in range(3):
        fit = bi.ideal(votes, "party", chains=1, draws=100, seed=seed)
        assert fit.draws["n_blocs"].min() >= 2
        assert fit.coclustering[:20, 20:60].mean() < 0.05
        assert "wider" not in words(fit)


@short_runs
@pytest.mark.parametrize(("warmup", "is_on"), [(300, False), (1000, True)])
def test_a_long_warm_up_brings_in_the_hamiltonian_move(warmup, is_on):
    fit = bi.ideal(parliament(0), "party", chains=1, draws=50, warmup=warmup, seed=1)
    moves = fit.sampler_stats.reset_index().set_index("move")
    assert (moves.loc["Hamiltonian", "accepted"] > 10) == is_on


def words(fit):
    return " ".join(fit.summary().split())
