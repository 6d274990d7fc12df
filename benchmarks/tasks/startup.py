"""How long a fresh interpreter takes to run a statement."""

import subprocess
import sys
from statistics import median

from plan import Record

_REPEATS = 5


def statement(case: str, seed: int) -> Record:
    """`case` is the statement. Starting the interpreter is not counted."""
    code = f"import time; began = time.perf_counter(); {case}; print(time.perf_counter() - began)"
    runs = [float(subprocess.check_output([sys.executable, "-c", code])) for _ in range(_REPEATS)]
    return {"milliseconds": 1e3 * median(runs)}
