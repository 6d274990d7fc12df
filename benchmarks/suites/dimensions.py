from collections.abc import Iterator

import numpy as np

from plan import OURS, Budget, Measurement
from race import pairs, race
from tables import Results, table
from tasks import ours, peer

TITLE = "Two dimensions"
ABOUT = """\
`dims=2` against `pscl::ideal(d=2)`, one core each. Every draw of both is whitened and rotated to
face the votes' first two singular vectors, and ESS is taken over both coordinates."""

_CASE = "Senate 89"


def plan(budget: Budget) -> Iterator[Measurement]:
    yield from budget.repeated(
        _CASE, OURS, ours.ideal, length=budget.length(300, 5000), model="plane"
    )
    model = {"script": "pscl_ideal.R", "dims": 2}
    yield from budget.repeated(
        _CASE, "pscl", peer.ideal, length=budget.length(1000, 45_000, 5), **model
    )


def report(results: Results) -> str:
    rows = []
    for case, side, own, theirs in pairs(results):
        axes = zip(np.transpose(own["mean"]), np.transpose(theirs["mean"]), strict=True)
        rows.append([case, side, *(f"{np.corrcoef(a, b)[0, 1]:.4f}" for a, b in axes)])
    header = ["Case", "Peer", "Correlation of posterior means, first axis", "Second axis"]
    return race(results) + table(header, rows)
