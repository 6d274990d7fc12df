"""Votes from a table with one row for each member and item."""

import warnings
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bayesideal_rs.readers import aliases
from bayesideal_rs.readers.aliases import find_alias, fold
from bayesideal_rs.text import as_list, factorize, keys, listing, need_column
from bayesideal_rs.votes.codes import UNKNOWN, Codebook, Codes
from bayesideal_rs.votes.labels import joint_ids, whole_numbers, with_id
from bayesideal_rs.votes.record import Record

_MEMBER_KEYS = (*aliases.MEMBER_ID[:-1], *aliases.MEMBER_NAME)
_ITEM_KEYS = aliases.ITEM_ID[:-1]


def usual_columns(columns: Sequence[Hashable]) -> dict[str, Hashable | None]:
    """The columns whose names say that they hold the member, the item and the vote."""
    wanted = {"member": _MEMBER_KEYS, "item": _ITEM_KEYS, "vote": aliases.VOTE}
    return {role: find_alias(columns, names) for role, names in wanted.items()}


def long_record(
    frame: pd.DataFrame, member: Any, item: Any, vote: Any, codes: Codes | None, owner: str
) -> Record:
    """`member` and `item` each name a column or several. The frame's index names its rows."""
    if frame.empty:
        raise ValueError(f"There are no rows in {owner}.")
    given = {"member": member, "item": item, "vote": vote}
    usual = usual_columns(list(frame.columns))
    chosen = {role: usual[role] if name is None else name for role, name in given.items()}
    if lacking := [f"{role}=" for role, name in chosen.items() if name is None]:
        raise ValueError(
            f"Say which columns of {owner} to use with {listing(lacking, quote=False)}. "
            f"The columns are {listing(frame.columns, 20)}."
        )
    member_keys, item_keys, (vote, *_) = (
        [need_column(frame, name, owner) for name in as_list(names)] for names in chosen.values()
    )
    if len({*member_keys, *item_keys, vote}) < len(member_keys) + len(item_keys) + 1:
        raise ValueError(f"member=, item= and vote= must name different columns, not {chosen}.")

    codebook = Codebook(codes)
    status = codebook.decode(frame[vote])
    if (status == UNKNOWN).any():
        at = int(np.argmin(status))
        place = f"in row {frame.index[at]}, column {vote!r} of {owner}"
        raise codebook.refusal(frame[vote].iloc[at], place, frame[vote].unique())

    member_index, member_rows = group_rows(frame, member_keys, owner)
    item_index, item_rows = group_rows(frame, item_keys, owner)
    others = [c for c in frame.columns if c not in (*member_keys, *item_keys, vote)]
    sittings = [c for c in others if fold(c) in aliases.SITTING]
    if restarts := [c for c in sittings if not _constant(frame[c], item_index, item_rows)]:
        item_keys = [*restarts, *item_keys]
        item_index, item_rows = group_rows(frame, item_keys, owner)
    of_members, of_items = [], []
    for column in (c for c in others if c not in item_keys):
        by_item = _constant(frame[column], item_index, item_rows)
        if by_item and fold(column) in (*aliases.OF_ITEMS, *aliases.SITTING):
            of_items.append(column)
        elif _constant(frame[column], member_index, member_rows):
            of_members.append(column)
        elif fold(column) in aliases.OF_MEMBERS:
            of_members.append(column)
            _warn_of_change(frame, column, member_keys, member_index, member_rows)
        elif by_item:
            of_items.append(column)
    return Record(
        member_index,
        item_index,
        status,
        _describe(frame, member_rows, member_keys, of_members),
        _describe(frame, item_rows, item_keys, of_items),
        codebook.lists_absences,
    )


def group_rows(
    frame: pd.DataFrame, columns: Sequence[Hashable], owner: str
) -> tuple[NDArray[np.integer], NDArray[np.intp]]:
    """Each row's group, ordered as by `factorize`, and each group's last row."""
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
        level, n_levels = _levels(frame[column].iloc[rows] if in_runs else frame[column])
        if level.min() < 0:
            row = frame.index[int(rows[np.argmin(level)])]
            raise ValueError(f"Column {column!r} of {owner} is empty in row {row}.")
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


def _levels(values: pd.Series) -> tuple[NDArray[np.integer], int]:
    """A number for each value, however it is spelled, or -1 for a blank; and how many there are."""
    level, distinct = factorize(values)
    if values.dtype.kind != "O":
        return level, len(distinct)
    folded = keys(pd.Series(distinct))
    merged, levels = pd.factorize(folded.where(folded != ""))
    return np.append(merged, -1)[level], len(levels)


def _changes(
    values: pd.Series, group: NDArray[np.integer], last: NDArray[np.intp]
) -> NDArray[np.bool_]:
    level, _ = _levels(values)
    return np.asarray(level != level[last][group])


def _constant(values: pd.Series, group: NDArray[np.integer], last: NDArray[np.intp]) -> bool:
    return not _changes(values, group, last).any()


def _warn_of_change(
    frame: pd.DataFrame,
    column: Hashable,
    member_keys: list[Hashable],
    group: NDArray[np.integer],
    last: NDArray[np.intp],
) -> None:
    changed = last[np.unique(group[_changes(frame[column], group, last)])]
    warnings.warn(
        f"Column {column!r} changes from row to row for "
        f"{listing(joint_ids(frame.iloc[changed], member_keys))}; the last value is kept. To treat "
        f"each value as a separate member, pass member={[*member_keys, column]!r}.",
        stacklevel=2,
    )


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
