"""Finishing a record: the tables of members and items, and the columns with standard names."""

import os
from dataclasses import replace
from typing import Any

import pandas as pd

from bayesideal_rs.checks import FilePath
from bayesideal_rs.readers.formats import congress
from bayesideal_rs.readers.guesses import names
from bayesideal_rs.readers.guesses.names import find_alias, name_parts
from bayesideal_rs.readers.guesses.roles import check_namesakes
from bayesideal_rs.readers.join import join
from bayesideal_rs.readers.options import Options
from bayesideal_rs.readers.tables import read_table
from bayesideal_rs.votes.dates import parse_dates
from bayesideal_rs.votes.history import ITEM, MEMBER
from bayesideal_rs.votes.labels import adopt_columns, as_pandas, has_labels
from bayesideal_rs.votes.notes import note
from bayesideal_rs.votes.record import Record


def as_paths(paths: Any) -> list[FilePath] | None:
    """One path or several as a list, and None for anything else."""
    if isinstance(paths, str | os.PathLike):
        return [paths]
    if isinstance(paths, list | tuple) and paths and all(map(_names_a_file, paths)):
        return list(paths)
    return None


def _names_a_file(value: object) -> bool:
    return isinstance(value, os.PathLike) or (isinstance(value, str) and os.path.isfile(value))


def side_table(given: Any, options: Options) -> Any:
    """`members=` or `items=`, with a frame in place of paths."""
    paths = as_paths(given)
    if paths is None:
        return None if given is False else given
    shared = {name: getattr(options, name) for name in ("encoding", "missing", "verbatim")}
    frames = []
    for path in paths:
        frame = read_table(path, **shared)
        frame.attrs = {}
        if has_labels(frame.index) and frame.index.name is None and frame.index.dtype.kind in "iu":
            frame = frame.reset_index(names="row_name")
        frames.append(frame)
    return pd.concat(frames, ignore_index=not any(has_labels(one.index) for one in frames))


def attach(record: Record, options: Options) -> Record:
    """The record with the user's tables joined, and the standard columns added."""
    id_columns = record.members.attrs.get("id_columns", [])
    record = with_standard_columns(with_sides(record, options))
    check_namesakes(record, id_columns, options)
    return record


def with_sides(record: Record, options: Options) -> Record:
    extra, sightings = side_table(options.members, options), record.sightings
    members = join(record.members, extra, options.member_key, "member")
    items = join(record.items, side_table(options.items, options), options.item_key, "item")
    if sightings is not None and (frame := as_pandas(extra)) is not None:
        sightings = sightings.drop(columns=frame.columns, errors="ignore")
    return replace(record, members=members, items=items, sightings=sightings)


def with_standard_columns(record: Record) -> Record:
    members, sightings = record.members, record.sightings
    if sightings is not None:
        # Earlier values get their standard names by passing through the same steps.
        past = members.iloc[sightings[MEMBER]].reset_index(drop=True)
        past = sightings.join(past.drop(columns=sightings.columns, errors="ignore"))
        both = pd.concat([members, past.drop(columns=[MEMBER, ITEM])], ignore_index=True)
        past = _describe_members(both).iloc[len(members) :].reset_index(drop=True)
        sightings = past.rename(columns=str).join(sightings[[MEMBER, ITEM]])
    items = _describe_items(record.items)
    return replace(record, members=_describe_members(members), items=items, sightings=sightings)


def _describe_members(members: pd.DataFrame) -> pd.DataFrame:
    members = _add(members, "member", name=names.MEMBER_NAME, party=names.PARTY, state=names.STATE)
    first, last = (find_alias(members.columns, own) for own in (names.FIRST_NAME, names.LAST_NAME))
    if "name" not in members and last is not None:
        parts = members[[column for column in (first, last) if column is not None]].astype(object)
        whole = [" ".join(map(str, row[pd.notna(row)])) or None for row in parts.to_numpy()]
        members = members.assign(name=pd.Series(whole, members.index))
    return congress.annotate(members)


def _describe_items(items: pd.DataFrame) -> pd.DataFrame:
    dated = [
        c for c in items.columns if "date" in name_parts(c) and names.fold(c) not in names.DATE
    ]
    dated = [c for c in dated if items[c].notna().any() and parse_dates(items[c]) is not None]
    only = (names.fold(dated[0]),) if len(dated) == 1 else ()
    return _add(items, "item", date=names.DATE + only)


def _add(frame: pd.DataFrame, kind: str, **standard: tuple[str, ...]) -> pd.DataFrame:
    """Copy columns such as `bioname` or `Fraktion` to their standard names."""
    frame = adopt_columns(frame, *standard)
    for name, spellings in standard.items():
        found = [column for column in frame.columns if names.fold(column) in spellings]
        # A column of numbers called `justice` is a poorer name than one of text.
        found = [c for c in found if name != "name" or frame[c].dtype.kind == "O"] or found
        if name not in frame and found:
            # The votes' own columns come first, and cover members whom a joined table lacks.
            complete = [column for column in found if frame[column].notna().all()]
            source = find_alias(complete or found, spellings)
            frame[name] = frame[source]
            if len(found) > 1:
                note(f"The {kind}s' {name} is taken from {source!r}; a column {name!r} would win.")
    return frame
