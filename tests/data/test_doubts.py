"""What has two readings is refused, and the advice leads to the right votes."""

import time

import numpy as np
import pandas as pd
import pytest
from bayesideal_rs import RollCall, datasets, read_votes

COURT = (
    ",Scalia,Thomas,Breyer\nRoe v Wade,1,0,1\nBush v Gore,0,1,1\nDoe v Bolton,1,1,0\nX v Y,1,0,0\n"
)
CHAMBERS = "member,chamber,rollcall,vote\n" + "".join(
    f"{who},{chamber},{chamber}{j},{j}\n"
    for chamber, own in (("H", "Twin A"), ("S", "Twin B"))
    for who in own.split()
    for j in (0, 1)
)


@pytest.mark.parametrize(
    ("text", "options", "shape"),
    [
        (
            "name,urb,west,v1,v2,v3\na,1,0,1,0,1\nb,0,1,0,1,1\nc,1,1,1,1,0\n",
            {"labels": ["urb", "west"]},
            (3, 3),
        ),
        ("name,pres2016,v1,v2\na,1,1,0\nb,0,0,1\nc,1,1,1\n", {"labels": ["pres2016"]}, (3, 2)),
        ("name,dem,Guns,Tax\na,1,1,0\nb,0,0,1\nc,1,1,1\n", {"labels": ["dem"]}, (3, 2)),
        (
            "name,Guns,Tax,Zoning\na,Yes,No,Support\nb,No,Yes,Oppose\nc,No,No,Oppose\n",
            {"labels": ["Zoning"]},
            (3, 2),
        ),
        (COURT, {"members_in": "columns"}, (3, 4)),
        ("name" + COURT, {"members_in": "columns"}, (3, 4)),
        (COURT.replace(" v ", "-"), {"members_in": "columns"}, (3, 4)),
        (CHAMBERS, {"member": ["member", "chamber"]}, (4, 4)),
        (CHAMBERS, {"labels": ["chamber"]}, (3, 4)),
        (
            "caseId,voteId,justiceName,vote\n1,1,A,1\n1,2,B,0\n2,3,A,0\n2,4,B,1\n",
            {"item": "caseId"},
            (2, 2),
        ),
        (
            "member,term,rollcall,vote\na,1,1,1\nb,2,1,0\na,1,2,0\nb,2,2,1\n",
            {"labels": ["term"]},
            (2, 2),
        ),
    ],
)
def test_the_refusal_names_the_option_that_settles_it(save, text, options, shape):
    with pytest.raises(ValueError, match=r"pass|Pass|Name") as refusal:
        read_votes(save(text))
    ((name, value),) = options.items()
    assert f"{name}={value!r}" in str(refusal.value)
    assert read_votes(save(text), **options).shape == shape


def test_a_frame_of_cases_is_not_taken_for_members(save):
    with pytest.raises(ValueError, match="members_in="):
        RollCall(pd.read_csv(save(COURT), index_col=0))


def test_the_courts_codes_are_not_taken_for_voteviews():
    Y = np.random.default_rng(0).choice([1, 2, 3, 4, 6], (9, 40), p=[0.6, 0.25, 0.1, 0.03, 0.02])
    with pytest.raises(ValueError, match="found are 1, 2, 3, 4, 6") as refusal:
        RollCall(Y)
    assert "voteview" not in str(refusal.value)
    with pytest.raises(ValueError, match="not Voteview's codes"):
        RollCall(Y, codes="voteview")


def test_a_named_item_is_not_split_by_a_column_that_tells_no_votes_apart():
    rows = [(i, j, (i + j) % 2, (i + j) % 3) for i in range(4) for j in range(3)]
    frame = pd.DataFrame(rows, columns=["m", "i", "v", "session"])
    votes = RollCall.from_long(frame, "m", "i", "v")
    assert votes.shape == (4, 3)
    assert "Left out 'session'" in votes.notes[0]


@pytest.mark.parametrize("date", ["dateDecision", "sitting_date"])
def test_names_and_dates_under_other_headings(save, date):
    rows = "".join(f"{i},M{i},{j},2020-0{j}-01,{i % 2}\n" for i in (1, 2) for j in (1, 2))
    votes = read_votes(save(f"senator_id,senator_name,rollcall,{date},vote\n{rows}"))
    assert votes.members["name"].tolist() == ["M1", "M2"]
    assert votes.filter(start="2020-02-01").shape == (2, 1)


@pytest.mark.parametrize("index", [None, "id", "name"])
def test_a_mask_is_read_by_its_labels(index):
    votes = datasets.senate109()
    members = votes.members.sort_values("name")
    mask = (members if index is None else members.set_index(index))["party"] == "R"
    for kept in (votes.filter(members=mask), votes.subset(members=mask)):
        assert kept.members["party"].value_counts().to_dict() == {"R": 56}
    with pytest.raises(ValueError, match="fails for"):
        votes.filter(members=mask[1:])


@pytest.mark.filterwarnings("ignore:The inplace keyword")
def test_members_stay_in_the_order_of_the_votes():
    votes = datasets.senate109()
    members, ids = votes.members.copy(), votes.members["id"].tolist()
    votes.members = members.assign(age=range(102)).sort_values("name", ignore_index=True)
    assert votes.members["age"].tolist() == list(range(102))
    votes.members.sort_values("name", inplace=True)
    assert votes.members["id"].tolist() == ids
    with pytest.raises(ValueError, match=f"fails for {ids[5]}"):
        votes.members = members.drop(5)
    with pytest.raises(ValueError, match="have been reordered"):
        RollCall(votes.matrix(), members.sort_values("name"))


def test_finding_many_members_reads_the_names_once():
    names = [f"m{i}" for i in range(10_000)]
    votes, start = RollCall(np.ones((10_000, 1)), names), time.process_time()
    assert votes.find_members(names[:1000]).tolist() == list(range(1000))
    assert time.process_time() - start < 2
