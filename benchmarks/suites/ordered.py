from collections.abc import Iterator

from plan import OURS, Budget, Measurement
from race import agreement, race
from tables import Results
from tasks import ours, peer

TITLE = "Ordered probit"
ABOUT = """\
Five answers, a flat prior, one core each; ESS of the coefficients and the cutpoints. Our time is
that of the whole call. `MCMCoprobit` has its cutpoint step tuned. NumPyro has orthogonal columns
and a dense metric, and compiling is not on its clock."""

_SIDES = {
    OURS: (ours.ordered, {}),
    "MCMCpack": (peer.ordered, {"script": "mcmcpack_ordered.R"}),
    "NumPyro": (peer.ordered, {"script": "numpyro_ordered.py"}),
}

# Warm-up and iterations, for each side in the order above.
_LENGTHS = {
    "500 × 5, ordered": [(200, 25_000), (500, 30_000), (500, 20_000)],
    "20,000 × 10, ordered": [(200, 5000), (300, 3000), (300, 3000)],
}


def plan(budget: Budget) -> Iterator[Measurement]:
    for case, lengths in _LENGTHS.items():
        for (side, (task, options)), length in zip(_SIDES.items(), lengths, strict=True):
            yield from budget.repeated(case, side, task, length=budget.length(*length), **options)


def report(results: Results) -> str:
    return race(results) + agreement(results)
