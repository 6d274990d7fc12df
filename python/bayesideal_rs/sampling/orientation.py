"""Chooses which way the scale faces: from `right=`, from `anchors=`, or by a rule."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bayesideal_rs import _core
from bayesideal_rs.arrays import Floats
from bayesideal_rs.rollcalls.links import merged
from bayesideal_rs.rollcalls.rollcall import RollCall
from bayesideal_rs.sampling.identify import (
    Frames,
    Orient,
    anchored_frames,
    own_frames,
    standard_frames,
    well_measured,
)
from bayesideal_rs.sampling.informative import free_axes
from bayesideal_rs.sampling.posterior import Posterior, Rows
from bayesideal_rs.spec import Draws, VotesSpec
from bayesideal_rs.text import as_list, count_of, listing
from bayesideal_rs.votes.answers import dichotomised

_REPUBLICAN = {"r", "rep", "republican", "republican party"}
_DEMOCRAT = {"d", "dem", "democrat", "democratic", "democratic party"}

# Items point one way if those that do have this share of the covariance between votes and scale.
_ONE_WAY = 0.9
_UNDIRECTED = "Without right=, the direction has no political meaning: "
_PASS_RIGHT = ' Pass right= before reading "left" and "right".'


class Ends(NamedTuple):
    """Words for the scale's negative end, and for the order that starts there."""

    origin: str
    order: str


def ends_of(posterior: Posterior) -> Ends:
    """Left and right, only if the user or the US parties fixed the direction."""
    if posterior.votes is None or any(note.startswith(_UNDIRECTED) for note in posterior.notes):
        return Ends("the lowest", "from lowest to highest")
    return Ends("the left", "from left to right")


def read_orientation(
    votes: RollCall, rows: Rows, dims: int, right: Any, anchors: Any, fixed: bool
) -> dict[str, Any]:
    """The settings "orientation" and, if there are any, "anchors".

    `fixed` says that the prior fixes the sign.
    """
    if right is not None and (fixed or anchors is not None):
        cause = "the prior's mean" if fixed else "anchors="
        raise ValueError(f"right= would be ignored, since {cause} already fixes the sign.")
    settings: dict[str, Any] = {}
    on_right = None
    if anchors is not None:
        pinned, targets = _checked_anchors(votes, rows, dims, anchors)
        settings["anchors"] = {"rows": pinned.tolist(), "points": targets.tolist()}
        note = f"The scale is pinned by {_names(votes, pinned)}."
    elif fixed:
        note = "The prior's means fix the sign."
    elif right is not None:
        on_right = find_fitted(votes, right)
        if len(on_right) == len(votes.members):
            raise ValueError(f"right={right!r} matches every member, so it picks no side.")
        note = f"On the right: {_described(votes, right, on_right)}."
    elif (on_right := _republicans(votes)) is not None:
        note = "Republicans are on the right, by default."
    else:
        note = f"{_UNDIRECTED}the smaller or more extreme camp is positive.{_PASS_RIGHT}"
    members = None if on_right is None else on_right.tolist()
    return settings | {"orientation": {"right": members, "note": note}}


def _names(votes: RollCall, members: NDArray[np.intp]) -> str:
    return listing(votes.members["name"].iloc[members], quote=False)


def _described(votes: RollCall, query: Any, members: NDArray[np.intp]) -> str:
    if not isinstance(query, Mapping) or any(map(callable, query.values())):
        return _names(votes, members)
    wanted = [f"{name} = {' or '.join(map(str, as_list(v)))}" for name, v in query.items()]
    return f"{', '.join(wanted)} ({count_of(len(members), 'member')})"


def find_fitted(votes: RollCall, query: Any) -> NDArray[np.intp]:
    """The members that a query names, among those who were not dropped."""
    try:
        return votes.find_members(query)
    except ValueError as error:
        gone = votes.dropped.query("kind == 'member'")
        hint = f" Dropped before fitting: {listing(gone['name'])}." if len(gone) else ""
        raise ValueError(f"{error}{hint}") from None


def _checked_anchors(
    votes: RollCall, rows: Rows, dims: int, anchors: Any
) -> tuple[NDArray[np.intp], Floats]:
    if rows.periods is not None:
        raise ValueError("anchors= cannot pin a RandomWalk; set first_mean, or use right=.")
    shape = f"anchors must map {dims + 1} members to points with {dims} coordinates"
    if not isinstance(anchors, Mapping) or len(anchors) <= dims:
        raise ValueError(f"{shape}.")
    if len(anchors) > dims + 1:
        raise ValueError(
            f"{shape}, and has {len(anchors)}. No shift and scaling can honour more than "
            f"{dims + 1}: to hold them all in place, pass them as member_priors=."
        )
    members = np.concatenate([find_fitted(votes, query) for query in anchors])
    try:
        targets = np.array(list(anchors.values()), dtype=np.float64).reshape(len(members), dims)
    except (TypeError, ValueError):
        raise ValueError(f"{shape}.") from None
    if len(set(members)) < len(members) or not np.isfinite(targets).all():
        raise ValueError(f"{shape}, each member once and each point finite.")
    if np.linalg.matrix_rank(targets - targets.mean(axis=0)) < dims:
        raise ValueError(f"The anchors' points must span all {dims} dimensions.")
    return members, targets


def prior_fixes_sign(settings: Mapping[str, Any]) -> bool:
    """Whether the prior's means tell left from right on the first dimension."""
    return all(np.sum(basis[0] ** 2) < 1 - 1e-9 for basis in free_axes(settings))


class Orientation:
    """Gives the frames that identify a run's draws, as its `settings` ask."""

    def __init__(self, votes: RollCall, rows: Rows, settings: Mapping[str, Any]) -> None:
        self._votes, self._rows, self._settings = votes, rows, settings
        self._dims, self._right = settings["dims"], settings["orientation"]["right"]
        self._used = well_measured(rows.votes_cast(votes), self._dims)
        self._doubtful = False

    @property
    def note(self) -> str:
        note = str(self._settings["orientation"]["note"])
        if note.startswith(_UNDIRECTED) and self._guides[1][0]:
            rule = "nearly all items point one way, as in an exam, and more ones are positive."
            return _UNDIRECTED + rule + _PASS_RIGHT
        doubt = " That is near the centre, so the sign may change with the seed."
        return note + doubt * self._doubtful

    def frames(self, draws: Draws) -> Frames:
        def orient(mean: Floats, frames: Frames) -> Floats:
            rotation = np.eye(self._dims)
            for basis in free_axes(self._settings):
                axes = self._principal_axes(draws["beta"], frames, basis)
                signs = self._signs(mean @ axes, self._right if basis[0].any() else None)
                rotation += (axes * signs - basis) @ basis.T
            return rotation

        return frames_of(draws["x"], self._used, self._settings, orient)

    def _principal_axes(self, beta: NDArray[np.float32], frames: Frames, basis: Floats) -> Floats:
        """A space's axes, by the share of the votes' latent variance that each explains."""
        if basis.shape[1] == 1:
            return basis
        inverse = np.linalg.inv(frames.matrix).astype(np.float32)
        slopes = np.einsum("cdjk,cdlk->jl", beta, inverse, optimize=True) / inverse[..., 0, 0].size
        weights = self._votes.counts().sum(axis=1) / (1 + (slopes**2).sum(axis=1))
        own = slopes @ basis
        return np.asarray(basis @ np.linalg.eigh((own.T * weights) @ own).eigenvectors[:, ::-1])

    def _signs(self, mean: Floats, right: list[int] | None) -> Floats:
        signs = np.ones(mean.shape[1])
        if right is None or len(signs) > 1:
            overlap = mean[self._used].T @ self._guides[0][self._rows.member[self._used]]
            signs = np.where(
                overlap[range(len(signs)), np.abs(overlap).argmax(axis=1)] < 0, -1.0, 1
            )
        if right is not None:
            chosen = np.isin(self._rows.member, right)
            lead = mean[chosen, 0].mean() - mean[~chosen, 0].mean()
            signs[0], self._doubtful = (-1 if lead < 0 else 1), bool(abs(lead) < 0.05)
        return signs

    @cached_property
    def _guides(self) -> tuple[Floats, NDArray[np.bool_]]:
        """The votes' singular vectors, and whether the items point one way along each.

        If so the vector rises with the ones, and otherwise it is skewed to the right. No seed
        enters, so no sign varies.
        """
        votes = dichotomised(merged(self._votes))
        spec = VotesSpec(votes.member_index, votes.item_index, votes.answer, *votes.shape)
        vectors = _core.singular_vectors(spec, self._dims).reshape(-1, self._dims)
        item, (yeas, nays) = votes.item_index, votes.tallies()
        centred: Floats = votes.yea - (yeas / (yeas + nays))[item]
        slopes = np.array([np.bincount(item, centred * v[votes.member_index]) for v in vectors.T])
        one_way = np.abs(slopes.sum(axis=1)) > (2 * _ONE_WAY - 1) * np.abs(slopes).sum(axis=1)
        lean = np.where(one_way, slopes.sum(axis=1), (vectors**3).sum(axis=0))
        return np.where(lean < 0, -vectors, vectors), one_way


def frames_of(
    x: Floats,
    used: NDArray[np.bool_],
    settings: Mapping[str, Any],
    orient: Orient,
) -> Frames:
    """By the anchors; or else standard over `used`, or left as they are, and turned."""
    if anchors := settings.get("anchors"):
        return anchored_frames(x, np.array(anchors["rows"]), np.array(anchors["points"]))
    if not settings.get("standardise", True):
        return own_frames(x, used, free_axes(settings), orient)
    return standard_frames(x, used, None if prior_fixes_sign(settings) else orient)


def _republicans(votes: RollCall) -> NDArray[np.intp] | None:
    """The Republicans, if they and the Democrats make up most of the chamber."""
    if "party" not in votes.members:
        return None
    party = votes.members["party"].astype(str).str.strip().str.lower()
    right, left = party.isin(_REPUBLICAN), party.isin(_DEMOCRAT)
    is_american = right.any() and left.any() and (right | left).mean() > 0.5
    return np.flatnonzero(right) if is_american else None
