from collections.abc import Iterator

from plan import OURS, Budget, Measurement
from race import race
from tables import Results
from tasks import ours, peer

TITLE = "The hierarchical model"
ABOUT = """\
`Blocs()` with party as a covariate, one core each; ESS of the standardised x. NumPyro sums out the
labels and the number of blocs, and has a normal of sd 0.1 in place of the spike."""

_CASE = "Senate 109"


def plan(budget: Budget) -> Iterator[Measurement]:
    yield from budget.repeated(
        _CASE, OURS, ours.ideal, length=budget.length(300, 4000), model="party"
    )
    model = {"script": "numpyro_blocs.py", "covariates": "party"}
    yield from budget.repeated(
        _CASE, "NumPyro", peer.ideal, length=budget.length(400, 1000), **model
    )


def report(results: Results) -> str:
    return race(results)
