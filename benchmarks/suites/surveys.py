from collections.abc import Iterator

from plan import OURS, Budget, Measurement
from race import agreement, race
from tables import Results
from tasks import ours, peer

TITLE = "Ordered answers"
ABOUT = """\
`Normal()`, one core each, on simulated answers, one wave of a candidate survey and one session of
the UN General Assembly. NumPyro has the same posterior, and starts from
a draw of it. `MCMCordfactanal` has a flat prior on its cutpoints and cannot be given a start, so
only its speed is compared."""

_SCRIPTS = {"NumPyro": "numpyro_survey.py", "MCMCpack": "mcmcpack_survey.R"}
_LENGTHS = [(300, 2000), (300, 1000), (1000, 8000, 2)]


def plan(budget: Budget) -> Iterator[Measurement]:
    own, *others = (budget.length(*length) for length in _LENGTHS)
    for case in (
        "Five answers, 300 × 40",
        "Three answers, 100 × 150",
        "AsahiTodai, wave 8",
        "UN, session 70",
    ):
        yield from budget.repeated(case, OURS, ours.ideal, length=own, model="normal")
        for (side, script), length in zip(_SCRIPTS.items(), others, strict=True):
            yield from budget.repeated(case, side, peer.survey, length=length, script=script)


def report(results: Results) -> str:
    alike = {
        case: {side: runs for side, runs in sides.items() if side != "MCMCpack"}
        for case, sides in results.items()
    }
    return race(results) + agreement(alike)
