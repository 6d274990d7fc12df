"""Members whom the model cannot tell apart: the same votes, and the same prior.

Their posteriors are exactly alike, so any difference between their draws is Monte Carlo noise.
Tables pool those draws, and so give them one answer.
"""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bayesideal_rs.arrays import Floats, Positions, blocks, sums
from bayesideal_rs.sampling.informative import laws_of
from bayesideal_rs.sampling.posterior import Posterior, cached, roll_call
from bayesideal_rs.summaries.frames import intervals, row_details


@cached
def twin_sets(posterior: Posterior) -> Positions:
    """A number for each row of x, which twins share."""
    votes, rows = roll_call(posterior)
    settings, n_members = posterior.settings, len(votes.members)
    # Equal records give equal sums of random weights, and unequal ones all but never do.
    weights = np.random.default_rng(0).random((len(votes.scale), len(votes.items)))
    cast = weights[votes.answer, votes.item_index]
    traits = [sums(votes.member_index, cast, n_members)]
    if (covariates := posterior.covariates or posterior.regressors) is not None:
        traits += list(covariates.standardised.T)
    if entries := settings.get("member_priors"):
        traits += list(
            laws_of(entries, n_members, [1.0] * settings["dims"]).reshape(n_members, -1).T
        )
    if rows.periods is not None:
        each = [v for v in settings["prior_settings"].values() if isinstance(v, list)]
        traits += [np.broadcast_to(values, n_members) for values in each]
    if column := settings["prior_settings"].get("groups"):
        groups = pd.factorize(row_details(posterior)[column])[0]
        own = np.random.default_rng(1).random((groups.max() + 2, rows.period.max() + 1))
        traits.append(sums(rows.member, own[groups, rows.period], n_members))
    pinned = np.isin(np.arange(n_members), settings.get("anchors", {}).get("rows", []))
    traits.append(np.where(pinned, np.arange(n_members), -1.0))
    by_row = np.column_stack([np.column_stack(traits)[rows.member], rows.period])
    return np.unique(by_row, axis=0, return_inverse=True)[1].ravel()


def shared_intervals(draws: NDArray[Any], sets: Positions, level: float) -> pd.DataFrame:
    """`intervals` of each column, from the draws of all the columns in its set."""
    table = intervals(draws, level)
    sizes, order = np.bincount(sets)[sets], np.argsort(sets, kind="stable")
    for size in np.unique(sizes[sizes > 1]):
        twins = order[sizes[order] == size].reshape(-1, size)
        for block in blocks(len(twins), size * len(draws)):
            together = intervals(draws[:, twins[block].T].reshape(size * len(draws), -1), level)
            table.iloc[twins[block].ravel()] = together.to_numpy().repeat(size, axis=0)
    return table


def shared_means(values: NDArray[Any], sets: Positions) -> Floats:
    """Each value replaced by the mean of its set."""
    return np.asarray(np.bincount(sets, values)[sets] / np.bincount(sets)[sets])
