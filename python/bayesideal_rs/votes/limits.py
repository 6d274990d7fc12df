"""Size limits, far above real use: all of Voteview is about 26 million votes."""

MAX_ENTRIES = 500_000_000
MAX_CELLS = 2_000_000_000
MAX_FILE_BYTES = 8_000_000_000


def check_size(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise ValueError(f"Too large: {count:,} {what}, and the limit is {limit:,}.")


def check_area(area: int, filled: int, place: str) -> None:
    """Refuse a table that one stray cell or row would stretch far beyond its content."""
    if area > 20 * filled + 1_000_000:
        raise ValueError(f"{place}, far outside the rest of the table. Delete what is stray.")
    check_size(area, MAX_CELLS, "cells")
