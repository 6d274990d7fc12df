"""Finds groups of members and items that few others tie to the rest.

A cluster grows from one item, taking in whoever is firmly tied to it. Wherever it stalls, what lies
outside is a candidate. This is the maximum adjacency search of minimum-cut methods, in batches.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bayesideal_rs.arrays import Positions
from bayesideal_rs.rollcalls.rollcall import RollCall

Mask = NDArray[np.bool_]

# A member or an item is firmly tied to a cluster by this many votes, or by half of its own.
_FIRM = 20
# More bridges than this are not a thin cut.
_MAX_BRIDGES = 30


class Part(NamedTuple):
    members: Mask
    items: Mask

    def holds(self, votes: RollCall) -> Mask:
        """Which votes are those of its members on its items."""
        return self.members[votes.member_index] & self.items[votes.item_index]


class Cut(NamedTuple):
    """Two parts, the votes that `cross` between them, and the fewest `bridges` on one side that
    account for all of those votes."""

    parts: tuple[Part, Part]
    cross: Positions
    bridges: Part


def thin_cuts(votes: RollCall) -> Iterator[Cut]:
    """Cuts of connected votes with at most 30 bridges."""
    n_members, n_items = votes.shape
    # Members and then items are the nodes of one graph, and votes are its edges.
    member, item = votes.member_index, votes.item_index + n_members
    degree = np.append(votes.votes_cast(), votes.counts().sum(axis=1))
    needed = np.minimum(degree / 2, _FIRM)
    inside = np.zeros(n_members + n_items, dtype=bool)
    # An item of middling size is seldom a bridge, which has the voters of both sides.
    seed = n_members + np.argsort(degree[n_members:], kind="stable")[(n_items - 1) // 2]
    inside[seed] = inside[member[item == seed]] = True
    while not inside.all():
        near, far = inside[member], inside[item]
        ties = np.bincount(np.where(near, item, member)[near != far], minlength=len(inside))
        firmness = ties / needed
        member, item = member[~(near & far)], item[~(near & far)]
        if firmness.max() >= 1:
            inside |= firmness >= 1
            continue
        yield from _cuts(votes, inside, member, item)
        inside |= firmness > firmness.max() / 2


def _cuts(
    votes: RollCall, inside: Mask, member: NDArray[np.int32], item: NDArray[np.int32]
) -> Iterator[Cut]:
    """The cluster against each connected piece of the rest. The edges are those not within it."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    def part(nodes: Mask) -> Part:
        return Part(nodes[: votes.shape[0]], nodes[votes.shape[0] :])

    outer = ~(inside[member] | inside[item])
    graph = coo_array(
        (np.ones(outer.sum()), (member[outer], item[outer])), shape=(len(inside),) * 2
    )
    piece = connected_components(graph, directed=False)[1]
    own = np.where(inside[member], member, item)[~outer]
    other = np.where(inside[member], item, member)[~outer]
    cluster = part(inside.copy())
    for label in np.flatnonzero(np.bincount(piece) > 1):
        at = piece[other] == label
        ends = min(np.unique(own[at]), np.unique(other[at]), key=len)
        if 0 < len(ends) <= _MAX_BRIDGES:
            rest = part(piece == label)
            cross = Part(cluster.members, rest.items).holds(votes)
            cross |= Part(rest.members, cluster.items).holds(votes)
            bridges = part(np.isin(np.arange(len(inside)), ends))
            yield Cut((cluster, rest), np.flatnonzero(cross), bridges)
