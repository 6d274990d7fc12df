"""Whatever a fit accepts in a column or an index comes back from its file."""

import datetime
from decimal import Decimal

import bayesideal_rs as bi
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from models.quick import short_runs
from pandas.testing import assert_frame_equal, assert_index_equal
from storage.specimens import AGE, PEOPLE, RUN, votes

pytestmark = short_runs
N = np.arange(10)
DAYS = pd.to_datetime([f"2020-01-{day}" for day in range(11, 21)])
PLAIN = {
    "int8": N.astype("int8"),
    "uint64": N.astype("uint64") + 2**63,
    "float32": AGE.astype("float32"),
    "bool": N > 4,
    "Int64": pd.array([2**62 + 1, *N[1:]], dtype="Int64"),
    "text": list("aabbccddeé"),
    "object text": pd.Series(list("aabbccddee"), dtype=object),
    "string": pd.array(list("aabbccddee"), dtype="string"),
    "days": DAYS,
    "zoned": DAYS.tz_localize("Asia/Tokyo"),
    "durations": DAYS - DAYS[0],
    "periods": pd.period_range("2001", periods=10, freq="Y"),
    "intervals": pd.interval_range(0, 10, closed="left"),
    "date intervals": pd.interval_range(DAYS[0], periods=10),
    "dates": [datetime.date(2020, 1, 1 + k) for k in range(10)],
    "decimals": [Decimal(k) / 4 for k in range(10)],
    "bytes": [bytes([65 + k]) for k in range(10)],
    "huge": pd.Series([10**30 + k for k in range(10)], dtype=object),
    "mixed": pd.Series([1, "a", 2.5, "b", 3] * 2, dtype=object),
    "tuples": pd.Series([(k % 3, "a") for k in range(10)], dtype=object),
    "complex": N + 1j,
    "arrow": pd.array(N, dtype=pd.ArrowDtype(pa.int32())),
}
COLUMNS = (
    PLAIN
    | {
        f"categories of {name}": pd.Series(values).astype("category")
        for name, values in PLAIN.items()
    }
    | {"cut": pd.cut(AGE, [0, 40, 50, 60, 100, 200]), "qcut": pd.qcut(AGE, 3)}
)
ONLY_AS_COLUMNS = {
    "float16": AGE.astype("float16"),
    "longdouble": AGE.astype(np.longdouble),
    "sparse": pd.arrays.SparseArray(N % 2 * AGE, fill_value=0.0),
    "lists": [[k] for k in range(10)],
    "arrow lists": pd.array([[k] for k in range(10)], dtype=pd.ArrowDtype(pa.list_(pa.int8()))),
    "nothing": [None] * 10,
    "gaps": pd.array([None, True, False, True, None] * 2, dtype="boolean"),
    "cut with gaps": pd.cut(AGE, [40, 50, 60]),
}


def reloaded(fit, folder):
    fit.save(folder / "fit")
    return bi.load(folder / "fit")


def test_member_columns(tmp_path):
    fit = bi.ideal(votes(PEOPLE.assign(**COLUMNS, **ONLY_AS_COLUMNS)), prior=bi.Normal(), **RUN)
    assert_frame_equal(reloaded(fit, tmp_path).members, fit.members, check_exact=True)


@pytest.mark.parametrize("name", COLUMNS)
def test_row_labels(name, tmp_path):
    index = pd.Index(COLUMNS[name], name=("a", 1), tupleize_cols=False)
    fit = bi.probit(pd.Series(N % 2, index), np.ones(10), **RUN)
    assert_index_equal(reloaded(fit, tmp_path).design.rows, index, exact=True)


def test_labels_of_several_levels(tmp_path):
    index = pd.MultiIndex.from_arrays([COLUMNS["qcut"], PLAIN["mixed"], N], names=["a", None, 3])
    fit = bi.bloc_regression(pd.Series(AGE, index), **RUN)
    loaded = reloaded(fit, tmp_path)
    assert loaded.posterior.response.index.names == index.names
    assert_frame_equal(loaded.blocs, fit.blocs)


@pytest.mark.parametrize(
    "name", ["cut", "qcut", "categories of periods", "categories of mixed", "categories of zoned"]
)
def test_a_loaded_probit_knows_its_levels(name, tmp_path):
    data = pd.DataFrame({"y": N % 2, "level": COLUMNS[name]})
    fit = bi.probit("y ~ level", data, 0, 1, **RUN)
    loaded = reloaded(fit, tmp_path)
    assert_frame_equal(loaded.predict(data[::-1]), fit.predict(data[::-1]))
    assert_frame_equal(loaded.marginal_effects(), fit.marginal_effects())
