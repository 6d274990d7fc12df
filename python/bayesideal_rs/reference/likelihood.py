"""The votes. With s = ±1 a vote and t = s(α + β·x), its log probability is log F(t).

m(t) is the derivative of log F, and w(t) = −m'(t) is its curvature.

An ordered item's t also has the offset of a threshold. Its lowest answer is a nay at the first
threshold, and its highest a yea at the last. A middle one has the probability F(t) − F(t − gap).
"""

from copy import copy
from typing import Any, Self

import numpy as np
from scipy import special

from bayesideal_rs.arrays import Floats
from bayesideal_rs.spec import ItemSpec, VotesSpec


class Probit:
    # The greatest curvature of a middle answer.
    steepest = 1.0

    def density_slope(self, t: Floats) -> Any:
        """The derivative of the log density."""
        return -t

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
    steepest = 0.5

    def density_slope(self, t: Floats) -> Any:
        return -np.tanh(t / 2)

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
    """The votes as a row × item table of `answers`, from 0, with −1 where none was cast.

    x is row × dimension, and θ = (α, β) is item × (1 + dimension). `gaps` is item × gap, with zeros
    for those that an item lacks.
    """

    def __init__(self, votes: VotesSpec, items: ItemSpec) -> None:
        self.link = Probit() if items.link == "probit" else Logit()
        answers = np.full((votes.n_rows, votes.n_items), -1)
        answers[votes.row, votes.item] = votes.answer
        counts = answers.max(axis=0).clip(1) - 1
        self._set(answers, 1.0 * (np.arange(counts.max()) < counts[:, None]))

    def _set(self, answers: Any, gaps: Floats) -> None:
        self.answers, self.gaps, self.cast = answers, gaps, answers >= 0
        self.signs = np.where(answers == 0, -1.0, self.cast)
        item = np.arange(answers.shape[1])
        self.offsets = offsets(gaps)[item, answers.clip(1) - 1]
        own = np.pad(gaps, ((0, 0), (1, 1)))[item, answers.clip(0)]
        self.middle = own > 0
        self.widths = own[self.middle]

    def with_gaps(self, gaps: Floats) -> Self:
        other = copy(self)
        other._set(self.answers, gaps)
        return other

    def joined(self, answers: Any, gaps: Floats) -> Self:
        """With more items after these."""
        both = copy(self)
        both._set(np.hstack([self.answers, answers]), np.vstack([self.gaps, gaps]))
        return both

    def t(self, x: Floats, theta: Floats) -> Any:
        return self.signs * (theta[:, 0] + x @ theta[:, 1:].T + self.offsets)

    def _interval(self, a: Floats) -> tuple[Any, Any, Any]:
        """The middle answers' log probability, and its m and w."""
        link, b = self.link, a - self.widths
        near, far = np.minimum(a, -b), np.minimum(b, -a)
        log = link.log_cdf(near) + np.log(-np.expm1(link.log_cdf(far) - link.log_cdf(near)))
        # The density at each end, over the probability. It is even, and is m · F.
        upper, lower = (link.slope(-abs(t)) * np.exp(link.log_cdf(-abs(t)) - log) for t in (a, b))
        bend = upper * link.density_slope(a) - lower * link.density_slope(b)
        return log, upper - lower, np.clip((upper - lower) ** 2 - bend, 0, link.steepest)

    def _each(self, t: Floats, order: int) -> Any:
        """Every vote's log probability, m or w, for an `order` of 0, 1 or 2."""
        values = (self.link.log_cdf, self.link.slope, self.link.curvature)[order](t)
        if len(self.widths):
            values[self.middle] = self._interval(t[self.middle])[order]
        return self.cast * values

    def envelope(self, start: Floats, end: Floats) -> Any:
        """A bound on each vote's w while its t is between `start` and `end`."""
        return np.where(self.middle, self.link.steepest, self.link.envelope(start, end))

    def by_row(self, x: Floats, theta: Floats) -> Any:
        """Each row's log likelihood."""
        return self._each(self.t(x, theta), 0).sum(axis=1)

    def by_item(self, x: Floats, theta: Floats) -> Any:
        return self._each(self.t(x, theta), 0).sum(axis=0)

    def in_x(self, x: Floats, theta: Floats) -> tuple[Floats, Floats]:
        """For each row, the gradient Σ m s β and minus the Hessian, Σ w ββ'."""
        t, beta = self.t(x, theta), theta[:, 1:]
        information = np.einsum("ij,jk,jl->ikl", self._each(t, 2), beta, beta)
        return self.signs * self._each(t, 1) @ beta, information

    def gradient_in_theta(self, x: Floats, theta: Floats) -> Any:
        """For each item, Σ m s u, where u = (1, x)."""
        return (self.signs * self._each(self.t(x, theta), 1)).T @ with_ones(x)

    def information_in_theta(self, x: Floats, theta: Floats) -> Any:
        """For each item, Σ w uu'."""
        w, u = self._each(self.t(x, theta), 2), with_ones(x)
        return np.einsum("ij,ik,il->jkl", w, u, u)


def offsets(gaps: Floats) -> Floats:
    """Item × threshold: how far each is above their mean, α; −∞ for those that an item lacks."""
    exists = with_ones(gaps) > 0
    depths = np.column_stack([np.zeros(len(gaps)), gaps.cumsum(axis=1)])
    mean = (depths * exists).sum(axis=1, keepdims=True) / exists.sum(axis=1, keepdims=True)
    return np.where(exists, mean - depths, -np.inf)


def with_ones(columns: Floats) -> Floats:
    return np.column_stack([np.ones(len(columns)), columns])
