"""Putting the labels of periods, such as 2019-Jan or 116th, in order of time."""

import math
import re
from itertools import pairwise

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bayesideal_rs.arrays import Floats
from bayesideal_rs.text import listing

_MONTHS = "january february march april may june july august september october november december"
# Winter is left out, because it may open its year or close it.
_SEASONS = {"spring": 1, "summer": 2, "autumn": 3, "fall": 3}
_TOKEN = re.compile(r"\d+|[^\W\d_]+")
_YEAR_AND_PART = re.compile(r"(1[6-9]|20)\d\d\.(0?[1-9]|1[012])")


def in_time_order(values: pd.Series) -> pd.Series:
    """The periods, none of them missing, in a type that sorts by time."""
    if isinstance(values.dtype, pd.CategoricalDtype) and values.cat.ordered:
        return values
    values = values.astype(object).infer_objects()
    labels = [str(label) for label in values.unique()]
    if values.dtype.kind == "f" and may_be_months(labels):
        raise _unclear(values, labels, "As a number, 2019.10 is 2019.1, and comes before 2019.9. ")
    if values.dtype.kind in "biufMm" or isinstance(values.dtype, pd.PeriodDtype):
        return values
    numbers = pd.to_numeric(pd.Series(labels), errors="coerce")
    if numbers.notna().all() and numbers.is_unique and not may_be_months(labels):
        return pd.Series(pd.to_numeric(values.astype(str)))
    moments = _moments(labels)
    if moments is None or len(set(moments)) < len(labels):
        raise _unclear(values, labels, "")
    order = [label for _, label in sorted(zip(moments, labels, strict=True))]
    return values.astype(str).astype(pd.CategoricalDtype(order, ordered=True))


def period_times(values: pd.Series) -> Floats:
    """When each of the sorted periods was, with the usual gap between two of them as the unit.

    An ordered categorical, and labels that give only an order, are evenly spaced.
    """
    ordered = in_time_order(values)
    labels = pd.Series(pd.factorize(ordered, sort=True)[1])
    times = np.arange(len(labels), dtype=np.float64)
    if isinstance(labels.dtype, pd.PeriodDtype) or labels.dtype.kind in "Mm":
        times = _calendar(labels)
    elif labels.dtype.kind in "iuf":
        times = _numbered(labels)
    elif ordered is not values and (moments := _moments(labels.astype(str).tolist())):
        times = _in_parts(np.array(moments))
    gaps = np.diff(times)
    usual = np.sort(gaps)[(len(gaps) - 1) // 2]
    if not (np.isfinite(gaps) & (gaps > 1e-4 * usual) & (gaps < 1e6 * usual)).all():
        raise ValueError(
            f"The gaps between the periods {listing(labels)} are too uneven. Make "
            f"{values.name!r} an ordered categorical to space them evenly."
        )
    return np.asarray((times - times[0]) / usual).round(9)


def _calendar(labels: pd.Series) -> Floats:
    """Dates on one day of the month, or at its end, are counted in months."""
    if isinstance(labels.dtype, pd.PeriodDtype):
        return np.array([label.ordinal for label in labels], dtype=np.float64)
    is_daily = labels.dtype.kind == "M" and labels.dt.normalize().is_unique
    if is_daily and (labels.dt.day.nunique() == 1 or labels.dt.is_month_end.all()):
        return np.asarray(12 * labels.dt.year + labels.dt.month, dtype=np.float64)
    return np.array([(label - labels[0]).total_seconds() for label in labels])


def _numbered(labels: pd.Series) -> Floats:
    """Numbers count as they are, unless they spell a date, as 20190131, 201901 and 2019.1 do."""
    text = labels.astype(str).str.removesuffix(".0")
    if text.str.fullmatch(r"(1[6-9]|20)\d{6}").all():
        dates = pd.to_datetime(text, format="%Y%m%d", errors="coerce")
        if dates.notna().all():
            return _calendar(dates)
    fields = text.str.extract(r"^((?:1[6-9]|20)\d\d)(?:\.?([1-4])|\.?(0[1-9]|1[012]))$")
    for part in (1, 2):
        if fields[part].notna().all():
            return _in_parts(fields[[0, part]].astype(int).to_numpy())
    return labels.to_numpy(dtype=np.float64)


def _in_parts(moments: NDArray[np.integer]) -> Floats:
    """Rows of one number, of a year and its part, or of a year, a month and a day."""
    if moments.shape[1] == 1:
        return _numbered(pd.Series(moments[:, 0]))
    if moments.shape[1] == 2:
        most = max(moments[:, 1].max(), np.ptp(moments[:, 1]) + 1)
        return np.asarray(moments @ [most if most <= 4 else max(most, 12), 1.0])
    fields = pd.DataFrame(moments[:, :3], columns=["year", "month", "day"])
    dates = pd.to_datetime(fields, errors="coerce")
    is_dated = dates.notna().all() and dates.is_unique
    return _calendar(dates) if is_dated else np.arange(len(moments), dtype=np.float64)


def may_be_months(labels: list[str]) -> bool:
    """Whether labels such as 2019.9 and 2019.10 run in another order as years and months."""
    parts = {len(label.partition(".")[2]) for label in labels}
    late = any(label.endswith((".10", ".11", ".12")) for label in labels)
    return parts == {1, 2} and late and all(map(_YEAR_AND_PART.fullmatch, labels))


def _moments(labels: list[str]) -> list[tuple[int, ...]] | None:
    """Each label as numbers, the year first; None unless that has one reading."""
    if all(re.match(r"\d{4}(?!\d)", label) for label in labels):
        years = [(int(label[:4]),) for label in labels]
        if len(set(years)) == len(labels):
            return list(years)
    split = [_TOKEN.findall(re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", x.casefold())) for x in labels]
    if len(set(map(len, split))) > 1:
        return None
    fields = []
    for tokens in zip(*split, strict=True):
        numbers = [_number(token) for token in tokens]
        if min(numbers) >= 0:
            fields.append((all(t.isdigit() and len(t) == 4 for t in tokens), numbers))
        elif len(set(tokens)) > 1:
            return None
    if len(fields) == 2 and fields[1][0] and not fields[0][0]:
        fields.reverse()
    if not fields or (len(fields) > 1 and not fields[0][0]):
        return None
    if len(fields) == 1 and _wraps_round(fields[0][1], labels):
        return None
    return list(zip(*(numbers for _, numbers in fields), strict=True))


def _wraps_round(numbers: list[int], labels: list[str]) -> bool:
    """Whether months, or years of two digits, lie closer together across the end of their cycle,
    as Dec and Jan or FY99 and FY00 do."""
    digits = {len(run) for label in labels for run in re.findall(r"\d+", label)}
    cycle = 100 if digits == {2} else 12 if not digits else math.inf
    widest = max((b - a for a, b in pairwise(sorted(numbers))), default=0)
    return widest > cycle - (max(numbers) - min(numbers))


def _number(token: str) -> int:
    """The number that digits, a month or a season stand for, or -1."""
    if token.isdecimal():
        return int(token)
    months = [n for n, month in enumerate(_MONTHS.split(), 1) if month.startswith(token)]
    return months[0] if months and len(token) >= 3 else _SEASONS.get(token, -1)


def _unclear(values: pd.Series, labels: list[str], cause: str) -> ValueError:
    return ValueError(
        f"The order in time of the periods {listing(labels)} is not clear. {cause}Make "
        f"{values.name!r} whole numbers, dates or an ordered categorical."
    )
