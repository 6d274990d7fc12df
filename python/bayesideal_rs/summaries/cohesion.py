"""A row for each party or bloc, with its cohesion; and each member's rebellions."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bayesideal_rs.arrays import Floats, Positions, spaced
from bayesideal_rs.checks import flag
from bayesideal_rs.sampling.posterior import Posterior, roll_call
from bayesideal_rs.summaries import chamber
from bayesideal_rs.summaries.frames import beside, who
from bayesideal_rs.summaries.parties import groups, median_table

_SPREAD_DRAWS = 400


class _Divisions(NamedTuple):
    """How groups voted: `yeas` and `nays` are group × item. For each row of x, `lines` counts its
    votes on which its group had a majority, and `rebellions` those against that majority."""

    yeas: NDArray[np.intp]
    nays: NDArray[np.intp]
    lines: NDArray[np.intp]
    rebellions: NDArray[np.intp]


def _divisions(posterior: Posterior, parties: dict[Any, Positions]) -> _Divisions:
    votes, rows = roll_call(posterior)
    group, n_items = np.full(len(rows.member), -1), len(votes.items)
    for index, own in enumerate(parties.values()):
        group[own] = index
    row = rows.of_votes(votes)
    counted = group[row] >= 0
    row, yea = row[counted], votes.yea[counted]
    cell = group[row] * n_items + votes.item_index[counted]
    yeas, nays = (np.bincount(cell[side], minlength=len(parties) * n_items) for side in (yea, ~yea))
    # Someone who votes alone has no line to follow.
    has_line = ((yeas != nays) & (yeas + nays > 1))[cell]
    against = has_line & (yea != (yeas > nays)[cell])
    return _Divisions(
        yeas.reshape(-1, n_items),
        nays.reshape(-1, n_items),
        *(np.bincount(row[which], minlength=len(group)) for which in (has_line, against)),
    )


def party_table(
    posterior: Posterior,
    *,
    by: str = "party",
    on: Any = None,
    period: Any = None,
    dim: int = 1,
    level: float = 0.95,
    count_absent: bool = False,
) -> pd.DataFrame:
    """Each party's median, `spread` and cohesion; `by` may be "bloc" or any member column.

    `rice` and `agreement` are means over the fitted roll calls on which two or more of the party
    voted. The agreement index has a third option, abstaining, which is empty unless
    `count_absent` puts every seated member who did not vote there.
    """
    parties = groups(posterior, by, chamber.counted(posterior, on, period))
    x, found = chamber.axis(posterior, dim), _divisions(posterior, parties)
    x = x[spaced(len(x), _SPREAD_DRAWS)]
    voted = found.yeas + found.nays
    present = (
        np.maximum(voted, _seated(posterior, parties))
        if flag("count_absent", count_absent)
        else voted
    )
    largest = np.maximum.reduce([found.yeas, found.nays, present - voted])

    def mean(top: NDArray[Any], bottom: NDArray[Any]) -> Floats:
        each = np.where(voted > 1, top / np.maximum(bottom, 1), 0)
        return _ratio(each.sum(axis=1), (voted > 1).sum(axis=1))

    table = median_table(posterior, by, parties, dim, level).assign(
        spread=[x[:, rows].std(axis=1).mean() for rows in parties.values()],
        rice=mean(np.abs(found.yeas - found.nays), voted),
        agreement=mean(largest - (present - largest) / 2, present),
        rebellions=[found.rebellions[rows].sum() for rows in parties.values()],
    )
    return table.sort_values("mean", kind="stable", ignore_index=True)


def rebellions(posterior: Posterior, *, by: str = "party", period: Any = None) -> pd.DataFrame:
    """Each member's votes against the majority of their party, the most rebellious first.

    `votes` counts the member's fitted votes on which the party had a majority, and `share` is
    `rebellions` over that. `by` may be "bloc" or any member column.
    """
    parties = groups(posterior, by, chamber.counted(posterior, None, period))
    found, rows = _divisions(posterior, parties), np.concatenate(list(parties.values()))
    people = who(posterior).iloc[rows]
    if by not in people:
        people = people.assign(**{by: [name for name, own in parties.items() for _ in own]})
    counts = {"votes": found.lines[rows], "rebellions": found.rebellions[rows]}
    share = _ratio(found.rebellions[rows], found.lines[rows])
    table = beside(people, pd.DataFrame(counts).assign(share=share))
    return table.sort_values("rebellions", ascending=False, kind="stable", ignore_index=True)


def _seated(posterior: Posterior, parties: dict[Any, Positions]) -> NDArray[np.intp]:
    """Group × item: how many held a seat."""
    votes, rows = roll_call(posterior)
    member = rows.member[np.concatenate(list(parties.values()))]
    first = np.cumsum([0, *map(len, parties.values())])[:-1]
    counts = [np.add.reduceat(votes.seated(j)[member] * 1, first) for j in range(len(votes.items))]
    return np.column_stack(counts)


def _ratio(top: NDArray[Any], bottom: NDArray[Any]) -> Floats:
    return np.where(bottom > 0, top / np.maximum(bottom, 1), np.nan)
