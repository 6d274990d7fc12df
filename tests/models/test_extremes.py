"""Tiny and degenerate data, and priors at the ends of their ranges, give finite draws."""

import bayesideal_rs as bi
import numpy as np
import pytest
from models.quick import SHORT, assert_finite, chamber, fit, matrix, short_runs

pytestmark = short_runs
CHAMBERS = {
    "2 × 1": [[1], [0]],
    "2 × 40": [[1] * 40, [0] * 40],
    "40 × 1": [[1]] * 39 + [[0]],
    "identical voters": [[1] * 30] * 10 + [[0] * 30] * 10,
    "a perfect scale": np.tri(12),
    "lone dissents": np.eye(8),
}
BLOC_LIMITS = {
    "max_blocs": (1, 64),
    "concentration": (0.01, 1e300, np.inf),
    "slab_df": (1, 1e6),
    "slab_scale": (1e-3, 1e3),
    "spike_a": (0.01, 1e6),
    "spike_b": (0.01, 1e6),
    "sigma_scale": (1e-3, 1e3),
    "sigma_min": (1e-6, 1),
}


@pytest.mark.parametrize("name", CHAMBERS)
@pytest.mark.parametrize(
    "model", [{}, {"prior": bi.Blocs()}, {"prior": bi.Blocs(), "link": "logit"}]
)
def test_degenerate_chambers(name, model):
    assert_finite(fit(CHAMBERS[name], draws=100, **model))


def test_a_partition_of_many_small_blocs():
    prior = bi.Blocs(max_blocs=64, concentration=np.inf)
    result = fit(CHAMBERS["40 × 1"], prior=prior, warmup=0, draws=100)
    assert result.draws["n_blocs"].max() > 20
    assert result.blocs["certainty"].between(0, 1).all()


def test_dimensions_need_members_and_items():
    assert_finite(fit(np.eye(3), dims=2))
    assert_finite(fit(CHAMBERS["identical voters"], dims=3))
    with pytest.raises(ValueError, match="dims=2 is too many"):
        fit(CHAMBERS["2 × 40"], dims=2)


@pytest.mark.parametrize("model", [{"covariates": "age"}, {"dims": 2}])
@pytest.mark.parametrize("run", [{"draws": 1, "chains": 1}, {"warmup": 0}, {"warmup": 1}])
def test_the_shortest_runs(model, run):
    result = fit(chamber(), **model, **run)
    assert_finite(result)
    assert not result.converged


@pytest.mark.parametrize(
    "setting", [{name: value} for name, ends in BLOC_LIMITS.items() for value in ends], ids=str
)
def test_extreme_bloc_priors(setting):
    votes, prior = chamber(), bi.Blocs(**setting)
    assert_finite(fit(votes, "age + party", prior=prior))
    x, Z = votes.members["age"], votes.members[["party"]]
    assert_finite(bi.bloc_regression(x, Z, prior=prior, **SHORT))


def assert_finite_or_refused(votes, **options):
    """The selection cannot be allowed for under priors that leave almost no item contested."""
    assert_finite(fit(votes, literal=True, **options))
    try:
        result = fit(votes, **options)
    except ValueError as error:
        result = str(error)
    if isinstance(result, str):
        assert "fewer than one item in 200" in result
    else:
        assert_finite(result)


@pytest.mark.parametrize("prior", [bi.Blocs(), bi.Normal()])
@pytest.mark.parametrize("alpha_sd", [0.01, 1000])
@pytest.mark.parametrize("beta_sd", [0.01, 1000])
def test_extreme_item_priors(prior, alpha_sd, beta_sd):
    assert_finite_or_refused(matrix(), prior=prior, alpha_sd=alpha_sd, beta_sd=beta_sd)


@pytest.mark.parametrize("step_sd", [1e-4, 1e3])
@pytest.mark.parametrize("first_sd", [1e-4, 1e3])
@pytest.mark.parametrize("first_mean", [0, {500: 1e3}])
def test_extreme_walks(step_sd, first_sd, first_mean):
    assert_finite_or_refused(chamber(), prior=bi.RandomWalk(step_sd, "term", first_mean, first_sd))


@pytest.mark.parametrize("floor", [1e-3, 1e-6])
def test_ties_pile_sigma_on_its_floor_and_the_fit_says_so(floor):
    x = np.repeat([10.0, 20, 50], 15)
    result = bi.bloc_regression(x, prior=bi.Blocs(sigma_min=floor), **(SHORT | {"warmup": 300}))
    assert_finite(result)
    assert result.draws["sigma"].min() >= floor * x.std() * (1 - 1e-9)
    assert "sigma_min" in result.summary()
    assert result.blocs["bloc"].tolist() == np.repeat([1, 2, 3], 15).tolist()


def test_more_covariates_than_observations():
    rng = np.random.default_rng(0)
    assert_finite(bi.bloc_regression([0, 1], rng.normal(size=(2, 10)), **SHORT))
    assert_finite(
        bi.bloc_regression(np.arange(20), np.arange(20).repeat(2).reshape(-1, 2), **SHORT)
    )
