"""Votes as the questions of who is linked to whom need them."""

import numpy as np

from bayesideal_rs.rollcalls.rollcall import RollCall
from bayesideal_rs.votes.answers import dichotomised
from bayesideal_rs.votes.recurring import first_roll_calls, item_numbers


def merged(votes: RollCall) -> RollCall:
    """If any item recurs: one roll call for each item, with each member's first yea or nay."""
    numbers = item_numbers(votes)
    first = first_roll_calls(numbers)
    if len(first) == len(numbers):
        return votes
    item, yea = numbers[votes.item_index], dichotomised(votes).yea
    _, at = np.unique(item * len(votes.members) + votes.member_index, return_index=True)
    items = votes.items.iloc[first].reset_index(drop=True)
    return RollCall.from_indices(votes.member_index[at], item[at], yea[at], votes.members, items)
