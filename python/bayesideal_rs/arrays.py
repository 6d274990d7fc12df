"""The usual array types, and ways to take a large array a part at a time."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Positions = NDArray[np.intp]


def spaced(count: int, limit: int) -> Positions:
    """At most `limit` positions spread evenly over `count`."""
    return np.linspace(0, count - 1, min(count, limit)).round().astype(np.intp)


def blocks(count: int, width: int, size: int = 2**20) -> Iterator[slice]:
    """Slices that cover `count` rows of `width` numbers, about `size` numbers at a time."""
    step = max(1, size // max(width, 1))
    return (slice(first, min(first + step, count)) for first in range(0, count, step))


def sums(group: NDArray[np.integer], values: ArrayLike, count: int = 0) -> Floats:
    """The sum of the values in each of at least `count` groups."""
    return np.asarray(np.bincount(group, values, count), dtype=np.float64)
