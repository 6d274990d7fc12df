"""The probit models: their chains, started only if the posterior exists."""

from dataclasses import replace
from functools import partial
from typing import Any, cast

import numpy as np

from bayesideal_rs.arrays import Floats
from bayesideal_rs.design.design import Design
from bayesideal_rs.design.response import Response
from bayesideal_rs.machine import require_memory
from bayesideal_rs.priors import SpikeSlab
from bayesideal_rs.sampling.convergence import Advice
from bayesideal_rs.sampling.model import Model, Schema
from bayesideal_rs.sampling.posterior import Marginal, Posterior, regression
from bayesideal_rs.sampling.probit.conflict import conflicts, unreached_models
from bayesideal_rs.sampling.probit.existence import require_posterior
from bayesideal_rs.sampling.probit.prior import Prior
from bayesideal_rs.sampling.probit.scaling import Scaling
from bayesideal_rs.sampling.probit.waiting import interruptibly
from bayesideal_rs.sampling.probit.wide import Reduction
from bayesideal_rs.sampling.settings import RunSettings
from bayesideal_rs.spec import Chains, Draws, Engine, NormalSpec, ProbitChains, RegressionSpec


class Regression(Model):
    """What a probit is under any prior. With a `_scaling`, the chains see centred columns."""

    _scaling: Scaling | None = None

    def __init__(self, design: Design, settings: dict[str, Any]) -> None:
        self.data, self.settings, self._design = {"design": design}, settings, design
        self.labels = {"beta": design.names, "cutpoints": design.response.cutpoint_names}
        self.work = float(design.X.size)

    @classmethod
    def of(cls, posterior: Posterior) -> Any:
        design, prior = regression(posterior)
        if isinstance(prior, SpikeSlab):
            return SelectionModel(design, prior, posterior.settings)
        return ProbitModel(design, prior, posterior.settings)

    def _require_memory(self, n_bytes: float, run: RunSettings) -> None:
        n, p = self._design.X.shape
        copies = (self._scaling is not None) + 2 * (self._design.response.trials is not None)
        what = f"{run.chains} chains on {n:,} rows and {p:,} columns"
        require_memory(n_bytes + 8 * copies * n * p, what, "use fewer rows or columns", run.threads)

    def _rows(self, X: Floats) -> RegressionSpec:
        """A row for each outcome that each row of the design had."""
        design, cells = self._design, self._design.response.cells
        offset = None if design.offset is None else design.offset[cells.row]
        X = X if design.response.trials is None else X[cells.row]
        return RegressionSpec(cells.outcome, X, cells.counts, offset, design.response.cutpoints)

    def _uncentred(self, draws: Draws) -> Draws:
        if self._scaling is not None:
            cutpoints = draws.get("cutpoints", draws["beta"][..., :0])
            self._scaling.recentre(self._design, draws["beta"], cutpoints, -1)
        return draws


class ProbitModel(Regression):
    """Under a normal prior."""

    def __init__(self, design: Design, prior: Prior, settings: dict[str, Any]) -> None:
        super().__init__(design, settings)
        self.data["prior"] = self._prior = prior
        self._reduction: Reduction | None = None
        if prior.is_centred or prior.cutpoint_sd:
            self._scaling = Scaling.of(design)
        other = "the default method" if settings["method"] == "gibbs" else "a tighter prior"
        self.advice = Advice(always=f"Or try {other}.")

    def start(self, engine: Engine, run: RunSettings, state: bytes | None) -> Chains:
        X, prior, cutpoints = self._design.X, self._prior, self._design.response.cutpoints
        n, p = X.shape
        # A wide design is copied several times on its way to being reduced.
        size = min(n, p) + cutpoints
        needed = (40 if p > n else 8) * n * (p + cutpoints) + 100 * n
        self._require_memory(needed + (80 + 8 * run.chains) * size**2, run)
        X = X if self._scaling is None else X - self._scaling.centre
        exists = state is not None
        if p > n and not exists:
            self._require_posterior(X)
            exists = True
        # The reference samples every column, which is what checks the reduction.
        if (prior.roots > 0).sum() > n and run.caller.engine != "reference":
            self._reduction = reduction = interruptibly(Reduction, X, prior)
            X, prior = reduction.X, reduction.prior
        whole = prior.with_cutpoints(cutpoints)
        start = partial(
            engine.probit,
            self._rows(X),
            NormalSpec(whole.mean.tolist(), whole.root(), whole.log_root_determinant()),
            accelerate=self.settings["method"] == "accelerated",
            seed=run.seed,
            chains=run.chains,
            threads=run.threads,
            state=state,
        )
        # The mode nearly always proves that the posterior exists. If not, a linear program decides.
        while isinstance(chains := start(exists=exists), np.ndarray):
            self._require_posterior(X, suspect=chains)
            exists = True
        return chains

    def _require_posterior(self, X: Floats, suspect: Floats | None = None) -> None:
        """An ordered outcome has a posterior if the binary ones at its two cutpoints have."""
        design, response, rows = self._design, self._design.response, self._rows(X)
        prior, X, y = self._prior.with_cutpoints(rows.cutpoints), rows.x, rows.y > 0
        if rows.cutpoints and not prior.is_proper:
            above, below = np.flatnonzero(y), np.flatnonzero(rows.y < rows.cutpoints)
            cutpoint = np.append(rows.y[above] - 1, rows.y[below])
            X = np.hstack([X[np.append(above, below)], -np.eye(rows.cutpoints)[cutpoint]])
            y = np.arange(len(X)) < len(above)
        names = design.names + response.cutpoint_names
        binary = replace(
            design, response=Response(y, response.name, response.event), X=X, names=names
        )
        require_posterior(binary, prior, suspect)

    def schema(self, declared: Schema) -> Schema:
        return declared | {"beta": declared["beta"]._replace(shape=(len(self._design.names),))}

    def complete(self, draws: Draws, schema: Schema, seed: tuple[int, int]) -> Draws:
        if self._reduction is not None:
            draws = draws | {"beta": self._reduction.expand(draws["beta"], *seed)}
        return self._uncentred(draws)

    def notes(self, draws: Draws) -> list[str]:
        return conflicts(self._design, self._prior, draws)

    def results(self, chains: Chains) -> dict[str, Any]:
        estimates = cast(ProbitChains, chains).marginal()
        return {"marginal": None if estimates is None else Marginal(*estimates)}


class SelectionModel(Regression):
    """Under a spike and slab prior on centred, scaled columns."""

    _scaling: Scaling

    def __init__(self, design: Design, prior: SpikeSlab, settings: dict[str, Any]) -> None:
        super().__init__(design, settings)
        self._prior, self._scaling = prior, Scaling.of(design)
        self.labels = {**self.labels, "size": ["the number of columns included"]}
        # Inclusion probabilities need more draws than the convergence rule asks for.
        is_small = design.X.size <= 50_000 and len(design.names) <= 100
        self.first_draws, self.work = 10_000 if is_small else 2500, 10 * self.work
        self.advice = Advice(always="Or expect fewer columns to matter, with a larger spike_a.")

    def start(self, engine: Engine, run: RunSettings, state: bytes | None) -> Chains:
        design, scaling = self._design, self._scaling
        self._require_memory(16 * design.X.size + 200 * run.chains * len(design.X), run)
        X = design.X - scaling.centre
        X /= scaling.scale
        spiked = [name not in self._prior.always for name in design.names]
        return engine.selection(
            self._rows(X), self._prior, spiked, run.seed, run.chains, run.threads, state
        )

    def complete(self, draws: Draws, schema: Schema, seed: tuple[int, int]) -> Draws:
        draws["beta"] /= self._scaling.scale
        return self._uncentred(draws)

    def notes(self, draws: Draws) -> list[str]:
        return unreached_models(self._design, self._prior, draws)
