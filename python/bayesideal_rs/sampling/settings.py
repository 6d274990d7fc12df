"""The settings that every sampler takes, and its progress bar."""

import secrets
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

from bayesideal_rs.checks import whole_number
from bayesideal_rs.machine import cores, require_cpu_time
from bayesideal_rs.spec import Progress

MAX_DRAWS = 10**9
MAX_CHAINS = 1024
MAX_THREADS = 1024


class Caller(NamedTuple):
    """How the package's own wrappers, the reference and `fit_many`, have a model fitted.

    Attributes:
        engine: "rust" or "reference".
        warn: whether a fit that has not converged gives a warning.
        poll: is called many times a second, and stops the run by raising an exception.
    """

    engine: str = "rust"
    warn: bool = True
    poll: Callable[[], None] | None = None


USER = Caller()


@dataclass(frozen=True)
class RunSettings:
    """Checked settings. `draws` and `warmup` are None where the sampler is to choose."""

    draws: int | None
    warmup: int | None
    thin: int
    chains: int
    seed: int
    threads: int
    progress: bool | None
    caller: Caller

    @classmethod
    def checked(
        cls,
        draws: int | None = None,
        warmup: int | None = None,
        thin: int | None = None,
        chains: int = 4,
        seed: int | None = None,
        threads: int | None = None,
        progress: bool | None = None,
        caller: Caller = USER,
    ) -> "RunSettings":
        """Check each setting. With no seed one is drawn, so that the fit can still be repeated."""
        if progress not in (None, True, False):
            raise ValueError(f"progress must be True, False or None, not {progress!r}")
        if thin is not None and draws is None:
            raise ValueError("thin= needs draws=; without it the run chooses its own thinning.")
        if seed is None:
            seed = secrets.randbits(32)
        return cls(
            draws=None if draws is None else whole_number("draws", draws, 1, MAX_DRAWS),
            warmup=None if warmup is None else whole_number("warmup", warmup, 0, MAX_DRAWS),
            thin=1 if thin is None else whole_number("thin", thin, 1, MAX_DRAWS),
            chains=whole_number("chains", chains, 1, MAX_CHAINS),
            seed=whole_number("seed", seed, 0, 2**64 - 1),
            threads=cores()
            if threads is None
            else whole_number("threads", threads, 1, MAX_THREADS),
            progress=progress,
            caller=caller,
        )


@contextmanager
def watching(run: RunSettings, sweeps: int, label: str) -> Iterator[Progress]:
    """The function that chains call with their progress. It moves the bar, and may stop them."""
    with _progress_bar(run.progress, run.chains * sweeps, label) as advance:

        def progress(done: int) -> None:
            require_cpu_time(run.threads)
            if run.caller.poll:
                run.caller.poll()
            if advance:
                advance(done)

        yield progress


@contextmanager
def _progress_bar(show: bool | None, total: int, label: str) -> Iterator[Progress]:
    """With `show` None, there is a bar on a terminal or in a notebook."""
    if show is None:
        show = "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())
    if not show:
        yield None
        return
    # The plain bar works in notebooks too, and needs no widgets.
    from tqdm import tqdm

    with tqdm(total=total, desc=label, unit=" sweeps", leave=False) as bar:
        yield bar.update
