"""Stata, SPSS and SAS files, whose numbers may carry labels."""

import io
from collections import Counter
from typing import Any

import pandas as pd

from bayesideal_rs.readers.files import Source, reading
from bayesideal_rs.readers.guesses.names import DESCRIPTIVE, fold
from bayesideal_rs.text import key, listing, plain
from bayesideal_rs.votes.codes import UNKNOWN, Codebook
from bayesideal_rs.votes.notes import note

# Each suffix's program, and pyreadstat's reader for it.
LABELLED = {
    ".dta": ("Stata", "read_dta"),
    ".sav": ("SPSS", "read_sav"),
    ".zsav": ("SPSS", "read_sav"),
    ".por": ("SPSS", "read_por"),
    ".sas7bdat": ("SAS", "read_sas7bdat"),
    ".xpt": ("SAS", "read_xport"),
}


def read_labelled(source: Source) -> pd.DataFrame:
    import pyreadstat

    program, reader = LABELLED[source.suffix]
    options = source.options
    encoding = {} if options.encoding == "utf-8" else {"encoding": options.encoding}
    with reading(source.name, f"a file of {program}"):
        values, about = getattr(pyreadstat, reader)(
            io.BytesIO(source.content), output_format="dict", **encoding
        )
    columns = {}
    for name, own in values.items():
        column = pd.Series(own, name=name)
        if column.dtype.kind == "O":
            column = column.mask(column == "").infer_objects()
        if pd.api.types.infer_dtype(column) == "date":
            column = pd.to_datetime(column)
        labels = about.variable_value_labels.get(name)
        as_coded = not labels or options.lists("verbatim", name)
        columns[name] = column if as_coded else _with_labels(column, labels, source)
    return pd.DataFrame(columns)


def _with_labels(column: pd.Series, labels: dict[Any, str], source: Source) -> pd.Series:
    """Categories in the order of their codes if every value has a label; otherwise the numbers."""
    used = sorted(column.dropna().unique())
    named = {code: labels[code] for code in used if key(labels.get(code, code)) != key(code)}
    if source.options.codes is not None and fold(column.name) not in DESCRIPTIVE:
        # The user's codes may give the meaning of the numbers, or that of their labels.
        status = Codebook(source.options.codes).status
        if UNKNOWN not in map(status, used) and UNKNOWN in map(status, named.values()):
            return column
    if len(named) < len(used):
        if named:
            shown = listing((f"{plain(code)} = {text}" for code, text in named.items()), 4, False)
            note(
                f"Column {column.name!r} of {source.name} keeps its numbers, since only some have "
                f"labels ({shown}). If any of these marks a missing value, list it in missing=."
            )
        return column
    uses = Counter(named.values())
    levels = [
        text if uses[text] == 1 else f"{text} ({plain(code)})" for code, text in named.items()
    ]
    if len(uses) < len(named):
        note(f"Column {column.name!r} of {source.name} repeats a label; its codes are kept apart.")
    return pd.Series(
        pd.Categorical(column, used).rename_categories(dict(zip(used, levels, strict=True)))
    )
