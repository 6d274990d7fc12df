"""What `ideal`, `bloc_regression`, the priors and `simulate` accept, drop and refuse."""

import bayesideal_rs as bi
import numpy as np
import pytest
from models.quick import SHORT, assert_same_draws, chamber, fit, matrix, short_runs
from scipy.linalg import block_diag

pytestmark = short_runs
Y = matrix()


@pytest.mark.parametrize("dtype", [bool, "i1", "u2", "i8", "f2", "f4", ">f8", object])
def test_any_dtype(dtype):
    assert_same_draws(fit(Y.astype(dtype)), fit(Y))


def test_any_memory_order_or_mask():
    gaps = matrix(missing=0.1)
    masked = np.ma.masked_equal(np.nan_to_num(gaps, nan=9).astype(int), 9)
    expected = fit(gaps)
    for form in (np.asfortranarray(gaps), gaps.repeat(2, axis=1)[:, ::2], masked, gaps.tolist()):
        assert_same_draws(fit(form), expected)


def test_what_is_dropped_is_listed_and_covariates_follow_the_input():
    kept, z = fit(Y).votes.matrix(), np.random.default_rng(0).normal(size=(24, 2))
    padded = np.insert(np.insert(kept, 5, 1, axis=1), 3, np.nan, axis=0)
    result = fit(padded, np.insert(z, 3, np.nan, axis=0))
    assert result.dropped[["kind", "id", "reason"]].to_numpy().tolist() == [
        ["member", 3, "no votes"],
        ["item", 5, "unanimous"],
    ]
    assert result.members["id"].tolist() == [0, 1, 2, *range(4, 25)]
    assert_same_draws(result, fit(kept, z))


@pytest.mark.parametrize(
    ("votes", "message"),
    [
        (np.where(Y == 1, 2, Y), "2"),
        (np.where(Y == 1, 0.5, Y), "0.5"),
        (np.where(Y == 1, np.inf, Y), "inf"),
        (Y[0], "members × items"),
        (Y[None], "members × items"),
        (np.ones((4, 4)), "both a yea and a nay"),
        (np.full((4, 4), np.nan), "both a yea and a nay"),
        (np.where(block_diag(Y + 1, Y[:9] + 1), block_diag(Y, Y[:9]), np.nan), "2 groups"),
    ],
)
def test_bad_votes(votes, message):
    with pytest.raises(ValueError, match=message):
        fit(votes)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"draws": 0}, "draws must"),
        ({"draws": 2.5}, "draws must"),
        ({"warmup": -1}, "warmup must"),
        ({"chains": True}, "chains must"),
        ({"threads": 0}, "threads must"),
        ({"seed": -1}, "seed must"),
        ({"thin": 0}, "thin must"),
        ({"thin": 2, "draws": None}, "thin= needs draws="),
        ({"progress": "yes"}, "progress must"),
        ({"draws": 10**9, "chains": 1000}, "GB of memory"),
        ({"link": "cloglog"}, "link must"),
        ({"dims": 0}, "dims must"),
        ({"alpha_sd": 0}, "alpha_sd must"),
        ({"beta_sd": np.nan}, "beta_sd must"),
        ({"prior": bi.Normal}, "prior must"),
        ({"prior": bi.Blocs(), "dims": 2}, "one dimension"),
        ({"prior": bi.RandomWalk(), "covariates": "age"}, "would be ignored"),
        ({"right": "NOBODY"}, "NOBODY"),
        ({"right": {"party": ["Red", "Blue"]}}, "every member"),
        ({"right": 500, "anchors": {500: 0, 501: 1}}, "would be ignored"),
        ({"anchors": {500: 0}}, "must map 2 members"),
        ({"anchors": {500: 1, 501: 1}}, "span"),
        ({"anchors": {500: 0, "NAME0": 1}}, "each member once"),
        ({"prior": bi.RandomWalk(0.1)}, "'congress'"),
        ({"prior": bi.RandomWalk(0, "term")}, "step_sd must"),
        ({"prior": bi.RandomWalk([0.1, 0.2], "term")}, "each of the 24"),
        ({"prior": bi.RandomWalk({500: 0.1}, "term")}, "NAME1"),
        ({"prior": bi.RandomWalk(0.1, "term", {500: 1}), "right": 500}, "would be ignored"),
        ({"prior": bi.RandomWalk(0.1, "term"), "anchors": {500: 0, 501: 1}}, "cannot pin"),
    ],
)
def test_impossible_settings(options, message):
    with pytest.raises(ValueError, match=message):
        fit(chamber(), **options)


@pytest.mark.parametrize("name", vars(bi.Blocs()))
@pytest.mark.parametrize("value", [0, np.nan, "1"])
def test_impossible_priors(name, value):
    with pytest.raises(ValueError, match=f"{name} must"):
        bi.Blocs(**{name: value})


@pytest.mark.parametrize(
    ("x", "message"),
    [
        ([1.0], "two or more"),
        ([[1, 2], [3, 4]], "vector"),
        ([1, np.nan, 2], "not finite at 1"),
        (np.ma.masked_equal([1, 2, 9], 9), "not finite at 2"),
        ([2, 2, 2], "constant"),
        (["a", "b"], "real numbers"),
    ],
)
def test_bad_responses(x, message):
    with pytest.raises(ValueError, match=message):
        bi.bloc_regression(x, **SHORT)


def test_a_simulation_is_on_the_reported_scale():
    truth = bi.simulate(2000, 3, shares=(4, 1), coefficients=[[0, 1, 0], [3, 0, -1]], seed=0)
    assert (truth.x.mean(), truth.x.std()) == pytest.approx((0, 1))
    assert np.bincount(truth.bloc).tolist() == [1600, 400]
    design = np.column_stack([np.ones(2000), truth.covariates])
    errors = (truth.x - (design * truth.coefficients[truth.bloc]).sum(axis=1)) / truth.sigma
    assert (errors**2).mean() == pytest.approx(1, abs=4 * np.sqrt(2 / 2000))


@pytest.mark.parametrize(
    "options", [{"members": 1}, {"shares": [0]}, {"coefficients": [1]}, {"seed": "a"}]
)
def test_impossible_simulations(options):
    with pytest.raises(ValueError, match=f"{next(iter(options))} must"):
        bi.simulate(**options)
