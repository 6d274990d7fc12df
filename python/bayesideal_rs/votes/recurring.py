"""Roll calls that put one and the same question, in several chambers or periods.

Each stays a roll call of its own, with its voters, date and chamber. Those with the same value in
the item column `same_item` are one item to the model, and share α and β.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bayesideal_rs.arrays import Positions
from bayesideal_rs.votes.interface import Votes

SAME_ITEM = "same_item"


def item_numbers(votes: Votes) -> Positions:
    """Each roll call's item, numbered in order of first appearance."""
    own = np.arange(len(votes.items))
    if SAME_ITEM not in votes.items:
        return own
    labels = votes.items[SAME_ITEM].astype(object)
    shared = pd.factorize(labels.where(labels.astype(str).str.strip() != ""))[0]
    return np.asarray(pd.factorize(np.where(shared < 0, own, len(own) + shared))[0])


def totals(votes: Votes, counts: NDArray[np.intp]) -> NDArray[np.intp]:
    """`counts`, which has a row for each roll call, summed over those of its item."""
    if SAME_ITEM not in votes.items:
        return counts
    numbers, sums = item_numbers(votes), np.zeros_like(counts)
    np.add.at(sums, numbers, counts)
    return sums[numbers]


def first_roll_calls(numbers: Positions) -> Positions:
    """The position of each item's first roll call."""
    return np.unique(numbers, return_index=True)[1]
