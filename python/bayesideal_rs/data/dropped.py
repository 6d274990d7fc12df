"""The table of the members and items that have been left out, and why."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bayesideal_rs.data.labels import Kind

_KINDS: tuple[Kind, Kind] = ("member", "item")


def table(rows: list[Any]) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=["kind", "id", "name", "reason"], dtype=object)


def departures(frame: pd.DataFrame, keep: NDArray[np.bool_], kind: Kind, reason: str) -> list[Any]:
    """A row of the table for each member or item that is not kept."""
    if keep.all():
        return []
    ids = frame["id"][~keep].tolist()
    names = frame["name"][~keep].tolist() if "name" in frame else ids
    return [[kind, id_, str(name), reason] for id_, name in zip(ids, names, strict=True)]


def to_parts(dropped: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Members' ids and items' ids may differ in type, so each kind gets its own frame."""
    own = {kind: dropped[dropped["kind"] == kind].infer_objects() for kind in _KINDS}
    return {f"dropped_{kind}s": rows.reset_index(names="order") for kind, rows in own.items()}


def from_parts(parts: Mapping[str, Any]) -> pd.DataFrame:
    rows = [row for kind in _KINDS for row in parts[f"dropped_{kind}s"].to_numpy().tolist()]
    return table([row[1:] for row in sorted(rows)])
