"""Which columns of a long table hold the member, the item and the vote."""

from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bayesideal_rs.readers.guesses import names
from bayesideal_rs.readers.guesses.names import find_alias, fold
from bayesideal_rs.readers.options import LONG_OPTIONS, Options
from bayesideal_rs.text import as_list, key, listing, need_column
from bayesideal_rs.votes.codes import VOTE_WORDS
from bayesideal_rs.votes.notes import note
from bayesideal_rs.votes.record import NAY, YEA, Record, is_answer

_USUAL = {
    "member": (*names.MEMBER_ID[:-1], *names.MEMBER_NAME),
    "item": names.ITEM_ID[:-1],
    "vote": names.VOTE,
}


def usual_columns(columns: Sequence[Hashable], options: Options) -> dict[str, list[Hashable]]:
    """For each role, the columns that the user named, or else the one whose name says so."""
    return {
        role: as_list(getattr(options, role)) or as_list(find_alias(columns, _USUAL[role]))
        for role in LONG_OPTIONS
    }


def choose_columns(
    frame: pd.DataFrame, options: Options, owner: str
) -> tuple[list[Hashable], list[Hashable], Hashable]:
    chosen = usual_columns(list(frame.columns), options)
    if lacking := [f"{role}=" for role, columns in chosen.items() if not columns]:
        raise ValueError(
            f"Say which columns of {owner} to use with {listing(lacking, quote=False)}. "
            f"The columns are {listing(frame.columns, 20)}."
        )
    member, item, vote = ([need_column(frame, c, owner) for c in own] for own in chosen.values())
    if len({*member, *item, vote[0]}) < len(member) + len(item) + 1:
        raise ValueError(f"member=, item= and vote= must name different columns, not {chosen}.")
    if guessed := [f"{r}={own[0]!r}" for r, own in chosen.items() if not options.given(r)]:
        note(f"Read {owner} as a row for each vote, with {listing(guessed, quote=False)}.")
    return member, item, vote[0]


def answer_columns(columns: Sequence[Hashable]) -> list[Hashable]:
    """The columns of a table that has one for each answer, as in yes, no and absent."""
    found = [column for column in columns if key(column) in VOTE_WORDS]
    return found if {YEA, NAY} <= {VOTE_WORDS[key(column)] for column in found} else []


def answers(frame: pd.DataFrame, owner: str) -> pd.DataFrame:
    """The frame with one column `vote` in place of its `answer_columns`, which hold 1 and 0."""
    columns = answer_columns(list(frame.columns))
    marks = frame[columns].astype(object)
    ticked = (marks == 1).to_numpy()
    if (
        wrong := ~(ticked | ((marks == 0) | marks.isna()).to_numpy()).all(axis=1)
        | (ticked.sum(axis=1) > 1)
    ).any():
        raise ValueError(
            f"Row {frame.index[int(wrong.argmax())]} of {owner} must have a 1 in at most one of "
            f"{listing(columns)}, and 0 in the rest."
        )
    note(f"The votes of {owner} are read from the columns {listing(columns)} (vote=).")
    chosen = np.where(ticked.any(axis=1), ticked.argmax(axis=1), -1)
    return frame.drop(columns=columns).assign(
        vote=pd.Categorical.from_codes(chosen, pd.Index(columns))
    )


def restarts_items(
    column: Hashable,
    level: NDArray[np.integer],
    member: NDArray[np.integer],
    item: NDArray[np.integer],
    item_keys: list[Hashable],
    options: Options,
    owner: str,
) -> bool:
    """Whether roll calls are numbered afresh in each value of a column that varies within them."""
    if options.lists("labels", column):
        return False

    def count(*codes: NDArray[np.integer]) -> int:
        return len(pd.unique(np.ravel_multi_index(codes, [own.max() + 1 for own in codes])))

    level = level + 1
    # A member cannot vote twice on one roll call.
    if fold(column) in names.BODY or count(member, item, level) > count(member, item):
        note(f"The roll calls of {owner} are numbered afresh in each {column!r} (labels=).")
        return True
    if options.given("item") and count(member, level) > count(member):
        return False
    raise ValueError(
        f"Column {column!r} of {owner} varies within a roll call. If roll calls are numbered "
        f"afresh in each, pass item={[column, *item_keys]!r}; if not, pass labels=[{column!r}]."
    )


def check_counts(
    frame: pd.DataFrame,
    n_members: int,
    n_items: int,
    options: Options,
    owner: str,
) -> None:
    """Refuse a guessed column that numbers the rows, where it should recur."""
    for role, count, other in (("item", n_items, n_members), ("member", n_members, n_items)):
        if not options.given(role) and other > 1 and count > 0.9 * len(frame) and count > 2:
            taken = usual_columns(list(frame.columns), options)[role]
            better = find_alias((c for c in frame.columns if c not in taken), _USUAL[role])
            raise ValueError(
                f"Column {listing(taken)} of {owner} has {count:,} values in {len(frame):,} rows, "
                f"so it names single votes and not {role}s. Name the right column with "
                f"{role}={'' if better is None else repr(better)}."
            )


def check_namesakes(record: Record, id_columns: Sequence[Hashable], options: Options) -> None:
    """Refuse a member who is known only by name, and votes in two chambers."""
    ids = record.members["id"]
    by_name = all(fold(c) not in (*names.MEMBER_ID, *names.CHAMBER) for c in id_columns)
    column = find_alias(record.items.columns, names.CHAMBER)
    if not (id_columns and by_name and ids.dtype.kind == "O" and column is not None):
        return
    chamber, chambers = pd.factorize(record.items[column])
    if len(chambers) < 2 or options.lists("labels", column):
        return
    sat = np.zeros((len(ids), len(chambers) + 1), dtype=bool)
    spoken = is_answer(record.status)
    sat[record.member_index[spoken], chamber[record.item_index[spoken]]] = True
    twice = ids[sat[:, :-1].sum(axis=1) > 1]
    # Those who sit in a council and in its committees are no namesakes.
    if twice.empty or (fold(column) not in names.BODY and 2 * len(twice) > len(ids)):
        return
    finding = (
        f"{listing(twice)} votes in more than one chamber. If those are namesakes, pass "
        f"member={[*id_columns, column]!r}, or read each chamber by itself"
    )
    # A whole name, in a column that the user chose, is most often someone who moved.
    if not options.given("member") or not all(" " in str(name) for name in twice):
        raise ValueError(f"{finding}; if one person, pass labels=[{column!r}].")
    note(f"{finding}.", warn=True)
