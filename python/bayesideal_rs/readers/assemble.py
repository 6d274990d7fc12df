"""From a table of votes, and tables of members and items, to one finished record."""

from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from bayesideal_rs.readers import aliases
from bayesideal_rs.readers.aliases import find_alias
from bayesideal_rs.readers.files import as_paths
from bayesideal_rs.readers.formats import congress
from bayesideal_rs.readers.formats.known import recognise
from bayesideal_rs.readers.join import join
from bayesideal_rs.readers.long import long_record
from bayesideal_rs.readers.matrices import matrix_record
from bayesideal_rs.readers.sheets import frame_sheet
from bayesideal_rs.readers.tables import read_table
from bayesideal_rs.readers.wide import wide_record
from bayesideal_rs.votes.codes import Codebook, Codes
from bayesideal_rs.votes.labels import adopt_columns, as_pandas, side_frame
from bayesideal_rs.votes.record import Record


@dataclass(frozen=True)
class Sides:
    """The user's tables of members and of items, and the keys that join them to the votes."""

    members: Any = None
    items: Any = None
    member_key: Any = None
    item_key: Any = None
    encoding: str = "utf-8"

    def loaded(self) -> "Sides":
        """With frames in place of paths."""
        return replace(self, members=self._load(self.members), items=self._load(self.items))

    def _load(self, table: Any) -> Any:
        paths = as_paths(table)
        if paths is None:
            return None if table is False else table
        frames = [read_table(path, used=(), encoding=self.encoding) for path in paths]
        return pd.concat(frames, ignore_index=True)

    def attach(self, record: Record) -> Record:
        """The record with these tables joined, and the standard columns added."""
        sides = self.loaded()
        members = join(record.members, sides.members, self.member_key, "member")
        items = join(record.items, sides.items, self.item_key, "item")
        members = _add(members, name=aliases.MEMBER_NAME, party=aliases.PARTY, state=aliases.STATE)
        return replace(
            record, members=congress.annotate(members), items=_add(items, date=aliases.DATE)
        )


def _add(frame: pd.DataFrame, **standard: tuple[str, ...]) -> pd.DataFrame:
    """Copy columns such as `bioname` or `Fraktion` to their standard names."""
    frame = adopt_columns(frame, *standard)
    for name, spellings in standard.items():
        # The votes' own columns come first, and cover members whom a joined table lacks.
        found = [column for column in frame.columns if find_alias([column], spellings) is not None]
        if name not in frame and found:
            complete = [column for column in found if frame[column].notna().all()]
            frame[name] = frame[find_alias(complete or found, spellings)]
    return frame


def from_long(
    table: Any, sides: Sides, member: Any, item: Any, vote: Any, codes: Codes | None, owner: str
) -> Record:
    frame = as_pandas(table)
    if frame is None:
        raise ValueError(f"Expected a pandas or polars frame, but got a {type(table).__name__}.")
    if any(name is not None and name not in frame for name in frame.index.names):
        frame = frame.reset_index()
    known = recognise(frame.columns)
    if known is None or not known.agrees_with(member, item, vote):
        return sides.attach(long_record(frame, member, item, vote, codes, owner))
    frame = known.respell(frame).drop(columns=["prob", "vote_desc"], errors="ignore")
    codes = known.codes if codes is None else codes
    record = long_record(frame, known.member, known.item, known.vote, codes, owner)
    sides = sides.loaded()
    if sides.members is not None:
        members = known.respell(side_frame(sides.members, "member"))
        sides = replace(sides, members=known.select_members(members, record))
    return known.finish(sides.attach(record))


def from_wide(
    table: Any, sides: Sides, codes: Codes | None, members_in: str, **columns: Any
) -> Record:
    frame = as_pandas(table)
    if frame is not None:
        sheet = frame_sheet(frame, "the frame")
        return sides.attach(wide_record(sheet, Codebook(codes), members_in=members_in, **columns))
    if as_paths(table):
        raise ValueError(f"To read the file {table!r}, use read_votes.")
    if given := [name for name, value in columns.items() if value is not None]:
        raise ValueError(f"{given[0]}= names columns of a frame, but the votes are an array.")
    return sides.attach(matrix_record(table, codes, members_in))
