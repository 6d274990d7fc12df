"""What ideal-point fits and bloc regressions have in common."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, ClassVar, Self

import pandas as pd
from numpy.typing import NDArray

from bayesideal_rs.arrays import Floats
from bayesideal_rs.checks import FilePath
from bayesideal_rs.display import report, summary
from bayesideal_rs.display.document import Summary
from bayesideal_rs.plots import blocs as bloc_plots
from bayesideal_rs.plots import traces
from bayesideal_rs.sampling.posterior import Posterior
from bayesideal_rs.storage import arviz_export as export
from bayesideal_rs.storage.records import to_parts
from bayesideal_rs.summaries.blocs import BlocDraws
from bayesideal_rs.summaries.frames import beside, who

Extender = Callable[[int | None], Posterior]


class Fit:
    """A view of a `Posterior`. Each table is computed when it is first asked for.

    Answers and plots are functions of a fit, kept in a module for each topic and bound here.
    """

    kind: ClassVar[str]

    def __init__(self, posterior: Posterior, extender: Extender | None = None) -> None:
        self.posterior = posterior
        self._extender = extender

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

    @cached_property
    def _bloc_draws(self) -> BlocDraws:
        return BlocDraws(self.posterior)

    @cached_property
    def blocs(self) -> pd.DataFrame:
        """Each member's `bloc` in the best partition, 1 being the leftmost, and its `certainty`."""
        return beside(who(self.posterior), self._bloc_draws.placement)

    @cached_property
    def coclustering(self) -> Floats:
        """Members × members: the probability of being in the same bloc."""
        return self._bloc_draws.coclustering()

    @cached_property
    def inclusion(self) -> pd.DataFrame:
        """Members × covariates: the probability that the member's bloc has that coefficient."""
        return self._bloc_draws.inclusion()

    @cached_property
    def coefficients(self) -> pd.DataFrame:
        """The mean intercept and coefficients of each member's bloc, in the covariates' units."""
        return self._bloc_draws.coefficients()

    @cached_property
    def terms(self) -> pd.DataFrame:
        """`term_table()`, with 95% intervals."""
        return self.term_table()

    def term_table(self, level: float = 0.95) -> pd.DataFrame:
        """The share of the variance of x that each formula term explains within blocs."""
        return self._bloc_draws.terms(level)

    def bloc_coefficients(self, level: float = 0.95) -> pd.DataFrame:
        """Each bloc's coefficients, in the covariates' units, and their inclusion probabilities.

        In each draw, a bloc of the best partition is stood for by the sampled bloc that holds most
        of its members. `identified` is false where the covariate is constant within the bloc, so
        that the data cannot tell its coefficient from the intercept.
        """
        return self._bloc_draws.bloc_coefficients(level)

    def summary(self, level: float = 0.95, *, rows: int = 600) -> Summary:
        """The verdict, the model and the main tables, each cut to at most `rows` rows."""
        return Summary.of(summary.sections(self, level, rows))

    plot_coclustering = bloc_plots.plot_coclustering
    plot_inclusion = bloc_plots.plot_inclusion
    plot_trace = traces.plot_trace
    report = report.write_report

    def extend(self, draws: int | None = None) -> Self:
        """Run the same chains further, for `draws` more or until they converge."""
        if self._extender is None:
            raise ValueError(
                "This fit was loaded, copied or sent from another process, so its chains cannot "
                f"be continued. Fit it again with more draws; its seed was {self.settings['seed']}."
            )
        # Replacing every attribute drops the cached tables with the old draws.
        self.__dict__ = {"posterior": self._extender(draws), "_extender": self._extender}
        return self

    def __reduce__(self) -> tuple[type[Self], tuple[Posterior]]:
        return type(self), (self.posterior,)

    def save(self, path: FilePath) -> None:
        """Write the draws, data, settings and seed to one file, which `load` opens."""
        from bayesideal_rs.storage import archive

        archive.write(path, self.kind, to_parts(self.posterior))

    def to_arviz(self) -> Any:
        """The draws as ArviZ data, with named members, items and dimensions."""
        return export.to_arviz(self.draws, *export.axes_of(self.posterior))

    def __repr__(self) -> str:
        return f"{Summary.of(summary.opening(self))}\n\nfit.summary() shows the estimates."

    def _repr_html_(self) -> str:
        return self.summary(rows=20)._repr_html_()
