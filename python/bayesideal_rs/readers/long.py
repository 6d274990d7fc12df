"""Votes from a table with one row for each member and item."""

from collections.abc import Collection, Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bayesideal_rs.readers.guesses import names, roles
from bayesideal_rs.readers.guesses.names import fold
from bayesideal_rs.readers.options import Options
from bayesideal_rs.text import factorize, keys, listing
from bayesideal_rs.votes.codes import Codebook
from bayesideal_rs.votes.history import ITEM, MEMBER
from bayesideal_rs.votes.labels import whole_numbers, with_id
from bayesideal_rs.votes.notes import note
from bayesideal_rs.votes.record import Record


def long_record(frame: pd.DataFrame, options: Options, owner: str) -> Record:
    """`options.member` and `.item` each name a column or several. The index names the rows."""
    if frame.empty:
        raise ValueError(f"There are no rows in {owner}.")
    member_keys, item_keys, vote = roles.choose_columns(frame, options, owner)
    codebook = Codebook(options.codes)
    status = codebook.read(
        frame[vote], lambda at: f"in row {frame.index[at]}, column {vote!r} of {owner}"
    )
    exact = [column for column in frame.columns if options.lists("verbatim", column)]
    member, member_rows = group_rows(frame, member_keys, owner, exact)
    item, item_rows = group_rows(frame, item_keys, owner, exact)
    others = [c for c in frame.columns if c not in (*member_keys, *item_keys, vote)]
    restarts = [
        column
        for column in others
        if fold(column) in names.SITTING
        and _changes(level := _levels(frame[column])[0], item, item_rows).any()
        and roles.restarts_items(column, level, member, item, item_keys, options, owner)
    ]
    if restarts:
        item_keys = [*restarts, *item_keys]
        item, item_rows = group_rows(frame, item_keys, owner, exact)
    roles.check_counts(frame, len(member_rows), len(item_rows), options, owner)

    of_members, of_items, changing, left_out = [], [], [], []
    switched = np.zeros(len(member_rows), dtype=bool)
    for column in (c for c in others if c not in item_keys):
        level = _levels(frame[column])[0]
        by_item = not _changes(level, item, item_rows).any()
        changed = np.unique(member[_changes(level, member, member_rows)])
        described = np.count_nonzero(np.bincount(member[level >= 0]))
        if by_item and (changed.size or fold(column) in (*names.OF_ITEMS, *names.SITTING)):
            of_items.append(column)
        elif fold(column) in names.OF_MEMBERS or 2 * len(changed) <= described:
            of_members.append(column)
            if changed.size:
                changing.append(column)
                switched[changed] = True
                who = frame[member_keys[0]].iloc[member_rows[changed]]
                note(
                    f"Column {column!r} changes for {listing(who)}; `members` has the latest "
                    "value. To treat each value as a separate member, pass "
                    f"member={[*member_keys, column]!r}.",
                    warn=True,
                )
        else:
            left_out.append(column)
    if left_out:
        note(f"Left out {listing(left_out)} of {owner}, which describes neither members nor items.")
    sightings = None
    if changing:
        rows = np.flatnonzero(switched[member])
        sightings = frame[changing].iloc[rows].reset_index(drop=True)
        # A gap in one row is no change.
        sightings = sightings.groupby(member[rows]).ffill().groupby(member[rows]).bfill()
        sightings = sightings.assign(**{MEMBER: member[rows], ITEM: item[rows]})
    members = _describe(frame, member_rows, member_keys, of_members)
    for column in changing:
        latest = frame[column].groupby(member).last()
        members[column] = latest.reset_index(drop=True)
    items = _describe(frame, item_rows, item_keys, of_items)
    return Record(
        member, item, status, members, items, codebook.lists_absences, sightings, codebook.scale
    )


def group_rows(
    frame: pd.DataFrame, columns: Sequence[Hashable], owner: str, exact: Collection[Hashable] = ()
) -> tuple[NDArray[np.integer], NDArray[np.intp]]:
    """Each row's group, ordered as by `factorize`, and each group's last row.

    Spellings that differ in case or spacing are one label, except in the `exact` columns.
    """
    # Files list a whole roll call at a time, so one row can stand for each run of equal ones.
    ends_run = np.zeros(len(frame), dtype=bool)
    ends_run[-1] = True
    for column in columns:
        values = _comparable(frame[column])
        ends_run[:-1] |= values[1:] != values[:-1]
    in_runs = 4 * np.count_nonzero(ends_run) < len(frame)
    rows = np.flatnonzero(ends_run) if in_runs else np.arange(len(frame), dtype=np.int32)
    group: NDArray[np.integer] = rows
    count = 1
    for column in columns:
        own = frame[column].iloc[rows] if in_runs else frame[column]
        level, n_levels, merged = _levels(own, column in exact)
        if merged:
            note(f"Column {column!r} of {owner}: {listing(merged)} is respelled (verbatim=).")
        if level.min() < 0:
            row = frame.index[int(rows[np.argmin(level)])]
            raise ValueError(
                f"Column {column!r} of {owner} is empty in row {row}. Fill it in, name another "
                "column with member= or item=, or leave the row out with skip_rows=."
            )
        if count == 1:
            group, count = level, n_levels
        elif n_levels > 1:
            group, used = factorize(group.astype(np.int64) * n_levels + level)
            count = len(used)
    last = np.zeros(count, dtype=rows.dtype)
    np.maximum.at(last, group, rows)
    if in_runs:
        group = np.repeat(group.astype(np.int32), np.diff(rows, prepend=-1))
    return group, last.astype(np.intp)


def _comparable(values: pd.Series) -> NDArray[Any]:
    if isinstance(values.dtype, pd.CategoricalDtype):
        return np.asarray(values.cat.codes)
    is_number = isinstance(values.dtype, np.dtype) and values.dtype.kind != "O"
    return np.asarray(values if is_number else pd.factorize(values)[0])


def _levels(values: pd.Series, exact: bool = False) -> tuple[NDArray[np.integer], int, list[Any]]:
    """A number for each value, or -1 for a blank; how many there are; and the spellings merged."""
    level, distinct = factorize(values)
    if values.dtype.kind != "O" or exact:
        return level, len(distinct), []
    folded = keys(pd.Series(distinct))
    merged, levels = pd.factorize(folded.where(folded != ""))
    return np.append(merged, -1)[level], len(levels), list(distinct[folded.duplicated()])


def _changes(
    level: NDArray[np.integer], group: NDArray[np.integer], last: NDArray[np.intp]
) -> NDArray[np.bool_]:
    return np.asarray(level != level[last][group])


def _describe(
    frame: pd.DataFrame,
    rows: NDArray[np.intp],
    key_columns: list[Hashable],
    others: Sequence[Hashable],
) -> pd.DataFrame:
    described = frame.iloc[rows][[*key_columns, *others]].reset_index(drop=True)
    for column in key_columns:
        values = pd.Series(described[column].tolist())
        described[column] = whole_numbers(
            values.map(lambda v: v.strip() if isinstance(v, str) else v)
        )
    return with_id(described, key_columns)
