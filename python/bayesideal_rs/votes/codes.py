"""What the values in a table of votes mean. Numbers other than 1 and 0 are never guessed."""

import re
from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bayesideal_rs.text import MISSING_WORDS, factorize, key, listing, plain, suggestion
from bayesideal_rs.votes.record import ABSENT, BLANK, NAY, YEA

UNKNOWN = -1
Codes = Mapping[str, Any] | str

_PUBLISHED: dict[str, Mapping[str, Any]] = {
    # Pairs and announced positions (2 to 5) count as votes, as they do in NOMINATE and pscl.
    "voteview": {"yea": [1, 2, 3], "nay": [4, 5, 6], "missing": [7, 8, 9], "not_seated": 0},
    "legiscan": {"yea": [1, "Yea"], "nay": [2, "Nay"], "missing": [3, 4, "NV", "Absent"]},
}
_FORM = 'codes={"yea": [...], "nay": [...], "missing": [...]}'
_MEANINGS = {"yea": YEA, "nay": NAY, "missing": ABSENT, "not_seated": BLANK, "notInLegis": BLANK}
_WORDS = {
    YEA: "yea|yes|aye|y|true|for|in favour|in favor|content|賛成|赞成|贊成|찬성|ja|sim|sí|si|sì|"
    "oui|pour|a favor|favorevole|voor|dafür",
    NAY: "nay|no|n|false|against|not content|反対|反对|反對|반대|nein|não|nao|non|contre|contra|"
    "en contra|contrario|nee|nej|nei|tegen|dagegen",
    ABSENT: "abstain|abstained|abstention|abstentions|absent|absence|present|not voting|no vote|"
    "no show|no_show|nv|did not vote|didn't vote|not voted|excused|excused absence|paired|"
    "present, giving live pair|投票なし|棄権|欠席|弃权|缺席|기권|불참|"
    "enthaltung|enthalten|abwesend|entschuldigt|nicht abgegeben|nicht teilgenommen|ungültig|"
    "hat nicht teilgenommen|abstenção|abstencao|ausente|obstrução|obstrucao|não votou|art. 17|"
    "abstención|abstencion|no vota|no votó|non-votant|non votant|excusé|n'a pas participé|"
    "astenuto|assente|onthouding|afwezig|avstår|frånvarande",
}
VOTE_WORDS = {key(word): status for status, words in _WORDS.items() for word in words.split("|")}
# The Swiss parliament's phrases for absence go on to cite the rule that excuses it.
_ABSENCE = re.compile(
    "entschuldigtgem|excuséselon|(der|die)präsident.*stimmtnicht|l[ae]président.*nevotepas"
)


class Codebook:
    """The meaning of each value: by the user's `codes`, or else 1, 0 and unambiguous words."""

    def __init__(self, codes: Codes | None) -> None:
        self.given = codes is not None
        self._is_voteview = isinstance(codes, str) and codes.casefold() == "voteview"
        listed = {"1": YEA, "0": NAY, **VOTE_WORDS} if codes is None else _listed(codes)
        self.lists_absences = {BLANK, ABSENT} <= set(listed.values())
        blank = listed.get("", BLANK)
        # An empty cell shows a seat only where another code marks those who have none.
        blank = BLANK if blank == ABSENT and not self.lists_absences else blank
        self._table = dict.fromkeys(MISSING_WORDS, blank) | listed | {"": blank}

    def status(self, value: object) -> int:
        """NAY, YEA, ABSENT, BLANK or UNKNOWN."""
        word = key(value)
        if word not in self._table and isinstance(value, bool | np.bool_):
            word = str(int(value))
        if word not in self._table:
            word = word.removesuffix(".").removesuffix(".000")
        if not self.given and _ABSENCE.match(word):
            return ABSENT
        return self._table.get(word, UNKNOWN)

    def decode(self, values: NDArray[Any] | pd.Series) -> NDArray[np.int8]:
        """The status of each of a flat list of values."""
        positions, distinct = factorize(values)
        table = np.array([*map(self.status, distinct), self._table[""]], dtype=np.int8)
        return np.asarray(table[positions])

    def read(
        self, values: NDArray[Any] | pd.Series, place: Callable[[int], str]
    ) -> NDArray[np.int8]:
        """As `decode`, but a value with no meaning is refused. `place` says where a position is."""
        positions, distinct = factorize(values)
        return self.read_coded(positions, np.asarray(distinct, dtype=object), place)

    def read_coded(
        self, positions: NDArray[np.integer], distinct: NDArray[Any], place: Callable[[int], str]
    ) -> NDArray[np.int8]:
        """As `read`, of the values `distinct[positions]`; position -1 is a blank."""
        table = np.array([*map(self.status, distinct), self._table[""]], dtype=np.int8)
        status = np.asarray(table[positions])
        if (status == UNKNOWN).any():
            at = int(np.argmin(status))
            counts = _counts(positions, distinct)
            raise ValueError(self._refusal(distinct[positions[at]], place(at), counts))
        if self._is_voteview:
            # Evenly spaced votes show the pattern, and a prime stride meets every member.
            counts = _counts(positions[:: 101 if len(positions) > 10**6 else 1], distinct)
            if counts[2] >= 20 and counts[2] > 3 * counts[6]:
                raise ValueError(
                    "These are not Voteview's codes: there 2 is a paired yea, which is rare, and 6 "
                    f"is a nay; here 2 is far commoner than 6. Say what they mean with {_FORM}."
                )
        return status

    def _refusal(self, value: object, place: str, counts: Counter[Any]) -> str:
        values = listing(sorted(counts, key=str), 20)
        opening = f"The value {plain(value)!r} {place}"
        if self.given:
            return (
                f"{opening} is not listed in the codes. The values found are {values}; "
                "codes= must list each under 'yea', 'nay' or 'missing'."
            )
        # Other schemes use the same digits, but only Poole's has 1 and 6 as its usual votes.
        rare = max(counts[code] for code in (2, 3, 4, 5))
        like_poole = set(counts) <= set(range(10)) and min(counts[1], counts[6]) > rare
        hint = ' For the codes of Poole and Voteview, pass codes="voteview".' if like_poole else ""
        return (
            f"{opening} is not 1 (yea), 0 (nay), missing or a known word. The values found are "
            f"{values}. Say what they mean with {_FORM}.{hint}"
        )


def _counts(positions: NDArray[np.integer], distinct: NDArray[Any]) -> Counter[Any]:
    """How often each value is used, with "6" and 6.0 both as 6."""
    used = np.bincount(positions[positions >= 0], minlength=len(distinct))
    counts: Counter[Any] = Counter()
    for value, count in zip(distinct[used > 0], used[used > 0], strict=True):
        if (word := key(value)) not in MISSING_WORDS:
            counts[int(word) if re.fullmatch(r"-?\d{1,9}", word) else plain(value)] += count
    return counts


def _listed(codes: Codes) -> dict[str, int]:
    codes = _PUBLISHED.get(codes.casefold(), codes) if isinstance(codes, str) else codes
    if not isinstance(codes, Mapping):
        raise ValueError(
            f'codes must be a dict such as {{"yea": 1, "nay": 2}}, or one of '
            f"{listing(_PUBLISHED)}; not {codes!r}."
        )
    table: dict[str, int] = {}
    for meaning, values in codes.items():
        if meaning not in _MEANINGS:
            raise ValueError(
                f"codes has the key {meaning!r}, but its keys are 'yea', 'nay', 'missing' and "
                f"'not_seated'.{suggestion(meaning, _MEANINGS)}"
            )
        for value in values if pd.api.types.is_list_like(values) else [values]:
            word = "" if pd.isna(value) else key(value)
            if isinstance(value, bool | np.bool_):
                table.setdefault(str(int(value)), _MEANINGS[meaning])
            if table.setdefault(word, _MEANINGS[meaning]) != _MEANINGS[meaning]:
                raise ValueError(f"codes gives {plain(value)!r} two meanings.")
    if not {YEA, NAY} <= set(table.values()):
        raise ValueError("codes must list at least one value for 'yea' and one for 'nay'.")
    return table
