"""Recognising a publisher's layout by its columns."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import replace
from typing import NamedTuple

import pandas as pd

from bayesideal_rs.readers.formats import bundestag, legiscan, openstates, voteview
from bayesideal_rs.readers.guesses import roles
from bayesideal_rs.readers.guesses.names import fold
from bayesideal_rs.readers.long import long_record
from bayesideal_rs.readers.options import WIDE_OPTIONS, Options
from bayesideal_rs.readers.sides import attach
from bayesideal_rs.text import as_list, words
from bayesideal_rs.votes.notes import note
from bayesideal_rs.votes.record import Record


class Format(NamedTuple):
    """A long table, which `read` is given with its `columns` spelled as they are here."""

    name: str
    columns: tuple[str, ...]
    read: Callable[[pd.DataFrame, Options, str], Record]
    # A word in the file's name, and what replaces it to give the members' file and the items'.
    companions: tuple[str, str | None, str | None] = ("", None, None)
    unread: tuple[str, ...] = ()


FORMATS = (
    Format(
        "Voteview", voteview.COLUMNS, voteview.read, ("votes", "members", "rollcalls"), ("prob",)
    ),
    Format(
        "LegiScan",
        legiscan.COLUMNS,
        legiscan.read,
        ("votes", "people", "rollcalls"),
        ("vote_desc",),
    ),
    Format(
        "Open States", openstates.COLUMNS, openstates.read, ("vote_people", None, "votes"), ("id",)
    ),
    Format("the Bundestag", bundestag.COLUMNS, bundestag.read),
)
# Columns that mark the files which come with the votes, and the option that takes each.
_COMPANIONS = (
    ("members", words("icpsr bioname bioguideid")),
    ("members", words("peopleid lastname roleid")),
    ("items", words("rollnumber yeacount naycount")),
    ("items", words("rollcallid yea nay nv")),
    ("items", words("motiontext startdate organizationid")),
)


def recognise(columns: Iterable[Hashable], options: Options) -> Format | None:
    """The format that has these columns, unless the user named others to read."""
    present = set(map(fold, columns))
    named = {fold(c) for own in (options.member, options.item, options.vote) for c in as_list(own)}
    return next((f for f in FORMATS if named <= set(map(fold, f.columns)) <= present), None)


def refuse_companion(columns: Iterable[Hashable], owner: str) -> None:
    present = set(map(fold, columns))
    for option, signature in _COMPANIONS:
        if present >= set(signature):
            raise ValueError(
                f"{owner} describes {option} and holds no votes. Pass the votes file first, and "
                f"this one as {option}=."
            )


def read_long(frame: pd.DataFrame, options: Options, owner: str) -> Record:
    """The finished record of a long table, whether or not its layout is a publisher's."""
    options.refuse(WIDE_OPTIONS, "a long table")
    if any(name is not None and name not in frame for name in frame.index.names):
        frame = frame.reset_index()
    known = recognise(frame.columns, options)
    if known is None:
        if not roles.usual_columns(list(frame), options)["vote"] and roles.answer_columns(
            list(frame)
        ):
            frame = roles.answers(frame, owner)
        return attach(long_record(frame, options, owner), options)
    note(f"Read {owner} in the layout of {known.name}.")
    spelling = {fold(name): name for name in known.columns}
    frame = frame.rename(columns=lambda column: spelling.get(fold(column), column))
    frame = frame.drop(columns=list(known.unread), errors="ignore")
    return known.read(frame, replace(options, member=None, item=None, vote=None), owner)
