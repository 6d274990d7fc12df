"""Adding a table of members or of items to the votes, by label and never by row order."""

import re
from collections.abc import Hashable
from typing import Any

import pandas as pd

from bayesideal_rs.readers.guesses import names
from bayesideal_rs.readers.guesses.names import find_alias, fold
from bayesideal_rs.text import as_list, keys, listing, need_column
from bayesideal_rs.votes.labels import Kind, label_frame, side_frame
from bayesideal_rs.votes.notes import note

Pairs = list[tuple[Hashable, Hashable]]
_IDS = {"member": names.MEMBER_ID, "item": names.ITEM_ID}
_MARKS = re.compile(r"(?<=[^\W\d])[.,'\-]+")


def join(own: pd.DataFrame, extra: Any, on: Any, kind: Kind) -> pd.DataFrame:
    """`own` with the columns of `extra`. It has an `id` only if the votes were labelled.

    `on` names the column of `extra` that holds the labels, or is a dict from columns of `own` to
    columns of `extra`, or is False to pair the rows in order.
    """
    if extra is None:
        if on is not None:
            raise ValueError(f"{kind}_key= has no use without {kind}s=.")
        return own if "id" in own else own.assign(id=range(len(own)))
    if on is False or ("id" not in own and on is None):
        extra = label_frame(extra, len(own), kind, in_order=on is False)
        extra = extra.drop(columns="id") if "id" in own else extra
        return pd.concat([own.drop(columns=extra.columns, errors="ignore"), extra], axis=1)
    index = extra.index if isinstance(extra, pd.DataFrame) else None
    extra = side_frame(extra, kind)
    # Two frames cut from one share its row numbers, and may have no other label.
    cut_alike = index is not None and on is None and set(index) == set(own["id"])
    if cut_alike and find_alias(extra.columns, _IDS[kind]) is None:
        extra = extra.assign(id=index)
    pairs = _pairs(own, extra, on, kind)
    ours, theirs = (
        _row_keys(frame, columns)
        for frame, columns in zip((own, extra), zip(*pairs, strict=True), strict=True)
    )
    by = listing([column for _, column in pairs])
    shown = own["id"] if "id" in own else own[pairs[0][0]]

    row_numbers = theirs.tolist() == [str(number + 1) for number in range(len(own))]
    if row_numbers and not ours.isin(theirs).all():
        raise ValueError(
            f"Column {by} of {kind}s= only counts its rows, and lacks the labels "
            f"{listing(shown[~ours.isin(theirs)], 3)}. If the rows are in the order of the votes, "
            f"pass {kind}_key=False."
        )
    if on is None and any(fold(a) != fold(b) for a, b in pairs):
        note(f"{kind}s= is joined by its column {by}, which matches best ({kind}_key=).")
    relevant = theirs.isin(ours) & (theirs != "")
    extra, theirs = extra[relevant], theirs[relevant]
    if extra.empty:
        raise ValueError(_no_match(own, kind))
    if theirs.duplicated().any():
        distinct = ~extra.apply(keys).duplicated()
        extra, theirs = extra[distinct], theirs[distinct]
    if theirs.duplicated().any():
        clashing = shown[ours.isin(theirs[theirs.duplicated()])]
        raise ValueError(
            f"{kind}s= has different rows for {listing(clashing)} in {by}. "
            f"Remove one, or pass a {kind}_key= that tells them apart."
        )
    namesakes = ours.duplicated(keep=False) & ours.isin(theirs)
    if kind == "member" and namesakes.any():
        raise ValueError(
            f"The members {listing(shown[namesakes])} match the same row of members= by {by}. "
            "Pass a member_key= that tells them apart."
        )
    unmatched = ~ours.isin(theirs)
    if unmatched.any():
        note(
            f"{kind}s= has no row for {unmatched.sum():,} of the {len(own):,} {kind}s, so its "
            f"columns are missing for {listing(shown[unmatched], 20)}.",
            warn=True,
        )
    added = extra.set_axis(theirs).reindex(ours).reset_index(drop=True)
    added = added.drop(columns=[b for a, b in pairs if b in own or fold(a) == fold(b)])
    added = added.rename(columns={"id": f"{kind}_id"})
    for column in added.columns.intersection(own.columns):
        if (keys(added[column]) != keys(own[column]))[~unmatched].any():
            note(f"Column {column!r} of {kind}s= takes the place of the votes' own, which differs.")
        added[column] = added[column].astype(object).where(~unmatched, own[column]).infer_objects()
    joined = pd.concat([own.drop(columns=added.columns, errors="ignore"), added], axis=1)
    return join(joined, None, None, kind)


def _pairs(own: pd.DataFrame, extra: pd.DataFrame, on: Any, kind: Kind) -> Pairs:
    """The columns to match, each of `own` with one of `extra`."""
    if isinstance(on, dict) or len(as_list(on)) > 1:
        given = on.items() if isinstance(on, dict) else [(name, name) for name in on]
        return [
            (need_column(own, a, f"the {kind}s"), need_column(extra, b, f"{kind}s="))
            for a, b in given
        ]
    key_columns = own.attrs.get("id_columns", [])
    same_names = [(a, find_alias(extra.columns, [fold(a)])) for a in key_columns]
    if on is None and same_names and all(b is not None for _, b in same_names):
        return same_names
    name = find_alias(own.columns, names.MEMBER_NAME)
    theirs = [need_column(extra, c, f"{kind}s=") for c in as_list(on)] or list(extra.columns)
    ours = [c for c in ("id", name, find_alias(own.columns, map(fold, as_list(on)))) if c in own]
    candidates = [
        (a, b)
        for a in ours
        for b in theirs
        # Numbers match by chance, so a numeric id joins only to a column named as an id.
        if on is not None
        or own[a].dtype.kind == "O"
        or fold(b) in (*_IDS[kind], "column1", "rowname")
    ]
    hits = {(a, b): _row_keys(own, [a]).isin(_row_keys(extra, [b])).sum() for a, b in candidates}
    # A few matches in a column that the user did not name may be chance.
    if max(hits.values(), default=0) <= (min(len(own), len(extra)) / 3 if on is None else 0):
        raise ValueError(f"{_no_match(own, kind)} Its columns are {listing(extra.columns, 20)}.")
    best = [pair for pair, count in hits.items() if count == max(hits.values())]
    if len({tuple(_row_keys(extra, [b])) for a, b in best if a == best[0][0]}) > 1:
        raise ValueError(
            f"The {kind}s match several columns of {kind}s=: {listing(b for _, b in best)}. "
            f"Choose one with {kind}_key=."
        )
    return best[:1]


def _row_keys(frame: pd.DataFrame, columns: Any) -> pd.Series:
    first, *rest = (keys(frame[column]) for column in columns)
    for part in rest:
        first = first + "\0" + part
    # R rewrites O'Connor as O.Connor and spaces as dots, so marks after letters do not count.
    # The type is spelled out because pandas's own text is slow to test for membership.
    return pd.Series([_MARKS.sub("", text) for text in first], first.index, dtype=object)


def _no_match(own: pd.DataFrame, kind: Kind) -> str:
    return (
        f"No column of {kind}s= matches the {kind}s' labels, such as "
        f"{listing(own.get('id', []), 3)}. Name the column that holds them with {kind}_key=, "
        f"or pass {kind}_key=False if the rows are in the order of the votes."
    )
