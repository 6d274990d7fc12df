"""What every reader produces: one entry for each member and item of which the source speaks."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from bayesideal_rs.text import listing, plain
from bayesideal_rs.votes.limits import MAX_ENTRIES, check_size
from bayesideal_rs.votes.notes import note

# ABSENT is any other record of a sitting member who did not answer. BLANK is no record at all.
# The answers of an ordered scale count up from LOWEST.
NAY, YEA, ABSENT, BLANK, ABSTAIN, LOWEST = range(6)
_STATUS_WORDS = ("nay", "yea", "not voting", "blank", "abstaining")
MAX_ANSWERS = 11
BINARY, WITH_ABSTENTIONS = ("nay", "yea"), ("nay", "abstain", "yea")


def is_answer(status: NDArray[np.int8]) -> NDArray[np.bool_]:
    return np.asarray((status == NAY) | (status == YEA) | (status >= LOWEST))


@dataclass(frozen=True)
class Record:
    member_index: NDArray[np.integer]
    item_index: NDArray[np.integer]
    status: NDArray[np.int8]
    members: pd.DataFrame
    items: pd.DataFrame
    # Whether the source marks every absence, so that no entry means no seat.
    lists_absences: bool = False
    # For members whose columns change: their values at some items, as `History.of` takes them.
    sightings: pd.DataFrame | None = None
    # The labels of the answers. On a longer scale a nay is the lowest and a yea the highest.
    scale: tuple[str, ...] = BINARY

    def take(self, which: NDArray[np.bool_] | NDArray[np.intp]) -> "Record":
        return replace(
            self,
            member_index=self.member_index[which],
            item_index=self.item_index[which],
            status=self.status[which],
        )

    def tidy(self) -> "Record":
        """Sorted by item then member, without blanks, and with agreeing repeats merged."""
        check_size(len(self.status), MAX_ENTRIES, "votes")
        spoken = self.status != BLANK
        record = self if spoken.all() else self.take(spoken)
        member, item = record.member_index, record.item_index
        if ((item[1:] > item[:-1]) | ((item[1:] == item[:-1]) & (member[1:] > member[:-1]))).all():
            return record
        cell = record.item_index.astype(np.int64) * len(self.members) + record.member_index
        order = np.argsort(cell, kind="stable")
        cell, record = cell[order], record.take(order)
        repeat = cell[1:] == cell[:-1]
        if not repeat.any():
            return record
        conflicts = np.flatnonzero(repeat & (record.status[1:] != record.status[:-1]))
        if conflicts.size:
            raise ValueError(record._conflict(conflicts))
        who = record.members["id"].iloc[np.unique(record.member_index[1:][repeat])]
        note(
            f"Repeated votes that agree were counted once: {repeat.sum():,}, of {listing(who, 4)}. "
            "If those are different members or items, say what identifies each with member= or "
            "item=."
        )
        return record.take(np.append(True, ~repeat))

    def _conflict(self, conflicts: NDArray[np.intp]) -> str:
        at = conflicts[0]
        member = plain(self.members["id"].iloc[self.member_index[at]])
        item = plain(self.items["id"].iloc[self.item_index[at]])
        first, second = (
            (_STATUS_WORDS + self.scale)[status] for status in self.status[at : at + 2]
        )
        return (
            f"Repeated votes conflict: member {member!r} on item {item!r} is both {first} and "
            f"{second} ({len(conflicts):,} in all). If two members or two items share a label, "
            "name the columns that tell them apart, as in member=['name', 'state'] or "
            "item=['session', 'number']."
        )


def dense_record(
    status: NDArray[np.int8],
    members: pd.DataFrame,
    items: pd.DataFrame,
    lists_absences: bool = False,
    scale: tuple[str, ...] = BINARY,
) -> Record:
    """The record of a members × items array of statuses."""
    item_index, member_index = np.nonzero(status.T != BLANK)
    spoken = status[member_index, item_index]
    return Record(member_index, item_index, spoken, members, items, lists_absences, scale=scale)


def as_flat(array: NDArray[Any]) -> NDArray[Any]:
    """A one-column matrix, which is how R often stores a list, as a list."""
    return array[:, 0] if array.shape[1:] == (1,) else array


def as_positions(values: ArrayLike, count: int | None, name: str) -> NDArray[np.int64]:
    """Zero-based positions, checked against the `count` rows that they point into."""
    array = as_flat(np.asarray(values))
    if array.ndim != 1 or array.dtype.kind not in "iuf":
        raise ValueError(f"{name} must be a one-dimensional list of whole numbers.")
    stop = MAX_ENTRIES if count is None else count
    bad = np.flatnonzero(~((array >= 0) & (array < stop) & (array == np.floor(array))))
    if bad.size:
        raise ValueError(
            f"{name}[{bad[0]}] is {listing(array[bad[:1]])}, but positions are whole numbers "
            f"from 0 to {stop - 1:,}."
        )
    return array.astype(np.int64)
