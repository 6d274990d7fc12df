"""The second level against its exact posterior on eight members."""

from dataclasses import replace
from math import inf

import numpy as np
import pytest
from bayesideal_rs import Blocs, _core
from bayesideal_rs.reference.sampler import Sampler as Reference
from bayesideal_rs.spec import BlocSpec, Schedule
from exactness.enumeration import COVARIATES, RESPONSE, exact_posterior, watch
from exactness.monte_carlo import WARMUP, assert_centred, chain_means, run

# No constant is 1, no two are equal, and σ often meets its floor.
PRIOR = Blocs(
    max_blocs=3, slab_scale=0.4, spike_a=0.7, spike_b=1.6, sigma_scale=0.3, sigma_min=0.15
)

# Each with the number of sweeps for which a quick test runs each chain.
SCHEDULES = {
    "default": (None, 1000),
    # A fault in the exchange of label and candidate shows only if refreshing is the slower clock.
    "flow and clocks": (Schedule(6.0, 0.05, 2.0, redraw_coefficients=False, reshapes=0), 1000),
    "split and merge": (Schedule(0.05, 0.1, 0.1, redraw_coefficients=False, reshapes=60), 1000),
    "coefficients": (Schedule(0.5, 1.0, 1.0, redraw_coefficients=True, reshapes=0), 4000),
}


# How many terms the two covariates make in the corrected model.
LITERAL, ONE_TERM, TWO_TERMS = None, 1, 2


def check(engine, prior, terms, schedule, draws, thin=1, chains=64, warmup=WARMUP):
    term = np.array([0, terms != ONE_TERM], dtype=np.int32)
    spec = BlocSpec(prior, COVARIATES, schedule, literal=terms is LITERAL, term=term)
    sampler = engine.bloc_regression(RESPONSE, spec, 1, chains, 1)
    means = chain_means(watch(run(sampler, draws, thin, warmup), prior))
    exact = exact_posterior(prior, terms)
    assert_centred({name: means[name] - exact[name] for name in means})


QUICK = [(1.0, TWO_TERMS), (inf, LITERAL)]
OTHERS = [(1.0, LITERAL), (0.3, LITERAL), (inf, ONE_TERM), (0.3, ONE_TERM)]


@pytest.mark.parametrize(
    ("concentration", "terms"),
    [*QUICK, *(pytest.param(*case, marks=pytest.mark.long) for case in OTHERS)],
)
@pytest.mark.parametrize("name", SCHEDULES)
def test_rust_matches_enumeration(name, concentration, terms):
    check(_core.Sampler, replace(PRIOR, concentration=concentration), terms, *SCHEDULES[name])


@pytest.mark.long
@pytest.mark.parametrize(
    ("concentration", "terms"), [(1.0, LITERAL), (inf, LITERAL), (1.0, ONE_TERM)]
)
@pytest.mark.parametrize("name", SCHEDULES)
def test_rust_matches_enumeration_with_a_wide_slab_and_four_blocs(name, concentration, terms):
    prior = Blocs(4, concentration, 5.0, 3.0, spike_a=2.5, spike_b=0.8, sigma_min=0.1)
    check(_core.Sampler, prior, terms, *SCHEDULES[name], thin=2)


@pytest.mark.parametrize(("concentration", "terms"), QUICK)
def test_the_reference_matches_enumeration(concentration, terms):
    prior = replace(PRIOR, concentration=concentration)
    check(Reference, prior, terms, None, 60, chains=16, warmup=30)


@pytest.mark.long
@pytest.mark.parametrize(
    ("concentration", "terms", "name"),
    [
        (1.0, LITERAL, "default"),
        (inf, LITERAL, "flow and clocks"),
        (0.3, LITERAL, "default"),
        (0.3, ONE_TERM, "default"),
    ],
)
def test_the_reference_matches_enumeration_closely(concentration, terms, name):
    prior, (schedule, _) = replace(PRIOR, concentration=concentration), SCHEDULES[name]
    check(Reference, prior, terms, schedule, 50 if schedule else 150, chains=24, warmup=30)


@pytest.mark.long
@pytest.mark.parametrize("terms", [LITERAL, TWO_TERMS])
def test_the_quadrature_is_far_finer_than_the_monte_carlo_error(terms):
    finer = exact_posterior(PRIOR, terms, fineness=2)
    for name, values in exact_posterior(PRIOR, terms).items():
        np.testing.assert_allclose(values, finer[name], atol=1e-4)
