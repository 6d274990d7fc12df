"""A flat prior is refused exactly when no posterior exists, and the columns at fault are named."""

import itertools

import bayesideal_rs as bi
import numpy as np
import pandas as pd
import pytest
from probit.exact import MIXED, SEPARATED, X10, simulate


@pytest.fixture
def data():
    y, X = simulate(3000, [0, 0.5, -0.5, 0.2])
    return pd.DataFrame({"y": y, "a": X[:, 1], "b": X[:, 2], "c": X[:, 3]})


@pytest.mark.parametrize("sampler", [bi.probit, bi.reference.probit])
def test_complete_and_quasi_complete_separation(sampler):
    tied = np.column_stack([np.ones(10), [1, 2, 3, 4, 5, 5, 7, 8, 9, 10]])
    for X in (X10, tied, tied * [1e-9, 1e9], tied + np.array([0, 1e6])):
        with pytest.raises(ValueError, match=r"separated by 'x0', 'x1'.*prior=.weak"):
            sampler(SEPARATED, X)


def test_one_class():
    with pytest.raises(ValueError, match=r"one value only \(no row has y = 1\)"):
        bi.probit(np.zeros(10), X10)
    assert bi.probit(np.zeros(10), X10[:, 1] - 4.5, seed=1).converged


def test_only_the_columns_at_fault_are_named(data):
    with pytest.raises(ValueError, match="separated by 'a', 'c':"):
        bi.probit("y ~ a + b + c", data.assign(y=data.a > data.c))
    group = np.where(data.y & (data.index < 9), "small", "large")
    with pytest.raises(ValueError, match=r"separated by 'g\[T.small\]':"):
        bi.probit("y ~ a + b + g", data.assign(g=group))
    with pytest.raises(ValueError, match=r"separated by 'Intercept', 'g\[T.vast\]':"):
        bi.probit("y ~ a + b + g", data.assign(g=np.char.replace(group, "large", "vast")))


def test_separation_by_a_year_and_its_square(data):
    year = 1990 + data.index % 31
    y = np.where(np.isin(year, [2000, 2010]), data.y, (year > 2000) & (year < 2010))
    with pytest.raises(ValueError, match=r"'Intercept', 'year', 'I\(year \*\* 2\)':"):
        bi.probit("y ~ a + year + I(year**2)", data.assign(y=y, year=year))


def test_collinear_columns(data):
    with pytest.raises(ValueError, match="columns 'a', 'copy' are collinear"):
        bi.probit("y ~ a + b + copy", data.assign(copy=data.a))
    with pytest.raises(ValueError, match="columns 'a', 'b', 'total' are collinear"):
        bi.probit("y ~ a + b + c + total", data.assign(total=0.1 * data.a + 1e3 * data.b))
    with pytest.raises(ValueError, match="columns 'none' are collinear"):
        bi.probit("y ~ a + none", data.assign(none=0))
    with pytest.raises(ValueError, match="flat for 3 coefficients, and there are only 2 rows"):
        bi.probit([0, 1], np.eye(2, 3))


def test_a_semi_definite_precision_matters_only_where_it_is_flat():
    centred = X10 - [0, 5.5]
    assert bi.probit(SEPARATED, centred, 0, [0, 1], seed=1).converged
    with pytest.raises(ValueError, match="separated by 'x1'"):
        bi.probit(SEPARATED, centred, 0, [1, 0])
    # This is flat along (−5.5, 1) alone, which separates.
    with pytest.raises(ValueError, match="separated by 'x0', 'x1'"):
        bi.probit(SEPARATED, X10, 0, np.outer([1, 5.5], [1, 5.5]))
    assert bi.probit(SEPARATED, X10, 0, np.outer([1, 3], [1, 3]), seed=1).converged
    with pytest.raises(ValueError, match="'x0', 'x1' are collinear"):
        bi.probit(MIXED, X10[:, [1, 1]], 0, np.ones((2, 2)))


def test_a_narrow_overlap_or_a_wild_value_is_not_separation():
    x = np.array([1, 2, 3, 4, 5.0001, 5, 7, 8, 9, 10])
    assert bi.probit(SEPARATED, np.column_stack([np.ones(10), x]), seed=1).converged
    wild = np.vstack([X10, [1, 1e12]])
    assert bi.probit([*MIXED, 1], wild, seed=1).converged


@pytest.mark.filterwarnings("ignore::bayesideal_rs.ConvergenceWarning")
def test_small_tables_against_enumeration():
    """With three columns of full rank, a separating cone has an edge on which two rows are zero."""
    rng, refusals = np.random.default_rng(1), 0
    for _ in range(200):
        X = np.column_stack([np.ones(9, dtype=int), rng.integers(-1, 2, size=(9, 2))])
        y = rng.random(9) < 0.5
        rows = np.where(y, 1, -1)[:, None] * X
        edges = [np.cross(a, b) for a, b in itertools.permutations(rows, 2)]
        if any(edge.any() and (rows @ edge >= 0).all() for edge in edges):
            refusals += 1
            with pytest.raises(ValueError, match="No posterior exists"):
                bi.probit(y, X)
        else:
            assert np.isfinite(bi.probit(y, X, draws=4, chains=1, seed=1).beta).all()
    assert 40 < refusals < 160
