from collections.abc import Iterator

from plan import Budget, Measurement
from tables import NO_RUNS, Results, count, figure, table, times
from tasks import ours

TITLE = "Scaling"
ABOUT = """\
One chain on simulated votes, one core. A sweep's time is the difference between two runs that
differ in thinning alone. Memory is the peak that a fit of 20 draws adds. Growth is against the
first chamber, except in the last two, which have ten times the empty cells of the half-filled one
and are measured against it. Cells are empty at random."""

# Members, items and the share of cells filled, and the chamber that growth is measured against.
_DENSE, _SPARSE = "200 × 1,000", "400 × 1,000, 50% filled"
_SHAPES = {
    _DENSE: ((200, 1000, 1.0), _DENSE),
    "2,000 × 1,000": ((2000, 1000, 1.0), _DENSE),
    "200 × 10,000": ((200, 10_000, 1.0), _DENSE),
    _SPARSE: ((400, 1000, 0.5), _DENSE),
    "2,200 × 1,000, 9% filled": ((2200, 1000, 1 / 11), _SPARSE),
    "938 × 2,345, 9% filled": ((938, 2345, 1 / 11), _SPARSE),
}
_MODELS = {"`Normal()`": "normal", "`Blocs()`": "blocs"}

# How many votes are timed in each thinned draw.
_VOTES_TIMED = 2e7


def plan(budget: Budget) -> Iterator[Measurement]:
    for case, (shape, _) in _SHAPES.items():
        members, items, filled = shape
        thin = budget.count(round(_VOTES_TIMED / (members * items * filled)), 1)
        for side, model in _MODELS.items():
            yield from budget.repeated(
                case, side, ours.sweep_cost, model=model, thin=thin, shape=shape
            )


def report(results: Results) -> str:
    rows = []
    for side in _MODELS:
        for case, sides in results.items():
            runs = sides.get(side, NO_RUNS)
            base = results.get(_SHAPES[case][1], {}).get(side, NO_RUNS)
            row = [side, case, len(runs), count(runs["sweeps"]), figure(runs["vote_nanoseconds"])]
            for name in ("votes", "milliseconds", "megabytes"):
                growth = times(runs[name] / base[name]) if base[name] else "–"
                row.append(f"{figure(runs[name])} ({growth})")
            rows.append(row)
    header = ["Prior", "Members × items", "Seeds", "Sweeps timed", "ns a vote", "Votes (growth)"]
    return table([*header, "ms a sweep (growth)", "MB (growth)"], rows)
