"""The `rollcall` objects of R's pscl, as pscl, wnominate and Rvoteview build them."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from bayesideal_rs.readers.formats.r_data import r_frame
from bayesideal_rs.readers.guesses.names import MEMBER_NAME, find_alias
from bayesideal_rs.readers.matrices import matrix_record
from bayesideal_rs.votes.codes import Codes
from bayesideal_rs.votes.labels import has_labels, whole_numbers
from bayesideal_rs.votes.record import Record


def is_rollcall(value: Any) -> bool:
    return isinstance(value, dict) and {"votes", "codes"} <= set(value)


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
    # pscl makes up "Legislator 1" where it is given no names, and Rvoteview uses ids.
    made_up = matrix.index.astype(str).str.fullmatch(r"(Legislator |MP|MH|MS)?\d+").all()
    if has_labels(matrix.index) and not (made_up and find_alias(members.columns, MEMBER_NAME)):
        members["name"] = matrix.index
    icpsr = find_alias(members.columns, ("icpsrlegis", "icpsr"))
    if icpsr is not None and members[icpsr].is_unique and members[icpsr].notna().all():
        members["id"] = members[icpsr]
    return replace(record, members=members, items=items)


def _described(labels: pd.Index, table: Any, name: str) -> pd.DataFrame:
    frame = pd.DataFrame(index=range(len(labels))) if table is None else r_frame(table, name)
    if len(frame) != len(labels):
        raise ValueError(
            f"The rollcall in {name} describes {len(frame):,} rows or columns of votes, "
            f"but has {len(labels):,}."
        )
    # pscl copies the labels of the votes onto its tables, so they show a table sorted since.
    order = frame.index.astype(str).unique().get_indexer(labels.astype(str))
    if has_labels(frame.index) and sorted(order) == list(range(len(frame))):
        frame = frame.iloc[order]
    frame = frame.reset_index(drop=True).rename(columns=str)
    for column, values in frame.items():
        # A matrix of text, and Rvoteview, hold codes such as party 200 as text.
        if (
            values.dtype.kind == "O"
            and values.dropna().astype(str).str.fullmatch(r" *\d{1,15}").all()
        ):
            values = pd.to_numeric(values.astype(object))
        frame[column] = whole_numbers(values)
    if "id" in frame and frame["id"].is_unique:
        return frame
    return frame.assign(id=labels if labels.is_unique else range(len(labels)))
