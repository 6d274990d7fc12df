"""What users do with a fit: tables, predictions, effects, comparison, plots and saving."""

import pickle

import bayesideal_rs as bi
import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from bayesideal_rs.storage.records import from_parts, to_parts
from probit.exact import MIXED, X10, simulate
from scipy.stats import norm

mpl.use("Agg")


@pytest.fixture(scope="module")
def data():
    y, X = simulate(200, [0, 0.7, -0.3])
    columns = {"y": y, "age": 40 + 9 * X[:, 1], "smokes": X[:, 2] > 0, "race": np.arange(200) % 3}
    return pd.DataFrame(columns).set_axis(range(500, 700))


@pytest.fixture(scope="module")
def fit(data):
    return bi.probit("y ~ age + I(age**2) + smokes + C(race)", data, 0, 0.1, seed=1)


def by_hand(fit, rows):
    """Each draw's linear predictor for each row, without the formula machinery."""
    columns = [
        np.ones(len(rows)),
        rows.age,
        rows.age**2,
        rows.smokes,
        rows.race == 1,
        rows.race == 2,
    ]
    return fit.beta.reshape(-1, 6) @ np.array(columns, dtype=float)


def test_the_table(fit):
    table, draws = fit.table(level=0.8), fit.draws["beta"].reshape(-1, 6)
    assert list(table.index[:2]) == ["Intercept", "age"]
    assert np.allclose(table[["lower", "upper"]].T, np.quantile(draws, [0.1, 0.9], axis=0))
    assert np.allclose(table.p_positive, (draws > 0).mean(axis=0))
    assert fit.verdict in repr(fit.summary())


def test_user_text_is_escaped():
    fit = bi.probit(
        pd.Series(MIXED, name="<i>"), pd.DataFrame(X10, columns=["<b>", "$x^$"]), seed=1
    )
    assert not any(tag in fit._repr_html_() for tag in ("<b>", "<i>"))
    figure = fit.plot_trace()[0].figure
    figure.canvas.draw()
    plt.close(figure)


def test_predictions(fit, data):
    new = pd.DataFrame({"race": [2.0, 0], "smokes": [1, 0], "age": [30, 55]}, index=["a", "b"])
    expected, table = norm.cdf(by_hand(fit, new)), fit.predict(new, level=0.9)
    assert list(table.index) == ["a", "b"]
    assert np.allclose(table["mean"], expected.mean(axis=0))
    assert np.allclose(table.upper, np.quantile(expected, 0.95, axis=0))
    assert np.allclose(fit.predict({"race": 2, "smokes": True, "age": 30}), fit.predict(new[:1]))
    pd.testing.assert_frame_equal(fit.predict(), fit.predict(data))


def test_predictions_from_a_matrix_go_by_name_and_ignore_later_changes():
    X = X10.copy()
    fit = bi.probit(MIXED, X, seed=1)
    X[:] = 0
    assert np.allclose(fit.predict([1, 3]), fit.predict()[2:3])
    frame = pd.DataFrame(X10, columns=["one", "x"])
    assert np.allclose(bi.probit(MIXED, frame, seed=1).predict(frame[["x", "one"]]), fit.predict())


def test_new_rows_are_centred_as_the_fitted_ones(data):
    fit = bi.probit("y ~ scale(age)", data, seed=1)
    pd.testing.assert_frame_equal(fit.predict(data[:2]), fit.predict()[:2])
    with pytest.raises(ValueError, match="depends on the other rows"):
        bi.probit("y ~ I(age - age.mean())", data, seed=1).predict(data[:2])


def test_bad_new_rows(fit, data):
    for new, message in [
        (data.assign(race=7), "'race' holds 7, which the fit never saw"),
        (data.drop(columns="age"), "no column 'age'"),
        (data.assign(age=np.inf), "'age' is inf in row 500"),
        (data.assign(age="old"), "must hold numbers"),
        (np.ones((2, 3)), "3 columns, and the fit has 6"),
    ]:
        with pytest.raises(ValueError, match=message):
            fit.predict(new)


def test_marginal_effects(fit, data):
    beta = fit.beta.reshape(-1, 6)
    slope = norm.pdf(by_hand(fit, data)) * (beta[:, [1]] + 2 * beta[:, [2]] * data.age.to_numpy())

    def contrast(name, value):
        after, before = (by_hand(fit, data.assign(**{name: v})) for v in (value, 0))
        return norm.cdf(after) - norm.cdf(before)

    expected = [slope, contrast("smokes", 1), contrast("race", 1), contrast("race", 2)]
    table = fit.marginal_effects()
    assert list(table.change) == ["slope", "True vs False", "1 vs 0", "2 vs 0"]
    assert np.allclose(table["mean"], [effect.mean() for effect in expected])
    assert np.allclose(table.sd, [effect.mean(axis=1).std(ddof=1) for effect in expected])


def test_effects_of_a_matrix_a_step_and_no_variable(data):
    matrix = bi.probit(data.y, data[["age", "smokes"]].assign(one=1), seed=1).marginal_effects()
    formula = bi.probit("y ~ 0 + age + smokes + one", data.assign(one=1), seed=1).marginal_effects()
    assert np.allclose(matrix["mean"], formula["mean"])
    assert list(bi.probit("y ~ I(age > 40)", data, seed=1).marginal_effects().change) == ["+1"]
    assert bi.probit("y ~ 1", data, seed=1).marginal_effects().empty


def test_compare(data):
    fits = [bi.probit(f"y ~ {terms}", data, 0, 1, seed=1) for terms in ("1", "smokes")]
    table = bi.compare(fits, prior=[3, 1])
    odds = 3 * np.exp(fits[0].log_marginal - fits[1].log_marginal)
    assert table.probability["y ~ 1"] == pytest.approx(odds / (1 + odds))
    assert table.bayes_factor["y ~ 1"] / table.bayes_factor["y ~ smokes"] == pytest.approx(odds / 3)
    from_arrays = bi.probit(data.y.to_numpy(), np.ones(200), 0, 1, seed=1)
    assert list(bi.compare({"a": fits[0], "b": from_arrays}).probability) == [0.5, 0.5]


def test_compare_refuses_other_observations_and_flat_priors(data):
    ordered = data.sort_values("y")

    def without(row):
        return bi.probit("y ~ age", ordered.assign(age=ordered.age.drop(row)), 0, 1, seed=1)

    first = without(ordered.index[0])
    for other, message in [
        (without(ordered.index[1]), "their rows differ"),
        (without(ordered.index[-1]), "their responses differ"),
        (without([]), "199 rows and 200"),
        (bi.probit("y ~ 1", data, seed=1), "no marginal likelihood"),
    ]:
        with pytest.raises(ValueError, match=message):
            bi.compare([first, other])


def test_plots(fit):
    traces, histograms = fit.plot_trace(), fit.plot_posterior("age")
    assert [ax.get_title("left").partition(": R-hat")[0] for ax in traces] == fit.names
    assert np.array_equal(traces[1].lines[3].get_ydata(), fit.beta[3, :, 1])
    marks = [line.get_xdata()[0] for line in histograms[0].lines]
    assert marks == pytest.approx([fit.beta[..., 1].mean(), np.median(fit.beta[..., 1])])
    plt.close("all")
    with pytest.raises(ValueError, match="no coefficient 'Age'"):
        fit.plot_trace("Age")


def test_saving_and_pickling(fit, data, tmp_path):
    others = [
        bi.probit(MIXED, X10, seed=1),
        bi.probit("y ~ .", data.astype({"race": "category"}), seed=1),
    ]
    for original in [fit, *others, bi.probit("y ~ 1", data, seed=1)]:
        original.save(tmp_path / "fit")
        for copy in (bi.load(tmp_path / "fit"), pickle.loads(pickle.dumps(original))):
            assert str(copy.summary()) == str(original.summary())
            pd.testing.assert_frame_equal(copy.predict(), original.predict())
            pd.testing.assert_frame_equal(copy.marginal_effects(), original.marginal_effects())


def test_a_formula_from_a_file_is_never_run_as_code(fit, data, tmp_path):
    target = tmp_path / "written.npy"
    parts = to_parts(fit.posterior) | {"design/formula": f"y ~ np.save({str(target)!r}, age)"}
    with pytest.raises(ValueError, match="more than arithmetic"):
        bi.ProbitFit(from_parts(parts)).predict(data)
    assert not target.exists()


@pytest.mark.filterwarnings(r"ignore:\s*ArviZ is undergoing:FutureWarning")
def test_arviz(fit):
    beta = fit.to_arviz().posterior["beta"]
    assert np.array_equal(beta.sel(coefficient="age"), fit.beta[:, :, 1])
