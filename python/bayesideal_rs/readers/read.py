"""`read_votes`: telling what kind of file it has been given."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from bayesideal_rs.checks import FilePath
from bayesideal_rs.readers import assemble
from bayesideal_rs.readers.aliases import fold
from bayesideal_rs.readers.files import Source, open_source
from bayesideal_rs.readers.formats import poole
from bayesideal_rs.readers.formats.bulk import read_clean_voteview
from bayesideal_rs.readers.formats.known import recognise
from bayesideal_rs.readers.long import usual_columns
from bayesideal_rs.readers.rdata_files import R_SUFFIXES, is_rollcall, r_frame, read_r_object
from bayesideal_rs.readers.sheets import frame_sheet, text_sheet
from bayesideal_rs.readers.tables import TextTable, load
from bayesideal_rs.readers.wide import wide_record
from bayesideal_rs.text import as_list, listing
from bayesideal_rs.votes.codes import Codebook, Codes
from bayesideal_rs.votes.labels import as_pandas
from bayesideal_rs.votes.record import Record
from bayesideal_rs.votes.rollcall import RollCall

Table = pd.DataFrame | TextTable

# Columns that mark the files which come with the votes, and the option that takes each.
_COMPANIONS = {
    "members": ({"icpsr", "bioname", "bioguideid"}, {"peopleid", "lastname", "roleid"}),
    "items": ({"rollnumber", "yeacount", "naycount"}, {"rollcallid", "yea", "nay", "nv"}),
}


def read_votes(
    path: FilePath | list[FilePath] | Any,
    members: Any = None,
    items: Any = None,
    *,
    codes: Codes | None = None,
    member: Any = None,
    item: Any = None,
    vote: Any = None,
    members_in: str | None = None,
    votes: Any = None,
    labels: Any = None,
    member_key: Any = None,
    item_key: Any = None,
    sheet: str | int | None = None,
    header: int | None = None,
    sep: str | None = None,
    decimal: str | None = None,
    encoding: str = "utf-8",
) -> RollCall:
    """Read roll-call votes.

    Voteview's and LegiScan's files, Poole's .ord, a pscl `rollcall` and a matrix of 1, 0 and
    blanks need no options. Any other long or wide table may be CSV, Excel, Stata, Parquet or R,
    compressed or not.

    Args:
        path: a file, a folder holding one file of votes, a frame, or a list of long or .ord files.
        members, items: files or frames that describe them, joined by id or name. Voteview's and
            LegiScan's are found beside the votes; False leaves them unread.
        codes: `{"yea": ..., "nay": ..., "missing": ..., "not_seated": ...}`, each a value or a
            list; or "voteview" or "legiscan". Any value not listed is refused.
        member, item: the column, or the columns, that identify a member and an item.
        vote: the column of votes in a long table.
        members_in: "rows" or "columns", in a wide table.
        votes: the columns of votes in a wide table, as a list or `slice("first", "last")`.
        labels: columns of a wide table that are not votes.
        member_key, item_key: the column of `members` or `items` to join by, or a dict from the
            votes' columns to theirs. False pairs the rows in order.
        sheet, header, sep, decimal, encoding: as in `read_table`.
    """
    sides = assemble.Sides(members, items, member_key, item_key, encoding)
    columns = {"member": member, "item": item, "vote": vote}
    wide = {"members_in": members_in, "votes": votes, "labels": labels}
    if (frame := as_pandas(path)) is not None:
        return RollCall.from_record(_read_tables([frame], [], sides, codes, columns, wide))
    paths = [_votes_file(one) for one in (path if isinstance(path, list | tuple) else [path])]
    if not paths:
        raise ValueError("The list of files to read is empty.")
    options = {"sheet": sheet, "header": header, "sep": sep, "decimal": decimal}
    sources = [open_source(one, encoding=encoding, **options) for one in paths]
    first = sources[0]
    if all(map(poole.is_ord, sources)):
        _refuse_unused(columns | wide | options, "Poole's .ord format")
        record = poole.ord_record(sources, Codebook("voteview" if codes is None else codes))
        return RollCall.from_record(sides.attach(record))
    tables: list[Table]
    if first.suffix in R_SUFFIXES and len(sources) == 1:
        value = read_r_object(first)
        if is_rollcall(value):
            _refuse_unused(columns | wide, "a pscl rollcall")
            return RollCall.from_record(sides.attach(poole.pscl_record(value, first.name, codes)))
        tables = [r_frame(value, first.name)]
    else:
        tables = [_load_votes(source) for source in sources]
    return RollCall.from_record(_read_tables(tables, paths, sides, codes, columns, wide))


def _load_votes(source: Source) -> Table:
    frame = read_clean_voteview(source)
    return load(source) if frame is None else frame


def _read_tables(
    tables: list[Table],
    paths: list[Path],
    sides: assemble.Sides,
    codes: Codes | None,
    columns: dict[str, Any],
    wide: dict[str, Any],
) -> Record:
    owner = listing([path.name for path in paths], 3, quote=False) or "the frame"
    names = _names(tables[0])
    known = recognise(names)
    for option, signatures in _COMPANIONS.items():
        marked = any(signature <= set(map(fold, names)) for signature in signatures)
        if marked and not known and not any([codes, *columns.values(), *wide.values()]):
            raise ValueError(
                f"{owner} describes {option} and holds no votes. Pass the votes file first, and "
                f"this one as {option}=."
            )
    chosen = {role: columns[role] or usual for role, usual in usual_columns(names).items()}
    asked_wide = any(value is not None for value in wide.values())
    if columns["vote"] is not None or (all(chosen.values()) and not asked_wide):
        _refuse_unused(wide, "a long table")
        if known:
            sides = _with_companions(sides, paths, known.companions)
        keys = [*as_list(chosen["member"]), *as_list(chosen["item"])]
        frame = _stack(tables, paths, keys, skip=("prob",) if known else ())
        return assemble.from_long(frame, sides, codes=codes, owner=owner, **columns)
    if len(tables) > 1:
        raise ValueError(
            "Only long tables and .ord files can be read together. If these are long, name their "
            "columns with member=, item= and vote=."
        )
    table, codebook = tables[0], Codebook(codes)
    sheet = (
        text_sheet(table, codebook) if isinstance(table, TextTable) else frame_sheet(table, owner)
    )
    record = wide_record(sheet, codebook, member=columns["member"], item=columns["item"], **wide)
    return sides.attach(record)


def _names(table: Table) -> list[Any]:
    return table.names if isinstance(table, TextTable) else list(table.columns)


def _stack(
    tables: list[Table], paths: list[Path], keys: list[Any], skip: tuple[str, ...]
) -> pd.DataFrame:
    """Long tables as one frame, whose index says where each row came from."""
    frames = [
        table.frame(
            [at for at, name in enumerate(table.names) if name not in skip], keys, checked=keys
        )
        if isinstance(table, TextTable)
        else table
        for table in tables
    ]
    if len(frames) == 1:
        return frames[0]
    spelling = {fold(name): name for name in frames[0].columns}
    frames = [frame.rename(columns=lambda c: spelling.get(fold(c), c)) for frame in frames]
    for frame, path in zip(frames, paths, strict=True):
        if lacking := [c for c in frames[0].columns if c not in frame and c not in skip]:
            raise ValueError(f"{path.name} lacks {listing(lacking)}, which {paths[0].name} has.")
    return pd.concat(frames, keys=[path.name for path in paths])


def _votes_file(path: Any) -> Path:
    """The path itself, or a folder's one file of votes."""
    if not isinstance(path, str | os.PathLike):
        raise ValueError(
            f"read_votes takes a path or a frame, not a {type(path).__name__}. "
            "For a matrix, use RollCall(Y)."
        )
    if "://" in str(path):
        raise ValueError(f"read_votes reads files on this computer. Download {path} first.")
    file = Path(path).expanduser()
    if not file.is_dir():
        return file
    found = sorted(file.glob("*votes*.*"))
    if len(found) != 1:
        names = listing(one.name for one in found or sorted(file.iterdir()))
        raise ValueError(f"{file} is a folder. Name the file of votes in it: {names}.")
    return found[0]


def _with_companions(
    sides: assemble.Sides, paths: list[Path], words: tuple[str, str]
) -> assemble.Sides:
    """Add the members and items files that were downloaded beside the votes."""
    tables = []
    for given, word in zip((sides.members, sides.items), words, strict=True):
        beside = [p.with_name(p.name.replace("votes", word)) for p in paths if "votes" in p.name]
        found = [path for path in beside if path.is_file()]
        tables.append(found if found and given is None else given)
    return replace(sides, members=tables[0], items=tables[1])


def _refuse_unused(options: dict[str, Any], kind: str) -> None:
    if given := [f"{name}=" for name, value in options.items() if value is not None]:
        raise ValueError(f"{listing(given, quote=False)} has no use with {kind}.")
