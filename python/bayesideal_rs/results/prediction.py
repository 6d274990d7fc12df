"""The probability of a vote, cast or not."""

from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bayesideal_rs import _core
from bayesideal_rs.checks import whole_number
from bayesideal_rs.machine import cores, require_memory
from bayesideal_rs.models.spec import VotesSpec
from bayesideal_rs.results.chamber import find_items, rows_of
from bayesideal_rs.results.frames import pooled, roll_call, who, with_dims
from bayesideal_rs.results.posterior import Posterior

if TYPE_CHECKING:
    from bayesideal_rs.results.ideal_fit import IdealFit

Floats = NDArray[np.float64]


class Parameters(NamedTuple):
    """Pooled draws, with an axis for the dimensions on `x` and `beta`."""

    x: NDArray[Any]
    alpha: NDArray[Any]
    beta: NDArray[Any]
    link: str

    @classmethod
    def of(cls, posterior: Posterior, chosen: Any = slice(None)) -> Self:
        """All of a fit's draws, or those at the `chosen` positions."""
        draws = posterior.draws
        x, alpha, beta = with_dims(draws["x"]), pooled(draws["alpha"]), with_dims(draws["beta"])
        return cls(x[chosen], alpha[chosen], beta[chosen], posterior.settings["link"])


def pointwise(
    draws: Parameters, row: NDArray[Any], item: NDArray[Any], yea: NDArray[np.bool_]
) -> tuple[Floats, Floats]:
    """Over draws, the mean probability of each vote and the variance of its logarithm."""
    mean, variance = _core.pointwise(*_for_core(draws, row, item, yea), cores())
    # A probability that underflows must still have a logarithm.
    return np.maximum(mean, np.finfo(float).tiny), variance


def tallies(
    draws: Parameters, cast: tuple[NDArray[Any], ...], group: NDArray[np.intp], groups: int
) -> list[Floats]:
    """Draw × group: the votes with a probability under a half, and the log likelihood."""
    sums = _core.tallies(*_for_core(draws, *cast), group.astype(np.uintp), groups)
    return [values.reshape(groups, -1)[:, : len(draws.x)].T for values in sums]


def _for_core(
    draws: Parameters, row: NDArray[Any], item: NDArray[Any], yea: NDArray[np.bool_]
) -> tuple[VotesSpec, Parameters]:
    row, item = (np.ascontiguousarray(index, dtype=np.int32) for index in (row, item))
    alpha, beta = (np.ascontiguousarray(part, dtype=np.float32) for part in draws[1:3])
    votes = VotesSpec(row, item, np.ascontiguousarray(yea), draws.x.shape[1], alpha.shape[1])
    return votes, Parameters(np.ascontiguousarray(draws.x, np.float64), alpha, beta, draws.link)


def of_votes_cast(fit: "IdealFit") -> tuple[Floats, Floats]:
    """`pointwise` for the votes that were fitted."""
    votes, rows = roll_call(fit.posterior)
    return pointwise(
        Parameters.of(fit.posterior), rows.of_votes(votes), votes.item_index, votes.yea
    )


def predict(fit: "IdealFit", members: Any = None, items: Any = None) -> pd.DataFrame:
    """The probability of a yea for these members on these items, beside the vote cast, if any.

    With neither, every member on every item; under `RandomWalk`, on the items of their periods.
    """
    votes, rows = roll_call(fit.posterior)
    chosen = rows_of(fit.posterior, members)
    columns = np.arange(len(votes.items)) if items is None else np.unique(find_items(votes, items))
    by_item = pd.DataFrame({"item": columns, "period": rows.item_period[columns]})
    by_row = pd.DataFrame({"row": chosen, "period": rows.period[chosen]})
    count = by_item["period"].map(by_row["period"].value_counts()).sum()
    require_memory(150 * count, f"{count:,.0f} predictions", "pass members= or items=.")
    pairs = by_item.merge(by_row)
    row, item = pairs["row"].to_numpy(), pairs["item"].to_numpy()
    probability, _ = pointwise(
        Parameters.of(fit.posterior), row, item, np.ones(len(row), dtype=bool)
    )
    # Votes are sorted by item and then by member, so their cells' numbers are sorted too.
    cast = votes.item_index.astype(np.int64) * len(votes.members) + votes.member_index
    wanted = item * len(votes.members) + rows.member[row]
    at = np.searchsorted(cast, wanted).clip(max=len(cast) - 1)
    vote = np.where(cast[at] == wanted, votes.yea[at], np.nan)
    return _vote_table(fit.posterior, row, item, vote, probability)


def surprises(fit: "IdealFit", n: int = 20) -> pd.DataFrame:
    """The `n` votes that the model finds least likely, with the probability of the vote cast."""
    votes, rows = roll_call(fit.posterior)
    n = min(whole_number("n", n, 1, 10**9), len(votes.yea))
    probability = fit._pointwise[0]
    at = np.argpartition(probability, n - 1)[:n]
    at = at[np.lexsort((at, probability[at]))]
    row, item = rows.of_votes(votes)[at], votes.item_index[at]
    return _vote_table(fit.posterior, row, item, votes.yea[at].astype(float), probability[at])


def _vote_table(
    posterior: Posterior, row: NDArray[Any], item: NDArray[Any], vote: Floats, probability: Floats
) -> pd.DataFrame:
    ids = roll_call(posterior)[0].items["id"].array
    table = who(posterior).iloc[row].reset_index(drop=True)
    return table.assign(item=ids.take(item), vote=vote, probability=probability)
