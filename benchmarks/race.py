"""The table of effective draws per second, with this library against its peers."""

from collections.abc import Iterator

import numpy as np

from cases import Floats
from plan import OURS, Record
from tables import NO_RUNS, Results, figure, table, times

# Below this, an ESS is itself a rough guess.
_RELIABLE_ESS = 20

_HEADER = (
    "Case",
    "Sampler",
    "Chains × (warm-up + iterations)",
    "Seeds",
    "Seconds",
    "Worst ESS",
    "Worst ESS/s",
    "Median ESS/s",
    "Our lead, worst",
    "Our lead, median",
)


def race(results: Results) -> str:
    rows, doubtful = [], False
    for case, sides in results.items():
        ours = sides.get(OURS, NO_RUNS)
        for side, runs in sides.items():
            rough = runs["worst_ess"] < _RELIABLE_ESS
            doubtful |= rough
            rates = ("worst_rate", "median_rate")
            leads = [_lead(ours[rate], runs[rate], runs["seconds"]) for rate in rates]
            rows.append(
                [
                    *(case, side, runs.first["run"], len(runs), figure(runs["seconds"])),
                    figure(runs["worst_ess"]) + " †" * rough,
                    *(figure(runs[rate]) for rate in rates),
                    *(["", ""] if OURS in side else leads),
                ]
            )
    note = (
        f"† An ESS under {_RELIABLE_ESS} is poorly estimated. A lead over it is given as a floor, "
        f"crediting the peer with {_RELIABLE_ESS}.\n\n"
    )
    return table(_HEADER, rows) + note * doubtful


def _lead(ours: float, theirs: float, their_seconds: float) -> str:
    credited = _RELIABLE_ESS / their_seconds
    return "over " * (theirs < credited) + times(ours / max(theirs, credited))


def pairs(results: Results) -> Iterator[tuple[str, str, Record, Record]]:
    """Each case and peer, with our record and the peer's for the first seed."""
    for case, sides in results.items():
        for side, runs in sides.items():
            if OURS in sides and OURS not in side:
                yield case, side, sides[OURS].first, runs.first


def z_scores(ours: Record, theirs: Record) -> Floats:
    """The gaps between posterior means, in combined Monte Carlo errors."""
    return np.subtract(ours["mean"], theirs["mean"]) / np.hypot(ours["error"], theirs["error"])


def agreement(results: Results) -> str:
    rows = []
    for case, side, ours, theirs in pairs(results):
        if theirs["worst_ess"] < _RELIABLE_ESS:
            continue
        z = z_scores(ours, theirs)
        rows.append([case, side, z.size, figure(np.abs(z).max()), figure(np.sqrt((z**2).mean()))])
    about = (
        "z is the gap between the peer's posterior mean and ours, in combined Monte Carlo errors, "
        "for the first seed, where the peer's ESS allows it. Its root mean square is near 1 if "
        "both sample one posterior well.\n\n"
    )
    header = ["Case", "Peer", "Parameters", "Largest z", "Root mean square z"]
    return about * bool(rows) + table(header, rows)
