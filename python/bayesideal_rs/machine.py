"""What this computer can give a run: cores and memory."""

import os


def cores() -> int:
    """The number of cores that this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def require_memory(n_bytes: float, what: str, advice: str) -> None:
    """Refuse a job before it starts if it needs more than the machine's memory."""
    # Below this any machine copes, and asking would cost an import.
    if n_bytes < 2**28:
        return
    import psutil

    available = psutil.virtual_memory().available
    if n_bytes > available:
        raise ValueError(
            f"{what} would need {n_bytes / 1e9:,.1f} GB of memory, "
            f"and {available / 1e9:,.1f} GB is available; {advice}"
        )
