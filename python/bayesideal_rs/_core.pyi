from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

SIMD: str

def diagnose(
    draws: NDArray[np.float64], threads: int
) -> tuple[NDArray[np.float64], NDArray[np.float64]]: ...
def probit(
    y: NDArray[np.bool_],
    x: NDArray[np.float64],
    *,
    prior_mean: list[float],
    prior_root: NDArray[np.float64],
    prior_log_determinant: float,
    chains: int,
    draws: int,
    warmup: int,
    seed: int,
    accelerate: bool,
    exists: bool,
    threads: int,
    progress: Callable[[int], object] | None,
) -> tuple[NDArray[np.float64], tuple[float, float, float] | None] | None: ...
