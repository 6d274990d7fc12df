"""Finding the block of votes in a wide table, among the columns that describe its rows."""

import re
from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bayesideal_rs.readers import aliases
from bayesideal_rs.text import as_list, key, listing, need_column
from bayesideal_rs.votes.codes import UNKNOWN, Codebook
from bayesideal_rs.votes.record import BLANK, NAY, YEA

LONG_ADVICE = "If there is one row for each vote, name its columns with member=, item= and vote=."
_SMALL_NUMBER = re.compile(r"-?\d")


@dataclass(frozen=True)
class Sheet:
    """A wide table, whose cell (r, c) holds `words[cells[r, c]]`."""

    owner: str
    names: list[Hashable]
    cells: NDArray[np.integer]
    words: NDArray[np.object_]
    # What to call each row in a message.
    row_names: Any
    # What is known of the rows, given the positions of the columns that are not votes.
    describe_rows: Callable[[list[int]], pd.DataFrame]
    # What is known of the columns at the given positions.
    describe_columns: Callable[[list[int]], pd.DataFrame]

    def positions(self, wanted: Any) -> list[int]:
        """The columns picked by a name, a list of names, or a slice of names or of positions."""
        header = pd.DataFrame(columns=pd.Index(self.names, tupleize_cols=False))

        def position(name: Hashable) -> int:
            return self.names.index(need_column(header, name, self.owner))

        if not isinstance(wanted, slice):
            return [position(name) for name in as_list(wanted)]
        start = position(wanted.start) if isinstance(wanted.start, str) else wanted.start
        stop = position(wanted.stop) + 1 if isinstance(wanted.stop, str) else wanted.stop
        return list(range(len(self.names))[start : stop : wanted.step])


def is_small_number(word: object) -> bool:
    """Whether a value looks like a vote code, whatever it may mean."""
    return bool(_SMALL_NUMBER.fullmatch(key(word)))


def vote_columns(sheet: Sheet, status: NDArray[np.int8], labels: list[int]) -> list[int]:
    """The positions of the votes: one run of columns, less `labels`.

    Only a column at either end can be set aside as a description, so a stray value among the
    votes is refused later, never skipped. A doubtful end is refused here.
    """
    unknown = (status == UNKNOWN).sum(axis=0)
    spoken = (status != BLANK).sum(axis=0)
    candidates = [
        at for at, name in enumerate(sheet.names) if at not in labels and (name != "" or spoken[at])
    ]
    stems = {at: re.sub(r"\d+", "#", key(sheet.names[at])) for at in candidates}
    voting = [at for at in candidates if 2 * unknown[at] < spoken[at]]
    stem, sharing = Counter(stems[at] for at in voting).most_common(1)[0] if voting else ("", 0)
    numbered = {at for at in candidates if stems[at] == stem and "#" in stem}
    numbered = numbered if 2 * sharing > len(voting) else set()

    def values(at: int) -> set[str]:
        said = sheet.cells[status[:, at] != BLANK, at]
        return set(map(key, sheet.words[pd.unique(said)]))

    def in_words(at: int) -> bool:
        return not values(at) <= {*"0123456789", "-1", "true", "false"}

    worded = bool(voting) and in_words(voting[len(voting) // 2])

    def describes(at: int) -> bool:
        if at in numbered:
            return False
        if aliases.fold(sheet.names[at]) in aliases.DESCRIPTIVE or is_row_label(sheet.names, at):
            return True
        if not spoken[at]:
            return False
        if at in voting:
            return worded and not in_words(at)
        own = values(at)
        partly_votes = 4 * (spoken[at] - unknown[at]) >= spoken[at] > len(own)
        return not (partly_votes or (not worded and all(map(is_small_number, own))))

    for _ in range(2):
        while candidates and describes(candidates[-1]):
            candidates.pop()
        # Beyond a description, a column that is not numbered like the votes is one too.
        last = max(
            (i for i, at in enumerate(candidates) if at in numbered), default=len(candidates)
        )
        beyond = [i for i in range(last + 1, len(candidates)) if describes(candidates[i])]
        candidates = candidates[: min(beyond, default=None)][::-1]
    _check_ends(sheet, status, candidates, stems)
    return candidates


def is_row_label(names: list[Hashable], at: int) -> bool:
    """Whether a column is where R or pandas wrote a table's row names."""
    unnamed = names[at] in ("", "Unnamed: 0", "...1") and any(name != "" for name in names)
    return unnamed and at == 0


def _check_ends(
    sheet: Sheet, status: NDArray[np.int8], block: list[int], stems: dict[int, str]
) -> None:
    """Refuse an end column that reads as votes but is named, or worded, unlike the rest."""
    if len(block) < 4:
        return
    cast = (status == YEA) | (status == NAY)
    with_digits = sum("#" in stems[at] for at in block)
    for end, others in ((block[0], block[1:]), (block[-1], block[:-1])):
        own = set(map(key, sheet.words[pd.unique(sheet.cells[cast[:, end], end])]))
        near = others[:: len(others) // 50 + 1]
        usual = set(map(key, sheet.words[pd.unique(sheet.cells[:, near][cast[:, near]])]))
        odd_name = "#" not in stems[end] and with_digits >= 0.75 * len(block)
        if own and (odd_name or (len(usual) > 1 and not own & usual)):
            name = sheet.names[end]
            ends = f"{sheet.names[block[0]]!r}, {sheet.names[block[-1]]!r}"
            raise ValueError(
                f"Column {name!r} of {sheet.owner} holds {listing(sorted(own))} but is unlike the "
                f"other columns of votes. If it is not votes, pass labels=[{name!r}]; if it is, "
                f"pass votes=slice({ends})."
            )


def check_block(
    sheet: Sheet, status: NDArray[np.int8], block: list[int], codebook: Codebook
) -> None:
    """Refuse a block of votes that is empty or holds a value with no meaning."""
    if not block:
        found = pd.unique(sheet.words[sheet.cells[:, -1]])
        raise ValueError(
            f"No columns of votes were found in {sheet.owner}, whose columns are "
            f"{listing(sheet.names)}; the last holds {listing(found)}. Say what the values mean "
            f'with codes={{"yea": [...], "nay": [...], "missing": [...]}}. {LONG_ADVICE}'
        )
    unknown = status[:, block] == UNKNOWN
    if unknown.any():
        row, at = np.unravel_index(np.argmax(unknown), unknown.shape)
        name = sheet.names[block[at]]
        column = block[at] + 1 if name == "" else name
        error = codebook.refusal(
            sheet.words[sheet.cells[row, block[at]]],
            f"in row {listing([sheet.row_names[row]])}, column {column!r} of {sheet.owner}",
            sheet.words[pd.unique(sheet.cells[:, block].ravel())],
        )
        lone = unknown.any(axis=0).sum() <= 3
        advice = f" If that column is not votes, pass labels=[{name!r}]." if lone else ""
        raise ValueError(f"{error}{advice}")
