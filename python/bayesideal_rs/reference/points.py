"""The Metropolis step for x given the items, and the normal priors on x."""

from typing import Any, Self

import numpy as np
from numpy.random import Generator

from bayesideal_rs.arrays import Floats
from bayesideal_rs.reference.likelihood import Likelihood
from bayesideal_rs.reference.steps import accept
from bayesideal_rs.spec import Draws, PathSpec


def newton_step(
    x: Floats,
    theta: Floats,
    likelihood: Likelihood,
    mean: Floats,
    precision: Floats,
    rng: Generator,
) -> Floats:
    """One step for each row, whose prior is normal with its own `mean` and `precision`.

    With g the gradient of the log posterior and Q minus its Hessian, the proposal is
    N(x + hQ⁻¹g, h(2 − h)Q⁻¹). At h = 1 that is Newton's approximation to the posterior; an
    occasional small h frees a row from a tail where the approximation is poor.
    """
    h = np.where(rng.random(len(x)) < 0.8, 1.0, 0.1)

    def expand(point: Floats) -> tuple[Any, Any, Any]:
        """The log posterior, and the centre and the root of the precision of the proposal."""
        value = likelihood.by_row(point, theta) - precision * ((point - mean) ** 2).sum(axis=1) / 2
        gradient, information = likelihood.in_x(point, theta)
        gradient -= precision[:, None] * (point - mean)
        information += precision[:, None, None] * np.eye(x.shape[1])
        centre = point + h[:, None] * np.linalg.solve(information, gradient[..., None])[..., 0]
        root = np.linalg.cholesky(information / (h * (2 - h))[:, None, None]).swapaxes(1, 2)
        return value, centre, root

    def log_proposal(point: Floats, centre: Floats, root: Floats) -> Any:
        scores = np.einsum("ikl,il->ik", root, point - centre)
        return (np.log(np.diagonal(root, axis1=1, axis2=2)) - scores**2 / 2).sum(axis=1)

    value, centre, root = expand(x)
    new = centre + np.linalg.solve(root, rng.normal(size=(*x.shape, 1)))[..., 0]
    new_value, *back = expand(new)
    log_ratio = new_value - value + log_proposal(x, *back) - log_proposal(new, centre, root)
    return np.where(accept(log_ratio, rng)[:, None], new, x)


class Paths:
    """A member's first row is normal about a mean, and each later row about the row before."""

    # No parameter of this prior moves with the scale of x.
    scaled_parameters = 0
    VARIABLES = ()

    def __init__(self, spec: PathSpec) -> None:
        self.precision = spec.precision
        self.is_first = np.diff(spec.member, prepend=-1) > 0
        self.first_mean = spec.mean[np.cumsum(self.is_first) - 1]
        self.next_precision = np.roll(np.where(self.is_first, 0, spec.precision), -1)

    def centres(self, x: Floats) -> Floats:
        return np.where(self.is_first[:, None], self.first_mean[:, None], np.roll(x, 1, axis=0))

    def log_density(self, x: Floats) -> float:
        return float(-self.precision @ ((x - self.centres(x)) ** 2).sum(axis=1) / 2)

    def moved(self, shift: float, scale: float) -> Self:
        return self

    def update(
        self, x: Floats, theta: Floats, likelihood: Likelihood, tune: bool, rng: Generator
    ) -> Floats:
        """Given its neighbours a row has a normal prior, so even and odd rows take turns."""
        rows, precision = np.arange(len(x)), self.precision + self.next_precision
        for turn in [rows >= 0] if self.is_first.all() else [rows % 2 == 0, rows % 2 == 1]:
            behind = self.precision[:, None] * self.centres(x)
            ahead = self.next_precision[:, None] * np.roll(x, -1, axis=0)
            mean = (behind + ahead) / precision[:, None]
            x = np.where(turn[:, None], newton_step(x, theta, likelihood, mean, precision, rng), x)
        return x

    def record(self) -> Draws:
        return {}
