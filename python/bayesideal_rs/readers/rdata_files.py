"""Objects saved by R: data frames, matrices and pscl's `rollcall`."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from bayesideal_rs.readers.files import Source, reading
from bayesideal_rs.text import listing

R_SUFFIXES = (".rda", ".rdata", ".rds")


def read_r_object(source: Source) -> Any:
    """The file's one object, or the one that `sheet` names."""
    from rdata import conversion, parser

    classes = {**conversion.DEFAULT_CLASS_MAP, "Date": _dates}
    with reading(source.name, "an R data file"), warnings.catch_warnings():
        # rdata warns of every class that it returns as a plain list, `rollcall` among them.
        warnings.simplefilter("ignore")
        parsed = parser.parse_data(source.content, extension=source.suffix)
        objects = conversion.convert(parsed, classes, default_encoding=source.encoding)
    if source.suffix == ".rds":
        return objects
    return objects[source.choose([str(name) for name in objects], "objects")]


def is_rollcall(value: Any) -> bool:
    return isinstance(value, dict) and {"votes", "codes"} <= set(value)


def r_frame(value: Any, name: str) -> pd.DataFrame:
    """A data frame or a matrix as a frame, indexed by its row names if it has any."""
    if isinstance(value, pd.DataFrame):
        frame = value.rename(columns=str)
    elif getattr(value, "ndim", None) == 2:
        frame = value.to_pandas() if hasattr(value, "to_pandas") else pd.DataFrame(value)
    else:
        parts = f" (its parts are {listing(value)})" if isinstance(value, dict) else ""
        raise ValueError(
            f"{name} holds neither a data frame, a matrix nor a pscl rollcall{parts}. Load it with "
            "rdata.read_rda, and pass its matrix to RollCall(Y, codes=...) or its index lists to "
            "RollCall.from_indices(member_index, item_index, yea, codes=...)."
        )
    frame = frame.rename_axis(index=None, columns=None)
    row_numbers = frame.index.astype(str).str.isdigit().all() and isinstance(value, pd.DataFrame)
    return frame.reset_index(drop=True) if row_numbers else frame


def _dates(days: Any, _attributes: Any) -> Any:
    return pd.to_datetime(np.ma.filled(np.ma.asarray(days, dtype=float), np.nan), unit="D")
