from collections.abc import Iterator

from cases import NATURAL_COURT
from plan import OURS, Budget, Measurement
from race import agreement, race
from tables import Results
from tasks import ours, peer

TITLE = "Change over time"
ABOUT = """\
`RandomWalk` against `MCMCdynamicIRT1d`, one core each, on the divided cases of ten terms with the
same nine justices. Both have step variance 0.1, first-period variance 1.1 and standard normal item
parameters. Each draw is standardised over all 90 scores."""


def plan(budget: Budget) -> Iterator[Measurement]:
    yield from budget.repeated(
        NATURAL_COURT, OURS, ours.ideal, length=budget.length(300, 10_000), model="terms"
    )
    yield from budget.repeated(
        NATURAL_COURT, "MCMCpack", peer.dynamic, length=budget.length(500, 12_000, 2)
    )


def report(results: Results) -> str:
    return race(results) + agreement(results)
