"""Chooses which way the scale faces: from `right=`, from `anchors=`, or by a rule."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bayesideal_rs import _core
from bayesideal_rs.arrays import Floats
from bayesideal_rs.sampling.identify import Frames, anchored_frames, standard_frames
from bayesideal_rs.sampling.posterior import Rows
from bayesideal_rs.spec import Draws, VotesSpec
from bayesideal_rs.text import as_list, count_of, listing
from bayesideal_rs.votes.rollcall import RollCall

_REPUBLICAN = {"r", "rep", "republican", "republican party"}
_DEMOCRAT = {"d", "dem", "democrat", "democratic", "democratic party"}


class Orientation:
    """Checks the request before a run, and gives the frames that identify its draws.

    `used` marks the rows that fix the scale; `fixed` says that the prior fixes the sign.
    """

    def __init__(
        self,
        votes: RollCall,
        rows: Rows,
        used: NDArray[np.bool_],
        dims: int,
        right: Any,
        anchors: Any,
        fixed: bool,
    ) -> None:
        self._votes, self._rows, self._used, self._dims = votes, rows, used, dims
        self._fixed, self._right, self.anchors = fixed, None, None
        self._doubtful = False
        if right is not None and (fixed or anchors is not None):
            cause = "the prior's first_mean" if fixed else "anchors="
            raise ValueError(f"right= would be ignored, since {cause} already fixes the sign.")
        if anchors is not None:
            self.anchors = self._checked_anchors(anchors)
            self._note = f"The scale is pinned by {self._names(self.anchors[0])}."
        elif fixed:
            self._note = "The prior's means fix the sign."
        elif right is not None:
            self._right = self._find(right)
            if len(self._right) == len(votes.members):
                raise ValueError(f"right={right!r} matches every member, so it picks no side.")
            self._note = f"On the right: {self._described(right, self._right)}."
        elif (republicans := _republicans(votes)) is not None:
            self._right, self._note = republicans, "Republicans are on the right, by default."
        else:
            self._note = (
                "Without right=, the direction has no political meaning: the smaller or more "
                'extreme camp is positive. Pass right= before reading "left" and "right".'
            )

    @property
    def note(self) -> str:
        doubt = " That is near the centre, so the sign may change with the seed."
        return self._note + doubt * self._doubtful

    def _names(self, members: NDArray[np.intp]) -> str:
        return listing(self._votes.members["name"].iloc[members], quote=False)

    def _described(self, query: Any, members: NDArray[np.intp]) -> str:
        if not isinstance(query, Mapping) or any(map(callable, query.values())):
            return self._names(members)
        wanted = [f"{name} = {' or '.join(map(str, as_list(v)))}" for name, v in query.items()]
        return f"{', '.join(wanted)} ({count_of(len(members), 'member')})"

    def _find(self, query: Any) -> NDArray[np.intp]:
        try:
            return self._votes.find_members(query)
        except ValueError as error:
            gone = self._votes.dropped.query("kind == 'member'")
            hint = f" Dropped before fitting: {listing(gone['name'])}." if len(gone) else ""
            raise ValueError(f"{error}{hint}") from None

    def _checked_anchors(self, anchors: Any) -> tuple[NDArray[np.intp], Floats]:
        dims = self._dims
        if self._rows.periods is not None:
            raise ValueError("anchors= cannot pin a RandomWalk; set first_mean, or use right=.")
        shape = f"anchors must map {dims + 1} or more members to points with {dims} coordinates"
        if not isinstance(anchors, Mapping) or len(anchors) <= dims:
            raise ValueError(f"{shape}.")
        members = np.concatenate([self._find(query) for query in anchors])
        try:
            targets = np.array(list(anchors.values()), dtype=np.float64).reshape(len(members), dims)
        except (TypeError, ValueError):
            raise ValueError(f"{shape}.") from None
        if len(set(members)) < len(members) or not np.isfinite(targets).all():
            raise ValueError(f"{shape}, each member once and each point finite.")
        if np.linalg.matrix_rank(targets - targets.mean(axis=0)) < dims:
            raise ValueError(f"The anchors' points must span all {dims} dimensions.")
        return members, targets

    def frames(self, draws: Draws) -> Frames:
        if self.anchors is not None:
            return anchored_frames(draws["x"], *self.anchors)

        def orient(mean: Floats, frames: Frames) -> Floats:
            rotation = self._principal_axes(draws["beta"], frames)
            return rotation * self._signs(mean @ rotation)

        return standard_frames(draws["x"], self._used, None if self._fixed else orient)

    def _principal_axes(self, beta: NDArray[np.float32], frames: Frames) -> Floats:
        """The axes in order of the share of the votes' latent variance that each explains."""
        if self._dims == 1:
            return np.ones((1, 1))
        inverse = np.linalg.inv(frames.matrix).astype(np.float32)
        slopes = np.einsum("cdjk,cdlk->jl", beta, inverse, optimize=True) / inverse[..., 0, 0].size
        weights = np.add(*self._votes.tallies()) / (1 + (slopes**2).sum(axis=1))
        return np.linalg.eigh((slopes.T * weights) @ slopes).eigenvectors[:, ::-1]

    def _signs(self, mean: Floats) -> Floats:
        signs = np.ones(self._dims)
        if self._right is None or self._dims > 1:
            overlap = mean[self._used].T @ self._guides[self._rows.member[self._used]]
            signs = np.where(
                overlap[range(self._dims), np.abs(overlap).argmax(axis=1)] < 0, -1.0, 1
            )
        if self._right is not None:
            chosen = np.isin(self._rows.member, self._right)
            lead = mean[chosen, 0].mean() - mean[~chosen, 0].mean()
            signs[0], self._doubtful = (-1 if lead < 0 else 1), bool(abs(lead) < 0.05)
        return signs

    @cached_property
    def _guides(self) -> Floats:
        """The votes' singular vectors, skewed to the right. No seed enters, so no sign varies."""
        votes = self._votes
        spec = VotesSpec(votes.member_index, votes.item_index, votes.yea, *votes.shape)
        vectors = _core.singular_vectors(spec, self._dims).reshape(-1, self._dims)
        return np.where((vectors**3).sum(axis=0) < 0, -vectors, vectors)


def _republicans(votes: RollCall) -> NDArray[np.intp] | None:
    """The Republicans, if they and the Democrats make up most of the chamber."""
    if "party" not in votes.members:
        return None
    party = votes.members["party"].astype(str).str.strip().str.lower()
    right, left = party.isin(_REPUBLICAN), party.isin(_DEMOCRAT)
    is_american = right.any() and left.any() and (right | left).mean() > 0.5
    return np.flatnonzero(right) if is_american else None
