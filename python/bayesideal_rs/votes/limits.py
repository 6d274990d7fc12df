"""Size limits, far above real use: all of Voteview is about 26 million votes."""

MAX_ENTRIES = 500_000_000
MAX_CELLS = 2_000_000_000
MAX_FILE_BYTES = 8_000_000_000


def check_size(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise ValueError(f"Too large: {count:,} {what}, and the limit is {limit:,}.")
