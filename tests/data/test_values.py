"""No value is merged or retyped in silence, in text or in the files of other programs."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest
import rdata
from bayesideal_rs import read_votes
from bayesideal_rs.data.tables import read_table
from bayesideal_rs.votes.periods import in_time_order
from rdata.conversion import to_r
from rdata.parser import RObjectType


def column(save, words, **options):
    text = "i\tc\n" + "".join(f"{i}\t{word}\n" for i, word in enumerate(words))
    table = read_table(save(text), **options)
    return [None if pd.isna(value) else value for value in table["c"]], table.attrs["notes"]


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("AA Aa aa", ["AA", "Aa", "aa"]),
        ("AAA Aaa BBB", ["AAA", "Aaa", "BBB"]),
        ("Male Male male Female", ["Male", "Male", "Male", "Female"]),
        ("CA TX NA", ["CA", "TX", None]),
        ("FR ZA NA", ["FR", "ZA", "NA"]),
        ("white . black .a", ["white", None, "black", None]),
        ("1.5 . 2", [1.5, None, 2]),
        ("41% 42%", ["41%", "42%"]),
        ("1 2 none 3", ["1", "2", "none", "3"]),
        ("007 012", [7, 12]),
        ("1,5 2", [1.5, 2]),
        ("2019.1 2019.9 2019.10", ["2019.1", "2019.9", "2019.10"]),
    ],
)
def test_each_decision_on_a_column_is_noted_and_can_be_overridden(save, words, expected):
    values, notes = column(save, words.split())
    assert values == expected
    assert notes[0].startswith("Column 'c' of table.csv")
    assert column(save, words.split(), verbatim="c") == (words.split(), [])


def test_missing_names_the_only_gaps(save):
    assert column(save, ["FR", "NA", "."], missing="NA")[0] == ["FR", None, "."]
    assert column(save, ["3", "-99", "4"], missing=[-99])[0] == [3, None, 4]


def test_long_ids_are_not_rounded_together(save):
    ids = ["12345678901234567891", "12345678901234567892"]
    assert column(save, ids)[0] == ids
    text = 'member,rollcall,vote\na,1,1\nb,1,0\na,"1,000",0\nb,"1,000",1\n'
    assert read_votes(save(text)).shape == (2, 2)


def test_ids_that_differ_in_case_are_merged_aloud_or_kept_apart(save):
    path = save("member,rollcall,vote\naB,1,1\nAb,2,0\nc,1,0\nc,2,1\n")
    assert any("'Ab'" in note for note in read_votes(path).notes)
    assert read_votes(path, verbatim="member").shape == (3, 2)


def test_a_column_that_no_model_uses_stops_nothing(save):
    table = read_table(save("y,t,t,code\n1,a,b,10\n0,a,b,11\n1,a,b,AB 1\n"))
    assert list(table) == ["y", "t#2", "t#3", "code"]


@pytest.mark.parametrize("write", ["write_dta", "write_sav"])
def test_value_labels(tmp_path, write):
    frame = pd.DataFrame({"age": [18, 40, 89], "why": [3, 1, 2], "v1": [1, 2, 1], "v2": [2, 2, 1]})
    labels = {"age": {89: "89 or older"}, "why": {1: "z", 2: "other", 3: "other"}}
    labels |= {name: {1: "Favours", 2: "Opposes"} for name in ("v1", "v2")}
    path = tmp_path / f"survey.{write[-3:]}"
    getattr(pyreadstat, write)(frame, str(path), variable_value_labels=labels)
    table = read_table(path)
    assert table["age"].tolist() == [18, 40, 89]
    assert table["why"].tolist() == ["other (3)", "z", "other (2)"]
    assert table["why"].cat.categories[0] == "z"
    assert "89 = 89 or older" in table.attrs["notes"][0]
    assert read_table(path, verbatim="why", missing=89)["age"].isna().tolist() == [0, 0, 1]
    for codes in ({"yea": 1, "nay": 2}, {"yea": "Favours", "nay": "Opposes"}):
        votes = read_votes(path, codes=codes, votes=["v1", "v2"])
        assert votes.matrix().tolist() == [[1, 0], [0, 0], [1, 1]]


@pytest.mark.parametrize(
    ("content", "kind"),
    [(b'[{"a": 1}]', "JSON"), (b"%PDF-1.7", "PDF"), (b"$FL2@(#)", "SPSS"), (b"<html>", "HTML")],
)
def test_a_format_that_is_not_read_is_named(save, content, kind):
    with pytest.raises(ValueError, match=kind):
        read_votes(save(content, "votes.dat"))


def r_value(value, **attributes):
    """An R object with attributes, which rdata's own conversion cannot attach."""
    converter = to_r.ConverterFromPythonToR()
    if isinstance(value, dict):
        parts = [own if hasattr(own, "info") else r_value(own) for own in value.values()]
        made = to_r.build_r_object(RObjectType.VEC, value=parts)
        attributes = {"names": np.array(list(value))} | attributes
    else:
        made = converter.convert_to_r_object(value)
    if attributes:
        made.attributes = converter.convert_to_r_attributes(attributes)
        made.info.attributes, made.info.object = True, "class" in attributes
    return made


def save_r(path, value):
    data = rdata.conversion.convert_python_to_r_data(np.ones(1))
    rdata.unparser.unparse_file(path, type(data)(data.versions, data.extra, value))
    return path


def r_frame(columns, rows):
    return r_value(columns, **{"class": np.array(["data.frame"]), "row.names": np.array(rows)})


@pytest.mark.parametrize("rows", [["3", "1", "2"], np.array([3, 1, 2], np.int32)])
def test_row_names_that_are_ids_are_kept(tmp_path, rows):
    columns = {"V1": np.array([1.0, 0, 1]), "V2": np.array([0.0, 0, 1])}
    path = save_r(tmp_path / "v.rds", r_frame(columns, rows))
    names = save_r(tmp_path / "m.rds", r_frame({"name": np.array(list("BAC"))}, ["2", "1", "3"]))
    for members in (pd.DataFrame({"id": [1, 2, 3], "name": list("ABC")}), names):
        assert read_votes(path, members).members["name"].tolist() == ["C", "A", "B"]
    own = read_table(save_r(tmp_path / "own.rds", r_frame(columns, ["1", "2", "3"])))
    assert own.index.tolist() == [0, 1, 2]


def test_times_from_r_are_dates_in_their_own_zone(tmp_path):
    zone = {"class": np.array(["POSIXct", "POSIXt"]), "tzone": np.array(["Asia/Tokyo"])}
    frame = r_frame({"date": r_value(np.array([1577829600.0]), **zone)}, ["1"])
    assert read_table(save_r(tmp_path / "t.rds", frame))["date"][0] == pd.Timestamp(
        "2020-01-01 7:00"
    )


@pytest.mark.parametrize(("yea", "nay"), [("Y", "N"), (True, False)])
def test_a_rollcall_of_text_or_truth_values_described_by_a_matrix_of_text(tmp_path, yea, nay):
    cast = np.array([yea, nay, yea, nay, nay, yea], dtype=float if yea is True else str)
    shape, ids = np.array([3, 2], np.int32), np.array(["99910", "7", "8"])
    fields = np.array(["icpsr", "name", "party_code", "state_abbrev"])
    about = np.array([*ids, "BUSH", "ONE", "TWO", "200", "100", "200", "USA", "AL", "VT"])
    rollcall = {
        "votes": r_value(cast, dim=shape, dimnames=[ids, np.array(["Vote 1", "Vote 2"])]),
        "codes": r_value({"yea": np.array([yea]), "nay": np.array([nay])}),
        "legis.data": r_value(about, dim=np.array([3, 4], np.int32), dimnames=[ids, fields]),
    }
    votes = read_votes(save_r(tmp_path / "r.rds", r_value(rollcall)))
    assert votes.matrix().tolist() == [[1, 0], [0, 0], [1, 1]]
    assert votes.members[["id", "name", "party", "role"]].to_numpy().tolist() == [
        [99910, "BUSH", "R", "president"],
        [7, "ONE", "D", "member"],
        [8, "TWO", "R", "member"],
    ]


@pytest.mark.parametrize(
    "labels",
    [
        "2019-Jan 2019-Feb 2019-Apr 2020-Jan",
        "Nov.2019 January.2020 Feb.2020",
        "2019.1 2019.9 2019.10",
        "2019_Spring 2019_Summer 2019_Autumn",
        "Q4/2018 Q1/2019 Q2/2019",
        "2019-9-30 2019-10-01",
        "9th 10th 101st",
        "1999-00 2001-02",
    ],
)
def test_periods_are_put_in_order_of_time(labels):
    given = pd.Series(labels.split()[::-1], name="p")
    assert given[in_time_order(given).sort_values().index].tolist() == labels.split()


@pytest.mark.parametrize(
    "labels",
    [
        ["2019 Winter", "2019 Spring"],
        ["early", "late"],
        ["01/02/2019", "02/01/2019"],
        ["2019-1", "2019-01"],
        [2019.1, 2019.9, 2019.11],
    ],
)
def test_periods_with_no_single_order_are_refused(labels):
    with pytest.raises(ValueError, match="order in time"):
        in_time_order(pd.Series(labels, name="p"))
