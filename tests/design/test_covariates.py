"""From formulas, columns, frames and arrays to coefficients in the user's units."""

import bayesideal_rs as bi
import numpy as np
import pandas as pd
import polars as pl
import pytest
from models.quick import SHORT, assert_same_draws, chamber, fit, short_runs
from numpy.testing import assert_allclose

pytestmark = short_runs
VOTES = chamber()
MEMBERS = VOTES.members


def columns(given):
    design = fit(VOTES, given).posterior.covariates
    values = design.standardised * design.scale + design.centre
    return design, pd.DataFrame(values, columns=design.names)


def test_the_largest_level_is_the_reference():
    result = fit(VOTES, "region + party")
    assert result.inclusion.columns.tolist() == ["region[east]", "region[north]", "party[Red]"]
    assert "Reference levels: region = west; party = Blue." in result.summary()


def test_a_number_can_be_made_a_category():
    design, values = columns("C(code) + np.log(age)")
    assert design.references == {"C(code)": "7"}
    assert_allclose(values["C(code)[3]"], MEMBERS["code"] == 3, atol=1e-12)
    assert_allclose(values["np.log(age)"], np.log(MEMBERS["age"]))


def test_interactions():
    design, values = columns("age * region")
    assert design.terms == {"age": [0], "region": [1, 2], "age:region": [3, 4]}
    expected = MEMBERS["age"] * (MEMBERS["region"] == "north")
    assert_allclose(values["age:region[north]"], expected, atol=1e-12)


def test_a_level_whose_members_were_dropped_gets_no_column():
    Y = VOTES.matrix()
    Y[MEMBERS["region"] == "east"] = np.nan
    for formula in ("region", "C(region)"):
        assert fit(bi.RollCall(Y, MEMBERS), formula).inclusion.shape == (18, 1)


def test_every_form_gives_the_same_draws():
    expected, both = fit(VOTES, "age + region"), ["age", "region"]
    shuffled = MEMBERS.sample(frac=1, random_state=0)
    for form in (
        both,
        "~ 1 + age + region",
        MEMBERS[both],
        shuffled.set_index("id")[both],
        shuffled.set_index("name")[both],
        pl.DataFrame(MEMBERS[both].to_dict("list")),
    ):
        assert_same_draws(fit(VOTES, form), expected)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("height", "height"),
        (["height"], "no column 'height'"),
        ("age ~ party", "no left side"),
        ("age - 1", "intercept"),
        ("age +* party", "formula"),
        ("name", "different category for each"),
        ("np.log(age - 50)", "not finite for"),
        (np.ones(24), "constant"),
        (np.arange(23), "23 rows"),
        (np.zeros((24, 2, 2)), "members × covariates"),
        (np.where(np.arange(24) == 4, np.nan, np.arange(24)), "missing for 'NAME4, First'"),
        (np.ma.masked_equal(np.arange(24), 4), "missing for 'NAME4, First'"),
        (MEMBERS.set_index("id")["age"][1:], "fails for 'NAME0, First'"),
        (MEMBERS.set_index("name")["age"].iloc[:-1], "fails for 'NAME23, First'\\."),
        (MEMBERS[["age", "age"]], "twice"),
        (pd.Series([*range(23), "n/a"]), "numbers as text, among them 'n/a'"),
    ],
)
def test_bad_covariates(given, message):
    with pytest.raises(ValueError, match=message):
        fit(VOTES, given)


def test_row_numbers_in_another_order_are_not_guessed_at():
    shuffled = MEMBERS.sample(frac=1, random_state=0)
    for x, Z in ((shuffled, MEMBERS), (MEMBERS, shuffled)):
        with pytest.raises(ValueError, match="different orders"):
            bi.bloc_regression(x["age"], Z[["code"]], **SHORT)


def test_a_response_and_covariates_from_one_frame_may_repeat_labels():
    frame = MEMBERS.set_index("region")
    labelled = bi.bloc_regression(frame["age"], frame[["code"]], **SHORT)
    assert_same_draws(labelled, bi.bloc_regression(MEMBERS["age"], MEMBERS[["code"]], **SHORT))


def test_coefficients_are_in_the_users_units():
    rng = np.random.default_rng(0)
    Z = pd.DataFrame({"income": rng.normal(5e4, 1e4, 200), "rate": rng.normal(0.03, 0.01, 200)})
    x = 700 + 0.002 * Z["income"] - 3000 * Z["rate"] + rng.normal(0, 2, 200)
    design = np.column_stack([np.ones(200), Z])
    least_squares, squares, *_ = np.linalg.lstsq(design, x)
    sigma = np.sqrt(squares[0] / 197)
    errors = sigma * np.sqrt(np.diag(np.linalg.inv(design.T @ design)))
    result = bi.bloc_regression(x, Z, prior=bi.Blocs(max_blocs=1), draws=300, seed=1).extend(300)
    # The prior is as good as flat here, and there are over 400 effective draws.
    assert result.converged
    assert (np.abs(result.coefficients.iloc[0] - least_squares) < 4 * errors / 20).all()
    assert result.draws["sigma"].mean() == pytest.approx(sigma, abs=4 * sigma / np.sqrt(400) / 20)


@pytest.mark.parametrize(
    ("formula", "names"),
    [
        ("age", lambda m: []),
        ("region + age + party", lambda m: [f"region[{m.region}]", f"party[{m.party}]"]),
        ("C(region, Treatment('north'))", lambda m: [f"C(region, Treatment('north'))[{m.region}]"]),
        ("I(age > 50)", lambda m: [f"I(age > 50) = {m.age > 50:d}"]),
        ("code + party:age", lambda m: [f"code = {m.code}"]),
    ],
)
def test_each_member_is_in_the_level_of_that_name(formula, names):
    design = columns(formula)[0]
    found = [[design.level_names[level] for level in own] for own in design.levels]
    assert found == [names(member) for member in MEMBERS.itertuples()]


def test_the_levels_do_not_depend_on_the_coding():
    levels = [columns(formula)[0].levels[:, 0] for formula in ("region", "C(region, Sum)")]
    assert len(set(zip(*levels, strict=True))) == len(set(levels[1])) == 3
    assert len(set(columns("C(region, Sum)")[0].level_names)) == 3
