"""Comparing labels as people type them, and quoting them in messages."""

import difflib
import re
import unicodedata
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

MISSING_WORDS = frozenset(["", "na", "n/a", "#n/a", "nan", "null", "none", "<na>", ".", "-"])
PLAIN_MARKS = str.maketrans("‘’“”−–—", "''\"\"---")
_SPELLED = {
    **{"α": "alpha", "β": "beta", "σ": "sigma", "Φ": "Phi", "≤": "<=", "≥": ">=", "≠": "!="},
    **{"η": "eta", "²": "^2", "−": "-", "–": "-", "×": "x", "·": "*", "½": "1/2"},
    **{"…": "...", "’": "'"},
}
# Three zeros may be a thousand.
_WHOLE_NUMBER = re.compile(r"([+-]?\d+)[.,](?!000$)0*")
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


def plain(value: object) -> object:
    """The Python value behind a NumPy scalar, with 3.0 as 3."""
    if isinstance(value, np.number | np.bool_ | np.str_):
        value = value.item()
    return int(value) if isinstance(value, float) and value.is_integer() else value


def printable(text: str) -> str:
    """Text with spaces for its control characters, which a terminal would obey."""
    return _CONTROL.sub(" ", text)


def encodable(text: str, stream: object) -> str:
    """Text that a stream's encoding can hold: β as beta, ≤ as <=, and other letters escaped."""
    encoding = getattr(stream, "encoding", None) or "utf-8"
    for letter in set(text):
        if not letter.encode(encoding, "ignore").decode(encoding):
            escaped = letter.encode("ascii", "backslashreplace").decode()
            text = text.replace(letter, _SPELLED.get(letter, escaped))
    return text


def words(text: str) -> tuple[str, ...]:
    """A list that is written as one string, with spaces between."""
    return tuple(text.split())


def key(value: object) -> str:
    """A form of a label that is blind to width, spacing and case, and to 14226 against 14226.0."""
    text = "".join(unicodedata.normalize("NFKC", str(plain(value))).casefold().split())
    text = text.translate(PLAIN_MARKS)
    whole = _WHOLE_NUMBER.fullmatch(text)
    return whole[1] if whole else text


def factorize(values: NDArray[Any] | pd.Series) -> tuple[NDArray[np.integer], Any]:
    """Each value's position among the distinct values, or -1 if missing; and those values.

    Numbers and dates are put in order; text keeps the order of its first appearance.
    """
    if isinstance(values.dtype, np.dtype) and values.dtype.kind in "iuf" and len(values) > 1000:
        # Ids and codes are small whole numbers, and a table is several times faster than hashing.
        array = np.asarray(values)
        if array.min() >= 0 and array.max() < 1 << 20:
            whole = array.astype(np.int32)
            if array.dtype.kind != "f" or (whole == array).all():
                present = np.zeros(whole.max() + 1, dtype=bool)
                present[whole] = True
                return (np.cumsum(present, dtype=np.int32) - 1)[whole], np.flatnonzero(present)
    return pd.factorize(values, sort=values.dtype.kind in "iufM")


def keys(values: pd.Series) -> pd.Series:
    """`key` of every value, and "" for a missing one."""
    positions, distinct = pd.factorize(values)
    # An integer is its own key, and ids come by the ten thousand.
    texts = map(str, distinct.tolist()) if values.dtype.kind in "iu" else map(key, distinct)
    table = np.array([*texts, ""], dtype=object)
    return pd.Series(table[positions], index=values.index, dtype=object)


def as_list(value: Any) -> list[Any]:
    """No values, one, or several, as a list."""
    if value is None:
        return []
    return list(value) if pd.api.types.is_list_like(value) else [value]


def listing(values: Iterable[object], limit: int = 8, quote: bool = True) -> str:
    """The first few values, and a count of the rest."""
    shown = [repr(plain(value)) if quote else printable(str(value)) for value in values]
    rest = f" and {len(shown) - limit:,} more" if len(shown) > limit else ""
    # Names written "SURNAME, First" would run together.
    mark = "; " if not quote and any("," in text for text in shown[:limit]) else ", "
    return mark.join(shown[:limit]) + rest


def count_of(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'s' * (n != 1)}"


def suggestion(word: object, choices: Iterable[object]) -> str:
    """A sentence offering the choices nearest to a mistyped word, or nothing."""
    by_key = {key(choice): choice for choice in choices}
    near = difflib.get_close_matches(key(word), by_key, n=3, cutoff=0.7)
    return f" Did you mean {listing(by_key[k] for k in near)}?" if near else ""


def find_column(frame: pd.DataFrame, *names: Hashable) -> Hashable | None:
    """The frame's own spelling of the first of `names` that it has."""
    for name in names:
        if name in frame.columns:
            return name
        for column in frame.columns:
            if key(column) == key(name):
                return column
    return None


def need_column(frame: pd.DataFrame, name: Hashable, owner: str) -> Hashable:
    """As `find_column`, but a missing column is an error that lists the ones there are."""
    column = find_column(frame, name)
    if column is None:
        raise ValueError(
            f"There is no column {name!r} in {owner}; the columns are "
            f"{listing(frame.columns, 20)}.{suggestion(name, frame.columns)}"
        )
    return column
