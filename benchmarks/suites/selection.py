from collections.abc import Iterator

from plan import OURS, Budget, Measurement
from race import agreement, race
from tables import Results
from tasks import ours, peer

TITLE = "Probit with variable selection"
ABOUT = """\
Five columns matter, and neighbours have a correlation of 0.5. Both sides have a standard normal
slab and expect five columns; one core each; ESS of the linear predictor in the first 200 rows.
Our time is that of the whole call, and that of `probit.spike` is its compiled sampler's alone."""

# Our warm-up, iterations and thinning, and the peer's, which take seconds each at 2,000 columns.
_LENGTHS = {
    "1,000 × 50, sparse": [(500, 5000), (500, 20_000)],
    "200 × 2,000, sparse": [(500, 4000, 2), (10, 30)],
}


def plan(budget: Budget) -> Iterator[Measurement]:
    for case, (own, theirs) in _LENGTHS.items():
        yield from budget.repeated(case, OURS, ours.selection, length=budget.length(*own))
        yield from budget.repeated(
            case, "BoomSpikeSlab", peer.selection, length=budget.length(*theirs)
        )


def report(results: Results) -> str:
    return race(results) + agreement(results)
