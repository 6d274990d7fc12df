"""No row is lost in silence: quotes, totals, tallies, titles and footnotes."""

import zipfile

import openpyxl
import pandas as pd
import pytest
from bayesideal_rs import RollCall, read_votes
from bayesideal_rs.data.tables import read_table

VOTES = "name,ward,v1,v2,v3,v4\nLee,1,Yes,No,Yes,No\nNg,2,No,Yes,Yes,No\nHo,3,Yes,Yes,Yes,Yes\n"
NAMES = ["Lee", "Ng", "Ho"]


def numbered(special, separator=","):
    rows = [[str(i % 2), str(i), special.get(i, "ok")] for i in range(9)]
    return "".join(separator.join(row) + "\n" for row in [["y", "x", "note"], *rows])


@pytest.mark.parametrize("separator", ",\t ")
@pytest.mark.parametrize(
    "special",
    [{3: '"moved'}, {3: '"moved', 6: '"left'}, {3: '"moved', 4: 'left"'}, {3: '"a', 8: 'b"'}],
)
def test_an_open_quote_is_refused_by_its_row(save, special, separator):
    path = save(numbered(special, separator))
    with pytest.raises(ValueError, match=r"row 5 .*quotes=False"):
        read_table(path)
    assert read_table(path, quotes=False)["note"][3] == special[3]


def test_an_open_quote_in_the_last_row_is_refused(save):
    with pytest.raises(ValueError, match="row 10 "):
        read_table(save(numbered({8: '"moved'}).rstrip()))


def test_a_cell_may_hold_lines_of_prose(save):
    prose = "First.\nSecond, third, and fourth"
    table = read_table(save(numbered({3: f'"{prose}"', 8: '5" disk'})))
    assert table["note"][[3, 8]].tolist() == [prose, '5" disk']


def test_a_category_called_total_is_data(save):
    text = "loss,y\n" + "none,0\npartial,1\ntotal,0\n" * 2 + "total,1\ntotal,1\n"
    table = read_table(save(text))
    assert (len(table), table.attrs["notes"]) == (8, [])


@pytest.mark.parametrize(
    "form",
    [
        "{head}{rows}Total,1,12\n",
        "{head}Sum,1,12\n{rows}",
        "{head}{rows}All sites,1,12\n",
        "{head}{rows},1,12\n",
    ],
)
def test_a_real_total_goes_and_is_reported(save, form):
    path = save(form.format(head="site,y,n\n", rows="a,0,3\nb,1,4\nc,0,5\n"))
    table = read_table(path)
    assert table["n"].tolist() == [3, 4, 5]
    assert "as a total" in table.attrs["notes"][0]
    assert len(read_table(path, keep_rows=[2, 5])) == 4


@pytest.mark.parametrize(
    ("rows", "row"),
    [("a,3\nb,4\nc,5\nTotal,99\n", 5), ("a,1\nb,2\nTotal,3\nc,3\nd,4\ne,5\nTotal,12\n", 8)],
)
def test_a_doubtful_total_or_a_subtotal_is_refused(save, rows, row):
    path = save("site,n\n" + rows)
    with pytest.raises(ValueError, match=rf"skip_rows=\[{row}\]"):
        read_table(path)
    assert read_table(path, skip_rows=[4, row])["n"].max() <= 5


@pytest.mark.parametrize(
    "foot",
    [
        "Total,,2,2,3,1\n",
        ",,PASS,PASS,PASS,FAIL\n,Yes,2,2,3,1\n,No,1,1,0,2\n",
        "Result,,Adopted,Adopted,Won,Lost\n",
        "Tally,,2-1,2-1,3-0,1-2\n\nSource: the minutes\n",
    ],
)
def test_tallies_under_the_votes_go_and_are_reported(save, foot):
    votes = read_votes(save(VOTES + foot))
    assert votes.members["name"].tolist() == NAMES
    assert votes.tallies()[0].tolist() == [2, 2, 3, 1]
    assert any("tallies or results" in note for note in votes.notes)


def test_a_result_row_that_reads_as_votes_is_refused(save):
    path = save(VOTES + "Result,,Yes,Yes,Yes,No\n")
    frame = pd.read_csv(path)
    for table, row in ((path, 5), (frame, 4), (frame.set_index("name"), 4)):
        with pytest.raises(ValueError, match=rf"skip_rows=\[{row}\]"):
            read_votes(table)
        assert read_votes(table, skip_rows=row).members["name"].tolist() == NAMES
        assert read_votes(table, keep_rows=row).shape == (4, 4)
    with pytest.raises(ValueError, match="'Result'"):
        RollCall(frame)


def test_a_first_member_with_unknown_words_is_no_header(save):
    with pytest.raises(ValueError, match="'ill' in row 2"):
        read_votes(save("name,v1,v2,v3\nAda,ill,away,sick\nLee,0,1,0\nNg,0,0,1\nHo,1,1,0\n"))


def test_a_member_may_be_called_sum(save):
    votes = read_votes(save("name,v1,v2,v3\nLee,1,0,1\nNg,0,1,1\nSum,1,1,0\n"))
    assert votes.members["name"].tolist() == ["Lee", "Ng", "Sum"]


def test_every_other_row_left_out_is_reported(save):
    text = "# made today\nTrial\ny,x\n-,(mg)\n1,2\ny,x\n0,3\n\nSource: us\n"
    table = read_table(save(text))
    assert table["x"].tolist() == [2, 3]
    assert [note.split(" of ")[0] for note in table.attrs["notes"]] == [
        f"Left out row {rows}" for rows in ("1, 2", 6, 4, 9)
    ]


def test_a_header_may_open_like_a_comment(save):
    assert read_votes(save(VOTES.replace("name", "# Name"))).shape == (3, 4)


def test_a_cut_off_row_or_a_missing_header_is_refused(save):
    with pytest.raises(ValueError, match=r"Row 5 .* 1 cells"):
        read_votes(save(VOTES + "Ada"))
    with pytest.raises(ValueError, match="header=0"):
        read_table(save("1,0.5\n0,1.5\n"))
    assert len(read_table(save("1,0.5\n0,1.5\n"), header=0)) == 2


def test_a_far_cell_is_refused_before_it_is_allocated(tmp_path, save):
    book = openpyxl.Workbook()
    for row in VOTES.splitlines():
        book.active.append(row.split(","))
    book.active["ZZ900000"].number_format = "0.0"
    book.save(tmp_path / "formatted.xlsx")
    assert read_votes(tmp_path / "formatted.xlsx").shape == (3, 4)
    book.active["ZZ900000"] = 1
    book.save(tmp_path / "far.xlsx")
    cell = '<table:table-row><table:table-cell table:number-columns-repeated="900"/>'
    cell += '<table:table-cell office:value-type="float" office:value="1"/></table:table-row>'
    with zipfile.ZipFile(tmp_path / "far.ods", "w") as archive:
        gap = '<table:table-row table:number-rows-repeated="899999"/>'
        archive.writestr("content.xml", f"<table:table>{gap}{cell}</table:table>")
    for name in ("far.xlsx", "far.ods"):
        with pytest.raises(ValueError, match="row 900,000"):
            read_votes(tmp_path / name)
    with pytest.raises(ValueError, match="row 3,002 has 100,001 cells"):
        read_table(save("a,b\n" + "1,2\n" * 3000 + "," * 100_000))
