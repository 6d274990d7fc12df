"""Which words in a column of labels are one label, and which mark a missing value."""

import unicodedata
from collections.abc import Collection, Iterable
from string import ascii_lowercase

import numpy as np
from numpy.typing import NDArray

from bayesideal_rs.text import PLAIN_MARKS, key, listing, words
from bayesideal_rs.votes.codes import VOTE_WORDS

# Stata writes its missing values as a dot, and as .a to .z.
MISSING_LABELS = frozenset(
    ["", *words(r". N/A n/a #N/A NaN nan NULL <NA> #NULL! \N"), *(f".{x}" for x in ascii_lowercase)]
)
_SPREADSHEET_ERRORS = words("#DIV/0! #VALUE! #REF! #NAME? #NUM! #NV #WERT!")
US_STATES = words(
    "AL AK AZ AR CA CO CT DE DC FL GA HI ID IL IN IA KS KY LA ME MD MA MI MN MS MO MT NE NV NH NJ "
    "NM NY NC ND OH OK OR PA PR RI SC SD TN TX UT VT VA WA WV WI WY"
)
# ISO 3166, as each first letter with the second letters that follow it; then codes also in use.
_COUNTRIES = {
    group[0] + second
    for group in words(
        "ADEFGILMOQRSTUWXZ BABDEFGHIJLMNOQRSTVWYZ CACDFGHIKLMNORUVWXYZ DEJKMOZ ECEGHRST FIJKMOR "
        "GABDEFGHILMNPQRSTUWY HKMNRTU IDELMNOQRST JEMOP KEGHIMNPRWYZ LABCIKRSTUVY "
        "MACDEFGHKLMNOPQRSTUVWXYZ NACEFGILOPRUZ OM PAEFGHKLMNRSTWY QA REOSUW "
        "SABCDEGHIJKLMNORSTVXYZ TCDFGHJKLMNORTVWZ UAGMSYZ VACEGINU WFS YET ZAMW"
    )
    for second in group[1:]
} | {"UK", "EL", "EU", "XK", "SU", "YU", "YD", "CS", "DD"}


def read_labels(
    spelled: NDArray[np.object_],
    counts: NDArray[np.intp],
    missing: frozenset[str] | None,
    role: str,
) -> tuple[NDArray[np.object_], list[str]]:
    """Each word's label, or None if it is missing; and the decisions taken."""
    decisions = []
    if missing is None:
        missing = MISSING_LABELS
        if "NA" in spelled and role != "key":
            meaning = meaning_of_na([word for word in spelled if word not in missing])
            missing |= {"NA"} if meaning == "missing" else set()
            if meaning != "missing":
                decisions.append("'NA' is kept as a label (missing=)")
        if gaps := [word for word in spelled if word in missing and word]:
            decisions.append(f"{listing(gaps)} is read as missing (missing=)")
    labels = {word: word for word in spelled[np.argsort(-counts, kind="stable")].tolist()}
    # Longer text is prose, and is left as it is.
    groups = lookalikes(word for word in labels if word not in missing and (role or len(word) < 50))
    # Case tells no two people or parties apart, and no two ordinary words.
    if role or all(map(_is_one_word, groups)):
        labels |= {word: group[0] for group in groups for word in group}
        merged = [f"{word!r} as {group[0]!r}" for group in groups for word in group[1:]]
        decisions += [f"read {listing(merged, 4, quote=False)} (verbatim=)"] * bool(merged)
    else:
        decisions.append(f"{listing(groups[0])} differ only in case, and are kept apart")
    return np.array([None if w in missing else labels[w] for w in spelled], object), decisions


def lookalikes(labels: Iterable[str]) -> list[list[str]]:
    """The groups of labels that differ only in case, width, spacing or a last dot."""
    groups: dict[str, list[str]] = {}
    for label in labels:
        plain = label if label.isascii() else unicodedata.normalize("NFKC", label)
        folded = " ".join(plain.translate(PLAIN_MARKS).casefold().split())
        groups.setdefault(folded.removesuffix(".") or folded, []).append(label)
    return [group for group in groups.values() if len(group) > 1]


def _is_one_word(group: list[str]) -> bool:
    """Male and MALE are one word. AA and Aa, or AAA and Aaa, may be different codes."""
    letters = {"".join(filter(str.isalpha, label)) for label in group}
    if len(letters) == 1 or key(group[0]) in VOTE_WORDS:
        return True
    if (code := next(iter(letters)).upper()) in {*_COUNTRIES, *US_STATES}:
        return code[0] != code[1]
    return len(set("".join(letters).casefold())) > 2 and len(next(iter(letters))) > 3


def meaning_of_na(labels: Collection[str]) -> str:
    """Whether NA among these labels is "missing", as R writes it, a "label", or in "doubt"."""
    others = {label.upper().rstrip(".") if len(label) < 4 else label for label in labels} - {"NA"}
    countries, states = others <= _COUNTRIES, others <= {*US_STATES}
    if others and countries != states:
        return "label" if countries else "missing"
    codes = [
        x
        for x in set(labels) - {"NA"}
        if x.isupper() and 1 < len(x) < 5 and key(x) not in VOTE_WORDS
    ]
    return "doubt" if 2 * len(codes) > len(others) else "missing"


def doubt_about(levels: Collection[str]) -> str:
    """Why these may not be the categories that their author meant, or nothing."""
    groups = lookalikes(levels)
    # If case were ignored and one level were left, case is all that the column records.
    if groups and len(groups[0]) < len(levels):
        return f"holds {listing(groups[0])}, which may be one label. If so, spell them alike"
    marks = {*MISSING_LABELS, *_SPREADSHEET_ERRORS, "?", *(["-"] if "+" not in levels else [])}
    marks |= {"NA"} if meaning_of_na(levels) != "label" else set()
    if gaps := [level for level in levels if level in marks]:
        return (
            f"holds {listing(gaps)}, which may mark a missing value. If so, make it missing, as "
            f"missing={gaps!r} does in reading a file"
        )
    return ""
