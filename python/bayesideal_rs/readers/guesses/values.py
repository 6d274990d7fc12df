"""Giving a column of text its type: whole numbers, decimals, truth values or labels."""

import re
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import compute

from bayesideal_rs.arrays import Floats
from bayesideal_rs.readers.guesses.spellings import MISSING_LABELS, read_labels
from bayesideal_rs.text import listing
from bayesideal_rs.votes.periods import may_be_months

# Among numbers these mark a gap too; among labels they may be labels.
_MISSING_NUMBERS = MISSING_LABELS | {"NA", "na", "Na", "None", "null", "NAN", "-", "–", "—"}
# A number, however it is grouped, and perhaps with its unit.
AMOUNT = r"[-+−(]?[$€£¥]? ?-?[.,]?\d[\d.,'’ ]*([eE][+-]?\d+)? ?[%％$€£¥)]?"
_TRUTH = {"true": True, "false": False}


class Numbers(NamedTuple):
    """Each word's value under a decimal point and under a decimal comma, or else NaN."""

    point: Floats
    comma: Floats
    # Those written as whole numbers, such as 14226 and 14226.0, and their exact values.
    is_whole: NDArray[np.bool_]
    whole: NDArray[np.int64]

    @property
    def either(self) -> Floats:
        return np.where(np.isnan(self.point), self.comma, self.point)

    def take(self, words: NDArray[np.integer]) -> "Numbers":
        return Numbers(*(array[words] for array in self))

    def marks(self) -> set[str]:
        """The decimal marks that some word needs: "1,5" needs the comma, and "1,500" neither."""
        point, comma = ~np.isnan(self.point), ~np.isnan(self.comma)
        return {mark for mark, own in ((".", point & ~comma), (",", comma & ~point)) if own.any()}


class Column(NamedTuple):
    """A value for each of a column's words."""

    values: Any
    decisions: list[str]
    # The word, if any, for which a column that looks like numbers has been left as text.
    culprit: str | None = None


def read_numbers(words: NDArray[np.object_]) -> Numbers:
    swap, matches = compute.replace_substring_regex, compute.match_substring_regex
    # Normalising would make the footnote mark of 1², or a circled digit, part of the number.
    forms = swap(pa.array(words, pa.string()), r"\p{No}", "*")
    forms = swap(compute.utf8_normalize(forms, "NFKC"), "[−–—]", "-")
    # Accountants write (5) and 5- for -5.
    forms = swap(forms, r"^\(([\d.,]+)\)$|^([\d.,]+)-$", r"-\1\2")

    def parsed(pattern: str, noise: str, kind: Any) -> Any:
        valid = compute.if_else(matches(forms, f"^[+-]?{pattern}$"), forms, None)
        return compute.replace_substring(swap(valid, rf"^\+|{noise}", ""), ",", ".").cast(kind)

    def decimals(mark: str, group: str) -> Floats:
        digits = rf"(\d+|[1-9]\d{{0,2}}([{group} '’]\d{{3}})+)"
        pattern = rf"({digits}([{mark}]\d*)?|[{mark}]\d+)([eE][+-]?\d+)?"
        return np.asarray(parsed(pattern, f"[{group} '’]", pa.float64()))

    point, comma = decimals(".", ","), decimals(",", ".")
    whole = parsed(r"\d{1,18}([.,]0{1,2})?", "[.,]0*$", pa.int64())
    return Numbers(point, comma, np.asarray(whole.is_valid()), whole.fill_null(0).to_numpy())


def type_column(
    words: NDArray[np.object_],
    counts: NDArray[np.intp],
    numbers: Numbers,
    decimal: str | None,
    missing: frozenset[str] | None,
    role: str,
) -> Column:
    """Type the distinct `words` of a column, which occur `counts` times.

    `decimal` is the file's mark, if known, and `missing` the user's words for a gap. `role` is
    "key", "class" (a party or a state) or "". A key is never a decimal: items 1.1 and 1.10 differ.
    """
    is_number = ~np.isnan(numbers.either)
    gaps = _MISSING_NUMBERS if missing is None else missing
    known = np.array([word not in gaps for word in words.tolist()], dtype=bool)
    unusual = [word for word in words[~known] if word not in ("", "NA") and missing is None]
    decisions = [f"{listing(unusual)} is read as missing (missing=)"] if unusual else []

    def as_text(doubt: str = "", culprit: str | None = None) -> Column:
        labels, own = read_labels(words, counts, missing, role)
        return Column(labels, [*own, doubt] if doubt else own, culprit)

    def filled(values: Any) -> Column:
        return Column(values if known.all() else np.where(known, values, np.nan), decisions)

    if owed := [word for word in words[is_number & known].tolist() if word[-1] in ")-"]:
        decisions.append(f"{owed[0]!r} and the like are read as negative (verbatim=)")
    # Past 15 digits a float rounds, and two ids could become one.
    long_ids = (np.abs(numbers.either) >= 2**53) & known
    if numbers.is_whole[known].all() and (known.all() or not long_ids.any()):
        if padded := [word for word in words[known] if word[0] == "0" and word[1:2].isdigit()]:
            decisions.append(f"{padded[0]!r} and the like lose their leading zeros (verbatim=)")
        return filled(numbers.whole)
    if any(map(str.isdigit, words[long_ids])) or (role != "" and not numbers.is_whole.any()):
        return as_text()
    strays = known & ~(numbers.is_whole if role == "key" else is_number)
    if strays.any():
        if all(word.casefold() in _TRUTH for word in words[known]):
            return filled(np.array([_TRUTH.get(word.casefold(), False) for word in words]))
        stray = str(words[strays][0])
        if role != "key" and all(re.fullmatch(AMOUNT, word) for word in words[strays]):
            return as_text(f"{stray!r} has a unit or marks that a plain number lacks", stray)
        if role == "key":
            # An id such as 12a recurs as its neighbours do; a slip of the hand does not.
            rows, rest = counts[known & ~strays].sum(), (known & ~strays).sum()
            slip = counts[strays].max() == 1 and rows >= 2 * max(rest, strays.sum())
            slip = slip and not is_number[strays].any()
        else:
            slip = 2 * counts[strays].sum() <= counts[known].sum()
        return as_text(f"{stray!r} is not a number, among numbers", stray) if slip else as_text()
    if len(words) <= 12_000 and may_be_months(list(words[known])):
        return as_text("it stays text, since 2019.10 may be a month that follows 2019.9")
    marked, needed = list(words[known & ~numbers.is_whole]), numbers.take(np.flatnonzero(known))
    if len(marks := needed.marks()) > 1:
        return as_text(f"decimal points and commas are mixed in {listing(marked)}", marked[0])
    if not marks and not np.array_equal(needed.point, needed.comma):
        # Without semicolons, which go with decimal commas, 1.234 is what it seems.
        if decimal is None or (decimal == "?" and any("," in word for word in marked)):
            doubt = f"{marked[0]!r} has two readings; pass decimal='.' or decimal=','"
            return as_text(doubt, marked[0])
        marks = {decimal}
    if marks == {","}:
        decisions.append("the comma is read as the decimal mark (decimal=)")
    return filled(numbers.comma if marks == {","} else numbers.point)


def as_values(values: Any, positions: NDArray[np.integer]) -> Any:
    """A whole column from the value of each word. Text stays small, as a categorical."""
    if values.dtype != object:
        return values[positions]
    level, levels = pd.factorize(values)
    codes = pd.Categorical.from_codes(level, pd.Index(list(levels)))
    return codes[positions]
