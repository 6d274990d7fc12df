"""What the votes cannot tell, and how a fit says so."""

import bayesideal_rs as bi
import numpy as np
import pytest
from models.quick import SHORT, chamber, fit, short_runs
from numpy.testing import assert_allclose

pytestmark = short_runs
RUN = {"draws": 100, "warmup": 100}
HEADING = "Badly placed by one dimension"


def voting(sizes, patterns, parties=None):
    """Groups of these sizes. Each pattern of the groups' votes is repeated, with 2% of slips."""
    votes = np.repeat(list(patterns), list(patterns.values()), axis=0).T.repeat(sizes, axis=0)
    slips = np.random.default_rng(0).random(votes.shape) < 0.02
    members = {"id": range(sum(sizes))} | ({"party": np.repeat(parties, sizes)} if parties else {})
    return bi.RollCall(votes ^ slips, members)


def test_rebels_who_look_like_moderates_are_named():
    patterns = {(0, 1, 1): 100, (0, 1, 0): 30, (1, 1, 0): 25}
    result = fit(voting([30, 30, 2], patterns), **RUN)
    assert sorted(result.misfits["id"]) == [60, 61]
    assert HEADING in result.summary()
    assert "dims=2" in result.summary()


def test_a_wing_that_lands_beyond_the_opposition_is_named_and_seen_without_parties():
    patterns = {(0, 1, 0): 45, (1, 1, 0): 30, (1, 0, 0): 8, (0, 1, 1): 8}
    result = fit(voting([10, 25, 5], patterns, ["L", "G", "G"]), **RUN)
    assert sorted(result.misfits.query("beyond_rivals")["id"]) == [35, 36, 37, 38, 39]
    nameless = fit(voting([10, 25, 5], patterns), **RUN)
    assert "both ends of the scale vote against" in " ".join(nameless.summary().split())


@pytest.mark.parametrize("votes", [bi.datasets.senate109, chamber])
def test_votes_that_one_dimension_explains_raise_no_doubt(votes):
    result = fit(votes(), **RUN)
    assert result.misfits.empty
    assert HEADING not in result.summary()


def test_left_and_right_are_printed_only_if_someone_fixed_them():
    for options, directed in (({}, False), ({"right": 500}, True)):
        summary = fit(chamber(), **options).summary()
        assert ("from left to right" in summary) == directed
        assert ("from lowest to highest" in summary) != directed


@pytest.mark.parametrize("skew", [-1, 1])
def test_in_an_exam_more_ones_is_positive_wherever_the_long_tail_lies(skew):
    rng = np.random.default_rng(0)
    ability = skew * (rng.gamma(2, size=(60, 1)) - 2)
    Y = ability - 1.5 * skew + rng.normal(size=(60, 30)) > 0
    result = fit(Y)
    assert np.corrcoef(result.members["mean"], Y.sum(axis=1))[0, 1] > 0.8
    assert "more ones are positive" in " ".join(result.summary().split())


def test_identical_records_share_one_answer_unless_their_priors_differ():
    votes, twins = chamber(), [3, 7, 11]
    Y = votes.matrix()
    Y[twins] = Y[np.argsort(fit(votes).members["mean"])[12]]
    votes = bi.RollCall(Y, votes.members, votes.items)
    result, ids = fit(votes), [500 + k for k in twins]
    same = (result.votes.matrix() == result.votes.matrix()[3]).all(axis=1)
    together = result.draws["x"][..., same]
    assert_allclose(result.members["mean"][twins], together.mean())
    assert_allclose(result.members["upper"][twins], np.quantile(together, 0.975))
    assert result.members["mean"].nunique() == len(Y) - same.sum() + 1
    assert result.ranks().set_index("id")["mean"][ids].nunique() == 1
    assert result.median().set_index("id")["probability"][ids].nunique() == 1
    assert result.median()["probability"].sum() == pytest.approx(2)
    assert result.left_of(503, 507)["probability"][0] == 0.5
    assert "exactly the same record" in result.summary()
    for options in ({"covariates": "age"}, {"anchors": {503: 0, 500: 1}}):
        assert fit(votes, **options).members["mean"][[3, 7]].nunique() == 2


def test_sensitivity_reports_the_fits_with_the_item_sds_halved_and_doubled():
    options = {"right": {"party": "Red"}, "beta_sd": 2}
    result = fit(chamber(), **options)
    table = (
        result.sensitivity(**SHORT)
        .set_index(["answer", "name"])
        .sort_index(level=0, sort_remaining=False)
    )
    for column, factor in (("mean", 1), ("halved", 0.5), ("doubled", 2)):
        other = fit(chamber(), **options | {"alpha_sd": 5 * factor, "beta_sd": 2 * factor})
        found = table[column]
        assert_allclose(found["ideal point"][other.members["name"]], other.members["mean"])
        assert_allclose(found["rank"][other.ranks()["name"]], other.ranks()["mean"])
        assert_allclose(found["party gap"], other.party_gap()["mean"]["gap"])
        assert_allclose(found["median"], other.median_position()["mean"])
    change = np.maximum(*(abs(table[column] - table["mean"]) for column in ("halved", "doubled")))
    assert_allclose(table["change_in_sds"] * table["sd"], change)


@pytest.mark.parametrize(
    "model", [{"dims": 2}, {"covariates": "age"}, {"prior": bi.RandomWalk(0.2, "term")}]
)
def test_sensitivity_keeps_every_model_on_its_own_scale(model):
    points = fit(chamber(), **model).sensitivity(**SHORT).query("answer == 'ideal point'")
    assert points[["mean", "halved", "doubled"]].corr().min(axis=None) > 0.9
