"""What a fit can tell a methods section: its priors, its settings, its moves and its draws."""

import bayesideal_rs as bi
import numpy as np
import pytest
from bayesideal_rs import _core
from models.quick import short_runs
from numpy.testing import assert_allclose, assert_array_equal
from storage.specimens import ROWS, RUN, SPECIMENS, votes

pytestmark = short_runs


def words(fit):
    return " ".join(fit.summary().split())


def test_every_number_of_the_bloc_model_is_stated(tmp_path):
    prior = bi.Blocs(7, 1.1, 4.5, 1.2, 1.3, 1.4, 1.5, 0.016)
    fit = bi.ideal(votes(), "age + party", prior=prior, alpha_sd=2.5, beta_sd=3.5, thin=3, **RUN)
    fit.report(tmp_path / "report.html")
    for text in (words(fit), (tmp_path / "report.html").read_text(encoding="utf-8")):
        for statement in [
            "sd 2.5 for α and 3.5 for β",
            "in proportion to 1/G! on 1 to 7 and whose shares are Dirichlet(1.1)",
            "4.5 degrees of freedom and scale 1.2",
            "Beta(1.3, 1.4)",
            "half-normal with scale 1.5, and at least 0.016",
            "number of columns) and sd 0.75",
            "of mean 0 and variance 1/(50 + 2N), in the log",
            "each of the 2 levels of the factors",
            "mean −½ log 2 and sd 1",
            "Covariates: age, party, in 2 columns",
            "over all 10 members",
            "2 chains ran 40 sweeps of warm-up and then 36, one in 3 kept; seed 1",
            "≥ 400 for every x and sigma",
            f"bayesideal_rs {_core.VERSION}.",
        ]:
            assert statement in text


@pytest.mark.parametrize(("literal", "floor"), [(False, 0.1), (True, 0.001)])
def test_the_default_floor_is_stated_and_saved(literal, floor, tmp_path):
    bi.ideal(votes(), prior=bi.Blocs(), literal=literal, **RUN).save(tmp_path / "fit")
    fit = bi.load(tmp_path / "fit")
    assert fit.settings["prior_settings"]["sigma_min"] == floor
    assert f"with scale 1, and at least {floor}." in words(fit)
    assert ("half-Cauchy" in words(fit)) == ("is uniform on 1 to 10" in words(fit)) == literal
    observed = bi.bloc_regression(np.arange(9), literal=literal, **RUN)
    assert observed.settings["prior_settings"]["sigma_min"] == 0.001


def test_each_bloc_has_its_own_sd_and_each_term_its_slab_scale():
    rng = np.random.default_rng(0)
    x = np.append(rng.normal(0, 1, 150), rng.normal(30, 4, 150))
    fit = bi.bloc_regression(x, rng.normal(size=(300, 1)), draws=200, chains=2, seed=1)
    rows = [line.split() for line in fit.summary().splitlines()]
    sds = [float(row[3]) for row in rows if row[:2] in (["1", "150"], ["2", "150"])]
    # A posterior sd of σ is σ/√(2n), or 6%.
    assert_allclose(sds, x.reshape(2, -1).std(axis=1), rtol=0.06)
    assert fit.to_arviz().posterior["term"].values.tolist() == fit.terms.index.tolist()


def test_only_a_chamber_that_votes_in_blocs_is_told_of_the_floor():
    for sigma in 0.001, 0.7:
        truth = bi.simulate(60, 150, shares=[1, 1], sigma=sigma, seed=1)
        fit = bi.ideal(truth.votes, prior=bi.Blocs(), draws=100, chains=2, seed=1)
        assert ("the width of their intervals is the prior's" in words(fit)) == (sigma < 0.1)


def test_priors_that_differ_are_listed():
    prior = bi.RandomWalk(0.2, "term", first_mean={"C": -1.5}, first_sd=2)
    walk = words(bi.ideal(votes(), prior=prior, **RUN))
    assert "first period is normal with mean first_mean (below) and sd 2" in walk
    assert "A step is normal with sd 0.2" in walk
    assert "B 0.000 C -1.500 D 0.000" in walk
    assert "to put A at -1; J at 1." in words(SPECIMENS["anchored"]())
    probit = words(bi.probit("y ~ age", ROWS, [0, 0.5], [0, 0.25], **RUN))
    assert "coefficient mean sd Intercept 0.000 inf age 0.500 2.000" in probit
    assert "mean 0 and sd 2 for each coefficient" in words(SPECIMENS["probit"]())


@pytest.mark.parametrize("name", ["blocs", "plane", "regression", "probit"])
def test_sampler_stats_count_each_chains_moves_since_warm_up(name):
    fit = SPECIMENS[name]()
    first = fit.sampler_stats
    assert_allclose(first.groupby("chain")["share"].sum(), [1, 1])
    assert (first["accepted"] <= first["tries"]).all()
    later = fit.extend(30).sampler_stats
    assert later["move"].equals(first["move"])
    assert (later["tries"] >= first["tries"]).all()
    assert later["tries"].sum() > 2 * first["tries"].sum()
    tried = later[later["tries"] > 0]
    assert_allclose(tried["acceptance"] * tried["tries"], tried["accepted"])


@pytest.mark.parametrize("name", ["blocs", "regression"])
def test_coefficient_draws_are_those_behind_the_tables(name):
    fit = SPECIMENS[name]()
    table = fit.bloc_coefficients().set_index(["bloc", "covariate"])
    draws = fit.coefficient_draws()
    assert draws.index[13] == (1, 1)
    assert draws.columns.equals(table.index)
    assert_allclose(draws.median(), table["median"])
    own = fit.coefficient_draws(["C", "H"])
    for member in "CH":
        assert_allclose(own[member].mean(), fit.coefficients.loc[member])


def test_a_probit_has_what_every_fit_has(tmp_path):
    with pytest.warns(bi.ConvergenceWarning, match="Call fit.extend") as caught:
        fit = bi.probit("y ~ age", ROWS, 0, 0.25, **RUN)
    assert caught[0].filename == __file__
    assert_array_equal(fit.coefficient_draws().loc[1, "age"], fit.beta[1, :, 1])
    assert fit.extend().converged
    assert fit.diagnostics["label"].tolist() == fit.names
    longer = bi.probit("y ~ age", ROWS, 0, 0.25, seed=2)
    error = np.hypot(fit.log_marginal_se, longer.log_marginal_se)
    assert abs(fit.log_marginal - longer.log_marginal) < 4 * error
    fit.report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert fit.verdict in page
    assert page.count("<img") == 2
