from collections.abc import Iterator

from plan import OURS, Budget, Measurement
from race import agreement, race
from tables import Results
from tasks import ours, peer

TITLE = "Ideal points"
ABOUT = """\
`prior=Normal()`, one core each. ESS is that of each member's x, standardised and aligned in
every draw. Time includes warm-up, and ours is that of the whole call. Peers start from a posterior
draw, and neither finding it nor compiling is on their clock."""

_SCRIPTS = {
    "pscl": "pscl_ideal.R",
    "MCMCpack": "mcmcpack_ideal.R",
    "NumPyro": "numpyro_ideal.py",
    "PyMC with nutpie": "nutpie_ideal.py",
}

# Warm-up, iterations and any thinning: for us, and then for each peer in the order above.
_LENGTHS = {
    "Senate 109": [(300, 5000), (1000, 30_000, 5), (1000, 30_000, 5), (300, 5000), (300, 2000)],
    "Senate 117": [(300, 5000), (1000, 20_000, 5), (1000, 24_000, 5), (300, 2000), (200, 800)],
    "House 112": [(300, 2000), (300, 3000, 5), (100, 4000, 5), (300, 700), (120, 300)],
}


def plan(budget: Budget) -> Iterator[Measurement]:
    for case, lengths in _LENGTHS.items():
        own, *others = (budget.length(*length) for length in lengths)
        yield from budget.repeated(case, OURS, ours.ideal, length=own, model="normal")
        for (side, script), length in zip(_SCRIPTS.items(), others, strict=True):
            yield from budget.repeated(case, side, peer.ideal, length=length, script=script)


def report(results: Results) -> str:
    return race(results) + agreement(results)
