"""What is printed, shown in a notebook and written for a browser or a spreadsheet."""

import base64
import re
import subprocess
import sys
from dataclasses import replace
from html.parser import HTMLParser
from xml.etree import ElementTree

import pandas as pd
import pytest
from bayesideal_rs import IdealFit
from bayesideal_rs.cli.output import write_csv
from bayesideal_rs.display.document import Section
from bayesideal_rs.plots.picture import Picture
from results.made_up import bloc_fit, ideal_fit

HOSTILE = "<script>alert(1)</script>"


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.links, self.texts = [], [], []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.links += [value for name, value in attrs if name in ("src", "href")]

    def handle_data(self, data):
        self.texts.append(data)


def pictures(html):
    """Every link of a page, each of which must be a whole picture."""
    data = [link.removeprefix("data:image/svg+xml;base64,") for link in Page(html).links]
    return [ElementTree.fromstring(base64.b64decode(one, validate=True)) for one in data]


def test_the_summary_has_the_verdict_first_and_members_in_order(fit):
    text = fit.summary()
    assert repr(text) == str(text)
    assert text.splitlines()[2] == fit.verdict
    assert "The sign is made up.\nReference levels: region = west." in text
    ordered = fit.members.sort_values("mean")
    assert re.findall(r"^M\d+", text, re.MULTILINE) == ordered["name"].tolist()
    first = ordered.iloc[0]
    assert f"{first['lower']:.3f}  {first['upper']:.3f}  {first['rhat']:.3f}" in text
    assert "(8 more)" in fit.summary(rows=4)


def test_showing_a_fit_at_the_prompt_computes_nothing():
    fit = ideal_fit()
    assert fit.verdict in repr(fit)
    assert not fit.posterior.cache


def test_wide_letters_line_up_and_control_characters_go():
    table = pd.DataFrame({"name": ["山田", "a\x1b[2J"], "mean": [1e-5, -1e-5]})
    assert Section("T", table=table).text().splitlines()[2:] == [
        "name    mean",
        "山田   0.000",
        "a [2J  0.000",
    ]
    assert "-1.00e-05" in Section("T", table=table, any_scale=True).text()


def test_the_report_is_self_contained_and_names_stay_text(tmp_path):
    fit = ideal_fit(members=6, names=[*"ABCD", HOSTILE, "E & F"], draws=10)
    verdict = replace(fit.posterior.convergence, converged=False, message=f"Bad for {HOSTILE}.")
    fit = IdealFit(replace(fit.posterior, convergence=verdict))
    fit.report(tmp_path / "report.html", title=HOSTILE)
    html = (tmp_path / "report.html").read_text(encoding="utf-8")
    for page in (Page(html), Page(fit._repr_html_())):
        assert "script" not in page.tags
        assert {HOSTILE, "E & F"} <= set(page.texts)
        assert page.texts.index(fit.verdict) < page.texts.index("Model")
    drawn = pictures(html)
    assert len(drawn) == 6
    assert {HOSTILE, "E & F"} <= set(drawn[0].itertext())
    assert not [node for picture in drawn for node in picture.iter() if "script" in node.tag]
    assert 'class="verdict failed"' in html


@pytest.mark.filterwarnings("ignore:Glyph 1 ")
def test_a_control_character_in_a_name_does_not_break_a_picture(tmp_path):
    ideal_fit(members=6, names=[*"ABCDE", "F\x01G"], draws=10).report(tmp_path / "report.html")
    assert "F G" in pictures((tmp_path / "report.html").read_text(encoding="utf-8"))[0].itertext()


def test_a_large_chambers_points_are_drawn_as_pixels():
    assert len(Picture("", ideal_fit("Normal", members=3000, draws=10).plot).svg()) < 200_000


def test_a_report_never_loads_pyplot(tmp_path):
    """Loading it with interaction off would stop a notebook from showing any later plot."""
    ideal_fit(members=6, draws=10).save(tmp_path / "fit")
    program = (
        "import sys, bayesideal_rs as bi; bi.load('fit').report('report.html');"
        "sys.exit('matplotlib.pyplot' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program], cwd=tmp_path).returncode == 0


def test_every_model_has_a_report(planar, dynamic, tmp_path):
    titles = (
        "Party medians on the first dimension, and cohesion",
        "Median of each period",
        "Terms",
    )
    for fit, title in zip((planar, dynamic, bloc_fit()), titles, strict=True):
        fit.report(tmp_path / "report.html")
        assert title in Page((tmp_path / "report.html").read_text(encoding="utf-8")).texts


def test_a_spreadsheet_takes_names_as_text(tmp_path):
    names = ["=1+1", " @SUM(A1)", "+x", "-x", "山田"]
    table = pd.DataFrame({"name": names, "=party": pd.Categorical(names), "mean": -1.5})
    write_csv(table, tmp_path / "table.csv")
    read = pd.read_csv(tmp_path / "table.csv")
    expected = ["'=1+1", "' @SUM(A1)", "'+x", "'-x", "山田"]
    assert read["name"].tolist() == read["'=party"].tolist() == expected
    assert read["mean"].tolist() == [-1.5] * 5
    assert table["name"].tolist() == names
