from collections.abc import Iterator

from plan import OURS, Budget, Measurement
from race import agreement, race
from tables import NO_RUNS, Results, figure, table, times
from tasks import ours, peer

TITLE = "Probit regression"
ABOUT = """\
Prior sd 5, one core each; ESS of the coefficients. Our time is that of the whole call, the marginal
likelihood included. NumPyro has orthonormal columns and a dense metric, and compiling is not on its
clock."""

_GIBBS = f'{OURS}, `method="gibbs"`'

# Each side's task and its options.
_SIDES = {
    OURS: (ours.probit, {"method": "accelerated"}),
    _GIBBS: (ours.probit, {"method": "gibbs"}),
    "MCMCpack": (peer.probit, {"script": "mcmcpack_probit.R"}),
    "NumPyro": (peer.probit, {"script": "numpyro_probit.py"}),
}

# Warm-up and iterations, for each side in the order above.
_LENGTHS = {
    "Pima, 532 × 8": [(200, 100_000), (500, 50_000), (500, 50_000), (500, 30_000)],
    "20,000 × 20": [(200, 10_000), (500, 2000), (100, 4000), (300, 5000)],
    "20,000 × 5, 35 events": [(200, 10_000), (500, 5000), (500, 15_000), (300, 5000)],
}


def plan(budget: Budget) -> Iterator[Measurement]:
    for case, lengths in _LENGTHS.items():
        for (side, (task, options)), length in zip(_SIDES.items(), lengths, strict=True):
            yield from budget.repeated(case, side, task, length=budget.length(*length), **options)


def report(results: Results) -> str:
    rows = []
    for case, sides in results.items():
        own, theirs = (sides.get(s, NO_RUNS)["iteration_seconds"] for s in (_GIBBS, "MCMCpack"))
        rows.append([case, figure(1e6 * own), figure(1e6 * theirs), times(theirs / own)])
    header = ["Case", 'µs an iteration, `method="gibbs"`', "MCMCpack", "Our lead"]
    return race(results) + table(header, rows) + agreement(results)
