"""Simulation-based calibration (Talts et al. 2018), under a prior whose mean is not zero."""

import bayesideal_rs as bi
import numpy as np
import pytest
from scipy import special, stats

RANKS = 10
THIN = {"accelerated": 10, "gibbs": 300}


def check_calibration(n, p, method, repeats):
    rng = np.random.default_rng(n + p)
    X = np.column_stack([np.ones(n), rng.normal(size=(n, p - 1))])
    mean, covariance = np.linspace(1, -0.5, p), 0.4 * np.eye(p) + 0.15
    run = {"method": method, "chains": 1, "draws": (RANKS - 1) * THIN[method], "threads": 1}
    ranks = []
    for seed in range(repeats):
        truth = rng.multivariate_normal(mean, covariance)
        y = X @ truth + rng.normal(size=n) > 0
        fit = bi.probit(y, X, mean, np.linalg.inv(covariance), seed=seed, **run)
        betas = np.vstack([truth, fit.beta[0, THIN[method] - 1 :: THIN[method]]])
        # The likelihood exposes a sampler that ignores the data; the length, a biased scale move.
        likelihood = special.log_ndtr(betas @ X.T * np.where(y, 1, -1)).sum(axis=1)
        watched = np.column_stack([betas, likelihood, np.linalg.norm(betas, axis=1)])
        ranks.append((watched[1:] < watched[0]).sum(axis=0))
    for column in np.transpose(ranks):
        assert stats.chisquare(np.bincount(column, minlength=RANKS)).pvalue > 1e-5
        assert abs(column.mean() - (RANKS - 1) / 2) < 4.5 * np.sqrt((RANKS**2 - 1) / 12 / repeats)


pytestmark = pytest.mark.filterwarnings("ignore::bayesideal_rs.ConvergenceWarning")


def test_ranks_are_uniform():
    check_calibration(8, 3, "accelerated", 400)


@pytest.mark.long
@pytest.mark.parametrize("method", THIN)
@pytest.mark.parametrize(("n", "p"), [(3, 2), (60, 4), (20, 12), (5, 8)])
def test_ranks_are_uniform_over_many_repeats(n, p, method):
    check_calibration(n, p, method, 1500)
