"""Poole's fixed-width .ord files, and the pscl `rollcall` objects that R makes of them."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from bayesideal_rs.readers.files import Source
from bayesideal_rs.readers.matrices import matrix_record
from bayesideal_rs.readers.rdata_files import r_frame
from bayesideal_rs.votes.codes import UNKNOWN, Codebook, Codes
from bayesideal_rs.votes.labels import has_labels, whole_numbers, with_id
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


def ord_record(sources: list[Source], codebook: Codebook) -> Record:
    """The votes of one or more files, each of one or more congresses."""
    lines = pd.concat([_ord_lines(source) for source in sources], ignore_index=True)
    member_of, _ = pd.factorize(lines["id"])
    members = lines.groupby(member_of).last().drop(columns=["votes", "place"])
    records = []
    n_items = 0
    for (congress, chamber), sitting in lines.groupby(["congress", "chamber"]):
        lengths = sitting["votes"].str.len()
        width = lengths.mode().max()
        if (lengths != width).any():
            odd = sitting[lengths != width].iloc[0]
            raise ValueError(
                f"{odd['place']} has {len(odd['votes'])} votes; the rest have {width}."
            )
        digits = np.frombuffer("".join(sitting["votes"]).encode(), dtype=np.uint8) - ord("0")
        status = codebook.decode(digits)
        if (status == UNKNOWN).any():
            at = int(np.argmin(status))
            place = f"at vote {at % width + 1} in {sitting['place'].iloc[at // width]}"
            raise codebook.refusal(digits[at], place, np.unique(digits))
        items = pd.DataFrame(
            {"congress": congress, "chamber": chamber, "rollnumber": np.arange(1, width + 1)}
        )
        own = dense_record(status.reshape(-1, width), members, items)
        rows = member_of[sitting.index][own.member_index]
        records.append((rows, own.item_index + n_items, own.status, items))
        n_items += width
    member_index, item_index, statuses, item_frames = zip(*records, strict=True)
    items = pd.concat(item_frames, ignore_index=True)
    return Record(
        np.concatenate(member_index),
        np.concatenate(item_index),
        np.concatenate(statuses),
        members,
        with_id(items, list(items.columns)),
        lists_absences=True,
    )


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


def pscl_record(rollcall: dict[str, Any], name: str, codes: Codes | None) -> Record:
    """The votes of a `rollcall`, by its own codes. Its tables follow its rows and columns."""
    matrix = r_frame(rollcall["votes"], name)
    if codes is None:
        codes = {
            str(meaning): np.ma.asarray(values).tolist()
            for meaning, values in rollcall["codes"].items()
            if values is not None
        }
    record = matrix_record(matrix.to_numpy(), codes, "rows")
    members = _described(matrix.index, rollcall.get("legis.data"), name)
    items = _described(matrix.columns, rollcall.get("vote.data"), name)
    if has_labels(matrix.index):
        members["name"] = matrix.index
    if "icpsrLegis" in members and members["icpsrLegis"].is_unique:
        members["id"] = members["icpsrLegis"]
    return replace(record, members=members, items=items)


def _described(labels: pd.Index, table: Any, name: str) -> pd.DataFrame:
    frame = pd.DataFrame(index=range(len(labels))) if table is None else r_frame(table, name)
    if len(frame) != len(labels):
        raise ValueError(
            f"The rollcall in {name} describes {len(frame):,} rows or columns of votes, "
            f"but has {len(labels):,}."
        )
    frame = frame.reset_index(drop=True)
    for column in frame.columns:
        frame[column] = whole_numbers(frame[column])
    if "id" in frame and frame["id"].is_unique:
        return frame
    return frame.assign(id=labels if labels.is_unique else range(len(labels)))
