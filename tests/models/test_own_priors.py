"""Regressions under `Normal`, priors of chosen members and items, and the model's own scale."""

import bayesideal_rs as bi
import numpy as np
import pytest

pytestmark = pytest.mark.filterwarnings("ignore::bayesideal_rs.ConvergenceWarning")

QUICK = {"seed": 1, "threads": 1, "chains": 2, "draws": 200}
TINY = {"seed": 1, "threads": 1, "chains": 2, "draws": 10, "warmup": 10}
LINE = bi.simulate(30, 80, seed=2)
ORDER = LINE.x.argsort().tolist()


@pytest.mark.parametrize("dims", [1, 2])
def test_a_regression_recovers_its_coefficients_in_the_users_units(dims):
    truth = bi.simulate(80, 100, coefficients=[[0, 1, 0]], sigma=0.5, dims=dims, seed=1)
    truth.votes.members["z0"] *= 10
    fit = bi.ideal(truth.votes, "z0 + z1", prior=bi.Normal(), dims=dims, **QUICK)
    x = fit.draws["x"].mean(axis=(0, 1)).reshape(80, dims)
    left, _, right = np.linalg.svd(truth.x.reshape(80, dims).T @ x)
    expected = np.outer(truth.coefficients[0, 1:] / [10, 1], (left @ right)[0]).ravel()
    table = fit.regression()
    assert (np.abs(table["mean"] - expected) < 4 * table["sd"]).all()
    # The standard error of least squares, were x known.
    assert table["sd"][0] == pytest.approx(truth.sigma / 10 / 80**0.5, rel=0.3) or dims > 1
    assert "z1" in str(fit.summary())


def test_three_fixed_members_stay_where_they_are_put():
    places = {ORDER[2]: 1.0, ORDER[15]: -0.5, ORDER[-3]: -1.0}
    with pytest.raises(ValueError, match="pass them as member_priors="):
        bi.ideal(LINE.votes, anchors=places, **TINY)
    fit = bi.ideal(LINE.votes, member_priors=places, **QUICK)
    assert np.allclose(fit.draws["x"][..., list(places)], list(places.values()), atol=0.006)
    assert all(np.corrcoef(x, LINE.x)[0, 1] < -0.9 for x in fit.draws["x"].mean(axis=1))
    assert "x fixed at -0.5" in " ".join(str(fit.summary()).split())


def test_votes_define_the_dimensions():
    truth = bi.simulate(60, 120, dims=2, seed=3)
    angle = np.arctan2(truth.beta[:, 1], truth.beta[:, 0])
    is_clear = (np.hypot(*truth.beta.T) > 1.5) & (np.abs(truth.alpha) < 1)
    first, second = (int(np.where(is_clear, np.abs(angle - a), 9).argmin()) for a in (0, np.pi / 2))
    priors = {first: [2, 0], second: {"beta": [0, 2], "beta_sd": [0.001, 0.5]}}
    fit = bi.ideal(truth.votes, dims=2, item_priors=priors, beta_sd=1.5, **QUICK)
    for x in fit.draws["x"].mean(axis=1):
        assert all(np.corrcoef(x[:, k], truth.x[:, k])[0, 1] > 0.85 for k in range(2))
    assert np.allclose(
        fit.items.set_index("id").loc[first, ["beta_1", "beta_2"]], [2, 0], atol=0.001
    )


def test_a_dimension_that_no_prior_directs_still_faces_one_way():
    truth = bi.simulate(40, 100, dims=2, seed=3)
    priors = {int(truth.x[:, 0].argmax()): [1.5, 0]}
    fit = bi.ideal(truth.votes, dims=2, member_priors=priors, **QUICK | {"chains": 4})
    second = fit.draws["x"][..., 1].mean(axis=1)
    assert np.corrcoef(second).min() > 0.8


@pytest.mark.parametrize("dims", [1, 2])
def test_unstandardised_draws_keep_the_models_origin_and_scale(dims):
    options = TINY | {"dims": dims, "right": ORDER[0]}
    own, usual = (bi.ideal(LINE.votes, standardise=s, **options) for s in (False, True))

    def utilities(fit):
        x, beta = (fit.draws[k].reshape(2, 10, -1, dims) for k in ("x", "beta"))
        return fit.draws["alpha"][:, :, None] + x @ beta.swapaxes(2, 3)

    assert np.allclose(utilities(own), utilities(usual), atol=1e-3)
    x = own.draws["x"].reshape(20, 30, dims)
    assert x.std(axis=1).max() < 0.9
    assert x[:, ORDER[0], 0].mean() > x[:, :, 0].mean()
    before = own.draws["x"].copy()
    assert np.allclose(
        np.linalg.norm(own.extend(2).draws["x"][:, :10], axis=-1), np.linalg.norm(before, axis=-1)
    )


@pytest.mark.parametrize(
    "model",
    [
        {"covariates": np.sin(np.arange(30)), "prior": bi.Normal(), "dims": 2},
        {"member_priors": {ORDER[0]: {"x": -1, "x_sd": 0.2}}, "item_priors": {3: {"alpha_sd": 1}}},
    ],
)
def test_these_fits_are_saved_extended_and_refitted(model, tmp_path):
    fit = bi.ideal(LINE.votes, **model, **TINY)
    fit.save(tmp_path / "fit.bayesideal")
    loaded = bi.load(tmp_path / "fit.bayesideal")
    assert str(loaded.summary()) == str(fit.summary())
    assert np.array_equal(loaded.extend(3).draws["x"], fit.extend(3).draws["x"])
    assert np.isfinite(fit.sensitivity(**TINY)["change"]).all()
    assert len(fit.score(fit.votes.matrix()[0], **TINY)) == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"member_priors": {0: [1, 2]}}, "must each be a number"),
        ({"member_priors": {0: {"mean": 1}}}, "a prior takes 'x'"),
        ({"member_priors": {0: {"x": 1, "x_sd": 0}}}, "Leave the sd out"),
        ({"member_priors": {0: None}}, "sets nothing"),
        ({"member_priors": {0: 1, "0": 2}}, "second prior"),
        ({"member_priors": {0: 1}, "right": 1}, "already fixes the sign"),
        ({"member_priors": {0: 1}, "prior": bi.Blocs()}, "needs prior=Normal"),
        ({"member_priors": {0: 1}, "prior": bi.RandomWalk()}, "first_mean"),
        ({"item_priors": {999: 1}}, "No roll call has the id 999"),
        ({"item_priors": {0: 1}, "prior": bi.Blocs()}, "not Blocs"),
        ({"item_priors": {0: [1, 0]}, "dims": 2, "standardise": True}, "mixes the dimensions"),
        ({"anchors": {0: -1, 1: 1}, "standardise": False}, "would undo"),
    ],
)
def test_priors_that_cannot_be_honoured_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        bi.ideal(LINE.votes, **options, **TINY)
