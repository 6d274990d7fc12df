"""The whole sampler on a dozen votes, against importance sampling from the prior.

With so few votes the prior and every Jacobian weigh heavily, and both sides are very precise.
"""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from bayesideal_rs import _core
from bayesideal_rs.reference.sampler import Sampler as Reference
from exactness.chambers import MODELS, MORE_BLOCS, NONCENTRED, ORDERED, Chamber
from exactness.estimated import ESTIMATED, estimated_chamber
from exactness.monte_carlo import LONG_WARMUP, WARMUP, accepted, assert_agree, assert_ran, run

# Two camps with one dissent, and an item on which all agree.
VOTES = np.array([[1, 1, 1], [0, 0, 1], [1, 0, 1], [0, 0, 1], [0, 1, 1], [1, 1, 0]], dtype=bool)
ANSWERS = np.array([[2, 1, 3], [0, 0, 2], [1, 0, 3], [0, 0, 1], [1, 1, 3], [2, 1, 0]])
# How many of the members selected the items, each of which only just passed.
SELECTIONS = {"none": None, "by all": 6, "by the first three": 3}
# Means are taken given that every |x| is under this. Further out, an item from the prior is so
# rarely contested that importance sampling misses most of the mass, and its standard error does not
# show that.
REACH = 10


def tiny(model, selection):
    chamber = (estimated_chamber if model in ESTIMATED else Chamber.of)(model, *VOTES.shape)
    member = getattr(chamber.points, "member", np.arange(len(VOTES)))
    votes = (ANSWERS if model in ORDERED else VOTES)[member]
    if (selectors := SELECTIONS[selection]) is not None:
        chamber = replace(chamber, outsiders=int((member >= selectors).sum()))
        # Under the long tails of estimated priors, a close vote can be too rare to condition on.
        least = chamber.minority(votes).clip(max=1 if model in ESTIMATED else None)
        chamber = replace(chamber, least_minority=least.astype(np.int32))
    assert chamber.is_possible(votes)
    return chamber, votes


def with_squares(watched):
    return watched | {f"square of {name}": values**2.0 for name, values in watched.items()}


def is_within_reach(draws):
    return np.abs(draws["x"]).max(axis=-1) < REACH


def ratios(sums, totals):
    """Replicates of the ratio of the grand totals, linearised: a mean of ratios would be biased."""
    mean = np.sum(sums, axis=0) / np.sum(totals)
    return mean + (sums - np.multiply.outer(totals, mean)) / np.mean(totals)


@cache
def importance_sample(model, selection, size, batches=64):
    """A replicate of each posterior mean for each batch of `size` draws from the prior."""
    (chamber, yea), rng = tiny(model, selection), np.random.default_rng(1)
    totals, sums = [], []
    for _ in range(batches):
        draws = chamber.draw_prior((1, size), rng)
        weights = np.exp(chamber.log_likelihood(draws, yea)[0]) * is_within_reach(draws)[0]
        # Light draws are kept at random and weighted up, which saves time and adds no bias.
        floor = 2 * weights.mean()
        kept = rng.random(size) * floor < weights
        draws = {name: values[:, kept] for name, values in draws.items()}
        weights = np.maximum(weights[kept], floor) * chamber.tries_until_kept(draws, rng)[0]
        watched = with_squares(chamber.watch(draws, yea))
        totals.append(weights.sum())
        sums.append({name: np.tensordot(weights, v[0], 1) for name, v in watched.items()})
    return {name: ratios(np.array([batch[name] for batch in sums]), totals) for name in sums[0]}


def check(engine, model, selection, size, draws, thin, chains=64, warmup=WARMUP):
    chamber, yea = tiny(model, selection)
    sampler = chamber.start(engine, yea, 1, chains)
    raw = run(sampler, draws, thin, warmup)
    if engine is not Reference:
        moves = NONCENTRED * ("blocs" in model) + ["rejected items"] * (selection != "none")
        moves += ["Hamiltonian"] * (warmup == LONG_WARMUP) + ["wings"] * model.startswith("blocs")
        assert_ran(accepted(sampler), moves)
    inside = is_within_reach(raw)
    means = {
        name: ratios(np.einsum("cd,cd...->c...", 1.0 * inside, values), inside.sum(axis=1))
        for name, values in with_squares(chamber.watch(raw, yea)).items()
    }
    assert_agree(means, importance_sample(model, selection, size))


@pytest.mark.parametrize(
    ("model", "selection"),
    [
        *((model, "by all") for model in MODELS),
        ("own steps, recurring items", "by all"),
        ("logit, ordered", "by all"),
        ("blocs", "none"),
        ("normal", "none"),
        ("normal", "by the first three"),
    ],
)
def test_rust_matches_importance_sampling(model, selection):
    check(_core.Sampler, model, selection, size=10_000, draws=1000, thin=2)


@pytest.mark.long
@pytest.mark.parametrize("selection", SELECTIONS)
@pytest.mark.parametrize("model", [*MODELS, *MORE_BLOCS, *ORDERED])
def test_rust_matches_importance_sampling_closely(model, selection):
    check(_core.Sampler, model, selection, size=25_000, draws=1500, thin=4)


@pytest.mark.long
@pytest.mark.parametrize(
    ("model", "selection"),
    [("blocs", "none"), *((name, "by all") for name in [*MODELS, *ORDERED] if "blocs" in name)],
)
def test_the_moves_held_in_reserve_match_importance_sampling(model, selection):
    check(_core.Sampler, model, selection, size=25_000, draws=1500, thin=2, warmup=LONG_WARMUP)


@pytest.mark.long
@pytest.mark.parametrize("selection", SELECTIONS)
@pytest.mark.parametrize("model", [*MODELS, *MORE_BLOCS, *ORDERED])
def test_the_reference_matches_importance_sampling(model, selection):
    check(Reference, model, selection, size=25_000, draws=100, thin=1, chains=24, warmup=30)


@pytest.mark.long
@pytest.mark.parametrize("model", ESTIMATED)
def test_estimated_priors_match_importance_sampling(model):
    check(_core.Sampler, model, "by all", size=10_000, draws=1000, thin=2)
    check(Reference, model, "by all", size=10_000, draws=200, thin=1, chains=12, warmup=100)
