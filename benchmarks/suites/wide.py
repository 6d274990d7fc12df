import math
from collections.abc import Iterator
from statistics import median

from plan import Budget, Measurement
from tables import Results, Runs, figure, table
from tasks import stages

TITLE = "Odd shapes"
ABOUT = """\
Seconds for each stage of a job, in order, on one core and without imports. A stage may reuse what
an earlier one computed. The command line repeats the whole job in a fresh process, from the file to
the report. Chambers are read from a long CSV file and fitted with `Blocs()` and covariates."""

# Members, items, the share of cells filled, and covariates.
_CHAMBERS = {
    "9 × 5,000": (9, 5000, 1.0, 1),
    "50,000 × 40": (50_000, 40, 1.0, 1),
    "5,000 × 5,000, 5% filled": (5000, 5000, 0.05, 1),
    "400 × 500, 200 covariates": (400, 500, 1.0, 200),
}
_REGRESSIONS = {"10 × 2": (10, 2), "50 × 200": (50, 200)}


def plan(budget: Budget) -> Iterator[Measurement]:
    yield from budget.repeated("Senate 109", "Ideal points", stages.chamber, slow=True)
    length = budget.length(50, 100)
    for case, shape in _CHAMBERS.items():
        yield from budget.repeated(
            case, "Ideal points", stages.chamber, slow=True, length=length, shape=shape
        )
    for case, shape in _REGRESSIONS.items():
        yield from budget.repeated(case, "Probit", stages.regression, slow=True, shape=shape)


def report(results: Results) -> str:
    return _stages(results, "Ideal points") + _stages(results, "Probit")


def _stages(results: Results, model: str) -> str:
    columns = {case: sides[model] for case, sides in results.items() if model in sides}
    if not columns:
        return ""
    names = max((runs.first["stages"] for runs in columns.values()), key=len)
    rows = [
        ["chains × (warm-up + iterations)", *(runs.first["run"] for runs in columns.values())],
        ["seeds", *map(len, columns.values())],
        *([name, *(_seconds(runs, name) for runs in columns.values())] for name in names),
        ["peak MB of the process", *(figure(runs["megabytes"]) for runs in columns.values())],
    ]
    return table([model, *columns], rows)


def _seconds(runs: Runs, stage: str) -> str:
    seconds = median(record["stages"].get(stage, math.nan) for record in runs.records)
    return "refused" if seconds == math.inf else figure(seconds)
