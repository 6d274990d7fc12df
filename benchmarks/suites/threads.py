from collections.abc import Iterator

from plan import Budget, Measurement
from tables import NO_RUNS, Results, figure, table, times
from tasks import ours

TITLE = "Threads"
ABOUT = "The whole call with `prior=Normal()`, on one core and on two."

# Chains, and the iterations of each.
_RUNS = {"Senate 109": (4, 2500), "House 112": (1, 1000)}
_CORES = {"one core": 1, "two cores": 2}


def plan(budget: Budget) -> Iterator[Measurement]:
    for case, (chains, iterations) in _RUNS.items():
        run = {"length": budget.length(300, iterations), "model": "normal", "chains": chains}
        for side, cores in _CORES.items():
            yield from budget.repeated(case, side, ours.ideal, cores=cores, **run)


def report(results: Results) -> str:
    rows = []
    for case, sides in results.items():
        one, two = (sides.get(side, NO_RUNS) for side in _CORES)
        if one and two and len(one) == len(two):
            seeds = zip(one.records, two.records, strict=True)
            identical = all(a["digest"] == b["digest"] for a, b in seeds)
            rows.append(
                [
                    *(case, one.first["run"], len(one)),
                    *(figure(one["seconds"]), figure(two["seconds"])),
                    times(one["seconds"] / two["seconds"]),
                    "yes" if identical else "no",
                ]
            )
    header = ["Chamber", "Chains × (warm-up + iterations)", "Seeds", "Seconds, one thread", "Two"]
    return table([*header, "Speed-up", "Identical draws"], rows)
