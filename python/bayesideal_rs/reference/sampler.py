"""The reference's chains, behind the same interface as the compiled ones."""

import json
import time
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from bayesideal_rs import _core
from bayesideal_rs.arrays import Floats
from bayesideal_rs.priors import SpikeSlab
from bayesideal_rs.reference.counted_probit import CountedChain, CountedModel, SelectionChain
from bayesideal_rs.reference.likelihood import Likelihood
from bayesideal_rs.reference.probit_model import Model, ProbitChain
from bayesideal_rs.reference.sweeps import IdealChain, RegressionChain
from bayesideal_rs.spec import (
    BlocSpec,
    Draws,
    ItemSpec,
    NormalSpec,
    PathSpec,
    Progress,
    RegressionSpec,
    VotesSpec,
)

Chain = IdealChain | RegressionChain | ProbitChain | CountedChain | SelectionChain


class Sampler:
    """Chains that run one after another, whatever `threads` is. A sweep counts as one move."""

    def __init__(self, chains: Sequence[Chain], models: list[str], state: bytes | None) -> None:
        self.chains = chains
        self._parameters = [parameter for model in models for parameter in _core.SCHEMA[model]]
        self._sweeps, self._seconds = 0, [0.0] * len(chains)
        if state is not None:
            self._restore(json.loads(state))

    @classmethod
    def ideal(
        cls,
        votes: VotesSpec,
        items: ItemSpec,
        points: PathSpec | BlocSpec,
        seed: int,
        chains: int,
        threads: int,
        state: bytes | None = None,
    ) -> Self:
        likelihood, streams = Likelihood(votes, items), np.random.default_rng(seed).spawn(chains)
        models = ["ideal", "blocs"] if isinstance(points, BlocSpec) else ["ideal", "paths"]
        return cls(
            [IdealChain(votes, likelihood, items, points, rng) for rng in streams], models, state
        )

    @classmethod
    def bloc_regression(
        cls,
        response: Floats,
        blocs: BlocSpec,
        seed: int,
        chains: int,
        threads: int,
        state: bytes | None = None,
    ) -> Self:
        streams = np.random.default_rng(seed).spawn(chains)
        return cls([RegressionChain(response, blocs, rng) for rng in streams], ["blocs"], state)

    @staticmethod
    def probit(
        rows: RegressionSpec,
        prior: NormalSpec,
        accelerate: bool,
        exists: bool,
        seed: int,
        chains: int,
        threads: int,
        state: bytes | None = None,
    ) -> "ProbitSampler | Floats":
        """Under a prior that is flat anywhere, the caller must show that there is a mode."""
        if not exists and len(prior.root) < len(prior.mean):
            return np.zeros(len(prior.mean))
        streams, models = np.random.default_rng(seed).spawn(chains), ["probit"]
        if rows.cutpoints or rows.counts is not None or rows.offset is not None:
            counted, models = CountedModel(rows, prior), models + ["ordered"] * (rows.cutpoints > 0)
            return ProbitSampler([CountedChain(counted, r) for r in streams], models, seed, state)
        plain = Model(rows, prior)
        return ProbitSampler(
            [ProbitChain(plain, accelerate, r) for r in streams], models, seed, state
        )

    @classmethod
    def selection(
        cls,
        rows: RegressionSpec,
        prior: SpikeSlab,
        spiked: list[bool],
        seed: int,
        chains: int,
        threads: int,
        state: bytes | None = None,
    ) -> Self:
        streams = np.random.default_rng(seed).spawn(chains)
        each = [SelectionChain(rows, prior, spiked, rng) for rng in streams]
        return cls(each, ["probit", "selection"], state)

    @property
    def schema(self) -> list[tuple[_core.Parameter, tuple[int, ...]]]:
        draw = self.chains[0].record()
        return [(p, draw[p.name].shape) for p in self._parameters if p.name in draw]

    def warm_up(self, sweeps: int, progress: Progress) -> None:
        for chain in self.chains:
            _advance(chain, sweeps, True, progress)
        self._sweeps, self._seconds = 0, [0.0] * len(self.chains)

    def sample(self, draws: int, thin: int, progress: Progress) -> Draws:
        lead = (len(self.chains), draws)
        kept = {p.name: np.empty((*lead, *shape), p.dtype) for p, shape in self.schema}
        for index, chain in enumerate(self.chains):
            began = time.perf_counter()
            for draw in range(draws):
                _advance(chain, thin, False, progress)
                record = chain.record()
                for name, values in kept.items():
                    values[index, draw] = record[name]
            self._seconds[index] += time.perf_counter() - began
        self._sweeps += draws * thin
        return kept

    def stats(self) -> list[tuple[int, str, int, int, float]]:
        sweeps = self._sweeps
        return [(k, "sweep", sweeps, sweeps, seconds) for k, seconds in enumerate(self._seconds)]

    def state(self) -> bytes:
        chains = [
            {"rng": chain.rng.bit_generator.state}
            | {name: getattr(owner, name) for owner, name in chain.variables()}
            for chain in self.chains
        ]
        state = {"chains": chains, "sweeps": self._sweeps, "seconds": self._seconds}
        return json.dumps(state, default=lambda array: array.tolist()).encode()

    def _restore(self, state: dict[str, Any]) -> None:
        self._sweeps, self._seconds = state["sweeps"], state["seconds"]
        for chain, saved in zip(self.chains, state["chains"], strict=True):
            chain.rng.bit_generator.state = saved["rng"]
            for owner, name in chain.variables():
                value = saved[name]
                if isinstance(value, list):
                    # JSON forgets the shape of an empty array.
                    value = np.array(value) if value else getattr(owner, name)
                setattr(owner, name, value)


class ProbitSampler(Sampler):
    def __init__(
        self,
        chains: Sequence[ProbitChain | CountedChain],
        models: list[str],
        seed: int,
        state: bytes | None,
    ) -> None:
        super().__init__(chains, models, state)
        self._probit_chains, self._seed = chains, seed

    def marginal(self) -> tuple[float, float, float | None] | None:
        model = self._probit_chains[0].model
        if not model.is_proper:
            return None
        total = np.logaddexp.reduce([chain.log_ordinates for chain in self._probit_chains])
        ordinate = total - np.log(self._sweeps * len(self.chains))
        return model.marginal(ordinate, np.random.default_rng(self._seed))


def _advance(chain: Chain, sweeps: int, tune: bool, progress: Progress) -> None:
    for _ in range(sweeps):
        chain.sweep(tune)
        if progress:
            progress(1)
