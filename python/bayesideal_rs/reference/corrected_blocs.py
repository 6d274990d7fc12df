"""The corrected second level: a σ for each bloc, a multiplier for each term, an extra spread for
each level of a factor, and P(G) ∝ 1/G!.

Its parameters describe a response w. Ideal points are x = centre + unit · w, and their density has
one more factor, so that the blocs describe only their shape.
"""

import math
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import special

from bayesideal_rs.arrays import Floats
from bayesideal_rs.priors import sigma_floor
from bayesideal_rs.reference import densities
from bayesideal_rs.reference.blocs import Level
from bayesideal_rs.reference.flow import Flow
from bayesideal_rs.reference.steps import accept, slice_step
from bayesideal_rs.spec import BlocSpec, Draws


@dataclass
class CorrectedLevel(Level):
    """The blocs of an observed response, whose centre and unit stay at 0 and 1.

    Attributes:
        term: each covariate's term.
        log_multipliers: each term's.
        levels: member × factor.
        log_extras: each level's log η.
    """

    VARIABLES = (
        "labels",
        "gamma",
        "omega",
        "sigma",
        "log_multipliers",
        "log_extras",
        "centre",
        "unit",
    )

    term: NDArray[np.int32] = field(kw_only=True, default_factory=lambda: np.zeros(0, np.int32))
    log_multipliers: Floats = field(kw_only=True, default_factory=lambda: np.zeros(0))
    levels: NDArray[np.int32] = field(kw_only=True, default_factory=lambda: np.zeros(0, np.int32))
    log_extras: Floats = field(kw_only=True, default_factory=lambda: np.zeros(0))
    centre: float = 0.0
    unit: float = 1.0

    @classmethod
    def start(cls, spec: BlocSpec, x: Floats, rng: Generator) -> Self:
        level = super().start(spec, x, rng)
        term = np.arange(level.z.shape[1] - 1, dtype=np.int32) if spec.term is None else spec.term
        logs = -np.log(np.bincount(term)) / 2
        level = replace(level, sigma=level.sigmas(), term=term, log_multipliers=logs)
        levels = np.zeros((len(x), 0), np.int32) if spec.levels is None else spec.levels
        return replace(level, levels=levels, log_extras=np.full(levels.max(initial=-1) + 1, -1.0))

    def widths(self, log_extras: Floats) -> Floats:
        """What each member's σ is multiplied by."""
        return np.asarray(np.sqrt(1 + np.exp(2 * log_extras[self.levels]).sum(axis=1)))

    def law_of_x(self) -> tuple[Floats, Floats]:
        mean, sd = super().law_of_x()
        return self.centre + self.unit * mean, self.unit * sd * self.widths(self.log_extras)

    def multipliers(self) -> Floats:
        return np.append(1.0, np.exp(self.log_multipliers[self.term]))

    def log_count_prior(self, count: int) -> float:
        return -math.lgamma(count + 1)

    def update_given(self, x: Floats, tune: bool, rng: Generator) -> None:
        """The flow of γ and the labels, and then each σ, G, ω, each multiplier and each η."""
        w, widths = (x - self.centre) / self.unit, self.widths(self.log_extras)
        # Divided by their widths, the members of a bloc have one sd. The flow works in place.
        evened = replace(self, z=self.z / widths[:, None])
        Flow(evened, w / widths, self.sigma, rng).run(self.schedule.duration)
        residuals, sigmas = (w - self.means()) / widths, []
        for bloc in np.unique(self.labels):
            density = partial(self.log_sigma_density, bloc, residuals[self.labels == bloc])
            sigmas.append(self.sigma[bloc] * math.exp(slice_step(density, 3.0, rng)))
        self.redraw_empty_blocs(rng)
        self.sigma = np.append(sigmas, self.draw_sigmas(len(self.gamma) - len(sigmas), rng))
        self.redraw_omega(rng)
        for term in range(len(self.log_multipliers)):
            self.log_multipliers[term] += slice_step(partial(self.log_term_density, term), 3.0, rng)
        residuals = (w - self.means()) / self.sigma[self.labels]
        for at in range(len(self.log_extras)):
            density = partial(self.log_extra_density, at, residuals)
            self.log_extras[at] += slice_step(density, 3.0, rng)

    def draw_sigmas(self, count: int, rng: Generator) -> Floats:
        """From the prior, by inverting the normal's upper tail."""
        floor, scale = sigma_floor(self.prior), self.prior.sigma_scale
        log_tail = special.log_ndtr(-floor / scale) - rng.exponential(size=count)
        return np.asarray(np.maximum(-scale * special.ndtri_exp(log_tail), floor))

    def log_sigma_density(self, bloc: int, residuals: Floats, step: float) -> float:
        """Of a step in the log of a bloc's σ."""
        sigma = self.sigma[bloc] * math.exp(step)
        likelihood = -len(residuals) * step - residuals @ residuals / (2 * sigma**2)
        return float(likelihood + densities.log_own_sigma_prior(self.prior, sigma) + step)

    def log_term_density(self, term: int, step: float) -> float:
        """Of a step in the log of a term's multiplier."""
        log, gamma = self.log_multipliers[term] + step, self.gamma[:, 1:][:, self.term == term]
        slabs = densities.log_slab(self.prior, gamma[gamma != 0] / math.exp(log)) - log
        return float(slabs.sum() + densities.log_multiplier_prior(log, gamma.shape[1]))

    def log_extra_density(self, at: int, residuals: Floats, step: float) -> float:
        """Of a step in a level's log η, given the residuals in units of their bloc's σ."""
        logs = self.log_extras + step * (np.arange(len(self.log_extras)) == at)
        widths = self.widths(logs)
        normals = -((residuals / widths) ** 2) / 2 - np.log(widths)
        return float(normals.sum() + densities.log_extra_prior(logs[at], len(logs)))

    def record(self) -> Draws:
        absent = (0, self.prior.max_blocs - len(self.gamma))
        gamma = self.unit * self.gamma
        gamma[:, 0] += self.centre
        draw = {
            "sigma": np.sqrt(np.mean(self.law_of_x()[1] ** 2)),
            "bloc": self.labels,
            "gamma": np.pad(gamma, (absent, (0, 0))),
            "bloc_sigma": np.pad(self.unit * self.sigma, absent),
        }
        scales = self.prior.slab_scale * self.unit * np.exp(self.log_multipliers)
        others = {"slab_scale": scales, "extra_spread": np.exp(self.log_extras)}
        return draw | {name: values for name, values in others.items() if len(values)}


class LatentLevel(CorrectedLevel):
    """The blocs of ideal points. The centre and the log of the unit have flat priors."""

    @property
    def scaled_parameters(self) -> int:
        """The centre. In the log of the unit, a scaling is a shift."""
        return 1

    def log_density(self, x: Floats) -> float:
        """The log density of x, the centre and the log of the unit, given the rest."""
        (mean, sd), points = self.law_of_x(), x[:, 0]
        normals = -(((points - mean) / sd) ** 2) / 2 - np.log(sd)
        return float(normals.sum()) + densities.log_spread_factor(points, self.unit)

    def moved(self, shift: float, scale: float) -> Self:
        gamma, centre = math.copysign(1, scale) * self.gamma, scale * self.centre + shift
        return replace(self, gamma=gamma, centre=centre, unit=abs(scale) * self.unit)

    def confirm(self, x: Floats, new: Floats, rng: Generator) -> Any:
        """Each step was reversible without the factor, so the factor's ratio alone judges it."""
        points, taken = x[:, 0].copy(), np.zeros(len(x), dtype=bool)
        factor = densities.log_spread_factor(points, self.unit)
        for member in np.flatnonzero(new != x):
            points[member] = new[member, 0]
            proposed = densities.log_spread_factor(points, self.unit)
            if accept(proposed - factor, rng):
                factor, taken[member] = proposed, True
            else:
                points[member] = x[member, 0]
        return taken

    def update_given(self, x: Floats, tune: bool, rng: Generator) -> None:
        """Also steps in the centre and the unit, which leave the blocs of x where they are."""
        super().update_given(x, tune, rng)
        width = 4 * self.prior.slab_scale
        shift = slice_step(lambda shift: self.log_frame_density(x, shift, 0), width, rng)
        self.gamma = self.reframed(shift, 0)
        self.centre += self.unit * shift
        log = slice_step(lambda log: self.log_frame_density(x, 0, log), 0.5, rng)
        self.gamma, self.sigma = self.reframed(0, log), self.sigma / math.exp(log)
        self.unit *= math.exp(log)

    def reframed(self, shift: float, log: float) -> Floats:
        """The coefficients of (w − shift)/exp(log)."""
        return np.asarray((self.gamma - shift * (np.arange(self.z.shape[1]) == 0)) / math.exp(log))

    def log_frame_density(self, x: Floats, shift: float, log: float) -> float:
        gamma = self.reframed(shift, log) / self.multipliers()
        slabs = densities.log_slab(self.prior, gamma[self.gamma != 0]) - log
        sigmas = densities.log_own_sigma_prior(self.prior, self.sigma / math.exp(log)) - log
        factor = densities.log_spread_factor(x, self.unit * math.exp(log))
        return float(slabs.sum() + sigmas.sum() + factor)
