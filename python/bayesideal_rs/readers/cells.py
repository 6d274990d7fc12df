"""Giving a column of text its type: whole numbers, decimals, truth values or labels."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bayesideal_rs.text import MISSING_WORDS, PLAIN_MARKS, listing

_WHOLE = re.compile(r"([+-]?\d{1,18})(?:[.,]0{1,2})?")
_NUMBERS = {
    mark: re.compile(
        rf"[+-]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{group} '’]\d{{3}})+)(?:[{mark}]\d*)?|[{mark}]\d+)"
        r"(?:[eE][+-]?\d+)?"
    )
    for mark, group in (".,", ",.")
}
_POINTED = re.compile(r"[+-]?\d+(?:\.\d*)?(?:[eE][+-]?\d+)?")
_NEGATIVE = re.compile(r"\(([\d.,]+)\)|([\d.,]+)-")
_AMOUNT = re.compile(r"-?[$€£¥] ?-?[\d., ]+|-?[\d., ]+[%$€£¥]")
_TRUTH = {"true": True, "false": False}
_SHORT_CODE = re.compile("[A-Z]{2,4}")


class Column(NamedTuple):
    values: Any
    # Why the column, left as text, may not be what its author meant.
    doubt: str = ""
    # The position among the words of the one that raised the doubt.
    culprit: int = 0


def type_column(
    words: list[str], codes: NDArray[np.integer], decimal: Callable[[], str | None], is_key: bool
) -> Column:
    """The column `words[codes]`. `decimal` finds the file's mark, if the words leave it open.

    A key is never a decimal, since items 1.1 and 1.10 differ, and "NA" in it is a label.
    """
    forms = [number_form(word) for word in words]
    known = {at: form for at, form in enumerate(forms) if form.casefold() not in MISSING_WORDS}
    wholes = {at: _WHOLE.fullmatch(form) for at, form in known.items()}
    if all(wholes.values()):
        return _fill({at: int(m[1]) for at, m in wholes.items() if m}, words, codes)
    counts = np.bincount(codes, minlength=len(words))
    if is_key:
        # An id such as 12a recurs as its neighbours do; a slip of the hand does not.
        odd = [at for at, match in wholes.items() if not match]
        numbers_recur = counts[list(known)].sum() - len(odd) >= 3 * max(
            len(known) - len(odd), len(odd)
        )
        doubt = _stray(words[odd[0]]) if numbers_recur and counts[odd].max() == 1 else ""
        return Column(_labels(words, codes, keep_na=True), doubt, odd[0])
    if all(form.casefold() in _TRUTH for form in known.values()):
        return _fill({at: _TRUTH[form.casefold()] for at, form in known.items()}, words, codes)

    # Most columns of decimals were written by a program, and need none of the tests below.
    if all(map(_POINTED.fullmatch, known.values())) and "." in map(decimal_marks, known.values()):
        return _fill({at: float(form) for at, form in known.items()}, words, codes)
    marks = {at: decimal_marks(form) for at, form in known.items()}
    strays = [at for at, own in marks.items() if not own]
    if strays:
        column = _labels(words, codes, keep_na=_na_is_a_code(known.values()))
        if counts[strays].sum() <= counts[list(known)].sum() / 2:
            return Column(column, _stray(words[strays[0]]), strays[0])
        if all(_AMOUNT.fullmatch(known[at]) for at in strays):
            doubt = f"{words[strays[0]]!r} has a unit. Save the column as plain numbers"
            return Column(column, doubt, strays[0])
        return Column(column)
    possible = set(".,").intersection(*marks.values())
    mark = next(iter(possible)) if len(possible) == 1 else decimal()
    if mark not in possible:
        marked = [at for at, form in known.items() if not _WHOLE.fullmatch(form)]
        doubt = (
            f"{words[marked[0]]!r} has two readings. Pass decimal='.' or decimal=','"
            if possible
            else f"decimal points and commas are mixed in {listing(words[at] for at in marked)}"
        )
        return Column(_labels(words, codes, keep_na=False), doubt, marked[0])
    numbers = {
        at: float(re.sub(rf"[^\d{mark}eE+-]", "", form).replace(",", "."))
        for at, form in known.items()
    }
    return _fill(numbers, words, codes)


def _stray(word: str) -> str:
    return f"{word!r} is not a number, in a column of numbers. Correct it"


def number_form(word: str) -> str:
    """A word with its digits, spaces and minus sign made plain: (5) and 5- are both -5."""
    if not word.isascii():
        word = unicodedata.normalize("NFKC", word).translate(PLAIN_MARKS)
    negative = _NEGATIVE.fullmatch(word)
    return f"-{negative[1] or negative[2]}" if negative else word


def decimal_marks(form: str) -> str:
    """The decimal marks under which a word is a number: "1,5" has one, and "1,500" both."""
    return "".join(mark for mark, pattern in _NUMBERS.items() if pattern.fullmatch(form))


def _fill(values: dict[int, Any], words: list[str], codes: NDArray[np.integer]) -> Column:
    return Column(np.array([values.get(at, np.nan) for at in range(len(words))])[codes])


def _na_is_a_code(others: Iterable[str]) -> bool:
    """Among codes such as FR and ZA, NA is Namibia; among other words it is R's missing value."""
    return any(_SHORT_CODE.fullmatch(word) and word not in ("YES", "NO") for word in others)


def _labels(words: list[str], codes: NDArray[np.integer], keep_na: bool) -> Any:
    """Labels. Spellings that differ in case, width, spacing or a last dot become the commonest."""
    missing = {"", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "<NA>"} | (
        set() if keep_na else {"NA"}
    )
    counts = np.bincount(codes, minlength=len(words))
    levels: dict[str, tuple[int, str]] = {}
    level_of = np.full(len(words), -1, dtype=np.int32)
    for at in np.argsort(-counts, kind="stable").tolist():
        if words[at] not in missing:
            folded = " ".join(number_form(words[at]).casefold().split())
            folded = folded.removesuffix(".") or folded
            level_of[at] = levels.setdefault(folded, (len(levels), words[at]))[0]
    spellings = pd.Index([spelling for _, spelling in levels.values()])
    return pd.Categorical.from_codes(level_of[codes], spellings)
