"""Members' columns that change over time, such as the party of someone who switched."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bayesideal_rs.text import keys
from bayesideal_rs.votes.dates import chronology
from bayesideal_rs.votes.labels import one_type_each

# The columns of a history that are not the members' own.
MEMBER, ITEM, _TIME, _SHOWN = "#member", "#item", "#time", "#shown"


class History(NamedTuple):
    """`changes` has a row for each change, by member and time. `times` ranks the items."""

    changes: pd.DataFrame
    times: NDArray[np.intp]

    @classmethod
    def of(cls, sightings: pd.DataFrame, items: pd.DataFrame) -> "History | None":
        """From rows that give the values which a `MEMBER` had at an `ITEM`, both as positions."""
        times = np.argsort(chronology(items))
        rows = sightings.assign(**{_TIME: times[sightings[ITEM]]}).drop(columns=ITEM)
        rows = rows.sort_values([MEMBER, _TIME], ignore_index=True)
        levels = rows.drop(columns=_TIME).apply(lambda column: pd.factorize(column)[0])
        moved = levels.diff().ne(0)
        varying = moved[~moved[MEMBER]].any()
        if not varying.any():
            return None
        changes = rows.loc[moved.any(axis=1), [MEMBER, _TIME, *varying.index[varying]]]
        changes = changes[changes[MEMBER].duplicated(keep=False)].reset_index(drop=True)
        return cls(one_type_each(changes).assign(**{_SHOWN: False}), times)

    def subset(self, members: NDArray[np.bool_], items: NDArray[np.bool_]) -> "History":
        changes = self.changes[members[self.changes[MEMBER]]].reset_index(drop=True)
        changes[MEMBER] = (np.cumsum(members) - 1)[changes[MEMBER]]
        return History(changes, self.times[items])

    def changed_at(self) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """The member of each change, and the first item from then on, where there is one."""
        order = np.argsort(self.times)
        place = np.searchsorted(self.times[order], self.changes[_TIME])
        is_seen = place < len(order)
        return self.changes[MEMBER].to_numpy()[is_seen], order[place[is_seen]]

    def as_of(
        self, members: pd.DataFrame, when: NDArray[np.intp]
    ) -> tuple[pd.DataFrame, "History"]:
        """`members` as each was at their own time `when`, and the history that knows it.

        A value that the user has changed since it was last shown stays as the user left it.
        """
        changes, member = self.changes, self.changes[MEMBER]
        begun = changes[(changes[_TIME] <= when[member]) | ~member.duplicated()]
        current = begun.drop_duplicates(MEMBER, keep="last")
        shown, rows = changes[changes[_SHOWN]], current[MEMBER].to_numpy()
        if shown.index.equals(current.index):
            return members, self
        members = members.copy()
        for name in members.columns.intersection(changes.columns):
            own = members[name]
            update = np.ones(len(rows), dtype=bool)
            if len(shown):
                update = keys(own.iloc[rows]).to_numpy() == keys(shown[name]).to_numpy()
            values = own.to_numpy(dtype=object, copy=True)
            values[rows[update]] = current[name].to_numpy(dtype=object)[update]
            if not isinstance(own.dtype, pd.CategoricalDtype):
                members[name] = pd.Series(values).infer_objects()
            else:
                members[name] = pd.Categorical(
                    values, own.cat.categories if name == "role" else None
                )
        marked = changes.assign(**{_SHOWN: changes.index.isin(current.index)})
        return members, History(marked, self.times)

    def by_period(
        self,
        members: pd.DataFrame,
        member: NDArray[np.integer],
        period: NDArray[np.integer],
        item_period: NDArray[np.integer],
    ) -> pd.DataFrame:
        """As `RollCall.members_by_period`. Each row is treated as a member of its own."""
        ends = np.zeros(item_period.max() + 1, dtype=np.intp)
        np.maximum.at(ends, item_period, self.times)
        rows = pd.DataFrame({MEMBER: member, "#row": np.arange(len(member))})
        changes = rows.merge(self.changes, on=MEMBER).sort_values(
            ["#row", _TIME], ignore_index=True
        )
        changes[MEMBER] = changes.pop("#row")
        own = members.iloc[member].reset_index(drop=True)
        return History(changes, self.times).as_of(own, ends[period])[0]

    def at_last_votes(
        self, members: pd.DataFrame, member: NDArray[np.int32], item: NDArray[np.int32]
    ) -> tuple[pd.DataFrame, "History"]:
        """As `as_of`, at each member's last vote among those with these positions."""
        last = np.full(len(members), -1)
        np.maximum.at(last, member, self.times[item])
        return self.as_of(members, np.where(last < 0, self.times.max(initial=0), last))
