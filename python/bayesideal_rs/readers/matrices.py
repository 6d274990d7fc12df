"""Votes from a matrix or from index lists."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from bayesideal_rs.votes.codes import Codebook, Codes
from bayesideal_rs.votes.labels import label_frame
from bayesideal_rs.votes.limits import MAX_CELLS, check_size
from bayesideal_rs.votes.record import Record, as_flat, as_positions, dense_record


def matrix_record(Y: Any, codes: Codes | None, members_in: str | None) -> Record:
    """The record of an unlabelled members × items matrix."""
    values = _as_array(Y, "The votes")
    if values.ndim != 2 or 0 in values.shape:
        raise ValueError(
            f"The votes must be a members × items matrix, but their shape is {values.shape}."
        )
    codebook = Codebook(codes)
    width = values.shape[1]
    status = codebook.read(
        values.ravel(), lambda at: f"at row {at // width}, column {at % width} (counting from 0)"
    ).reshape(values.shape)
    status = status.T if members_in == "columns" else status
    members, items = (
        pd.DataFrame(index=range(len(status))),
        pd.DataFrame(index=range(len(status.T))),
    )
    return dense_record(status, members, items, codebook.lists_absences, codebook.scale)


def index_record(
    member_index: ArrayLike,
    item_index: ArrayLike,
    yea: ArrayLike,
    members: Any,
    items: Any,
    codes: Codes | None,
) -> Record:
    """The record of three parallel lists."""
    members = None if members is None else label_frame(members, None, "member")
    items = None if items is None else label_frame(items, None, "item")
    rows = as_positions(member_index, None if members is None else len(members), "member_index")
    columns = as_positions(item_index, None if items is None else len(items), "item_index")
    values = as_flat(_as_array(yea, "yea"))
    if not (values.shape == rows.shape == columns.shape and values.size):
        raise ValueError(
            "member_index, item_index and yea must be non-empty lists of one length, but their "
            f"shapes are {rows.shape}, {columns.shape} and {values.shape}."
        )
    codebook = Codebook(codes)
    status = codebook.read(values, lambda at: f"at yea[{at}]")
    return Record(
        rows,
        columns,
        status,
        label_frame(None, rows.max() + 1, "member") if members is None else members,
        label_frame(None, columns.max() + 1, "item") if items is None else items,
        codebook.lists_absences,
        scale=codebook.scale,
    )


def _as_array(values: Any, name: str) -> NDArray[Any]:
    """An array that pandas can hash, with masked cells missing."""
    if hasattr(values, "tocoo"):
        raise ValueError(
            "A sparse matrix cannot tell a nay from a missing vote. Use RollCall.from_indices."
        )
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise ValueError(f"{name} must have rows of one length: {error}") from error
    check_size(array.size, MAX_CELLS, "cells")
    masked = np.ma.is_masked(values)
    if array.dtype.kind in "US":
        array = array.astype(str).astype(object)
    elif array.dtype.kind in "biuf" and (masked or array.dtype.kind == "f"):
        array = array.astype(np.float64, copy=False)
    elif not array.dtype.isnative:
        array = array.astype(array.dtype.newbyteorder())
    return np.where(np.ma.getmaskarray(values), np.nan, array) if masked else array
