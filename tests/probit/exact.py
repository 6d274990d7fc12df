"""Exact answers by quadrature, and checks whose tolerance is the Monte Carlo error."""

import numpy as np
from bayesideal_rs.sampling.diagnostics import diagnose
from scipy import special, stats

X10 = np.column_stack([np.ones(10), np.arange(1, 11)])
MIXED = np.array([0, 1, 0, 0, 0, 1, 1, 1, 1, 1])
SEPARATED = np.repeat([0, 1], 5)
PRECISION = np.diag([0.5, 10])

# Errors past this many standard errors have probability under 1e-5 each.
Z = 4.5


def simulate(n, beta, seed=0):
    rng = np.random.default_rng(seed)
    X = np.column_stack([np.ones(n), rng.normal(size=(n, len(beta) - 1))])
    return X @ beta + rng.normal(size=n) > 0, X


def on_a_grid(log_density, draws, points):
    """The log of a density's integral, and its means and sds, on a grid that spans twelve of the
    draws' sds each way. The draws only place the grid."""
    p = draws.shape[-1]
    draws = draws.reshape(-1, p)
    root = np.linalg.cholesky(np.atleast_2d(np.cov(draws.T)))
    axis, step = np.linspace(-12, 12, points, retstep=True)
    grid = draws.mean(axis=0) + np.stack(np.meshgrid(*[axis] * p), -1).reshape(-1, p) @ root.T
    logs = log_density(grid)
    weights = special.softmax(logs)
    means = weights @ grid
    volume = np.log(step * np.diag(root)).sum()
    return special.logsumexp(logs) + volume, means, np.sqrt(weights @ (grid - means) ** 2)


def quadrature(y, X, mean, precision, fit, points=401):
    """The log marginal likelihood (if the prior is proper), means and sds of a binary probit."""
    rows, counts = np.unique(np.where(y, 1, -1)[:, None] * X, axis=0, return_counts=True)

    def log_density(beta):
        misfit = ((beta - mean) @ precision * (beta - mean)).sum(axis=1)
        return special.log_ndtr(beta @ rows.T) @ counts - misfit / 2

    log_integral, means, sds = on_a_grid(log_density, fit.beta, points)
    return log_integral + np.linalg.slogdet(precision / (2 * np.pi))[1] / 2, means, sds


def importance_sample(y, X, sd, fit, count):
    """The log marginal likelihood under N(0, sd²) priors and its standard error, in float64."""
    draws = fit.beta.reshape(-1, X.shape[1])
    proposal = stats.multivariate_t(draws.mean(axis=0), np.cov(draws.T), df=30, seed=1)
    points, signed = proposal.rvs(count), np.where(y, 1, -1)[:, None] * X
    blocks = np.array_split(points, count // 100)
    logs = np.concatenate([special.log_ndtr(block @ signed.T).sum(axis=1) for block in blocks])
    logs += stats.norm.logpdf(points, scale=sd).sum(axis=1) - proposal.logpdf(points)
    weights = np.exp(logs - logs.max())
    return logs.max() + np.log(weights.mean()), weights.std() / weights.mean() / np.sqrt(count)


def mean_and_error(draws):
    return draws.mean(axis=(0, 1)), draws.std(axis=(0, 1)) / np.sqrt(diagnose(draws)[1])


def assert_moments(draws, means, sds):
    standard = (draws - means) / sds
    for values, expected in [(standard, 0), (standard**2, 1)]:
        estimate, error = mean_and_error(values)
        assert (np.abs(estimate - expected) < Z * error).all(), (estimate, error)


def assert_same_posterior(one, other):
    centre, scale = one.mean(axis=(0, 1)), one.std(axis=(0, 1))
    for power in (1, 2):
        (a, a_error), (b, b_error) = (
            mean_and_error(((draws - centre) / scale) ** power) for draws in (one, other)
        )
        assert (np.abs(a - b) < Z * np.hypot(a_error, b_error)).all(), (a, b)


def assert_same_marginal(one, other):
    error = np.hypot(one.log_marginal_se, other.log_marginal_se)
    assert abs(one.log_marginal - other.log_marginal) < Z * error
