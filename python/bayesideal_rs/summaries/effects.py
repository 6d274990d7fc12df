"""Predicted probabilities and average marginal effects, computed for each draw."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bayesideal_rs.arrays import Floats, blocks
from bayesideal_rs.design.design import Design
from bayesideal_rs.design.formula import Encoder
from bayesideal_rs.design.matrix import check_values
from bayesideal_rs.sampling.diagnostics import describe
from bayesideal_rs.sampling.posterior import Posterior, regression
from bayesideal_rs.text import plain

# Past this many rows × draws, the draws are thinned, though never below `_MIN_DRAWS`.
_MAX_CELLS = 10**7
_MIN_DRAWS = 1000
_BLOCK_CELLS = 2**18


class _Change(NamedTuple):
    """How one variable moves the `columns` of X: from `start` to `end`, or at the rate `end`."""

    variable: str
    label: str
    columns: list[int]
    start: Floats | None
    end: Floats


def predict(posterior: Posterior, data: Any = None, level: float = 0.95) -> pd.DataFrame:
    """The probability of the event in each row: `mean`, `sd`, `lower` and `upper`.

    `data` holds the formula's variables, or rows of X. By default it is the fitted rows. A row
    with a missing value gets missing results.
    """
    from scipy.special import ndtr

    design, beta = regression(posterior)[0], posterior.draws["beta"]
    X, labels = (design.X, design.rows) if data is None else design.encode(data)
    draws = _thinned(beta, len(X))
    if not len(X):
        raise ValueError("There are no rows to predict.")
    gaps = np.isnan(X).any(axis=1)
    X = np.nan_to_num(X) if gaps.any() else X
    tables = [describe(ndtr(X[rows] @ draws.T).T[None], level) for rows in _blocks(X, draws)]
    table = pd.concat(tables).set_axis(labels)
    table.loc[gaps] = np.nan
    return table


def marginal_effects(posterior: Posterior, level: float = 0.95) -> pd.DataFrame:
    """Each variable's effect on the probability of the event, averaged over the fitted rows.

    `change` says what is measured: a slope, or one value against another. With a formula, a
    variable moves in all of its terms at once.
    """
    from scipy.special import ndtr

    design = regression(posterior)[0]
    X, draws = design.X, _thinned(posterior.draws["beta"], len(design.X))
    encoder = design.encoder
    changes = _column_changes(design) if encoder is None else _variable_changes(design, encoder)
    labels, totals, slopes = [], [], []
    for change in changes:
        labels.append((change.variable, change.label))
        totals.append(total := np.zeros(len(draws)))
        if change.start is None:
            slopes.append((change, total))
            continue
        moving = draws[:, change.columns].T
        for rows in _blocks(X, draws):
            rest = X[rows] @ draws.T - X[rows, change.columns] @ moving
            after, before = rest + change.end[rows] @ moving, rest + change.start[rows] @ moving
            total += (ndtr(after) - ndtr(before)).sum(axis=0)
    # All slopes share one pass, since they share the density.
    for rows in _blocks(X, draws) if slopes else ():
        density = np.exp(-0.5 * (draws @ X[rows].T) ** 2) / np.sqrt(2 * np.pi)
        for change, total in slopes:
            total += (density @ change.end[rows] * draws[:, change.columns]).sum(axis=1)
    effects = np.reshape(totals, (-1, len(draws))).T / len(X)
    table = describe(effects[None], level) if labels else describe(draws[None], level)[:0]
    table.insert(0, "change", [label for _, label in labels])
    return table.set_axis(pd.Index([variable for variable, _ in labels], name="variable"))


def _thinned(beta: Floats, rows: int) -> Floats:
    draws = beta.reshape(-1, beta.shape[2])
    wanted = max(_MIN_DRAWS, _MAX_CELLS // max(rows, 1))
    return np.ascontiguousarray(draws[:: max(1, len(draws) // wanted)])


def _blocks(X: Floats, draws: Floats) -> Iterator[slice]:
    return blocks(len(X), len(draws), _BLOCK_CELLS)


def _column_changes(design: Design) -> Iterator[_Change]:
    """Without a formula, each column that varies is a variable of its own."""
    zeros, ones = np.zeros((len(design.X), 1)), np.ones((len(design.X), 1))
    for index, (name, column) in enumerate(zip(design.names, design.X.T, strict=True)):
        if np.ptp(column) == 0:
            continue
        if np.isin(column, (0, 1)).all():
            yield _Change(name, "1 vs 0", [index], zeros, ones)
        else:
            yield _Change(name, "slope", [index], None, ones)


def _variable_changes(design: Design, encoder: Encoder) -> Iterator[_Change]:
    categorised = encoder.parse().categorised

    def with_value(name: str, value: object) -> Floats:
        frame = encoder.frame.copy(deep=False)
        frame[name] = value  # type: ignore[call-overload]
        X = encoder.encode(frame, design.X)
        check_values(X, design.names, design.rows)
        return X

    # A loaded fit learns which columns each term makes when it first encodes.
    encoder.encode(encoder.frame, design.X)
    for name in map(str, encoder.frame):
        values, columns = encoder.frame[name], encoder.columns_of(name)
        if values.dtype.kind != "f" or name in categorised or values.isin([0, 1]).all():
            first, *others = values.drop_duplicates().sort_values()
            start = with_value(name, first)
            for other in others:
                label = f"{plain(other)} vs {plain(first)}"
                yield _contrast(name, label, design.X, start, with_value(name, other))
        elif values.nunique() == 1:
            continue
        elif [design.names[k] for k in columns] == [name]:
            yield _Change(name, "slope", columns, None, np.ones((len(values), 1)))
        else:
            # Stepping towards the middle stays within the range of a spline or a logarithm.
            middle = (values.min() + values.max()) / 2
            step = np.where(values < middle, 1e-6, -1e-6) * values.std()
            near, far = (
                (with_value(name, moved) - design.X) / (moved - values).to_numpy()[:, None]
                for moved in (values + step, values + 2 * step)
            )
            sizes = np.abs(near[:, columns]).mean(axis=0)
            if (np.abs(near - far)[:, columns].mean(axis=0) < 1e-2 * sizes).all():
                yield _Change(name, "slope", columns, None, (2 * near - far)[:, columns])
            else:
                # A term such as I(age > 50) has no slope.
                yield _contrast(name, "+1", design.X, design.X, with_value(name, values + 1))


def _contrast(name: str, label: str, X: Floats, start: Floats, end: Floats) -> _Change:
    columns = np.flatnonzero(((start != X) | (end != X)).any(axis=0)).tolist()
    return _Change(name, label, columns, start[:, columns], end[:, columns])
