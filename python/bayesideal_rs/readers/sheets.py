"""Wide sheets, from a frame or from a text table whose header may take several rows."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bayesideal_rs.readers.layout import Sheet, is_small_number
from bayesideal_rs.readers.tables import TextTable, plain_text
from bayesideal_rs.votes.codes import UNKNOWN, Codebook
from bayesideal_rs.votes.dates import parse_dates
from bayesideal_rs.votes.labels import has_labels
from bayesideal_rs.votes.limits import MAX_CELLS, check_size
from bayesideal_rs.votes.record import BLANK

_MOST_HEADER_ROWS = 40


def frame_sheet(frame: pd.DataFrame, owner: str) -> Sheet:
    if frame.empty:
        raise ValueError(f"There are no votes in {owner}: its shape is {frame.shape}.")
    check_size(frame.size, MAX_CELLS, "cells")
    cells = np.empty(frame.shape, dtype=np.int32, order="F")
    words: list[Any] = [None]
    # A frame has few types and many columns, so columns of one type are taken together.
    types = np.array([str(dtype) for dtype in frame.dtypes])
    for dtype in np.unique(types):
        block = frame.iloc[:, types == dtype].to_numpy()
        positions, distinct = pd.factorize(block.ravel(order="F"))
        positions = np.where(positions < 0, 0, positions + len(words))
        cells[:, types == dtype] = positions.reshape(block.shape, order="F")
        words.extend(distinct)

    def describe_rows(positions: list[int]) -> pd.DataFrame:
        described = frame.iloc[:, positions].reset_index(drop=True)
        index = _index_frame(frame.index)
        return pd.concat(
            [index.drop(columns=described.columns, errors="ignore"), described], axis=1
        )

    def describe_columns(positions: list[int]) -> pd.DataFrame:
        return _index_frame(frame.columns[positions])

    vocabulary = np.array(words, dtype=object)
    return Sheet(
        owner, [*frame.columns], cells, vocabulary, frame.index, describe_rows, describe_columns
    )


def _index_frame(index: pd.Index) -> pd.DataFrame:
    """What an index says. The column "" holds labels that have no heading."""
    if not has_labels(index):
        return pd.DataFrame(index=range(len(index)))
    names = [name or (f"level_{i}" if i else "") for i, name in enumerate(index.names)]
    return index.to_frame(index=False).set_axis(names, axis=1)


def text_sheet(table: TextTable, codebook: Codebook) -> Sheet:
    top = table.header
    if table.source.header is None:
        table = replace(table, header=_last_header_row(table, codebook))

    def describe_rows(positions: list[int]) -> pd.DataFrame:
        described = table.frame(positions, keys=["column_1", table.names[0]])
        unheaded = {"column_1": ""} if positions[:1] == [0] else {}
        return plain_text(described).rename(columns=unheaded)

    def describe_columns(positions: list[int]) -> pd.DataFrame:
        return _header_frame(table, top, positions)

    names, words = table.names, table.grid.words
    return Sheet(
        table.source.name,
        [*names],
        table.body,
        words,
        table.rows + 1,
        describe_rows,
        describe_columns,
    )


def _last_header_row(table: TextTable, codebook: Codebook) -> int:
    """The row just above the votes, or -1 if they start at the top."""
    grid, top = table.grid, table.header
    rows = grid.cells[top : top + _MOST_HEADER_ROWS]
    distinct, inverse = np.unique(rows, return_inverse=True)
    words = grid.words[distinct]
    status = codebook.decode(words)
    is_vote = (status != BLANK) & ((status != UNKNOWN) | [is_small_number(w) for w in words])
    voted = is_vote[inverse].reshape(rows.shape)
    worded = ((status != BLANK) & ~is_vote)[inverse].reshape(rows.shape)
    columns = voted.any(axis=0) & (
        voted[len(rows) // 2 :].sum(0) >= worded[len(rows) // 2 :].sum(0)
    )
    if not columns.any():
        return top
    first = rows[0, columns]
    counted_off = len(first) > 2 and len(set(first)) == len(first)
    if voted[0, columns].any() and not worded[0, columns].any() and not counted_off:
        return top - 1 if top == 0 else -1
    last = 0
    for at in range(1, len(rows)):
        # A member's row of one unknown word, such as "ill", is not a header; dates or titles are.
        varied = len(set(rows[at, columns])) > 2 or rows[at - 1, 0] == 0 < at - 1
        if worded[at, columns].mean() > 0.5 and (varied or rows[at, 0] == 0):
            last = at
        elif rows[at, 0] and (voted[at, columns].any() or not worded[at, columns].any()):
            break
    return top + last


def _header_frame(table: TextTable, top: int, positions: list[int]) -> pd.DataFrame:
    """A column for each row of the header, named by the caption to the left of that row."""
    described = pd.DataFrame(index=range(len(positions)))
    if table.header < 0:
        return described
    cells: NDArray[np.int32]
    captioned = False
    for row in range(min(top, table.header), table.header + 1):
        cells = table.heading if row == table.header else table.grid.cells[row]
        if 2 * np.count_nonzero(cells[positions]) <= len(positions):
            continue
        left = cells[: positions[0]][cells[: positions[0]] > 0]
        values = pd.Series(table.column(cells[positions], "", is_key=True, checked=False))
        name = f"header_{row + 1}"
        if row < table.header and len(left) == 1:
            name, captioned = table.grid.words[left[0]], True
        elif row < table.header and "date" not in described and parse_dates(values) is not None:
            name = "date"
        described[name] = values
    described = plain_text(described)
    if described.columns.empty:
        return described
    # Among rows with no captions, the labels are the shortest that tell the columns apart.
    unique = [] if captioned else [c for c in described if c != "date" and described[c].is_unique]
    sizes = {c: described[c].astype(str).str.len().sum() for c in unique}
    label = min(sizes, key=sizes.__getitem__, default=described.columns[-1])
    return described.rename(columns={label: ""})
