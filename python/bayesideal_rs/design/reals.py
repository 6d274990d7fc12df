"""Real numbers from whatever the user passed."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bayesideal_rs.arrays import Floats


def real_array(values: Any, name: str, wanted: str = "an array of real numbers") -> Floats:
    """`values` as floats, with NaN for missing ones. A float64 array is not copied."""
    if hasattr(values, "toarray"):
        raise ValueError(f"{name} is a sparse matrix; pass {name}.toarray().")
    try:
        array = np.asarray(values)
        if array.dtype.kind not in "biufO":
            raise TypeError(f"it holds values of type {array.dtype}")
        if array.dtype.kind == "O":
            array = np.where(pd.isna(array), np.nan, array)
        if isinstance(values, np.ma.MaskedArray):
            array = np.where(np.ma.getmaskarray(values), np.nan, array)
        return np.asarray(array, dtype=np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"{name} must be {wanted}, but {error}.") from None


def is_unusable(values: Floats) -> NDArray[np.bool_]:
    """Where a value is missing, infinite, or too large to square."""
    return ~(np.abs(values) < 1e150)


def is_constant(values: Floats) -> bool:
    """Whether the values differ by no more than rounding, so that they cannot be standardised."""
    return bool(np.ptp(values) <= 1e-13 * np.abs(values).max() + 1e-150)
