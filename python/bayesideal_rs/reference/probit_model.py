"""Probit regression by the textbook's route, to check the compiled sampler against.

Each iteration is a Gibbs step with a scale expansion, then an independence Metropolis step from a
t distribution at the mode. The marginal likelihood comes from importance sampling.
"""

from typing import Any

import numpy as np
from scipy import linalg, special, stats

from bayesideal_rs.arrays import Floats
from bayesideal_rs.spec import Draws, NormalSpec, RegressionSpec

_DEGREES_OF_FREEDOM = 6


class ProbitChain:
    """`log_ordinates` sums the density of the mode given z since warm-up, for Chib's estimate."""

    def __init__(self, model: "Model", accelerate: bool, rng: np.random.Generator) -> None:
        self.model, self.accelerate, self.rng = model, accelerate, rng
        self.b = model.mode + 2 * (model.propose(1, rng)[0] - model.mode)
        self.log_ordinates = -np.inf

    def sweep(self, tune: bool) -> None:
        model, rng = self.model, self.rng
        mean = model.conditional_mean(draw_positive(model.X @ self.b, rng), self.accelerate, rng)
        self.b = mean + rng.standard_normal(len(mean))
        if self.accelerate:
            self.b = model.independence_step(self.b, rng)
        ordinate = -((model.mode - mean) ** 2 + np.log(2 * np.pi)).sum() / 2
        self.log_ordinates = -np.inf if tune else np.logaddexp(self.log_ordinates, ordinate)

    def record(self) -> Draws:
        return {"beta": self.model.to_beta @ self.b}

    def variables(self) -> list[tuple[object, str]]:
        return [(self, "b"), (self, "log_ordinates")]


class Model:
    """The posterior of b = Rβ, where R'R = P + X'X, so that b given z has covariance I.

    Rows with y = 0 are negated, so that every latent z is positive. With C'C = P, the prior makes
    `root` · b − `centre` standard normal.
    """

    def __init__(self, rows: RegressionSpec, prior: NormalSpec) -> None:
        prior_root = prior.root
        self.is_proper = len(prior_root) == rows.x.shape[1]
        signed = np.where(rows.y, 1.0, -1.0)[:, None] * rows.x
        Q, R = linalg.qr(np.vstack([signed, prior_root]), mode="economic")
        self.X, self.root = Q[: len(signed)], Q[len(signed) :]
        self.centre = prior_root @ np.array(prior.mean)
        self.to_beta = linalg.solve_triangular(R, np.eye(len(R)))
        jacobian = np.log(np.abs(np.diag(R))).sum()
        self.log_constant = prior.log_determinant - jacobian - len(R) / 2 * np.log(2 * np.pi)
        self.mode, hessian = self.find_mode()
        shape = linalg.inv(hessian)
        self.proposal = stats.multivariate_t(self.mode, shape, df=_DEGREES_OF_FREEDOM)

    def log_posterior(self, b: Floats) -> Any:
        """The log of likelihood × prior, at one point or at each row of `b`."""
        misfit = ((b @ self.root.T - self.centre) ** 2).sum(axis=-1)
        return special.log_ndtr(b @ self.X.T).sum(axis=-1) - misfit / 2 + self.log_constant

    def find_mode(self) -> tuple[Floats, Floats]:
        """Newton's method. Returns the mode and minus the Hessian there."""
        b: Floats = np.zeros(self.X.shape[1])
        for _ in range(100):
            t = self.X @ b
            slope = np.sqrt(2 / np.pi) / special.erfcx(-t / np.sqrt(2))
            gradient = self.X.T @ slope - self.root.T @ (self.root @ b - self.centre)
            curvature = np.clip(slope * (slope + t), 0, 1)
            hessian = self.X.T * curvature @ self.X + self.root.T @ self.root
            step = np.linalg.solve(hessian, gradient)
            if step @ gradient < 1e-10:
                break
            while self.log_posterior(b + step) < self.log_posterior(b):
                step /= 2
            b = b + step
        return b, hessian

    def conditional_mean(self, z: Floats, expand: bool, rng: np.random.Generator) -> Floats:
        """E(b | z), after an attempt to rescale z, with b integrated out, if `expand`."""
        from_data, from_prior = self.X.T @ z, self.root.T @ self.centre
        if expand:
            scale = np.sqrt(rng.chisquare(len(z)) / (z @ z - from_data @ from_data))
            if rng.exponential() > (1 - scale) * (from_data @ from_prior):
                from_data = scale * from_data
        return np.asarray(from_data + from_prior)

    def propose(self, count: int, rng: np.random.Generator) -> Floats:
        return np.reshape(self.proposal.rvs(count, random_state=rng), (count, -1))

    def log_weights(self, points: Floats) -> Any:
        return self.log_posterior(points) - self.proposal.logpdf(points)

    def independence_step(self, b: Floats, rng: np.random.Generator) -> Floats:
        points = np.vstack([b, self.propose(1, rng)])
        current, proposed = self.log_weights(points)
        return points[1].copy() if rng.exponential() > current - proposed else b

    def marginal(self, log_ordinate: float, rng: np.random.Generator) -> tuple[float, float, float]:
        """The log marginal likelihood, its standard error, and Chib's estimate."""
        return *importance_sample(self, rng), float(self.log_posterior(self.mode) - log_ordinate)


def draw_positive(t: Floats, rng: np.random.Generator) -> Floats:
    """z ~ N(t, I) given z > 0, by inverting Φ in logs."""
    z: Floats = t - special.ndtri_exp(special.log_ndtr(t) - rng.exponential(size=len(t)))
    return z


def importance_sample(model: Any, rng: np.random.Generator) -> tuple[float, float]:
    """The log marginal likelihood and its standard error, from the model's proposals."""
    logs = np.concatenate([model.log_weights(model.propose(100, rng)) for _ in range(200)])
    weights = np.exp(logs - logs.max())
    error = weights.std(ddof=1) / weights.mean() / np.sqrt(len(weights))
    return float(logs.max() + np.log(weights.mean())), float(error)
