"""The literal second level: x_i ~ N(z_i'γ_g(i), σ²), with spike-and-slab γ, in G blocs.

The number of blocs changes only as empty ones come and go. That is exact, but slow past a few
dozen members, where the compiled sampler relies on its split and merge moves.
"""

import math
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.random import Generator
from scipy import special

from bayesideal_rs.arrays import Floats
from bayesideal_rs.priors import sigma_floor
from bayesideal_rs.reference import densities
from bayesideal_rs.reference.flow import BlocState, Flow
from bayesideal_rs.reference.likelihood import Likelihood, with_ones
from bayesideal_rs.reference.points import newton_step
from bayesideal_rs.reference.steps import accept
from bayesideal_rs.spec import BlocSpec, Draws, Schedule

SCHEDULE = Schedule(2.0, refresh_rate=0.5, jump_rate=1.0, redraw_coefficients=False, reshapes=0)


class Level(BlocState):
    """The second level's start, and its moves."""

    @classmethod
    def start(cls, spec: BlocSpec, x: Floats, rng: Generator) -> Self:
        """A random number of blocs, which are equal slices of the members in the order of x."""
        z, count = with_ones(spec.covariates), rng.integers(min(spec.prior.max_blocs, len(x))) + 1
        labels = x.argsort().argsort() * count // len(x)
        gamma = np.zeros((count, z.shape[1]))
        gamma[:, 0] = np.bincount(labels, x) / np.bincount(labels) + rng.normal(0, 0.1, count)
        sigma = float(np.std(x - gamma[labels, 0])) + 2 * sigma_floor(spec.prior)
        omega = np.full(count, 0.5)
        return cls(spec.prior, spec.schedule or SCHEDULE, z, labels, gamma, omega, sigma)

    def update_given(self, x: Floats, tune: bool, rng: Generator) -> None:
        """One flow, and the Gibbs step for G, the empty blocs and ω."""
        spread = float(x.std()) + sigma_floor(self.prior)
        if tune:
            self.unexplained *= (self.sigma / spread / self.unexplained) ** 0.1
        Flow(self, x, self.unexplained * spread, rng).run(self.schedule.duration)
        self.sigma = max(self.sigma, sigma_floor(self.prior))
        self.redraw_empty_blocs(rng)
        self.redraw_omega(rng)

    def redraw_omega(self, rng: Generator) -> None:
        zeros = (self.gamma == 0).sum(axis=1)
        in_slab = self.z.shape[1] - 1 - zeros
        # The floor keeps the thaw rate finite.
        self.omega = rng.beta(self.prior.spike_a + zeros, self.prior.spike_b + in_slab).clip(1e-12)

    def log_count_prior(self, count: int) -> float:
        return 0.0

    def redraw_empty_blocs(self, rng: Generator) -> None:
        """Draws G given the partition, and the blocs that have no member from the prior."""
        prior, (occupied, self.labels) = self.prior, np.unique(self.labels, return_inverse=True)
        weights = [
            densities.log_partition(prior, count, len(occupied), len(self.labels))
            + self.log_count_prior(count)
            for count in range(len(occupied), prior.max_blocs + 1)
        ]
        empty = rng.choice(len(weights), p=special.softmax(weights))
        gamma = prior.slab_scale * rng.standard_t(prior.slab_df, (empty, self.z.shape[1]))
        omega = rng.beta(prior.spike_a, prior.spike_b, (empty, 1))
        gamma[:, 1:] *= rng.random(gamma[:, 1:].shape) >= omega
        self.gamma = np.vstack([self.gamma[occupied], gamma * self.multipliers()])

    def update(
        self, x: Floats, theta: Floats, likelihood: Likelihood, tune: bool, rng: Generator
    ) -> Floats:
        """Updates the blocs given x, and then x given the blocs."""
        self.update_given(x[:, 0], tune, rng)
        mean, sd = self.law_of_x()
        new = newton_step(x, theta, likelihood, mean[:, None], sd[:, None] ** -2, rng)
        x = np.where(self.confirm(x, new, rng)[:, None], new, x)

        # A member with few votes changes bloc by a proposal of (label, x) from their prior.
        shares = None
        if math.isfinite(self.prior.concentration):
            sizes = np.bincount(self.labels, minlength=len(self.gamma))
            shares = rng.dirichlet(self.prior.concentration + sizes)
        proposed = replace(self, labels=rng.choice(len(self.gamma), len(x), p=shares))
        new = rng.normal(*proposed.law_of_x())[:, None]
        taken = accept(likelihood.by_row(new, theta) - likelihood.by_row(x, theta), rng)
        taken &= self.confirm(x, np.where(taken[:, None], new, x), rng)
        self.labels = np.where(taken, proposed.labels, self.labels)
        return np.where(taken[:, None], new, x)

    def law_of_x(self) -> tuple[Floats, Floats]:
        """Each member's mean and sd."""
        return self.means(), self.sigmas()[self.labels]

    def confirm(self, x: Floats, new: Floats, rng: Generator) -> Any:
        """Which members' steps stand, under any factor of the prior that joins the members."""
        return np.ones(len(x), dtype=bool)

    def log_density(self, x: Floats) -> float:
        """The log density of x, the non-zero γ and σ, given the rest, up to a constant."""
        residuals = (x[:, 0] - self.means()) / self.sigma
        return float(
            -residuals @ residuals / 2
            - len(x) * math.log(self.sigma)
            + densities.log_slab(self.prior, self.gamma[self.gamma != 0]).sum()
            + densities.log_sigma_prior(self.prior, self.sigma)
        )

    @property
    def scaled_parameters(self) -> int:
        """σ and the non-zero γ, of empty blocs too."""
        return 1 + int(np.count_nonzero(self.gamma))

    def moved(self, shift: float, scale: float) -> Self:
        """The blocs that go with scale · x + shift."""
        gamma = scale * self.gamma
        gamma[:, 0] += shift
        return replace(self, gamma=gamma, sigma=abs(scale) * self.sigma)

    def record(self) -> Draws:
        gamma = np.zeros((self.prior.max_blocs, self.z.shape[1]))
        gamma[: len(self.gamma)] = self.gamma
        return {"sigma": np.array(self.sigma), "bloc": self.labels, "gamma": gamma}
