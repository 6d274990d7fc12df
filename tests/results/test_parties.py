"""Tables and plots for chambers of many parties."""

from itertools import combinations

import bayesideal_rs as bi
import numpy as np
import pytest
from bayesideal_rs.plots.style import GREY, PARTY_COLOURS
from matplotlib import pyplot
from matplotlib.colors import to_rgb
from models.quick import fit as short_fit
from models.quick import short_runs
from numpy.testing import assert_allclose
from results.made_up import ideal_fit

pytestmark = short_runs


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    pyplot.close("all")


def test_cohesion_and_rebellions_by_hand():
    # Party A has four members, B two and C one. 1 is yea, 6 nay and 9 absent.
    records = ["111", "116", "169", "669", "616", "669", "161"]
    people = {"name": list("abcdefg"), "party": list("AAAABBC")}
    fit = short_fit(bi.RollCall([list(map(int, r)) for r in records], people, codes="voteview"))
    table = fit.party_table().set_index("party").sort_index()
    assert_allclose(table["rice"], [(0.5 + 0 + 0) / 3, (1 + 0) / 2, np.nan])
    assert_allclose(table["agreement"], [(0.625 + 0.25 + 0.25) / 3, (1 + 0.25) / 2, np.nan])
    assert table["rebellions"].tolist() == [1, 0, 0]
    assert table["spread"]["A"] == pytest.approx(fit.draws["x"][..., :4].std(axis=2).mean())
    absent = fit.party_table(count_absent=True).set_index("party")["agreement"]
    assert absent["A"] == pytest.approx((0.625 + 0.25 + (2 - 2 / 2) / 4) / 3)
    rebels = fit.rebellions()
    assert rebels.loc[0, ["name", "votes", "rebellions", "share"]].tolist() == ["d", 1, 1, 1]
    assert rebels["rebellions"].sum() == 1
    assert rebels.set_index("name")["votes"]["g"] == 0


def test_recorded_abstentions_lower_agreement_however_the_fit_treats_them():
    codes = {"yea": 1, "nay": 6, "abstain": 7, "missing": 9}
    people = {"name": list("abcdef"), "party": list("AAAABB")}
    votes = bi.RollCall([[1, 1], [1, 1], [7, 1], [9, 1], [6, 6], [6, 6]], people, codes=codes)
    for meaning in ("missing", "middle"):
        table = short_fit(votes, abstentions=meaning).party_table().set_index("party")
        assert table.loc["A", ["rice", "agreement"]].tolist() == [1, ((2 - 1 / 2) / 3 + 1) / 2]


def test_a_period_counts_only_its_own_votes(dynamic):
    table = dynamic.rebellions(period=2001)
    cast = dynamic.members.query("period == 2001").set_index("id")["votes"]
    assert (table["votes"].to_numpy() <= cast[table["id"]]).all()
    assert dynamic.party_table(period=2001)["rebellions"].sum() == table["rebellions"].sum() > 0


def test_blocs_serve_wherever_parties_do(fit, planar):
    sizes = fit.blocs["bloc"][1:].value_counts().sort_index()
    assert fit.party_table(by="bloc")["members"].tolist() == sizes.tolist()
    assert fit.rebellions(by="bloc")["bloc"].value_counts().sort_index().equals(sizes)
    legend = fit.plot(by="bloc").get_legend()
    assert [text.get_text() for text in legend.get_texts()] == ["Bloc 1", "Bloc 2"]
    with pytest.raises(ValueError, match=r"prior=Blocs"):
        planar.plot(by="bloc")


def test_each_partys_row_has_its_members_and_its_median(fit):
    ax, table = fit.plot_parties(), fit.party_table()
    labels = [f"{row.party} ({row.members})" for row in table.itertuples()]
    assert [label.get_text() for label in ax.get_yticklabels()] == labels
    assert_allclose(ax.lines[-1].get_xdata(), table["mean"])
    for line, party in zip(ax.lines, table["party"], strict=False):
        own = fit.members[1:].groupby("party").get_group(party)
        assert_allclose(line.get_xdata(), np.sort(own["mean"]))


def test_coefficients_are_beside_their_names(fit):
    ax, table = fit.plot_coefficients(), fit.bloc_coefficients().query("covariate != 'Intercept'")
    labels = [f"Bloc {row.bloc}: {row.covariate}" for row in table.itertuples()]
    assert [label.get_text() for label in ax.get_yticklabels()] == labels
    assert_allclose(np.concatenate([line.get_xdata() for line in ax.lines[1:]]), table["median"])


def test_twenty_parties_have_twenty_colours_that_are_far_apart():
    fit = ideal_fit(members=60, draws=10)
    fit.votes.members["party"] = [f"P{k % 20}" for k in range(60)]
    drawn = {line.get_color() for line in fit.plot().get_legend().get_lines()}
    assert drawn == set(PARTY_COLOURS)
    assert len(drawn) == 20
    for first, second in combinations(map(to_rgb, [*PARTY_COLOURS, GREY]), 2):
        assert np.linalg.norm(np.subtract(first, second)) > 0.2


def test_the_report_of_one_bloc_has_no_heat_maps(tmp_path):
    fit = ideal_fit(draws=10)
    fit.posterior.latent["bloc"][:] = 0
    fit.report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "Who shares a bloc" not in page
    assert all(f"<h2>{title}</h2>" in page for title in ("Coefficients", "Parties"))
