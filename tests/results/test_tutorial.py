"""The tutorial runs, and the reference names everything public."""

import re
from functools import partial
from pathlib import Path

import bayesideal_rs as bi
import pytest
from matplotlib import pyplot

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.filterwarnings("ignore::bayesideal_rs.ConvergenceWarning")
def test_the_tutorial_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # Short chains keep the suite quick; nothing else about the page's code changes.
    monkeypatch.setattr(bi, "ideal", partial(bi.ideal, draws=50, warmup=100, chains=2))
    page = (DOCS / "tutorial.md").read_text(encoding="utf-8")
    names = {}
    exec("".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), names)
    pyplot.close("all")
    assert (len(names["table"]), len(names["cloture"])) == (101, 100)
    assert names["table"]["party"].iloc[[0, -1]].tolist() == ["D", "R"]
    assert names["again"].summary() == names["fit"].summary()


def test_the_reference_names_everything_public():
    page = (DOCS / "reference.md").read_text(encoding="utf-8")
    public = {*bi.__all__, *dir(bi.IdealFit)} - {"kind", "plots"}
    assert [n for n in public if n[0] != "_" and not re.search(rf"`(bi\.)?{n}\b", page)] == []
