"""Advances any model's chains for a given number of draws, or until they have converged.

No chain outlives a call. A run ends in a `Posterior` that holds the chains' state, and `extend`
starts from that, so it makes no difference whether the posterior was saved or sent in between.
"""

import math
from importlib import import_module

import numpy as np

from bayesideal_rs import _core
from bayesideal_rs.machine import require_memory
from bayesideal_rs.sampling.blocs import BlocModel
from bayesideal_rs.sampling.convergence import MIN_ESS, judge, rule, shortfall
from bayesideal_rs.sampling.ideal import IdealModel
from bayesideal_rs.sampling.model import Model, Parameter, transforms
from bayesideal_rs.sampling.posterior import Checkpoint, Convergence, Posterior
from bayesideal_rs.sampling.probit.model import ProbitModel
from bayesideal_rs.sampling.settings import Caller, RunSettings, watching
from bayesideal_rs.spec import Draws

MODELS: dict[str, type[Model]] = {"ideal": IdealModel, "blocs": BlocModel, "probit": ProbitModel}
# The module of each engine's `Sampler`. The reference needs SciPy, so it loads only if it is used.
ENGINES = {"rust": "bayesideal_rs._core", "reference": "bayesideal_rs.reference.sampler"}

DEFAULT_WARMUP = 300

# Chains whose R-hat is this high at the first check were tuned before they had settled, and get
# this much more warm-up. Later, it marks a chain that was slow to leave its start.
UNSETTLED_RHAT = 1.1
SECOND_WARMUP = 1500
# So do chains with moves in reserve, once x seems to need this many sweeps.
LONG_RUN = 5000

# A run that chooses its own length starts with, and keeps at most, this many draws over all chains.
FIRST_DRAWS = 2000
MAX_KEPT = 4000

# It gives up after this much work per chain, a unit being one vote in one sweep, but within these
# numbers of sweeps.
BUDGET = 1e10
MIN_SWEEPS, MAX_SWEEPS = 4_000, 40_000

# These describe the run, or mean nothing without the blocs, so they stay out of `fit.draws`.
_LATENT = ("centre", "spread", "log_likelihood", "extra_spread")


def sample(model: Model, settings: RunSettings) -> Posterior:
    """Start new chains, warm them up and run them."""
    run = _Run(model, settings, None)
    run.warm_up(DEFAULT_WARMUP if settings.warmup is None else settings.warmup)
    return run.advance()


def extend(
    posterior: Posterior, draws: int | None, threads: int | None, progress: bool | None
) -> Posterior:
    """A new posterior, with `draws` more in each chain or, with None, enough to converge."""
    before = posterior.settings
    if posterior.checkpoint is None:
        raise ValueError(
            "This fit was saved in format 1, which holds no chains, so it cannot be continued. "
            f"Fit it again with more draws; its seed was {before['seed']}."
        )
    chains, seed, caller = before["chains"], before["seed"], Caller(before["engine"])
    settings = RunSettings.checked(draws, None, None, chains, seed, threads, progress, caller)
    return _Run(MODELS[posterior.kind].of(posterior), settings, posterior).advance()


class _Run:
    """Chains, and the draws kept from them so far."""

    def __init__(self, model: Model, settings: RunSettings, before: Posterior | None) -> None:
        self._model, self._settings = model, settings
        state = before.checkpoint.state if before and before.checkpoint else None
        engine = import_module(ENGINES[settings.caller.engine]).Sampler
        self._chains = model.start(engine, settings, state)
        self._schema = model.schema(
            {
                p.name: Parameter(tuple(p.axes), tuple(shape), p.dtype, p.transform, p.watched)
                for p, shape in self._chains.schema
            }
        )
        self._watched = [name for name, parameter in self._schema.items() if parameter.watched]
        self._draws: Draws = {}
        self._thin, self._warmup, self._version = settings.thin, 0, _core.VERSION
        self._rhat = before.convergence.table["rhat"].max() if before else 1.0
        if before is not None:
            self._resume(before)
        self._capacity = max(MAX_KEPT // settings.chains, 500, self._kept, model.first_draws)
        self._require_memory(self._kept + settings.draws if settings.draws else self._capacity)

    def _resume(self, before: Posterior) -> None:
        """`before` keeps its arrays: they are joined to new draws before anything is written."""
        arrays, settings = before.draws | before.latent, before.settings
        for name, parameter in self._schema.items():
            self._draws[name] = arrays[name].reshape(*arrays[name].shape[:2], *parameter.shape)
        self._thin, self._warmup = settings["thin"], settings["warmup"]
        if not settings["version"].endswith(self._version):
            self._version = f"{settings['version']}, then {self._version}"
        else:
            self._version = settings["version"]

    @property
    def _kept(self) -> int:
        return next((values.shape[1] for values in self._draws.values()), 0)

    def _require_memory(self, draws: int) -> None:
        settings, per_draw, watched = self._settings, 100.0, 0
        for parameter in self._schema.values():
            size = math.prod(parameter.shape)
            # Joining rounds takes a second copy of one parameter at a time.
            copies = 2 if parameter.transform == "point" else 1.5
            per_draw += copies * size * np.dtype(parameter.dtype).itemsize
            watched += size * parameter.watched
        # Each thread of R-hat ranks 16 quantities at a time.
        per_draw += 16 * min(watched, 16 * settings.threads)
        require_memory(
            settings.chains * draws * per_draw,
            f"{settings.chains} chains of {draws:,} draws",
            "pass a smaller draws=, with thin= to run as long",
            settings.threads,
        )

    def warm_up(self, sweeps: int) -> None:
        """Tune the chains. Any draws so far become part of the warm-up."""
        with watching(self._settings, sweeps, "warm-up") as progress:
            self._chains.warm_up(sweeps, progress)
        self._warmup += sweeps + self._kept * self._thin
        self._draws = {}

    def advance(self) -> Posterior:
        count = self._settings.draws
        if count is None:
            return self._posterior(self._converge())
        self._sample(count)
        return self._posterior(self._judge())

    def _judge(self) -> Convergence:
        """Identify the draws, in place, and give the verdict on them."""
        draws, model = self._draws, self._model
        if (frames := model.frames(draws)) is not None:
            frames.apply(draws, transforms(self._schema))
        watched = {name: draws[name] for name in self._watched}
        return judge(watched, model.labels, model.advice, self._settings.threads)

    def _converge(self) -> Convergence:
        budget = int(np.clip(BUDGET / self._model.work, MIN_SWEEPS, MAX_SWEEPS))
        # An extension has a new budget, and of at least as many sweeps as came before.
        budget = max(budget, self._kept * self._thin)
        first = self._model.first_draws or max(FIRST_DRAWS // self._settings.chains, 250)
        sweeps = self._kept * self._thin // 2 or first
        may_retune, is_first = self._settings.warmup is None and not self._draws, True
        while True:
            while self._kept + sweeps // self._thin > self._capacity:
                self._make_room(0.5 if self._rhat > UNSETTLED_RHAT else 0.1)
            count = max(1, sweeps // self._thin)
            self._sample(count)
            budget -= count * self._thin
            convergence = self._judge()
            if convergence.converged or budget <= 0:
                return convergence
            growth = np.clip(shortfall(convergence) - 1, 0.3, 1)
            sweeps = min(budget, int(growth * self._kept * self._thin))
            self._rhat = convergence.table["rhat"].max()
            is_unsettled = is_first and self._rhat > UNSETTLED_RHAT
            if may_retune and (is_unsettled or self._needs_reserve(convergence, budget)):
                self.warm_up(SECOND_WARMUP)
                may_retune, budget = False, budget - SECOND_WARMUP
            is_first = False

    def _needs_reserve(self, convergence: Convergence, budget: int) -> bool:
        """Whether to start afresh with the moves that a long warm-up brings in."""
        if not self._model.has_reserve or budget < 2 * SECOND_WARMUP:
            return False
        table, done = convergence.table, self._kept * self._thin
        needed = done * MIN_ESS / table.loc[table["quantity"] == "x", "ess"].min()
        return bool(needed > max(LONG_RUN, 2 * done))

    def _make_room(self, oldest: float) -> None:
        """Keep every other draw. The `oldest` share go too, so that warm-up grows with the run."""
        kept = self._kept
        halved = (kept - int(kept * oldest)) // 2
        self._draws = {k: v[:, kept - 2 * halved + 1 :: 2] for k, v in self._draws.items()}
        self._warmup += (kept - 2 * halved) * self._thin
        self._thin *= 2

    def _sample(self, count: int) -> None:
        with watching(self._settings, count * self._thin, "sampling") as progress:
            new = self._chains.sample(count, self._thin, progress)
        seed = (self._settings.seed, self._warmup + self._kept * self._thin)
        new = self._model.complete(new, self._schema, seed)
        for name in self._schema:
            old, fresh = self._draws.get(name), new.pop(name)
            self._draws[name] = fresh if old is None else np.concatenate([old, fresh], axis=1)

    def _posterior(self, convergence: Convergence) -> Posterior:
        draws: Draws = {}
        latent: Draws = {}
        axes = {}
        for name, parameter in self._schema.items():
            sizes = zip(parameter.axes, parameter.shape, strict=True)
            shown = [(axis, size) for axis, size in sizes if (axis, size) != ("dimension", 1)]
            axes[name] = [axis for axis, _ in shown]
            needs_labels = parameter.transform == "label" or "bloc" in parameter.axes
            shape = (self._settings.chains, self._kept, *(size for _, size in shown))
            group = latent if needs_labels or name in _LATENT else draws
            group[name] = self._draws[name].reshape(shape)
        settings = self._model.settings | {
            "chains": self._settings.chains,
            "draws": self._kept,
            "seed": self._settings.seed,
            "warmup": self._warmup,
            "sweeps": self._kept * self._thin,
            "thin": self._thin,
            "rule": rule(self._watched),
            "engine": self._settings.caller.engine,
            "version": self._version,
        }
        return Posterior(
            draws,
            latent,
            settings,
            self._model.notes(self._draws),
            convergence,
            axes=axes,
            checkpoint=Checkpoint(self._chains.state(), self._chains.stats()),
            **self._model.data,
            **self._model.results(self._chains),
        )
