"""Tables for a paper."""

import bayesideal_rs as bi
import numpy as np
import pandas as pd
import pytest
from models.quick import short_runs

RNG = np.random.default_rng(0)
DATA = pd.DataFrame(
    {"y": RNG.random(99) < 0.5, "pay": RNG.normal(5e4, 2e4, 99), "g": list("abc") * 33}
)


def cells(markdown):
    lines = [line for line in markdown.splitlines() if line.startswith("|")]
    return [[cell.strip() for cell in line[1:-1].split(" | ")] for line in lines]


def test_fits_stand_side_by_side():
    small, large = (bi.probit(f, DATA, prior="weak", seed=1) for f in ("y ~ g", "y ~ pay + g"))
    found = cells(
        bi.to_markdown({"A": small, "B": large}, labels={"g[T.b]": "Group B"}, spread="sd")
    )
    assert found[0] == ["", "A", "B"]
    own = [fit.table().loc["g[T.b]"] for fit in (small, large)]
    assert found[4] == ["Group B", *(f"{row['mean']:.2f}".replace("-", "−") for row in own)]
    assert found[5] == ["", *(f"({row['sd']:.2f})" for row in own)]
    # An effect per dollar is not rounded to nothing.
    assert found[9] == ["", "", f"({large.table().loc['pay', 'sd']:.6f})"]
    assert found[10] == ["Observations", "99", "99"]
    assert "Converged" not in found[-1]


def test_a_frame_of_results_is_set_whole():
    frame = pd.DataFrame(
        {"at": [2020.0], "mean": [-0.123], "sd": [0.05], "lower": [-0.2], "upper": [-0.001]},
        pd.Index(["age"], name="variable"),
    )
    assert bi.to_latex(frame, caption="Ages").splitlines() == [
        *(r"\begin{table}[htbp]", r"\centering", r"\caption{Ages}", r"\begin{tabular}{lccc}"),
        *(r"\toprule", r"variable & at & mean & interval \\", r"\midrule"),
        r"age & 2020 & $-$0.12 & {[}$-$0.20, 0.00{]} \\",
        *(r"\bottomrule", r"\end{tabular}", r"\end{table}"),
    ]


def test_text_stays_text():
    text = "\\input{x} 5% a_b & #1 ~^$\n<b>*|[c](d)`"
    frame = pd.DataFrame({text: [text]})
    latex = (
        r"\textbackslash{}input\{x\} 5\% a\_b \& \#1 \textasciitilde{}\textasciicircum{}\$ "
        r"\textless{}b\textgreater{}{*}\textbar{}{[}c{]}(d)\textasciigrave{}"
    )
    assert bi.to_latex(frame, caption=text).count(latex) == 3
    markdown = r"\\input\{x\} 5% a\_b &amp; \#1 \~\^\$ &lt;b&gt;\*\|\[c\](d)\`"
    assert bi.to_markdown(frame, caption=text).count(markdown) == 3


@short_runs
def test_every_kind_of_fit_has_a_table_that_admits_a_short_run(fit, planar, dynamic):
    run = {"draws": 20, "seed": 1}
    selected = bi.probit("y ~ g", DATA, select=bi.SpikeSlab(), **run)
    assert cells(bi.to_markdown(selected))[4] == ["", "P = 1.00"]
    assert cells(bi.to_markdown(selected))[-1] == ["Converged", "no"]
    assert "Bloc 1: pay" in bi.to_latex(bi.bloc_regression(DATA["pay"] ** 2, DATA[["pay"]], **run))
    for ideal in (fit, planar, dynamic):
        assert len(cells(bi.to_markdown(ideal))) >= 2 * ideal.draws["x"][0, 0].size + 4
    with pytest.raises(ValueError, match="of one kind"):
        bi.to_latex([fit, selected])
    with pytest.raises(ValueError, match="A table is made of"):
        bi.to_latex("fit")
