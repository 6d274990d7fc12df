"""The probit model: its chains, started only if the posterior exists."""

from functools import partial
from typing import Any, Self, cast

import numpy as np

from bayesideal_rs.design.design import Design
from bayesideal_rs.machine import require_memory
from bayesideal_rs.sampling.convergence import Advice
from bayesideal_rs.sampling.model import Model, Schema
from bayesideal_rs.sampling.posterior import Marginal, Posterior, regression
from bayesideal_rs.sampling.probit.existence import require_posterior
from bayesideal_rs.sampling.probit.prior import Prior
from bayesideal_rs.sampling.probit.waiting import interruptibly
from bayesideal_rs.sampling.probit.wide import Reduction
from bayesideal_rs.sampling.settings import RunSettings
from bayesideal_rs.spec import Chains, Draws, Engine, ProbitChains


class ProbitModel(Model):
    def __init__(self, design: Design, prior: Prior, settings: dict[str, Any]) -> None:
        self.data, self.settings = {"design": design, "prior": prior}, settings
        self._design, self._prior = design, prior
        self._reduction: Reduction | None = None
        self.labels, self.work = {"beta": design.names}, float(design.X.size)
        other = "the default method" if settings["method"] == "gibbs" else "a tighter prior"
        self.advice = Advice(always=f"Or try {other}.")

    @classmethod
    def of(cls, posterior: Posterior) -> Self:
        return cls(*regression(posterior), posterior.settings)

    def start(self, engine: Engine, run: RunSettings, state: bytes | None) -> Chains:
        design, X, prior = self._design, self._design.X, self._prior
        n, p = X.shape
        # A wide design is copied several times on its way to being reduced.
        needed = (40 if p > n else 8) * X.size + 40 * n + (80 + 8 * run.chains) * min(n, p) ** 2
        what = f"{run.chains} chains on {n:,} rows and {p:,} columns"
        require_memory(needed, what, "use fewer rows or columns", run.threads)
        exists = state is not None
        if p > n and not exists:
            require_posterior(design, prior)
            exists = True
        # The reference samples every column, which is what checks the reduction.
        if (prior.roots > 0).sum() > n and run.caller.engine != "reference":
            self._reduction = reduction = interruptibly(Reduction, X, prior)
            X, prior = reduction.X, reduction.prior
        start = partial(
            engine.probit,
            design.response.y,
            X,
            prior_mean=prior.mean.tolist(),
            prior_root=prior.root(),
            prior_log_determinant=prior.log_root_determinant(),
            accelerate=self.settings["method"] == "accelerated",
            seed=run.seed,
            chains=run.chains,
            threads=run.threads,
            state=state,
        )
        # The mode nearly always proves that the posterior exists. If not, a linear program decides.
        while isinstance(chains := start(exists=exists), np.ndarray):
            require_posterior(design, prior, suspect=chains)
            exists = True
        return chains

    def schema(self, declared: Schema) -> Schema:
        return declared | {"beta": declared["beta"]._replace(shape=(len(self._design.names),))}

    def complete(self, draws: Draws, schema: Schema, seed: tuple[int, int]) -> Draws:
        if self._reduction is None:
            return draws
        return draws | {"beta": self._reduction.expand(draws["beta"], *seed)}

    def results(self, chains: Chains) -> dict[str, Any]:
        estimates = cast(ProbitChains, chains).marginal()
        return {"marginal": None if estimates is None else Marginal(*estimates)}
