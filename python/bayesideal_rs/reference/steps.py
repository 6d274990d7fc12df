"""Event times, thinning and the slice sampler. Knows no model."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import Generator

from bayesideal_rs.arrays import Floats


def first_event(intercept: Any, slope: Any, exponential: Any) -> Floats:
    """When ∫ (intercept + slope · τ)₊ dτ reaches `exponential`, for slope ≥ 0. It may be never."""
    now = np.maximum(intercept, 0)
    with np.errstate(divide="ignore", invalid="ignore"):
        delay = np.where(intercept < 0, np.divide(-intercept, slope), 0)
        time: Floats = delay + 2 * exponential / (now + np.sqrt(now**2 + 2 * slope * exponential))
    return time


def thin(rate: Any, bound: Any, rng: Generator) -> Any:
    """Whether events that were proposed at the rate `bound` happen."""
    if not np.all(rate <= bound + 1e-8 * (1 + np.abs(bound))):
        raise RuntimeError(f"an event rate of {rate} exceeded its bound of {bound}")
    return rng.random(np.shape(rate)) * bound < rate


def accept(log_ratio: Any, rng: Generator) -> Any:
    """Metropolis's rule, for one proposal or for many."""
    return rng.exponential(size=np.shape(log_ratio)) > -log_ratio


def slice_step(log_density: Callable[[float], float], width: float, rng: Generator) -> float:
    """One step of Neal's slice sampler from 0, within a window of `width` placed at random."""
    level = log_density(0.0) - rng.exponential()
    low = -width * rng.random()
    high = low + width
    while log_density(point := rng.uniform(low, high)) < level:
        low, high = (point, high) if point < 0 else (low, point)
    return point
