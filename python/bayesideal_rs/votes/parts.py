"""A `RollCall` as plain arrays and frames, for saving, and back."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bayesideal_rs.votes import dropped
from bayesideal_rs.votes.history import History
from bayesideal_rs.votes.interface import Votes
from bayesideal_rs.votes.seats import Seats

Parts = dict[str, NDArray[Any] | pd.DataFrame]
_PUBLIC = ("member_index", "item_index", "members", "items")


def to_parts(votes: Votes) -> Parts:
    parts: Parts = {name: getattr(votes, name) for name in _PUBLIC}
    parts |= {f"seat_{name}": array for name, array in votes._seats._asdict().items()}
    if votes.is_ordered:
        parts["answer"] = votes.answer
        parts["scale"] = pd.DataFrame({"label": list(votes.scale)}, dtype=object)
    else:
        parts["yea"] = votes.answer.view(np.bool_)
    parts["abstentions"] = votes.abstentions
    parts["abstentions_as"] = pd.DataFrame({"meaning": [votes.abstentions_as]}, dtype=object)
    parts["other_seats"] = votes._other_seats
    parts["seats_inferred"] = np.array([votes.seats_inferred])
    parts["notes"] = pd.DataFrame({"note": list(votes.notes)}, dtype=object)
    parts["lopsided"] = np.array([votes.lopsided])
    if votes._history is not None:
        parts["history_changes"], parts["history_times"] = votes._history
    return parts | dropped.to_parts(votes.dropped)


def fill(votes: Votes, parts: Mapping[str, Any]) -> None:
    """Set the attributes of a new `RollCall`. Format 1 lacks the parts that are tested for."""
    for name in _PUBLIC:
        setattr(votes, name, parts[name])
    if "scale" in parts:
        votes.answer, votes.scale = parts["answer"], tuple(parts["scale"]["label"])
    else:
        votes.answer = parts["yea"].astype(np.uint8)
    if "abstentions" in parts:
        votes.abstentions = parts["abstentions"]
        votes.abstentions_as = parts["abstentions_as"]["meaning"][0]
    votes._seats = Seats(*(parts[f"seat_{name}"] for name in Seats._fields))
    votes._other_seats = parts.get("other_seats", np.zeros(len(votes.items), dtype=np.intp))
    votes.dropped = dropped.from_parts(parts)
    if "seats_inferred" in parts:
        votes.seats_inferred = bool(parts["seats_inferred"][0])
    if "notes" in parts:
        votes.notes, votes.lopsided = tuple(parts["notes"]["note"]), float(parts["lopsided"][0])
    if "history_changes" in parts:
        votes._history = History(parts["history_changes"], parts["history_times"])
