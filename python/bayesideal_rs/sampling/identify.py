"""Removes the shift, scale and rotation that the likelihood cannot see.

Each draw is mapped by x → (x − centre) · matrix, and the other parameters follow, so that
α + β·x is unchanged. Identifying draws a second time changes nothing.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bayesideal_rs.arrays import Floats

# Members with fewer votes are estimated, but take no part in fixing the mean and sd.
MIN_VOTES = 20

_MAX_ROUNDS = 50


def well_measured(votes_cast: NDArray[np.intp], dims: int) -> NDArray[np.bool_]:
    """The rows that fix the scale: all of them, if most have few votes."""
    enough = votes_cast >= MIN_VOTES
    count = int(enough.sum())
    return np.ones_like(enough) if 2 * count < len(enough) or count <= dims + 1 else enough


@dataclass(frozen=True)
class Frames:
    """Each draw's map: `centre` is (chain, draw, dim), and `matrix` (chain, draw, dim, dim)."""

    centre: Floats
    matrix: Floats

    def points(self, x: Floats) -> Floats:
        """The image of (chain, draw, row, dim) ideal points."""
        return _times(x - self.centre[:, :, None], self.matrix)

    def apply(self, draws: dict[str, NDArray[Any]]) -> None:
        """Map every parameter, in place. `x` and `beta` have their last axis even if dims is 1."""
        inverse = np.linalg.inv(self.matrix).swapaxes(2, 3).astype(np.float32)
        centre = self.centre.astype(np.float32)[..., None]
        # In pieces that stay in cache, and need no second copy of the draws.
        step = 1 + 2**17 // (draws["beta"][0, 0].size + draws["x"][0, 0].size)
        for chain in range(len(centre)):
            for first in range(0, centre.shape[1], step):
                at = np.s_[chain : chain + 1, first : first + step]
                draws["x"][at] = Frames(self.centre[at], self.matrix[at]).points(draws["x"][at])
                draws["alpha"][at] += _times(draws["beta"][at], centre[at])[..., 0]
                draws["beta"][at] = _times(draws["beta"][at], inverse[at])
        if self.centre.shape[2] > 1:
            return
        shift, factor = self.centre[..., 0], self.matrix[..., 0, 0]
        draws["centre"] = (draws["centre"] + draws["spread"] * shift) * np.sign(factor)
        draws["spread"] = draws["spread"] / np.abs(factor)
        if "sigma" in draws:
            draws["sigma"] = draws["sigma"] * np.abs(factor)
            draws["gamma"][..., 0] -= shift[..., None]
            draws["gamma"] *= factor[..., None, None]


def _times(rows: NDArray[Any], matrices: NDArray[Any]) -> NDArray[Any]:
    """`rows @ matrices`, which NumPy is slow at in one dimension."""
    product: NDArray[Any] = rows * matrices if rows.shape[-1] == 1 else rows @ matrices
    return product


def nearest_rotation(overlap: Floats) -> Floats:
    """The orthogonal R that brings A·R nearest to B, given A'B."""
    if overlap.shape[-1] == 1:
        return np.where(overlap < 0, -1.0, 1.0)
    left, _, right = np.linalg.svd(overlap)
    return np.asarray(left @ right)


def standard_frames(
    x: Floats, used: NDArray[np.bool_], orient: Callable[[Floats, Frames], Floats] | None
) -> Frames:
    """Whiten each draw over the `used` rows, and turn it to face one common reference.

    `orient` is given the mean of x in those frames, and the frames, and returns the one rotation
    to apply to all draws. If it is None, the prior fixes the sign and no draw is turned.
    """
    core = x if used.all() else x.compress(used, axis=2)
    centre = np.ones(core.shape[2]) @ core / core.shape[2]
    core = core - centre[:, :, None]
    variances, axes = np.linalg.eigh(core.swapaxes(2, 3) @ core / core.shape[2])
    whiten = axes / np.sqrt(variances)[:, :, None] @ axes.swapaxes(2, 3)
    if orient is None:
        return Frames(centre, whiten)
    reference = core[0, -1] @ whiten[0, -1]
    # Clear data settle in two rounds; on weak data the first reference can be far off.
    for _ in range(_MAX_ROUNDS):
        matrix = whiten @ nearest_rotation(whiten @ (core.swapaxes(2, 3) @ reference))
        previous, reference = reference, _mean_image(core, matrix)
        if np.abs(reference - previous).max() < 1e-4:
            break
    offset = _mean_image(centre[:, :, None], matrix)
    return Frames(centre, matrix @ orient(_mean_image(x, matrix) - offset, Frames(centre, matrix)))


def _mean_image(rows: Floats, matrix: Floats) -> Floats:
    count = rows.shape[0] * rows.shape[1]
    if rows.shape[-1] == 1:
        return np.asarray(np.einsum("cdi,cd->i", rows[..., 0], matrix[..., 0, 0])[:, None] / count)
    return np.asarray((rows @ matrix).sum(axis=(0, 1)) / count)


def anchored_frames(x: Floats, rows: NDArray[np.intp], targets: Floats) -> Frames:
    """The affine maps from `rows` to `targets`: exact with dims + 1, else in least squares."""
    mean = x[:, :, rows].mean(axis=2)
    matrix = np.linalg.pinv(x[:, :, rows] - mean[:, :, None]) @ (targets - targets.mean(axis=0))
    return Frames(mean - targets.mean(axis=0) @ np.linalg.inv(matrix), matrix)
