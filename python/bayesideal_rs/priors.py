"""Priors on the ideal points."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from bayesideal_rs.checks import number, whole_number

MAX_BLOCS = 64

# One number for everyone, a column of `votes.members`, a mapping from id or name to number, or
# one number for each row of the input.
PerMember = float | str | Mapping[Any, float] | Sequence[float]


@dataclass(frozen=True)
class Normal:
    """Independent standard normal ideal points: the model of `pscl::ideal`."""


@dataclass(frozen=True)
class Blocs:
    """Ideal points as a mixture of sparse regressions on the covariates, one for each bloc.

    Attributes:
        max_blocs: the number of blocs is uniform on 1 to this.
        concentration: bloc shares are Dirichlet with this parameter; `inf` makes them equal.
        slab_df, slab_scale: intercepts and non-zero coefficients are Student t with these.
        spike_a, spike_b: a bloc's probability that a coefficient is zero is Beta with these.
        sigma_scale: the sd within blocs is half-Cauchy with this scale.
        sigma_min: that sd is truncated below at this.
    """

    max_blocs: int = 10
    concentration: float = 1.0
    slab_df: float = 3.0
    slab_scale: float = 1.0
    spike_a: float = 1.0
    spike_b: float = 1.0
    sigma_scale: float = 1.0
    sigma_min: float = 1e-3

    def __post_init__(self) -> None:
        checked = {
            "max_blocs": whole_number("max_blocs", self.max_blocs, 1, MAX_BLOCS),
            "concentration": number("concentration", self.concentration, 0.01, math.inf),
            "slab_df": number("slab_df", self.slab_df, 1, 1e6),
            "slab_scale": number("slab_scale", self.slab_scale, 1e-3, 1e3),
            "spike_a": number("spike_a", self.spike_a, 0.01, 1e6),
            "spike_b": number("spike_b", self.spike_b, 0.01, 1e6),
            "sigma_scale": number("sigma_scale", self.sigma_scale, 1e-3, 1e3),
            "sigma_min": number("sigma_min", self.sigma_min, 1e-6, 1),
        }
        for name, value in checked.items():
            object.__setattr__(self, name, value)


@dataclass(frozen=True)
class RandomWalk:
    """Martin and Quinn's dynamic ideal points: each member's is a random walk over periods.

    Attributes:
        step_sd: the sd of the change from one period to the next.
        period: the item column that holds the period. Its sorted values are one step apart.
        first_mean, first_sd: the normal prior on a member's first period. Means that are not all
            zero fix the sign of the scale, and then no draw is flipped.

    `step_sd`, `first_mean` and `first_sd` each take a number, the name of a member column, a
    mapping from id or name to number, or a number for each member.
    """

    step_sd: PerMember
    period: str = "congress"
    first_mean: PerMember = 0.0
    first_sd: PerMember = 1.0


Prior = Normal | Blocs | RandomWalk
