"""What a run produced, with everything needed to summarise it, save it or continue it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import wraps
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bayesideal_rs.arrays import Positions
from bayesideal_rs.design.covariates import Covariates
from bayesideal_rs.design.design import Design
from bayesideal_rs.priors import SpikeSlab
from bayesideal_rs.rollcalls.rollcall import RollCall
from bayesideal_rs.sampling.probit.prior import Prior

T = TypeVar("T")


@dataclass(frozen=True)
class Rows:
    """What the third axis of `draws["x"]` runs over: members, or under `RandomWalk` each period in
    which each member voted, by member and then by period.

    Attributes:
        member: each row's position in `votes.members`.
        period: each row's position in `periods`; all zero in a static model.
        item_period: each item's position in `periods`.
        periods: the periods' labels in order, or None in a static model.
    """

    member: NDArray[np.int32]
    period: NDArray[np.int32]
    item_period: NDArray[np.int32]
    periods: pd.Series | None

    def of_votes(self, votes: RollCall) -> NDArray[np.int32]:
        """The row that cast each vote."""
        if self.periods is None:
            return votes.member_index
        table = np.zeros((len(votes.members), len(self.periods)), dtype=np.int32)
        table[self.member, self.period] = np.arange(len(self.member))
        return table[votes.member_index, self.item_period[votes.item_index]]

    def votes_cast(self, votes: RollCall) -> Positions:
        """Each row's number of yeas and nays."""
        return np.bincount(self.of_votes(votes), minlength=len(self.member))


@dataclass(frozen=True)
class Convergence:
    """The verdict on a run.

    Attributes:
        table: `quantity` (a name in `draws`), `label`, `rhat`, `ess`, `ess_tail` and `ok`, with
            a row for each entry of each watched parameter. Those of x, or of a probit's beta, come
            first. A verdict that was saved in format 1 has no `ess_tail`.
        message: one paragraph: the verdict and, if it is bad, for whom and what to try.
    """

    converged: bool
    table: pd.DataFrame
    message: str


class Marginal(NamedTuple):
    """Estimates of the log marginal likelihood."""

    bridge: float
    standard_error: float
    chib: float | None


class Checkpoint(NamedTuple):
    """Where the chains stopped.

    Attributes:
        state: the engine's own record of them, from which they go on.
        moves: rows of chain, move, tries, accepted and seconds, since warm-up.
    """

    state: bytes
    moves: Sequence[Sequence[Any]]


@dataclass(frozen=True, eq=False)
class Posterior:
    """Identified draws, with the data and settings behind them.

    Attributes:
        draws: arrays led by (chain, draw).
        latent: draws that mean nothing until they are summarised. Under `Blocs`, "bloc" holds each
            member's arbitrary label, and "gamma" (chain, draw, label, 1 + covariate) each label's
            intercept and coefficients: on `covariates.standardised`, in the units of x or of the
            response. Unless the model is literal, "bloc_sigma" holds each label's σ, and
            "extra_spread" the η of each of `covariates.level_names`. "centre" and "spread" are
            the mean and sd of x before it was standardised.
        settings: JSON values, which docs/saved-format.md lists.
        notes: sentences for the summary: how the sign was chosen, and any caveat.
        votes, rows: the data of `ideal`.
        response: that of `bloc_regression`, indexed by its labels.
        covariates: there under `Blocs`, with no columns if none were given.
        design, prior, marginal: those of `probit`; only a proper prior has a `marginal`. A spike
            and slab prior is in `settings` instead.
        regressors: the covariates of the one regression under `Normal`.
        axes: the names of each array's axes after (chain, draw).
        checkpoint: None if the fit was saved in format 1.
    """

    draws: dict[str, NDArray[Any]]
    latent: dict[str, NDArray[Any]]
    settings: dict[str, Any]
    notes: list[str]
    convergence: Convergence
    votes: RollCall | None = None
    rows: Rows | None = None
    response: pd.Series | None = None
    covariates: Covariates | None = None
    regressors: Covariates | None = None
    design: Design | None = None
    prior: Prior | None = None
    marginal: Marginal | None = None
    axes: dict[str, list[str]] = field(default_factory=dict)
    checkpoint: Checkpoint | None = None
    cache: dict[object, object] = field(default_factory=dict, init=False, repr=False)

    @property
    def kind(self) -> str:
        """The model: "ideal", "blocs" or "probit"."""
        if self.design is not None:
            return "probit"
        return "blocs" if self.votes is None else "ideal"

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"cache": {}}


def cached(compute: Callable[[Posterior], T]) -> Callable[[Posterior], T]:
    """For costly work that several summaries share: it is done once for each posterior."""

    @wraps(compute)
    def remembered(posterior: Posterior) -> T:
        if compute not in posterior.cache:
            posterior.cache[compute] = compute(posterior)
        return cast(T, posterior.cache[compute])

    return remembered


def roll_call(posterior: Posterior) -> tuple[RollCall, Rows]:
    """The votes of an ideal-point fit, and the rows of its x."""
    if posterior.votes is None or posterior.rows is None:
        raise ValueError("This fit has no roll calls.")
    return posterior.votes, posterior.rows


def regression(posterior: Posterior) -> tuple[Design, Prior | SpikeSlab]:
    """The data and the prior of a probit fit."""
    if posterior.design is None:
        raise ValueError("This fit is not a probit regression.")
    return posterior.design, posterior.prior or SpikeSlab(**posterior.settings["select"])
