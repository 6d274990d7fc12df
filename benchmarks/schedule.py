"""Runs measurements on cores of their own, and keeps their records in a file."""

import json
import os
import subprocess
import sys
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from queue import SimpleQueue
from threading import Lock
from time import perf_counter

import cases
from plan import Measurement, Record

CORES = sorted(os.sched_getaffinity(0))

_WORKER = Path(__file__).with_name("worker.py")
_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS")


class Store:
    """Records by measurement, one on each line of a file. A later line overrides an earlier one."""

    def __init__(self, path: Path) -> None:
        self._path, self._lock = path, Lock()
        lines = path.read_text().splitlines() if path.exists() else []
        self._records: dict[str, Record | None] = dict(map(json.loads, lines))

    def get(self, measurement: Measurement) -> Record | None:
        return self._records.get(measurement.key)

    def put(self, measurement: Measurement, record: Record | None) -> None:
        """None withdraws a record."""
        with self._lock, self._path.open("a") as file:
            self._records[measurement.key] = record
            print(json.dumps([measurement.key, record]), file=file)


def obstacle(measurement: Measurement) -> str | None:
    """Why this cannot be measured here, if it cannot."""
    if not cases.is_available(measurement.case):
        return "its files are not under `--data`"
    if measurement.cores > len(CORES):
        return f"it needs {measurement.cores} cores"
    return None


def run_all(measurements: Iterable[Measurement], store: Store, jobs: int) -> int:
    """Take the measurements that have no record, and return how many failed.

    Those on one core run `jobs` at a time. The others then run alone.
    """
    waiting = list({m.key: m for m in measurements if not store.get(m)}.values())
    # A machine's speed drifts, so a seed's measurements run close together and seeds far apart.
    waiting.sort(key=lambda m: m.arguments["seed"])
    free: SimpleQueue[int] = SimpleQueue()
    for core in CORES[-jobs:]:
        free.put(core)

    def on_a_free_core(measurement: Measurement) -> None:
        core = free.get()
        try:
            _run(measurement, [core], store)
        finally:
            free.put(core)

    print(f"{len(waiting)} measurements to take", file=sys.stderr)
    # An interrupt reaches the running processes too, and `map` cancels those yet to start.
    with ThreadPoolExecutor(jobs) as pool:
        list(pool.map(on_a_free_core, [m for m in waiting if m.cores == 1]))
    for measurement in waiting:
        if measurement.cores > 1:
            _run(measurement, CORES[: measurement.cores], store)
    return sum(not store.get(m) for m in waiting)


def _run(measurement: Measurement, cores: list[int], store: Store) -> None:
    limits = dict.fromkeys(_THREAD_LIMITS, str(len(cores)))
    began = perf_counter()
    done = subprocess.run(
        [sys.executable, _WORKER, json.dumps(cores), measurement.key],
        env=os.environ | limits | {"MPLBACKEND": "Agg"} | measurement.environment,
        capture_output=True,
        text=True,
    )
    elapsed = perf_counter() - began
    name = f"{measurement.case}; {measurement.side}; seed {measurement.arguments['seed']}"
    if done.returncode:
        print(f" failed   {name}\n{done.stderr[-2000:]}", file=sys.stderr)
        return
    record = json.loads(done.stdout.splitlines()[-1])
    store.put(measurement, record | {"core_seconds": elapsed * len(cores)})
    print(f"{elapsed:7.1f} s {name}", file=sys.stderr)
