"""The Public Whip's vote matrix: a row for each division, and a column for each MP."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import replace

import pandas as pd

from bayesideal_rs.readers.options import Options
from bayesideal_rs.readers.tables import TextTable
from bayesideal_rs.readers.wide import wide_record
from bayesideal_rs.votes.labels import with_id
from bayesideal_rs.votes.notes import note
from bayesideal_rs.votes.record import Record

_MP = re.compile(r"mpid\d+")
# 1 and 5 are the tellers, and 3 is a vote in both lobbies. -9 is also written for anyone who held
# no seat, so it says no more than a blank.
_CODES = {"yea": [1, 2], "nay": [4, 5], "missing": 3, "not_seated": -9}


def is_matrix(columns: Sequence[Hashable]) -> bool:
    return "voteno" in columns and any(_MP.fullmatch(str(column)) for column in columns)


def read(
    table: pd.DataFrame | TextTable, columns: Sequence[Hashable], options: Options, owner: str
) -> Record:
    note(f"Read {owner} in the layout of the Public Whip.")
    own = replace(
        options,
        members_in="columns",
        votes=options.votes or [column for column in columns if _MP.fullmatch(str(column))],
        item=options.item or ["date", "voteno"],
        codes=options.codes or _CODES,
    )
    record = wide_record(table, own, owner)
    numbers = [int(label.removeprefix("mpid")) for label in record.members["id"]]
    members = with_id(pd.DataFrame({"mpid": numbers}), ["mpid"])
    return replace(record, members=members, lists_absences=False)
