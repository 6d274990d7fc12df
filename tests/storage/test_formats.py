"""Stored files of every format and kind, and chains that go on after a journey."""

import copy
import json
import pickle
import subprocess
import sys
from pathlib import Path

import bayesideal_rs as bi
import numpy as np
import pandas as pd
import pytest
from bayesideal_rs.sampling.diagnostics import diagnose
from models.quick import assert_same_draws, short_runs
from numpy.testing import assert_allclose, assert_array_equal
from storage.specimens import AGE, ROWS, RUN, SINCE_FORMAT_2, SPECIMENS, THREE, answers, votes

pytestmark = short_runs
HERE = Path(__file__).parent
SLOW = RUN | {"draws": 4, "warmup": 4}
BY_THE_REFERENCE = {
    "reference blocs": lambda: bi.reference.ideal(votes(), "age", prior=THREE, **SLOW),
    "reference plane": lambda: bi.reference.ideal(votes(), dims=2, **SLOW),
    "reference regression": lambda: bi.reference.bloc_regression(AGE, AGE**2, **SLOW),
    "reference probit": lambda: bi.reference.probit("y ~ scale(age)", ROWS, 0, 1, **SLOW),
    "reference ordered": lambda: bi.reference.probit("y ~ age", ROWS, ordered=True, **SLOW),
    "reference selection": lambda: bi.reference.probit(
        "y ~ age", ROWS, select=bi.SpikeSlab(), **SLOW
    ),
}


@pytest.mark.parametrize(
    ("folder", "name"),
    [("format1", name) for name in SPECIMENS if name not in SINCE_FORMAT_2]
    + [("format2", name) for name in SPECIMENS],
)
def test_a_stored_file_gives_the_answers_that_its_fit_gave(folder, name, tmp_path):
    expected = json.loads((HERE / folder / "answers.json").read_text())[name]
    fit = bi.load(HERE / folder / f"{name}.bayesideal")
    fit.save(tmp_path / "again")
    for opened in (fit, bi.load(tmp_path / "again")):
        for found, wanted in zip(answers(opened), expected, strict=True):
            assert_allclose(found, wanted, rtol=1e-5, atol=1e-6)
        assert "2 chains ran 40 sweeps of warm-up and then 12, all kept" in " ".join(
            opened.summary().split()
        )
    if folder == "format1":
        with pytest.raises(ValueError, match=r"format 1.*seed was 1"):
            fit.extend()
    else:
        assert fit.extend(3).settings["draws"] == 15


def test_format_1_keeps_dates_and_seats():
    fit = bi.load(HERE / "format1/dated.bayesideal")
    assert (fit.settings["seed"], fit.settings["prior"]) == (1, "Blocs")
    assert fit.draws["x"].shape == (2, 40, 12)
    assert fit.members["mean"].corr(fit.members["truth"]) > 0.9
    assert fit.members["rhat"].to_numpy() == pytest.approx(diagnose(fit.draws["x"])[0])
    assert fit.inclusion.shape == (12, 2)
    assert fit.median(on="2020-01-05")["probability"].sum() == pytest.approx(2)
    assert fit.fit_statistics()["classification"][0] > 0.75
    assert "Reference levels: party" in fit.summary()


def test_format_1_categories_of_intervals_and_periods_keep_their_type():
    cut = pd.Series(pd.cut(AGE, 3), name="age")
    pd.testing.assert_series_equal(bi.load(HERE / "format1/cut.bayesideal").members["age"], cut)
    index = bi.load(HERE / "format1/indexed.bayesideal").posterior.response.index
    assert index.names == ["age", "year"]
    assert index.tolist() == list(zip(cut, pd.period_range("2001", "2010", freq="Y"), strict=True))


def test_a_fresh_process_opens_them_too():
    """Arrow knows pandas' own types only in a process that has written one."""
    program = (
        "import sys, bayesideal_rs as bi\n"
        "for path in sys.argv[1:]: print(bi.load(path).members['age'][0])"
    )
    paths = [HERE / folder / "cut.bayesideal" for folder in ("format1", "format2")]
    done = subprocess.run([sys.executable, "-c", program, *paths], capture_output=True, text=True)
    assert done.stdout.splitlines() == [str(pd.cut(AGE, 3)[0])] * 2, done.stderr


@pytest.mark.parametrize("name", SPECIMENS | BY_THE_REFERENCE)
def test_a_saved_or_pickled_fit_extends_as_the_original_does(name, tmp_path):
    fit = (SPECIMENS | BY_THE_REFERENCE)[name]()
    fit.save(tmp_path / "fit")
    copies = [bi.load(tmp_path / "fit"), pickle.loads(pickle.dumps(fit)), copy.deepcopy(fit)]
    fit.extend(5)
    for other in copies:
        assert_same_draws(other.extend(5), fit)
        assert (other.settings, other.summary()) == (fit.settings, fit.summary())
        assert other.sampler_stats["tries"].equals(fit.sampler_stats["tries"])
        for key, values in fit.posterior.latent.items():
            assert_array_equal(other.posterior.latent[key], values)


@pytest.mark.parametrize("engine", [bi, bi.reference], ids=["rust", "reference"])
@pytest.mark.parametrize(
    "model",
    [
        lambda engine, **run: engine.ideal(votes(), "age", prior=THREE, right="J", **run),
        lambda engine, **run: engine.ideal(votes(), prior=bi.RandomWalk(0.2, "term"), **run),
        lambda engine, **run: engine.bloc_regression(AGE, AGE**2, **run),
        lambda engine, **run: engine.probit("y ~ scale(age)", ROWS, 0, 1, **run),
    ],
    ids=["blocs", "walk", "regression", "probit"],
)
def test_the_state_is_whole_so_two_runs_make_one(engine, model):
    whole = model(engine, **RUN | {"draws": 10, "warmup": 10})
    pieces = model(engine, **RUN | {"draws": 4, "warmup": 10}).extend(6)
    for name, values in whole.draws.items():
        # Identifying single-precision items twice rounds them.
        assert_allclose(pieces.draws[name], values, atol=1e-4)
    assert pieces.settings == whole.settings


def test_an_extension_of_a_wide_probit_does_not_repeat_its_prior_draws():
    X = np.eye(3, 8)
    beta = bi.probit([0, 1, 1], X, 0, 1, **RUN).extend(RUN["draws"]).beta
    assert len(np.unique(beta[..., -1].round(12))) == beta[..., -1].size
