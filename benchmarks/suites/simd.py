import os
import subprocess
import sys
from collections.abc import Iterator

from plan import Budget, Measurement
from tables import Results, figure, table
from tasks import ours

TITLE = "Instruction sets"
ABOUT = """\
The whole call on one core, with `BAYESIDEAL_SIMD` set to each level that the machine has. Speed is
relative to the first."""

_LEVELS = ("avx512", "avx2", "neon", "scalar")

# Each case's task, its options, and its warm-up and iterations.
_RUNS = {
    "Senate 109": (ours.ideal, {"model": "normal"}, (300, 700)),
    "House 112": (ours.ideal, {"model": "normal", "chains": 1}, (300, 300)),
    "20,000 × 20": (ours.probit, {"method": "accelerated"}, (200, 1000)),
}


def plan(budget: Budget) -> Iterator[Measurement]:
    for level in _LEVELS:
        environment = {"BAYESIDEAL_SIMD": level}
        if _is_supported(environment):
            for case, (task, options, length) in _RUNS.items():
                run = options | {"length": budget.length(*length)}
                yield from budget.repeated(case, level, task, environment=environment, **run)


def _is_supported(environment: dict[str, str]) -> bool:
    """The core refuses to load at a level that the machine lacks."""
    command = [sys.executable, "-c", "import bayesideal_rs._core"]
    return not subprocess.run(command, env=os.environ | environment, capture_output=True).returncode


def report(results: Results) -> str:
    rows = []
    for case, sides in results.items():
        best = next(iter(sides.values()))["seconds"]
        for level, runs in sides.items():
            timing = figure(runs["seconds"]), figure(best / runs["seconds"])
            rows.append([case, runs.first["run"], level, len(runs), *timing])
    return table(
        ["Case", "Chains × (warm-up + iterations)", "Level", "Seeds", "Seconds", "Speed"], rows
    )
