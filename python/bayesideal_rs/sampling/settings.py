"""The settings that every sampler takes, and its progress bar."""

import secrets
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from bayesideal_rs.checks import whole_number
from bayesideal_rs.machine import cores
from bayesideal_rs.spec import Progress

MAX_DRAWS = 10**9
MAX_CHAINS = 1024
MAX_THREADS = 1024


@dataclass(frozen=True)
class RunSettings:
    """Checked settings. `draws` and `warmup` are None where the sampler is to choose."""

    draws: int | None
    warmup: int | None
    chains: int
    seed: int
    threads: int
    progress: bool | None

    @classmethod
    def checked(
        cls,
        draws: int | None,
        warmup: int | None,
        chains: int,
        seed: int | None,
        threads: int | None,
        progress: bool | None,
    ) -> "RunSettings":
        """Check each setting. With no seed one is drawn, so that the fit can still be repeated."""
        if progress not in (None, True, False):
            raise ValueError(f"progress must be True, False or None, not {progress!r}")
        if seed is None:
            seed = secrets.randbits(32)
        return cls(
            draws=None if draws is None else whole_number("draws", draws, 1, MAX_DRAWS),
            warmup=None if warmup is None else whole_number("warmup", warmup, 0, MAX_DRAWS),
            chains=whole_number("chains", chains, 1, MAX_CHAINS),
            seed=whole_number("seed", seed, 0, 2**64 - 1),
            threads=cores()
            if threads is None
            else whole_number("threads", threads, 1, MAX_THREADS),
            progress=progress,
        )


@contextmanager
def progress_bar(show: bool | None, total: int, label: str) -> Iterator[Progress]:
    """A function to call with each number of steps done, or None if no bar is shown.

    With `show` None, there is a bar on a terminal or in a notebook.
    """
    if show is None:
        show = "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())
    if not show:
        yield None
        return
    # The plain bar works in notebooks too, and needs no widgets.
    from tqdm import tqdm

    with tqdm(total=total, desc=label, unit=" sweeps", leave=False) as bar:
        yield bar.update
