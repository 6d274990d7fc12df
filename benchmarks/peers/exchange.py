"""The Python half of tasks/peer.py: arrays and a run length come in, a time and draws go out."""

import sys
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

FOLDER = Path(sys.argv[1])
WARMUP, ITERATIONS, _, SEED = map(int, sys.argv[2:])

ITEM_SD = 5.0


def read(name: str) -> NDArray[np.float64]:
    return np.loadtxt(FOLDER / f"{name}.csv", delimiter=",")


def signed_votes() -> NDArray[np.float64]:
    """1 for a yea, −1 for a nay and 0 for neither."""
    return np.nan_to_num(2 * read("votes") - 1)


def starts() -> dict[str, NDArray[np.float64]]:
    return {name: read(name) for name in ("x", "alpha", "beta")}


def write(seconds: float, draws: ArrayLike) -> None:
    """`draws` has a row for each iteration after warm-up."""
    np.append(seconds, np.asarray(draws, dtype=np.float64)).tofile(FOLDER / "output.bin")
