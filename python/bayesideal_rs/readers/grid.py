"""The cells of a delimited text file or a worksheet, before any of them has a meaning."""

import io
import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import compute, csv

from bayesideal_rs.readers.files import Source, reading
from bayesideal_rs.readers.formats.workbook import WORKBOOK_SUFFIXES, worksheet_rows
from bayesideal_rs.readers.guesses import dialect
from bayesideal_rs.readers.guesses.values import Numbers, read_numbers
from bayesideal_rs.votes.limits import check_area
from bayesideal_rs.votes.notes import note


@dataclass(frozen=True)
class Grid:
    """`words[cells[r, c]]` is a cell's text, and word 0 is the empty one.

    Vote files repeat a few words millions of times, so all parsing is done on `words`.
    """

    cells: NDArray[np.int32]
    words: NDArray[np.object_]
    # How many cells each row was written with, empty ones included.
    lengths: NDArray[np.int32]
    separator: str = ""

    @cached_property
    def numbers(self) -> Numbers:
        return read_numbers(self.words)

    def distinct(self, cells: NDArray[np.int32]) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
        """Each cell's position among the words that these cells use; those words; their counts."""
        if len(cells) < len(self.words):
            own, positions, counts = np.unique(cells, return_inverse=True, return_counts=True)
            return positions, own, counts
        uses = np.bincount(cells, minlength=len(self.words))
        return (
            (np.cumsum(uses > 0, dtype=np.int32) - 1)[cells],
            np.flatnonzero(uses),
            uses[uses > 0],
        )

    def filled(self, row: int) -> list[str]:
        """The text of a row's cells that have any."""
        return list(self.words[self.cells[row][self.cells[row] > 0]])


@dataclass(frozen=True)
class HeadedGrid:
    """A grid, with the positions of the table's `top` row and of its `header`: -1 for none."""

    source: Source
    grid: Grid
    top: int
    header: int

    @cached_property
    def heading(self) -> NDArray[np.int32]:
        """The header's cells."""
        cells, lengths = self.grid.cells, self.grid.lengths
        if self.header < 0:
            return np.zeros(cells.shape[1], dtype=np.int32)
        own: NDArray[np.int32] = cells[self.header]
        below = self.header + 1 + np.flatnonzero(cells[self.header + 1 :][:100, 0])
        # R's write.table gives the column of row names no header cell.
        one_short = (lengths[below] == len(own)).all() and lengths[self.header] == len(own) - 1
        like_r = cells[below, -1].any() and len(set(cells[below, 0])) == len(below)
        given, name = self.source.options.row_names, self.source.name
        if not (one_short and (like_r if given is None else given)):
            return own
        note(f"The header of {name} is a cell short, so column 1 is row names (row_names=).")
        return np.roll(own, 1)

    @cached_property
    def names(self) -> list[str]:
        """Each column's header, or "" where it has none."""
        return [" ".join(word.split()) for word in self.grid.words[self.heading]]

    @cached_property
    def decimal(self) -> str | None:
        """The decimal mark, if the user or the file settles it; "?" if a point is likely."""
        if self.source.options.decimal or not self.grid.separator:
            return self.source.options.decimal or "."
        marks = self.grid.numbers.marks()
        return marks.pop() if len(marks) == 1 else None if self.grid.separator == ";" else "?"

    @cached_property
    def values(self) -> NDArray[np.float64]:
        """Each word as a number, or NaN."""
        return self.grid.numbers.comma if self.decimal == "," else self.grid.numbers.either


def read_grid(source: Source) -> Grid:
    if source.suffix in WORKBOOK_SUFFIXES:
        rows = worksheet_rows(source)
        codes, words = _vocabulary(pa.chunked_array([[cell for row in rows for cell in row]]))
        return Grid(codes.reshape(len(rows), -1), words, np.full(len(rows), len(rows[0]), np.int32))
    text, separator = source.text(), source.options.sep
    if not text or text.isspace():
        raise ValueError(f"{source.name} is empty.")
    if hint := re.match(r'"?sep=(.)"?[,;\t]*(?=[\r\n])', text):
        text, separator = text[hint.end() :], separator or hint[1]
    quotes = source.options.quotes and '"' in text
    with reading(source.name, "delimited text"):
        return _delimited(text, separator or dialect.find_separator(text, quotes), quotes)


def _delimited(text: str, separator: str, quotes: bool) -> Grid:
    if separator == " ":
        # Runs of spaces, and spaces at either end of a line, part nothing.
        squeezed = re.compile(r'("[^"\n]*")|^ +| +(?=\r?$)|( ) +', re.MULTILINE)
        text = squeezed.sub(lambda match: match[1] or match[2] or "", text)
    text = text if text.endswith("\n") else text + "\n"
    width = dialect.usual_width(text, separator, quotes)[0]
    names = [str(column) for column in range(width)]
    irregular: dict[int, str] = {}

    def set_aside(row: Any) -> str:
        irregular[row.number - 1] = row.text
        return "skip"

    content = text.encode()
    table = csv.read_csv(
        pa.input_stream(io.BytesIO(content)),
        # Rows are numbered for `set_aside` only when they are read on one thread.
        csv.ReadOptions(
            use_threads=False,
            block_size=min(len(content) + 1, 1 << (30 if quotes else 24)),
            column_names=names,
        ),
        csv.ParseOptions(
            delimiter=separator,
            quote_char='"' if quotes else False,
            newlines_in_values=quotes,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
    )
    if quotes and any("\n" in row for row in irregular.values()):
        dialect.check_quotes(text, separator, width)
    odd_rows = [next(dialect.split_rows(row, separator, quotes), []) for row in irregular.values()]
    chunks = [chunk for column in table.columns for chunk in column.chunks]
    chunks.append(pa.array([cell for row in odd_rows for cell in row], pa.string()))
    codes, words = _vocabulary(pa.chunked_array(chunks))
    n_rows = len(table) + len(irregular)
    if quotes and _may_have_open_quote(text, separator, n_rows, words):
        dialect.check_quotes(text, separator, width)
    cells, odd_cells = codes[: width * len(table)].reshape(width, -1).T, codes[width * len(table) :]
    lengths = np.full(n_rows, width, dtype=np.int32)
    if irregular:
        odd = np.array(list(irregular))
        lengths[odd] = sizes = np.array([len(row) for row in odd_rows])
        longest = f"row {np.argmax(lengths) + 1:,} has {lengths.max():,} cells"
        check_area(n_rows * max(width, int(lengths.max())), len(codes), longest)
        regular, cells = cells, np.zeros((n_rows, max(width, lengths.max())), np.int32, order="F")
        cells[np.delete(np.arange(n_rows), odd), :width] = regular
        columns = np.arange(len(odd_cells)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
        cells[np.repeat(odd, sizes), columns] = odd_cells
    return Grid(cells, words, lengths, separator)


def _may_have_open_quote(text: str, separator: str, n_rows: int, words: Any) -> bool:
    """The signs: a cell of several lines, or with a quote and a separator; an odd last row."""
    n_lines = text.count("\n") + text.count("\r") - text.count("\r\n")
    open_at_end = text[text.rfind("\n", 0, -1) + 1 :].count('"') % 2 == 1
    return n_rows < n_lines or open_at_end or any('"' in w and separator in w for w in words)


def _vocabulary(cells: Any) -> tuple[NDArray[np.int32], NDArray[np.object_]]:
    """Each cell's word, without stray spaces, and the words."""
    chunks = cells.dictionary_encode().chunks
    words = compute.replace_substring(chunks[0].dictionary, "\u200b", "")
    # The parser takes quotes after a space, as in `a, "b"`, for part of the value.
    words = compute.replace_substring_regex(words, r'^ +"([^"]*)" *$', r"\1")
    words = pa.concat_arrays([pa.array([""]), compute.utf8_trim_whitespace(words)])
    merged = words.dictionary_encode()
    word_of = merged.indices.to_numpy()[1:]
    codes = np.concatenate([word_of[chunk.indices.to_numpy()] for chunk in chunks])
    return codes, merged.dictionary.to_numpy(zero_copy_only=False)
