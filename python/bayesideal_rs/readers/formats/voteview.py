"""Voteview's files of votes, with their members and rollcalls files."""

from dataclasses import replace

import pandas as pd
import pyarrow as pa
from pyarrow import csv

from bayesideal_rs.readers.files import Source
from bayesideal_rs.readers.formats import congress
from bayesideal_rs.readers.long import long_record
from bayesideal_rs.readers.options import Options
from bayesideal_rs.readers.pool import sightings_by_sitting
from bayesideal_rs.readers.sides import side_table, with_sides, with_standard_columns
from bayesideal_rs.text import keys, listing
from bayesideal_rs.votes.labels import adopt_columns, side_frame
from bayesideal_rs.votes.notes import note
from bayesideal_rs.votes.record import Record

COLUMNS = ("congress", "chamber", "rollnumber", "icpsr", "cast_code")
# Ids and codes are sometimes written 14226.0; single precision holds them exactly.
_TYPES = {"congress": "int16", "rollnumber": "int32", "icpsr": "float32", "cast_code": "float32"}
_HEADER = ",".join(COLUMNS).encode()
_CHAMBERS = {"House", "Senate"}


def read(frame: pd.DataFrame, options: Options, owner: str) -> Record:
    codes = options.codes or "voteview"
    options = replace(options, member="icpsr", item=COLUMNS[:3], vote="cast_code", codes=codes)
    record = replace(long_record(frame, options, owner), lists_absences=True)
    table = side_table(options.members, options)
    if table is None:
        note("Without a members file (members=), seats are as the votes list them.")
    else:
        table = adopt_columns(side_frame(table, "member"), *COLUMNS, "party_code", "state_abbrev")
    if table is not None and {"congress", "chamber", "icpsr"} <= set(table.columns):
        record = _with_terms(record, table, options)
    else:
        record = with_sides(record, replace(options, members=table))
    record = with_standard_columns(record)
    # The id shows a president even where there is no members file to say so.
    members = record.members
    role = members.get("role", pd.Series("member", index=members.index))
    role = role.mask(members["icpsr"].isin(congress.PRESIDENTS), "president")
    return replace(record, members=members.assign(role=role))


def _with_terms(record: Record, table: pd.DataFrame, options: Options) -> Record:
    """Join a members file, which has a row for each congress and chamber served."""
    items = record.items
    in_chamber = keys(table["chamber"]).isin([*keys(items["chamber"]), "president"])
    voted = table["congress"].isin(items["congress"]) & in_chamber
    if not voted.any():
        raise ValueError(
            f"members= covers congress {listing(table['congress'].unique())} "
            f"({listing(table['chamber'].unique())}), but the votes are from congress "
            f"{listing(items['congress'].unique())} ({listing(items['chamber'].unique())})."
        )
    terms = table[voted].sort_values("congress", kind="stable", ignore_index=True)
    sitting = terms.groupby(["congress", "chamber"], sort=False, observed=True).ngroup()
    latest = terms[sitting == sitting.groupby(terms["icpsr"]).transform("last")]
    member = pd.Index(record.members["icpsr"]).get_indexer(pd.Index(terms["icpsr"]))
    first, last = congress.item_range(terms, items)
    record = with_sides(record, replace(options, members=latest))
    served = (member >= 0) & (first >= 0)
    terms, member, first, last = terms[served], member[served], first[served], last[served]
    sightings = sightings_by_sitting(terms.drop(columns="icpsr"), member, first, last)
    return congress.within_seats(replace(record, sightings=sightings), terms, member)


def read_as_published(source: Source) -> pd.DataFrame | None:
    """A short cut for files of tens of millions of rows; None if anything at all is unusual."""
    own = source.options.given("header", "sep", "skip_rows", "missing", "verbatim")
    if not source.content.startswith(_HEADER) or own or b'"' in source.content:
        return None
    types = {**_TYPES, "chamber": pa.dictionary(pa.int32(), pa.string())}
    try:
        table = csv.read_csv(
            pa.py_buffer(source.content),
            parse_options=csv.ParseOptions(ignore_empty_lines=False),
            convert_options=csv.ConvertOptions(
                column_types=types, include_columns=list(COLUMNS), null_values=[]
            ),
        )
    except pa.ArrowException:
        return None
    frame: pd.DataFrame = table.to_pandas(split_blocks=True)
    if not frame["icpsr"].max() < 2**24 or not set(frame["chamber"].cat.categories) <= _CHAMBERS:
        return None
    return frame.set_axis(range(2, len(frame) + 2))
