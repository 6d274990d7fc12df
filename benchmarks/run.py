"""Runs the benchmarks, installing the peers if need be, and prints Markdown tables."""

import argparse
import os
import platform
import re
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
import psutil

import cases
from bayesideal_rs import _core
from install import ensure_peers
from plan import Budget, Measurement
from schedule import CORES, Store, obstacle, run_all
from suites import SUITES, Suite
from tables import Results, Runs, table


def main() -> int:
    options = _options()
    if options.data:
        os.environ[cases.FOLDER_VARIABLE] = str(options.data.resolve())
    budget = Budget(options.seeds, options.effort)
    plans = {name: list(s.plan(budget)) for name, s in SUITES.items() if name in options.only}
    possible = [m for plan in plans.values() for m in plan if not obstacle(m)]
    peers = ensure_peers() if any(m.is_peer for m in possible) else "none"

    store = Store(options.results)
    for measurement in possible:
        if options.redo in ("all", "peers" if measurement.is_peer else "ours"):
            store.put(measurement, None)
    failures = 0 if options.report else run_all(possible, store, options.jobs)

    text = _setting(options, peers)
    for name, plan in plans.items():
        text += _section(SUITES[name], plan, store)
        spent = sum(record["core_seconds"] for m in plan if (record := store.get(m)))
        print(f"{name}: {spent / 60:.1f} core-minutes", file=sys.stderr)
    print(text.rstrip())
    return int(failures > 0)


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--data", type=Path, metavar="DIR", help="the folder of real chambers and outside answers")
    add("--only", nargs="+", choices=SUITES, default=SUITES, metavar="SUITE", help="of %(choices)s")
    add("--seeds", type=int, default=3, metavar="N", help="default 3; slow runs take a third")
    add("--effort", type=float, default=1.0, metavar="X", help="the factor on every run length")
    add("--jobs", type=int, default=1, metavar="N", help="measurements at a time, a core each")
    add("--redo", choices=["ours", "peers", "all"], help="measure these again")
    add("--report", action="store_true", help="measure nothing; print what has been recorded")
    results = Path(__file__).with_name("results.jsonl")
    add("--results", type=Path, default=results, metavar="FILE", help="where records are kept")
    options = parser.parse_args()
    if options.data and not options.data.is_dir():
        parser.error(f"--data: {options.data} is not a folder")
    if options.seeds < 1 or not 0 < options.effort < np.inf:
        parser.error("--seeds and --effort must be positive")
    if not 1 <= options.jobs <= len(CORES):
        parser.error(f"--jobs must be from 1 to {len(CORES)}, the number of cores")
    if options.report and options.redo:
        parser.error("--report measures nothing, so it cannot go with --redo")
    return options


def _setting(options: argparse.Namespace, peers: str) -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    machine = (
        f"{model[1] if model else platform.machine()}, {psutil.cpu_count()} logical cores on "
        f"{psutil.cpu_count(logical=False)} physical, "
        f"{psutil.virtual_memory().total / 2**30:.0f} GiB, {platform.system()}"
    )
    ours = (
        f"bayesideal_rs {_core.VERSION} ({_core.SIMD}), Python {platform.python_version()}, "
        f"numpy {np.__version__}"
    )
    run = (
        f"`--effort {options.effort:g} --seeds {options.seeds} --jobs {options.jobs}`. Seeds count "
        "from 1, and figures are medians over them"
    )
    return table(["Machine", machine], [["Library", ours], ["Peers", peers], ["Run", run]])


def _section(suite: Suite, plan: list[Measurement], store: Store) -> str:
    results: Results = defaultdict(dict)
    missing: dict[str, dict[str, None]] = defaultdict(dict)
    for m in plan:
        if reason := obstacle(m):
            missing[f"Skipped, since {reason}"][m.case] = None
        elif record := store.get(m):
            results[m.case].setdefault(m.side, Runs([])).records.append(record)
        else:
            missing["Failed, or not yet run"][f"{m.case} ({m.side})"] = None
    notes = "".join(f"{why}: {'; '.join(names)}.\n\n" for why, names in missing.items())
    body = f"{suite.ABOUT}\n\n{suite.report(dict(results))}" if results else ""
    return f"## {suite.TITLE}\n\n{body}{notes}"


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit("Interrupted. The same command resumes the run.")
