"""A short cut for Voteview's files as published, which run to tens of millions of rows."""

import pandas as pd

from bayesideal_rs.readers.files import Source

# Ids and codes are sometimes written 14226.0; single precision holds them exactly.
_TYPES = {"congress": "int16", "rollnumber": "int32", "icpsr": "float32", "cast_code": "float32"}
_HEADER = b"congress,chamber,rollnumber,icpsr,cast_code"
_CHAMBERS = {"House", "Senate"}


def read_clean_voteview(source: Source) -> pd.DataFrame | None:
    """The votes, indexed by row number; None if anything is amiss, for the general reader."""
    import pyarrow as pa  # type: ignore[import-untyped]
    from pyarrow import csv

    if not source.content.startswith(_HEADER) or source.header is not None or source.sep:
        return None
    types = {**_TYPES, "chamber": pa.dictionary(pa.int32(), pa.string())}
    try:
        table = csv.read_csv(
            pa.py_buffer(source.content),
            parse_options=csv.ParseOptions(ignore_empty_lines=False),
            convert_options=csv.ConvertOptions(
                column_types=types, include_columns=_HEADER.decode().split(","), null_values=[]
            ),
        )
    except pa.ArrowException:
        return None
    frame: pd.DataFrame = table.to_pandas(split_blocks=True)
    if not frame["icpsr"].max() < 2**24 or not set(frame["chamber"].cat.categories) <= _CHAMBERS:
        return None
    return frame.set_axis(range(2, len(frame) + 2))
