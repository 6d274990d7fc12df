"""The table of the members and items that have been left out, and why."""

from collections.abc import Mapping, Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bayesideal_rs.votes.labels import Kind

_KINDS: tuple[Kind, Kind] = ("member", "item")


class Step(NamedTuple):
    """A mask of the members or the items to keep, and why the others go."""

    kind: Kind
    keep: NDArray[np.bool_]
    reason: str


def table(rows: list[Any]) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=["kind", "id", "name", "reason"], dtype=object)


def kept(steps: Sequence[Step], kind: Kind, frame: pd.DataFrame) -> NDArray[np.bool_]:
    """The rows of the members' or the items' frame that every step keeps."""
    masks = [step.keep for step in steps if step.kind == kind]
    return reduce(np.logical_and, masks, np.ones(len(frame), dtype=bool))


def extended(
    dropped: pd.DataFrame, steps: Sequence[Step], members: pd.DataFrame, items: pd.DataFrame
) -> pd.DataFrame:
    """The table with a row added for each member or item that a step is the first to drop."""
    rows = dropped.to_numpy().tolist()
    for at, (kind, keep, reason) in enumerate(steps):
        frame = members if kind == "member" else items
        if (gone := kept(steps[:at], kind, frame) & ~keep).any():
            ids = frame["id"][gone].tolist()
            names = frame["name"][gone].tolist() if "name" in frame else ids
            rows += [[kind, id_, str(name), reason] for id_, name in zip(ids, names, strict=True)]
    return table(rows)


def to_parts(dropped: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Members' ids and items' ids may differ in type, so each kind gets its own frame."""
    own = {kind: dropped[dropped["kind"] == kind].infer_objects() for kind in _KINDS}
    return {f"dropped_{kind}s": rows.reset_index(names="order") for kind, rows in own.items()}


def from_parts(parts: Mapping[str, Any]) -> pd.DataFrame:
    rows = [row for kind in _KINDS for row in parts[f"dropped_{kind}s"].to_numpy().tolist()]
    return table([row[1:] for row in sorted(rows)])
