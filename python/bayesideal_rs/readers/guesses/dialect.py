"""How delimited text was written: its separator, its width, and whether its quotes close."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

_SEPARATORS = "\t;,|"
_SAMPLE_ROWS = 100


def split_rows(
    text: str, separator: str, quotes: bool, strict: bool = False
) -> Iterator[list[str]]:
    quoting: Any = csv.QUOTE_MINIMAL if quotes else csv.QUOTE_NONE
    lines = io.StringIO(text, newline=None)
    return csv.reader(
        lines, delimiter=separator, skipinitialspace=True, quoting=quoting, strict=strict
    )


def usual_width(text: str, separator: str, quotes: bool) -> tuple[int, float]:
    """The length of row that accounts for the most cells, and the share of rows that have it."""
    lengths: list[int] = []
    rows = split_rows(text[: 1 << 20], separator, quotes)
    # A wrong separator can make a whole line one field, longer than the csv module allows.
    with suppress(csv.Error):
        lengths.extend(islice((len(row) for row in rows if "".join(row).strip()), _SAMPLE_ROWS))
    counts = Counter(length for length in lengths if length > 1)
    width = max(counts, key=lambda length: length * counts[length], default=1)
    return width, counts[width] / max(len(lengths), 1)


def find_separator(text: str, quotes: bool) -> str:
    """The separator that splits the most rows alike. Ties go to the one least often in values."""
    alike = {mark: usual_width(text, mark, quotes)[1] for mark in _SEPARATORS}
    # Decimal commas split every row alike, even a ragged one, but they do not split the header.
    lines = text[: 1 << 16].splitlines()
    first = next((at for at, line in enumerate(lines) if "," in line), 0)
    if first and any(mark in lines[first - 1] and mark in lines[first] for mark in "\t;|"):
        del alike[","]
    best = max(alike, key=alike.__getitem__)
    return " " if alike[best] < 0.2 and usual_width(text, " ", quotes)[1] > 0.6 else best


def check_quotes(text: str, separator: str, width: int) -> None:
    """Refuse a quote that takes in the rows after it, whether or not a later one closes it."""
    # Prose has a space after its commas, so in most files those part no cells.
    spaced = f"{separator} " in text[: text.find("\n")]
    mark = re.compile(re.escape(separator) + ("" if spaced else "(?! )"))
    number = 0
    with suppress(csv.Error):
        for row in split_rows(text, separator, quotes=True, strict=True):
            if any(
                _holds_rows(row, at, mark, width) for at, cell in enumerate(row) if "\n" in cell
            ):
                break
            number += 1
        else:
            return
    raise ValueError(
        f"a quote opens in row {number + 1:,} and is not closed in its cell, so the rows after it "
        "would be lost. Close or remove it; or pass quotes=False if quotes are ordinary text here."
    )


def _holds_rows(row: list[str], column: int, mark: re.Pattern[str], width: int) -> bool:
    """Whether the lines of a cell, with the cells on either side, would make whole rows."""
    lengths = [len(mark.findall(line)) + 1 for line in row[column].split("\n") if line] or [0]
    lengths[0] += column
    lengths[-1] += len(row) - column - 1
    return len(lengths) > 1 and 3 * lengths.count(width) > 2 * len(lengths) and width > 1
