"""The tables of ideal points and of item parameters."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bayesideal_rs.arrays import blocks
from bayesideal_rs.sampling.posterior import Posterior, roll_call
from bayesideal_rs.summaries.frames import (
    beside,
    intervals,
    pooled,
    row_details,
    with_dims,
)
from bayesideal_rs.summaries.twins import shared_intervals, twin_sets


def suffixes(dims: int) -> list[str]:
    """What ends the names of each dimension's columns."""
    return [""] if dims == 1 else [f"_{dim + 1}" for dim in range(dims)]


def estimates(posterior: Posterior, level: float) -> pd.DataFrame:
    """Each row's number of votes, and on each dimension its ideal point, R-hat and ESS."""
    votes, rows = roll_call(posterior)
    x = with_dims(posterior.draws["x"])
    _, count, dims = x.shape
    checks = posterior.convergence.table[["rhat", "ess"]].iloc[: count * dims]
    sets = (dims * twin_sets(posterior)[:, None] + np.arange(dims)).ravel()
    table = beside(shared_intervals(x.reshape(len(x), -1), sets, level), checks)
    cast = pd.DataFrame({"votes": rows.votes_cast(votes)})
    return beside(cast, *(table.iloc[k::dims].add_suffix(s) for k, s in enumerate(suffixes(dims))))


def member_table(posterior: Posterior, level: float = 0.95) -> pd.DataFrame:
    """The members in the order of the draws, with their ideal points, R-hat and ESS."""
    return beside(row_details(posterior), estimates(posterior, level))


def item_table(posterior: Posterior, level: float = 0.95) -> pd.DataFrame:
    """The items in the order of the draws, with alpha, beta (discrimination) and cut points."""
    votes, _ = roll_call(posterior)
    alpha, beta = pooled(posterior.draws["alpha"]), with_dims(posterior.draws["beta"])
    yeas, nays = votes.tallies()
    tables = [pd.DataFrame({"yeas": yeas, "nays": nays}), _named(intervals(alpha, level), "alpha")]
    for k, end in enumerate(suffixes(beta.shape[2])):
        tables.append(_named(intervals(beta[:, :, k], level), f"beta{end}"))
    if beta.shape[2] == 1:
        tables.append(cut_points(alpha, beta[:, :, 0], level))
    return beside(votes.items, *tables)


def cut_points(alpha: NDArray[Any], beta: NDArray[Any], level: float) -> pd.DataFrame:
    """The median and interval of −α/β, a ratio that has no mean."""
    found = []
    for block in blocks(alpha.shape[1], len(alpha)):
        slope = np.where(beta[:, block] == 0, np.float32(1e-20), beta[:, block])
        ratio = np.ascontiguousarray((-alpha[:, block] / slope).T)
        # The vectorised sort makes the selection inside `quantile` nearly free.
        ratio.sort(axis=1)
        found.append(np.quantile(ratio, [0.5, (1 - level) / 2, (1 + level) / 2], axis=1).T)
    return pd.DataFrame(
        np.concatenate(found), columns=["cut_point", "cut_point_lower", "cut_point_upper"]
    )


def _named(table: pd.DataFrame, name: str) -> pd.DataFrame:
    return table.add_prefix(f"{name}_").rename(columns={f"{name}_mean": name})
