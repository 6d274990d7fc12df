"""Newcomers on a fitted scale."""

import bayesideal_rs as bi
import numpy as np
import pandas as pd
import pytest
from bayesideal_rs.sampling.diagnostics import diagnose
from models.quick import SHORT, chamber, fit, matrix, short_runs

pytestmark = short_runs


def court_and_extremist():
    """Ten members' votes on the items that divide the first nine, and the last on their scale."""
    truth = bi.simulate(10, 150, seed=3)
    Y, x = truth.votes.matrix()[truth.x.argsort()], np.sort(truth.x)
    return Y[:, np.ptp(Y[:9], axis=0) > 0], (x[9] - x[:9].mean()) / x[:9].std()


def test_an_extremist_is_not_pulled_in_by_lone_dissents_that_could_not_be_in_the_data():
    (Y, truth), run = court_and_extremist(), {"draws": 300, "warmup": 200}
    row = fit(Y[:9], right=8, **run).score(Y[9], **SHORT | run).iloc[0]
    assert row["lower"] < truth < row["upper"]
    # A joint fit takes it that the items were chosen by all ten.
    x = fit(Y, right=9, **run).draws["x"]
    assert (
        np.quantile((x[..., 9] - x[..., :9].mean(axis=2)) / x[..., :9].std(axis=2), 0.975) < truth
    )


def test_under_the_literal_model_an_extremist_is_placed_as_in_a_joint_fit():
    Y, _ = court_and_extremist()
    run = {"literal": True, "draws": 1000, "warmup": 200}
    x = fit(Y, right=9, **run).draws["x"]
    expected = (x[..., 9] - x[..., :9].mean(axis=2)) / x[..., :9].std(axis=2)
    row = fit(Y[:9], right=0, **run).score(Y[9], draws=1000, chains=2, seed=2).iloc[0]
    ess = diagnose(expected[..., None], 1)[1][0]
    for found, values in (
        (-row["mean"], expected),
        (row["sd"] ** 2, (expected - expected.mean()) ** 2),
    ):
        assert found == pytest.approx(values.mean(), abs=4 * values.std() * np.sqrt(2 / ess))


@pytest.mark.parametrize(
    "model",
    [
        {"covariates": "age", "right": {"party": "Blue"}},
        {"prior": bi.RandomWalk(0.1, "term"), "right": {"party": "Blue"}},
        {"prior": bi.RandomWalk(0.1, "term", {500: 1, 501: -1})},
        {"dims": 2, "link": "logit"},
        {"anchors": {500: 10, 503: 90}},
        {"member_priors": {500: -1, 503: 1}},
    ],
)
def test_newcomers_land_on_the_fits_own_scale(model, tmp_path):
    run, inside = {"draws": 100, "warmup": 100}, np.arange(24) < 21
    fit(chamber().subset(members=inside), **run, **model).save(tmp_path / "fit")
    result = bi.load(tmp_path / "fit")
    scored = result.score(chamber().subset(members=~inside), **(SHORT | run))
    contested = chamber().items["id"].isin(result.items["id"])
    joint = fit(chamber().subset(items=contested), **run, **model).members
    old, new = joint[: len(result.members)], joint[len(result.members) :]
    shared = [column for column in ("id", "period", "votes") if column in joint]
    assert scored[shared].to_numpy().tolist() == new[shared].to_numpy().tolist()
    # The members who are in both fits give the map from one scale to the other.
    old, new = (rows.filter(like="mean").assign(one=1.0).to_numpy() for rows in (old, new))
    expected = new @ np.linalg.lstsq(old, result.members.filter(like="mean"))[0]
    assert (scored.filter(like="lower").to_numpy() < expected).all()
    assert (scored.filter(like="upper").to_numpy() > expected).all()


def test_items_are_matched_by_id():
    result = fit(matrix(missing=0.1))
    y = result.votes.matrix()[4]
    named = pd.Series(y, result.items["id"])[::-1]
    expected = result.score(y, **SHORT)["mean"][0]
    for votes in (named, named.dropna().to_dict(), named.to_frame("someone").T):
        assert result.score(votes, **SHORT)["mean"][0] == expected


@pytest.mark.parametrize(
    ("votes", "options", "message"),
    [
        ({1: 1, "w2": 0}, {}, "no roll call 'w2'"),
        ([1, 0, 1], {}, "rows of fit.items"),
        ({1: 2}, {}, "2"),
        ({1: np.nan}, {}, "yea"),
        ({1: 1}, {"link": "logit"}, "but not 'link'"),
    ],
)
def test_bad_votes_to_score(votes, options, message):
    with pytest.raises(ValueError, match=message):
        fit(chamber()).score(votes, **options)
