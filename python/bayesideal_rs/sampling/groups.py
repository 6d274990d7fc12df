"""Groups, such as parties, whose members start near each other and can step together."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from bayesideal_rs.arrays import Floats
from bayesideal_rs.rollcalls.rollcall import RollCall
from bayesideal_rs.sampling.posterior import Rows
from bayesideal_rs.spec import PathSpec
from bayesideal_rs.text import listing

# The members that a group needs for a step of its own, and the most such groups.
MIN_GROUP, MAX_GROUPS = 3, 100
# In units of `first_sd`, the sd of first positions within a group, and that of the groups' means.
WITHIN, BETWEEN = 0.5, 2.0


def group_column(
    groups: object, votes: RollCall, walk: Mapping[str, Any], literal: bool
) -> str | None:
    """The member column that `RandomWalk.groups` stands for, given the walk's other settings."""
    has_priors = any(walk["first_mean"]) or len(set(walk["first_sd"])) > 1
    if groups is None:
        return "party" if "party" in votes.members and not (literal or has_priors) else None
    if groups is False:
        return None
    if not isinstance(groups, str) or groups not in votes.members:
        raise ValueError(
            f"groups must be False or one of {listing(votes.members)}, not {groups!r}."
        )
    if has_priors:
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
    members = votes.members_by_period(rows.member, rows.period, rows.item_period)
    group, is_first = pd.factorize(members[column])[0], np.diff(rows.member, prepend=-1) > 0
    at = np.flatnonzero(~is_first)
    before, after, own = rows.period[at - 1], rows.period[at], pd.Series(group[at])
    is_counted = (own >= 0) & (own.groupby([before, after, own]).transform("size") >= MIN_GROUP)
    if len(levels := np.unique(own[is_counted])) > MAX_GROUPS:
        raise ValueError(
            f"{column!r} has {len(levels):,} groups, and at most {MAX_GROUPS} can step together. "
            "Pass RandomWalk(groups=False), or another column."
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
