"""Priors of their own for chosen members and items.

In the settings each is a list of `[position, coordinate, mean, sd]`. A member's coordinates are the
dimensions, and an item's are α and then those of β.
"""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from bayesideal_rs.arrays import Floats, Positions
from bayesideal_rs.rollcalls.item_lookup import find_items
from bayesideal_rs.rollcalls.rollcall import RollCall
from bayesideal_rs.text import listing
from bayesideal_rs.votes.recurring import item_numbers

# The sd of a value that is fixed.
FIXED_SD = 1e-3
_LARGEST = 100.0

Entries = list[list[Any]]


def member_entries(given: Any, find: Callable[[Any], Positions], dims: int) -> Entries:
    """The setting for the argument `member_priors`."""
    return _entries("member_priors", given, find, {"x": range(dims)})


def item_entries(given: Any, votes: RollCall, dims: int) -> Entries:
    """The setting for `item_priors`. A prior holds for every roll call of its item."""
    numbers = item_numbers(votes)

    def find(query: Any) -> Positions:
        return np.flatnonzero(np.isin(numbers, numbers[find_items(votes, query)]))

    return _entries("item_priors", given, find, {"alpha": range(1), "beta": range(1, dims + 1)})


def _entries(
    argument: str, given: Any, find: Callable[[Any], Positions], parameters: dict[str, range]
) -> Entries:
    """A bare value stands for the last of `parameters`."""
    if not isinstance(given, Mapping) or not given:
        raise ValueError(f"{argument} must be a dict from ids to priors, not {given!r}.")
    known = [name + end for name in parameters for end in ("", "_sd")]
    entries: Entries = []
    taken: set[int] = set()
    for query, prior in given.items():
        prior = prior if isinstance(prior, Mapping) else {known[-2]: prior}
        whose = f"{argument}[{query!r}]"
        if unknown := [name for name in prior if name not in known]:
            raise ValueError(f"{whose} has {listing(unknown)}; a prior takes {listing(known)}.")
        laws = [
            [coordinate, *law]
            for name, coordinates in parameters.items()
            for coordinate, law in zip(
                coordinates, _laws(whose, prior, name, len(coordinates)), strict=True
            )
            if law
        ]
        positions = find(query).tolist()
        if not laws or taken.intersection(positions):
            raise ValueError(f"{whose} {'gives a second prior' if laws else 'sets nothing'}.")
        taken.update(positions)
        entries += [[position, *law] for position in positions for law in laws]
    return entries


def _laws(whose: str, prior: Mapping[str, Any], name: str, count: int) -> list[list[float]]:
    """For each coordinate its mean and sd, or nothing if it keeps the usual prior."""
    try:
        mean = np.array(prior.get(name, [None] * count), dtype=np.float64).reshape(count)
        sd = np.broadcast_to(np.array(prior.get(f"{name}_sd"), dtype=np.float64), count)
    except (TypeError, ValueError):
        shape = "a number" if count == 1 else f"{count} numbers, with None for any that is free"
        raise ValueError(f"{whose}: {name} and {name}_sd must each be {shape}.") from None
    if (np.abs(mean) > _LARGEST).any() or ((sd < FIXED_SD) | (sd > _LARGEST)).any():
        raise ValueError(
            f"{whose}: {name} must be within ±{_LARGEST:g}, and {name}_sd from {FIXED_SD:g} to "
            f"{_LARGEST:g}. Leave the sd out to fix a value."
        )
    # One sd beside several means is for those that are given.
    is_set = ~np.isnan(mean)
    if np.ndim(prior.get(f"{name}_sd", 0)) or not is_set.any():
        is_set |= ~np.isnan(sd)
    laws = np.column_stack([np.nan_to_num(mean), np.nan_to_num(sd, nan=FIXED_SD)])
    return [law if chosen else [] for law, chosen in zip(laws.tolist(), is_set, strict=True)]


def laws_of(entries: Entries, count: int, sds: list[float]) -> Floats:
    """(position, coordinate, mean or sd), with mean 0 and `sds` wherever `entries` are silent."""
    laws = np.zeros((count, len(sds), 2))
    laws[..., 1] = sds
    for position, coordinate, mean, sd in entries:
        laws[position, coordinate] = mean, sd
    return laws


def directed_laws(settings: Mapping[str, Any]) -> Floats:
    """(law, dimension, mean or sd) of each x and β whose prior can tell directions apart."""
    dims, beta_sd = settings["dims"], settings["beta_sd"]
    found = [np.zeros((0, dims, 2))]
    for name, sds in ("member_priors", [1.0] * dims), ("item_priors", [beta_sd] * (dims + 1)):
        if entries := settings.get(name):
            positions = sorted({entry[0] for entry in entries})
            found.append(laws_of(entries, positions[-1] + 1, sds)[positions, -dims:])
    if means := settings["prior_settings"].get("first_mean"):
        found.append(np.column_stack([means, np.ones(len(means))])[:, None])
    return np.concatenate(found)


def free_axes(settings: Mapping[str, Any]) -> list[Floats]:
    """The spaces, each as dimension × axis, in which no prior notices a turn or a mirror."""
    means, sds = np.moveaxis(directed_laws(settings), 2, 0)
    alike = (sds[:, :, None] == sds[:, None, :]).all(axis=0)
    spaces = []
    for group in np.unique(alike, axis=0)[::-1]:
        basis, own = np.eye(len(group))[:, group], means[:, group]
        if own.any():
            sizes, axes = np.linalg.eigh(own.T @ own)
            basis = basis @ axes[:, sizes < 1e-12 * sizes[-1]]
        spaces += [basis] * (basis.shape[1] > 0)
    return spaces
