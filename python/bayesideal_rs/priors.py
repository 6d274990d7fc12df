"""Priors on the ideal points, and on a probit's coefficients."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from bayesideal_rs.checks import flag, number, whole_number

MAX_BLOCS = 64

# One number for everyone, a column of `votes.members`, a mapping from id or name to number, or
# one number for each row of the input.
PerMember = float | str | Mapping[Any, float] | Sequence[float]


@dataclass(frozen=True)
class Normal:
    """Independent standard normal ideal points: the model of `pscl::ideal`.

    With covariates, they are normal about one linear regression instead.

    Examples:
        >>> bi.ideal(votes, prior=bi.Normal(), seed=1).settings["prior"]
        'Normal'
    """


@dataclass(frozen=True)
class Blocs:
    """Ideal points as a mixture of sparse regressions on the covariates, one for each bloc.

    The scales are in units of the sd of x, or of the response. With `literal=True` the model is its
    source's: the number of blocs is uniform, they share one half-Cauchy sd, no term has a
    multiplier, no level of a factor has a spread of its own, and nothing ties the scales to the sd
    of the ideal points.

    Args:
        max_blocs: the number of blocs, G, runs from 1 to this, with chances in proportion to 1/G!.
        concentration: bloc shares are Dirichlet with this parameter; `inf` makes them equal.
        slab_df: intercepts are Student t with these degrees of freedom. So are non-zero
            coefficients, times a multiplier that is estimated for each formula term.
        slab_scale: the scale of that t.
        spike_a, spike_b: a bloc's chance that a coefficient is zero is Beta(`spike_a`, `spike_b`).
        sigma_scale: each bloc's sd is half-normal with this scale.
        sigma_min: that sd is truncated below at this. By default it is 0.1 for ideal points, since
            votes cannot resolve a tighter bloc, and 0.001 with `literal=True` or for an observed
            response.

    Examples:
        >>> len(bi.ideal(votes, prior=bi.Blocs(max_blocs=4), seed=1).bloc_counts)
        4
    """

    max_blocs: int = 10
    concentration: float = 1.0
    slab_df: float = 3.0
    slab_scale: float = 1.0
    spike_a: float = 1.0
    spike_b: float = 1.0
    sigma_scale: float = 1.0
    sigma_min: float | None = None

    def __post_init__(self) -> None:
        checked = {
            "max_blocs": whole_number("max_blocs", self.max_blocs, 1, MAX_BLOCS),
            "concentration": number("concentration", self.concentration, 0.01, math.inf),
            **_spike_and_slab(self),
            "sigma_scale": number("sigma_scale", self.sigma_scale, 1e-3, 1e3),
        }
        if self.sigma_min is not None:
            checked["sigma_min"] = number("sigma_min", self.sigma_min, 1e-6, 1)
        _store(self, checked)


def with_floor(prior: Blocs, *, latent: bool, literal: bool) -> Blocs:
    """The prior with its default `sigma_min` filled in. Ideal points are `latent`."""
    default = 0.1 if latent and not literal else 1e-3
    return replace(prior, sigma_min=prior.sigma_min or default)


def sigma_floor(prior: Blocs) -> float:
    """The `sigma_min` of a prior that has been through `with_floor`, as every fit's has."""
    assert prior.sigma_min is not None
    return prior.sigma_min


@dataclass(frozen=True)
class RandomWalk:
    """Martin and Quinn's dynamic ideal points: each member's is a random walk over periods.

    `step_sd`, `first_mean` and `first_sd` each take a number, the name of a member column, a
    mapping from id or name to number, or a number for each member.

    Args:
        step_sd: the sd of the change from one period to the next, on the scale of `first_sd`. By
            default it is estimated, as `fit.draws["step_sd"]`.
        period: the item column that holds the period. The usual gap between its values is one
            step, and a gap of k times that is k steps.
        first_mean: the mean of the normal prior on a member's first period. Means that are not all
            zero fix the sign of the scale, and then no draw is flipped.
        first_sd: the sd of that prior.
        by_member: whether each member has an estimated step of their own, about the shared one.
        groups: a member column, whose groups start near each other and can step together. Their
            distance is then measured against the spread within them. By default it is "party",
            if members keep their places within their parties. False switches that off.
        persistence: a number below 1 draws each path back to its `first_mean`: a step then starts
            from this share of the distance. It needs a `step_sd`, and holds in a bloc or an
            extremist that would otherwise drift ever further out.

    Examples:
        >>> walk = bi.ideal(votes, prior=bi.RandomWalk(period="session"), seed=1)
        >>> walk.members[["name", "period", "mean"]]
    """

    step_sd: PerMember | None = None
    period: str = "congress"
    first_mean: PerMember = 0.0
    first_sd: PerMember = 1.0
    by_member: bool = False
    groups: str | bool | None = None
    persistence: float | None = None

    def __post_init__(self) -> None:
        if flag("by_member", self.by_member) and self.step_sd is not None:
            raise ValueError("by_member=True estimates each member's step, so leave step_sd out.")
        if self.persistence is not None:
            _store(self, {"persistence": number("persistence", self.persistence, 0.01, 0.999)})
            if self.step_sd is None or self.groups:
                raise ValueError("persistence= needs a step_sd, and cannot be used with groups=.")


Prior = Normal | Blocs | RandomWalk


@dataclass(frozen=True)
class Weak:
    """A weakly informative normal prior for a probit, which does not depend on the columns' units.

    Without an intercept or cutpoints, the columns are scaled but not centred.

    Args:
        sd: that of the effect of one standard deviation of each column.
        intercept_sd: that of the linear predictor where every column is at its mean.

    Examples:
        >>> bi.probit("voted ~ age", survey, prior=bi.Weak(sd=1), seed=1).table()
    """

    sd: float = 2.5
    intercept_sd: float = 2.5

    def __post_init__(self) -> None:
        _store(self, {name: number(name, value, 1e-3, 1e6) for name, value in vars(self).items()})


@dataclass(frozen=True)
class SpikeSlab:
    """Variable selection for a probit: each coefficient of the centred, scaled columns may be zero.

    Args:
        slab_df: the intercept and the non-zero coefficients are Student t with these degrees of
            freedom, for centred columns of sd 1.
        slab_scale: the scale of that t.
        spike_a: the probability that a coefficient is zero is Beta(`spike_a`, `spike_b`). The
            default makes every number of columns equally likely.
        spike_b: of p columns, p · spike_b / (spike_a + spike_b) are expected to matter.
        always: coefficients that, like the intercept, are never zero, such as a treatment's.

    Examples:
        >>> prior = bi.SpikeSlab(always=["contacted"])
        >>> float(bi.probit("voted ~ .", survey, select=prior, seed=1).inclusion["contacted"])
        1.0
    """

    slab_df: float = 3.0
    slab_scale: float = 1.0
    spike_a: float = 1.0
    spike_b: float = 1.0
    always: Sequence[str] = ()

    def __post_init__(self) -> None:
        names = self.always if isinstance(self.always, Iterable) else [self.always]
        always = (names,) if isinstance(names, str) else tuple(map(str, names))
        _store(self, _spike_and_slab(self) | {"always": always})


def _spike_and_slab(prior: Blocs | SpikeSlab) -> dict[str, Any]:
    return {
        "slab_df": number("slab_df", prior.slab_df, 1, 1e6),
        "slab_scale": number("slab_scale", prior.slab_scale, 1e-3, 1e3),
        "spike_a": number("spike_a", prior.spike_a, 0.01, 1e6),
        "spike_b": number("spike_b", prior.spike_b, 0.01, 1e6),
    }


def _store(prior: object, checked: Mapping[str, Any]) -> None:
    for name, value in checked.items():
        object.__setattr__(prior, name, value)
