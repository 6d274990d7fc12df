import numpy as np
from numpy.typing import NDArray

SIMD: str

def diagnose(
    draws: NDArray[np.float64], threads: int
) -> tuple[NDArray[np.float64], NDArray[np.float64]]: ...
