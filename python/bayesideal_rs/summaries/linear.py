"""A probit's draws, as the chances that they give to rows."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from bayesideal_rs import _core
from bayesideal_rs.arrays import Floats, blocks
from bayesideal_rs.sampling.posterior import Posterior
from bayesideal_rs.summaries.frames import draw_index, pooled

# Past this many rows × draws, the draws are thinned, though never below `_MIN_DRAWS`.
_MAX_CELLS = 10**7
_MIN_DRAWS = 1000
_BLOCK_CELLS = 2**17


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

    def distances(self, X: Floats, offset: Floats | None) -> Iterator[tuple[slice, Floats]]:
        """For each block of rows, how far x'β is above each cutpoint: (row, cutpoint, draw)."""
        for rows in blocks(len(X), self.cutpoints.size, _BLOCK_CELLS):
            linear = X[rows] @ self.beta
            if offset is not None:
                linear += offset[rows, None]
            yield rows, linear[:, None] - self.cutpoints

    def cdf(self, values: Floats) -> Floats:
        """Φ. A long job takes it in single precision, with an error far below its draws'."""
        from scipy.special import ndtr

        if not self._is_long:
            return np.asarray(ndtr(values))
        logs = values.clip(-12, 12).astype(np.float32).reshape(len(values), -1)
        _core.log_chances(logs, None, "probit")
        return np.exp(logs).astype(np.float64).reshape(values.shape)


def by_outcome(above: Floats, total: float, is_ordered: bool) -> Floats:
    """From the part of `total` that is above each cutpoint to each outcome's part, on axis 1.

    A binary response keeps only the event's.
    """
    return -np.diff(above, axis=1, prepend=total, append=0) if is_ordered else above
