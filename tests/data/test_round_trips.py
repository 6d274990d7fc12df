"""Random chambers and tables, written in random dialects, read back the same or are refused."""

import csv
import gzip
import io
import os

import numpy as np
import pandas as pd
import pytest
from bayesideal_rs import read_votes
from bayesideal_rs.data.tables import read_table
from numpy.testing import assert_array_equal

ROUNDS = int(os.environ.get("ROUND_TRIPS", "150"))
NAMES = [
    *("Sum", "Total", "Nay", "No", "Mean", "NA", "Null", "True", "Name", "Pass", "Present", "Ng"),
    *("O'Connor", 'Earl "Buddy" Carter', '"Buddy', 'Tall"', "SMITH, Jr.", "a;b", "x|y", "=1+1"),
    *(
        "阿達 雅志",
        "Müller",
        "# One",
        "(none)",
        "Two\nLines",
        "de la Cruz y de la Vega",
        "3M",
        "Re: A",
    ),
]
LABELS = ["total", "Sum", "average", "none", "a,b", "a;b", 'say "x"', '"open', "x\ny", "é", "A b"]
ANSWERS = [("1", "0", ""), ("1", "0", "NA"), ("Yea", "Nay", "Absent"), ("Ja", "Nein", "")]


def pick(rng, choices):
    return choices[rng.integers(len(choices))]


def write(rng, rows, path, foot=None):
    """Save rows as some program might, with or without quoting what needs it."""
    separator, ending = pick(rng, ",;\t|"), pick(rng, ["\n", "\r\n"])
    above = pick(rng, [[], [], [["Report"], []], [["# exported"]]])
    below = pick(rng, [[], [], [[], ["Source: the clerk"]], [foot] if foot else []])
    rows, stream = [*above, *rows, *below], io.StringIO()
    if separator == ";" and rng.random() < 0.5:
        rows = [[f"{x}".replace(".", ",") if isinstance(x, float) else x for x in r] for r in rows]
    quoting = pick(rng, [csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC, None])
    if quoting is None and not any("\n" in str(cell) for row in rows for cell in row):
        stream.write("".join(separator.join(map(str, row)) + ending for row in rows))
    else:
        options = {"delimiter": separator, "lineterminator": ending, "quoting": quoting or 0}
        csv.writer(stream, **options).writerows(rows)
    content = stream.getvalue().encode(pick(rng, ["utf-8", "utf-8-sig"]))
    if rng.random() < 0.2:
        path, content = path.with_suffix(".csv.gz"), gzip.compress(content)
    path.write_bytes(content)
    return path


def chamber(rng, path):
    n, m = rng.integers(3, 12), rng.integers(3, 9)
    names, party = rng.choice(NAMES, n, replace=False).tolist(), rng.choice(list("DR"), n).tolist()
    Y = rng.choice([1, 0, np.nan], (n, m), p=[0.5, 0.4, 0.1])
    yea, nay, blank = pick(rng, ANSWERS)
    cells, items = np.select([Y == 1, Y == 0], [yea, nay], blank).tolist(), range(1, m + 1)
    layout, options, foot = pick(rng, ["wide", "long", "turned"]), {}, None
    if layout == "wide":
        rows = [["name", "party", *(f"v{j}" for j in items)]]
        rows += [[names[i], party[i], *cells[i]] for i in range(n)]
        foot = ["Total", "", *np.nansum(Y, axis=0).astype(int).tolist()]
    elif layout == "long":
        rows = [["member", "party", "rollcall", "vote"]]
        rows += [[names[i], party[i], j, cells[i][j - 1]] for j in items for i in range(n)]
    else:
        rows = [["rollcall", *names], *([f"v{j}", *(row[j - 1] for row in cells)] for j in items)]
        options = {"members_in": "columns"}
    votes = read_votes(write(rng, rows, path, foot), **options)
    assert [name.split() for name in votes.members["name"]] == [name.split() for name in names]
    assert_array_equal(votes.matrix(), Y)
    assert layout == "turned" or votes.members["party"].tolist() == party


def table(rng, path):
    n = rng.integers(3, 25)
    columns = {
        "g": rng.choice(rng.choice(LABELS, 3, replace=False), n).tolist(),
        "y": rng.integers(2, size=n).tolist(),
        "x": rng.normal(0, 10.0 ** rng.integers(4), n).round(rng.integers(1, 5)).tolist(),
        "k": rng.integers(-50, 5000, n).tolist(),
    }
    frame = pd.DataFrame(columns)[rng.permutation(list(columns))[: rng.integers(2, 5)]]
    sums = [round(sum(columns[name]), 4) if name != "g" else "Total" for name in frame]
    rows = [list(frame), *map(list, zip(*(columns[name] for name in frame), strict=True))]
    read = read_table(
        write(rng, rows, path, sums if sums[0] == "Total" else None), used=list(frame)
    )
    assert read.to_dict("list") == frame.to_dict("list")


@pytest.mark.parametrize("round_trip", [chamber, table])
def test_the_same_or_refused(round_trip, tmp_path):
    refused, wrong = 0, []
    for seed in range(ROUNDS):
        try:
            round_trip(np.random.default_rng(seed), tmp_path / f"{seed}.csv")
        except ValueError as error:
            # A library's own ValueError would not say where, or what to pass.
            wrong += [] if f"{seed}.csv" in str(error) else [(seed, str(error))]
            refused += 1
        except AssertionError as error:
            wrong.append((seed, str(error)))
    print(f"{refused} of {ROUNDS} refused")
    assert not wrong
    assert refused < 0.4 * ROUNDS
