import numpy as np
import pandas as pd
import polars as pl
import pytest
from bayesideal_rs import RollCall, read_votes
from numpy.testing import assert_array_equal

Y = np.array([[1, 0, 1, np.nan], [0, 1, 1, 0], [1, 1, 0, 0]])
WIDE = "name,party,V1,V2,V3,V4\nAnn,D,1,0,1,\nBo,R,0,1,1,0\nCy,R,1,1,0,0\n"
LONG = "member,party,rollcall,vote\nAnn,D,1,Yea\nBo,R,1,Nay\nAnn,D,2,Absent\nBo,R,2,Yea\n"


@pytest.mark.parametrize(
    "text",
    [
        WIDE,
        "Votes of 2024\n\n" + WIDE.replace(",", ";"),
        WIDE + "ANN ,D,1,0,1,\n",
        WIDE.replace(",1", ",Sim").replace(",0", ",NÃO"),
        '"","V1","V2","V3","V4"\n"Ann",1,0,1,NA\n"Bo",0,1,1,0\n"Cy",1,1,0,0\n',
        '"V1" "V2" "V3" "V4"\n"Ann" 1 0 1 NA\n"Bo" 0 1 1 0\n"Cy" 1 1 0 0\n',
        "name,female,V1,V2,V3,V4,total\nAnn,1,1,0,1,,2\nBo,0,0,1,1,0,2\nCy,0,1,1,0,0,2\n",
        ",,v1,v2,v3,v4\n,,令和7年6月2日,令和7年6月3日,令和7年6月4日,令和7年6月5日\n"
        "議員名,変更,http://a/1,http://a/2,http://a/3,http://a/4\n"
        "Ann,False,賛成,反対,賛成,投票なし\nBo,True,反対,賛成,賛成,反対\nCy,False,賛成,賛成,反対,反対\n",
        ",Name,Ann,Bo,Cy,,\n,Fraktion,S,V,V,,\nVoteDate,,41,42,43,Decision,Ja\n"
        "2019-09-09,,Ja,Nein,Ja,Yes,2\n2019-09-09,,Nein,Ja,Ja,Yes,2\n"
        "2019-09-10,,Ja,Ja,Nein,Yes,2\n2019-09-10,,Der Präsident stimmt nicht,Nein,Nein,No,0\n",
    ],
)
def test_wide_layouts(save, text):
    votes = read_votes(save(text))
    assert_array_equal(votes.matrix(), Y)
    assert votes.members["name"].tolist() == ["Ann", "Bo", "Cy"]


def test_a_matrix_with_no_header_keeps_its_first_row(save):
    assert_array_equal(read_votes(save("1,0,1,\n0,1,1,0\n1,1,0,0\n")).matrix(), Y)


@pytest.mark.parametrize(
    ("text", "message", "options"),
    [
        (WIDE.replace(",0", ",2"), "found are 1, 2", {"codes": {"yea": 1, "nay": 2}}),
        (WIDE.replace(",0", ",6"), 'codes="voteview"', {"codes": "voteview"}),
        (
            "Ann,Bo,Cy,term\n1,0,1,1994\n0,1,1,1994\n1,1,0,1994\nNA,0,0,1995\n",
            "members_in='columns'",
            {"members_in": "columns"},
        ),
        (
            "name,south,V1,V2,V3,V4\nAnn,1,1,0,1,\nBo,0,0,1,1,0\nCy,0,1,1,0,0\n",
            r"labels=\['south'\]",
            {"labels": ["south"]},
        ),
        (
            "name,V1,V2,remark,V3,V4\nAnn,1,0,ill,1,\nBo,0,1,new,1,0\nCy,1,1,,0,0\n",
            "'ill' in row 2, column 'remark'",
            {"votes": ["V1", "V2", "V3", "V4"]},
        ),
    ],
)
def test_a_refusal_leads_to_the_right_call(save, text, message, options):
    with pytest.raises(ValueError, match=message):
        read_votes(save(text))
    assert_array_equal(read_votes(save(text), **options).matrix(), Y)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (WIDE + "Ann,D,0,0,1,\n", "'Ann' on item 'V1' is both yea and nay"),
        (WIDE.replace("D,1", "D,x").replace("R,0", "R,x"), "'x' in row 2, column 'V1'"),
        (LONG + "bo,R,2,No\n", "'Bo' on item 2 is both"),
        (LONG + ",R,2,No\n", "'member' .* empty in row 6"),
        (LONG.replace("member", "who"), "member=, item= and vote="),
    ],
)
def test_faults_are_located(save, text, message):
    with pytest.raises(ValueError, match=message):
        read_votes(save(text))


def test_namesakes_stay_apart(save):
    with pytest.warns(UserWarning, match="called 'Ann'"):
        votes = read_votes(save(WIDE.replace("Cy", "Ann")))
    assert votes.members["id"].tolist() == ["Ann", "Bo", "Ann#2"]
    assert_array_equal(votes.matrix(), Y)


def test_long_files(save):
    votes = read_votes(save(LONG + " BO ,R,2.0,yes\n"))
    assert_array_equal(votes.matrix(), [[1, np.nan], [0, 1]])
    assert votes.members["party"].tolist() == ["D", "R"]
    text = "country,year,no,v\nNA,1990,1.1,y\nFR,1990,1.10,n\nNA,1991,1.1,n\n"
    votes = read_votes(save(text), member="country", item="no", vote="v")
    assert votes.members["id"].tolist() == ["NA", "FR"]
    assert votes.items["id"].tolist() == ["1990-1.1", "1990-1.10", "1991-1.1"]


@pytest.mark.parametrize("seed", range(4))
def test_long_and_wide_agree_in_any_row_order(seed):
    rng = np.random.default_rng(seed)
    matrix = rng.choice([1, 0, np.nan], (30, 50))
    member, item = np.indices(matrix.shape).reshape(2, -1)
    long = pd.DataFrame({"m": member, "i": item, "v": matrix.ravel()})
    long = long.sample(frac=1, random_state=seed) if seed else long
    for frame in (long, pl.from_pandas(long)):
        assert_array_equal(RollCall.from_long(frame, "m", "i", "v").matrix(), matrix)
    turned = pd.DataFrame(matrix.T)
    assert_array_equal(RollCall.from_wide(turned, members_in="columns").matrix(), matrix)


def test_tables_join_by_label(save):
    path = save(WIDE.replace("Ann", "阿達雅志").replace("Bo", "O.Connor"))
    members = pd.DataFrame({"who": ["ＣＹ", "O'Connor", "阿達　雅志"], "age": [3, 2, 1]})
    assert read_votes(path, members).members["age"].tolist() == [1, 2, 3]
    with pytest.warns(UserWarning, match="missing for 'Cy'"):
        read_votes(path, members[1:])
    with pytest.raises(ValueError, match="different rows for 'Cy'"):
        read_votes(path, pd.concat([members, members[:1].assign(age=9)]))
    with pytest.raises(ValueError, match="member_key="):
        read_votes(path, members[["age"]])


def test_row_numbers_are_not_taken_for_labels(save):
    path = save(WIDE.replace("V1,V2,V3,V4", "1,2,4,7"))
    cases = pd.DataFrame({"case": [1, 2, 3, 4], "term": [0, 0, 1, 2]})
    with pytest.raises(ValueError, match="item_key=False"):
        read_votes(path, items=cases)
    assert read_votes(path, items=cases, item_key=False).items["term"].tolist() == [0, 0, 1, 2]


def test_integer_indexes_are_labels():
    frame = pd.DataFrame(Y, index=[30, 10, 20])
    by_id = pd.DataFrame({"id": [10, 20, 30], "name": ["Bo", "Cy", "Ann"]})
    for members in (by_id, by_id.set_index("id"), by_id.set_index("id").rename_axis(None)):
        assert RollCall(frame, members).members["name"].tolist() == ["Ann", "Bo", "Cy"]
    with pytest.raises(ValueError, match="member_key=False"):
        RollCall(frame, ["Ann", "Bo", "Cy"])


def test_pooled_columns_take_their_congress_into_the_id():
    columns = pd.MultiIndex.from_product([[1, 2], [1, 2]], names=["congress", "rollnumber"])
    votes = RollCall(pd.DataFrame(Y, columns=columns))
    assert votes.items["id"].tolist() == ["1-1", "1-2", "2-1", "2-2"]
