"""Frequency weights, binomial trials and offsets."""

import bayesideal_rs as bi
import numpy as np
import pandas as pd
import pytest
from models.quick import short_runs
from numpy.testing import assert_allclose
from probit.exact import Z, assert_moments, assert_same_marginal, assert_same_posterior, on_a_grid
from scipy import special, stats

DOSES = pd.DataFrame({"x": [10.0, 20, 30, 40, 55], "m": [7, 12, 9, 20, 4], "y": [0, 3, 4, 15, 4]})
COUNTED = pd.concat(
    [DOSES.assign(n=DOSES["y"], y=1), DOSES.assign(n=DOSES["m"] - DOSES["y"], y=0)],
    ignore_index=True,
)
EXPANDED = COUNTED.loc[COUNTED.index.repeat(COUNTED["n"])].reset_index(drop=True)
FORMS = {"weights": (COUNTED, {"weights": "n"}), "trials": (DOSES, {"trials": "m"})}


@pytest.fixture(scope="module")
def expanded():
    return bi.probit("y ~ x", EXPANDED, prior="weak", draws=10_000, seed=1)


@pytest.mark.parametrize("form", FORMS)
def test_counts_equal_the_expanded_rows(form, expanded):
    data, options = FORMS[form]
    fit = bi.probit("y ~ x", data, prior="weak", draws=10_000, seed=2, **options)
    assert_allclose(fit.prior.precision, expanded.prior.precision)
    assert_same_posterior(fit.beta, expanded.beta)
    assert_same_marginal(fit, expanded)
    assert "in 26 of 52 observations" in fit.summary()
    # With the same draws, every summary must agree to rounding.
    fit.draws["beta"][:] = expanded.beta
    for summary in (
        lambda fit: fit.marginal_effects(),
        lambda fit: fit.first_differences(),
        lambda fit: fit.predict(at={"x": "mean"}),
        lambda fit: fit.loo(),
    ):
        assert_allclose(*(summary(f).select_dtypes("number") for f in (fit, expanded)), rtol=2e-3)


def test_weights_multiply_trials(expanded):
    halves = DOSES.assign(w=[1, 3, 1, 5, 1], m=[7, 4, 9, 4, 4], y=[0, 1, 4, 3, 4])
    fit = bi.probit("y ~ x", halves, prior="weak", trials="m", weights="w", seed=3)
    assert_same_posterior(fit.beta, expanded.beta)
    assert_same_marginal(fit, expanded)


@pytest.mark.parametrize("size", [1, 300, 30_000, 10**8])
def test_any_counts_with_an_offset_match_quadrature(size):
    """The sizes take each of the three ways in which rows are held."""
    rng = np.random.default_rng(size)
    X, offset = np.column_stack([np.ones(60), rng.normal(size=60)]), rng.normal(0, 0.5, 60)
    trials = rng.integers(1, 4, 60) * size
    y = rng.binomial(trials, special.ndtr(offset + X @ [-0.7, 0.5]))
    fit = bi.probit(y, X, prior_sd=2, trials=trials, offset=offset, draws=5000, seed=4)

    def log_density(beta):
        t = offset + beta @ X.T
        logs = special.log_ndtr(t) @ y + special.log_ndtr(-t) @ (trials - y)
        return logs + stats.norm.logpdf(beta, scale=2).sum(axis=1)

    log_marginal, means, sds = on_a_grid(log_density, fit.beta, 61)
    assert_moments(fit.beta, means, sds)
    # Single precision leaves up to 0.002 in a log likelihood.
    assert abs(fit.log_marginal - log_marginal) < Z * fit.log_marginal_se + 0.002


@pytest.mark.parametrize("method", ["accelerated", "gibbs"])
def test_an_offset_moves_its_columns_coefficient(method):
    data = EXPANDED.assign(o=0.02 * EXPANDED["x"] - 1)
    run = {"prior_sd": [4, 1], "method": method, "draws": 5000}
    plain = bi.probit("y ~ x", data, prior_mean=[-1, 0.02], seed=5, **run)
    fit = bi.probit("y ~ x", data, offset="o", seed=6, **run)
    assert_same_posterior(fit.beta + np.array([-1, 0.02]), plain.beta)
    assert_same_marginal(fit, plain)
    new = pd.DataFrame({"x": [15.0, 50], "o": [0.3, -2]})
    exact = special.ndtr(fit.beta @ [[1, 1], [15, 50]] + [0.3, -2]).mean(axis=(0, 1))
    assert_allclose(fit.predict(new)["mean"], exact)
    assert_allclose(fit.predict(new[["x"]], offset=[0.3, -2])["mean"], exact)
    assert_allclose(fit.predict(at={"x": 15, "o": 0.3})["mean"], exact[0])
    with pytest.raises(ValueError, match="new rows need offset= too, or a column 'o'"):
        fit.predict(new[["x"]])


def test_the_reference_agrees():
    options = {"prior": "weak", "trials": "m", "offset": [0.5, 0, -0.3, 0, 1], "seed": 7}
    fast = bi.probit("y ~ x", DOSES, **options)
    slow = bi.reference.probit("y ~ x", DOSES, draws=600, **options)
    assert_same_posterior(fast.beta, slow.beta)
    assert_same_marginal(fast, slow)


@short_runs
def test_rows_that_count_for_nothing_go_and_gaps_are_counted():
    data = COUNTED.assign(g=np.where(COUNTED["n"] == 0, "unseen", ["a", "b"] * 5), w=COUNTED["n"])
    data["w"] = data["w"].where(data.index != 1)
    fit = bi.probit("y ~ .", data[["y", "x", "g", "w"]], weights="w", prior="weak", draws=20)
    assert (fit.names, fit.design.n_dropped) == (["Intercept", "x", "g[T.b]"], 1)
    assert fit.design.rows.tolist() == [2, 3, 4, 5, 6, 7, 8]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"weights": [1.5] * 5}, "whole numbers.*row 0 has 1.5.*Survey weights"),
        ({"weights": [1, 1, -1, 1, 1]}, "row 2 has -1"),
        ({"weights": [1, 2]}, "shape.*5 rows"),
        ({"weights": "M"}, "no column 'M'.*Did you mean 'm'"),
        ({"weights": 0}, "nothing to fit"),
        ({"weights": 10**10}, "the limit is"),
        ({"weights": pd.Series(1, range(5, 10))}, "different row labels"),
        ({"offset": [0, 0, np.inf, 0, 0]}, "offset must be.*row 2"),
        ({"trials": 3}, "is 4 in a row of 3 trials"),
        ({"trials": None}, "pass trials=.*Multinomial outcomes.*out of"),
        ({"ordered": True}, "give one"),
        ({"method": "gibbs"}, "takes no weights, trials"),
    ],
)
def test_bad_counts_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        bi.probit("y ~ x", DOSES, **{"trials": "m"} | options)


def test_separation_is_found_among_counts():
    with pytest.raises(ValueError, match=r'separated by.*prior="weak"'):
        bi.probit("y ~ x", DOSES.assign(y=[0, 0, 4, 20, 4]), trials="m")


def test_group_intercepts_are_out_of_scope():
    with pytest.raises(ValueError, match="out of this library's scope"):
        bi.probit("y ~ x + (1 | m)", EXPANDED)
