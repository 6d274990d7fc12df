from collections.abc import Iterator

from plan import Budget, Measurement
from tables import NO_RUNS, Results, count, figure, table, times
from tasks import ours, peer

TITLE = "A fit to convergence"
ABOUT = """\
`Blocs()` run to convergence on two cores, against the time of `pscl::ideal`'s default run of
10,000 iterations on one. pscl's time is its start-up plus the iterations timed, scaled up to the
whole run."""

_PSCL_RUN = 10_000

# The iterations of pscl that are timed.
_TIMED = {
    "Senate 89": 2000,
    "Senate 109": 2000,
    "Senate 117": 1000,
    "Senate 118": 1000,
    "House 112": 300,
    "House 119": 1000,
}
_MODELS = {"none": "blocs", "party": "party"}


def plan(budget: Budget) -> Iterator[Measurement]:
    for case, usual in _TIMED.items():
        iterations = min(_PSCL_RUN, budget.count(usual, 10))
        yield from budget.repeated(case, "pscl", peer.pscl_default, iterations=iterations)
        for side, model in _MODELS.items():
            yield from budget.repeated(case, side, ours.to_convergence, cores=2, model=model)


def report(results: Results) -> str:
    rows = []
    for case, sides in results.items():
        pscl = sides.get("pscl", NO_RUNS)
        for side in _MODELS:
            runs = sides.get(side, NO_RUNS)
            converged = sum(record["converged"] for record in runs.records)
            rows.append(
                [
                    *(case, side, f"{converged} of {len(runs)}"),
                    *(count(runs["sweeps"]), figure(runs["seconds"])),
                    *(figure(pscl["seconds"]), count(pscl["iterations"])),
                    times(pscl["seconds"] / runs["seconds"]),
                ]
            )
    header = ["Chamber", "Covariates", "Seeds converged", "Sweeps a chain", "Seconds"]
    return table([*header, "pscl's seconds", "Iterations timed", "Our lead"], rows)
