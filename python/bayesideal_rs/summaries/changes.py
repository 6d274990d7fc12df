"""What it means for a variable to change: a slope, a step of one, or one value against another."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bayesideal_rs.arrays import Floats
from bayesideal_rs.summaries.scenarios import Scenario
from bayesideal_rs.text import as_list, plain

_POINTS = 25


class Change(NamedTuple):
    """`kind` is "slope", "+1" or "values", which go from `start` to `end`."""

    variable: str
    kind: str
    start: Any = None
    end: Any = None

    @property
    def label(self) -> str:
        return f"{_shown(self.end)} vs {_shown(self.start)}" if self.kind == "values" else self.kind

    def ends(self, scenario: Scenario) -> tuple[Scenario, Scenario]:
        """The rows before and after a change that is not a slope."""
        name = self.variable
        if self.kind == "+1":
            return scenario, scenario.setting({name: scenario.column(name) + 1})
        return scenario.setting({name: self.start}), scenario.setting({name: self.end})

    def rates(self, scenario: Scenario) -> tuple[list[int], Floats | None]:
        """The columns of X that a slope moves and how fast, or None if one moves at rate 1."""
        columns = _columns(scenario, self.variable)
        if [scenario.design.names[k] for k in columns] == [self.variable]:
            return columns, None
        near, far = _differences(scenario, self.variable, columns)
        return columns, 2 * near - far


def marginal_changes(fitted: Scenario, variables: Any) -> Iterator[Change]:
    """A slope for each number that varies, and for each level a comparison with the reference."""
    for name in map(str, fitted.frame) if variables is None else as_list(variables):
        values = fitted.column(name)
        if name not in fitted.frame:
            raise ValueError(f"{name!r} is the offset, which has no coefficient; use at=.")
        if fitted.design.encoder is None and values.min() == values.max():
            continue
        if is_category(fitted, name):
            yield from _against_reference(fitted, name)
        elif values.min() < values.max():
            yield Change(name, "slope" if _has_slope(fitted, name) else "+1")


def chosen_changes(fitted: Scenario, changes: Any) -> Iterator[Change]:
    """From pairs of values by variable. A bare name means its quartiles, or each of its levels."""
    if not isinstance(changes, Mapping):
        frame = fitted.frame
        varying = [name for name in frame if frame[name].nunique() > 1]
        changes = dict.fromkeys(varying if changes is None else as_list(changes))
    for name, pair in changes.items():
        if pair is None and is_category(fitted, name):
            yield from _against_reference(fitted, name)
            continue
        values = ["q1", "q3"] if pair is None else as_list(pair)
        if len(values) != 2 or isinstance(pair, set):
            raise ValueError(f"Give {name!r} two values, (from, to), not {pair!r}.")
        yield Change(name, "values", *(fitted.value(name, value) for value in values))


def is_category(fitted: Scenario, name: str) -> bool:
    values, encoder = fitted.column(name), fitted.design.encoder
    if values.dtype.kind != "f" or values.isin([0, 1]).all():
        return True
    return encoder is not None and name in encoder.parse().categorised


def values_over_range(fitted: Scenario, name: str) -> list[Any]:
    """A variable's levels, or evenly spaced numbers from its least to its greatest."""
    seen = fitted.column(name)
    if is_category(fitted, name):
        return seen.drop_duplicates().sort_values().tolist()
    return list(np.linspace(seen.min(), seen.max(), _POINTS))


def _against_reference(fitted: Scenario, name: str) -> Iterator[Change]:
    """The reference is the level that the formula codes with the most zeros, or else the first."""
    levels = fitted.column(name).drop_duplicates().sort_values()
    used = np.zeros(len(levels))
    if (encoder := fitted.design.encoder) is not None and name in encoder.parse().categorised:
        rows = fitted.frame.iloc[[0] * len(levels)].assign(**{name: levels.array})
        used = np.count_nonzero(encoder.encode(rows, fitted.X)[:, _columns(fitted, name)], axis=1)
    others = levels.tolist()
    reference = others.pop(int(used.argmin()))
    return (Change(name, "values", reference, level) for level in others)


def _columns(scenario: Scenario, name: str) -> list[int]:
    design = scenario.design
    if design.encoder is None:
        return [design.names.index(name)]
    return design.encoder.columns_of(name, design.X)


def _has_slope(fitted: Scenario, name: str) -> bool:
    """A term such as I(age > 50) has none."""
    columns = _columns(fitted, name)
    if [fitted.design.names[k] for k in columns] == [name]:
        return True
    near, far = _differences(fitted, name, columns)
    return bool((np.abs(near - far).mean(axis=0) < 1e-2 * np.abs(near).mean(axis=0)).all())


def _differences(scenario: Scenario, name: str, columns: list[int]) -> tuple[Floats, Floats]:
    """The columns' rates of change over a small step, and over twice that."""
    seen, values = Scenario.fitted(scenario.design).column(name), scenario.column(name)
    # Stepping towards the middle stays within the range of a spline or a logarithm.
    step = np.where(values < (seen.min() + seen.max()) / 2, 1e-6, -1e-6) * seen.std()

    def rate(moved: pd.Series) -> Floats:
        change = scenario.setting({name: moved}).X[:, columns] - scenario.X[:, columns]
        return change / (moved - values).to_numpy(np.float64)[:, None]

    return rate(values + step), rate(values + 2 * step)


def _shown(value: Any) -> object:
    value = plain(value)
    return f"{value:.6g}" if isinstance(value, float) else value
