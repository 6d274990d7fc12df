import io
import pickle

import bayesideal_rs as bi
import numpy as np
import pandas as pd
import polars as pl
import pytest
from bayesideal_rs import RollCall, datasets
from bayesideal_rs.rollcalls.prepare import connected_groups, prepare
from numpy.testing import assert_array_equal
from pandas.testing import assert_frame_equal
from scipy.sparse.csgraph import connected_components

Y = np.array([[1, 0, np.nan], [0, 1, 1]])
SEAT_CODES = {"yea": 1, "nay": 6, "missing": 9, "not_seated": 0}


@pytest.fixture(scope="module")
def senate():
    return datasets.senate109()


@pytest.mark.parametrize(
    "matrix",
    [
        np.asfortranarray(Y),
        Y.astype(np.float16),
        Y.astype(">f4"),
        np.ma.masked_equal(np.array([[1, 0, 7], [0, 1, 1]], dtype=np.uint8), 7),
        np.ma.array(Y == 1, mask=np.isnan(Y)),
        [[1, 0, None], [False, True, 1]],
        [["Yea", "nay ", "absent"], ["NO", "Ja", "賛成"]],
        pd.DataFrame(Y),
        pd.DataFrame(Y, columns=list("abc")).astype("Int8"),
        pl.DataFrame({"who": ["A", "B"], "v1": [1, 0], "v2": [0, 1], "v3": [None, 1]}),
    ],
)
def test_any_matrix_gives_the_same_votes(matrix):
    assert_array_equal(RollCall(matrix).matrix(), Y)


@pytest.mark.parametrize(
    ("matrix", "options", "message"),
    [
        ([[1, 0], [2, 1]], {}, "value 2 at row 1, column 0"),
        ([[1, np.inf]], {}, "inf"),
        (pd.DataFrame([[1, 0.5], [0, 0.5]]), {}, "0.5 in row 0, column 1"),
        ([1, 0], {}, "shape"),
        ([[1, 0], [1]], {}, "one length"),
        (Y, {"members": ["A"]}, "2 members"),
        (Y, {"items": pd.DataFrame({"id": [1, 1, 2]})}, "share the id 1"),
        (Y, {"codes": {"yea": 1, "nay": 2}}, "value 0 .* not listed"),
        (Y, {"codes": {"yea": 1, "nay": [0, 1]}}, "two meanings"),
        (Y, {"codes": {"yes": 1, "nay": 0}}, "key 'yes'"),
    ],
)
def test_bad_input_is_named(matrix, options, message):
    with pytest.raises(ValueError, match=message):
        RollCall(matrix, **options)


def test_index_lists_are_sorted_merged_and_checked():
    votes = RollCall.from_indices([1, 0, 1, 0, 1, 1], [2, 1, 0, 0, 1, 2], [1, 0, 0, 1, 1, 1])
    assert_array_equal(votes.matrix(), Y)
    assert votes.item_index.tolist() == [0, 0, 1, 1, 2]
    assert votes.member_index.dtype == votes.item_index.dtype == np.int32
    with pytest.raises(ValueError, match="both yea and nay"):
        RollCall.from_indices([0, 0], [0, 0], [1, 0])
    with pytest.raises(ValueError, match=r"member_index\[1\] is 2"):
        RollCall.from_indices([0, 2], [0, 0], [1, 0], members=["A", "B"])


@pytest.mark.parametrize("seed", range(8))
def test_subsets_and_seats_follow_the_dense_matrix(seed):
    rng = np.random.default_rng(seed)
    raw = rng.choice([0, 1, 6, 9], (9, 5))[:, np.sort(rng.integers(5, size=14))]
    members, items = rng.random(9) < 0.7, rng.random(14) < 0.7
    votes = RollCall(raw, codes=SEAT_CODES).subset(members, items)
    raw = raw[members][:, items]
    assert_array_equal(votes.matrix(), np.select([raw == 1, raw == 6], [1, 0], np.nan))
    assert_array_equal([votes.seated(j) for j in range(items.sum())], raw.T != 0)
    sittings = np.unique(raw != 0, axis=1, return_counts=True)[1]
    assert ((raw.T != 0) == votes.lineup()).all(axis=1).sum() == sittings.max()
    assert len(votes.dropped) == (~members).sum() + (~items).sum()


def test_seats_without_codes_span_the_votes_in_date_order():
    dates = pd.DataFrame({"date": ["2020-03-01", "2020-01-01", "2020-04-01", "2020-02-01"]})
    votes = RollCall([[1, 1, None, None], [0, 0, 0, 0]], items=dates)
    assert [votes.seated(j)[0] for j in range(4)] == [True, True, False, True]
    assert votes.lineup("2020-03-15").all()
    with pytest.raises(ValueError, match="outside"):
        votes.lineup("2021-01-01")


def test_the_bundled_senate(senate):
    assert (senate.shape, len(senate.yea), senate.yea.sum()) == ((102, 645), 62857, 40207)
    assert senate.members.loc[0, ["id", "role"]].tolist() == [99910, "president"]
    assert senate.lineup().sum() == 100
    (corzine,) = senate.find_members("Corzine")
    assert senate.lineup("2005-06-01")[corzine]
    assert not senate.lineup("2006-06-01")[corzine]
    assert prepare(senate).shape == (101, 544)
    assert len(prepare(senate, presidents=True).members) == 102
    assert "102 members × 645 items" in repr(senate)


def test_finding_members():
    names = ["CRUZ, Ted", "DE LA CRUZ, Monica", "Ana De La Cruz", "Rick Scott", "Tim Scott"]
    members = pd.DataFrame({"id": range(10, 17), "name": [*names, "阿達　雅志", "LUJÁN, Ben"]})
    votes = RollCall(np.eye(7), members.assign(party=list("RRRRRLD")))
    for query, position in [
        ("cruz", 0),
        ("ｔｉｍ  scott", 4),
        ("阿達雅志", 5),
        ("Lujan", 6),
        ("12", 2),
    ]:
        assert votes.find_members(query).tolist() == [position]
    assert votes.find_members({"party": ["d", "L"]}).tolist() == [5, 6]
    for query, message in [
        ("Scott", "Rick Scott.*Tim Scott"),
        ("Ted Cruz", "Did you mean 'CRUZ, Ted'"),
        ("Scot", "Did you mean 'Scott'"),
        ({"party": "X"}, "holds 'R', 'L', 'D'"),
    ]:
        with pytest.raises(ValueError, match=message):
            votes.find_members(query)


def test_filters_say_what_went_and_why(senate):
    kept = senate.filter(party=["D", "R"], end="2005", lopsided=0.025, min_votes=200)
    yeas, nays = kept.tallies()
    assert kept.items["date"].max() == pd.Timestamp("2005-12-21")
    assert np.minimum(yeas, nays).min() >= 1
    assert kept.votes_cast().min() >= 200
    assert len(kept.dropped) == sum(senate.shape) - sum(kept.shape)
    assert {"after 2005-12-31", "minority under 2.5%"} < set(kept.dropped["reason"])
    assert len(senate.filter(number=lambda number: number <= 5).items) == 10
    for options, message in [
        ({"prty": "R"}, "Did you mean 'party'"),
        ({"id": 1}, "Both members and items"),
        ({"lopsided": 5}, "share"),
        ({"start": "01/02/2005"}, "YYYY-MM-DD"),
        ({"min_votes": 10_000}, "leaves no votes"),
    ]:
        with pytest.raises(ValueError, match=message):
            senate.filter(**options)


def test_prepare_drops_what_is_uninformative():
    nan = np.nan
    votes = prepare(RollCall([[1, 1, nan], [0, 1, nan], [nan, 1, nan], [nan, nan, nan]]))
    assert votes.shape == (2, 1)
    assert set(votes.dropped["reason"]) == {"no votes", "unanimous", "no votes on contested items"}
    with pytest.raises(ValueError, match="nothing to fit"):
        prepare(RollCall(np.ones((3, 3))))


@pytest.mark.parametrize("seed", range(8))
def test_groups_are_the_connected_components(seed):
    rng = np.random.default_rng(seed)
    voted = rng.random((40, 35)) < 0.05
    group = connected_groups(RollCall(np.where(voted, 1, np.nan)))
    expected = connected_components(voted @ voted.T)[1]
    assert_array_equal(group[:, None] == group, expected[:, None] == expected)


def test_votes_survive_pickling_and_parquet(senate):
    votes = prepare(senate)
    parts = {
        name: pd.read_parquet(io.BytesIO(part.to_parquet())) if hasattr(part, "iloc") else part
        for name, part in votes.to_parts().items()
    }
    for copy in (pickle.loads(pickle.dumps(votes)), RollCall.from_parts(parts)):
        assert_array_equal(copy.matrix(), votes.matrix())
        assert_array_equal(copy.lineup(), votes.lineup())
        assert_frame_equal(copy.dropped, votes.dropped)
        assert_frame_equal(copy.items, votes.items)
        assert copy.members.to_numpy().tolist() == votes.members.to_numpy().tolist()


def test_the_largest_lopsided_threshold_is_remembered():
    votes = bi.datasets.senate109()
    assert votes.lopsided == 0.0
    strict = votes.filter(lopsided=0.1).filter(lopsided=0.025).filter(min_votes=20)
    copies = [prepare(strict), pickle.loads(pickle.dumps(strict))]
    copies.append(bi.RollCall.from_parts(strict.to_parts()))
    assert [copy.lopsided for copy in copies] == [0.1] * 3
    assert votes.lopsided == 0.0
