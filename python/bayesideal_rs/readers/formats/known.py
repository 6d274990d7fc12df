"""Long tables whose publishers fix their columns and codes: Voteview and LegiScan."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from bayesideal_rs.readers.aliases import fold
from bayesideal_rs.text import as_list, keys, listing
from bayesideal_rs.votes.codes import Codes
from bayesideal_rs.votes.record import Record


@dataclass(frozen=True)
class Format:
    member: str
    item: tuple[str, ...]
    vote: str
    codes: Codes
    # What replaces "votes" in the file's name to give its members file and its items file.
    companions: tuple[str, str]
    # Fits a members table to the record that it is about to join.
    select_members: Callable[[pd.DataFrame, Record], pd.DataFrame]
    finish: Callable[[Record], Record]

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.member, *self.item, self.vote)

    def agrees_with(self, member: Any, item: Any, vote: Any) -> bool:
        """Whether the columns that the user named, if any, are this format's own."""
        named = [*as_list(member), *as_list(item), *as_list(vote)]
        return set(map(fold, named)) <= set(map(fold, self.columns))

    def respell(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The frame with the publisher's spelling of the columns that this module reads."""
        spellings = {fold(name): name for name in (*self.columns, *_ALSO_READ)}
        return frame.rename(columns=lambda column: spellings.get(fold(column), column))


_ALSO_READ = ("chamber", "description", "role", "party_code", "state_abbrev", "last_name")


def recognise(columns: Iterable[Hashable]) -> Format | None:
    present = set(map(fold, columns))
    return next((f for f in (_VOTEVIEW, _LEGISCAN) if present >= set(map(fold, f.columns))), None)


def _latest_seats(members: pd.DataFrame, record: Record) -> pd.DataFrame:
    """Voteview has a row for each congress and chamber served; keep the last that has votes."""
    if not {"congress", "chamber", "icpsr"} <= set(members.columns):
        return members
    chambers = keys(members["chamber"])
    in_chamber = chambers.isin([*keys(record.items["chamber"]), "president"])
    voted = members["congress"].isin(record.items["congress"]) & in_chamber
    if not voted.any():
        raise ValueError(
            f"members= covers congress {listing(members['congress'].unique())} "
            f"({listing(members['chamber'].unique())}), but the votes are from congress "
            f"{listing(record.items['congress'].unique())} "
            f"({listing(record.items['chamber'].unique())})."
        )
    members = members[voted].sort_values("congress", kind="stable")
    seat = members.groupby(["congress", "chamber"], sort=False, observed=True).ngroup()
    return members[seat == seat.groupby(members["icpsr"]).transform("last")]


def _finish_voteview(record: Record) -> Record:
    members = record.members
    # The id shows a president even where there is no members file to say so.
    role = members.get("role", pd.Series("member", index=members.index))
    members = members.assign(role=role.mask(members["icpsr"].isin(_PRESIDENTS), "president"))
    return replace(record, members=members, lists_absences=True)


def _finish_legiscan(record: Record) -> Record:
    # LegiScan's own `role` is Rep or Sen.
    members = record.members.rename(columns={"role": "title"}).assign(role="member")
    items = record.items
    if "chamber" in items:
        listed = pd.Series(np.bincount(record.item_index, minlength=len(items)))
        share = listed / listed.groupby(items["chamber"], observed=True).transform("max")
        text = items.get("description", pd.Series("", index=items.index)).astype(str)
        says_committee = text.str.contains("committee|reported|do pass", case=False)
        says_floor = text.str.contains("reading|final passage|floor", case=False)
        # Nothing marks a committee vote, but it lists only part of the chamber.
        committee = np.where(says_committee, share < 0.75, (share < 0.5) & ~says_floor)
        items = items.assign(committee=committee)
    return replace(record, members=members, items=items)


# ICPSR numbers the presidents in order, from Washington.
_PRESIDENTS = range(99869, 99950)
_VOTEVIEW = Format(
    "icpsr",
    ("congress", "chamber", "rollnumber"),
    "cast_code",
    "voteview",
    ("members", "rollcalls"),
    _latest_seats,
    _finish_voteview,
)
_LEGISCAN = Format(
    "people_id",
    ("roll_call_id",),
    "vote",
    "legiscan",
    ("people", "rollcalls"),
    lambda members, _: members,
    _finish_legiscan,
)
