"""The votes. With s = ±1 a vote and t = s(α + β·x), its log probability is log F(t).

m(t) is the derivative of log F, and w(t) = −m'(t) is its curvature.
"""

from copy import copy
from typing import Any, Self

import numpy as np
from scipy import special

from bayesideal_rs.arrays import Floats
from bayesideal_rs.spec import ItemSpec, VotesSpec


class Probit:
    def log_cdf(self, t: Floats) -> Any:
        return special.log_ndtr(t)

    def slope(self, t: Floats) -> Any:
        """φ(t)/Φ(t), in a form that holds far into both tails."""
        return np.sqrt(2 / np.pi) / special.erfcx(-t / np.sqrt(2))

    def curvature(self, t: Floats) -> Any:
        m = self.slope(t)
        return np.clip(m * (m + t), 0, 1)

    def envelope(self, start: Floats, end: Floats) -> Any:
        """A bound on w from `start` to `end`. Both w and this curve fall as t rises."""
        u = np.maximum(np.minimum(start, end) + 1.66, 0) / 7.82
        return np.maximum(1 - u**2, 0.01) ** 8 + 1e-5 * (u < 1.4)


class Logit:
    def log_cdf(self, t: Floats) -> Any:
        return special.log_expit(t)

    def slope(self, t: Floats) -> Any:
        return special.expit(-t)

    def curvature(self, t: Floats) -> Any:
        return special.expit(t) * special.expit(-t)

    def envelope(self, start: Floats, end: Floats) -> Any:
        """w = 1/(2 + 2 cosh t) at the point nearest 0, with the series of cosh cut short."""
        t = np.clip(0, np.minimum(start, end), np.maximum(start, end))
        return 1 / (4 + t**2 + t**4 / 12 + t**6 / 360)


class Likelihood:
    """The votes as a row × item table of signs, with 0 where none was cast.

    x is row × dimension, and θ = (α, β) is item × (1 + dimension).
    """

    def __init__(self, votes: VotesSpec, items: ItemSpec) -> None:
        self.link = Probit() if items.link == "probit" else Logit()
        self.signs = np.zeros((votes.n_rows, votes.n_items))
        self.signs[votes.row, votes.item] = np.where(votes.yea, 1, -1)
        self.cast = self.signs != 0

    def joined(self, signs: Floats) -> Self:
        """With more items after these."""
        both = copy(self)
        both.signs = np.hstack([self.signs, signs])
        both.cast = both.signs != 0
        return both

    def t(self, x: Floats, theta: Floats) -> Any:
        return self.signs * (theta[:, 0] + x @ theta[:, 1:].T)

    def by_row(self, x: Floats, theta: Floats) -> Any:
        """Each row's log likelihood."""
        return (self.cast * self.link.log_cdf(self.t(x, theta))).sum(axis=1)

    def in_x(self, x: Floats, theta: Floats) -> tuple[Floats, Floats]:
        """For each row, the gradient Σ m s β and minus the Hessian, Σ w ββ'."""
        t, beta = self.t(x, theta), theta[:, 1:]
        information = np.einsum("ij,jk,jl->ikl", self.cast * self.link.curvature(t), beta, beta)
        return self.signs * self.link.slope(t) @ beta, information

    def gradient_in_theta(self, x: Floats, theta: Floats) -> Any:
        """For each item, Σ m s u, where u = (1, x)."""
        return (self.signs * self.link.slope(self.t(x, theta))).T @ with_ones(x)

    def information_in_theta(self, x: Floats, theta: Floats) -> Any:
        """For each item, Σ w uu'."""
        w, u = self.cast * self.link.curvature(self.t(x, theta)), with_ones(x)
        return np.einsum("ij,ik,il->jkl", w, u, u)


def with_ones(columns: Floats) -> Floats:
    return np.column_stack([np.ones(len(columns)), columns])
