"""Finding members by id, name, surname or column values."""

import re
import unicodedata
from collections.abc import Callable, Mapping
from itertools import chain, product
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bayesideal_rs.text import as_list, key, keys, listing, need_column, plain, suggestion
from bayesideal_rs.votes.dates import as_date
from bayesideal_rs.votes.labels import is_shuffled

Fold = Callable[[object], str]

# Words that belong to the surname after them.
_PARTICLES = frozenset(
    re.findall(r"\S+", "al bin da das de del della den der di do dos du el la le st. ten van von")
)
_ASIDE = re.compile(r"\s*\(.*?\)")


class MemberFinder:
    """Answers `RollCall.find_members`. Each table of names is built once, when first needed."""

    def __init__(self, members: pd.DataFrame) -> None:
        self.members = members
        self._tables: dict[tuple[str, Fold], dict[str, list[int]]] = {}

    def find(self, query: object) -> NDArray[np.intp]:
        if isinstance(query, Mapping):
            return rows_matching(self.members, query, "the members", "member")
        if pd.api.types.is_list_like(query):
            found = [self.find(one) for one in as_list(query)]
            if not found:
                raise ValueError("The list of members to find is empty.")
            return np.unique(np.concatenate(found))
        return np.array([self._find_one(query)], dtype=np.intp)

    def _find_one(self, query: object) -> int:
        if len(found := self._having("id", key, query)) == 1:
            return found[0]
        for form, fold in product(("name", "surname"), (key, _unaccented)):
            if len(found := self._having(form, fold, query)) > 1:
                raise ValueError(
                    f"{query!r} matches {len(found)} members: "
                    f"{listing(_describe(self.members.iloc[found]), 12, quote=False)}. "
                    "Pass the id of the one you mean."
                )
            if found:
                return found[0]
        wanted = {_unaccented(word) for word in re.findall(r"\w{3,}", str(query))}
        alike = [
            name
            for name in self.members["name"]
            if wanted and wanted <= set(map(_unaccented, re.findall(r"\w+", name)))
        ]
        surnames = chain.from_iterable(self._forms("surname"))
        hint = f" Did you mean {listing(alike)}?" if alike else suggestion(query, surnames)
        raise ValueError(f"No member has the id, name or surname {plain(query)!r}.{hint}")

    def _having(self, form: str, fold: Fold, query: object) -> list[int]:
        if (form, fold) not in self._tables:
            table = self._tables[form, fold] = {}
            for position, spellings in enumerate(self._forms(form)):
                for folded in set(map(fold, spellings)):
                    table.setdefault(folded, []).append(position)
        return self._tables[form, fold].get(fold(query), [])

    def _forms(self, form: str) -> list[list[Any]]:
        """For each member: the id, the name, or the ways to shorten the name."""
        if form != "surname":
            return [[value] for value in self.members[form].tolist()]
        names = self.members["name"].tolist()
        surnames = (
            self._forms("last_name") if "last_name" in self.members else map(_surnames, names)
        )
        return [[_ASIDE.sub("", name), *own] for name, own in zip(names, surnames, strict=True)]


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
        mask = pd.Series(wanted(column))
        mask = mask.sort_index() if is_shuffled(mask.index) else mask
        return mask.to_numpy(dtype=bool, na_value=False)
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
