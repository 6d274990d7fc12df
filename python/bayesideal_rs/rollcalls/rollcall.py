"""The container for roll-call votes."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import reduce
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from bayesideal_rs.arrays import Floats
from bayesideal_rs.readers import frames
from bayesideal_rs.readers.matrices import index_record
from bayesideal_rs.text import listing
from bayesideal_rs.votes import describe, dropped, filters, lookup, non_votes, parts
from bayesideal_rs.votes.align import AlignedFrame, as_mask
from bayesideal_rs.votes.codes import Codes
from bayesideal_rs.votes.dates import latest_item
from bayesideal_rs.votes.dropped import Step, kept
from bayesideal_rs.votes.history import History
from bayesideal_rs.votes.labels import standardise
from bayesideal_rs.votes.limits import MAX_CELLS, check_size
from bayesideal_rs.votes.notes import taking_notes
from bayesideal_rs.votes.record import ABSTAIN, BINARY, LOWEST, Record, is_answer
from bayesideal_rs.votes.seats import Seats, find_seats


class RollCall:
    """Who voted yea or nay on what, or gave which answer on an ordered scale.

    `Y` is members × items, holding 1 (yea), 0 (nay) and missing values: an array, a masked
    array, nested lists, or a pandas or polars frame. `members` and `items` describe its rows and
    columns, as frames or lists of names. They are joined by label where `Y` has labels.
    The options are `codes`, `members_in`, `member`, `item`, `votes`, `labels`, `member_key`,
    `item_key`, `skip_rows` and `keep_rows`, as in `read_votes`.

    Attributes:
        member_index, item_index, answer: one entry for each vote, sorted by item then member.
        scale: the labels of the answers, lowest first. `answer` counts along it from 0.
        abstentions: the members' positions, and the items', of those not counted as answers.
        abstentions_as: "missing", unless `with_abstentions` has counted them.
        members: a row for each member, with a unique `id` and a `name`.
        items: a row for each roll call, with a unique `id`.
        dropped: the `kind`, `id`, `name` and `reason` of whatever has been left out.
        notes: a sentence for everything that a reader decided, merged or left out.
        lopsided: the largest threshold that `filter(lopsided=)` has applied, or 0.0.
        seats_inferred: whether the source leaves absence and having no seat alike.
    """

    member_index: NDArray[np.int32]
    item_index: NDArray[np.int32]
    answer: NDArray[np.uint8]
    scale: tuple[str, ...] = BINARY
    abstentions: NDArray[np.int32] = np.empty((2, 0), dtype=np.int32)
    abstentions_as: str = "missing"
    members = AlignedFrame()
    items = AlignedFrame()
    dropped: pd.DataFrame
    notes: tuple[str, ...] = ()
    lopsided: float = 0.0
    seats_inferred: bool = False
    _history: History | None = None
    _seats: Seats
    # For each item, the seats of members who have been left out.
    _other_seats: NDArray[np.intp]

    def __init__(self, Y: Any, members: Any = None, items: Any = None, **options: Any) -> None:
        with taking_notes():
            self._adopt(frames.from_wide(Y, members, items, **options))

    @classmethod
    def from_wide(cls, frame: Any, members: Any = None, items: Any = None, **options: Any) -> Self:
        """A frame with members along one side and items along the other: `RollCall(frame)`."""
        return cls(frame, members, items, **options)

    @classmethod
    def from_long(
        cls, frame: Any, member: Any = None, item: Any = None, vote: Any = None, **options: Any
    ) -> Self:
        """A frame with one row for each vote. The options are those of `read_votes`."""
        with taking_notes():
            return cls.from_record(frames.from_long(frame, member, item, vote, **options))

    @classmethod
    def from_indices(
        cls,
        member_index: ArrayLike,
        item_index: ArrayLike,
        yea: ArrayLike,
        members: Any = None,
        items: Any = None,
        *,
        codes: Codes | None = None,
    ) -> Self:
        """Votes as three lists of one length: zero-based positions, and 1 or 0 (or `codes`)."""
        return cls.from_record(index_record(member_index, item_index, yea, members, items, codes))

    @classmethod
    def from_record(cls, record: Record) -> Self:
        """The votes that a reader found."""
        votes = cls.__new__(cls)
        votes._adopt(record)
        return votes

    def _adopt(self, record: Record) -> None:
        with taking_notes() as notes:
            members, items = (
                standardise(record.members, "member"),
                standardise(record.items, "item"),
            )
            record = replace(record, members=members, items=items).tidy()
        cast, abstained = is_answer(record.status), record.status == ABSTAIN
        self.member_index = record.member_index[cast].astype(np.int32, copy=False)
        self.item_index = record.item_index[cast].astype(np.int32, copy=False)
        self.scale, top = record.scale, len(record.scale) - 1
        answers = np.array([0, top, *[0] * (LOWEST - 2), *range(top + 1)], dtype=np.uint8)
        self.answer = answers.take(record.status[cast])
        indices = record.member_index[abstained], record.item_index[abstained]
        self.abstentions = np.array(indices, dtype=np.int32)
        seen = record.sightings
        self._describe(members, items, None if seen is None else History.of(seen, items))
        self.dropped, self.notes = dropped.table([]), tuple(notes)
        self._seats, self.seats_inferred = find_seats(record), not record.lists_absences
        self._other_seats = np.zeros(len(items), dtype=np.intp)
        if self.seats_inferred and describe.unfilled_seats(self).any():
            self.notes += (describe.INFERRED_SEATS,)

    def _describe(
        self, members: pd.DataFrame, items: pd.DataFrame, history: History | None
    ) -> None:
        if history is not None:
            members, history = history.at_last_votes(members, self.member_index, self.item_index)
        self.members, self.items, self._history = members, items, history

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of members and of items."""
        return len(self.members), len(self.items)

    @property
    def is_ordered(self) -> bool:
        """Whether the scale has more answers than nay and yea."""
        return len(self.scale) > 2

    @property
    def yea(self) -> NDArray[np.bool_]:
        """Whether each vote is a yea."""
        self._require_binary()
        return self.answer.view(np.bool_)

    def _require_binary(self) -> None:
        if self.is_ordered:
            raise ValueError(
                f"This needs yeas and nays, and these answers are {listing(self.scale, 11)}. See "
                "votes.answer and votes.counts()."
            )

    def with_abstentions(self, meaning: str) -> Self:
        """The votes with abstentions counted as a "middle" answer, or as "nay" or "yea"."""
        return non_votes.with_abstentions(self, meaning)

    def matrix(self) -> Floats:
        """Members × items: 1.0 for yea and 0.0 for nay, or the place on `scale`; otherwise nan."""
        check_size(len(self.members) * len(self.items), MAX_CELLS, "cells in the matrix")
        matrix = np.full(self.shape, np.nan)
        matrix[self.member_index, self.item_index] = self.answer
        return matrix

    def votes_cast(self, items: NDArray[np.bool_] | None = None) -> NDArray[np.intp]:
        """Each member's number of votes, on all items or on those of a mask."""
        return np.bincount(self.member_index[self._among(None, items)], minlength=len(self.members))

    def tallies(
        self, members: NDArray[np.bool_] | None = None
    ) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """Each item's yeas, and its nays, from all members or from those of a mask."""
        self._require_binary()
        nays, yeas = self.counts(members).T
        return yeas, nays

    def counts(self, members: NDArray[np.bool_] | None = None) -> NDArray[np.intp]:
        """Item × `scale`: how many gave each answer, of all members or of those of a mask."""
        size = len(self.scale)
        cells = (size * self.item_index + self.answer)[self._among(members, None)]
        return np.bincount(cells, minlength=size * len(self.items)).reshape(-1, size)

    def _among(self, members: Any, items: Any) -> NDArray[np.bool_] | slice:
        """Which votes are those of these members on these items."""
        masks = [
            mask.take(index)
            for mask, index in (
                (as_mask(members, self.members, "member"), self.member_index),
                (as_mask(items, self.items, "item"), self.item_index),
            )
            if not mask.all()
        ]
        return reduce(np.logical_and, masks) if masks else slice(None)

    def has_role(self, *roles: str) -> NDArray[np.bool_]:
        """Which members have one of these roles, such as "president" or "delegate"."""
        if "role" not in self.members:
            return np.full(len(self.members), "member" in roles)
        return self.members["role"].isin(roles).to_numpy()

    def find_members(self, query: object) -> NDArray[np.intp]:
        """The positions of the members that a query names.

        A query is an id, a whole name or a surname, which must name exactly one member; a dict of
        column values such as `{"party": "R"}`; or a list of queries.
        """
        return lookup.MemberFinder(self.members).find(query)

    def members_at(self, item_position: int) -> pd.DataFrame:
        """`members` as they were at one roll call: a member who switched has the party of then."""
        self._check_position(item_position)
        if self._history is None:
            return self.members
        when = np.full(len(self.members), self._history.times[item_position])
        return self._history.as_of(self.members, when)[0]

    def members_by_period(
        self,
        member: NDArray[np.integer],
        period: NDArray[np.integer],
        item_period: NDArray[np.integer],
    ) -> pd.DataFrame:
        """A row for each `member` as they were at the end of their `period`, given each item's."""
        if self._history is None:
            return self.members.iloc[member].reset_index(drop=True)
        return self._history.by_period(self.members, member, period, item_period)

    def seated(self, item_position: int) -> NDArray[np.bool_]:
        """Who held a seat at one roll call, voting or not. Presidents and delegates never do.

        If `seats_inferred`, a seat lasts from a member's first record in a chamber to the last.
        """
        self._check_position(item_position)
        return self._seats.at(item_position, len(self.members)) & self._full_members()

    def _check_position(self, position: int) -> None:
        if not isinstance(position, Integral) or not 0 <= position < len(self.items):
            raise ValueError(
                f"There is no item at position {position!r}: there are {len(self.items):,}."
            )

    def seats(self, item_position: int) -> int:
        """How many held a seat at one roll call, counting members who have been left out."""
        return int(self.seated(item_position).sum() + self._other_seats[item_position])

    def lineup(self, date: Any = None) -> NDArray[np.bool_]:
        """Who held a seat on a date, or, with none, the line-up that sat for the most roll calls.

        A date's line-up is that of the last roll call on or before it.
        """
        item = self.lineup_item(date)
        if caveat := describe.seat_caveat(self, item):
            warnings.warn(caveat, stacklevel=2)
        return self.seated(item)

    def lineup_item(self, date: Any = None) -> int:
        """The position of a roll call at which `lineup(date)` sat."""
        if self.items.empty:
            raise ValueError("There are no roll calls, so there is no line-up.")
        if date is None:
            return self._seats.commonest(self._full_members(), len(self.items))
        return latest_item(self.items, date)

    def _full_members(self) -> NDArray[np.bool_]:
        return ~self.has_role("president", "delegate")

    def subset(self, members: Any = None, items: Any = None, reason: str = "left out") -> Self:
        """The members and items whose masks are true. The rest join `dropped` with `reason`."""
        return self.subset_in_steps(
            [
                Step("member", as_mask(members, self.members, "member"), reason),
                Step("item", as_mask(items, self.items, "item"), reason),
            ]
        )

    def subset_in_steps(self, steps: Sequence[Step]) -> Self:
        """What every step keeps. The rest is dropped for the reason of the first step it fails."""
        members, items = (kept(steps, "member", self.members), kept(steps, "item", self.items))
        keep = self._among(members, items)
        votes = type(self).__new__(type(self))
        new_member, new_item = (np.cumsum(mask, dtype=np.int32) - 1 for mask in (members, items))
        votes.member_index = new_member.take(self.member_index[keep])
        votes.item_index = new_item.take(self.item_index[keep])
        votes.answer, votes.scale = self.answer[keep].copy(), self.scale
        who, what = self.abstentions[:, members[self.abstentions[0]] & items[self.abstentions[1]]]
        votes.abstentions = np.array([new_member[who], new_item[what]])
        votes.abstentions_as = self.abstentions_as
        votes.notes, votes.lopsided = self.notes, self.lopsided
        votes.seats_inferred = self.seats_inferred
        history = None if self._history is None else self._history.subset(members, items)
        votes._describe(_rows(self.members, members), _rows(self.items, items), history)
        votes._seats = self._seats.subset(members, items)
        leaving = self._seats.filled(~members & self._full_members(), len(items))
        votes._other_seats = (self._other_seats + leaving)[items]
        votes.dropped = dropped.extended(self.dropped, steps, self.members, self.items)
        return votes

    def filter(
        self,
        *,
        lopsided: float | None = None,
        min_votes: int | None = None,
        start: Any = None,
        end: Any = None,
        members: Any = None,
        items: Any = None,
        **columns: Any,
    ) -> Self:
        """Keep what meets every condition; `dropped` says what went and why.

        Args:
            lopsided: drop items whose smaller side has under this share of the yeas and nays. On
                an ordered scale that side is everyone who did not give the commonest answer.
            min_votes: drop members with fewer yeas and nays than this on the items kept.
            start, end: the first and last dates to keep.
            members, items: a mask, or a dict of conditions on that frame's columns.
            columns: conditions on columns of either frame, as in `chamber="Senate"`. Each is a
                value, a list of values, or a function from the column to a mask.

        Members and items whose every vote is filtered away go too.
        """
        selected = filters.by_conditions(self, members, items, columns, start, end)
        votes = filters.by_counts(selected, lopsided, min_votes)
        if 0 in votes.shape:
            reasons = votes.dropped["reason"][len(self.dropped) :].unique()
            raise ValueError(f"The filter leaves no votes. It dropped: {listing(reasons)}.")
        return votes

    def to_parts(self) -> parts.Parts:
        """Everything, as numeric arrays and frames of one type per column; see `from_parts`."""
        return parts.to_parts(self)

    @classmethod
    def from_parts(cls, saved: Mapping[str, Any]) -> Self:
        """The inverse of `to_parts`."""
        votes = cls.__new__(cls)
        parts.fill(votes, saved)
        return votes

    def __repr__(self) -> str:
        return describe.overview(self)

    def committee_note(self) -> str:
        """A sentence on the committee votes among the items, or nothing if there are none."""
        return describe.committee_note(self.items)


def _rows(frame: pd.DataFrame, keep: NDArray[np.bool_]) -> pd.DataFrame:
    if keep.all():
        return frame.copy()
    frame = frame[keep].reset_index(drop=True)
    for column, dtype in frame.dtypes.items():
        if isinstance(dtype, pd.CategoricalDtype) and column != "role":
            frame[column] = frame[column].cat.remove_unused_categories()
    return frame
