"""R-hat, effective sample size and the summary table that every fit builds on."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bayesideal_rs import _core
from bayesideal_rs.arrays import Floats
from bayesideal_rs.checks import interval_level
from bayesideal_rs.machine import cores


class Diagnostics(NamedTuple):
    """Rank-normalised split R-hat, bulk ESS, and the lesser ESS of the 5% and 95% quantiles."""

    rhat: Floats
    ess: Floats
    ess_tail: Floats


def diagnose(draws: NDArray[Any], threads: int | None = None) -> Diagnostics:
    """The diagnostics of (chain, draw, ...) draws, each of shape (...)."""
    flat = np.ascontiguousarray(draws, dtype=np.float64).reshape(*draws.shape[:2], -1)
    columns = _core.diagnose(flat, threads or cores())
    return Diagnostics(*(column.reshape(draws.shape[2:]) for column in columns))


def describe(draws: NDArray[Any], level: float = 0.95) -> pd.DataFrame:
    """Mean, sd and central interval (`lower`, `upper`) for each column of (chain, draw, column)."""
    tail = (1 - interval_level(level)) / 2
    flat = draws.reshape(draws.shape[0] * draws.shape[1], -1)
    count = len(flat)
    place = np.array([tail, 1 - tail]) * (count - 1)
    below = place.astype(int)
    above = np.minimum(below + 1, count - 1)
    table = np.empty((flat.shape[1], 4))
    # Sorting contiguous blocks is vectorised, beats `np.quantile` and bounds the memory used.
    width = max(16, 2**18 // count)
    for first in range(0, flat.shape[1], width):
        block = np.array(flat[:, first : first + width].T, dtype=np.float64, order="C")
        block.sort(axis=1)
        rows = table[first : first + width]
        rows[:, 0] = block.mean(axis=1)
        rows[:, 1] = block.std(axis=1, ddof=min(1, count - 1))
        rows[:, 2:] = block[:, below] + (place - below) * (block[:, above] - block[:, below])
    return pd.DataFrame(table, columns=["mean", "sd", "lower", "upper"])
