"""The `bayesideal` command, from a file to a folder of results."""

import bayesideal_rs as bi
import numpy as np
import pandas as pd
import pytest
from bayesideal_rs.cli import main
from numpy.testing import assert_allclose
from results.made_up import chamber

SHORT = ["--draws", "20", "--warmup", "30", "--chains", "2", "--seed", "3", "--threads", "1"]
RUN = {"draws": 20, "warmup": 30, "chains": 2, "seed": 3, "threads": 1}
CODES = ["--yea", "1", "--nay", "2"]

pytestmark = pytest.mark.filterwarnings("ignore::bayesideal_rs.ConvergenceWarning")


@pytest.fixture(autouse=True)
def _folder_with_votes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    votes = chamber(members=10, names=["=1+1", *"ABCDEFGHI"])[0]
    member, item = votes.members.iloc[votes.member_index], votes.items.iloc[votes.item_index]
    table = {
        "member": member["name"].to_numpy(),
        "party": member["party"].to_numpy(),
        "rollcall": item["id"].to_numpy(),
        "period": item["term"].to_numpy(),
        "vote": 2 - votes.yea,
    }
    pd.DataFrame(table).to_csv("council.csv", index=False)


def run(*arguments):
    try:
        return main(list(arguments))
    except SystemExit as stop:
        return stop.code


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        (
            "--covariates party --right party=D --max-blocs 3",
            {"covariates": "party", "right": {"party": "D"}, "prior": bi.Blocs(max_blocs=3)},
        ),
        ("--prior normal --link logit", {"prior": bi.Normal(), "link": "logit"}),
        (
            "--dims 2 --anchor C=-1,0 --anchor D=1,0 --anchor E=0,1",
            {"dims": 2, "anchors": {"C": (-1, 0), "D": (1, 0), "E": (0, 1)}},
        ),
        ("--step-sd 0.2 --period period", {"prior": bi.RandomWalk(0.2, "period")}),
    ],
)
def test_fit_gives_what_the_library_gives(flags, options, tmp_path, capsys):
    assert run("fit", "council.csv", *CODES, *SHORT, *flags.split(), "--save") == 0
    votes = bi.read_votes("council.csv", codes={"yea": 1, "nay": 2})
    expected, folder = bi.ideal(votes, **options, **RUN), tmp_path / "council-results"
    table = pd.read_csv(folder / "ideal-points.csv")
    assert_allclose(table.filter(like="mean"), expected.members.filter(like="mean"), atol=1e-12)
    assert "'=1+1" in table["name"].tolist()
    assert bi.load(folder / "fit.bayesideal").summary() == expected.summary()
    assert (folder / "ideal-points.png").read_bytes().startswith(b"\x89PNG")
    assert 'class="verdict failed"' in (folder / "report.html").read_text(encoding="utf-8")
    printed = capsys.readouterr()
    assert printed.out.startswith(expected.summary())
    assert printed.err.startswith(f"bayesideal: warning: {expected.verdict[:30]}")


def test_filters(capsys):
    filters = ["--where", "period=2001,2002", "--min-votes", "5"]
    assert run("fit", "council.csv", *CODES, *SHORT, *filters, "-q", "-o", "a/b") == 0
    assert set(pd.read_csv("a/b/item-parameters.csv")["period"]) == {2001, 2002}
    assert "A" not in pd.read_csv("a/b/ideal-points.csv")["name"].tolist()
    assert capsys.readouterr().out == ""


def test_probit(tmp_path):
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"x": rng.normal(size=80).round(3)})
    data["y"] = np.where(data["x"] + rng.normal(size=80) > 0, "Yes", "No")
    data.to_csv("cases.csv", index=False, sep=";", decimal=",")
    assert run("probit", "cases.csv", "y ~ x", "--prior-sd", "0.5", "--seed", "1") == 0
    expected = bi.probit("y ~ x", data, prior_precision=4, seed=1)
    assert_allclose(pd.read_csv("cases-results/coefficients.csv")["mean"], expected.table()["mean"])
    assert expected.verdict in (tmp_path / "cases-results/report.html").read_text(encoding="utf-8")


def test_demo(tmp_path, capsys):
    assert run("demo", *SHORT) == 0
    printed = capsys.readouterr().out
    assert printed.index("\nBOXER (D CA)  ") < printed.index("\nDEMINT (R SC)  ")
    assert "\nBlocs\n" in printed
    assert "inclusion" in printed
    written = {path.name for path in (tmp_path / "demo-output").iterdir()}
    assert written >= {"ideal-points.csv", "ideal-points.png", "report.html"}


@pytest.mark.parametrize(
    ("command", "status", "message"),
    [
        ("fit", 2, "FILE"),
        ("fit council.csv --where party", 2, "NAME=VALUE"),
        ("fit absent.csv", 1, "no file"),
        ("fit council.csv", 1, "On the command line: --yea"),
        ("fit council.csv --codes legiscan --yea 1", 1, "not both"),
        ("fit council.csv --codes legiscan --right Nobody", 1, "Nobody"),
        ("fit council.csv --prior normal --max-blocs 2", 1, "--max-blocs belongs"),
        ("fit council.csv --prior random-walk", 1, "--step-sd"),
        ("fit council.csv --anchor A=left", 1, "takes numbers"),
        ("fit council.csv --out council.csv/results", 1, "Cannot write"),
        ("probit council.csv vote~height", 1, "no column 'height'"),
        ("probit council.csv vote~party --prior-sd 0", 1, "--prior-sd must be"),
    ],
)
def test_a_mistake_gets_one_line_and_writes_nothing(command, status, message, tmp_path, capsys):
    assert run(*command.split()) == status
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert [path.name for path in tmp_path.iterdir()] == ["council.csv"]


def test_an_input_is_never_overwritten(tmp_path, capsys):
    source = (tmp_path / "council.csv").rename(tmp_path / "ideal-points.csv")
    before = source.read_bytes()
    assert run("fit", source.name, *CODES, "--out", ".") == 1
    assert "overwrite" in capsys.readouterr().err
    assert source.read_bytes() == before
