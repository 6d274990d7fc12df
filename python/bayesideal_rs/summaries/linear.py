"""A probit's draws, as the chances that they give to rows."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bayesideal_rs import _core
from bayesideal_rs.arrays import Floats, Positions, blocks
from bayesideal_rs.sampling.posterior import Posterior
from bayesideal_rs.summaries.frames import draw_index, pooled

# Past this many rows × draws, the draws are thinned, though never below `_MIN_DRAWS`.
_MAX_CELLS = 10**7
_MIN_DRAWS = 1000
_BLOCK_CELLS = 2**17
_FAR = 1e12


class Linear:
    """Evenly spaced draws of β and the cutpoints, for a job of `work` chances under each draw.

    A binary outcome has one cutpoint, at zero.
    """

    def __init__(self, posterior: Posterior, work: int) -> None:
        beta = pooled(posterior.draws["beta"])
        cutpoints = posterior.draws.get("cutpoints")
        ends = np.zeros((len(beta), 1)) if cutpoints is None else pooled(cutpoints)
        work *= ends.shape[1]
        step = max(1, len(beta) // max(_MIN_DRAWS, _MAX_CELLS // max(work, 1)))
        self.beta, self.cutpoints = beta[::step].T.copy(), ends[::step].T.copy()
        self.index: pd.MultiIndex = draw_index(posterior)[::step]
        self._is_long = work * len(self.index) > 3 * _MAX_CELLS

    def distances(
        self, X: Floats, offset: Floats | None, rows: Positions
    ) -> Iterator[tuple[slice, NDArray[Any]]]:
        """For each block of `rows`, how far x'β is above each cutpoint: (row, cutpoint, draw).

        A long job gets them in single precision, whose error is far below that of its draws.
        """
        dtype = np.float32 if self._is_long else np.float64
        steps = (self.cutpoints - self.cutpoints[0]).astype(dtype)
        for block in blocks(len(rows), self.cutpoints.size, _BLOCK_CELLS):
            linear = X[rows[block]] @ self.beta
            if self.cutpoints[0].any():
                linear -= self.cutpoints[0]
            if offset is not None:
                linear += offset[rows[block], None]
            near = linear.clip(-_FAR, _FAR, out=linear).astype(dtype, copy=False)[:, None]
            yield block, near - steps if len(steps) > 1 else near


def cdf(values: NDArray[Any]) -> NDArray[Any]:
    """Φ of a block of distances, which it overwrites."""
    from scipy.special import ndtr

    if values.dtype == np.float64:
        return np.asarray(ndtr(values, out=values))
    # Further out, the result would be subnormal, which is slow.
    _core.log_chances(values.clip(-12, out=values).reshape(len(values), -1), None, "probit")
    return np.asarray(np.exp(values, out=values))


def pdf(values: NDArray[Any]) -> NDArray[Any]:
    """φ of a block of distances."""
    squares = np.square(values if values.dtype == np.float64 else values.clip(-12, 12))
    return np.asarray(np.exp(-0.5 * squares) / math.sqrt(math.tau))


def by_outcome(above: Floats, total: float, is_ordered: bool) -> Floats:
    """From the part of `total` that is above each cutpoint to each outcome's part, on axis 1.

    A binary response keeps only the event's.
    """
    return -np.diff(above, axis=1, prepend=total, append=0) if is_ordered else above
