"""Responses, formulas, priors and settings: what is accepted, and how the rest is refused."""

import signal
import sys
import time

import bayesideal_rs as bi
import numpy as np
import pandas as pd
import polars as pl
import pytest
from probit.exact import MIXED, X10, simulate

DATA = pd.DataFrame({"y": MIXED, "x": X10[:, 1], "g": list("abababcccc")})


def draws(*arguments, **options):
    return bi.probit(*arguments, seed=1, **options).beta


@pytest.mark.parametrize(
    ("labels", "event"),
    [
        ((False, True), "True"),
        (("No", "Yes"), "Yes"),
        (("control", "case"), "case"),
        (("alive", "dead"), "dead"),
        (("0", "1"), "1"),
    ],
)
def test_responses(labels, event):
    fit = bi.probit(np.array(labels)[MIXED], X10, seed=1)
    assert np.array_equal(fit.beta, draws(MIXED, X10))
    assert f"Event: y = {event}, in 6 of 10 rows." in str(fit.summary())


def test_the_event_can_be_chosen_or_follow_the_categories():
    expected = draws(MIXED, X10)
    assert np.array_equal(draws(2 - MIXED, X10, event=1), expected)
    assert np.array_equal(draws(pd.Categorical.from_codes(MIXED, ["z", "a"]), X10), expected)


def test_every_container_gives_the_same_draws():
    expected = draws(MIXED, X10)
    for arguments in [
        (list(MIXED), X10.tolist()),
        (MIXED[:, None], np.asfortranarray(X10)),
        (MIXED, np.repeat(X10, 2, axis=1).astype(np.float32)[:, ::2]),
        (DATA.y, pd.DataFrame(X10).convert_dtypes()),
        (pl.Series(MIXED), pl.DataFrame(X10)),
        ("y ~ x", DATA.convert_dtypes()),
        ("y ~ .", DATA[["x", "y"]]),
        ("I(y > 0) ~ `x 1`", DATA.rename(columns={"x": "x 1"})),
        ("y ~ I(`x 1`)", pl.from_pandas(DATA.rename(columns={"x": "x 1"}))),
    ]:
        assert np.array_equal(draws(*arguments), expected)
    assert np.array_equal(draws("y ~ x", data=DATA.to_dict("list")), expected)


def test_missing_rows_are_dropped_and_counted():
    extra = pd.DataFrame({"y": [np.nan, 1, 0], "x": [1, np.nan, 2], "g": ["d", "a", " "]})
    messy = pd.concat([extra, DATA]).assign(unused=np.nan)
    fit = bi.probit("y ~ x + g", messy, 0, 1, seed=1)
    assert np.array_equal(fit.beta, draws("y ~ x + g", DATA, 0, 1))
    assert "3 dropped for missing values" in str(fit.summary())
    X = np.ma.masked_equal(np.vstack([X10, [1, -99], [1, 2]]), -99)
    assert np.array_equal(draws([*MIXED, 1, None], X), draws(MIXED, X10))


def test_forms_of_the_prior():
    expected = draws(MIXED, X10, 0.5, 2)
    for precision in ([2, 2], 2 * np.eye(2), [[2]]):
        assert np.array_equal(draws(MIXED, X10, [0.5, 0.5], precision), expected)
    by_name = draws("y ~ x", DATA, {"x": 1, "Intercept": 0}, pd.Series({"x": 9, "Intercept": 1}))
    assert np.array_equal(by_name, draws(MIXED, X10, [0, 1], [1, 9]))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((MIXED + 1, X10), "holds 1, 2.*event="),
        ((np.arange(10), X10), "must take two values"),
        ((MIXED[:9], X10), "9 values, but X has 10 rows"),
        ((X10, X10), "one column of outcomes"),
        ((MIXED,), "response and a matrix"),
        (([], np.ones((0, 2))), "nothing to fit"),
        ((MIXED, X10 * np.nan), "nothing to fit"),
        ((MIXED, np.where(X10 == 3, np.inf, X10)), "'x1' is inf in row 2"),
        ((MIXED, X10 * [1, 1e-200]), "'x1' is below"),
        ((MIXED, X10 * 1j), "real numbers"),
        ((MIXED, DATA), "'g' does not"),
        ((MIXED, np.ones((10, 20_001))), "limit is"),
        ((DATA.y[::-1], DATA[["x"]]), "different row labels"),
        ((MIXED, X10, 1.0), "prior_mean would be ignored"),
        ((MIXED, X10, [1, 1], [0, 1]), "ignored for 'x0'"),
        ((MIXED, X10, [0, 0, 0], 1), "shape .3,., but there are 2"),
        ((MIXED, X10, 0, -1), "semi-definite"),
        ((MIXED, X10, 0, np.nan), "finite"),
        ((MIXED, X10, 0, [[1, 2], [2, 1]]), "semi-definite"),
        ((MIXED, X10, 0, [[0, 1e-9], [1e-9, 1]]), "semi-definite"),
        ((MIXED, X10, 0, [[1, 0.5], [0, 1]]), "symmetric"),
        ((MIXED, X10, 0, {"x0": 1}), "labelled 'x0'"),
        ((MIXED, X10[:, [1, 1]], 0, 1e-40), "beyond double precision"),
        ((MIXED, X10, 1e100, 1), "beyond double precision"),
        ((np.arange(10) > 4, X10, 0, 1e-110), "beyond double precision"),
        (("y ~ x", X10), "needs a data frame"),
        (("x + g", DATA), "response ~ terms"),
        (("y ~ x +", DATA), "Cannot use the formula"),
        (("y + x ~ g", DATA), "one response"),
        (("y ~ X", DATA), "no column 'X'.*Did you mean 'x'"),
        (("y ~ log(x - 1)", DATA), "is -inf in row 0"),
        (("y ~ x", DATA.assign(x=[*"123456789", "?"])), "numbers as text, among them '[?]'"),
        (("y ~ C(id)", {"y": np.arange(9000) % 2, "id": np.arange(9000)}), r"C\(id\) .9,000."),
    ],
)
def test_refusals(arguments, message):
    with pytest.raises(ValueError, match=message):
        bi.probit(*arguments)


def test_bad_settings():
    for options in [{"method": "nuts"}, {"event": 2}, {"data": DATA}, {"draws": 0}]:
        with pytest.raises(ValueError, match=next(iter(options))):
            bi.probit(MIXED, X10, **options)
    with pytest.raises(ValueError, match="memory"):
        bi.probit(MIXED, X10, draws=10**9, chains=1000)


def test_a_seed_fixes_the_result_for_any_thread_count():
    y, X = simulate(30, [0, 3, -3])
    one, three = (bi.probit(y, X, 0, 0.1, seed=5, threads=threads) for threads in (1, 3))
    assert np.array_equal(one.beta, three.beta)
    assert one.marginal == three.marginal
    assert not np.array_equal(one.beta[0], one.beta[1])


@pytest.mark.parametrize("options", [{"draws": 1}, {"draws": 50, "warmup": 0}])
def test_a_short_run_warns_once_and_keeps_its_marginal_likelihood(options):
    with pytest.warns(bi.ConvergenceWarning, match="Not converged") as caught:
        fit = bi.probit(MIXED, X10, 0, [0.5, 10], seed=1, **options)
    assert [warning.filename for warning in caught] == [__file__]
    assert not fit.converged
    assert abs(fit.log_marginal + 7.0783) < 4.5 * fit.log_marginal_se < 0.03


def test_the_call_of_learnbayes():
    out = bi.bayes_probit(MIXED, X10, 4000, {"beta": [0, 0], "P": np.diag([0.5, 10])}, seed=1)
    assert out.beta.shape == (4000, 2)
    assert abs(out.log_marg + 7.0783) < 4.5 * out.fit.log_marginal_se
    assert bi.bayes_probit(MIXED, X10, 4000, {"beta": 0, "P": 0}, seed=1).log_marg is None
    with pytest.raises(ValueError, match="mapping such as"):
        bi.bayes_probit(MIXED, X10, 100, {"mean": 1})


@pytest.mark.skipif(sys.platform == "win32", reason="needs an interval timer")
@pytest.mark.parametrize(("n", "p"), [(20_000, 300), (20_000, 2)], ids=["set-up", "sampling"])
def test_ctrl_c_stops_a_fit_within_half_a_second(n, p):
    y, X = simulate(n, np.zeros(p))
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        start = time.monotonic()
        signal.setitimer(signal.ITIMER_REAL, 0.3)
        with pytest.raises(KeyboardInterrupt):
            bi.probit(y, X, warmup=10**9)
        assert time.monotonic() - start < 0.8
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)
