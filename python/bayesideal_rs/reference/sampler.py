"""The reference's chains, behind the same interface as the compiled ones."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from bayesideal_rs.arrays import Floats
from bayesideal_rs.fits.blocs import BlocFit
from bayesideal_rs.fits.ideal import IdealFit
from bayesideal_rs.models import bloc_regression as regression_model
from bayesideal_rs.models import ideal as ideal_model
from bayesideal_rs.reference.likelihood import Likelihood
from bayesideal_rs.reference.sweeps import IdealChain, RegressionChain
from bayesideal_rs.spec import BlocSpec, Draws, ItemSpec, PathSpec, Progress, VotesSpec


def ideal(votes: Any, covariates: Any = None, **options: Any) -> IdealFit:
    """As `bayesideal_rs.ideal`, on one thread. It is slow, so `draws` is best given."""
    return ideal_model.ideal(votes, covariates, **options, _engine=Sampler)


def bloc_regression(x: Any, Z: Any = None, **options: Any) -> BlocFit:
    """As `bayesideal_rs.bloc_regression`, on one thread. It is slow, so `draws` is best given."""
    return regression_model.bloc_regression(x, Z, **options, _engine=Sampler)


class Sampler:
    """Chains that run one after another, whatever `threads` is."""

    def __init__(self, chains: Sequence[IdealChain | RegressionChain]) -> None:
        self.chains = chains

    @classmethod
    def ideal(
        cls,
        votes: VotesSpec,
        items: ItemSpec,
        points: PathSpec | BlocSpec,
        seed: int,
        chains: int,
        threads: int,
    ) -> Self:
        likelihood, streams = Likelihood(votes, items), np.random.default_rng(seed).spawn(chains)
        return cls([IdealChain(likelihood, items, points, rng) for rng in streams])

    @classmethod
    def bloc_regression(
        cls, response: Floats, blocs: BlocSpec, seed: int, chains: int, threads: int
    ) -> Self:
        streams = np.random.default_rng(seed).spawn(chains)
        return cls([RegressionChain(response, blocs, rng) for rng in streams])

    def warm_up(self, sweeps: int, progress: Progress) -> None:
        for chain in self.chains:
            _advance(chain, sweeps, True, progress)

    def sample(self, draws: int, thin: int, progress: Progress) -> Draws:
        kept = []
        for chain in self.chains:
            for _ in range(draws):
                _advance(chain, thin, False, progress)
                kept.append(chain.record())
        shape = (len(self.chains), draws, -1)
        return {name: np.reshape([draw[name] for draw in kept], shape) for name in kept[0]}


def _advance(
    chain: IdealChain | RegressionChain, sweeps: int, tune: bool, progress: Progress
) -> None:
    for _ in range(sweeps):
        chain.sweep(tune)
        if progress:
            progress(1)
