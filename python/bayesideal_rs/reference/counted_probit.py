"""Probits with counts, an offset or cutpoints, and variable selection, by the textbook's routes."""

from typing import Any

import numpy as np
from scipy import optimize, special, stats

from bayesideal_rs.arrays import Floats
from bayesideal_rs.priors import SpikeSlab
from bayesideal_rs.reference.probit_model import draw_positive, importance_sample
from bayesideal_rs.spec import Draws, NormalSpec, RegressionSpec

_DEGREES_OF_FREEDOM = 5


class CountedModel:
    """The posterior of u: β, then the first cutpoint and the logs of the gaps that follow."""

    def __init__(self, rows: RegressionSpec, prior: NormalSpec) -> None:
        self.rows, self.prior, self.columns = rows, prior, rows.x.shape[1]
        size = self.columns + rows.cutpoints
        self.is_proper = len(prior.root) == size

        def loss(u: Floats) -> float:
            return -float(self.log_posterior(u[None])[0])

        found: Any = optimize.minimize(loss, np.zeros(size))
        self.mode, steps = found.x, 0.1 * np.diag(np.sqrt(np.diag(found.hess_inv)))

        def bend(a: Floats, b: Floats) -> Any:
            corners = self.mode + np.array([a + b, a - b, b - a, -a - b])
            return self.log_posterior(corners) @ [-1, 1, 1, -1] / 4

        hessian = np.array([[bend(a, b) for a in steps] for b in steps])
        shape = steps @ np.linalg.inv(hessian) @ steps
        self.proposal = stats.multivariate_t(self.mode, shape, df=_DEGREES_OF_FREEDOM)

    def parameters(self, u: Floats) -> tuple[Floats, Floats]:
        """β and the cutpoints, for each row of `u`."""
        beta, first, log_gaps = np.split(u, [self.columns, self.columns + 1], axis=1)
        return beta, np.hstack([first, np.exp(log_gaps.clip(max=300))]).cumsum(axis=1)

    def log_posterior(self, u: Floats) -> Any:
        """The log of likelihood × prior, at each row of `u`."""
        rows, prior, (beta, cutpoints) = self.rows, self.prior, self.parameters(u)
        inner = cutpoints if rows.cutpoints else np.zeros((len(u), 1))
        ends = np.pad(inner, [(0, 0), (1, 1)], constant_values=(-np.inf, np.inf))
        linear = beta @ rows.x.T + (0 if rows.offset is None else rows.offset)
        upper, lower = ends[:, rows.y + 1] - linear, ends[:, rows.y] - linear
        # Of Φ(a) − Φ(b) and Φ(−b) − Φ(−a), take the one whose terms are the smaller.
        near, far = special.log_ndtr([np.minimum(upper, -lower), np.minimum(lower, -upper)])
        logs = near + np.log(-np.expm1(np.minimum(far - near, -1e-300)))
        misfit = (np.hstack([beta, cutpoints]) - prior.mean) @ prior.root.T
        log_prior = prior.log_determinant - (misfit**2).sum(axis=1) / 2
        log_prior += special.gammaln(rows.cutpoints + 1) - u.shape[1] / 2 * np.log(2 * np.pi)
        jacobian = u[:, self.columns + 1 :].sum(axis=1)
        return (logs * (1 if rows.counts is None else rows.counts)).sum(1) + log_prior + jacobian

    def propose(self, count: int, rng: np.random.Generator) -> Floats:
        return np.reshape(self.proposal.rvs(count, random_state=rng), (count, -1))

    def log_weights(self, points: Floats) -> Any:
        return self.log_posterior(points) - self.proposal.logpdf(points)

    def marginal(self, _: float, rng: np.random.Generator) -> tuple[float, float, None]:
        return *importance_sample(self, rng), None


class CountedChain:
    """A random-walk Metropolis step, then an independence step from a t distribution."""

    log_ordinates = 0.0

    def __init__(self, model: CountedModel, rng: np.random.Generator) -> None:
        self.model, self.rng, self.u = model, rng, model.propose(1, rng)[0]

    def sweep(self, tune: bool) -> None:
        model, (step, fresh) = self.model, self.model.propose(2, self.rng)
        self._try(self.u + (step - model.mode) * 2 / np.sqrt(len(step)), model.log_posterior)
        self._try(fresh, model.log_weights)

    def _try(self, proposed: Floats, log_weights: Any) -> None:
        old, new = log_weights(np.array([self.u, proposed]))
        self.u = proposed if self.rng.exponential() > old - new else self.u

    def record(self) -> Draws:
        beta, cutpoints = self.model.parameters(self.u[None])
        return {"beta": beta[0], "cutpoints": cutpoints[0]}

    def variables(self) -> list[tuple[object, str]]:
        return [(self, "u")]


class SelectionChain:
    """Gibbs steps: a latent variable for each observation, the share ω of zeros, and then each
    coefficient, with its slab written as a normal of drawn precision."""

    def __init__(
        self, rows: RegressionSpec, prior: SpikeSlab, spiked: list[bool], rng: np.random.Generator
    ) -> None:
        each = np.arange(len(rows.y)).repeat(1 if rows.counts is None else rows.counts.astype(int))
        signs = 2.0 * rows.y[each] - 1
        self.X = signs[:, None] * rows.x[each]
        self.offset = signs * (0 if rows.offset is None else rows.offset[each])
        self.prior, self.spiked, self.rng = prior, np.array(spiked), rng
        self.beta = 0.3 * rng.standard_normal(len(spiked))

    def sweep(self, tune: bool) -> None:
        prior, rng, beta = self.prior, self.rng, self.beta
        linear = self.offset + self.X @ beta
        residual = draw_positive(linear, rng) - linear
        zeros = (beta[self.spiked] == 0).sum()
        omega = rng.beta(prior.spike_a + zeros, prior.spike_b + self.spiked.sum() - zeros)
        rates = (prior.slab_df * prior.slab_scale**2 + beta**2) / 2
        precisions = rng.gamma((prior.slab_df + (beta != 0)) / 2, 1 / rates)
        for k, (column, own) in enumerate(zip(self.X.T, precisions, strict=True)):
            residual += column * beta[k]
            precision = own + column @ column
            mean = column @ residual / precision
            log_odds = (np.log(own / precision) + mean**2 * precision) / 2 - special.logit(omega)
            is_zero = self.spiked[k] and rng.logistic() > log_odds
            beta[k] = 0 if is_zero else mean + rng.standard_normal() / np.sqrt(precision)
            residual -= column * beta[k]

    def record(self) -> Draws:
        return {"beta": self.beta, "size": np.array(np.count_nonzero(self.beta[self.spiked]))}

    def variables(self) -> list[tuple[object, str]]:
        return [(self, "beta")]
