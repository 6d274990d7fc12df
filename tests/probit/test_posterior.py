"""The draws and the marginal likelihood, against exact answers and the reference."""

import os
import subprocess
import sys

import bayesideal_rs as bi
import numpy as np
import pytest
from probit.exact import (
    MIXED,
    PRECISION,
    SEPARATED,
    X10,
    Z,
    assert_moments,
    assert_same_marginal,
    assert_same_posterior,
    importance_sample,
    quadrature,
    simulate,
)
from scipy import stats

METHODS = ["accelerated", "gibbs"]
overruling = pytest.mark.filterwarnings("ignore::bayesideal_rs.PriorWarning")


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("sampler", "draws"), [(bi.probit, 50_000), (bi.reference.probit, 1500)])
def test_ten_rows_match_quadrature(sampler, draws, method):
    run = {"method": method, "draws": draws, "seed": 1}
    fit = sampler(MIXED, X10, 0, PRECISION, **run)
    assert_moments(fit.beta, [-0.9398, 0.2620], [0.7423, 0.1428])
    assert abs(fit.log_marginal + 7.0783) < Z * fit.log_marginal_se + 5e-5
    # The sd of Chib's estimate is 0.02 for 4,000 plain Gibbs draws.
    chib_error = 0.02 * np.sqrt(1000 / draws)
    assert abs(fit.log_marginal_chib + 7.0783) < Z * chib_error
    separated = sampler(SEPARATED, X10, 0, PRECISION, **run)
    assert abs(separated.log_marginal + 5.906) < Z * separated.log_marginal_se + 5e-4
    flat = sampler(MIXED, X10, **run)
    assert_moments(flat.beta, [-2.0730, 0.4959], [1.1589, 0.2461])
    assert flat.log_marginal is flat.log_marginal_se is flat.log_marginal_chib is None


EMPTY_CATEGORY = np.column_stack([np.ones(330), np.arange(330) < 30])
RARE = np.column_stack([np.ones(20_000), np.arange(20_000) % 5])
HARD = {
    "a prior mean far from zero": (MIXED, X10, [2, -0.5], [[4, 1], [1, 30]]),
    "one row": ([1], np.ones((1, 1)), [-1], [[0.25]]),
    "one class": (np.ones(10), X10, [0, 0], np.eye(2)),
    "separated under a wide prior": (SEPARATED, X10, [0, 0], 0.01 * np.eye(2)),
    "a category with no events": (np.arange(330) > 200, EMPTY_CATEGORY, [0, 0], 0.01 * np.eye(2)),
    "rare events": (np.arange(20_000) % 1667 == 4, RARE, [0, 0], 0.04 * np.eye(2)),
    "a duplicated column": (MIXED, X10[:, [1, 1]], [1, 0], np.eye(2)),
    "a flat intercept": (SEPARATED, X10, [0, 0.5], np.diag([0, 4])),
    "a flat direction off the axes": (MIXED, X10, [1, 0], [[2, -2], [-2, 2]]),
    "more columns than rows": ([1], np.array([[1.0, -3.0]]), [0.5, 1], [[1, 0.3], [0.3, 0.5]]),
}


@overruling
@pytest.mark.parametrize("case", HARD)
def test_hard_posteriors_match_quadrature(case):
    y, X, mean, precision = map(np.array, HARD[case])
    fit = bi.probit(y, X, mean, precision, draws=10_000, seed=2)
    log_marginal, means, sds = quadrature(y, X, mean, precision, fit, points=601)
    assert_moments(fit.beta, means, sds)
    if np.linalg.matrix_rank(precision) == len(mean):
        assert abs(fit.log_marginal - log_marginal) < Z * fit.log_marginal_se < 0.02
    else:
        assert fit.log_marginal is None


@overruling
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("distance", [5, 8, 40, 1000, 100_000])
def test_a_latent_mean_far_on_the_wrong_side(distance, method):
    y, X, mean, precision = np.ones(20), np.ones((20, 1)), [-1.5 * distance], np.array([[40.0]])
    fit = bi.probit(y, X, mean, precision, method=method, seed=3)
    log_marginal, means, sds = quadrature(y, X, mean, precision, fit)
    assert means[0] == pytest.approx(-distance, rel=0.02)
    assert_moments(fit.beta, means, sds)
    assert abs(fit.log_marginal - log_marginal) < Z * fit.log_marginal_se


@pytest.mark.parametrize("sd", [1e2, 1e4, 1e7, 1e30])
def test_a_vast_prior_on_separated_outcomes_leaves_a_half_normal(sd):
    fit = bi.probit(SEPARATED, 1000 * (X10[:, 1] - 5.5), 0, sd**-2, seed=4)
    assert_moments(fit.beta, *stats.halfnorm.stats(scale=sd)[:1], stats.halfnorm.std(scale=sd))
    assert abs(fit.log_marginal - np.log(0.5)) < Z * fit.log_marginal_se


@pytest.mark.parametrize("method", METHODS)
def test_wild_scales_give_the_posterior_of_rescaled_columns(method):
    y, Z3 = simulate(400, [0.2, 0.5, -0.4])
    tame = np.column_stack([Z3, Z3[:, 2] ** 2])
    # Dollars, a calendar year and its square.
    change = np.array([[1, 6e4, 2005, 2005**2], [0, 3e4, 0, 0], [0, 0, 3, 12030], [0, 0, 0, 9]])
    wild = bi.probit(y, tame @ change, method=method, seed=5)
    assert_same_posterior(bi.probit(y, tame, seed=6).beta, wild.beta @ change.T)
    units = np.array([1e-12, 1e12, 1, 1e5])
    scaled = bi.probit(y, tame * units, 0, units**2, method=method, seed=5)
    assert_same_marginal(scaled, bi.probit(y, tame, 0, 1, seed=6))


@pytest.mark.parametrize(("n", "p", "flat"), [(150, 6, 0), (6, 9, 0), (6, 9, 1)])
def test_the_reference_agrees(n, p, flat):
    y, X = simulate(n, np.linspace(-0.5, 0.5, p))
    prior = np.linspace(0, 1, p), np.append([0] * flat, np.linspace(1, 3, p - flat))
    fast, slow = bi.probit(y, X, *prior, seed=7), bi.reference.probit(y, X, *prior, seed=7)
    assert_same_posterior(fast.beta, slow.beta)
    if not flat:
        assert_same_marginal(fast, slow)


def test_hamiltonian_steps_agree_with_plain_gibbs():
    y, X = simulate(40, np.linspace(-1, 1, 25))
    plain = bi.probit(y, X, 0.3, 0.5, method="gibbs", draws=40_000, seed=8)
    assert_same_posterior(bi.probit(y, X, 0.3, 0.5, draws=5000, seed=8).beta, plain.beta)


def test_twenty_coefficients_have_the_right_marginal_likelihood():
    y, X = simulate(500, np.linspace(-0.4, 0.4, 20))
    fit = bi.probit(y, X, 0, 0.04, seed=9)
    log_marginal, error = importance_sample(y, X, 5, fit, 50_000)
    assert abs(fit.log_marginal - log_marginal) < Z * np.hypot(error, fit.log_marginal_se) < 0.02


@pytest.mark.parametrize("y", [MIXED, pytest.param(SEPARATED, marks=pytest.mark.long)])
def test_the_standard_error_matches_the_spread_over_seeds(y):
    fits = [bi.probit(y, X10, 0, 0.01, draws=1500, seed=seed, threads=1) for seed in range(100)]
    logs, errors = np.array([(fit.log_marginal, fit.log_marginal_se) for fit in fits]).T
    ratio = logs.var(ddof=1) / (errors**2).mean()
    assert stats.chi2.ppf(1e-5, 99) < 99 * ratio < stats.chi2.isf(1e-5, 99)


@pytest.mark.parametrize("simd", ["avx2", pytest.param("scalar", marks=pytest.mark.long)])
def test_other_instruction_sets_sample_the_same_posterior(simd, tmp_path):
    code = (
        "import sys, numpy as np, bayesideal_rs as bi; data = np.load(sys.argv[1]); "
        "np.save(sys.argv[1], bi.probit(data[:, 0], data[:, 1:], 0.5, 0.1, seed=1).beta)"
    )
    y, X = simulate(37, [0.5, 2, -2])
    np.save(path := tmp_path / "data.npy", np.column_stack([y, X]))
    environment = os.environ | {"BAYESIDEAL_SIMD": simd}
    done = subprocess.run([sys.executable, "-c", code, path], env=environment, capture_output=True)
    if b"this machine has only" in done.stderr:
        pytest.skip(f"no {simd} here")
    assert done.returncode == 0, done.stderr
    assert_same_posterior(np.load(path), bi.probit(y, X, 0.5, 0.1, seed=2).beta)
