"""What this process may use: cores, memory and CPU time, under any rlimit or cgroup."""

import math
import os
import sys
import time
from collections.abc import Iterator
from pathlib import Path

if sys.platform != "win32":
    import resource

OWN_CGROUPS = Path("/proc/self/cgroup")
CGROUP_ROOT = Path("/sys/fs/cgroup")

# A thread reserves address space, though hardly any memory, for its stack and its malloc arena.
_THREAD_SPACE = 72 * 2**20
# BLAS ends the process if it cannot map its buffers, so this much address space is left to it.
_RESERVED_SPACE = 96 * 2**20
# By cgroup version: the files of the limit and the usage, and the entry of memory.stat for the
# part of that usage which the kernel gives back on demand.
_CGROUP_MEMORY = [
    ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
    ("memory.max", "memory.current", "inactive_file"),
]


def cores() -> int:
    """How many threads are worth starting, and leave most of the address space for the work."""
    count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    room = _free_address_space() // 4 // _THREAD_SPACE if _address_limits() else math.inf
    return max(1, int(min(count or 1, room, *_cgroup_cores())))


def require_memory(n_bytes: float, what: str, advice: str, threads: int = 0) -> None:
    """Refuse a job before it starts if it, and its `threads`, would not fit.

    The compiled core cannot recover from a failed allocation, nor any process from its cgroup.
    """
    bounds: list[tuple[float, float, str]] = []
    if _address_limits():
        space = n_bytes + _RESERVED_SPACE + threads * _THREAD_SPACE
        bounds.append((space, _free_address_space(), " under the process's limit (ulimit)"))
    # Below these sizes any cgroup or machine copes, and asking would take longer than the job.
    if n_bytes >= 2**24:
        bounds += [(n_bytes, free, " under the cgroup's limit") for free in _cgroup_memory()]
    if n_bytes >= 2**28:
        import psutil

        bounds.append((n_bytes, psutil.virtual_memory().available, ""))
    for needed, free, limit in bounds:
        if needed > free:
            fewer = f", or fewer threads than {threads}" if n_bytes < free and threads > 1 else ""
            raise ValueError(
                f"{what} would need {needed / 1e9:,.2f} GB of memory, and "
                f"{max(free, 0) / 1e9:,.2f} GB is available{limit}; {advice}{fewer}"
            )


def require_cpu_time(threads: int) -> None:
    """Stop a run just before the limit on CPU time would kill the process."""
    limit = _rlimit("RLIMIT_CPU")
    if time.process_time() + 0.5 + 0.1 * threads > limit:
        raise ValueError(
            f"This process has nearly used its {limit:,.0f} seconds of CPU time (ulimit -t), so "
            "the run was stopped. Raise the limit, or ask for fewer draws."
        )


def _rlimit(name: str) -> float:
    if sys.platform == "win32":
        return math.inf
    limit = resource.getrlimit(getattr(resource, name))[0]
    return math.inf if limit == resource.RLIM_INFINITY else limit


def _address_limits() -> dict[str, float]:
    """The limits that Linux enforces, by psutil's name for what each one counts."""
    limits = {"vms": _rlimit("RLIMIT_AS"), "data": _rlimit("RLIMIT_DATA")}
    return {k: limit for k, limit in limits.items() if limit < math.inf and sys.platform == "linux"}


def _free_address_space() -> float:
    import psutil

    used = psutil.Process().memory_info()._asdict()
    return float(min(limit - used[name] for name, limit in _address_limits().items()))


def _cgroups(controller: str) -> Iterator[Path]:
    """The folders of this process's cgroup and of those above it, whose limits all bind."""
    for line in _words(OWN_CGROUPS):
        controllers, _, path = line.partition(":")[2].partition(":")
        if not controllers or controller in controllers.split(","):
            own = Path(path.lstrip("/"))
            yield from (CGROUP_ROOT / controllers / part for part in (own, *own.parents))


def _cgroup_cores() -> Iterator[int]:
    for folder in _cgroups("cpu"):
        files = ("cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us")
        match [word for name in files for word in _words(folder / name)]:
            case [quota, period] if quota.isdigit():
                yield math.ceil(int(quota) / int(period))


def _cgroup_memory() -> Iterator[int]:
    for folder in _cgroups("memory"):
        for limit_file, usage_file, cache in _CGROUP_MEMORY:
            match _words(folder / limit_file) + _words(folder / usage_file):
                case [limit, usage] if limit.isdigit():
                    words = _words(folder / "memory.stat")
                    counts = dict(zip(words[::2], words[1::2], strict=False))
                    yield int(limit) - int(usage) + int(counts.get(cache, 0))


def _words(path: Path) -> list[str]:
    """Most systems lack most of these files."""
    try:
        return path.read_text().split()
    except OSError:
        return []
