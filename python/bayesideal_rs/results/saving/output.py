"""Writing files so that a failure never leaves half of one."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

import pandas as pd

from bayesideal_rs.checks import FilePath, as_path

# A spreadsheet runs a cell that starts with one of these, in either width, as a formula.
_FORMULA_MARKS = tuple("=+-@＝＋－＠")


@contextmanager
def replacing(path: FilePath) -> Iterator[BinaryIO]:
    """A stream whose content takes the place of `path` once it is whole and on disk."""
    target = as_path(path).resolve()
    if target.exists() and not target.is_file():
        raise ValueError(f"Cannot write {path}: it is not an ordinary file.")
    if not target.parent.is_dir():
        raise ValueError(f"Cannot write {path}: there is no folder {target.parent}.")
    draft = target.with_name(f".{secrets.token_hex(8)}.part")
    try:
        with draft.open("xb") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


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
