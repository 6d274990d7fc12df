"""Turning the conditions of `RollCall.filter` into masks, each with its reason."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bayesideal_rs.data.labels import Kind
from bayesideal_rs.data.lookup import as_date, matches
from bayesideal_rs.data.text import find_column, listing, need_column, suggestion

# On a member these describe only the latest seat, so a filter on them means the items.
OF_THE_SITTING = ("chamber", "congress", "session")


def as_mask(mask: Any, count: int, kind: Kind) -> NDArray[np.bool_]:
    """Which rows to keep; None keeps them all."""
    if mask is None:
        return np.ones(count, dtype=bool)
    array = np.asarray(mask)
    if array.dtype != bool or array.shape != (count,):
        raise ValueError(
            f"{kind}s= must be {count:,} values of True or False, one for each {kind}; "
            f"got shape {array.shape} and type {array.dtype}."
        )
    return array


def assign_columns(
    members: pd.DataFrame, items: pd.DataFrame, columns: Mapping[str, Any]
) -> dict[Kind, dict[str, Any]]:
    """Sort keyword conditions by the frame that has each column."""
    assigned: dict[Kind, dict[str, Any]] = {"member": {}, "item": {}}
    for name, wanted in columns.items():
        of_members = find_column(members, name) is not None
        of_items = find_column(items, name) is not None
        if of_members and of_items and name not in OF_THE_SITTING:
            raise ValueError(
                f"Both members and items have a column {name!r}: "
                f"write members={{{name!r}: ...}} or items={{{name!r}: ...}}."
            )
        if not (of_members or of_items):
            options = [*members, *items, "lopsided", "min_votes", "start", "end"]
            raise ValueError(
                f"Cannot filter by {name!r}: the members have {listing(members, 20)}, and the "
                f"items have {listing(items, 20)}.{suggestion(name, options)}"
            )
        assigned["item" if of_items else "member"][name] = wanted
    return assigned


def conditions(
    frame: pd.DataFrame, wanted: Any, kind: Kind
) -> Iterator[tuple[NDArray[np.bool_], str]]:
    """The masks for a dict of column conditions, or for a ready mask."""
    if isinstance(wanted, Mapping):
        for name, value in wanted.items():
            column = frame[need_column(frame, name, f"the {kind}s")]
            mask = as_mask(matches(column, value), len(frame), kind)
            failure = "fails the filter" if callable(value) else f"is not {value!r}"
            yield mask, f"{name} {failure}"
    elif wanted is not None:
        yield as_mask(wanted, len(frame), kind), "left out by a filter"


def date_conditions(
    items: pd.DataFrame, start: Any, end: Any
) -> Iterator[tuple[NDArray[np.bool_], str]]:
    if start is None and end is None:
        return
    days = item_days(items)
    yield days.notna().to_numpy(), "has no date"
    if start is not None:
        yield (days >= as_date(start)).to_numpy(), f"before {as_date(start):%Y-%m-%d}"
    if end is not None:
        # "2021" or "2021-06" as an end means the whole of that year or month.
        last = as_date(end)
        last = pd.Period(str(end)).end_time.normalize() if len(str(end)) < 8 else last
        yield (days <= last).to_numpy(), f"after {last:%Y-%m-%d}"


def item_days(items: pd.DataFrame) -> pd.Series:
    """The day of each item."""
    if "date" not in items or items["date"].isna().all():
        raise ValueError(
            "The items have no dates. Pass items= a table with a date column, "
            "such as Voteview's rollcalls file."
        )
    if items["date"].dtype.kind != "M":
        raise ValueError(
            f"The items' dates, such as {listing(items['date'].dropna()[:1])}, have no single "
            "reading. Say how to read them: "
            "votes.items['date'] = pandas.to_datetime(votes.items['date'], format=...)."
        )
    return pd.Series(items["date"].dt.normalize())
