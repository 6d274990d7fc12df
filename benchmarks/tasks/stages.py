"""Each stage of a whole job, from a file to a report, in Python and on the command line."""

import math
import subprocess
import sys
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

import bayesideal_rs as bi
import cases
from bayesideal_rs.readers.tables import read_table
from bayesideal_rs.sampling.diagnostics import diagnose
from plan import Length, Record
from tasks.meters import megabytes, timed

# The co-clustering matrix has N² entries, so it is asked for only up to this many members.
_MAX_COCLUSTERED = 5_000

_LOADED_ON_FIRST_USE = ("matplotlib.pyplot", "formulaic", "pyarrow.feather", "scipy.optimize")


class _Stopwatch:
    def __init__(self) -> None:
        for module in _LOADED_ON_FIRST_USE:
            import_module(module)
        self.stages: dict[str, float] = {}

    def __call__(self, stage: str, call: Callable[[], Any]) -> Any:
        """A stage after the fit that the library refuses is recorded as infinite."""
        try:
            self.stages[stage], result = timed(call)
        except ValueError:
            if "fit" not in self.stages:
                raise
            self.stages[stage], result = math.inf, None
        return result

    def finish(self, fit: Any, folder: Path, arguments: list[Any]) -> Record:
        """Time saving, loading, and the same job as one command."""
        self("save", lambda: fit.save(folder / "fit"))
        self("load", lambda: bi.load(folder / "fit"))
        command = [sys.executable, "-m", "bayesideal_rs.cli", *map(str, arguments), "--quiet"]
        command += ["--out", str(folder / "results")]
        self("the command line, whole", lambda: subprocess.run(command, check=True))
        return {"stages": self.stages, "megabytes": megabytes("VmHWM")}


def chamber(case: str, seed: int, length: Length | None = None, shape: Any = None) -> Record:
    """With no `length` the fit runs to convergence. `shape` is that of a simulated chamber."""
    source = cases.simulated_chamber(*shape) if shape else cases.chamber(case)
    columns = [f"z{k}" for k in range(shape[3])] if shape else ["party"]
    options = {"covariates": " + ".join(columns), "literal": True, "seed": seed}
    if length:
        options |= {"chains": 2, **length.options()}
    time = _Stopwatch()
    with TemporaryDirectory() as name:
        folder = Path(name)
        file, members = folder / "cast.csv", folder / "who.csv"
        member = source.members["id"].to_numpy()[source.member_index]
        cast = {"member": member, "rollcall": source.item_index, "vote": source.yea.astype(int)}
        pd.DataFrame(cast).to_csv(file, index=False)
        source.members[["id", *columns]].to_csv(members, index=False)

        votes = time("read", lambda: bi.read_votes(file, members=members))
        fit = time("fit", lambda: bi.ideal(votes, **options))
        time("R-hat and ESS again", lambda: diagnose(fit.draws["x"]))
        time("tables of estimates", lambda: (fit.members, fit.items))
        time("blocs, inclusion, terms", lambda: (fit.blocs, fit.inclusion, fit.terms))
        if len(votes.members) <= _MAX_COCLUSTERED:
            time("co-clustering", lambda: fit.coclustering)
        time("ranks, median", lambda: (fit.ranks(), fit.median()))
        time("fit statistics, WAIC", lambda: (fit.fit_statistics(), fit.waic()))
        time("summary", lambda: str(fit.summary()))
        time("plot", lambda: fit.plot().figure.savefig(folder / "plot.png"))
        time("report", lambda: fit.report(folder / "report.html"))
        flags = [f"--{option}={value}" for option, value in options.items()]
        record = time.finish(fit, folder, ["fit", file, "--members", members, *flags])
    return record | {"run": length.label(options["chains"]) if length else "default"}


def regression(case: str, seed: int, shape: list[int]) -> Record:
    """The default run, with prior sd 1."""
    rows, columns = shape
    y, X = cases.simulated_regression(rows, columns, rows // 2)
    frame = pd.DataFrame(X[:, 1:]).add_prefix("z")
    formula = "y ~ " + " + ".join(frame.columns)
    time = _Stopwatch()
    with TemporaryDirectory() as name:
        folder = Path(name)
        file = folder / "table.csv"
        frame.assign(y=y.astype(np.int8)).to_csv(file, index=False)

        data = time("read", lambda: read_table(file))
        fit = time("fit", lambda: bi.probit(formula, data, prior_precision=1.0, seed=seed))
        time("summary", lambda: str(fit.summary()))
        time("predictions, effects", lambda: (fit.predict(), fit.marginal_effects()))
        time("plot", lambda: np.ravel(fit.plot_posterior())[0].figure.savefig(folder / "plot.png"))
        arguments = ["probit", file, formula, "--prior-sd=1", f"--seed={seed}"]
        return time.finish(fit, folder, arguments) | {"run": "default"}
