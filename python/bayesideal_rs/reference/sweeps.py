"""One sweep of each sampler."""

import math
from typing import Any

import numpy as np
from numpy.random import Generator

from bayesideal_rs.arrays import Floats
from bayesideal_rs.reference.blocs import Level
from bayesideal_rs.reference.corrected_blocs import CorrectedLevel, LatentLevel
from bayesideal_rs.reference.hyper import ItemScales
from bayesideal_rs.reference.items import Items
from bayesideal_rs.reference.likelihood import Likelihood
from bayesideal_rs.reference.points import Paths
from bayesideal_rs.reference.rejected import draw_rejected
from bayesideal_rs.reference.steps import accept, slice_step
from bayesideal_rs.spec import BlocSpec, Draws, ItemSpec, PathSpec, VotesSpec


class RegressionChain:
    """The second level alone."""

    def __init__(self, response: Floats, spec: BlocSpec, rng: Generator) -> None:
        self.response, self.rng = response, rng
        self.level = (Level if spec.literal else CorrectedLevel).start(spec, response, rng)

    def sweep(self, tune: bool) -> None:
        self.level.update_given(self.response, tune, self.rng)

    def record(self) -> Draws:
        return self.level.record()

    def variables(self) -> list[tuple[object, str]]:
        """Each attribute that a sweep changes, and its owner: the state that is saved."""
        return [(self.level, name) for name in self.level.VARIABLES]


class IdealChain:
    """The items, then the prior's own parameters and x, then the moves that no vote can see.

    `rejected` holds the θ of the items that the selection rejected. Each sweep draws them anew, and
    they join the fitted items for the rest of it.
    """

    def __init__(
        self,
        votes: VotesSpec,
        likelihood: Likelihood,
        items: ItemSpec,
        points: PathSpec | BlocSpec,
        rng: Generator,
    ) -> None:
        self.votes, self.rng = votes, rng
        self.level: Paths | Level
        if isinstance(points, PathSpec):
            self.x = _start(likelihood.signs, points.member, items.dims, rng)
            self.level = Paths(points, items.dims)
        else:
            self.x = _start(likelihood.signs, np.arange(len(points.covariates)), 1, rng)
            self.level = (Level if points.literal else LatentLevel).start(points, self.x[:, 0], rng)
        self.items = Items(likelihood, items, ItemScales(points, votes.n_items))
        self.items.start(self.x, rng)
        self.rejected, self.sources = self.items.theta[:0], np.arange(votes.n_items)

    @property
    def theta(self) -> Floats:
        return np.vstack([self.items.theta, self.rejected])

    def sweep(self, tune: bool) -> None:
        if tune:
            self.items.tune(self.x, 0.1, self.rng)
        self.items.flow(self.x, self.rng)
        self.items.move_gaps(self.x, self.rng)
        self.rejected, self.sources, likelihood = draw_rejected(
            self.x, self.items, self.votes, self.rng
        )
        self.items.scales.update(lambda: self.items.log_prior(self.theta, self.sources), self.rng)
        self.x = self.level.update(self.x, self.theta, likelihood, tune, self.rng)
        for dim in range(self.x.shape[1]):
            self.shift_scale_and_reflect(dim)

    def shift_scale_and_reflect(self, dim: int) -> None:
        """Each is a step along a group, whose density is the prior's times the Jacobian."""
        rng, width = self.rng, 8 / math.sqrt(len(self.items.theta))
        self.move(dim, slice_step(lambda c: self.log_density(dim, c, 1), width, rng), 1)
        log = slice_step(lambda log: self.log_density(dim, 0, math.exp(log)), width, rng)
        self.move(dim, 0, math.exp(log))
        # Only prior means can tell left from right. Without them, flipping would be idle.
        gain = self.log_density(dim, 0, -1) - self.log_density(dim, 0, 1)
        if gain != 0 and rng.random() < 0.5 and accept(gain, rng):
            self.move(dim, 0, -1)

    def moved(self, dim: int, shift: float, scale: float) -> tuple[Floats, Floats, Paths | Level]:
        """scale · x + shift in one dimension, with every α + β·x as it was."""
        x, theta = self.x.copy(), self.theta
        x[:, dim] = scale * x[:, dim] + shift
        theta[:, dim + 1] /= scale
        theta[:, 0] -= shift * theta[:, dim + 1]
        return x, theta, self.level.moved(shift, scale)

    def move(self, dim: int, shift: float, scale: float) -> None:
        self.x, theta, self.level = self.moved(dim, shift, scale)
        self.items.theta, self.rejected = np.split(theta, [len(self.items.theta)])

    def log_density(self, dim: int, shift: float, scale: float) -> float:
        x, theta, level = self.moved(dim, shift, scale)
        log_jacobian = (len(x) + level.scaled_parameters - len(theta)) * math.log(abs(scale))
        return level.log_density(x) + self.items.log_prior(theta, self.sources) + log_jacobian

    def record(self) -> Draws:
        theta = self.items.theta
        draw = {"x": self.x, "alpha": theta[:, 0], "beta": theta[:, 1:]}
        draw["log_likelihood"] = self.items.likelihood.by_row(self.x, theta).sum()
        draw |= {"gaps": self.items.gaps} if self.items.gaps.size else {}
        return draw | self.level.record() | self.items.scales.record()

    def variables(self) -> list[tuple[object, str]]:
        owners = (self.items, self.level, self.items.scales)
        return [(self, "x"), *((owner, name) for owner in owners for name in owner.VARIABLES)]


def _start(signs: Floats, member: Any, dims: int, rng: Generator) -> Floats:
    """The members' leading singular vectors, with noise that sets the chains apart."""
    votes = np.zeros((member.max() + 1, signs.shape[1]))
    np.add.at(votes, member, signs)
    votes -= (votes != 0) * votes.sum(axis=0) / np.count_nonzero(votes, axis=0).clip(1)
    vectors = np.linalg.svd(votes, full_matrices=False)[0][:, :dims] * math.sqrt(len(votes))
    x: Floats = rng.normal(vectors, 0.3)[member]
    return x
