"""The pieces that every table of results is built from."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bayesideal_rs.sampling.diagnostics import describe
from bayesideal_rs.sampling.posterior import Posterior, roll_call


def pooled(draws: NDArray[Any]) -> NDArray[Any]:
    """(chain, draw, ...) as (draw, ...)."""
    return draws.reshape(draws.shape[0] * draws.shape[1], *draws.shape[2:])


def draw_index(posterior: Posterior) -> pd.MultiIndex:
    """The chain and draw of each of the `pooled` draws."""
    chains, draws = next(iter(posterior.draws.values())).shape[:2]
    return pd.MultiIndex.from_product([range(chains), range(draws)], names=["chain", "draw"])


def with_dims(draws: NDArray[Any]) -> NDArray[Any]:
    """Pooled draws of x or beta, with an axis for the dimensions even if there is only one."""
    return np.atleast_3d(pooled(draws))


def intervals(draws: NDArray[Any], level: float) -> pd.DataFrame:
    """Mean, sd and central interval of each column of pooled draws."""
    return describe(draws[np.newaxis], level)


def widened(table: pd.DataFrame) -> pd.DataFrame:
    """The `intervals` of whole numbers, widened to whole numbers."""
    table["lower"] = np.floor(table["lower"]).astype(int)
    table["upper"] = np.ceil(table["upper"]).astype(int)
    return table


def beside(left: pd.DataFrame, *right: pd.DataFrame) -> pd.DataFrame:
    """Frames side by side, row for row. The data's own columns give way to computed ones."""
    added = pd.concat([frame.reset_index(drop=True) for frame in right], axis=1)
    left = left.rename(columns={name: f"source_{name}" for name in added})
    return pd.concat([left.reset_index(drop=True), added], axis=1)


def row_details(posterior: Posterior) -> pd.DataFrame:
    """Everything known about the member, or the observation, of each row."""
    if posterior.response is not None:
        ids = posterior.response.index.to_flat_index()
        return pd.DataFrame({"id": ids, "name": ids.map(str)})
    votes, rows = roll_call(posterior)
    members = votes.members.iloc[rows.member].reset_index(drop=True)
    if rows.periods is None:
        return members
    members = votes.members_by_period(rows.member, rows.period, rows.item_period)
    return beside(members, rows.periods.iloc[rows.period].to_frame("period"))


def who(posterior: Posterior) -> pd.DataFrame:
    """The columns that say whose each row is. Namesakes are told apart by state, or else by id."""
    details = row_details(posterior)
    name = details["name"]
    if _namesakes(name, details["id"]).any():
        for column in [column for column in ("state", "id") if column in details]:
            fuller = details["name"] + " [" + details[column].astype(object).map(str) + "]"
            name = name.where(~_namesakes(name, details["id"]), fuller)
    period = ["period"] if is_dynamic(posterior) else []
    return details.assign(name=name)[[c for c in ("id", "name", "party", *period) if c in details]]


def _namesakes(names: pd.Series, ids: pd.Series) -> pd.Series:
    return ids.groupby(names).transform("nunique") > 1


def is_dynamic(posterior: Posterior) -> bool:
    return posterior.rows is not None and posterior.rows.periods is not None


def row_labels(posterior: Posterior) -> pd.Index:
    """A label for each row."""
    rows = who(posterior)
    names = rows["name"] + ", " + rows["period"].astype(str) if "period" in rows else rows["name"]
    return pd.Index(names.tolist(), name="member")
