from collections.abc import Iterator
from statistics import median

from plan import Budget, Measurement
from tables import Results, figure, table
from tasks import ours

TITLE = "Where a sweep's time goes"
ABOUT = """\
One chain under `Normal()`, one core. After each sweep, each kernel is timed on one pass over the
votes. A share is that time, multiplied by the passes that a sweep makes, over the sweep's time. A
likelihood pass includes gathering x and scattering each member's sums."""

# Each case's sweeps, and the shape of a simulated chamber.
_RUNS = {
    "Senate 109": (3000, None),
    "Senate 117": (2000, None),
    "House 112": (400, None),
    "632 × 3,162, 10% filled": (400, (632, 3162, 0.1)),
}

# At the current state, for the warp's proposal, and for the proposal of x.
_LIKELIHOOD_PASSES = 3


def plan(budget: Budget) -> Iterator[Measurement]:
    for case, (sweeps, shape) in _RUNS.items():
        yield from budget.repeated(
            case, "profile", ours.profile, sweeps=budget.count(sweeps, 10), shape=shape
        )


def report(results: Results) -> str:
    rows = []
    for case, sides in results.items():
        runs = sides["profile"]
        row, rest = [case, figure(1e6 * runs["sweep"]), figure(runs["rounds"])], 1.0
        for kernel in ("gradient", "bound", "likelihood"):
            passes = _LIKELIHOOD_PASSES if kernel == "likelihood" else runs["rounds"]
            share = passes * median(record[kernel] / record["sweep"] for record in runs.records)
            rest -= share
            row.append(f"{figure(1e9 * runs[kernel] / runs['votes'])} ({share:.0%})")
        rows.append([*row, f"{rest:.0%}"])
    header = ["Chamber", "µs a sweep", "Passes of the flow", "Gradient, ns a vote (share)"]
    return table([*header, "Bound", "Likelihood", "The rest"], rows)
