"""Which rows of a grid are the table: not its title, units, repeated headers, totals or notes."""

import re
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from bayesideal_rs.readers.grid import Grid, HeadedGrid
from bayesideal_rs.text import key, listing, words
from bayesideal_rs.votes.notes import note

Rows = NDArray[np.intp]
TOTALS = words(
    "total totals subtotal grandtotal sum summe gesamt insgesamt zwischensumme totaal totale "
    "totalt итого всего 合計 小計 合计 总计 합계 mean average"
)
_TOTAL = re.compile(rf"\b({'|'.join(TOTALS)})\b", re.IGNORECASE)
_UNIT = re.compile(r"[(\[](?![\d.,]+\)).*[)\]]|-+|%")
_SAMPLE = 100


def find_header(grid: Grid) -> int:
    """The first row that is about as full as the table. Titles and notes above it are not."""
    rows = np.flatnonzero(grid.cells[: 10 * _SAMPLE].any(axis=1))[:_SAMPLE]
    filled = np.count_nonzero(grid.cells[rows], axis=1)
    # A row that opens with "# " is a comment, unless it is as full as the rows after it.
    marked = np.array([word.startswith("# ") for word in grid.words[grid.cells[rows, 0]]])
    comments = marked & ((filled != filled[~marked].max(initial=0)) | np.append(marked[1:], False))
    rows, filled = rows[~comments], filled[~comments]
    at, fullest = int(np.argmax(filled > filled.max() / 2)), int(np.argmax(filled))
    # In a narrow table, a note such as "Exported, 3 May" is half as wide as the header too.
    cells = grid.cells[rows[fullest]][grid.cells[rows[fullest]] > 0]
    all_names = len(set(cells)) == len(cells) and np.isnan(grid.numbers.take(cells).either).all()
    no_corner = grid.cells[rows[at], 0] == 0 or grid.lengths[rows[at]] == filled[fullest] - 1
    set_off = rows[fullest] - rows[at] > fullest - at
    return int(rows[fullest if all_names and (set_off or not no_corner) else at])


def body_rows(table: HeadedGrid) -> Rows:
    """The rows below the header, less blank ones, units, repeated headers and footnotes."""
    grid, heading = table.grid, table.heading
    rows = np.flatnonzero(grid.cells.any(axis=1))
    leave_out(table, rows[: np.searchsorted(rows, table.top)], "above the header", "header")
    rows = rows[np.searchsorted(rows, max(table.header + 1, table.top)) :]
    probe = np.argmax(heading > 0)
    alike = np.flatnonzero(grid.cells[:, probe] == heading[probe])
    alike = alike[np.isin(alike, rows)] if (alike > table.header).any() else alike[:0]
    gone = leave_out(table, alike[(grid.cells[alike] == heading).all(axis=1)], "a repeated header")
    if len(rows) > 1 and table.header >= 0 and all(map(_UNIT.fullmatch, grid.filled(rows[0]))):
        gone += leave_out(table, rows[:1], "units")
    # Footnotes are lone cells. So is a member with no votes, but that is not set off or a sentence.
    foot = len(rows)
    while foot > 1 and len(grid.filled(rows[foot - 1])) == 1 < np.count_nonzero(heading):
        foot -= 1
    notes = np.logical_or.accumulate([_is_footnote(grid, row) for row in rows[foot:]], dtype=bool)
    gone += leave_out(table, rows[foot:][notes], "a footnote")
    rows = np.setdiff1d(rows, gone, assume_unique=True) if gone else rows
    if not rows.size:
        raise ValueError(f"{table.source.name} has no rows below its header.")
    return rows


def _is_footnote(grid: Grid, row: int) -> bool:
    (text,) = grid.filled(row)
    set_off = not grid.cells[row - 1].any() or (grid.lengths[row] == 1 and " " in text)
    is_prose = ":" in text or text.count(" ") > 4 or text[0] in "*#"
    return bool(set_off or is_prose) and np.isnan(grid.numbers.either[grid.cells[row].max()])


def leave_out(table: HeadedGrid, rows: Rows, why: str, option: str = "keep_rows") -> list[int]:
    """Those of `rows` that the user did not ask to keep, with a note that they went."""
    gone = [row for row in rows.tolist() if not table.source.options.keeps(row + 1)]
    if gone:
        opening = ", ".join(table.grid.filled(gone[0]))[:40]
        note(
            f"Left out row {listing([row + 1 for row in gone])} of {table.source.name} "
            f"({opening!r}), as {why} ({option}=)."
        )
    return gone


def without_totals(table: HeadedGrid, rows: Rows) -> Rows:
    """`rows` less the totals at either end. A row that could be a total or data is refused."""
    while len(rows) > 2 and (totals := [at for at in (-1, 0) if _is_total(table, rows, at)]):
        leave_out(table, rows[totals[:1]], "a total")
        rows = np.delete(rows, totals[0])
    if sums := [row + 1 for row in _other_sums(table, rows)]:
        raise _doubt(table, sums)
    return rows


def _other_sums(table: HeadedGrid, rows: Rows) -> list[int]:
    """Rows that add up the rows above them: subtotals, and a last row under any label."""
    grid, labels, either = table.grid, table.grid.cells[:, 0][rows], table.values
    texts = np.flatnonzero(np.isnan(either) & (np.bincount(labels, minlength=len(either)) > 0))
    named = [word for word in texts.tolist() if _TOTAL.search(grid.words[word])]
    named = [word for word in named if key(grid.words[word]) not in ("mean", "average")]

    def adds_up(start: int, stop: int, least: int) -> bool:
        """Whether every number of a row is a sum, and at `least` so many exceed all their parts."""
        values, beyond = either[grid.cells[rows[stop]]], 0
        for column in np.flatnonzero(~np.isnan(values)):
            parts = either[grid.cells[:, column][rows[start:stop]]]
            if not np.isclose(values[column], np.nansum(parts), 0.005):
                return False
            beyond += abs(values[column]) > np.nanmax(np.abs(parts), initial=0)
        return beyond >= least and stop - start > least

    stops = np.flatnonzero(np.isin(labels, named))[:1000].tolist() if named else []
    found = [stop for last, stop in pairwise([-1, *stops]) if adds_up(last + 1, stop, 1)]
    # Where "total" is a category, a few of its rows add up by chance.
    found *= 2 * len(found) >= len(stops)
    found += [len(rows) - 1] * bool(labels[-1] in texts and adds_up(0, len(rows) - 1, 2))
    return [
        row for row in np.unique(rows[found]).tolist() if not table.source.options.keeps(row + 1)
    ]


def _doubt(table: HeadedGrid, numbers: list[int]) -> ValueError:
    return ValueError(
        f"Row {numbers[0]} of {table.source.name}, labelled "
        f"{table.grid.filled(numbers[0] - 1)[0]!r}, may be a total or may be data. List it, and "
        f"any like it, in skip_rows={numbers} to leave it out, or in keep_rows={numbers} to "
        "read it."
    )


def _is_total(table: HeadedGrid, rows: Rows, at: int) -> bool:
    grid, row = table.grid, rows[at]
    own = grid.cells[row]
    label = int(np.argmax(own > 0))
    text = grid.words[own[label]]
    named = key(text).rstrip(":") in TOTALS
    # "Total (all)", or no label at all, goes only if it adds up.
    may_be = label > 0 or bool(_TOTAL.search(text)) or "all" in text.casefold().split()
    if not (named or may_be) or table.source.options.keeps(row + 1):
        return False
    either, others = table.values, np.delete(rows, at)
    # A label that other rows share is a category, or else it closes each group with a subtotal.
    shared = np.flatnonzero(grid.cells[others, label] == own[label])
    if shared.size and named:
        others = others[shared[-1] + 1 :] if at else others[: shared[0]]
    numeric = ~np.isnan(either[own])
    values, rest = either[own[numeric]], either[grid.cells[others][:, numeric]]
    sums, counts = np.nansum(rest, axis=0), (~np.isnan(rest)).sum(axis=0)
    adds_up = np.isclose(values, sums, 0.005) | np.isclose(values, sums / counts.clip(1), 0.005)
    fits = (rest <= values).any(axis=0) & (rest >= values).any(axis=0)
    is_sum = len(others) > 1 and values.size > 0 and adds_up.all()
    if not named:
        return bool(is_sum and values.size > 1 and len(others) > 2 and not fits.all())
    if shared.size and not (is_sum and len(others) > 2 and not fits.any()):
        return False
    among_numbers = not np.isnan(either[grid.cells[others, label]]).any()
    if not shared.size and (among_numbers or not counts.all() or (is_sum and not fits.all())):
        return True
    if not shared.size and fits.all() and not is_sum and values.size:
        note(f"Row {row + 1} of {table.source.name} is no total, and is read as data (skip_rows=).")
        return False
    raise _doubt(table, [int(row) + 1])
