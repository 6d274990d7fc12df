"""Medians over seeds, and Markdown."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import median

from plan import Record


@dataclass(frozen=True)
class Runs:
    """The records of one side on one case, a record for each seed."""

    records: list[Record]

    def __len__(self) -> int:
        return len(self.records)

    def __getitem__(self, name: str) -> float:
        """The median, or NaN if nothing was measured."""
        return median(record[name] for record in self.records) if self.records else math.nan

    @property
    def first(self) -> Record:
        return self.records[0]


NO_RUNS = Runs([])

# By case, then by side, in the order of the plan. What was not measured is left out.
Results = dict[str, dict[str, Runs]]


def figure(value: float, unit: str = "") -> str:
    """Three significant digits, without an exponent."""
    if not math.isfinite(value):
        return "–"
    decimals = 2 - math.floor(math.log10(abs(value))) if value else 0
    return f"{round(value, decimals):,.{max(0, decimals)}f}{unit}"


def count(value: float) -> str:
    return f"{value:,.0f}" if math.isfinite(value) else "–"


def times(ratio: float) -> str:
    return figure(ratio, "×")


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """A table and the blank line after it, or nothing if there are no rows."""
    lines = [f"| {' | '.join(map(str, row))} |\n" for row in (header, *rows)]
    if len(lines) == 1:
        return ""
    return "".join([lines[0], "|---" * len(header), "|\n", *lines[1:], "\n"])
