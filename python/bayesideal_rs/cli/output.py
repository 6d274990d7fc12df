"""The files that a command writes."""

import pandas as pd

from bayesideal_rs.atomic import replacing
from bayesideal_rs.checks import FilePath

# A spreadsheet runs a cell that starts with one of these, in either width, as a formula.
_FORMULA_MARKS = tuple("=+-@＝＋－＠")


def write_csv(table: pd.DataFrame, path: FilePath) -> None:
    """Write a table that a spreadsheet opens with its accents intact and its text as text."""
    table = table.rename(columns=_inert)
    for name, column in table.items():
        if column.dtype.kind not in "biufM":
            table[name] = column.astype(object).map(_inert)
    with replacing(path) as stream:
        table.to_csv(stream, index=False, encoding="utf-8-sig")


def _inert(cell: object) -> object:
    if isinstance(cell, str) and cell.lstrip().startswith(_FORMULA_MARKS):
        return f"'{cell}"
    return cell
