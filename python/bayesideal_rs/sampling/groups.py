"""Groups, such as parties, whose members start near each other and can step together."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from bayesideal_rs.arrays import Floats, Positions
from bayesideal_rs.rollcalls.rollcall import RollCall
from bayesideal_rs.sampling.posterior import Rows
from bayesideal_rs.spec import PathSpec
from bayesideal_rs.text import listing

# The members that a group needs for a step of its own, and the most such groups.
MIN_GROUP, MAX_GROUPS = 3, 100
# In units of `first_sd`, the sd of first positions within a group, and that of the groups' means.
WITHIN, BETWEEN = 0.5, 2.0
# The least product, over all periods, of those correlations within groups that is steady.
STEADY = 0.9


def has_first_priors(walk: Mapping[str, Any]) -> bool:
    return any(walk["first_mean"]) or len(set(walk["first_sd"])) > 1


def _codes(votes: RollCall, rows: Rows, column: str) -> Positions:
    """Each row's group in its period, or −1."""
    members = votes.members_by_period(rows.member, rows.period, rows.item_period)
    return np.asarray(pd.factorize(members[column])[0])


def spread_is_steady(pilot: Callable[[], Floats], votes: RollCall, rows: Rows, column: str) -> bool:
    """Whether members keep their places within their groups, by the draws × rows of a `pilot`.

    Only then is that spread a yardstick. Where places correlate by ρ from one period to the next, a
    walk within groups takes the scale to grow by 1/ρ.
    """
    group, at = _codes(votes, rows, column), np.flatnonzero(np.diff(rows.member) == 0) + 1
    at = at[(group[at] >= 0) & (group[at] == group[at - 1])]
    sizes = pd.Series(at).groupby([rows.period[at], group[at]]).transform("size")
    at = at[sizes.to_numpy() >= MIN_GROUP]
    if not 2 <= len(set(group[at])) <= len(set(group)) <= MAX_GROUPS:
        return False
    x, period = pilot().T, rows.period[at]
    before, after = (
        own - own.groupby([period, group[at]]).transform("mean")
        for own in (pd.DataFrame(x[at - 1]), pd.DataFrame(x[at]))
    )
    products, first, second = (
        values.groupby(period).sum() for values in (before * after, before**2, after**2)
    )
    correlations = (products / (first * second) ** 0.5).mean(axis=1)
    return bool(np.prod(correlations.clip(lower=0).to_numpy()) >= STEADY)


def group_column(groups: object, votes: RollCall, walk: Mapping[str, Any]) -> str | None:
    """`RandomWalk.groups`, checked against the members and the walk's other settings."""
    if groups is None or groups is False:
        return None
    if not isinstance(groups, str) or groups not in votes.members:
        raise ValueError(
            f"groups must be False or one of {listing(votes.members)}, not {groups!r}."
        )
    if has_first_priors(walk):
        raise ValueError(
            "groups= sets the first positions' prior, so give no member one of their own."
        )
    return groups


def with_groups(
    paths: PathSpec, votes: RollCall, rows: Rows, column: str, times: Floats
) -> PathSpec:
    """`paths` with dummies for the groups, if any can move against the others.

    Those of the steps from each period to another are centred, so that members on average stay
    where they are. Votes cannot see everyone move, and the agenda would be left to decide it.
    """
    group, is_first = _codes(votes, rows, column), np.diff(rows.member, prepend=-1) > 0
    at = np.flatnonzero(~is_first)
    before, after, own = rows.period[at - 1], rows.period[at], pd.Series(group[at])
    is_counted = (own >= 0) & (own.groupby([before, after, own]).transform("size") >= MIN_GROUP)
    if len(levels := np.unique(own[is_counted])) > MAX_GROUPS:
        raise ValueError(
            f"{column!r} has {len(levels):,} groups, and at most {MAX_GROUPS} can step together. "
            "Pass another column as groups=, or False."
        )
    if not len(levels):
        return paths
    drift = np.equal.outer(group, levels).astype(np.float64)
    dummies = pd.DataFrame(drift[at] * is_counted.to_numpy()[:, None])
    centred = dummies - dummies.groupby([before, after]).transform("mean")
    drift[at] = centred.to_numpy() * np.sqrt(times[after] - times[before])[:, None]
    if not drift[at].any():
        return paths
    drift[is_first] *= BETWEEN * paths.precision[is_first, None] ** -0.5
    factors = np.where(is_first, np.where(np.isin(group, levels), WITHIN, BETWEEN), 1)
    return replace(paths, drift=drift, precision=paths.precision / factors**2)
