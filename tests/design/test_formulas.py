"""One formula engine: what it accepts from users of R, and what it refuses, in both models."""

import time

import bayesideal_rs as bi
import numpy as np
import pandas as pd
import pytest
from bayesideal_rs.data.tables import read_table
from bayesideal_rs.design.covariates import build_covariates
from bayesideal_rs.design.design import read_design
from bayesideal_rs.design.formula import Encoder
from bayesideal_rs.design.response import Reading
from numpy.testing import assert_allclose

RNG = np.random.default_rng(0)
DATA = pd.DataFrame({"x": RNG.uniform(1, 3, 60), "z": RNG.normal(size=60), "g": [1, 2, 3] * 20})
DATA = DATA.assign(y=RNG.integers(2, size=60), **{"job.years": DATA["x"]})
MEMBERS = pd.DataFrame({"id": range(60), "name": [f"N{i}" for i in range(60)]})


def probit_columns(terms, data=DATA):
    return read_design(f"y ~ {terms}", data, Reading()).X[:, 1:]


def covariate_columns(terms, data=DATA):
    members = MEMBERS.join(data) if len(data) == 60 else data.assign(id=data.index, name="n")
    found = build_covariates(terms, members, np.arange(len(data)))
    return found.standardised * found.scale + found.centre


in_both_models = pytest.mark.parametrize("columns", [probit_columns, covariate_columns])


@in_both_models
def test_transforms_and_spellings_from_r(columns):
    x, z = DATA["x"], DATA["z"]
    for terms, expected in {
        "I(x^2) + sqrt(x)": [x**2, x**0.5],
        "log(job.years) + job.years": [np.log(x), x],
        "factor(g)": [DATA["g"] == 2, DATA["g"] == 3],
        "center(x) + scale(z)": [x - x.mean(), (z - z.mean()) / z.std()],
        "poly(x, 2, raw=TRUE)": [x, x**2],
        "ifelse(z > 0, x, 0)": [x * (z > 0)],
        "(x + z)^2": [x, z, x * z],
    }.items():
        assert_allclose(columns(terms), np.transpose(expected).astype(float), atol=1e-12)
    assert columns("bs(x, df=4)").shape == (60, 4)


@in_both_models
@pytest.mark.parametrize(
    ("terms", "advice"),
    [
        *[(f"z + {square}", "I(x**2)") for square in ("x**2", "x^2", "x:x", "x*x", "x:z:x")],
        ("log(x)^3", "I(log(x)**3)"),
        ("x - z", "I(x - z)"),
        ("x + (1|g)", "C(g)"),
        ("ns(x, 3)", "cr(x, df=3)"),
        ("relevel(g, 2)", "Treatment"),
    ],
)
def test_a_term_never_vanishes_and_the_refusal_shows_our_spelling(columns, terms, advice):
    with pytest.raises(ValueError, match="Cannot use the formula") as refusal:
        columns(terms)
    assert advice in str(refusal.value)


@in_both_models
@pytest.mark.parametrize(
    ("levels", "message"),
    [
        (["41%", "42%", "43%"], "numbers as text"),
        (["CON", "LAB", "NA"], "may mark a missing value"),
        (["M", "m", "F"], "may be one label"),
    ],
)
def test_doubtful_text_becomes_levels_only_on_request(columns, levels, message):
    data = DATA.assign(c=levels * 20)
    with pytest.raises(ValueError, match=message):
        columns("c", data)
    assert columns("C(c)", data).shape == (60, 2)


@in_both_models
@pytest.mark.parametrize(
    "terms", ["C(np.round(x, 7))", "a * b", "a:b", "*".join("abcdefghijklmnopqr")]
)
def test_too_many_columns_are_refused_before_they_are_built(columns, terms):
    rows = np.arange(30_000)
    data = pd.DataFrame({"y": rows % 2, "x": rows / 7, "a": rows % 400, "b": rows // 75})
    data[["a", "b"]] = "level" + data[["a", "b"]].astype(str)
    start = time.process_time()
    with pytest.raises(ValueError, match=r"limit is|expands to"):
        columns(terms, data)
    assert time.process_time() - start < 3


@pytest.mark.parametrize(
    "term",
    [
        "I(open('marker', 'w') == open)",
        "I(x + 9**9**9**9)",
        "I(x + (1 << 10**10))",
        "I([0] * 10**10)",
        "I(I('a') * 10**10)",
        "poly(x, 10**6)",
        "bs(x, df=99999999)",
        "I(x.to_csv('marker'))",
        "(x + g + open)**99",
    ],
)
def test_a_saved_formula_runs_only_fixed_transforms(term, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    encoder = Encoder(f"y ~ {term}", ["y", "x", "g", "open"], DATA[["x", "g"]], False, True)
    with pytest.raises(ValueError, match=r"more than arithmetic|expands to"):
        encoder.encode(DATA, np.ones((60, 2)))
    assert not any(tmp_path.iterdir())


def test_a_saved_formula_keeps_its_transforms_and_an_old_one_its_meaning():
    ours = "poly(x, 2) + C(g, Treatment(2)) + I(np.where(z > -1, z^2, 2**-1)) + bs(z, knots=[0])"
    for fitted, saved in ((ours, ours), ("x", "x + x**2")):
        design = read_design(f"y ~ {fitted}", DATA, Reading())
        loaded = Encoder(f"y ~ {saved}", design.encoder.columns, design.encoder.frame, False, True)
        assert_allclose(loaded.encode(DATA, design.X), design.X)


@pytest.mark.parametrize(
    ("no", "yes"), [("Nein", "Ja"), ("Нет", "Да"), ("No", "Aye"), ("反対", "賛成")]
)
def test_the_event_is_the_word_for_a_yea(no, yes):
    response = read_design("y ~ x", DATA.assign(y=np.where(DATA["y"], yes, no)), Reading()).response
    assert (response.event, response.y.tolist()) == (yes, (DATA["y"] == 1).tolist())


def test_predictions_go_by_name_and_keep_rows_with_gaps():
    gappy = DATA.assign(x=DATA["x"].mask(DATA.index == 3), g=DATA["g"].mask(DATA.index == 7))
    fit = bi.probit("y ~ x + C(g)", gappy, seed=1, threads=1)
    predicted = fit.predict(gappy)
    assert predicted.index[predicted["mean"].isna()].tolist() == [3, 7]
    assert_allclose(predicted.dropna(), fit.predict())
    X = DATA[["x", "z"]].set_axis(["x0", "x1"], axis=1)
    fit = bi.probit(DATA["y"], X, seed=1, threads=1)
    assert_allclose(fit.predict(X[["x1", "x0"]]), fit.predict())


def test_dropped_rows_are_blamed_for_the_refusal_that_they_cause():
    with pytest.raises(ValueError, match=rf"one value only.*{(DATA.y == 0).sum()} of 60, in z"):
        bi.probit("y ~ z", DATA.assign(z=DATA["z"].where(DATA["y"] == 1)))


def test_the_summary_reports_how_the_table_was_read(tmp_path):
    path = tmp_path / "t.csv"
    table = DATA.assign(z=DATA["z"].mask(DATA.index == 0), unused=["007", "08"] * 30)
    path.write_text("A trial\n" + table.to_csv(index=False, na_rep="."))
    bi.probit("y ~ z", read_table(path), seed=1, threads=1).save(tmp_path / "fit")
    summary = bi.load(tmp_path / "fit").summary()
    assert "Left out row 1 of t.csv" in summary
    assert "'.' is read as missing" in summary
    assert "unused" not in summary


@pytest.mark.parametrize("label", ["id", "name", "who"])
def test_covariates_in_another_order_are_matched_by_label(label):
    given = MEMBERS.assign(who=MEMBERS["name"], z=DATA["z"])[[label, "z"]][::-1]
    for frame in (given.reset_index(drop=True), given.set_index(label)):
        found = build_covariates(frame, MEMBERS, np.arange(60))
        assert_allclose(found.standardised[:, 0] * found.scale + found.centre, DATA["z"])


@pytest.mark.parametrize(
    ("terms", "advice"),
    [
        ("I((x > 2) + (z > 0))", r"1 \* \(a\)"),
        ("I(old + tall)", r"1 \* \(a\)"),
        ("I(-old)", r"-1 \* \(a\)"),
        ("log(x, z)", "takes no base"),
        ("x:2", r"I\(2 \* x\)"),
        ("I(g == 1 | g == 2)", "Conditions are combined"),
    ],
)
def test_arithmetic_that_means_something_else_in_r_is_refused(terms, advice):
    with pytest.raises(ValueError, match=advice):
        probit_columns(terms, DATA.assign(old=DATA["x"] > 2, tall=DATA["z"] > 0))


def test_conditions_are_counted_as_the_refusal_advises():
    counts = probit_columns("I(1 * (x > 2) + 1 * (z > 0))")[:, 0]
    assert_allclose(counts, np.sum([DATA["x"] > 2, DATA["z"] > 0], axis=0))


@pytest.mark.filterwarnings("ignore")
def test_a_value_outside_the_levels_is_refused_whatever_the_warning_filters():
    with pytest.raises(ValueError, match="value 3, which is outside its levels"):
        probit_columns("C(g, levels=[1, 2])")
    design = read_design("y ~ C(np.floor(x))", DATA, Reading())
    with pytest.raises(ValueError, match="value 7, which is outside its levels"):
        design.encode({"x": [7.5]})


@pytest.mark.parametrize("form", ["{} kg", "{}pct", "R${}", "{}.5k"])
def test_many_amounts_with_one_unit_are_not_levels(form):
    data = DATA.assign(w=[form.format(n % 20) for n in range(60)])
    with pytest.raises(ValueError, match="numbers as text"):
        probit_columns("w", data)
    doses = DATA.assign(w=[form.format(n % 3) for n in range(60)])
    assert probit_columns("w", doses).shape == (60, 2)
