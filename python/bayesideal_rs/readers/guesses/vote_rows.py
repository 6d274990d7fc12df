"""Which rows of a wide table hold votes: not the header's, and not tallies or results."""

import re
from collections.abc import Hashable, Sequence

import numpy as np
from numpy.typing import NDArray

from bayesideal_rs.readers.grid import Grid
from bayesideal_rs.readers.guesses.names import DESCRIPTIVE, fold
from bayesideal_rs.readers.guesses.rows import TOTALS
from bayesideal_rs.readers.options import Options
from bayesideal_rs.text import key, listing, words
from bayesideal_rs.votes.codes import UNKNOWN, VOTE_WORDS
from bayesideal_rs.votes.notes import note
from bayesideal_rs.votes.record import ABSENT, ABSTAIN, BLANK, NAY, YEA, is_answer

_MOST_HEADER_ROWS = 40
_RESULTS = words(
    "pass passed fail failed adopted rejected carried lost agreed defeated approved tie tied "
    "angenommen abgelehnt 可決 否決"
)
# No member is called one of the first; one may be called Sum, Nay or Pass.
_NEVER_NAMES = {
    *TOTALS,
    *words("result results outcome decision tally ergebnis passed position 結果 adopted"),
    *words("résultat resultat resultado risultato uitslag wynik результат"),
}
_NEVER_NAMES -= {"sum", "mean"}
_SUMMARY_WORDS = {
    *words("our preferred correct all winner"),
    *(*_NEVER_NAMES, *TOTALS, *VOTE_WORDS, *_RESULTS),
    *words("yeas nays ayes noes vote votes voting count margin majority grand final number of not"),
}
_TALLY = re.compile(r"[+-]?[\d.,]+%?|\d+([-:/]\d+)+")
_SMALL_NUMBER = re.compile(r"-?\d")


def is_small_number(word: object) -> bool:
    """Whether a value looks like a vote code, whatever it may mean."""
    return bool(_SMALL_NUMBER.fullmatch(key(word)))


def last_header_row(grid: Grid, top: int, meanings: NDArray[np.int8]) -> int:
    """The row just above the votes, or -1 if they start at the `top`."""
    rows = grid.cells[top : top + _MOST_HEADER_ROWS]
    small = grid.numbers.is_whole & (np.abs(grid.numbers.whole) < 10)
    voted = ((meanings != BLANK) & ((meanings != UNKNOWN) | small))[rows]
    worded = (meanings != BLANK)[rows] & ~voted
    # The columns of votes show below the header, and above any tallies.
    lower, below_top = slice(len(rows) // 2, None), slice(1, None)
    columns = voted.any(axis=0) & np.logical_or.reduce(
        [voted[part].sum(axis=0) >= worded[part].sum(axis=0) for part in (lower, below_top)]
    )
    if not columns.any():
        return top
    labelled, captions = rows[:, 0] > 0, grid.words[rows[:, 0]]
    rows, voted, worded = rows[:, columns], voted[:, columns], worded[:, columns]
    counted_off = len(set(rows[0])) == len(rows[0]) > 2
    if voted[0].any() and not worded[0].any() and not counted_off:
        return -1
    last = 0
    for at in range(1, len(rows)):
        # A member's row of one unknown word, such as "ill", is not a header; dates or titles are.
        is_varied = len(set(rows[at][worded[at]])) > 2
        is_varied &= not labelled[0] or fold(captions[at]) in DESCRIPTIVE
        closes_stack = at > 1 and not labelled[at - 1]
        if worded[at].mean() > 0.5 and (is_varied or closes_stack or not labelled[at]):
            last = at
        elif labelled[at] and (voted[at].any() or not worded[at].any()):
            break
    return top + last


def without_tallies(
    cells: NDArray[np.integer],
    vocabulary: NDArray[np.object_],
    status: NDArray[np.int8],
    names: Sequence[Hashable],
    numbers: NDArray[np.intp],
    options: Options,
    owner: str,
) -> NDArray[np.bool_]:
    """Which rows to keep: all but those that count the votes or give their result.

    Such a row has a label like Total, Yes or Result, or none. One that reads as votes is refused.
    """
    keep = np.ones(len(cells), dtype=bool)
    upper = status[: min(200, len(status) // 2 + 1)]
    cast, unknown = is_answer(upper).sum(axis=0), (upper == UNKNOWN).sum(axis=0)
    voting = np.flatnonzero((cast > unknown) & [fold(name) not in DESCRIPTIVE for name in names])
    if not voting.size or voting[0] == 0:
        return keep
    leading = cells[:, : voting[0]]
    parts = {word: _parts(vocabulary[word]) for word in np.unique(leading).tolist() if word}
    sure = [word for word, own in parts.items() if own & _NEVER_NAMES and own <= _SUMMARY_WORDS]
    # A row's caption is its first cell, unless a later one, after an id, says Total or Result.
    weights = (leading > 0).astype(int) + np.isin(leading, sure) * (
        np.isin(leading, sure).sum(0) == 1
    )
    captions = leading[np.arange(len(cells)), np.argmax(weights, axis=1)]
    summaries = [word for word, own in parts.items() if own and own <= _SUMMARY_WORDS]
    suspects = np.isin(captions, summaries) | (captions == 0)
    # At either end of the table, one such word in a short label is enough, as in "Bill passed".
    ends = np.unique(np.clip([0, 1, len(cells) - 2, len(cells) - 1], 0, len(cells) - 1))
    hinted = [word for word, own in parts.items() if own & _NEVER_NAMES and len(own) <= 3]
    only_at_ends = np.isin(captions, hinted).sum() == np.isin(captions[ends], hinted).sum()
    if only_at_ends and options.members_in != "columns":
        suspects |= np.isin(captions, hinted)
    # So is always winning, in a last row that is suspect or alone has no party or state.
    odd = suspects[-1] or ((leading[:-1] > 0).all(axis=0) & (leading[-1] == 0)).any()
    wins = odd and _last_always_wins(status[:, voting])
    suspects[-1] |= wins
    if 2 * suspects.sum() > len(cells) + 4 or suspects.all():
        return keep
    others = status[~suspects][:, voting] if suspects.any() else status[:0]
    yeas, nays, *rest = ((others == code).sum(axis=0) for code in (YEA, NAY, ABSENT, ABSTAIN))
    rest.append(np.add(*rest))
    for row in np.flatnonzero(suspects):
        spoken = status[row, voting] != BLANK
        if options.keeps(numbers[row]) or not spoken.any():
            continue
        said = [key(word) for word in vocabulary[cells[row, voting[spoken]]]]
        label = parts.get(captions[row], set())
        tallies = (yeas, yeas + nays) if label == {"sum"} else (yeas, nays, yeas + nays, *rest)
        is_tally = any(said == [str(n) for n in tally[spoken]] for tally in tallies)
        never_a_name = bool(label & _NEVER_NAMES) or (wins and row == len(cells) - 1)
        strange = (status[row, voting[spoken]] == UNKNOWN).mean()
        counts = all(_TALLY.fullmatch(word) or word in _RESULTS for word in said)
        sums_up = is_tally or (counts and (never_a_name or strange > 0.5))
        if (strange > 0 and sums_up) or (strange == 1 and never_a_name):
            keep[row] = False
        elif never_a_name or (is_tally and captions[row] and strange == 0):
            raise ValueError(
                f"Row {numbers[row]} of {owner}, labelled {vocabulary[captions[row]]!r}, reads as "
                f"votes but may sum them up. Pass skip_rows=[{numbers[row]}] to leave it out, or "
                f"keep_rows=[{numbers[row]}] to read it."
            )
    if not keep.all():
        gone = listing(numbers[~keep])
        note(f"Left out row {gone} of {owner}, as tallies or results (keep_rows=).")
    return keep


def _last_always_wins(status: NDArray[np.int8]) -> bool:
    lead = (status[:-1] == YEA).sum(axis=0) - (status[:-1] == NAY).sum(axis=0)
    return len(lead) >= 10 and bool((status[-1] == np.where(lead > 0, YEA, NAY))[lead != 0].all())


def _parts(label: object) -> set[str]:
    return set(re.findall(r"\w+", str(label).casefold()))
