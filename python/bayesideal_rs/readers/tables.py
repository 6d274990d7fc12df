"""Tables as people save them: finding the header and the body, and making a frame."""

import io
import re
from collections.abc import Collection, Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bayesideal_rs.checks import FilePath
from bayesideal_rs.readers.cells import decimal_marks, number_form, type_column
from bayesideal_rs.readers.files import Source, open_source, reading
from bayesideal_rs.readers.grid import SAMPLE_ROWS, Grid, read_grid
from bayesideal_rs.readers.rdata_files import R_SUFFIXES, r_frame, read_r_object
from bayesideal_rs.text import key, listing

_UNIT = re.compile(r"[(\[](?![\d.,]+\)).*[)\]]|-+|%")
_TOTALS = frozenset(["total", "totals", "total:", "grandtotal", "sum", "summe", "gesamt", "合計"])


def read_table(
    path: FilePath,
    *,
    used: Iterable[str] | None = None,
    sheet: str | int | None = None,
    header: int | None = None,
    sep: str | None = None,
    decimal: str | None = None,
    encoding: str = "utf-8",
) -> pd.DataFrame:
    """Read an ordinary data table: CSV, Excel, Stata, Parquet or R, compressed or not.

    Args:
        used: the columns that matter, all by default; other names are ignored. If one of them
            holds numbers and stray text, or numbers with two readings, it is refused.
        sheet: the worksheet or R object, where there are several.
        header: the number of the header row, counting from 1, if it is not found.
        sep, decimal: the separator and the decimal mark, if they are not found.
        encoding: the encoding of a text file.
    """
    source = open_source(
        path, sheet=sheet, header=header, sep=sep, decimal=decimal, encoding=encoding
    )
    table = load(source)
    if isinstance(table, pd.DataFrame):
        return table
    return plain_text(table.frame(checked=table.names if used is None else set(used)))


def load(source: Source) -> "pd.DataFrame | TextTable":
    """The frame of a format that stores types, or the table of one that stores text."""
    if source.suffix in R_SUFFIXES:
        return r_frame(read_r_object(source), source.name)
    if source.suffix in (".parquet", ".pq"):
        with reading(source.name, "Parquet"):
            return pd.read_parquet(io.BytesIO(source.content))
    if source.suffix in (".feather", ".arrow"):
        with reading(source.name, "Feather"):
            return pd.read_feather(io.BytesIO(source.content))
    if source.suffix == ".dta":
        with reading(source.name, "a Stata file"):
            return pd.read_stata(io.BytesIO(source.content)).replace("", np.nan)
    grid = read_grid(source)
    return TextTable(source, grid, _find_header(source, grid))


def plain_text(frame: pd.DataFrame) -> pd.DataFrame:
    """The frame with text in place of the categoricals that kept it small while it was read."""
    frame = frame.reset_index(drop=True)
    for name, dtype in frame.dtypes.items():
        if isinstance(dtype, pd.CategoricalDtype):
            frame[name] = frame[name].astype(dtype.categories.dtype)
    return frame


@dataclass(frozen=True)
class TextTable:
    """A grid, and the position of its header row: -1 if it has none."""

    source: Source
    grid: Grid
    header: int

    @cached_property
    def heading(self) -> NDArray[np.int32]:
        """The header's cells."""
        cells, lengths = self.grid.cells, self.grid.lengths
        if self.header < 0:
            return np.zeros(cells.shape[1], dtype=np.int32)
        own: NDArray[np.int32] = cells[self.header]
        below = self.header + 1 + np.flatnonzero(cells[self.header + 1 :][:SAMPLE_ROWS, 0])
        # R's write.table gives the column of row names no header cell.
        one_short = (lengths[below] == len(own)).all() and lengths[self.header] == len(own) - 1
        return np.roll(own, 1) if one_short and cells[below, -1].any() else own

    @cached_property
    def rows(self) -> NDArray[np.intp]:
        """The body: no blank rows, units, repeated headers, or totals and notes at the foot."""
        cells = self.grid.cells
        in_body = np.asarray(cells.any(axis=1))
        in_body[: self.header + 1] = False
        probe = np.argmax(self.heading > 0)
        alike = np.flatnonzero(cells[:, probe] == self.heading[probe])
        in_body[alike[(cells[alike] == self.heading).all(axis=1)]] = False
        rows = np.flatnonzero(in_body)
        if len(rows) > 1 and self.header >= 0 and self._holds_units(rows[0]):
            rows = rows[1:]
        while len(rows) > 1 and self._is_footer(rows[-1]):
            rows = rows[:-1]
        if not rows.size:
            raise ValueError(f"{self.source.name} has no rows below its header.")
        self._check_lengths(rows)
        return rows

    def _holds_units(self, row: int) -> bool:
        """Whether a row only annotates the header, with cells such as (years) and [kg]."""
        cells = self.grid.cells[row]
        words = self.grid.words[cells[cells > 0]]
        return all(map(_UNIT.fullmatch, words))

    def _is_footer(self, row: int) -> bool:
        cells = self.grid.cells[row]
        first = self.grid.words[cells[np.argmax(cells > 0)]]
        if key(first) in _TOTALS:
            return True
        if np.count_nonzero(cells) > 1 or np.count_nonzero(self.heading) < 2:
            return False
        # A lone cell may also be a member with no votes, but that is not set off or a sentence.
        set_off = self.grid.lengths[row] == 1 or np.count_nonzero(self.grid.cells[row - 1]) == 0
        return not decimal_marks(first) and bool(set_off or ":" in first or first.count(" ") > 3)

    def _check_lengths(self, rows: NDArray[np.intp]) -> None:
        """Refuse a row with a cell too many or too few: its values are in the wrong columns."""
        named = np.flatnonzero(self.heading)
        lengths = self.grid.lengths[rows]
        width = named[-1] + 1 if named.size else int(np.median(lengths))
        written = max(width, self.grid.lengths[self.header] if self.header >= 0 else 0)
        wrong = (lengths < width) | np.asarray(self.grid.cells[:, written:].any(axis=1))[rows]
        if wrong.any():
            at = np.argmax(wrong)
            raise ValueError(
                f"Row {rows[at] + 1} of {self.source.name} has {lengths[at]} cells, but the table "
                f"has {width} columns. Look for a missing cell or an unquoted "
                "separator; or pass header= or sep= if they were misjudged."
            )

    @cached_property
    def body(self) -> NDArray[np.int32]:
        first, last = self.rows[[0, -1]]
        unbroken = last - first + 1 == len(self.rows)
        return self.grid.cells[first : last + 1] if unbroken else self.grid.cells[self.rows]

    @cached_property
    def names(self) -> list[str]:
        """Each column's header, or "" where it has none."""
        return [" ".join(word.split()) for word in self.grid.words[self.heading]]

    @cached_property
    def decimal(self) -> str | None:
        """The decimal mark, if the user or the file's other numbers settle it."""
        if self.source.decimal or not self.grid.separator:
            return self.source.decimal or "."
        seen = {decimal_marks(number_form(word)) for word in self.grid.words[:100_000]} & set(".,")
        return seen.pop() if len(seen) == 1 else None

    def column(self, cells: NDArray[np.int32], name: str, is_key: bool, checked: bool) -> Any:
        """The typed values of a column of the body, or of any other list of cells."""
        present = np.zeros(len(self.grid.words), dtype=bool)
        present[cells] = True
        words = self.grid.words[present].tolist()
        codes = (np.cumsum(present, dtype=np.int32) - 1)[cells]

        def decimal() -> str | None:
            # Without semicolons, which go with decimal commas, 1.234 is what it seems.
            pointed = self.grid.separator != ";" and not any("," in word for word in words)
            return self.decimal or ("." if pointed else None)

        values, doubt, culprit = type_column(words, codes, decimal, is_key)
        if doubt and checked:
            row = self.rows[np.argmax(codes == culprit)] + 1
            raise ValueError(f"In {self.source.name}, row {row}, column {name!r}: {doubt}.")
        return values

    def frame(
        self,
        positions: Iterable[int] | None = None,
        keys: Collection[Hashable] = (),
        checked: Collection[str] = (),
    ) -> pd.DataFrame:
        """Columns as a frame indexed by row number, with text as categoricals."""
        columns: dict[str, Any] = {}
        folded_keys, folded_checks = set(map(key, keys)), set(map(key, checked))
        for at in range(len(self.names)) if positions is None else positions:
            name, cells = self.names[at] or f"column_{at + 1}", self.body[:, at]
            if name in columns:
                raise ValueError(f"{self.source.name} has two columns called {listing([name])}.")
            if self.names[at] or cells.any():
                columns[name] = self.column(
                    cells, name, key(name) in folded_keys, key(name) in folded_checks
                )
        return pd.DataFrame(columns, index=self.rows + 1, copy=False)


def _find_header(source: Source, grid: Grid) -> int:
    """The first row that is about as full as the table. Titles and notes above it are not."""
    if source.header is not None:
        if not isinstance(source.header, int) or not 0 <= source.header <= len(grid.cells):
            raise ValueError(
                f"header={source.header!r} is not a row of {source.name}: rows count from 1 to "
                f"{len(grid.cells):,}, and 0 means that there is no header."
            )
        return source.header - 1
    rows = np.flatnonzero(grid.cells[: 10 * SAMPLE_ROWS].any(axis=1))[:SAMPLE_ROWS]
    rows = rows[[not grid.words[grid.cells[row, 0]].startswith("# ") for row in rows]]
    if not rows.size:
        raise ValueError(f"{source.name} is empty.")
    filled = np.count_nonzero(grid.cells[rows], axis=1)
    at = int(np.argmax(filled > filled.max() / 2))
    # In a narrow table, a note such as "Exported, 3 May" is half as wide as the header too.
    fullest = int(np.argmax(filled))
    words = [word for word in grid.words[grid.cells[rows[fullest]]] if word]
    all_names = len(set(words)) == len(words) and not any(map(decimal_marks, words))
    no_corner = grid.cells[rows[at], 0] == 0 or grid.lengths[rows[at]] == filled[fullest] - 1
    set_off = rows[fullest] - rows[at] > fullest - at
    return int(rows[fullest if all_names and (set_off or not no_corner) else at])
