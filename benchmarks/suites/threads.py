from collections.abc import Iterator

from plan import Budget, Measurement
from tables import Results, figure, table, times
from tasks import ours

TITLE = "Threads"
ABOUT = "The whole call with one thread and with two, taking turns in one process."

# The chamber, the prior's label and model, the chains, and the iterations of each.
_RUNS = (
    ("Senate 109", "`Normal()`", "normal", 4, 2000),
    ("Senate 109", "`Blocs()`", "blocs", 4, 2000),
    ("House 112", "`Normal()`", "normal", 1, 1000),
    ("House 112", "`Blocs()`", "blocs", 1, 1000),
)


def plan(budget: Budget) -> Iterator[Measurement]:
    for case, prior, model, chains, iterations in _RUNS:
        run = {"length": budget.length(300, iterations), "model": model, "chains": chains}
        yield from budget.repeated(case, prior, ours.threads, cores=2, **run)


def report(results: Results) -> str:
    rows = [
        [
            *(case, prior, runs.first["run"], len(runs)),
            *(figure(runs["one"]), figure(runs["two"]), times(runs["speed_up"])),
            "yes" if all(record["identical"] for record in runs.records) else "no",
        ]
        for case, sides in results.items()
        for prior, runs in sides.items()
    ]
    header = ["Chamber", "Prior", "Chains × (warm-up + iterations)", "Seeds", "Seconds, one thread"]
    return table([*header, "Two", "Speed-up", "Identical draws"], rows)
