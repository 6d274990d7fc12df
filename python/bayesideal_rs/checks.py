"""Checks of single settings, with errors that name the setting."""

import math
from numbers import Integral, Real
from typing import Any

import numpy as np

from bayesideal_rs.arrays import Floats


def whole_number(name: str, value: object, low: int, high: int) -> int:
    """`value` as an int, if it is a whole number from `low` to `high`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise ValueError(f"{name} must be a whole number from {low} to {high:,}, not {value!r}")
    return int(value)


def number(name: str, value: object, low: float, high: float) -> float:
    """`value` as a float, if it is a number from `low` to `high`."""
    if isinstance(value, bool) or not isinstance(value, Real) or not low <= float(value) <= high:
        limits = f"of at least {low:g}" if math.isinf(high) else f"from {low:g} to {high:g}"
        raise ValueError(f"{name} must be a number {limits}, not {value!r}")
    return float(value)


def real_array(values: Any, complaint: str) -> Floats:
    """`values` as floats, with NaN where they are masked. Anything else raises `complaint`."""
    try:
        floats = np.ma.asarray(values).astype(np.float64, casting="same_kind")
    except (TypeError, ValueError):
        raise ValueError(complaint) from None
    return np.ma.filled(floats, np.nan)


def one_of(name: str, value: object, choices: tuple[str, ...]) -> str:
    """`value`, if it is among `choices`."""
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be {' or '.join(map(repr, choices))}, not {value!r}")
    return value
