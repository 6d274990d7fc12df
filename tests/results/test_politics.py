"""Ranks, pivots and parties, against loops over the draws."""

import statistics

import bayesideal_rs as bi
import numpy as np
import pandas as pd
import pytest
from models import quick
from numpy.testing import assert_allclose
from results.made_up import flat, ideal_fit
from scipy.stats import rankdata

EARLY = [1, *range(3, 12)]
LATE = list(range(2, 12))


def assert_describes(row, draws, level=0.95):
    ends = np.quantile(draws, [(1 - level) / 2, (1 + level) / 2])
    expected = [np.mean(draws), np.std(draws, ddof=1), *ends]
    assert_allclose(row[["mean", "sd", "lower", "upper"]].astype(float), expected, atol=1e-9)


def holders(x, rows, place):
    return [sorted(rows, key=lambda row: draw[row])[place] for draw in x]


def chances(table):
    return {id_ - 100: p for id_, p in zip(table["id"], table["probability"], strict=True)}


def test_members_follow_the_draws(fit, planar):
    assert_describes(fit.member_table(0.8).iloc[4], flat(fit, "x")[:, 4], 0.8)
    assert fit.members["votes"].tolist() == (~np.isnan(fit.votes.matrix())).sum(1).tolist()
    assert_allclose(planar.members[["mean_1", "mean_2"]], flat(planar, "x").mean(0))
    assert_allclose(planar.members["rhat_2"], planar.diagnostics["rhat"][1::2])


def test_a_column_of_the_data_gives_way_to_an_estimate():
    fit = ideal_fit()
    fit.votes.members["mean"] = "theirs"
    assert set(fit.members["source_mean"]) == {"theirs"}
    assert_allclose(fit.members["mean"], flat(fit, "x").mean(0))


def test_ranks_leave_out_the_president(fit):
    expected = rankdata(flat(fit, "x")[:, 1:], axis=1)
    table = fit.ranks().sort_values("id")
    assert table["id"].tolist() == list(range(101, 112))
    assert_allclose(table["mean"], expected.mean(0))
    assert_allclose(table["lower"], np.quantile(expected, 0.025, axis=0, method="lower"))
    assert_allclose(table["upper"], np.quantile(expected, 0.975, axis=0, method="higher"))
    assert sorted(fit.ranks(on="v0")["id"] - 100) == EARLY


def test_left_of(fit):
    x = flat(fit, "x")
    row = fit.left_of("M3", "M5").iloc[0]
    assert row["probability"] == np.mean(x[:, 3] < x[:, 5])
    assert_describes(row, x[:, 5] - x[:, 3])
    assert len(fit.left_of({"party": "D"}, {"party": "D"})) == 6 * 5


@pytest.mark.parametrize(
    ("on", "rows"),
    [(None, LATE), ("v2", EARLY), ("2020-01-04", EARLY), (pd.Timestamp("2020-02-20"), LATE)],
)
@pytest.mark.parametrize(("side", "place"), [("left", 2), ("right", -3)])
def test_a_pivot_counts_those_seated(fit, on, rows, side, place):
    x = flat(fit, "x")
    found = holders(x, rows, place)
    assert chances(fit.pivot(3, side=side, on=on)) == {r: found.count(r) / len(x) for r in rows}
    position = fit.pivot_position(3, side=side, on=on).iloc[0]
    assert_describes(position, x[range(len(x)), found])
    assert position["seated"] == 10


@pytest.mark.parametrize(("members", "places"), [(12, [4, 5]), (11, [4])])
def test_an_even_chamber_has_two_middle_members(members, places):
    fit = ideal_fit(members=members)
    x, rows = flat(fit, "x"), list(range(2, members))
    found = [row for place in places for row in holders(x, rows, place)]
    assert chances(fit.median()) == {row: found.count(row) / len(x) for row in rows}
    assert_describes(fit.median_position().iloc[0], [statistics.median(d[rows]) for d in x])


@quick.short_runs
def test_a_count_that_misses_seated_members_says_so(tmp_path):
    codes = np.where(quick.matrix(), 1, 6)
    codes[0], codes[1, 5:], codes[2, 10:] = 9, 9, 0
    quick.fit(bi.RollCall(codes, codes="voteview").filter(min_votes=6)).save(tmp_path / "fit")
    fit = bi.load(tmp_path / "fit")
    with pytest.warns(UserWarning, match="Of the 23 members seated, the fit lacks 2"):
        assert len(fit.pivot(14, side="left")) == 21
    with pytest.warns(UserWarning, match="Of the 24 members seated, the fit lacks 2"):
        assert fit.median_position(on=fit.items["id"][0])["seated"][0] == 22
    fit.report(tmp_path / "report.html")
    assert "the fit lacks 2" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_the_chances_of_a_place_come_with_the_votes_behind_them(fit):
    assert fit.median().sort_values("id")["votes"].tolist() == fit.members["votes"][LATE].tolist()


def test_parties(fit):
    x = flat(fit, "x")
    left, right = x[:, 1::2], x[:, 2::2]
    medians = fit.party_medians()
    assert medians[["party", "members"]].to_numpy().tolist() == [["D", 6], ["R", 5]]
    assert_describes(medians.iloc[1], np.median(right, axis=1))
    gap = fit.party_gap("R", "D")
    assert_describes(gap.loc["gap"], np.median(right, axis=1) - np.median(left, axis=1))
    between = [
        sum(min(r) <= v <= max(d) for v in [*d, *r]) for d, r in zip(left, right, strict=True)
    ]
    assert max(between) > 0
    expected = [np.mean(between), np.ceil(np.quantile(between, 0.975))]
    counts = gap.loc[["overlap", "overlap_share"], ["mean", "upper"]]
    assert_allclose(counts, [expected, np.divide(expected, 11)])
    assert_allclose(fit.party_gap(100, 200, by="party_code")["mean"], gap["mean"])


def test_another_dimension(planar):
    expected = rankdata(flat(planar, "x")[:, 1:, 1], axis=1).mean(0)
    assert_allclose(planar.ranks(dim=2).sort_values("id")["mean"], expected)


def test_each_period_has_its_own_median(dynamic):
    x, members = flat(dynamic, "x"), dynamic.members
    assert len(members) == x.shape[1]
    for _, row in dynamic.period_medians().iterrows():
        rows = members.index[(members["period"] == row["period"]) & (members["id"] != 100)]
        assert_describes(row, np.median(x[:, rows], axis=1))
        found = holders(x, rows, 4) + holders(x, rows, 5)
        assert row["probability"] == max(map(found.count, rows)) / len(x)
        assert row["name"] == dynamic.median(period=row["period"])["name"][0]
    for on in ("v15", "2020-02-01"):
        assert dynamic.median(on=on).equals(dynamic.median(period=2001))


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda fit: fit.pivot(11, side="left"), "10 members seated"),
        (lambda fit: fit.pivot(3, side="up"), "side must be"),
        (lambda fit: fit.median(on="v99"), "No roll call has the id"),
        (lambda fit: fit.median(on=2020), "No roll call has the id"),
        (lambda fit: fit.median(on="1999-01-01"), "outside the roll calls"),
        (lambda fit: fit.median(on="1-2-x"), "YYYY-MM-DD"),
        (lambda fit: fit.median(on={"term": 2000}), "matches 10 roll calls"),
        (lambda fit: fit.median(period=2000), "RandomWalk"),
        (lambda fit: fit.period_medians(), "no periods"),
        (lambda fit: fit.ranks(dim=2), "dim must be"),
        (lambda fit: fit.ranks(level=95), "level must be"),
        (lambda fit: fit.left_of("M3", 103), "same member"),
        (lambda fit: fit.party_gap("D"), "both parties"),
        (lambda fit: fit.party_gap("D", "D"), "two different"),
        (lambda fit: fit.party_gap("D", "Green"), "no value 'Green'"),
        (lambda fit: fit.party_medians(by="faction"), "no column 'faction'"),
    ],
)
def test_bad_questions(fit, ask, message):
    with pytest.raises(ValueError, match=message):
        ask(fit)


def test_a_dynamic_fit_asks_for_a_period(dynamic):
    with pytest.raises(ValueError, match="pass period=, one of 2000, 2001, 2002"):
        dynamic.ranks()
    with pytest.raises(ValueError, match="cast no vote in period 2002"):
        dynamic.left_of("M1", "M3", period=2002)
