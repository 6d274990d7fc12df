"""The cells of a delimited text file or a worksheet, before any of them has a meaning."""

import csv
import io
import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bayesideal_rs.readers.files import Source, reading
from bayesideal_rs.text import plain
from bayesideal_rs.votes.limits import MAX_CELLS, check_size

EXCEL_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
SAMPLE_ROWS = 100
_SEPARATORS = "\t;,|"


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


def read_grid(source: Source) -> Grid:
    return _worksheet(source) if source.suffix in EXCEL_SUFFIXES else _delimited(source)


def _worksheet(source: Source) -> Grid:
    from python_calamine import CalamineWorkbook

    with reading(source.name, "a workbook"):
        book = CalamineWorkbook.from_filelike(io.BytesIO(source.content))
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names
        }
    # A sheet of one column is a cover or notes, unless there is nothing else.
    tables = [name for name, sheet in sheets.items() if sheet.width > 1 and sheet.height > 1]
    names = tables if tables and source.sheet is None else list(sheets)
    sheet = sheets[source.choose(names, "sheets")]
    check_size((sheet.total_height + 1) * (sheet.total_width + 1), MAX_CELLS // 10, "cells")
    rows = sheet.to_python(skip_empty_area=False) or [[""]]
    text = np.array([[str(plain(cell)) for cell in row] for row in rows], dtype=object)
    positions, distinct = pd.factorize(text.ravel())
    codes, words = _vocabulary(list(distinct))
    lengths = np.full(len(text), text.shape[1], dtype=np.int32)
    return Grid(codes[positions].reshape(text.shape), words, lengths)


def _delimited(source: Source) -> Grid:
    import pyarrow as pa  # type: ignore[import-untyped]
    from pyarrow import csv as arrow_csv

    text, separator = source.text(), source.sep
    if not text or text.isspace():
        raise ValueError(f"{source.name} is empty.")
    if hint := re.match(r'"?sep=(.)"?[,;\t]*(?=[\r\n])', text):
        text, separator = text[hint.end() :], separator or hint[1]
    irregular: dict[int, list[str]] = {}

    def set_aside(row: Any) -> str:
        irregular[row.number - 1] = next(iter(_sample(row.text, str(separator))), [])
        return "skip"

    with reading(source.name, "delimited text"):
        separator = separator or _find_separator(text)
        if separator == " ":
            text, separator = _spaces_to_tabs(text), "\t"
        width = _usual_width(_sample(text, separator))[0]
        names = [str(column) for column in range(width)]
        table = arrow_csv.read_csv(
            pa.py_buffer((text if text.endswith("\n") else text + "\n").encode()),
            # Rows are numbered for `set_aside` only when they are read on one thread.
            arrow_csv.ReadOptions(use_threads=False, column_names=names, block_size=1 << 24),
            arrow_csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()), check_utf8=False
            ),
        )
    chunks = [chunk for column in table.columns for chunk in column.chunks]
    encoded = pa.chunked_array(chunks, pa.string()).dictionary_encode().chunks
    distinct = encoded[0].dictionary.to_pylist() if encoded else []
    codes, words = _vocabulary(distinct + [cell for row in irregular.values() for cell in row])
    parts = [codes[chunk.indices.to_numpy()] for chunk in encoded] or [codes[:0]]
    cells = np.concatenate(parts).reshape(width, -1).T
    lengths = np.full(len(cells) + len(irregular), width, dtype=np.int32)
    if irregular:
        lengths[list(irregular)] = [len(row) for row in irregular.values()]
        cells = _put_back(cells, list(irregular), codes[len(distinct) :], lengths)
    return Grid(cells, words, lengths, separator)


def _put_back(
    regular: NDArray[np.int32],
    rows: list[int],
    codes: NDArray[np.int32],
    lengths: NDArray[np.int32],
) -> NDArray[np.int32]:
    """All the rows in file order, given the irregular `rows` and their `codes` end to end."""
    shape = len(lengths), max(regular.shape[1], int(lengths.max()))
    check_size(shape[0] * shape[1], MAX_CELLS, "cells")
    cells = np.zeros(shape, dtype=np.int32, order="F")
    cells[np.delete(np.arange(shape[0]), rows), : regular.shape[1]] = regular
    for row, own in zip(rows, np.split(codes, np.cumsum(lengths[rows])[:-1]), strict=True):
        cells[row, : len(own)] = own
    return cells


def _vocabulary(texts: list[str]) -> tuple[NDArray[np.int32], NDArray[np.object_]]:
    """Each text's word, without stray spaces, and the words."""
    positions, words = pd.factorize(np.array(["", *map(_trim, texts)], dtype=object))
    return positions[1:].astype(np.int32), np.asarray(words, dtype=object)


def _trim(text: str) -> str:
    word = text.replace("\u200b", "").strip()
    # The parser takes quotes after a space, as in `a, "b"`, for part of the value.
    if text[:1] == " " and len(word) > 1 and word[0] == word[-1] == '"':
        return word[1:-1].replace('""', '"').strip()
    return word


def _sample(text: str, separator: str) -> list[list[str]]:
    lines = io.StringIO(text[: 1 << 20], newline=None)
    rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    sample: list[list[str]] = []
    # A wrong separator can make a whole line one field, longer than the csv module allows.
    with suppress(csv.Error):
        sample.extend(islice((row for row in rows if "".join(row).strip()), SAMPLE_ROWS))
    return sample


def _usual_width(rows: list[list[str]]) -> tuple[int, int]:
    """The row length that accounts for the most cells, and how many rows have it."""
    counts = Counter(map(len, rows)).items()
    return max(counts, key=lambda pair: (pair[0] > 1) * pair[0] * pair[1], default=(1, 0))


def _find_separator(text: str) -> str:
    """The separator that splits the most rows alike. Ties go to the one least often in values."""
    samples = {separator: _sample(text, separator) for separator in _SEPARATORS + " "}

    def rows_alike(separator: str) -> float:
        width, count = _usual_width(samples[separator])
        return count / len(samples[separator]) if width > 1 else 0.0

    best = max(_SEPARATORS, key=rows_alike)
    return " " if rows_alike(best) < 0.2 and rows_alike(" ") > 0.6 else best


def _spaces_to_tabs(text: str) -> str:
    lines = (line.strip() for line in text.splitlines())
    out = io.StringIO()
    csv.writer(out, delimiter="\t").writerows(
        csv.reader(lines, delimiter=" ", skipinitialspace=True)
    )
    return out.getvalue()
