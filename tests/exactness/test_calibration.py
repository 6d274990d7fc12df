"""Simulation-based calibration (Talts et al. 2018) of the whole model, from votes to blocs.

Parameters are drawn from the prior and votes from them, so the truth is one more draw from the
posterior. If u and v are the shares of two independent chains' draws that lie below it, then
E u = 1/2 and E (u − 1/2)(v − 1/2) = 1/12, however the draws within a chain are correlated. The
first detects a posterior that is shifted, and the second one that is too wide or too narrow.
"""

from collections import Counter

import numpy as np
import pytest
from bayesideal_rs import _core
from bayesideal_rs.spec import BlocSpec
from exactness.chambers import MODELS, MORE_BLOCS, NONCENTRED, ORDERED, Chamber
from exactness.monte_carlo import accepted, assert_centred, assert_ran, run


def check(chamber, repeats, warmup):
    rng, moments, moves = np.random.default_rng(1), [], Counter()
    for seed in range(repeats):
        # Choosing among data sets by the data alone leaves the truth a posterior draw.
        while True:
            truth = chamber.draw_prior((1, 1), rng)
            if chamber.is_possible(yea := chamber.draw_votes(truth, rng)[0, 0]):
                break
        sampler = chamber.start(_core.Sampler, yea, seed, 2)
        raw = run(sampler, draws=15, thin=3, warmup=warmup)
        moves.update(accepted(sampler))
        both = {k: np.concatenate([truth[k].repeat(2, axis=0), raw[k]], axis=1) for k in truth}
        moments.append({})
        for name, values in chamber.watch(both, yea).items():
            # The jitter breaks ties at random.
            values = values + 1e-9 * rng.random(values.shape)
            u, v = (values[:, 1:] < values[0, 0]).mean(axis=1) - 1 / 2
            moments[-1] |= {f"rank of {name}": u + v, f"spread of {name}": u * v - 1 / 12}
    assert_ran(moves, NONCENTRED * isinstance(chamber.points, BlocSpec))
    assert_centred({name: np.array([each[name] for each in moments]) for name in moments[0]})


@pytest.mark.parametrize("model", MODELS)
def test_the_truth_ranks_like_a_posterior_draw(model):
    check(Chamber.of(model, members=18, items=9), repeats=150, warmup=200)


@pytest.mark.long
@pytest.mark.parametrize("model", [*MODELS, *MORE_BLOCS, *ORDERED])
def test_the_truth_ranks_like_a_posterior_draw_in_a_larger_chamber(model):
    check(Chamber.of(model, members=30, items=24), repeats=300, warmup=300)
