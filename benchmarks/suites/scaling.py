from collections.abc import Iterator

from plan import Budget, Measurement
from tables import NO_RUNS, Results, count, figure, table, times
from tasks import ours

TITLE = "Scaling"
ABOUT = """\
One chain on simulated votes, one core. A sweep's time is the difference between two runs that
differ in thinning alone. Memory is the peak that a fit of 20 draws adds. Growth is against the
first chamber."""

# Members, items and the share of cells filled.
_SHAPES = {
    "200 × 1,000": (200, 1000, 1.0),
    "2,000 × 1,000": (2000, 1000, 1.0),
    "200 × 10,000": (200, 10_000, 1.0),
    "632 × 3,162, 10% filled": (632, 3162, 0.1),
}
_MODELS = {"`Normal()`": "normal", "`Blocs()`": "blocs"}

# How many votes are timed in each thinned draw.
_VOTES_TIMED = 2e7


def plan(budget: Budget) -> Iterator[Measurement]:
    for case, shape in _SHAPES.items():
        members, items, filled = shape
        thin = budget.count(round(_VOTES_TIMED / (members * items * filled)), 1)
        for side, model in _MODELS.items():
            yield from budget.repeated(
                case, side, ours.sweep_cost, slow=True, model=model, thin=thin, shape=shape
            )


def report(results: Results) -> str:
    rows = []
    for side in _MODELS:
        base = results.get(next(iter(_SHAPES)), {}).get(side, NO_RUNS)
        for case, sides in results.items():
            runs = sides.get(side, NO_RUNS)
            row = [side, case, len(runs), count(runs["sweeps"]), figure(runs["vote_nanoseconds"])]
            for name in ("votes", "milliseconds", "megabytes"):
                growth = times(runs[name] / base[name]) if base[name] else "–"
                row.append(f"{figure(runs[name])} ({growth})")
            rows.append(row)
    header = ["Prior", "Members × items", "Seeds", "Sweeps timed", "ns a vote", "Votes (growth)"]
    return table([*header, "ms a sweep (growth)", "MB (growth)"], rows)
