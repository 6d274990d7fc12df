"""What the values in a table of votes mean. Numbers other than 1 and 0 are never guessed."""

import re
from collections.abc import Iterable, Mapping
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
_MEANINGS = {"yea": YEA, "nay": NAY, "missing": ABSENT, "not_seated": BLANK, "notInLegis": BLANK}
_WORDS = {
    YEA: "yea|yes|aye|y|true|for|in favour|in favor|content|賛成|赞成|贊成|찬성|ja|sim|sí|si|sì|"
    "oui|pour|a favor|favorevole|voor|dafür",
    NAY: "nay|no|n|false|against|not content|反対|反对|反對|반대|nein|não|nao|non|contre|contra|"
    "en contra|contrario|nee|nej|nei|tegen|dagegen",
    ABSENT: "abstain|abstained|abstention|abstentions|absent|absence|present|not voting|no vote|"
    "nv|did not vote|didn't vote|not voted|excused|excused absence|paired|"
    "present, giving live pair|投票なし|棄権|欠席|弃权|缺席|기권|불참|"
    "enthaltung|enthalten|abwesend|entschuldigt|nicht abgegeben|nicht teilgenommen|ungültig|"
    "hat nicht teilgenommen|abstenção|abstencao|ausente|obstrução|obstrucao|não votou|art. 17|"
    "abstención|abstencion|no vota|no votó|non-votant|non votant|excusé|n'a pas participé|"
    "astenuto|assente|onthouding|afwezig|avstår|frånvarande",
}
_VOCABULARY = {key(word): status for status, words in _WORDS.items() for word in words.split("|")}
# The Swiss parliament's phrases for absence go on to cite the rule that excuses it.
_ABSENCE = re.compile(
    "entschuldigtgem|excuséselon|(der|die)präsident.*stimmtnicht|l[ae]président.*nevotepas"
)


class Codebook:
    """The meaning of each value: by the user's `codes`, or else 1, 0 and unambiguous words."""

    def __init__(self, codes: Codes | None) -> None:
        self.given = codes is not None
        listed = {"1": YEA, "0": NAY, **_VOCABULARY} if codes is None else _listed(codes)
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
            word = word.removesuffix(".")
        if not self.given and _ABSENCE.match(word):
            return ABSENT
        return self._table.get(word, UNKNOWN)

    def decode(self, values: NDArray[Any] | pd.Series) -> NDArray[np.int8]:
        """The status of each of a flat list of values."""
        positions, distinct = factorize(values)
        table = np.array([*map(self.status, distinct), self._table[""]], dtype=np.int8)
        return np.asarray(table[positions])

    def refusal(self, value: object, place: str, found: Iterable[Any]) -> ValueError:
        """The error for a value with no meaning, among the distinct values `found`."""
        spellings = {key(v): plain(v) for v in found if not pd.isna(v)}
        values = sorted((v for word, v in spellings.items() if word not in MISSING_WORDS), key=str)
        opening = f"The value {plain(value)!r} {place}"
        if self.given:
            return ValueError(
                f"{opening} is not listed in the codes. The values found are "
                f"{listing(values, 20)}; codes= must list each under 'yea', 'nay' or 'missing'."
            )
        digits = set(map(key, values))
        like_poole = {"1", "6"} <= digits <= set("0123456789")
        hint = ' For the codes of Poole and Voteview, pass codes="voteview".' if like_poole else ""
        return ValueError(
            f"{opening} is not 1 (yea), 0 (nay), missing or a known word. The values found are "
            f"{listing(values, 20)}. Say what they mean with "
            'codes={"yea": [...], "nay": [...], "missing": [...]}.' + hint
        )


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
            if table.setdefault(word, _MEANINGS[meaning]) != _MEANINGS[meaning]:
                raise ValueError(f"codes gives {plain(value)!r} two meanings.")
    if not {YEA, NAY} <= set(table.values()):
        raise ValueError("codes must list at least one value for 'yea' and one for 'nay'.")
    return table
