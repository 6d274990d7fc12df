"""Advances chains for a given number of draws, or until they have converged."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from threading import Lock
from typing import Any

import numpy as np

from bayesideal_rs import _core
from bayesideal_rs.checks import whole_number
from bayesideal_rs.machine import require_memory
from bayesideal_rs.sampling.convergence import judge, shortfall
from bayesideal_rs.sampling.diagnostics import ConvergenceWarning
from bayesideal_rs.sampling.posterior import Convergence, Posterior
from bayesideal_rs.sampling.settings import MAX_DRAWS, RunSettings, progress_bar
from bayesideal_rs.spec import Chains, Draws

DEFAULT_WARMUP = 300

# Chains whose R-hat is this high at the first check were tuned before they had settled, and get
# this much more warm-up.
UNSETTLED_RHAT = 1.1
SECOND_WARMUP = 1500

# A run that chooses its own length starts with, and keeps at most, this many draws over all chains.
FIRST_DRAWS = 2000
MAX_KEPT = 4000

# It gives up after this much work per chain, a unit being one vote in one sweep, but within these
# numbers of sweeps.
BUDGET = 1e10
MIN_SWEEPS, MAX_SWEEPS = 4_000, 40_000

_PUBLIC = ("x", "alpha", "beta", "sigma", "n_blocs")


@dataclass(frozen=True)
class Job:
    """What `Run` needs to know of a model.

    Attributes:
        start: makes the chains.
        shapes: the trailing shape of each raw draw.
        watched: the identified quantities that the convergence rule looks at.
        labels: the names of those that are ideal points.
        identify: identifies all draws, in place, and returns the notes for the summary.
        work: the cost of a sweep, in votes.
        fields: the fields of the `Posterior` that do not depend on the draws.
    """

    start: Callable[[], Chains]
    shapes: dict[str, tuple[int, ...]]
    watched: Callable[[Draws], Draws]
    labels: list[str]
    identify: Callable[[Draws], list[str]]
    work: float
    fields: dict[str, Any]


class Run:
    """Warmed-up chains, and the draws kept from them so far."""

    def __init__(self, job: Job, settings: RunSettings, thin: int | None) -> None:
        if thin is not None and settings.draws is None:
            raise ValueError("thin= needs draws=; without it the run chooses its own thinning.")
        self._job, self._settings, self._lock = job, settings, Lock()
        self._thin = 1 if thin is None else whole_number("thin", thin, 1, MAX_DRAWS)
        self._warmup = 0
        self._capacity = max(MAX_KEPT // settings.chains, 500)
        self._draws: Draws = {}
        self._require_memory(settings.draws or self._capacity)
        self._chains = job.start()
        self._warm_up(DEFAULT_WARMUP if settings.warmup is None else settings.warmup)

    def _warm_up(self, sweeps: int) -> None:
        """Tune the chains. Any draws so far become part of the warm-up."""
        total = self._settings.chains * sweeps
        with progress_bar(self._settings.progress, total, "warm-up") as progress:
            self._chains.warm_up(sweeps, progress)
        self._warmup += sweeps + self._kept * self._thin
        self._draws = {}

    @property
    def _kept(self) -> int:
        return next((values.shape[1] for values in self._draws.values()), 0)

    def _require_memory(self, draws: int) -> None:
        # Identifying x takes two more copies of it, and joining two rounds one more of the rest.
        sizes = {"x": 24, "alpha": 6, "beta": 6, "bloc": 2}
        shapes = self._job.shapes.items()
        per_draw = sum(sizes.get(name, 16) * int(np.prod(shape)) for name, shape in shapes)
        require_memory(
            self._settings.chains * draws * per_draw,
            f"{self._settings.chains} chains of {draws:,} draws",
            "pass a smaller draws=, with thin= to run as long",
        )

    def advance(self, draws: int | None) -> Posterior:
        """Add `draws` to each chain or, with None, go on until converged or out of budget."""
        with self._lock:
            before = (self._draws, self._thin, self._warmup)
            try:
                return self._advance(draws)
            except BaseException:
                self._draws, self._thin, self._warmup = before
                raise

    def _advance(self, draws: int | None) -> Posterior:
        # The last fit handed out shares these arrays, so only new ones are ever written to.
        self._draws = dict(self._draws)
        if draws is None:
            convergence = self._converge()
        else:
            count = whole_number("draws", draws, 1, MAX_DRAWS)
            self._require_memory(self._kept + count)
            self._sample(count)
        notes = self._job.identify(self._draws)
        if draws is not None:
            convergence = self._judge(self._draws)
        if not convergence.converged:
            warnings.warn(convergence.message, ConvergenceWarning, stacklevel=4)
        return self._posterior(notes, convergence)

    def _judge(self, identified: Draws) -> Convergence:
        watched: Draws = {
            name: identified[name] for name in ("x", "sigma", "n_blocs") if name in identified
        }
        return judge(watched, self._job.labels, self._settings.threads)

    def _converge(self) -> Convergence:
        budget = int(np.clip(BUDGET / self._job.work, MIN_SWEEPS, MAX_SWEEPS))
        self._capacity = max(self._capacity, self._kept)
        # An extension has a new budget, and of at least as many sweeps as came before.
        budget = max(budget, self._kept * self._thin)
        sweeps = self._kept * self._thin // 2 or max(FIRST_DRAWS // self._settings.chains, 250)
        may_retune = self._settings.warmup is None and not self._draws
        while True:
            while self._kept + sweeps // self._thin > self._capacity:
                self._make_room()
            count = max(1, sweeps // self._thin)
            self._sample(count)
            budget -= count * self._thin
            convergence = self._judge(self._draws | self._job.watched(self._draws))
            if convergence.converged or budget <= 0:
                return convergence
            growth = np.clip(shortfall(convergence) - 1, 0.3, 1)
            sweeps = min(budget, int(growth * self._kept * self._thin))
            if may_retune and convergence.table["rhat"].max() > UNSETTLED_RHAT:
                self._warm_up(SECOND_WARMUP)
                budget -= SECOND_WARMUP
            may_retune = False

    def _make_room(self) -> None:
        """Keep every other draw. The oldest tenth go too, so that warm-up grows with the run."""
        kept = self._kept
        halved = (kept - kept // 10) // 2
        self._draws = {k: v[:, kept - 2 * halved + 1 :: 2] for k, v in self._draws.items()}
        self._warmup += (kept - 2 * halved) * self._thin
        self._thin *= 2

    def _sample(self, count: int) -> None:
        chains = self._settings.chains
        total = chains * count * self._thin
        with progress_bar(self._settings.progress, total, "sampling") as progress:
            raw = self._chains.sample(count, self._thin, progress)
        new = {k: raw.pop(k).reshape(chains, count, *s) for k, s in self._job.shapes.items()}
        if "bloc" in new:
            occupied = np.bitwise_or.reduce(np.uint64(1) << new["bloc"], axis=2)
            new["n_blocs"] = np.bitwise_count(occupied).astype(np.int64)
        if "x" not in new or new["x"].shape[3] == 1:
            new |= {"centre": np.zeros((chains, count)), "spread": np.ones((chains, count))}
        for name in list(new):
            old = self._draws.get(name)
            fresh = new.pop(name)
            self._draws[name] = fresh if old is None else np.concatenate([old, fresh], axis=1)

    def _posterior(self, notes: list[str], convergence: Convergence) -> Posterior:
        draws = {name: self._draws[name] for name in _PUBLIC if name in self._draws}
        latent = {name: values for name, values in self._draws.items() if name not in draws}
        if "x" in draws and draws["x"].shape[3] == 1:
            draws |= {name: draws[name][..., 0] for name in ("x", "beta")}
        settings = self._job.fields["settings"] | {
            "chains": self._settings.chains,
            "seed": self._settings.seed,
            "warmup": self._warmup,
            "sweeps": self._kept * self._thin,
            "thin": self._thin,
            "version": _core.VERSION,
        }
        fields = self._job.fields | {"settings": settings}
        return Posterior(draws, latent, notes=notes, convergence=convergence, **fields)
