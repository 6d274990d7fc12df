"""Variable selection, against a sum over every model."""

import itertools

import bayesideal_rs as bi
import numpy as np
import pandas as pd
import pytest
from models.quick import short_runs
from numpy.testing import assert_allclose
from probit.exact import Z, assert_same_posterior, mean_and_error
from scipy import special, stats

PRIOR = bi.SpikeSlab(slab_df=4, slab_scale=0.7, spike_a=2, spike_b=1.5)


def correlated(n, beta, rho=0.7, seed=0):
    """Columns in units of their own, after an intercept."""
    rng, p = np.random.default_rng(seed), len(beta)
    columns = rng.multivariate_normal(
        np.zeros(p), rho ** abs(np.subtract.outer(*[range(p)] * 2)), n
    )
    y = columns @ beta + rng.normal(size=n) > 0.3
    return y, np.column_stack([np.ones(n), columns * np.arange(1, p + 1) + 5])


def evidence(signed, rng, count):
    """One model's marginal likelihood and its variance, by importance sampling at the mode."""
    size, slab = signed.shape[1], stats.t(PRIOR.slab_df, scale=PRIOR.slab_scale)
    mode = np.zeros(size)
    for _ in range(8):
        t = signed @ mode
        slope = np.sqrt(2 / np.pi) / special.erfcx(-t / np.sqrt(2))
        hessian = signed.T * (slope * (slope + t)) @ signed + 2 * np.eye(size)
        mode += np.linalg.solve(hessian, signed.T @ slope - 2 * mode)
    proposal = stats.multivariate_t(mode, np.linalg.inv(hessian), df=12, seed=rng)
    points = proposal.rvs(count).reshape(count, size)
    logs = special.log_ndtr(points @ signed.T).sum(axis=1) + slab.logpdf(points).sum(axis=1)
    weights = np.exp(logs - proposal.logpdf(points))
    return weights.mean(), weights.var() / count


@pytest.mark.parametrize("effort", [1, pytest.param(20, marks=pytest.mark.long)])
def test_inclusion_matches_the_enumeration_of_eight_covariates(effort):
    y, X = correlated(60, [0.8, 0, 0, -0.5, 0, 0.3, 0, 0])
    standard = np.column_stack([X[:, 0], stats.zscore(X[:, 1:])]) * np.where(y, 1, -1)[:, None]
    models, rng = (
        np.array(list(itertools.product([False, True], repeat=8))),
        np.random.default_rng(1),
    )
    found = [evidence(standard[:, np.append(True, model)], rng, 1500 * effort) for model in models]
    size = models.sum(axis=1)
    prior = special.beta(PRIOR.spike_a + 8 - size, PRIOR.spike_b + size)
    mass, variance = np.transpose(found) * [prior, prior**2]
    exact = mass @ models / mass.sum()
    exact_error = np.sqrt(variance @ (models - exact) ** 2) / mass.sum()

    fit = bi.probit(y, X, select=PRIOR, draws=20_000 * effort, seed=1)
    error = np.hypot(mean_and_error((fit.beta[..., 1:] != 0) * 1.0)[1], exact_error)
    gaps = abs(fit.inclusion.to_numpy()[1:] - exact)
    print(f"largest gap {gaps.max():.4f}")
    assert (gaps < np.minimum(Z * error, 0.01)).all()
    assert fit.inclusion["x0"] == 1
    best = fit.models(1).iloc[0]
    assert best["columns"] == tuple(np.array(fit.names[1:])[models[mass.argmax()]])
    assert best["probability"] == pytest.approx(mass.max() / mass.sum(), abs=0.01)


@pytest.mark.parametrize(("n", "p"), [(25, 4), (8, 12)])
def test_the_reference_agrees_with_counts_an_offset_and_more_columns_than_rows(n, p):
    y, X = correlated(n, np.eye(p)[0])
    prior = bi.SpikeSlab(slab_df=10, slab_scale=0.4, spike_a=3, always=["x2"])
    options = {"weights": np.arange(n) % 2 + 1, "offset": np.linspace(0, 1, n), "seed": 2}
    fast = bi.probit(y, X, select=prior, draws=2500, **options)
    slow = bi.reference.probit(y, X, select=prior, draws=1500, warmup=100, **options)
    assert_same_posterior(fast.beta, slow.beta)
    assert_same_posterior(fast.draws["size"][..., None], slow.draws["size"][..., None])
    assert fast.inclusion["x2"] == 1


def test_large_counts_give_the_bayes_factor_of_two_fits():
    data = pd.DataFrame({"x": [-1.0, 1], "m": 10**7, "y": [4_000_000, 4_009_000]})
    normal = bi.SpikeSlab(slab_df=1e6)
    fit = bi.probit("y ~ x", data, trials="m", select=normal, seed=3)
    both = [bi.probit(f, data, trials="m", prior=bi.Weak(1, 1), seed=3) for f in ("y ~ x", "y ~ 1")]
    exact = bi.compare(both).loc["y ~ x", "probability"]
    found, error = mean_and_error((fit.beta[..., 1] != 0) * 1.0)
    assert 0.1 < exact < 0.9
    assert abs(found - exact) < Z * error


def test_a_few_columns_are_found_among_many_and_twins_share_their_credit():
    y, X = correlated(120, np.append([1.5, 0, 0, -1.5], np.zeros(196)), rho=0.3)
    X[:, -1] = 3 - X[:, 1]
    fit = bi.probit(y, X, select=bi.SpikeSlab(spike_a=100), seed=4)
    assert fit.inclusion["x4"] > 0.99
    assert fit.inclusion.nlargest(5).iloc[-1] < 0.5
    gap, error = mean_and_error((fit.beta[..., 1] != 0) * 1.0 - (fit.beta[..., -1] != 0))
    assert abs(gap) < Z * error < 0.1
    assert ((fit.beta[..., 1] != 0) | (fit.beta[..., -1] != 0)).all()
    assert "The likeliest models" in fit.summary()


@short_runs
def test_a_prior_on_large_models_that_the_chains_may_miss_gets_a_warning():
    run = {"draws": 50, "warmup": 50, "seed": 6}
    noise, X = correlated(100, np.zeros(600), rho=0)
    with pytest.warns(bi.PriorWarning, match=r"83\.3% to models with more columns.*spike_a=120"):
        bi.probit(noise, X, select=bi.SpikeSlab(), **run)
    assert not bi.probit(noise, X, select=bi.SpikeSlab(spike_a=120), **run).posterior.notes
    y, X = correlated(100, 3 * np.eye(600)[0], rho=0)
    assert not bi.probit(y, X, select=bi.SpikeSlab(), **run).posterior.notes


@short_runs
def test_predictions_average_over_models():
    y, X = correlated(50, [0.5, 0, 0])
    fit = bi.probit(y, X, select=PRIOR, draws=200, seed=5)
    beta = fit.beta.reshape(-1, 4)
    assert_allclose(fit.predict()["mean"], special.ndtr(X @ beta.T).mean(axis=1))
    effects = fit.marginal_effects(draws=True)
    assert_allclose((effects != 0).mean(), fit.inclusion[1:])
    assert fit.models(8)["probability"].sum() == pytest.approx(1)
    with pytest.raises(ValueError, match="averages over models"):
        bi.compare([fit, fit])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"select": True}, "must be a SpikeSlab"),
        ({"select": PRIOR, "prior": "weak"}, "goes with no other"),
        ({"prior": PRIOR}, "goes in select="),
        ({"select": bi.SpikeSlab(always="x9")}, "always names 'x9'"),
        ({"select": bi.SpikeSlab(always="x1")}, "no columns to choose"),
    ],
)
def test_bad_selections_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        bi.probit(*correlated(20, [1]), **options)
