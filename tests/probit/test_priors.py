"""The weak prior, `prior_sd`, and the warning that a prior has overruled the data."""

import bayesideal_rs as bi
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from probit.exact import (
    MIXED,
    SEPARATED,
    X10,
    Z,
    assert_moments,
    assert_same_marginal,
    assert_same_posterior,
    quadrature,
)


def years(slope):
    rng = np.random.default_rng(0)
    year = rng.integers(1990, 2021, 600)
    return pd.DataFrame({"year": year, "y": slope * (year - 2005) + rng.normal(size=600) > 0})


def test_the_weak_prior_recovers_a_trend_in_calendar_years():
    trend, none = (bi.probit(f, years(0.05), prior="weak", seed=1) for f in ("y ~ year", "y ~ 1"))
    assert_same_posterior(trend.beta, bi.probit("y ~ year", years(0.05), seed=2).beta)
    assert bi.compare([none, trend]).loc["y ~ year", "probability"] > 0.999
    assert_same_marginal(
        trend, bi.probit("y ~ I(7 - year / 50)", years(0.05), prior="weak", seed=2)
    )
    words = "centred and scaled to sd 1, each coefficient is normal with mean 0 and sd 2.5"
    assert words in " ".join(trend.summary().split())


@pytest.mark.parametrize("y", [MIXED, SEPARATED])
def test_the_weak_prior_is_the_normal_that_it_states(y):
    fit = bi.probit(y, 2 * X10, prior=bi.Weak(sd=1.5, intercept_sd=3), draws=10_000, seed=3)
    root = 2 * np.array([[1 / 3, 5.5 / 3], [0, X10[:, 1].std() / 1.5]])
    log_marginal, means, sds = quadrature(y, 2 * X10, [0, 0], root.T @ root, fit)
    assert_moments(fit.beta, means, sds)
    assert abs(fit.log_marginal - log_marginal) < Z * fit.log_marginal_se


@pytest.mark.parametrize("slope", [0.05, 0.01, 0])
def test_a_prior_that_binds_an_uncentred_intercept_gets_a_warning(slope, tmp_path):
    with pytest.warns(bi.PriorWarning, match=r"data on 'year'.*prior=\"weak\"") as caught:
        fit = bi.probit("y ~ year", years(slope), prior_precision=0.04, seed=4)
    assert caught[0].filename == __file__
    fit.save(tmp_path / "fit")
    assert "The prior overrules the data" in bi.load(tmp_path / "fit").summary()
    assert "Prior overrules the data" in bi.to_markdown(fit)


@pytest.mark.parametrize(
    "options",
    [
        {"prior_sd": 0.002},
        {"prior_sd": 0.01, "prior_mean": [0, -0.05]},
        {"prior_precision": [[1, 0.5], [0.5, 1e6]]},
        {"prior": bi.Weak(sd=0.02)},
        {"prior_sd": 0.002, "ordered": True},
    ],
)
def test_so_does_any_prior_far_from_the_data(options):
    with pytest.warns(bi.PriorWarning, match=r"center\(year\)"):
        bi.probit("y ~ center(year)", years(0.05), seed=5, **options)


@pytest.mark.parametrize("options", [{"prior_sd": 5}, {"prior_sd": 0.01, "prior_mean": [0, 0.05]}])
def test_a_prior_that_agrees_with_the_data_gets_none(options):
    assert bi.probit("y ~ center(year)", years(0.05), seed=6, **options).posterior.notes == []


def test_prior_sd_is_the_precision_by_another_name():
    by_sd = bi.probit(MIXED, X10, prior_sd={"x1": 0.5, "x0": np.inf}, seed=7)
    assert_array_equal(by_sd.beta, bi.probit(MIXED, X10, 0, [0, 4], seed=7).beta)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"prior_sd": 1, "prior_precision": 1}, "not both"),
        ({"prior": "weak", "prior_sd": 1}, "not both"),
        ({"prior": "weak", "prior_mean": 1}, "prior_mean goes with"),
        ({"prior": "vague"}, 'must be "weak"'),
        ({"prior_sd": 0}, "prior_sd must be from"),
        ({"prior_sd": np.nan}, "prior_sd must be from"),
        ({"prior_sd": np.eye(2)}, "prior_sd has shape"),
        ({"cutpoint_sd": 1}, "goes with ordered"),
    ],
)
def test_bad_priors_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        bi.probit(MIXED, X10, **options)
