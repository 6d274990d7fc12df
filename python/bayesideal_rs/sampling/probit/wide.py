"""More columns than rows: sample only the directions that the data can inform.

In coordinates u where the prior is N(u0, I), the likelihood sees u only through the n rows. With Q
an orthonormal basis for them, Q'u is a regression with n columns and the same marginal likelihood,
and the rest of u is independent of it and keeps its prior.
"""

from dataclasses import replace

import numpy as np

from bayesideal_rs.arrays import Floats
from bayesideal_rs.sampling.probit.prior import Prior


class Reduction:
    """The smaller regression, `X` and `prior`, and the way back from its draws."""

    def __init__(self, X: Floats, prior: Prior) -> None:
        self._full = prior
        self._held = held = prior.roots > 0
        self._units = np.where(held, prior.roots, 1.0)
        X, centre = X / prior.scale, prior.mean * prior.scale
        if prior.axes is not None:
            X, centre = X @ prior.axes, centre @ prior.axes
        X, self._centre = X / self._units, (centre * self._units)[held]
        # Householder's method keeps small rows accurate only if the large ones come first.
        order = np.argsort(-np.abs(X[:, held]).max(axis=0))
        basis, triangle = np.linalg.qr(X[:, held].T[order])
        self._basis = basis[np.argsort(order)]
        self.X = np.hstack([triangle.T, X[:, ~held]])
        roots = (np.arange(self.X.shape[1]) < len(X)).astype(np.float64)
        mean = np.append(self._centre @ self._basis, np.zeros((~held).sum()))
        scale = np.ones_like(roots)
        self.prior = replace(prior, mean=mean, precision=roots, scale=scale, axes=None, roots=roots)

    def expand(self, draws: Floats, seed: int, first_sweep: int) -> Floats:
        """Draws of every coefficient, from (chain, draw, column) draws of the smaller model."""
        prior, held, n = self._full, self._held, len(self.X)
        beta = np.empty((*draws.shape[:2], len(held)))
        step = max(16, 2**19 // len(held))
        for chain in range(len(draws)):
            rng = np.random.default_rng([seed, chain, first_sweep])
            for first in range(0, draws.shape[1], step):
                small, block = draws[chain, first : first + step], beta[chain, first : first + step]
                u = self._centre + rng.standard_normal((len(small), len(self._centre)))
                block[:, held] = u + (small[:, :n] - u @ self._basis) @ self._basis.T
                block[:, ~held] = small[:, n:]
                block /= self._units
                block[:] = (block if prior.axes is None else block @ prior.axes.T) / prior.scale
        return beta
