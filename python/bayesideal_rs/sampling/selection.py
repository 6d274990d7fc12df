"""The rule by which the fitted items were kept, on which the likelihood is conditional."""

import numpy as np
from numpy.typing import NDArray

from bayesideal_rs.rollcalls.rollcall import RollCall
from bayesideal_rs.votes.filters import passes_lopsided


def least_minority(votes: RollCall, newcomers: int = 0) -> NDArray[np.int32]:
    """For each item, the fewest votes on its losing side with which it would have been kept.

    The last `newcomers` members came after the selection, so their votes do not count.
    """
    yeas, nays = votes.tallies(np.arange(votes.shape[0]) < votes.shape[0] - newcomers)
    voters = yeas + nays
    least = np.floor(votes.lopsided * voters).astype(np.intp)
    least += ~passes_lopsided(least, voters - least, votes.lopsided)
    # Members dropped after the filter may have taken part of an item's minority with them.
    return np.asarray(np.clip(least, 1, np.minimum(yeas, nays)), dtype=np.int32)
