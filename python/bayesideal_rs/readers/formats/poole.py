"""Poole's fixed-width .ord files."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bayesideal_rs.readers.files import Source
from bayesideal_rs.readers.formats.congress import item_range, within_seats
from bayesideal_rs.readers.options import Options
from bayesideal_rs.readers.pool import sightings_by_sitting
from bayesideal_rs.readers.sides import attach
from bayesideal_rs.votes.codes import Codebook
from bayesideal_rs.votes.labels import with_id
from bayesideal_rs.votes.record import Record, dense_record

# Columns 1-36 describe the member, and each later one is a vote.
_ORD_LINE = re.compile(
    r"(?P<congress>[ \d]{2}\d)(?P<id>[ \d]{4}\d)(?P<state_icpsr>[ \d]\d)(?P<district_code>[ \d]{2})"
    r"(?P<state_name>.{7})(?P<party_code>.[ \d]{2}\d).{2}(?P<name>.{11})(?P<votes>[0-9]+)"
)


def is_ord(source: Source) -> bool:
    first = source.content[:100_000].lstrip(b"\r\n").partition(b"\n")[0].decode("latin-1")
    return source.suffix == ".ord" or (
        source.suffix == ".txt" and bool(_ORD_LINE.fullmatch(first.rstrip()))
    )


def read(sources: list[Source], codebook: Codebook, options: Options) -> Record:
    """The votes of one or more files, each of one or more congresses."""
    lines = pd.concat([_ord_lines(source) for source in sources], ignore_index=True)
    member_of, _ = pd.factorize(lines["id"])
    terms = lines.drop(columns=["votes", "place"])
    members = terms.groupby(member_of).last()
    records = []
    n_items = 0
    for (congress, chamber), sitting in lines.groupby(["congress", "chamber"]):
        status = _statuses(sitting, codebook)
        width = status.shape[1]
        items = pd.DataFrame(
            {"congress": congress, "chamber": chamber, "rollnumber": np.arange(1, width + 1)}
        )
        own = dense_record(status, members, items)
        rows = member_of[sitting.index][own.member_index]
        records.append((rows, own.item_index + n_items, own.status, items))
        n_items += width
    member_index, item_index, statuses, item_frames = zip(*records, strict=True)
    items = pd.concat(item_frames, ignore_index=True)
    record = Record(
        np.concatenate(member_index),
        np.concatenate(item_index),
        np.concatenate(statuses),
        members,
        with_id(items, list(items.columns)),
        lists_absences=True,
        scale=codebook.scale,
    )
    sightings = sightings_by_sitting(terms.drop(columns="id"), member_of, *item_range(terms, items))
    return attach(within_seats(replace(record, sightings=sightings), terms, member_of), options)


def _statuses(sitting: pd.DataFrame, codebook: Codebook) -> NDArray[np.int8]:
    """Members × items, from the lines of one congress and chamber."""
    lengths = sitting["votes"].str.len()
    width = lengths.mode().max()
    if (lengths != width).any():
        odd = sitting[lengths != width].iloc[0]
        raise ValueError(f"{odd['place']} has {len(odd['votes'])} votes; the rest have {width}.")
    digits = np.frombuffer("".join(sitting["votes"]).encode(), dtype=np.uint8) - ord("0")
    places = sitting["place"].tolist()
    status = codebook.read(digits, lambda at: f"at vote {at % width + 1} in {places[at // width]}")
    return status.reshape(-1, width)


def _ord_lines(source: Source) -> pd.DataFrame:
    rows = []
    for number, line in enumerate(source.text().splitlines(), start=1):
        # Files from DOS end in Ctrl-Z.
        if line := line.rstrip(" \t\x1a"):
            place = f"Line {number} of {source.name}"
            match = _ORD_LINE.fullmatch(line)
            if match is None:
                raise ValueError(
                    f"{place} is not in Poole's layout (congress in columns 1-3, id in 4-8, state "
                    "in 9-10, party in 21-23, name in 26-36, then one digit a vote): "
                    f"{line[:50]!r}."
                )
            rows.append(
                {k: " ".join(v.split()) for k, v in match.groupdict().items()} | {"place": place}
            )
    if not rows:
        raise ValueError(f"{source.name} is empty.")
    lines = pd.DataFrame(rows)
    # An eight-letter state name runs into the place of a party code's fourth digit.
    lines["party_code"] = lines["party_code"].str.extract(r"(\d+)$")[0]
    for column in ("congress", "id", "state_icpsr", "district_code", "party_code"):
        lines[column] = pd.to_numeric(lines[column])
    # The files do not name their chamber, but senators have no districts.
    has_districts = (lines["district_code"] > 0).groupby(lines["congress"]).transform("mean") > 0.5
    return lines.assign(chamber=np.where(has_districts, "House", "Senate"))
