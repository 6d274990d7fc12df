"""Verdicts in units of Monte Carlo error.

An estimate is the mean of independent replicates, usually whole chains, so its standard error is
right however slowly a chain mixes.
"""

from collections import Counter

import numpy as np
from scipy import stats

# The chance that one test fails on an exact sampler, over all its comparisons together.
FALSE_ALARM = 1e-4

# Enough for the moves that are tuned in warm-up to be on.
WARMUP = 200
# And for the Hamiltonian move under blocs.
LONG_WARMUP = 1000


def run(chains, draws, thin=1, warmup=WARMUP):
    """Raw draws, each as (chain, draw, length)."""
    chains.warm_up(warmup, None)
    raw = chains.sample(draws, thin, None)
    return {name: values.reshape(*values.shape[:2], -1) for name, values in raw.items()}


def accepted(chains):
    """How often each move has been accepted since warm-up, over all chains.

    The draws of "rejected items" do something only when an item is rejected, so those are counted.
    """
    counts = Counter()
    for _, move, tries, count, _ in chains.stats():
        counts[move] += tries - count if move == "rejected items" else count
    return counts


def assert_ran(counts, moves):
    """Warm-up switches some moves on only where they help, so a test must show that it has them."""
    assert [move for move in moves if not counts[move]] == [], counts


def columns(named, lead):
    """One entry for each scalar in `named`, whose arrays begin with `lead` axes of repeats."""
    return {
        f"{name}{list(index) or ''}": values[(..., *index)]
        for name, values in named.items()
        for index in np.ndindex(np.shape(values)[lead:])
    }


def chain_means(named):
    """From (chain, draw, ...) to (chain, ...)."""
    return {name: values.mean(axis=1) for name, values in named.items()}


def assert_centred(replicates):
    """Each (replicate, ...) array has expectation zero."""
    _judge({name: _score(values) for name, values in columns(replicates, 1).items()})


def assert_agree(first, second):
    """Two independent sets of (replicate, ...) arrays have the same expectations."""
    first, second = columns(first, 1), columns(second, 1)
    _judge({name: _score(first[name], second[name]) for name in first})


def _score(*samples):
    """Welch's t and its degrees of freedom, for one mean or the difference of two."""
    gap = samples[0].mean() - sum(other.mean() for other in samples[1:])
    variances = np.array([s.var(ddof=1) / len(s) for s in samples]) + 1e-24
    freedom = variances.sum() ** 2 / (variances**2 / [len(s) - 1 for s in samples]).sum()
    return gap / np.sqrt(variances.sum()), freedom


def _judge(scores):
    t, freedom = np.transpose(list(scores.values()))
    limit = stats.t.isf(FALSE_ALARM / 2 / len(scores), freedom)
    worst = np.argsort(np.nan_to_num(np.abs(t) / limit, nan=np.inf))[::-1][:4]
    names = list(scores)
    report = ", ".join(f"{names[k]} {t[k]:+.1f}" for k in worst)
    report = f"standard errors off (limit {limit[worst[0]]:.1f}): {report}"
    print(report)
    assert (np.abs(t) < limit).all(), report
