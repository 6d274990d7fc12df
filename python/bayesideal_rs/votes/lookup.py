"""Finding members by id, name, surname or column values."""

import re
import unicodedata
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bayesideal_rs.text import as_list, key, keys, listing, need_column, plain, suggestion
from bayesideal_rs.votes.dates import as_date

# Words that belong to the surname after them.
_PARTICLES = frozenset(
    re.findall(r"\S+", "al bin da das de del della den der di do dos du el la le st. ten van von")
)
_ASIDE = re.compile(r"\s*\(.*?\)")


def find_members(members: pd.DataFrame, query: object) -> NDArray[np.intp]:
    if isinstance(query, Mapping):
        return rows_matching(members, query, "the members", "member")
    if pd.api.types.is_list_like(query):
        found = [find_members(members, one) for one in as_list(query)]
        if not found:
            raise ValueError("The list of members to find is empty.")
        return np.unique(np.concatenate(found))
    return _find_one(members, query)


def rows_matching(
    frame: pd.DataFrame, query: Mapping[Any, Any], owner: str, noun: str
) -> NDArray[np.intp]:
    """The rows that have all of a dict's column values. There must be some."""
    mask = np.full(len(frame), bool(query))
    for column, wanted in query.items():
        mask &= matches(frame[need_column(frame, column, owner)], wanted)
    if not mask.any():
        raise ValueError(f"No {noun} has {dict(query)!r}.")
    return np.flatnonzero(mask)


def matches(column: pd.Series, wanted: Any) -> NDArray[np.bool_]:
    """Where a column equals a value or one of several, or where a function of it is true."""
    if callable(wanted):
        return np.asarray(pd.Series(wanted(column)).fillna(False), dtype=bool)
    values = as_list(wanted)
    if column.dtype.kind == "M":
        return np.asarray(column.dt.normalize().isin([as_date(value) for value in values]))
    present = keys(column)
    known = set(present)
    # A flag that is never raised is a fact about the data, not a typing mistake.
    unknown = [v for v in values if key(v) not in known and column.dtype.kind != "b"]
    if unknown:
        levels = column.dropna().unique()
        raise ValueError(
            f"Column {column.name!r} has no value {listing(unknown)}; it holds "
            f"{listing(levels, 12)}.{suggestion(unknown[0], levels)}"
        )
    return present.isin([key(value) for value in values]).to_numpy()


def _describe(members: pd.DataFrame) -> list[str]:
    """Each member's name with what tells namesakes apart."""
    details = members[[c for c in ("party", "state") if c in members]].to_numpy(dtype=object)
    return [
        f"{name} [{', '.join([f'id {plain(id_)!r}', *map(str, row[pd.notna(row)])])}]"
        for name, id_, row in zip(members["name"], members["id"], details, strict=True)
    ]


def _find_one(members: pd.DataFrame, query: object) -> NDArray[np.intp]:
    found = np.flatnonzero(keys(members["id"]) == key(query))
    if len(found) == 1:
        return found
    names = members["name"].tolist()
    if "last_name" in members:
        short = [[str(surname)] for surname in members["last_name"]]
    else:
        short = [_surnames(name) for name in names]
    short = [[_ASIDE.sub("", name), *forms] for name, forms in zip(names, short, strict=True)]
    folds: tuple[Callable[[object], str], ...] = (key, _unaccented)
    for forms in ([[name] for name in names], short):
        for fold in folds:
            wanted = fold(query)
            found = np.flatnonzero([wanted in map(fold, own) for own in forms])
            if len(found) == 1:
                return found
            if len(found):
                raise ValueError(
                    f"{query!r} matches {len(found)} members: "
                    f"{listing(_describe(members.iloc[found]), 12, quote=False)}. "
                    "Pass the id of the one you mean."
                )
    words = {_unaccented(word) for word in re.findall(r"\w{3,}", str(query))}
    alike = [n for n in names if words and words <= set(map(_unaccented, re.findall(r"\w+", n)))]
    hint = (
        f" Did you mean {listing(alike)}?"
        if alike
        else suggestion(query, [form for forms in short for form in forms])
    )
    raise ValueError(f"No member has the id, name or surname {plain(query)!r}.{hint}")


def _surnames(name: str) -> list[str]:
    """What may be the surname: the part before a comma, or else either end of the name."""
    bare = _ASIDE.sub("", name)
    if "," in bare:
        return [bare.partition(",")[0]]
    if bare.isupper():
        return [bare]  # Poole's and pscl's labels are surnames alone, such as JACKSON LEE.
    parts: list[str] = []
    joined = False
    for word in bare.split():
        parts.append(f"{parts.pop()} {word}" if joined else word)
        joined = word.casefold() in _PARTICLES
    return parts[:1] + parts[-1:]


def _unaccented(value: object) -> str:
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", key(value)))
