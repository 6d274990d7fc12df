"""Finding roll calls by id or column values."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from bayesideal_rs.arrays import Positions
from bayesideal_rs.rollcalls.rollcall import RollCall
from bayesideal_rs.text import as_list, key, keys, listing
from bayesideal_rs.votes.lookup import rows_matching


def find_items(votes: RollCall, query: object) -> Positions:
    """The positions of the items with an id, one of a list of ids, or a dict's column values."""
    if isinstance(query, Mapping):
        return rows_matching(votes.items, query, "the items", "roll call in the fit")
    ids = as_list(query)
    found = item_positions(votes, ids)
    if not ids or (found < 0).any():
        raise ValueError(no_such_item(votes, ids[int(np.argmin(found))] if ids else query))
    return found


def item_positions(votes: RollCall, ids: list[Any]) -> Positions:
    """The position of each id among the items, or −1."""
    exact = {id_: position for position, id_ in enumerate(votes.items["id"])}
    loose = {id_: position for position, id_ in enumerate(keys(votes.items["id"]))}
    return np.array([exact.get(id_, loose.get(key(id_), -1)) for id_ in ids], dtype=np.intp)


def find_item(votes: RollCall, query: object) -> int:
    found = find_items(votes, query)
    if len(found) > 1:
        ids = listing(votes.items["id"].iloc[found])
        raise ValueError(f"{query!r} matches {len(found)} roll calls: {ids}. Pass one id.")
    return int(found[0])


def dropped_items(votes: RollCall) -> dict[str, str]:
    """Why each dropped item went, by the key of its id."""
    gone = votes.dropped[votes.dropped["kind"] == "item"]
    return dict(zip(keys(gone["id"]), gone["reason"], strict=True))


def no_such_item(votes: RollCall, query: object) -> str:
    if reason := dropped_items(votes).get(key(query)):
        return f"Roll call {query!r} was dropped before fitting ({reason})."
    return f"No roll call has the id {query!r}; the ids are {listing(votes.items['id'], 3)}."
