"""Items, predictions and fit statistics, against dense arrays."""

import bayesideal_rs as bi
import numpy as np
import pytest
from numpy.testing import assert_allclose
from results.made_up import flat, ideal_fit
from scipy.special import expit, ndtr

LINKS = {"probit": ndtr, "logit": expit}


def yea_probabilities(fit):
    """(draw, row, item)."""
    x, beta = np.atleast_3d(flat(fit, "x"), flat(fit, "beta"))
    return LINKS[fit.settings["link"]](flat(fit, "alpha")[:, None] + x @ beta.mT)


def cast_probabilities(fit):
    """(draw, member, item) of a static fit, and nan where no vote was cast."""
    y, p = fit.votes.matrix(), yea_probabilities(fit)
    return y * p + (1 - y) * (1 - p)


def test_items(fit, planar):
    alpha, beta = flat(fit, "alpha"), flat(fit, "beta")
    cuts = fit.items[["cut_point_lower", "cut_point", "cut_point_upper"]].T
    assert_allclose(cuts, np.quantile(-alpha / beta, [0.025, 0.5, 0.975], axis=0), rtol=1e-4)
    assert_allclose(fit.items["beta"], beta.mean(0), atol=1e-5)
    assert_allclose(fit.items["yeas"], np.nansum(fit.votes.matrix(), axis=0))
    assert_allclose(planar.items["beta_2"], flat(planar, "beta")[:, :, 1].mean(0), atol=1e-5)
    assert "cut_point" not in planar.items


@pytest.mark.parametrize(("link", "dims"), [("probit", 1), ("logit", 1), ("probit", 2)])
def test_predictions_and_waic(link, dims):
    fit = ideal_fit("Normal", link=link, dims=dims)
    table = fit.predict()
    assert_allclose(table["probability"], yea_probabilities(fit).mean(0).T.ravel(), atol=1e-5)
    assert_allclose(table["vote"], fit.votes.matrix().T.ravel())
    p = cast_probabilities(fit)[:, ~np.isnan(fit.votes.matrix())]
    variance = np.log(p).var(0, ddof=1)
    terms = -2 * (np.log(p.mean(0)) - variance)
    expected = [terms.sum(), terms.std() * len(terms) ** 0.5, variance.sum()]
    assert_allclose(fit.waic().loc[0, ["waic", "se", "p_waic"]], expected, rtol=1e-4)


def test_items_to_predict_may_come_in_any_order(fit):
    assert fit.predict("M4", ["v9", "v2", "v9"])["item"].tolist() == ["v2", "v9"]


def test_a_dynamic_prediction_uses_the_items_period(dynamic):
    row = dynamic.members.query("name == 'M4' and period == 2002").index[0]
    table = dynamic.predict("M4", "v25")
    assert_allclose(table["probability"], [yea_probabilities(dynamic)[:, row, 25].mean()], 1e-4)
    assert set(dynamic.predict("M1")["item"]) == {f"v{j}" for j in range(10)}


@pytest.mark.parametrize(("by", "axis"), [(None, (0, 1)), ("member", 1), ("item", 0)])
def test_fit_statistics(by, axis):
    fit = ideal_fit(draws=50)
    y = fit.votes.matrix()
    share = np.nanmean(y, axis=0)
    minority = np.where(share == 0.5, 0.5 + 0 * y, np.abs(y - (share > 0.5)))
    baseline = np.nansum(minority, axis=axis)

    def statistics(p):
        errors = (p < 0.5).sum(axis=axis)
        return {
            "classification": 1 - errors / (~np.isnan(y)).sum(axis=axis),
            "apre": 1 - errors / np.where(baseline > 0, baseline, np.nan),
            "gmp": np.exp(np.nanmean(np.log(p), axis=axis)),
        }

    table, p = fit.fit_statistics(by), cast_probabilities(fit)
    for name, expected in statistics(p.mean(0)).items():
        assert_allclose(table[name], expected, atol=1e-5)
        draws = np.array([statistics(one)[name] for one in p])
        assert_allclose(table[f"{name}_mean"], draws.mean(0), atol=1e-5)
        assert_allclose(table[f"{name}_lower"], np.quantile(draws, 0.025, axis=0), atol=1e-5)


def test_surprises(fit):
    p = cast_probabilities(fit).mean(0)
    member, item = np.unravel_index(np.argsort(p, axis=None)[:5], p.shape)
    table = fit.surprises(5)
    assert table["id"].tolist() == (100 + member).tolist()
    assert table["item"].tolist() == [f"v{j}" for j in item]
    assert_allclose(table["probability"], p[member, item], rtol=1e-4)


def test_comparing_fits(fit, planar):
    other = ideal_fit(link="logit")
    table = bi.compare_dimensions(fit, other)
    waics = np.array([one.waic()["waic"][0] for one in (fit, other)])
    assert_allclose(table["difference"], waics - waics.min(), atol=1e-9)
    assert (table["difference_se"] > 0).tolist() == (waics > waics.min()).tolist()
    assert table["link"].tolist() == ["probit", "logit"]
    with pytest.raises(ValueError, match="different votes"):
        bi.compare_dimensions(fit, planar)
