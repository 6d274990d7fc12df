"""The normal prior on a regression's coefficients, which may be flat in any direction."""

from dataclasses import dataclass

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
    """

    mean: Floats
    precision: Floats
    scale: Floats
    axes: Floats | None
    roots: Floats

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
        return self.axes is None and not (np.ptp(self.mean) or np.ptp(self.precision))

    def describe(self) -> str:
        flat = int((self.roots == 0).sum())
        if flat == len(self.roots):
            return "flat"
        if flat:
            return f"normal, but flat in {flat} of {len(self.roots)} directions"
        if self.is_uniform:
            return f"normal with mean {self.mean[0]:g} and sd {self.precision[0] ** -0.5:g}"
        return "normal"
