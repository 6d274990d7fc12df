"""Pairing the user's rows with members or items: by label wherever the rows have labels."""

from functools import reduce
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bayesideal_rs.text import keys, listing
from bayesideal_rs.votes.labels import Kind, has_labels, is_shuffled


def rows_by_label(labels: pd.Index, frame: pd.DataFrame, what: str) -> NDArray[np.intp]:
    """For each row of `frame`, the position among `labels` of its id, or else of its name."""
    given = labels.to_flat_index().to_series()
    failing: list[Any] = []
    for column in (name for name in ("id", "name") if name in frame):
        for own, theirs in ((frame[column], given), (keys(frame[column]), keys(given))):
            once = np.flatnonzero(~theirs.duplicated(keep=False))
            found = pd.Index(theirs.iloc[once], dtype=object).get_indexer(own.astype(object))
            lost = (found < 0) | own.duplicated(keep=False).to_numpy()
            if not lost.any():
                return np.asarray(once[found])
            if not failing or lost.sum() < len(failing):
                failing = frame.get("name", frame["id"])[lost].tolist()
    raise ValueError(
        f"The labels of {what} must hold each id, or each name, once; that fails for "
        f"{listing(failing)}. To pair the rows in order, pass an array, or use "
        ".reset_index(drop=True)."
    )


def as_mask(mask: Any, frame: pd.DataFrame, kind: Kind) -> NDArray[np.bool_]:
    """Which rows of `frame` to keep; None keeps them all. A Series is read by its index."""
    if mask is None:
        return np.ones(len(frame), dtype=bool)
    if isinstance(mask, pd.Series) and has_labels(mask.index):
        if is_shuffled(mask.index) and len(mask) == len(frame):
            mask = mask.sort_index()
        else:
            mask = mask.iloc[rows_by_label(mask.index, frame, f"the mask of {kind}s")]
    array = np.asarray(mask)
    if array.dtype != bool or array.shape != (len(frame),):
        raise ValueError(
            f"{kind}s= must be {len(frame):,} values of True or False, one for each {kind}; "
            f"got shape {array.shape} and type {array.dtype}."
        )
    by_position = isinstance(mask, pd.Series) and not has_labels(mask.index)
    if by_position and mask.name in frame and _is_reordered(array, frame[mask.name]):
        raise ValueError(
            f"The mask was made from a column {mask.name!r} that seems to be in another order than "
            f"the {kind}s' own. Index it by id or name, or filter by {mask.name}=. To pair the "
            "rows in order, pass an array."
        )
    return array


def _is_reordered(mask: NDArray[np.bool_], column: pd.Series) -> bool:
    """Whether a mask splits a column's groups, though it keeps as many rows as whole ones have."""
    group = pd.factorize(column, use_na_sentinel=False)[0]
    sizes, kept = np.bincount(group), np.bincount(group, mask)
    # Bit n is set if some of the groups have n rows between them.
    totals = reduce(lambda bits, size: bits | bits << size, sizes.tolist(), 1)
    return bool(((kept > 0) & (kept < sizes)).any() and totals >> int(mask.sum()) & 1)


class AlignedFrame:
    """The `members` or `items` of a `RollCall`: a frame whose rows stay in the votes' order.

    A frame that is assigned, or sorted in place, is put back in that order by its ids.
    """

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, votes: Any, owner: type | None = None) -> pd.DataFrame:
        if votes is None:
            raise AttributeError(self.name)
        frame, index, _ = vars(votes)[self.name]
        # Whatever moves or removes rows in place gives the frame a new index.
        if frame.index is not index:
            self.__set__(votes, frame)
        return vars(votes)[self.name][0]  # type: ignore[no-any-return]

    def __set__(self, votes: Any, frame: pd.DataFrame) -> None:
        if self.name in vars(votes):
            frame = self._in_order(frame, vars(votes)[self.name][2])
        vars(votes)[self.name] = frame, frame.index, pd.Index(frame["id"], copy=True)

    def _in_order(self, frame: Any, ids: pd.Index) -> pd.DataFrame:
        if not isinstance(frame, pd.DataFrame) or "id" not in frame:
            raise ValueError(f"votes.{self.name} must be a pandas frame with the column 'id'.")
        given = pd.Index(frame["id"])
        if len(given) == len(ids) and given.is_unique:
            rows = given.get_indexer(ids)
            in_place = (rows == np.arange(len(rows))) | (rows < 0)
            # New ids on rows that have not moved are a relabelling.
            if in_place.all() and not has_labels(frame.index):
                return frame
            if (rows >= 0).all():
                return frame.take(rows).reset_index(drop=True)
        odd = [*ids[~ids.isin(given)], *given[~given.isin(ids) | given.duplicated()]]
        raise ValueError(
            f"votes.{self.name} needs one row for each of its {len(ids):,} ids, and no others; "
            f"that fails for {listing(odd)}. Add columns with merge(..., how='left'), and leave "
            f"out {self.name} with votes.filter."
        )
