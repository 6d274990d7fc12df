"""Each kind of probit, the quantities of interest and the checks, from the command line."""

from pathlib import Path

import bayesideal_rs as bi
import numpy as np
import pandas as pd
import pytest
from bayesideal_rs.cli import main
from models.quick import matrix, short_runs
from numpy.testing import assert_allclose

pytestmark = short_runs
SHORT = ["--draws", "60", "--warmup", "40", "--chains", "2", "--seed", "3", "-q", "-o", "out"]
RUN = {"draws": 60, "warmup": 40, "chains": 2, "seed": 3}
RNG = np.random.default_rng(0)
DATA = pd.DataFrame(
    {
        "y": RNG.integers(0, 2, 60),
        "say": ["no", "maybe", "yes"] * 20,
        "age": RNG.integers(20, 80, 60),
        "g": ["=a", "b"] * 30,
        "n": RNG.integers(1, 4, 60),
    }
)


@pytest.fixture(autouse=True)
def _folder_with_rows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    DATA.to_csv("rows.csv", index=False)


def assert_written(name, table):
    numbers = table.select_dtypes("float")
    assert_allclose(pd.read_csv(f"out/{name}.csv")[numbers.columns], numbers)


@pytest.mark.parametrize(
    ("formula", "arguments", "options"),
    [
        (
            "y ~ age",
            "--prior weak --trials n --offset n",
            {"prior": "weak", "trials": "n", "offset": "n"},
        ),
        ("n ~ age", "--ordered --cutpoint-sd 4", {"ordered": True, "cutpoint_sd": 4}),
        (
            "say ~ age",
            "--levels no,maybe,yes --weights n",
            {"ordered": ["no", "maybe", "yes"], "weights": "n"},
        ),
        (
            "y ~ age + g",
            "--spike-a 2 --always age",
            {"select": bi.SpikeSlab(spike_a=2, always="age")},
        ),
    ],
)
def test_each_model_is_pythons(formula, arguments, options):
    assert main(["probit", "rows.csv", formula, *arguments.split(), *SHORT]) == 0
    assert_written("coefficients", bi.probit(formula, DATA, **options, **RUN).table())
    assert Path("out/models.csv").exists() == ("select" in options)


def test_quantities_and_checks_are_pythons_and_are_replaced_as_a_set():
    command = ["probit", "rows.csv", "y ~ age + g", "--prior", "weak", *SHORT]
    asked = "--effects --difference age=q1,60 --predict age --at g=b --by say --table latex"
    checks = "--loo --holdout rows.csv --check-by n"
    assert main([*command, *asked.split(), *checks.split()]) == 0
    fit, where = (
        bi.probit("y ~ age + g", DATA, prior="weak", **RUN),
        {"at": {"g": "b"}, "by": DATA["say"]},
    )
    differences = fit.first_differences({"age": ("q1", 60)}, **where)
    assert_written("differences", differences)
    assert_written("effects", fit.marginal_effects(**where))
    assert_written("loo", fit.loo())
    assert_written("holdout", fit.holdout(DATA))
    assert_written("check", fit.predictive_check(DATA["n"]))
    assert len(pd.read_csv("out/predictions.csv")) == 25 * 3
    assert Path("out/differences.tex").read_text(encoding="utf-8") == bi.to_latex(differences)
    assert len(list(Path("out").glob("*.png"))) == 3
    assert main(command) == 0
    assert sorted(path.name for path in Path("out").glob("[a-z]*")) == [
        "coefficients.csv",
        "report.html",
    ]


def test_votes_are_checked_too():
    Y = matrix(10, 30)
    held = np.random.default_rng(1).random(Y.shape) < 0.1
    for name, hidden in (("train", held), ("test", ~held)):
        member, item = np.nonzero(~hidden & ~np.isnan(Y))
        votes = {"member": member, "rollcall": item, "vote": Y[member, item].astype(int)}
        pd.DataFrame(votes).to_csv(f"{name}.csv", index=False)
    checks = ["--loo", "--holdout", "test.csv", "--table", "markdown"]
    assert main(["fit", "train.csv", *checks, *SHORT]) == 0
    fit = bi.ideal(bi.read_votes("train.csv"), **RUN)
    assert_written("holdout", fit.holdout(bi.read_votes("test.csv")))
    assert_written("loo", fit.loo())
    assert Path("out/table.md").read_text(encoding="utf-8") == bi.to_markdown(fit)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--by g", "go with --effects"),
        ("--difference age=1", "two values"),
        ("--effects --at age=1 --at age=2", "names 'age' twice"),
        ("--select --prior weak", "goes with no other"),
    ],
)
def test_a_mistake_is_explained_and_writes_nothing(arguments, message, capsys):
    assert main(["probit", "rows.csv", "y ~ age", *arguments.split(), *SHORT]) == 1
    assert message in capsys.readouterr().err
    assert not Path("out").exists()
