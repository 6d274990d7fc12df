"""The probability of a vote, cast or not."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bayesideal_rs import _core
from bayesideal_rs.arrays import Floats, Positions
from bayesideal_rs.checks import whole_number
from bayesideal_rs.machine import cores, require_memory
from bayesideal_rs.rollcalls.item_lookup import find_items
from bayesideal_rs.sampling.posterior import Posterior, cached, roll_call
from bayesideal_rs.spec import Parameters, VotesSpec
from bayesideal_rs.summaries.chamber import rows_of
from bayesideal_rs.summaries.frames import pooled, who, with_dims


def pointwise(
    posterior: Posterior, row: NDArray[Any], item: NDArray[Any], yea: NDArray[np.bool_]
) -> tuple[Floats, Floats]:
    """Over draws, the mean probability of each vote and the variance of its logarithm."""
    votes = _votes(posterior, row, item, yea)
    mean, variance = _core.pointwise(votes, _parameters(posterior, slice(None)), cores())
    # A probability that underflows must still have a logarithm.
    return np.maximum(mean, np.finfo(float).tiny), variance


def tallies(posterior: Posterior, draws: Positions, group: Positions, groups: int) -> list[Floats]:
    """Draw × group: the fitted votes with a probability under a half, and the log likelihood."""
    votes, rows = roll_call(posterior)
    cast = _votes(posterior, rows.of_votes(votes), votes.item_index, votes.yea)
    sums = _core.tallies(cast, _parameters(posterior, draws), group.astype(np.uintp), groups)
    return [values.reshape(groups, -1)[:, : len(draws)].T for values in sums]


def _votes(
    posterior: Posterior, row: NDArray[Any], item: NDArray[Any], yea: NDArray[np.bool_]
) -> VotesSpec:
    row, item = (np.ascontiguousarray(index, dtype=np.int32) for index in (row, item))
    n_rows, n_items = (posterior.draws[name].shape[2] for name in ("x", "alpha"))
    return VotesSpec(row, item, np.ascontiguousarray(yea), n_rows, n_items)


def _parameters(posterior: Posterior, chosen: Positions | slice) -> Parameters:
    draws = posterior.draws
    return Parameters(
        np.ascontiguousarray(with_dims(draws["x"])[chosen], np.float64),
        np.ascontiguousarray(pooled(draws["alpha"])[chosen], np.float32),
        np.ascontiguousarray(with_dims(draws["beta"])[chosen], np.float32),
        posterior.settings["link"],
    )


@cached
def of_votes_cast(posterior: Posterior) -> tuple[Floats, Floats]:
    """`pointwise` for the votes that were fitted."""
    votes, rows = roll_call(posterior)
    return pointwise(posterior, rows.of_votes(votes), votes.item_index, votes.yea)


def at_posterior_means(posterior: Posterior) -> Floats:
    """The probability of each fitted vote, with every parameter at its posterior mean."""
    votes, rows = roll_call(posterior)
    cast = _votes(posterior, rows.of_votes(votes), votes.item_index, votes.yea)
    x, alpha, beta, link = _parameters(posterior, slice(None))
    x, alpha, beta = (values.mean(axis=0, keepdims=True) for values in (x, alpha, beta))
    return _core.pointwise(cast, Parameters(x, alpha, beta, link), cores())[0]


def predict(posterior: Posterior, members: Any = None, items: Any = None) -> pd.DataFrame:
    """The probability of a yea for these members on these items, beside the vote cast, if any.

    With neither, every member on every item; under `RandomWalk`, on the items of their periods.
    """
    votes, rows = roll_call(posterior)
    chosen = rows_of(posterior, members)
    columns = np.arange(len(votes.items)) if items is None else np.unique(find_items(votes, items))
    by_item = pd.DataFrame({"item": columns, "period": rows.item_period[columns]})
    by_row = pd.DataFrame({"row": chosen, "period": rows.period[chosen]})
    count = by_item["period"].map(by_row["period"].value_counts()).sum()
    require_memory(150 * count, f"{count:,.0f} predictions", "pass members= or items=.")
    pairs = by_item.merge(by_row)
    row, item = pairs["row"].to_numpy(), pairs["item"].to_numpy()
    probability, _ = pointwise(posterior, row, item, np.ones(len(row), dtype=bool))
    # Votes are sorted by item and then by member, so their cells' numbers are sorted too.
    cast = votes.item_index.astype(np.int64) * len(votes.members) + votes.member_index
    wanted = item * len(votes.members) + rows.member[row]
    at = np.searchsorted(cast, wanted).clip(max=len(cast) - 1)
    vote = np.where(cast[at] == wanted, votes.yea[at], np.nan)
    return _vote_table(posterior, row, item, vote, probability)


def surprises(posterior: Posterior, n: int = 20) -> pd.DataFrame:
    """The `n` votes that the model finds least likely, with the probability of the vote cast."""
    votes, rows = roll_call(posterior)
    n = min(whole_number("n", n, 1, 10**9), len(votes.yea))
    probability = of_votes_cast(posterior)[0]
    at = np.argpartition(probability, n - 1)[:n]
    at = at[np.lexsort((at, probability[at]))]
    row, item = rows.of_votes(votes)[at], votes.item_index[at]
    return _vote_table(posterior, row, item, votes.yea[at].astype(float), probability[at])


def _vote_table(
    posterior: Posterior, row: NDArray[Any], item: NDArray[Any], vote: Floats, probability: Floats
) -> pd.DataFrame:
    ids = roll_call(posterior)[0].items["id"].array
    table = who(posterior).iloc[row].reset_index(drop=True)
    return table.assign(item=ids.take(item), vote=vote, probability=probability)
