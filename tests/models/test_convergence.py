"""The convergence rule, and runs that choose their own length."""

import re

import bayesideal_rs as bi
import numpy as np
import pytest
from bayesideal_rs.sampling import run
from bayesideal_rs.sampling.blocs import SEVERAL_MODES
from bayesideal_rs.sampling.convergence import judge
from models.quick import chamber, fit, short_runs
from numpy.testing import assert_allclose

NOISE = np.random.default_rng(0).normal(size=(4, 500, 3))
NAMES = {"x": ["A, a", "B, b", "C, c"]}
CHAIN = np.arange(4.0)[:, None].repeat(500, axis=1)


def test_a_default_run_goes_on_until_it_meets_the_rule():
    result = bi.ideal(chamber(), prior=bi.Blocs(), seed=1)
    table = result.diagnostics.set_index("quantity")
    assert result.converged
    assert table["rhat"][["x", "sigma"]].max() <= 1.01
    assert table.loc[["x", "sigma"], ["ess", "ess_tail"]].min(axis=None) >= 400
    assert table["rhat"]["n_blocs"] <= 1.05


def test_the_verdict_names_only_those_who_fail():
    verdict = judge({"x": NOISE + CHAIN[..., None] * [1, 0, 2]}, NAMES, SEVERAL_MODES, 1)
    assert not verdict.converged
    assert verdict.message.startswith("Not converged for C, c; A, a:")
    assert "prior=Normal()" in verdict.message


def test_a_tail_that_is_seldom_visited_fails_though_the_bulk_is_well_known():
    draws = np.random.default_rng(0).normal(size=(4, 2000, 1))
    for first in (300, 1300):
        draws[:, first : first + 40] += 4
    verdict = judge({"x": draws}, {}, SEVERAL_MODES, 1)
    (row,) = verdict.table.itertuples()
    assert row.rhat <= 1.01
    assert row.ess_tail < 400 < row.ess
    assert not verdict.converged
    assert f"(tails: {int(row.ess_tail)})" in verdict.message


def test_settled_chains_that_stay_apart_are_called_modes_and_wandering_ones_are_not():
    third = (CHAIN == 2)[..., None]
    likelihood = NOISE[..., 0] - 1000 - 2 * third[..., 0]
    watched = {"x": NOISE + third * [0, 10, 0], "log_likelihood": likelihood}
    message = judge(watched, NAMES, SEVERAL_MODES, 1).message
    assert "; ".join(f"{chain.mean():,.1f}" for chain in likelihood) in message
    assert re.search(
        r"modes.*B, b is near -?0.0. in chains 1, 2, 4 and near .* in chain 3", message
    )
    walks = judge({"x": NOISE.cumsum(axis=1)}, NAMES, SEVERAL_MODES, 1)
    assert walks.table["rhat"].max() > 2
    assert "modes" not in walks.message


def test_chains_stuck_at_different_constants_fail_and_at_one_bloc_count_pass():
    assert judge({"x": NOISE, "n_blocs": 0 * CHAIN + 2}, NAMES, SEVERAL_MODES, 1).converged
    for name in ("sigma", "n_blocs"):
        verdict = judge({"x": NOISE, name: CHAIN}, NAMES, SEVERAL_MODES, 1)
        assert verdict.message.startswith(f"Not converged for {name}:")


def test_a_short_run_warns_once_and_is_only_told_to_run_longer():
    with pytest.warns(bi.ConvergenceWarning, match=r"NAME\d+, First; NAME") as caught:
        result = fit(chamber(), draws=40)
    assert [(str(w.message), w.filename.endswith("quick.py")) for w in caught] == [
        (result.verdict, True)
    ]
    assert not result.converged
    assert result.verdict.endswith("Call fit.extend() to run the chains longer.")
    assert result.extend().converged


@short_runs
def test_extending_continues_the_same_chains():
    whole, pieces = fit(chamber(), "age", draws=30), fit(chamber(), "age", draws=10)
    first, stale = pieces.draws["x"], pieces.members
    kept = first.copy()
    pieces.extend(20)
    for name, values in whole.draws.items():
        assert_allclose(pieces.draws[name], values, atol=1e-4)
    assert_allclose(pieces.coefficients, whole.coefficients)
    np.testing.assert_array_equal(first, kept)
    assert not stale.equals(pieces.members)


def test_a_run_out_of_budget_warns_once_and_keeps_few_draws(monkeypatch):
    monkeypatch.setattr("bayesideal_rs.sampling.convergence.MIN_ESS", 10**6)
    monkeypatch.setattr(run, "MAX_SWEEPS", 4000)
    with pytest.warns(bi.ConvergenceWarning) as caught:
        result = bi.ideal(bi.simulate(8, 10, seed=0).votes, prior=bi.Normal(), seed=1)
    assert len(caught) == 1
    assert result.settings["thin"] > 1
    assert result.draws["x"][..., 0].size <= run.MAX_KEPT
    assert result.settings["warmup"] + result.settings["sweeps"] >= 4000
