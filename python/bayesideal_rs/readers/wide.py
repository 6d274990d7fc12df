"""Votes from a table with members along one side and items along the other."""

import re
import warnings
from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bayesideal_rs.readers import aliases
from bayesideal_rs.readers.aliases import find_alias, fold
from bayesideal_rs.readers.layout import LONG_ADVICE, Sheet, check_block, vote_columns
from bayesideal_rs.readers.long import group_rows
from bayesideal_rs.readers.matrices import check_side
from bayesideal_rs.text import as_list, key, keys, listing, need_column
from bayesideal_rs.votes.codes import Codebook
from bayesideal_rs.votes.dates import parse_dates
from bayesideal_rs.votes.labels import Kind, with_id
from bayesideal_rs.votes.record import Record, dense_record


def wide_record(
    sheet: Sheet,
    codebook: Codebook,
    *,
    members_in: str | None,
    member: Any = None,
    item: Any = None,
    votes: Any = None,
    labels: Any = None,
) -> Record:
    """The options are those of `read_votes`; `members_in=None` asks the labels."""
    status = codebook.decode(sheet.words)[sheet.cells]
    named = set(map(key, [*as_list(member), *as_list(item)]))
    set_aside = [at for at, name in enumerate(sheet.names) if named and key(name) in named]
    set_aside += sheet.positions(labels)
    if votes is None:
        block = vote_columns(sheet, status, set_aside)
    else:
        block = [at for at in sheet.positions(votes) if at not in set_aside]
    if len(block) == 1 and votes is None and members_in is None:
        raise ValueError(
            f"{sheet.owner} has just one column of votes, {sheet.names[block[0]]!r}, among "
            f"{listing(sheet.names)}. {LONG_ADVICE}"
        )
    check_block(sheet, status, block, codebook)

    rows = sheet.describe_rows(sorted(set(range(len(sheet.names))) - set(block)))
    columns = sheet.describe_columns(block)
    status = status[:, block]
    if (
        check_side(members_in or _side_of_members(rows, columns, member, item, sheet.owner))
        == "rows"
    ):
        members, member_of = _identify(rows, member, "member", sheet.owner, merge=True)
        items, item_of = _identify(columns, item, "item", sheet.owner, merge=False)
    else:
        members, member_of = _identify(columns, member, "member", sheet.owner, merge=True)
        items, item_of = _identify(rows, item, "item", sheet.owner, merge=True)
        status = status.T
    record = dense_record(status, members, items, codebook.lists_absences)
    return replace(
        record, member_index=member_of[record.member_index], item_index=item_of[record.item_index]
    )


def _side_of_members(
    rows: pd.DataFrame, columns: pd.DataFrame, member: Any, item: Any, owner: str
) -> str:
    """Members are in rows unless headings say otherwise. A table that looks turned is refused."""
    row_names, column_names = set(map(fold, rows.columns)), set(map(fold, columns.columns))
    if row_names & set(map(fold, as_list(member))):
        return "rows"
    if row_names & set(map(fold, as_list(item))):
        return "columns"
    if column_names & aliases.OF_MEMBERS and not row_names & aliases.OF_MEMBERS - {"name"}:
        return "columns"
    if row_names & aliases.OF_MEMBERS and not row_names & aliases.OF_ITEMS:
        return "rows"
    heads = columns.get("", pd.Series(dtype=object))
    sides = rows.iloc[:, 0] if len(rows.columns) else pd.Series(dtype=object)
    if row_names & aliases.OF_ITEMS or (_like_names(heads) and not _like_names(sides)):
        raise ValueError(
            f"It is not clear which way {owner} runs. Pass members_in='columns' if "
            f"{listing(heads, 3) or 'its columns'} are members, or members_in='rows' if they are "
            "roll calls."
        )
    return "rows"


def _like_names(labels: pd.Series) -> bool:
    """People's names have no digits, outside brackets; the labels of roll calls mostly do."""
    digits = [bool(re.search(r"\d", str(label).partition("(")[0])) for label in labels]
    return 2 * sum(digits) < len(digits)


def _identify(
    frame: pd.DataFrame, named: Any, kind: Kind, owner: str, merge: bool
) -> tuple[pd.DataFrame, NDArray[np.intp]]:
    """The frame with an `id` if anything labels it, and where each row went as repeats merged."""
    positions = np.arange(len(frame))
    columns = [need_column(frame, name, f"the {kind}s of {owner}") for name in as_list(named)]
    label = None if columns else _label_column(frame, kind)
    if not columns and label is None:
        return frame.drop(columns="", errors="ignore"), positions
    columns = columns or [label]
    if kind == "member" and find_alias(frame.columns, aliases.MEMBER_NAME) is None:
        text = [c for c in (*columns, *frame.columns) if _could_label(frame, c, text_only=True)]
        frame = frame.assign(name=frame[text[0]]) if text else frame
    folded = frame.apply(keys)
    if kind == "item" and folded.duplicated(columns).any():
        columns = [c for c in frame if fold(c) in aliases.SITTING and c not in columns] + columns
    if folded.duplicated(columns).any() and not named and (folded[label] != "").all():
        namesakes = len(folded.drop_duplicates()) > len(folded.drop_duplicates(columns))
        is_id = fold(label) in aliases.MEMBER_ID
        if not merge or (namesakes and not is_id):
            twice = frame[label][folded.duplicated(columns)].unique()
            warnings.warn(
                f"Several {kind}s of {owner} are called {listing(twice)}. They are kept apart, "
                "and repeats have #2, #3 and so on added to their ids.",
                stacklevel=2,
            )
            variant = pd.Series(positions) if not merge else folded.groupby(list(folded)).ngroup()
            nth = variant.groupby(folded[label]).transform(lambda v: pd.factorize(v)[0] + 1)
            ids = frame[label].astype(str)
            frame = frame.assign(**{"#": ids.where(nth == 1, ids + "#" + nth.astype(str))})
            columns = ["#"]
    numbered = frame.set_axis(positions + 1)
    group, _ = group_rows(numbered, columns, f"the {kind}s of {owner}")
    group = pd.factorize(group)[0]
    first = np.unique(group, return_index=True)[1]
    frame = with_id(frame.iloc[first].reset_index(drop=True), columns)
    return frame.drop(columns=["", "#"], errors="ignore"), group


def _label_column(frame: pd.DataFrame, kind: Kind) -> Hashable | None:
    """The column that best tells the rows apart."""
    ids, names = (
        (aliases.MEMBER_ID, aliases.MEMBER_NAME) if kind == "member" else (aliases.ITEM_ID, ())
    )
    complete = frame.columns[frame.notna().all()]
    # R and pandas write row numbers under an empty heading; any real label beats them.
    unheaded = "" in frame
    counting = unheaded and frame[""].dtype.kind in "iu" and frame[""].is_monotonic_increasing
    choices = [
        "" if unheaded and not counting and find_alias(complete, ids[-1:]) is None else None,
        find_alias(complete, ids),
        find_alias(frame.columns[frame.notna().any()], names),
        *(c for c in complete if c != "" and _could_label(frame, c, text_only=False)),
        "" if unheaded else None,
    ]
    if kind == "member" and (sure := find_alias(complete, ids[:2])) is not None:
        return sure
    return next((choice for choice in choices if choice is not None), None)


def _could_label(frame: pd.DataFrame, column: Hashable, text_only: bool) -> bool:
    values = frame[column]
    if fold(column) in aliases.DESCRIPTIVE - {"id"}:
        return False
    if values.dtype.kind != "O":
        return not text_only and values.dtype.kind in "iu" and values.is_unique
    return 4 * values.nunique() >= 3 * len(values) and parse_dates(values) is None
