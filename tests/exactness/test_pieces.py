"""Deterministic pieces of the compiled sampler against the reference's, to rounding."""

import os
import subprocess
import sys
from dataclasses import replace
from math import inf

import numpy as np
import pytest
from bayesideal_rs import Blocs, _core
from bayesideal_rs._core import Pieces
from bayesideal_rs.reference import densities
from bayesideal_rs.reference.hyper import ItemScales
from bayesideal_rs.reference.items import Items
from bayesideal_rs.reference.likelihood import Likelihood
from bayesideal_rs.reference.steps import first_event
from bayesideal_rs.reference.sweeps import IdealChain
from bayesideal_rs.spec import BlocSpec, ItemSpec, VotesSpec
from exactness.chambers import votes_spec
from numpy.testing import assert_allclose
from scipy import stats

PRIOR = Blocs(6, 0.7, 4.0, 0.3, spike_a=1.7, spike_b=0.6, sigma_scale=2.5, sigma_min=1e-3)

each_concentration = pytest.mark.parametrize("kappa", [0.7, 1.0, inf])
each_item_model = pytest.mark.parametrize(
    "spec",
    [ItemSpec(link, dims, 2.0, 3.0) for link in ("probit", "logit") for dims in (1, 2, 3, 10)],
    ids=lambda spec: f"{spec.link}-{spec.dims}",
)


@pytest.fixture
def rng():
    return np.random.default_rng(1)


def random_votes(rows, items, rng) -> VotesSpec:
    """Members serve for a while only, so the items fall into groups with different voters."""
    serving = np.abs(np.subtract.outer(np.linspace(0, 1, rows), rng.random(items))) < 0.4
    return votes_spec(serving & (rng.random(serving.shape) < 0.9), rng.random(serving.shape) < 0.5)


def test_event_times(rng):
    intercept, slope = rng.normal(0, 5, 500), np.exp(rng.normal(0, 4, 500))
    slope[intercept > 5] = 0
    cases = intercept, slope, rng.exponential(size=500)
    assert_allclose(np.vectorize(Pieces.first_event)(*cases), first_event(*cases), rtol=1e-12)


@each_item_model
def test_item_rates_and_bounds(spec, rng):
    for size in [0.1, 1.0, 10.0] * 5:
        votes, horizon = random_votes(70, 1, rng), rng.random()
        items, x = (
            Items(Likelihood(votes, spec), spec, ItemScales(None, 1)),
            rng.normal(size=(70, spec.dims)),
        )
        items.theta = rng.normal(0, size, items.theta.shape)
        items.velocities = rng.normal(0, 0.3, items.velocities.shape)
        flat = (values.ravel() for values in (x, items.theta, items.velocities))
        rates, slopes = np.transpose(Pieces.item_rates(votes, spec, *flat, horizon))
        # The compiled kernels work in single precision.
        assert_allclose(rates, items.rates(x)[0], atol=1e-5 * (1 + np.abs(rates).max()))
        assert_allclose(slopes, items.rate_slopes(x, horizon)[0], rtol=1e-4, atol=1e-5)
        for step in range(1, 11):
            items.theta += horizon / 10 * items.velocities.sum(axis=1)
            bound = rates + slopes * horizon * step / 10
            assert (items.rates(x)[0] <= bound + 1e-5 * (1 + np.abs(rates).max())).all()


@each_item_model
def test_the_terms_of_the_acceptance_ratio_for_x(spec, rng):
    votes = random_votes(90, 200, rng)
    likelihood, theta = Likelihood(votes, spec), rng.normal(size=(200, spec.dims + 1))
    offsets = []
    for x in rng.normal(size=(2, 90, spec.dims)):
        rows = np.array(Pieces.row_expansions(votes, spec, x.ravel(), theta.ravel()))
        gradient, information = likelihood.in_x(x, theta)
        offsets.append(rows[:, 0] - likelihood.by_row(x, theta))
        lower = information[:, *np.tril_indices(spec.dims)]
        # These only shape proposals, and link.rs states their errors. The value decides acceptance.
        assert_allclose(rows[:, 1 : 1 + spec.dims], gradient, atol=1e-3 * np.abs(gradient).max())
        assert_allclose(rows[:, 1 + spec.dims :], lower, atol=0.02 * lower.max())
    assert_allclose(*offsets, atol=2e-6 * np.abs(rows[:, 0]).max())


def test_the_gradients_of_the_second_level(rng):
    for value, log_sigma in rng.normal(0, 2, (50, 2)):
        assert_allclose(Pieces.slab_gradient(PRIOR, value), densities.slab_gradient(PRIOR, value))
        expected = densities.sigma_gradient(PRIOR, 9, value**2, np.exp(log_sigma))
        assert_allclose(Pieces.sigma_gradient(PRIOR, 9, value**2, log_sigma), expected)


@pytest.mark.parametrize(("in_slab", "in_spike"), [(0, 0), (3, 0), (0, 3), (2, 5)])
def test_the_thaw_rate_is_the_references_averaged_over_omega(in_slab, in_spike):
    # The counts are of the other coefficients; the one that may thaw is in the spike too.
    omega = stats.beta(PRIOR.spike_a + in_spike + 1, PRIOR.spike_b + in_slab)
    expected = omega.expect(lambda omega: densities.thaw_rate(PRIOR, 0.4, omega))
    assert_allclose(Pieces.thaw_rate(PRIOR, 0.4, in_slab, in_spike), expected, rtol=1e-6)


@each_concentration
def test_the_jump_ratio(kappa, rng):
    prior = replace(PRIOR, concentration=kappa)
    for sizes in [1, 0], [1, 7], [12, 0], [30, 4]:
        case = prior, sizes, rng.normal(size=2).tolist(), rng.exponential()
        assert_allclose(Pieces.log_jump_ratio(*case), densities.log_jump_ratio(*case), rtol=1e-12)


@each_concentration
def test_the_law_of_the_number_of_blocs(kappa):
    prior = replace(PRIOR, concentration=kappa)
    for case in (1, 1, 5), (4, 2, 5), (6, 6, 400), (6, 1, 400):
        expected = densities.log_partition(prior, *case)
        assert_allclose(Pieces.log_partition(prior, *case), expected, rtol=1e-12, atol=1e-12)


def test_the_scale_density(rng):
    spec, points = ItemSpec("probit", 1, 2.0, 3.0), BlocSpec(PRIOR, rng.normal(size=(20, 3)))
    votes = random_votes(20, 13, rng)
    chain = IdealChain(votes, Likelihood(votes, spec), spec, points, rng)
    level = chain.level
    level.gamma = rng.normal(size=(6, 4)) * (rng.random((6, 4)) < [1, 0.5, 0.5, 0.5])
    slopes = (chain.items.theta[:, 1] ** 2).sum() / spec.beta_sd**2
    state = points, chain.x[:, 0], level.gamma.tolist(), level.sigma, 13, slopes
    logs = [0.0, -0.7, 0.2, 1.5, -12.0]
    compiled = np.array([Pieces.log_scale_density(*state, log) for log in logs])
    plain = np.array([chain.log_density(0, 0, np.exp(log)) for log in logs])
    assert_allclose(compiled - compiled[0], plain - plain[0], rtol=1e-10)
    assert compiled[-1] == -inf


@pytest.mark.parametrize("simd", ["avx2", "scalar"])
def test_the_kernels_agree_under_other_instruction_sets(simd):
    if simd == "avx2" and _core.SIMD not in ("avx512", "avx2"):
        pytest.skip("this machine has no AVX2")
    command = [sys.executable, "-m", "pytest", "-q", __file__, "-k", "item_rates or ratio_for_x"]
    environment = os.environ | {"BAYESIDEAL_SIMD": simd}
    done = subprocess.run(command, capture_output=True, text=True, env=environment)
    assert done.returncode == 0, done.stdout + done.stderr
