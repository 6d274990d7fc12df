"""Through the public interface: simulated truths are found, and the start is forgotten."""

from math import inf

import bayesideal_rs as bi
import numpy as np
import pytest
from exactness.monte_carlo import assert_agree, assert_centred
from scipy import linalg

pytestmark = pytest.mark.filterwarnings("ignore::bayesideal_rs.ConvergenceWarning")

# Blocs of 80% and 20%. A row is an intercept, then the coefficients of six covariates.
COEFFICIENTS = np.array([[-0.5, 0.5, 0, -0.4, 0, 0, 0], [2.5, 0, 0.5, 0, 0, -0.4, 0]])
TWO_BLOCS = {"shares": [0.8, 0.2], "coefficients": COEFFICIENTS, "sigma": 0.25}
COVARIATES = [f"z{k}" for k in range(6)]

# What to simulate, and what to fit.
MODELS = {
    "blocs, logit": (TWO_BLOCS | {"link": "logit"}, {"covariates": COVARIATES, "link": "logit"}),
    "normal": ({}, {"prior": bi.Normal()}),
    "logit": ({"link": "logit"}, {"prior": bi.Normal(), "link": "logit"}),
    "two dimensions": ({"dims": 2}, {"dims": 2}),
    "three dimensions": ({"dims": 3}, {"dims": 3}),
    "random walk": ({"periods": 4, "step_sd": 0.3}, {"prior": bi.RandomWalk(0.3, period="period")}),
}


def compare(fit, truth):
    """The share of 90% intervals that hold the truth, and its correlation with the estimates."""
    draws = fit.draws["x"]
    draws = draws.reshape(-1, draws.shape[2], fit.settings["dims"])
    x, mean = truth.x.reshape(draws.shape[1:]), draws.mean(axis=0)
    x = x @ linalg.orthogonal_procrustes(x, mean)[0]
    low, high = np.quantile(draws, [0.05, 0.95], axis=0)
    return np.mean((low < x) & (x < high)), np.corrcoef(x.ravel(), mean.ravel())[0, 1]


def check_coverage(model, repeats):
    simulated, options = MODELS[model]
    # The items' prior is the one that made them, as calibration requires.
    scales, results = {"alpha_sd": 1.0, "beta_sd": 1.5}, []
    for seed in range(repeats):
        truth = bi.simulate(60, 120, missing=0.05, seed=seed, **scales, **simulated)
        fit = bi.ideal(
            truth.votes, draws=200, thin=3, chains=2, seed=seed, threads=1, **scales, **options
        )
        results.append(compare(fit, truth))
    coverage, correlation = np.transpose(results)
    print(f"{model}: coverage {coverage.mean():.3f}, correlation {correlation.mean():.3f}")
    assert_centred({"coverage": coverage - 0.9})
    assert 0.87 < coverage.mean() < 0.93
    assert correlation.mean() > 0.9


@pytest.mark.long
@pytest.mark.parametrize("model", MODELS)
def test_intervals_are_calibrated(model):
    check_coverage(model, repeats=30)


def fit_two_blocs(seed, **run):
    """Coverage, and how well the blocs and the covariates that matter in each are found."""
    truth = bi.simulate(300, 300, seed=seed, **TWO_BLOCS)
    fit = bi.ideal(truth.votes, COVARIATES, seed=seed, threads=1, **run)
    found = fit.blocs["bloc"].to_numpy()
    inclusion = fit.inclusion.groupby(truth.bloc).mean().to_numpy()
    matters = COEFFICIENTS[:, 1:] != 0
    return {
        "coverage": compare(fit, truth)[0],
        "pairs placed": np.mean((found[:, None] == found) == (truth.bloc[:, None] == truth.bloc)),
        "inclusion if it matters": inclusion[matters].mean(),
        "inclusion if not": inclusion[~matters].mean(),
        "covariates judged right": np.mean((inclusion > 0.5) == matters),
    }


def assert_found(result):
    assert result["pairs placed"] > 0.95
    assert result["inclusion if it matters"] > 0.9
    assert result["inclusion if not"] < 0.25


def test_blocs_and_their_covariates_are_found():
    assert_found(fit_two_blocs(seed=0, chains=2, draws=300))


@pytest.mark.long
def test_blocs_are_found_with_calibrated_intervals_over_twenty_chambers():
    results = [fit_two_blocs(seed, chains=2, draws=400, thin=2) for seed in range(20)]
    means = {name: float(np.mean([each[name] for each in results])) for name in results[0]}
    print(means)
    assert_found(means)
    assert 0.87 < means["coverage"] < 0.93


@pytest.mark.parametrize("concentration", [1.0, inf])
@pytest.mark.parametrize(
    ("votes", "draws"), [(False, 500), pytest.param(True, 1500, marks=pytest.mark.long)]
)
def test_the_number_of_blocs_forgets_its_start(concentration, votes, draws):
    truth = bi.simulate(200, 100, shares=[0.8, 0.2], seed=1)
    fit, data = (bi.ideal, truth.votes) if votes else (bi.bloc_regression, truth.x)
    prior = bi.Blocs(concentration=concentration)
    counts = fit(data, prior=prior, chains=32, draws=draws, seed=1, threads=1).draws["n_blocs"]
    # Of every four chains, the first starts with one bloc and the second with ten.
    from_one, from_ten = (
        {"mean": c.mean(axis=1), "below the median": (c < np.median(counts) + 0.5).mean(axis=1)}
        for c in (counts[0::4], counts[1::4])
    )
    print([np.bincount(counts[k::4].ravel(), minlength=11)[1:] / (8 * draws) for k in (0, 1)])
    assert_agree(from_one, from_ten)
    # Chains that stuck at scattered counts would pass that comparison by being noisy.
    assert counts.mean(axis=1).std() < counts.std() / 2


def test_members_with_eight_votes_are_placed_better_by_blocs():
    """The discriminations are far below `beta_sd`, so throwing one member out would pay."""
    coefficients, few = [[-1, 0.4, 0, 0, 0], [1, 0, 0, 0, 0]], 30
    truth = bi.simulate(150, 200, shares=[3, 2], coefficients=coefficients, seed=0)
    votes, rng = truth.votes.matrix(), np.random.default_rng(0)
    for row in votes[:few]:
        row[rng.permutation(len(row))[8:]] = np.nan
    x = (truth.x - truth.x[few:].mean()) / truth.x[few:].std()

    def error(prior):
        fit = bi.ideal(votes, prior=prior, draws=200, chains=1, seed=0, threads=1)
        mean = fit.members["mean"].to_numpy()
        return np.mean((np.sign(mean[few:] @ x[few:]) * mean - x)[:few] ** 2)

    assert error(bi.Blocs()) < error(bi.Normal())
