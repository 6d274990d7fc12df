"""One best partition from many sampled ones, without the member × member matrix.

The best partition has the least expected variation of information (VI) from the sampled ones.
With f(n) = n log n, bloc sizes n_k, and n_kl members shared by bloc k and a draw's bloc l, that is
Σ f(n_k) − 2 E[Σ f(n_kl)] up to a constant and a factor. It needs only the counts n_kl.

VI tends to leave a small group inside a large bloc. Binder's loss, which has f(n) = n², finds such
groups, but also cuts up any smooth spread of members. So it only proposes, and a group is set apart
if its members pair with each other far more often than with the rest.
"""

from collections.abc import Callable, Iterator
from operator import itemgetter
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from bayesideal_rs.arrays import Floats, blocks, spaced

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Labels = NDArray[Any]
Cost = Callable[[NDArray[Any]], Floats]

_CANDIDATES = 40
_STARTS = 4
_MAX_MOVES = 200
# Smaller gains are rounding, and following them would make the result depend on the labels.
_DECIMALS = 6
_by_loss = itemgetter(1)
# A group is distinct if it pairs within itself this many times as often as with the rest. One of
# fewer than three members is distinct if it pairs with the rest this seldom.
_CONTRAST = 2.5
_FEW, _SELDOM = 3, 0.1


def membership(labels: Labels, n_labels: int) -> "csr_array[np.float64]":
    """Members × (draw, label): 1 where the member had that label in that draw."""
    from scipy.sparse import csr_array

    draws, members = labels.shape
    columns = (labels.T + n_labels * np.arange(draws)).ravel()
    entries = (np.ones(labels.size), columns, draws * np.arange(members + 1))
    return csr_array(entries, shape=(members, draws * n_labels))


def shared_counts(labels: Labels, n_labels: int, partition: Labels) -> NDArray[np.intp]:
    """(draw, label, bloc): the members that each sampled bloc shares with each of `partition`."""
    n_blocs = int(partition.max()) + 1
    counts = np.empty((len(labels), n_labels, n_blocs), dtype=np.intp)
    for block in blocks(*labels.shape):
        part = counts[block]
        cells = (labels[block] + n_labels * np.arange(len(part))[:, None]) * n_blocs + partition
        part[:] = np.bincount(cells.ravel(), minlength=part.size).reshape(part.shape)
    return counts


def reported_partition(labels: Labels, n_labels: int) -> NDArray[np.intp]:
    """The least-VI partition, with distinct groups set apart and doubtful strays taken in."""
    draws, members = labels.shape
    labels = labels[spaced(draws, int(np.clip(2_000_000 // members, 50, 1000)))]
    coarse, fine = (best_partition(labels, n_labels, cost) for cost in (n_log_n, _squared))
    cells = _renumbered(coarse * (fine.max() + 1) + fine)
    bloc = coarse[np.unique(cells, return_index=True)[1]]
    counts = shared_counts(labels, n_labels, cells).reshape(-1, len(bloc)).astype(float)
    sizes, together = np.bincount(cells), counts.T @ counts / len(labels)

    def pairing(first: NDArray[np.bool_], second: NDArray[np.bool_]) -> float:
        """The mean probability that a member of some cells shares a bloc with another of others."""
        selves = sizes[first & second].sum()
        pairs = sizes[first].sum() * sizes[second].sum() - selves
        return float((together[np.ix_(first, second)].sum() - selves) / pairs)

    for cell in np.argsort(sizes, kind="stable"):
        own = np.arange(len(bloc)) == cell
        rest = (bloc == bloc[cell]) & ~own
        if (
            sizes[cell] >= _FEW
            and rest.any()
            and pairing(own, own) >= _CONTRAST * pairing(own, rest)
        ):
            bloc[cell] = bloc.max() + 1
    for small in np.unique(bloc):
        own = bloc == small
        if sizes[own].sum() < _FEW and not own.all():
            chances = {other: pairing(own, bloc == other) for other in np.unique(bloc[~own])}
            if chances[host := max(chances, key=chances.__getitem__)] > _SELDOM:
                bloc[own] = host
    return _renumbered(bloc[cells])


def best_partition(labels: Labels, n_labels: int, cost: Cost) -> NDArray[np.intp]:
    """Blocs numbered from 0: the best of some sampled partitions, improved by moves and merges."""
    members, seats = labels.shape[1], membership(labels, n_labels)

    def loss(partition: Labels) -> float:
        shared = cost(shared_counts(labels, n_labels, partition)).sum() / len(labels)
        return round(float(cost(np.bincount(partition)).sum() - 2 * shared), _DECIMALS)

    def improved(partition: Labels, least: float) -> tuple[NDArray[np.intp], float]:
        for _ in range(_MAX_MOVES):
            for proposal in _proposals(
                partition, shared_counts(labels, n_labels, partition), seats, cost
            ):
                if (value := loss(proposal)) < least:
                    partition, least = proposal, value
                    break
            else:
                break
        return partition, least

    # Moves and merges never split a bloc, so each number of blocs gets its own start.
    starts: dict[int, tuple[Labels, float]] = {}
    for start in map(_renumbered, labels[spaced(len(labels), _CANDIDATES)]):
        rivals = [starts.get(start.max(), (start, np.inf)), (start, loss(start))]
        starts[start.max()] = min(rivals, key=_by_loss)
    one_bloc = np.zeros(members, dtype=np.intp)
    found = [improved(*start) for start in sorted(starts.values(), key=_by_loss)[:_STARTS]]
    return min([(one_bloc, loss(one_bloc)), *found], key=_by_loss)[0]


def _proposals(
    partition: Labels, shared: NDArray[np.intp], seats: "csr_array[np.float64]", cost: Cost
) -> Iterator[NDArray[np.intp]]:
    """Moves of all who would gain by moving alone, then of ever fewer of them, then a merge."""
    draws, _, n_blocs = shared.shape
    # A last, empty bloc lets a member leave to stand alone.
    counts = np.pad(shared.reshape(-1, n_blocs), ((0, 0), (0, 1)))
    sizes = np.append(np.bincount(partition), 0)
    everyone = np.arange(len(partition))

    def growth(n: NDArray[Any]) -> Floats:
        return cost(n + 1) - cost(n)

    join = growth(sizes) - 2 / draws * (seats @ growth(counts))
    stay = growth(sizes - 1) - 2 / draws * (seats @ growth(counts - 1))
    # Binder's loss would otherwise leave each doubtful member alone, in thousands of blocs.
    if cost is _squared:
        join[:, -1] = np.inf
    change = (join - stay[everyone, partition][:, None]).round(_DECIMALS)
    change[everyone, partition] = 0
    target, gain = change.argmin(axis=1), -change.min(axis=1)
    movers = np.argsort(-gain, kind="stable")[: np.count_nonzero(gain > 0)]
    while len(movers):
        moved = partition.copy()
        moved[movers] = target[movers]
        yield _renumbered(moved)
        movers = movers[: len(movers) // 2]
    change = _merge_changes(counts[:, :-1], sizes[:-1], draws, cost)
    kept, merged = np.unravel_index(change.argmin(), change.shape)
    if change[kept, merged] < 0:
        yield _renumbered(np.where(partition == merged, kept, partition))


def _merge_changes(counts: Labels, sizes: Labels, draws: int, cost: Cost) -> Floats:
    """Above the diagonal, what merging each pair of blocs would add to the loss."""

    def joined(a: NDArray[Any], b: NDArray[Any]) -> Floats:
        return cost(a + b) - cost(a) - cost(b)

    change = joined(sizes[:, None], sizes)
    for bloc in range(len(sizes)):
        met = counts[counts[:, bloc] > 0]
        change[bloc] -= 2 / draws * joined(met[:, [bloc]], met).sum(axis=0)
    return np.triu(change, 1).round(_DECIMALS)


def certainty(labels: Labels, partition: Labels, shared: NDArray[np.intp]) -> Floats:
    """Each member's mean probability of being with each bloc-mate; with none, of being alone."""
    mates = np.bincount(partition)[partition] - 1
    single = mates == 0
    together, alone = np.zeros(len(partition)), np.zeros(np.count_nonzero(single))
    for block in blocks(*labels.shape):
        draw = np.arange(block.start, block.stop)[:, None]
        together += (shared[draw, labels[block], partition] - 1).sum(axis=0)
        alone += (shared[draw, labels[block, single]].sum(axis=2) == 1).sum(axis=0)
    together[single] = alone
    sure: Floats = together / (len(labels) * np.maximum(mates, 1))
    return sure


def coclustering(labels: Labels, n_labels: int) -> Floats:
    """Members × members: the share of draws in which two are in one bloc."""
    members = labels.shape[1]
    together = np.zeros((members, members))
    for block in blocks(len(labels), min(members, 1000)):
        part = labels[block]
        for label in range(n_labels):
            inside = part == label
            # Counts this small are exact in single precision, which multiplies twice as fast.
            occupied = inside[inside.any(axis=1)].astype(np.float32)
            together += occupied.T @ occupied
    together /= len(labels)
    return together


def _renumbered(labels: Labels) -> NDArray[np.intp]:
    """Blocs numbered in the order of their first members."""
    _, first, inverse = np.unique(labels, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[inverse]


def n_log_n(n: NDArray[Any]) -> Floats:
    # Counts are many and small, so a table beats a logarithm for each. Index −1 finds the last 0.
    counts = np.append(np.arange(n.max(initial=0) + 1), 0)
    value: Floats = (counts * np.log(np.maximum(counts, 1)))[n]
    return value


def _squared(n: NDArray[Any]) -> Floats:
    return n.astype(np.float64) ** 2
