import numpy as np
import pandas as pd
import pytest
import rdata
from bayesideal_rs import RollCall, read_votes
from bayesideal_rs.readers.formats.pscl import pscl_record
from bayesideal_rs.rollcalls.prepare import prepare
from numpy.testing import assert_array_equal

nan = np.nan
VOTES = """congress,chamber,rollnumber,icpsr,cast_code,prob
116,Senate,1,10.0,2.0,9.5
116,Senate,1,20.0,6.0,
116,Senate,1,99912.0,1.0,
116,Senate,2,10.0,9.0,
116,Senate,2,20.0,4.0,
117,Senate,1,20,1,
117,Senate,1,30,6,
"""
MEMBERS = """congress,chamber,icpsr,state_icpsr,state_abbrev,party_code,bioname,bioguide_id
116,President,99912,99,USA,200,"TRUMP, Donald",
116,Senate,10,41,AL,100,"ONE, A",A1
117,Senate,20,6,VT,328,"TWO, B",B2
116,Senate,20,6,VT,100,"TWO, B",B2
117,Senate,30,55,DC,200,"THREE, C",C3
"""
ROLLCALLS = """congress,chamber,rollnumber,date
117,Senate,1,2021-01-06
116,Senate,2,2019-01-10
116,Senate,1,2019-01-08
"""
ORD = """1169991299 0USA     200  TRUMP      10
116   1041 0ALABAMA 10001ONE        29
116   20 6 0VERMONT 10001TWO        64
117   20 6 0VERMONT 32801TWO        1
117   3055 0DC      20001THREE      6
"""
MATRIX = np.array([[1, nan, nan], [0, 0, 1], [nan, nan, 0], [1, nan, nan]])


def check_congress(votes):
    votes_by_id = np.argsort(votes.members["id"])
    members = votes.members.iloc[votes_by_id]
    assert_array_equal(votes.matrix()[votes_by_id], MATRIX)
    assert members["id"].tolist() == [10, 20, 30, 99912]
    assert members["party"].tolist() == ["D", "I", "R", "R"]
    assert members["state"].tolist() == ["AL", "VT", "DC", "USA"]
    assert members["role"].tolist() == ["member", "member", "delegate", "president"]
    assert members["party_code"].dtype == "category"
    assert votes.items["id"].tolist() == ["116-Senate-1", "116-Senate-2", "117-Senate-1"]
    assert votes.seated(1)[votes_by_id].tolist() == [True, True, False, False]


@pytest.mark.parametrize("text", [VOTES, VOTES.replace(",", ";"), VOTES + VOTES, VOTES + "\n\n"])
def test_pooled_voteview_finds_its_companions(save, text):
    save(MEMBERS, "S_members.csv")
    save(ROLLCALLS, "S_rollcalls.csv")
    votes = read_votes(save(text, "S_votes.csv"))
    check_congress(votes)
    assert votes.items["date"].dt.day.tolist() == [8, 10, 6]


def test_voteview_as_several_files_or_a_frame(save):
    header, *rows = VOTES.splitlines(keepends=True)
    paths = [save(header + "".join(rows[5:]), "b.csv"), save(header + "".join(rows[:5]), "a.csv")]
    members = save(MEMBERS, "m.csv")
    check_congress(read_votes(paths, members=members))
    check_congress(RollCall.from_long(pd.read_csv(save(VOTES)), members=pd.read_csv(members)))
    assert read_votes(paths).has_role("president").tolist() == [False, False, False, True]
    with pytest.raises(ValueError, match="as members="):
        read_votes(members)
    with pytest.raises(ValueError, match=r"covers congress 116, 117 \(.*House"):
        read_votes(paths[0], members=save(MEMBERS.replace("Senate", "House"), "h.csv"))
    with pytest.raises(ValueError, match="value 12 in row 8"):
        read_votes(save(VOTES.replace("30,6", "30,12")))


def test_ord(save):
    check_congress(read_votes(save(ORD.replace("\n", "\r\n"), "s.ord")))
    with pytest.raises(ValueError, match=r"Line 2 of s\.ord has 1 votes"):
        read_votes(save(ORD.replace(" 29", " 2"), "s.ord"))
    with pytest.raises(ValueError, match=r"Line 3 of s\.ord is not in Poole's layout"):
        read_votes(save(ORD.replace("64", "6x"), "s.ord"))


def test_pooles_stata_layout(tmp_path):
    members = {"id": [99909, 7], "state": [99, 41], "party": [100, 200], "eh1": [0, 1]}
    votes = {"name": ["CLINTON", "ONE"], "V1": [9, 1], "V2": [6, 1], "V3": [1, 0]}
    pd.DataFrame(members | votes).to_stata(tmp_path / "s.dta", write_index=False)
    read = read_votes(tmp_path / "s.dta", codes="voteview")
    assert_array_equal(read.matrix(), [[nan, 0, 1], [1, 1, nan]])
    assert read.members[["party", "role"]].to_numpy().tolist() == [
        ["D", "president"],
        ["R", "member"],
    ]


def test_a_pscl_rollcall_uses_its_own_codes():
    matrix = pd.DataFrame([[2, 1], [9, nan]], index=["ONE (D AL)", "TWO (R VT)"])
    codes = {"yea": np.array([1.0]), "nay": [2], "notInLegis": [9], "missing": np.array([nan])}
    votes = RollCall.from_record(pscl_record({"votes": matrix, "codes": codes}, "r.rda", None))
    assert_array_equal(votes.matrix(), [[0, 1], [nan, nan]])
    assert [votes.seated(j)[1] for j in range(2)] == [False, True]


def test_legiscan_chambers_and_committees(save):
    sittings = {1: range(6), 2: range(2), 3: range(6, 9)}
    rows = [f"{item},{who},{1 + who % 2},x" for item, voters in sittings.items() for who in voters]
    people = [f"{who},Ann N{who},N{who},{'DR'[who % 2]},Rep" for who in range(9)]
    save("\n".join(["people_id,name,last_name,party,role", *people]), "people.csv")
    save(
        "roll_call_id,chamber,description\n1,House,Third Reading\n2,House,Reported\n3,Senate,Vote",
        "rollcalls.csv",
    )
    path = save("\n".join(["roll_call_id,people_id,vote,vote_desc", *rows]), "votes.csv")
    votes = read_votes(path.parent)
    assert votes.matrix()[:2, 0].tolist() == [1, 0]
    assert votes.items["committee"].tolist() == [False, True, False]
    with pytest.raises(ValueError, match=r"votes\.filter\(chamber='Senate'\)"):
        prepare(votes)
    with pytest.warns(UserWarning, match="committee=False"):
        prepare(votes.filter(chamber="House"))
    assert prepare(votes.filter(chamber="house", committee=False)).shape == (6, 1)


def test_r_objects(tmp_path):
    frame = pd.DataFrame({"MEPID": [2.0, 5.0], "V1": [1.0, 2.0], "V2": [2.0, 5.0]})
    path = tmp_path / "ep.rda"
    rdata.write_rda(path, {"votes": frame, "notes": {"a": np.ones(2)}})
    with pytest.raises(ValueError, match="sheet="):
        read_votes(path)
    with pytest.raises(ValueError, match="from_indices"):
        read_votes(path, sheet="notes")
    votes = read_votes(path, sheet="votes", codes={"yea": 1, "nay": 2, "missing": 5})
    assert_array_equal(votes.matrix(), [[1, 0], [0, nan]])
    assert votes.members["id"].tolist() == [2, 5]
