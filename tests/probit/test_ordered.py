"""Ordered probit."""

import bayesideal_rs as bi
import numpy as np
import pandas as pd
import pytest
from models.quick import short_runs
from numpy.testing import assert_allclose
from probit.exact import Z, assert_moments, assert_same_marginal, assert_same_posterior, on_a_grid
from scipy import special, stats

Y12 = np.array([0, 0, 1, 0, 2, 0, 1, 2, 1, 2, 2, 2])
X12 = np.arange(12.0) + 20


def survey(n, seed=0):
    rng = np.random.default_rng(seed)
    data = pd.DataFrame({"age": rng.uniform(20, 80, n), "g": rng.choice(["a", "b", "c"], n)})
    latent = 0.02 * data["age"] + 0.5 * (data["g"] == "b") + rng.normal(size=n)
    return data.assign(y=1 + np.searchsorted([0, 0.8, 1, 2.2], latent))


def both(fit):
    return np.dstack([fit.beta, fit.draws["cutpoints"]])


@pytest.mark.parametrize("sd", [None, 0.5])
@pytest.mark.parametrize("y", [Y12, np.where(np.arange(12) > 2, Y12 & 2, Y12)], ids=["3", "1"])
def test_twelve_rows_match_quadrature(y, sd):
    """With three rows in the middle category, and with one."""
    fit = bi.probit(y, X12, ordered=True, prior_sd=sd, draws=10_000, seed=1)

    def log_density(points):
        """In β, the first cutpoint and the log of the gap."""
        beta, cuts = points[:, :1], points[:, 1:2] + np.exp(points[:, 2:]) * [0, 1]
        ends = np.pad(cuts, [(0, 0), (1, 1)], constant_values=(-np.inf, np.inf))
        chances = special.ndtr(ends[:, y + 1] - beta * X12) - special.ndtr(ends[:, y] - beta * X12)
        logs = np.log(chances.clip(1e-300)).sum(axis=1) + points[:, 2]
        if sd is None:
            return logs
        centred = stats.norm.logpdf(cuts - beta * X12.mean(), scale=2.5).sum(axis=1)
        return logs + centred + np.log(2) + stats.norm.logpdf(beta[:, 0], scale=sd)

    draws = both(fit)
    draws[..., 2] = np.log(draws[..., 2] - draws[..., 1])
    log_marginal, means, sds = on_a_grid(log_density, draws, 45)
    assert_moments(draws, means, sds)
    if sd is None:
        assert fit.log_marginal is None
    else:
        assert abs(fit.log_marginal - log_marginal) < Z * fit.log_marginal_se < 0.02


def test_a_large_survey_matches_polr():
    """MASS 7.3's polr(factor(y) ~ age + g, method = "probit"), with its standard errors."""
    estimates = [0.019029, 0.524193, 0.024195, -0.018268, 0.775173, 0.972634, 2.169374]
    errors = [0.000448, 0.018684, 0.018491, 0.026120, 0.026243, 0.026415, 0.028707]
    table = bi.probit("y ~ age + g", survey(20_000), ordered=True, seed=2).table()
    assert table.index.tolist() == ["age", "g[T.b]", "g[T.c]", "1|2", "2|3", "3|4", "4|5"]
    # The mean is within about 1/√n sds of the mode, to which Monte Carlo error adds.
    assert (abs(table["mean"] - estimates) / errors < 0.02 + Z / np.sqrt(table["ess"])).all()
    assert (abs(table["sd"] / errors - 1) < Z / np.sqrt(table["ess"])).all()


def test_two_answers_are_a_binary_probit():
    data = survey(80).assign(y=lambda data: (data["y"] > 3) * 1)
    binary = bi.probit("y ~ age + g", data, prior="weak", seed=3)
    fit = bi.probit("y ~ age + g", data, prior="weak", ordered=True, seed=4)
    assert_same_posterior(np.dstack([-fit.draws["cutpoints"], fit.beta]), binary.beta)
    assert_same_marginal(fit, binary)
    assert bi.compare({"binary": binary, "ordered": fit})["log_bayes_factor"].min() > -0.05


def test_weights_equal_the_expanded_rows():
    data = survey(30_000).drop(columns="age")
    counted = data.value_counts().reset_index()
    fit = bi.probit("y ~ g", counted, ordered=True, weights="count", prior="weak", seed=5)
    expanded = bi.probit("y ~ g", data, ordered=True, prior="weak", seed=6)
    assert_same_posterior(both(fit), both(expanded))
    assert_same_marginal(fit, expanded)


@pytest.mark.parametrize("formula", ["y ~ age + g", "y ~ 1"])
def test_the_reference_agrees(formula):
    data = survey(60).assign(w=np.arange(60) % 3 + 1, o=np.linspace(0, 1, 60))
    options = {"ordered": True, "prior": "weak", "weights": "w", "offset": "o", "seed": 7}
    fast = bi.probit(formula, data, **options)
    slow = bi.reference.probit(formula, data, draws=800, **options)
    assert_same_posterior(both(fast), both(slow))
    assert_same_marginal(fast, slow)


def test_more_columns_than_rows_keep_the_marginal_likelihood():
    X = np.random.default_rng(0).normal(size=(6, 8))
    options = {"ordered": True, "prior_sd": 0.5, "seed": 8}
    fast = bi.probit([0, 1, 2] * 2, X, **options)
    slow = bi.reference.probit([0, 1, 2] * 2, X, draws=1200, **options)
    assert_same_posterior(both(fast), both(slow))
    assert_same_marginal(fast, slow)


def test_each_outcome_has_its_probability_and_its_effect():
    data = survey(200)
    fit = bi.probit("y ~ age + g", data, ordered=True, draws=500, seed=9)
    beta, cuts = fit.beta.reshape(-1, 3), fit.draws["cutpoints"].reshape(-1, 4)
    ends = np.pad(cuts, [(0, 0), (1, 1)], constant_values=(-np.inf, np.inf))
    distances = ends - (fit.design.X @ beta.T)[..., None]
    predicted = fit.predict()
    assert predicted["outcome"].tolist()[:6] == ["1", "2", "3", "4", "5", "1"]
    assert_allclose(predicted["mean"], np.diff(special.ndtr(distances)).mean(axis=1).ravel())
    slopes = -np.diff(stats.norm.pdf(distances)).mean(axis=0) * beta[:, :1]
    assert_allclose(fit.marginal_effects().loc["age", "mean"], slopes.mean(axis=0))
    assert "lowest first: 1 (" in fit.summary()
    assert fit.to_arviz().posterior["cutpoints"]["cutpoint"].values[0] == "1|2"


@short_runs
def test_the_order_is_declared_and_never_guessed():
    words = np.array(["low", "mid", "high"])[Y12]
    run = {"draws": 10, "seed": 1}
    expected = bi.probit(Y12, X12, ordered=True, **run).draws["cutpoints"]
    declared = pd.Series(pd.Categorical(words, ["none", "low", "mid", "high"], ordered=True))
    for y, order in [(words, ["low", "mid", "high"]), (declared, True)]:
        fit = bi.probit(y, X12, ordered=order, **run)
        assert_allclose(fit.draws["cutpoints"], expected)
        assert fit.table().index[-2:].tolist() == ["low|mid", "mid|high"]
    for y in (words, pd.Series(words, dtype="category")):
        with pytest.raises(ValueError, match=r"order of y's values.* is not known"):
            bi.probit(y, X12, ordered=True)


@pytest.mark.parametrize(
    ("y", "X", "options", "message"),
    [
        (np.sort(Y12), X12, {}, "separated by 'x0'"),
        (Y12, np.column_stack([X12, X12 > 28]), {}, "separated by 'x1'"),
        (Y12, np.column_stack([X12, 40 - X12]), {}, "collinear"),
        (Y12, np.column_stack([X12**0, X12]), {}, "'x0' is constant"),
        (Y12 * 0, X12, {}, "from 2 to 101 values"),
        (Y12, X12, {"ordered": [0, 1]}, "holds 2, which is not among"),
        (Y12, X12, {"ordered": "yes"}, "ordered must be True"),
        (Y12, X12, {"select": bi.SpikeSlab()}, "for binary outcomes"),
    ],
)
def test_what_cannot_be_fitted_is_refused(y, X, options, message):
    with pytest.raises(ValueError, match=message):
        bi.probit(y, X, **{"ordered": True} | options)
