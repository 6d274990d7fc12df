"""The normal prior on a regression's coefficients, which may be flat in any direction."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from bayesideal_rs.arrays import Floats


@dataclass(frozen=True)
class Prior:
    """β ~ N(`mean`, P⁻¹), with P = S E diag(`roots`²) E' S.

    Attributes:
        precision: P as it was given: its diagonal, or the whole matrix.
        scale: the diagonal of S, which frees the eigenvalues from the units of the columns.
        axes: the orthogonal matrix E, or None if P is diagonal.
        roots: zero along each axis on which the prior is flat.
        is_centred: whether all this is said of the model with centred columns, whose intercept
            is the linear predictor at their means.
        cutpoint_mean, cutpoint_sd: any cutpoints, less the mean of x'β, are sorted draws from this
            normal. With no sd they are flat.
    """

    mean: Floats
    precision: Floats
    scale: Floats
    axes: Floats | None
    roots: Floats
    is_centred: bool = False
    cutpoint_mean: float = 0.0
    cutpoint_sd: float | None = None

    def with_cutpoints(self, count: int) -> Self:
        """The prior on β and then so many cutpoints, but for their order."""
        if not count:
            return self
        sd, ones, size = self.cutpoint_sd, np.ones(count), len(self.mean)
        axes = None if self.axes is None else np.eye(size + count)
        if axes is not None:
            axes[:size, :size] = self.axes
        mean = np.append(self.mean, self.cutpoint_mean * ones)
        scale = np.append(self.scale, ones / (sd or 1))
        roots = np.append(self.roots, ones * (sd is not None))
        return replace(self, mean=mean, scale=scale, axes=axes, roots=roots)

    @property
    def is_proper(self) -> bool:
        return bool(self.roots.all())

    def root(self) -> Floats:
        """C, with independent rows and C'C = P."""
        axes = np.eye(len(self.mean)) if self.axes is None else self.axes
        return (self.roots[:, None] * axes.T * self.scale)[self.roots > 0]

    def log_root_determinant(self) -> float:
        """ln |det C|, where the prior is proper."""
        return float(np.log(self.scale * self.roots).sum()) if self.is_proper else 0.0

    @property
    def is_uniform(self) -> bool:
        """Whether every coefficient has the same prior, independently."""
        return self.axes is None and len({*zip(self.mean, self.precision, strict=True)}) <= 1

    def describe(self) -> str:
        flat = int((self.roots == 0).sum())
        if flat == len(self.roots):
            return "flat"
        if flat:
            return f"normal, but flat in {flat} of {len(self.roots)} directions"
        if self.is_centred:
            return "normal, on centred and scaled columns"
        if self.is_uniform:
            return f"normal with mean {self.mean[0]:g} and sd {self.precision[0] ** -0.5:g}"
        return "normal"
