"""Centred, scaled columns, on which one prior suits every coefficient."""

from typing import NamedTuple, Self

import numpy as np

from bayesideal_rs.arrays import Floats, blocks
from bayesideal_rs.design.design import Design


class Scaling(NamedTuple):
    """Means and sds over the observations, so that a row counts as often as it was seen.

    Attributes:
        centre: zero for the intercept, and for all columns if neither it nor a cutpoint is there
            to take up the means.
        scale: the root mean square about `centre`, or 1 where that is zero.
        intercept: the first column that is constant and not zero.
    """

    centre: Floats
    scale: Floats
    intercept: int | None

    @classmethod
    def of(cls, design: Design) -> Self:
        X, sizes = design.X, design.response.sizes
        shares, is_constant = sizes / sizes.sum(), X.min(axis=0) == X.max(axis=0)
        intercept = next(iter(np.flatnonzero(is_constant & (X[0] != 0)).tolist()), None)
        centre = np.where(is_constant, X[0], np.einsum("i,ij->j", shares, X))
        if intercept is not None:
            centre[intercept] = 0
        elif not design.response.cutpoints:
            centre[:] = 0
        squares = np.zeros(len(centre))
        for rows in blocks(*X.shape):
            squares += np.einsum("i,ij->j", shares[rows], (X[rows] - centre) ** 2)
        return cls(centre, np.where(squares > 0, np.sqrt(squares), 1.0), intercept)

    def recentre(self, design: Design, beta: Floats, cutpoints: Floats, sign: int) -> None:
        """In place, take draws to centred columns (`sign` 1), or back from them (−1)."""
        shift = sign * np.einsum("...j,j->...", beta, self.centre)
        cutpoints -= shift[..., None]
        if self.intercept is not None:
            beta[..., self.intercept] += shift / design.X[0, self.intercept]


def mean_offset(design: Design) -> float:
    sizes = design.response.sizes
    return 0.0 if design.offset is None else float(np.average(design.offset, weights=sizes))
