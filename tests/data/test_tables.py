import bz2
import gzip
import lzma

import pandas as pd
import pytest
from bayesideal_rs.readers import files
from bayesideal_rs.readers.tables import read_table

CLEAN = "y,dose,site\n1,0.5,FR\n0,-1200.25,NA\n1,3,FR\n"
EXPECTED = {"y": [1, 0, 1], "dose": [0.5, -1200.25, 3], "site": ["FR", "NA", "FR"]}


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "  "),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", "\n\n,,\n"),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace("-1200.25", '"(1,200.25)"'),
        CLEAN.replace("3,FR", "3,fr"),
        CLEAN.replace("3,FR", "3,FR."),
        CLEAN.replace("site\n", "site\n-,(mg),\n"),
        "sep=;\ny;dose;site\n1;0,5;FR\n0;−1.200,25;NA\n1;3;FR",
        "Trial results\nExported,3 May\n\n" + CLEAN + "Total,2,\n\nSource: the registry\n",
    ],
)
def test_a_table_reads_alike_however_it_was_saved(save, text):
    assert read_table(save(text)).to_dict("list") == EXPECTED


def test_every_container(save, tmp_path):
    frame = pd.DataFrame(EXPECTED)
    frame.to_excel(tmp_path / "t.xlsx", index=False, startrow=2, startcol=1)
    frame.to_stata(tmp_path / "t.dta", write_index=False)
    frame.to_parquet(tmp_path / "t.parquet")
    frame.to_csv(tmp_path / "t.csv.zip", index=False)
    for suffix, module in {"gz": gzip, "bz2": bz2, "xz": lzma}.items():
        save(module.compress(CLEAN.encode()), f"t.csv.{suffix}")
    for path in tmp_path.iterdir():
        assert read_table(path).to_dict("list") == EXPECTED, path


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("a,b\n", "no rows"),
        ("a,b\n1,x\0\n", "line 2 has a NUL"),
        ("a,a\n1,2\n", "two columns called 'a'"),
        ("a,b\n1,2\n3,4,5\n6,7\n", "Row 3 .* 3 cells"),
        ("a,b,c\n1,2,3\n4,5\n6,7,8\n", "Row 3 .* 2 cells"),
        ("a,b\n1,2\n3,about 4\n5,6\n", "'b' of table.csv, row 3: 'about 4'"),
        ("a;b\n1;1.234\n2;5.678\n", "two readings"),
        ("a,b\n1,5%\n2,6%\n", "has a unit"),
        ("a,b\n1,é\n".encode("cp1252"), "encoding="),
    ],
)
def test_doubtful_tables_are_refused(save, content, message):
    with pytest.raises(ValueError, match=message):
        read_table(save(content), used=["a", "b"])


def test_options_settle_doubts(save):
    path = save("a;b;é\n1;1.234;x\n2;5.678;NA\n".encode("cp1252"))
    frame = read_table(path, decimal=",", encoding="cp1252")
    assert frame["b"].tolist() == [1234, 5678]
    assert frame["é"].isna().tolist() == [False, True]
    assert read_table(path, used=["a"], encoding="cp1252")["b"].tolist() == ["1.234", "5.678"]


@pytest.mark.parametrize("name", ["t.xlsx", "t.dta", "t.parquet", "t.rda", "t.csv.gz", "t.zip"])
def test_damaged_files_are_named(save, name):
    with pytest.raises(ValueError, match=f"{name} cannot be read"):
        read_table(save(b"not what it says", name))


def test_the_size_limit_applies_after_decompression(save, monkeypatch):
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 1000)
    with pytest.raises(ValueError, match="Too large"):
        read_table(save(gzip.compress(b"1,0\n" * 1000), "t.csv.gz"))
