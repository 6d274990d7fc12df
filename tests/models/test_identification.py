"""The reported scale: its origin, unit, sign and axes."""

import bayesideal_rs as bi
import numpy as np
import pytest
from bayesideal_rs.sampling.blocs import member_sigmas
from bayesideal_rs.sampling.identify import Frames
from models.quick import chamber, fit, matrix, short_runs
from numpy.testing import assert_allclose

pytestmark = short_runs
PLANAR = {"members": 40, "items": 120, "dims": 2}


def utilities(draws):
    x, beta = (draws[name].reshape(*draws[name].shape[:3], -1) for name in ("x", "beta"))
    return draws["alpha"][:, :, None] + x @ beta.swapaxes(2, 3)


@pytest.mark.parametrize(
    "model",
    [
        {"covariates": "age", "right": {"party": "Blue"}},
        {"anchors": {500: -3, 501: 8}},
        {"dims": 2},
        {"prior": bi.RandomWalk(0.2, "term")},
    ],
)
def test_identifying_changes_no_probability(monkeypatch, model):
    identified = fit(chamber(), **model)
    monkeypatch.setattr(Frames, "apply", lambda *_: None)
    raw = fit(chamber(), **model)
    assert not np.allclose(raw.draws["x"], identified.draws["x"])
    # The items are stored in single precision.
    assert_allclose(utilities(identified.draws), utilities(raw.draws), atol=1e-3)
    if "sigma" in raw.draws:
        assert_allclose(np.abs(residuals(identified)), np.abs(residuals(raw)), atol=1e-8)


def residuals(result):
    latent, z = result.posterior.latent, result.posterior.covariates.standardised
    gamma = np.take_along_axis(latent["gamma"], latent["bloc"][..., None].astype(int), axis=2)
    fitted = gamma[..., 0] + (gamma[..., 1:] * z).sum(axis=3)
    draws, levels = result.draws | result.posterior.latent, result.posterior.covariates.levels
    return (result.draws["x"] - fitted) / member_sigmas(draws, levels)


@pytest.mark.parametrize(("sparse", "first_used"), [(3, 3), (13, 0)])
def test_members_with_twenty_votes_fix_the_scale_unless_most_have_fewer(sparse, first_used):
    Y = matrix()
    Y[-1] = 1 - Y[-2]  # No item can become unanimous.
    Y[0, 19:] = Y[1:sparse, 5:] = Y[sparse, 20:] = np.nan
    result = fit(Y)
    assert result.members["votes"][[0, sparse]].tolist() == [19, 20]
    x = result.extend(5).draws["x"][..., first_used:]
    assert_allclose(x.mean(axis=2), 0, atol=1e-12)
    assert_allclose(x.std(axis=2), 1)


def test_right_picks_the_sign_and_nothing_else():
    red, blue = (fit(chamber(), right={"party": name}) for name in ("Red", "Blue"))
    assert_allclose(red.draws["x"], -blue.draws["x"])
    reds = red.members.query("party == 'Red'")
    assert (red.draws["x"][..., reds.index].mean(axis=2) > 0).all()
    assert "On the right: party = Red (8 members)." in red.summary()
    name = reds["name"].iloc[0]
    by_name = fit(chamber(), right=name.partition(",")[0])
    assert_allclose(by_name.draws["x"], red.draws["x"])
    assert f"On the right: {name}." in by_name.summary()


def test_by_default_the_smaller_camp_is_positive_for_every_seed():
    for seed in range(6):
        result = fit(chamber(), seed=seed)
        assert result.members.query("party == 'Red'")["mean"].mean() > 0
    assert "no political meaning" in result.summary()


def test_but_republicans_are_on_the_right():
    votes = chamber()
    votes.members["party"] = np.where(votes.members["party"] == "Red", "D", "R")
    assert fit(votes).members.query("party == 'R'")["mean"].mean() > 0


def test_two_dimensions_are_white_ordered_and_the_same_for_every_seed():
    rng = np.random.default_rng(0)
    x = np.column_stack([rng.gamma(2, size=60), rng.gamma(2, size=60)])
    x = np.linalg.qr(x - x.mean(axis=0)).Q * np.sqrt(60)
    Y = x @ (rng.normal(size=(2, 200)) * [[0.7], [2]]) + rng.normal(size=(60, 200)) > 0
    means = []
    for seed in range(3):
        draws = fit(Y, dims=2, seed=seed, warmup=60).draws["x"]
        assert_allclose(draws.mean(axis=2), 0, atol=1e-12)
        assert_allclose(draws.swapaxes(2, 3) @ draws / 60 - np.eye(2), 0, atol=1e-12)
        means.append(draws.mean(axis=(0, 1)))
        assert np.abs(means[-1].T @ x).argmax(axis=1).tolist() == [1, 0]
        assert (np.diag(means[0].T @ means[-1]) > 0).all()


def test_anchors_are_hit_in_every_draw():
    anchors = {0: (0, 0), 1: (1, 0), 2: (0, 2)}
    result = fit(matrix(**PLANAR), dims=2, anchors=anchors).extend(5)
    assert_allclose(result.draws["x"][:, :, :3] - list(anchors.values()), 0, atol=1e-8)


def test_a_random_walk_has_a_row_for_each_period_voted_in():
    votes = chamber()
    Y = votes.matrix()
    Y[0, 20:40] = Y[1, :20] = np.nan
    votes = bi.RollCall(Y, votes.members, votes.items.astype({"term": str}))
    result = fit(votes, prior=bi.RandomWalk(0.2, "term"), right={"party": "Blue"})
    assert result.members["period"][:7].tolist() == [8, 10, 9, 10, 8, 9, 10]
    assert result.members.query("party == 'Blue'")["mean"].mean() > 0


@pytest.mark.parametrize("sign", [-1, 1])
def test_a_prior_that_fixes_the_sign_is_obeyed(sign):
    votes = chamber()
    votes.members["start"] = np.where(votes.members["party"] == "Red", sign, -sign)
    result = fit(votes, prior=bi.RandomWalk(0.2, "term", "start", 0.5))
    reds = result.members.index[result.members["party"] == "Red"]
    assert (sign * result.draws["x"][..., reds].mean(axis=2) > 0).all()
    assert "The prior's means fix the sign." in result.summary()
