"""What may come with each row of a regression: a frequency, a number of trials and an offset."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from bayesideal_rs.arrays import Floats
from bayesideal_rs.design.columns import is_missing, need_once
from bayesideal_rs.design.reals import real_array
from bayesideal_rs.text import plain

# Past this many observations, a log likelihood in double precision loses its third decimal.
MAX_OBSERVATIONS = 10**11
_MAX_OFFSET = 1e6
_MEANINGS = {
    "weights": "They are frequencies: how many observations each row stands for. Survey weights "
    "are not, and would give intervals of the wrong width.",
    "trials": "They are each row's number of attempts, of which the response counts the events.",
}


def read_per_row(
    given: Mapping[str, Any], frame: pd.DataFrame | None, rows: pd.Index
) -> dict[str, Floats]:
    """Each of "weights", "trials" and "offset" that was given, with NaN where it is missing.

    Each is a value for each of `rows`, or the name of a column of `frame`.
    """
    return {
        role: _checked(role, _numbers(role, values, frame, rows), rows)
        for role, values in given.items()
        if values is not None
    }


def _numbers(role: str, values: Any, frame: pd.DataFrame | None, rows: pd.Index) -> Floats:
    if isinstance(values, str):
        if frame is None:
            raise ValueError(
                f"{role}={values!r} names a column, which needs a formula and a frame."
            )
        need_once(values, list(frame.columns), f"For {role}=, ")
        values = frame[values].astype(object).where(~is_missing(frame[values]))
    elif isinstance(values, pd.Series) and frame is not None and not values.index.equals(rows):
        raise ValueError(f"{role} and the data have different row labels; pass an array.")
    numbers = real_array(values, role, "numbers")
    if numbers.shape not in ((), (len(rows),)):
        raise ValueError(f"{role} has shape {numbers.shape}, but there are {len(rows):,} rows.")
    return np.broadcast_to(numbers, len(rows)).copy()


def _checked(role: str, values: Floats, rows: pd.Index) -> Floats:
    if role == "offset":
        wrong, wanted = np.abs(values) > _MAX_OFFSET, f"at most {_MAX_OFFSET:g} in size"
    else:
        wrong = (values < 0) | (values > MAX_OBSERVATIONS) | (np.floor(values) < values)
        wanted = f"whole numbers from 0 to {MAX_OBSERVATIONS:g}"
    if wrong.any():
        at = int(wrong.argmax())
        raise ValueError(
            f"{role} must be {wanted}, but row {plain(rows[at])!r} has {values[at]:g}. "
            f"{_MEANINGS.get(role, '')}".rstrip()
        )
    return values
