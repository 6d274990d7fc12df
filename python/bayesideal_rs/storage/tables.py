"""Frames of any dtype as Arrow files, from which they come back as they were.

Arrow does nearly all of it. But it loses the type of some categories, such as `pd.cut`'s, so
categories get a table of their own; and a column that it would change is stored as JSON text.
"""

import json
from collections.abc import Callable, Iterator
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import feather

_LAYOUT = b"bayesideal"


def write_table(name: str, frame: pd.DataFrame) -> Iterator[tuple[str, bytes]]:
    """The name and content of each file. The frame's index is not kept."""
    frame = frame.reset_index(drop=True)
    columns: dict[str, dict[str, Any]] = {}
    native = {}
    for at, label in enumerate(frame.columns):
        column = frame[label]
        if isinstance(column.dtype, pd.CategoricalDtype):
            yield from write_table(f"{name}/{at}", pd.DataFrame({"value": column.cat.categories}))
            frame[label], columns[label] = column.cat.codes, {"ordered": column.cat.ordered}
        elif isinstance(column.dtype, pd.ArrowDtype):
            native[at], frame[label], columns[label] = pa.array(column), None, {"arrow": True}
        elif isinstance(column.dtype, pd.SparseDtype):
            frame[label] = np.asarray(column)
            columns[label] = {"sparse": to_json(column.dtype.fill_value)}
        elif not _survives_arrow(column):
            frame[label] = [json.dumps(to_json(value)) for value in column]
            columns[label] = {"json": True, "dtype": str(np.asarray(column).dtype)}
        elif column.dtype == object:
            columns[label] = {"dtype": "object"}
    table = pa.Table.from_pandas(frame, preserve_index=False)
    for at, array in native.items():
        table = table.set_column(at, frame.columns[at], array)
    layout = json.dumps({"rows": len(frame), "columns": columns})
    sink = pa.BufferOutputStream()
    metadata = table.schema.metadata | {_LAYOUT: layout}
    feather.write_feather(table.replace_schema_metadata(metadata), sink)
    yield f"{name}.arrow", bytes(sink.getvalue())


def read_table(name: str, read: Callable[[str], bytes]) -> pd.DataFrame:
    """The inverse of `write_table`; `read` gives the content of a file."""
    table = feather.read_table(pa.BufferReader(read(f"{name}.arrow")))
    layout = json.loads(table.schema.metadata[_LAYOUT])
    frame: pd.DataFrame = table.to_pandas().reindex(pd.RangeIndex(layout["rows"]))
    for at, label in enumerate(frame.columns):
        column, stored = frame[label], layout["columns"].get(label, {})
        if "ordered" in stored:
            categories = as_index(read_table(f"{name}/{at}", read)["value"])
            frame[label] = pd.Categorical.from_codes(column, categories, stored["ordered"])
        elif "arrow" in stored:
            frame[label] = pd.arrays.ArrowExtensionArray(table[at])
        elif "sparse" in stored:
            frame[label] = pd.arrays.SparseArray(column, fill_value=stored["sparse"])
        elif stored:
            if "json" in stored:
                column = pd.Series([from_json(json.loads(text)) for text in column], dtype=object)
            frame[label] = column.astype(stored["dtype"])
    return frame


def as_index(column: pd.Series) -> pd.Index:
    """With the column's own dtype, where pandas would guess another."""
    return pd.Index(column, dtype=column.dtype, tupleize_cols=False).rename(None)


def _survives_arrow(column: pd.Series) -> bool:
    try:
        table = pa.Table.from_pandas(column.to_frame("value"), preserve_index=False)
        back = table.to_pandas()["value"]
    except (pa.ArrowException, TypeError, ValueError, OverflowError):
        return False
    if column.dtype != object:
        return True
    # Arrow would turn 1 beside 2.5 into 1.0, and a tuple into an array.
    return list(map(str, column.dropna())) == list(map(str, back.dropna()))


def to_json(value: Any) -> Any:
    """A label as a JSON value: a number, text, or a tuple of them. Any other becomes its text."""
    if isinstance(value, np.number | np.bool_):
        value = float(value) if isinstance(value, np.floating) else value.item()
    if isinstance(value, tuple | list | np.ndarray):
        return [to_json(part) for part in value]
    if isinstance(value, complex | Decimal):
        return {"complex" if isinstance(value, complex) else "decimal": str(value)}
    if value is None or value is pd.NA or value is pd.NaT:
        return None
    return value if isinstance(value, int | float | str) else str(value)


def from_json(value: Any) -> Any:
    if isinstance(value, list):
        return tuple(map(from_json, value))
    if isinstance(value, dict):
        return complex(value["complex"]) if "complex" in value else Decimal(value["decimal"])
    return value
