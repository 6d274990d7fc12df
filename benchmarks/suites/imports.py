from collections.abc import Iterator

from plan import Budget, Measurement
from tables import NO_RUNS, Results, figure, table, times
from tasks import startup

TITLE = "Importing"
ABOUT = """\
The median of five fresh interpreters. The package loads each name when it is first used, so the
later rows are what a script waits for."""

_STATEMENTS = (
    "import numpy",
    "import pandas",
    "import bayesideal_rs",
    "import bayesideal_rs as bi; bi.ideal",
    "import bayesideal_rs as bi; bi.probit",
)
_SIDE = "import"


def plan(budget: Budget) -> Iterator[Measurement]:
    for statement in _STATEMENTS:
        yield from budget.repeated(statement, _SIDE, startup.statement, slow=True)


def report(results: Results) -> str:
    numpy = results.get(_STATEMENTS[0], {}).get(_SIDE, NO_RUNS)["milliseconds"]
    spent = {statement: sides[_SIDE]["milliseconds"] for statement, sides in results.items()}
    rows = [[f"`{statement}`", figure(ms), times(ms / numpy)] for statement, ms in spent.items()]
    return table(["Statement", "ms", "Against numpy"], rows)
