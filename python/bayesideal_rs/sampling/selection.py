"""The rule by which the fitted items were kept, on which the likelihood is conditional."""

import numpy as np
from numpy.typing import NDArray

from bayesideal_rs.rollcalls.rollcall import RollCall
from bayesideal_rs.votes import recurring
from bayesideal_rs.votes.answers import minority
from bayesideal_rs.votes.filters import passes_lopsided
from bayesideal_rs.votes.non_votes import absence_items


def least_minority(votes: RollCall, newcomers: int = 0) -> NDArray[np.int32]:
    """For each item, the fewest votes against its commonest answer that would have kept it.

    The last `newcomers` members came after the selection, so their votes do not count.
    """
    counts = votes.counts(np.arange(votes.shape[0]) < votes.shape[0] - newcomers)
    counts = recurring.totals(votes, counts)
    voters = counts.sum(axis=1)
    least = np.floor(votes.lopsided * voters).astype(np.intp)
    least += ~passes_lopsided(least, voters, votes.lopsided)
    least[absence_items(votes)] = 1
    # Members dropped after the filter may have taken part of an item's minority with them.
    return np.asarray(np.clip(least, 1, minority(counts)), dtype=np.int32)
