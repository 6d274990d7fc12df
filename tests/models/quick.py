"""Small chambers and short runs."""

import bayesideal_rs as bi
import numpy as np
import pandas as pd
import pytest

SHORT = {"draws": 20, "warmup": 20, "chains": 2, "seed": 1, "threads": 1}

# For tests of what a fit holds, whose runs are too short to converge.
short_runs = pytest.mark.filterwarnings("ignore::bayesideal_rs.ConvergenceWarning")


def fit(votes, covariates=None, **options):
    return bi.ideal(votes, covariates, **(SHORT | options))


def matrix(members=24, items=60, **options):
    return bi.simulate(members, items, **({"seed": 0} | options)).votes.matrix()


def chamber():
    """Twenty-four named members: 8 of the Reds, who are at one end, and 16 of the Blues."""
    truth = bi.simulate(24, 60, shares=(2, 1), seed=0)
    members = {
        "id": 500 + np.arange(24),
        "name": [f"NAME{i}, First" for i in range(24)],
        "party": np.where(truth.bloc, "Red", "Blue"),
        "region": ["west", "west", "east", "north"] * 6,
        "code": [3, 7, 7] * 8,
        "age": np.random.default_rng(0).uniform(30, 80, 24),
    }
    items = {"id": range(60), "term": np.repeat([8, 9, 10], 20)}
    return bi.RollCall(truth.votes.matrix(), pd.DataFrame(members), pd.DataFrame(items))


def assert_same_draws(one, other):
    assert one.draws.keys() == other.draws.keys()
    for name, values in one.draws.items():
        np.testing.assert_array_equal(values, other.draws[name])


def assert_finite(result):
    for name, values in (result.draws | result.posterior.latent).items():
        assert np.isfinite(values).all(), name
    assert "nan" not in result.summary().split()
