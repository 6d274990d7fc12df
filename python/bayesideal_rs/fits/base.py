"""What every fit has."""

import os
from collections.abc import Callable
from functools import wraps
from threading import Lock
from typing import Any, ClassVar, Concatenate, Generic, ParamSpec, Self, TypeVar, overload

import pandas as pd
from numpy.typing import NDArray

from bayesideal_rs.checks import FilePath
from bayesideal_rs.display import summary
from bayesideal_rs.display.document import Summary
from bayesideal_rs.display.report import write_report
from bayesideal_rs.sampling import run
from bayesideal_rs.sampling.convergence import warn_unless_converged
from bayesideal_rs.sampling.model import Model
from bayesideal_rs.sampling.posterior import Posterior, cached
from bayesideal_rs.sampling.settings import RunSettings
from bayesideal_rs.storage import arviz_export
from bayesideal_rs.summaries import moves

P = ParamSpec("P")
T = TypeVar("T")


def method(function: Callable[Concatenate[Posterior, P], T]) -> Callable[Concatenate["Fit", P], T]:
    """A function of a posterior, as a method of the fit that holds one."""

    @wraps(function)
    def bound(fit: "Fit", /, *arguments: P.args, **options: P.kwargs) -> T:
        return function(fit.posterior, *arguments, **options)

    return bound


class kept(Generic[T]):
    """A function of a posterior, as an attribute that is computed when it is first asked for."""

    def __init__(self, function: Callable[[Posterior], T]) -> None:
        self._function, self.__doc__ = cached(function), function.__doc__

    @overload
    def __get__(self, fit: None, owner: type) -> Self: ...
    @overload
    def __get__(self, fit: "Fit", owner: type) -> T: ...
    def __get__(self, fit: "Fit | None", owner: type) -> Self | T:
        return self if fit is None else self._function(fit.posterior)


class Fit:
    """A view of a `Posterior`, whose summaries and plots are its methods."""

    kind: ClassVar[str]

    def __init__(
        self, posterior: Posterior, threads: int | None = None, progress: bool | None = None
    ) -> None:
        self.posterior = posterior
        self._threads, self._progress = threads, progress
        # One for each process: a forked child must not wait for a thread that it does not have.
        self._locks: dict[int, Lock] = {}

    @classmethod
    def _sampled(cls, model: Model, settings: RunSettings) -> Self:
        """Run the model, for a public function whose caller is to get any warning."""
        posterior = run.sample(model, settings)
        if settings.caller.warn:
            warn_unless_converged(posterior.convergence, stacklevel=3)
        return cls(posterior, settings.threads, settings.progress)

    @property
    def draws(self) -> dict[str, NDArray[Any]]:
        """Arrays whose first two axes are (chain, draw)."""
        return self.posterior.draws

    @property
    def converged(self) -> bool:
        """Whether the chains agree and hold enough effective draws."""
        return self.posterior.convergence.converged

    @property
    def verdict(self) -> str:
        """The convergence verdict in words."""
        return self.posterior.convergence.message

    @property
    def diagnostics(self) -> pd.DataFrame:
        """R-hat and effective sample size of everything that the verdict rests on."""
        return self.posterior.convergence.table

    @property
    def settings(self) -> dict[str, Any]:
        """The model and the run, with its seed."""
        return self.posterior.settings

    sampler_stats = kept(moves.sampler_stats)
    report = method(write_report)
    to_arviz = method(arviz_export.to_arviz)

    def summary(self, level: float = 0.95, *, rows: int = 600) -> Summary:
        """The verdict, the model, its priors and the main tables, each of at most `rows` rows."""
        return Summary.of(summary.sections(self.posterior, level, rows))

    def extend(self, draws: int | None = None) -> Self:
        """Run the same chains further, for `draws` more or until they converge.

        If the run fails or is interrupted, the fit is as it was.
        """
        with self._locks.setdefault(os.getpid(), Lock()):
            self.posterior = run.extend(self.posterior, draws, self._threads, self._progress)
        warn_unless_converged(self.posterior.convergence, stacklevel=2)
        return self

    def save(self, path: FilePath) -> None:
        """Write the draws, data, settings and chains to one file, which `load` opens."""
        from bayesideal_rs.storage import archive

        archive.write(path, self.posterior)

    def __reduce__(self) -> tuple[type[Self], tuple[Posterior]]:
        return type(self), (self.posterior,)

    def __repr__(self) -> str:
        opening = Summary.of(summary.opening(self.posterior))
        return f"{opening}\n\nfit.summary() shows the estimates."

    def _repr_html_(self) -> str:
        return self.summary(rows=20)._repr_html_()
