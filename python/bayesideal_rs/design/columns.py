"""The columns that a formula reads: as numbers or as categories, and never one for the other."""

import re
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bayesideal_rs.readers.guesses.spellings import doubt_about
from bayesideal_rs.readers.guesses.values import AMOUNT
from bayesideal_rs.text import listing, suggestion

_WITH_UNIT = r"# ?(?!th$)[^\d#]{1,12}|[A-Z]{0,2}[$₹₩] ?#|(USD|EUR|GBP|CHF) ?#"


def is_missing(values: pd.Series) -> NDArray[np.bool_]:
    """Where a column holds nothing, or blank text."""
    missing = values.isna().to_numpy()
    if values.dtype.kind == "O":
        codes, labels = pd.factorize(values)
        blank = [isinstance(label, str) and not label.strip() for label in labels]
        missing = missing | np.array([*blank, True])[codes]
    return missing


def tidy(column: pd.Series, categorised: bool) -> pd.Series:
    """A complete column as floats, booleans or a categorical with no empty level.

    `categorised` says that the formula has it in C(), which settles every doubt.
    """
    declared = isinstance(column.dtype, pd.CategoricalDtype)
    column = column.infer_objects()
    if column.dtype.kind == "b":
        return column.astype(bool)
    if column.dtype.kind in "iu" and categorised:
        return column.astype(np.int64)
    if column.dtype.kind in "iuf":
        # Powers of integers would overflow without a word.
        values = column.astype(np.float64)
        whole = categorised and (values % 1 == 0).all() and values.abs().max() < 2**53
        return values.astype(np.int64) if whole else values
    if column.dtype.kind != "O" and not categorised:
        raise ValueError(f"Column {column.name!r} is of type {column.dtype}; make it a number.")
    column = (
        column.cat.remove_unused_categories() if declared else column.astype(str).astype("category")
    )
    if not categorised:
        levels = [str(level) for level in column.cat.categories]
        if doubt := (not declared and _numbers_as_text(levels)) or doubt_about(levels):
            name = column.name if str(column.name).isidentifier() else f"`{column.name}`"
            raise ValueError(
                f"Column {column.name!r} {doubt}; or write C({name}) if each value is a category."
            )
    return column


def _numbers_as_text(levels: list[str]) -> str:
    strays = [level for level in levels if not re.fullmatch(AMOUNT, level.strip())]
    units = {re.sub(r"[-+]?\d([\d.,]*\d)?", "#", level, count=1) for level in levels}
    # Many numbers with one unit, as in 41 kg or R$3, are amounts; a few may be doses or grades.
    if len(levels) > 5 and len(units) == 1 and re.fullmatch(_WITH_UNIT, units.pop()):
        strays = []
    if 2 * len(strays) >= len(levels):
        return ""
    shown = f"among them {listing(strays, 3)}" if strays else f"such as {levels[0]!r}"
    return f"holds numbers as text, {shown}. Convert it to plain numbers"


def conform(data: pd.DataFrame, like: pd.Series) -> Any:
    """The complete column of new rows that has the name of a fitted one, typed as that one is."""
    name = like.name
    column = data[name]
    if like.dtype.kind == "f":
        if column.infer_objects().dtype.kind not in "biuf" and len(column):
            raise ValueError(f"Column {name!r} must hold numbers, as it did in the fit.")
        return column.to_numpy(dtype=np.float64)
    levels = pd.Index([False, True] if like.dtype.kind == "b" else like.unique())
    places = pd.Index(list(map(str, levels))).get_indexer(pd.Index(column.astype(str)))
    # As keys of a dict, 1, 1.0 and True are the same.
    by_value = {level: place for place, level in enumerate(levels)}
    places[places < 0] = [by_value.get(value, -1) for value in column[places < 0]]
    if (places < 0).any():
        raise ValueError(
            f"Column {name!r} holds {listing(column[places < 0].unique())}, which the fit "
            f"never saw; it knows {listing(levels)}."
        )
    return levels[places].array


def need_once(name: str, columns: list[str], opening: str = "") -> None:
    if name not in columns:
        raise ValueError(
            f"{opening}there is no column {name!r}; the columns are {listing(columns, 20)}."
            + suggestion(name, columns)
        )
    if columns.count(name) > 1:
        raise ValueError(f"{opening}more than one column is called {name!r}.")
