"""Hands the sampler one item for all the roll calls that share it."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from bayesideal_rs.arrays import Positions
from bayesideal_rs.rollcalls.rollcall import RollCall
from bayesideal_rs.sampling.posterior import Rows
from bayesideal_rs.spec import VotesSpec
from bayesideal_rs.text import listing
from bayesideal_rs.votes.recurring import SAME_ITEM, first_roll_calls


def by_item(cast: VotesSpec, numbers: Positions, votes: RollCall) -> VotesSpec:
    """`cast`, which is by roll call, with the items of `numbers`."""
    first = first_roll_calls(numbers)
    if len(first) == len(numbers):
        return cast
    item = numbers[cast.item]
    cells = item * cast.n_rows + cast.row
    order = np.argsort(cells, kind="stable")
    if len(again := np.flatnonzero(np.diff(cells[order]) == 0)):
        pair = order[again[0] : again[0] + 2]
        name = votes.members["name"].iloc[votes.member_index[pair[0]]]
        raise ValueError(
            f"The roll calls {listing(votes.items['id'].iloc[cast.item[pair]])} are one item, by "
            f"the column {SAME_ITEM!r}, and {name} "
            "voted on both. A member can answer an item once in each period of a RandomWalk, and "
            "otherwise once in all: clear that column for one of them."
        )
    return replace(
        cast,
        row=cast.row[order],
        item=item[order].astype(np.int32),
        answer=cast.answer[order],
        n_items=len(first),
        least_minority=None if cast.least_minority is None else cast.least_minority[first],
    )


def spans(rows: Rows, numbers: Positions) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """Each item's first period, and its last."""
    first = rows.item_period[first_roll_calls(numbers)]
    last = first.copy()
    np.minimum.at(first, numbers, rows.item_period)
    np.maximum.at(last, numbers, rows.item_period)
    return first, last
