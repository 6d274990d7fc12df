"""What a run of the ideal-point or bloc sampler produced. Fits are views of this."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bayesideal_rs.arrays import Positions
from bayesideal_rs.design.covariates import Covariates
from bayesideal_rs.votes.rollcall import RollCall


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
        table: `quantity` ("x", "sigma" or "n_blocs"), `label`, `rhat`, `ess` and `ok`. Its first
            rows are those of x, in the order of `draws["x"]` with the last axes flattened.
        message: one paragraph: the verdict and, if it is bad, for whom and what to try.
    """

    converged: bool
    table: pd.DataFrame
    message: str


@dataclass(frozen=True)
class Posterior:
    """Identified draws, with the data and settings behind them.

    Attributes:
        draws: arrays led by (chain, draw). "x" has a row axis; "alpha" and "beta" (float32) an
            item axis; "x" and "beta" one more when dims > 1. "sigma" and "n_blocs" are there under
            `Blocs`, and are all there is for `bloc_regression`.
        latent: draws that mean nothing until they are summarised. Under `Blocs`, "bloc" holds each
            member's arbitrary label, and "gamma" (chain, draw, label, 1 + covariate) each label's
            intercept and coefficients: on `covariates.standardised`, in the units of x or of the
            response. "centre" and "spread" are the mean and sd of x before it was standardised.
        settings: JSON values. "prior" is its class name, and "prior_settings" its fields; then
            "link", "dims", "alpha_sd", "beta_sd", "chains", "seed", "warmup", "sweeps" (per chain,
            after warm-up), "thin" and "version"; and "anchors", if there are any.
        notes: sentences for the summary: how the sign was chosen, and any caveat.
        votes, rows: None for `bloc_regression`.
        response: `bloc_regression`'s response, indexed by its labels; otherwise None.
        covariates: there under `Blocs`, with no columns if none were given.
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
