"""The result of a probit regression."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd

from bayesideal_rs.arrays import Floats
from bayesideal_rs.checks import FilePath
from bayesideal_rs.design.design import Design
from bayesideal_rs.display.document import Section, Summary
from bayesideal_rs.plots import probit as plots
from bayesideal_rs.sampling.diagnostics import MAX_RHAT, MIN_ESS, describe
from bayesideal_rs.sampling.probit.prior import Prior
from bayesideal_rs.storage import arviz_export as export
from bayesideal_rs.storage.probit_parts import from_parts, to_parts
from bayesideal_rs.summaries import effects
from bayesideal_rs.text import listing


class Marginal(NamedTuple):
    """Estimates of the log marginal likelihood."""

    bridge: float
    standard_error: float
    chib: float


@dataclass(frozen=True, repr=False, eq=False)
class ProbitFit:
    """Posterior draws of a probit regression, with the data and settings behind them.

    Attributes:
        beta: (chain, draw, coefficient).
        rhat, ess: rank-normalised split R-hat and bulk effective sample size, by coefficient.
        settings: "method", "chains", "draws", "warmup" and "seed".
    """

    kind: ClassVar[str] = "probit"

    design: Design
    prior: Prior
    beta: Floats
    rhat: Floats
    ess: Floats
    marginal: Marginal | None
    settings: dict[str, Any]

    @property
    def draws(self) -> dict[str, Floats]:
        """Holds "beta", of shape (chain, draw, coefficient)."""
        return {"beta": self.beta}

    @property
    def names(self) -> list[str]:
        """The name of each coefficient."""
        return self.design.names

    @property
    def log_marginal(self) -> float | None:
        """The log marginal likelihood, by bridge sampling. None unless the prior is proper."""
        return None if self.marginal is None else self.marginal.bridge

    @property
    def log_marginal_se(self) -> float | None:
        """The Monte Carlo standard error of `log_marginal`."""
        return None if self.marginal is None else self.marginal.standard_error

    @property
    def log_marginal_chib(self) -> float | None:
        """Chib's estimate of the log marginal likelihood, which is far noisier."""
        return None if self.marginal is None else self.marginal.chib

    @property
    def converged(self) -> bool:
        """Whether every coefficient has R-hat ≤ 1.01 and at least 400 effective draws."""
        return not self._unconverged()

    @property
    def verdict(self) -> str:
        """The convergence verdict, in one sentence."""
        if np.isnan(self.rhat).any():
            return "Not converged: there are too few draws to tell, so ask for more."
        figures = f"R-hat up to {self.rhat.max():.3f}, effective draws from {self.ess.min():,.0f}"
        if self.converged:
            return f"Converged: {figures}."
        other = "the default method" if self.settings["method"] == "gibbs" else "a tighter prior"
        return (
            f"Not converged for {listing(self._unconverged())} ({figures}, where at most "
            f"{MAX_RHAT} and at least {MIN_ESS} are needed): try more draws, or {other}."
        )

    def _unconverged(self) -> list[str]:
        good = (self.rhat <= MAX_RHAT) & (self.ess >= MIN_ESS)
        return [self.names[column] for column in np.flatnonzero(~good)]

    def table(self, level: float = 0.95) -> pd.DataFrame:
        """By coefficient: `mean`, `sd`, the central interval (`lower`, `upper`), `p_positive`,
        `rhat` and `ess`."""
        positive = (self.beta > 0).mean(axis=(0, 1))
        table = describe(self.beta, level).assign(p_positive=positive, rhat=self.rhat, ess=self.ess)
        return table.set_axis(pd.Index(self.names, name="coefficient"))

    def summary(self, level: float = 0.95) -> Summary:
        """The verdict, the model and `table`, laid out for reading."""
        return Summary.of(self.sections(level))

    def sections(self, level: float = 0.95) -> list[Section]:
        """The parts of `summary`, which a report shares."""
        table = self.table(level).reset_index()
        design, response, run = self.design, self.design.response, self.settings
        formula = "" if design.encoder is None else f": {design.encoder.text}"
        dropped = f"; {design.n_dropped:,} dropped for missing values" if design.n_dropped else ""
        lines = [
            f"Probit regression{formula}",
            f"Event: {response.name} = {response.event}, in {response.y.sum():,} of "
            f"{len(response.y):,} rows{dropped}.",
            f"Prior: {self.prior.describe()}.",
            f"Draws: {run['chains']} × {run['draws']:,} ({run['method']}), seed {run['seed']}. "
            f"Intervals are central {100 * level:g}%.",
        ]
        if (marginal := self.marginal) is not None:
            far = abs(marginal.chib - marginal.bridge) > 1 + 4 * marginal.standard_error
            caveat = ", which is too noisy to use here" if far else ""
            lines.append(
                f"Log marginal likelihood: {marginal.bridge:.3f} (standard error "
                f"{marginal.standard_error:.2g}); Chib's estimate: {marginal.chib:.2f}{caveat}."
            )
        return [
            Section("Convergence", [self.verdict]),
            Section("Model", lines),
            Section("Coefficients", table=table, any_scale=True),
        ]

    def __repr__(self) -> str:
        n, p = self.design.X.shape
        return f"<ProbitFit: {n:,} rows, {p:,} coefficients. {self.verdict}>"

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()

    def predict(self, data: Any = None, level: float = 0.95) -> pd.DataFrame:
        """The probability of the event in each row: `mean`, `sd`, `lower` and `upper`.

        `data` holds the formula's variables, or rows of X. By default it is the fitted rows.
        """
        X, rows = (self.design.X, self.design.rows) if data is None else self.design.encode(data)
        return effects.probabilities(X, self.beta, level).set_axis(rows)

    def marginal_effects(self, level: float = 0.95) -> pd.DataFrame:
        """Each variable's effect on the probability of the event, averaged over the fitted rows.

        `change` says what is measured: a slope, or one value against another. With a formula, a
        variable moves in all of its terms at once.
        """
        return effects.average_effects(self.design, self.beta, level)

    plot_trace = plots.plot_trace
    plot_posterior = plots.plot_posterior

    def to_arviz(self) -> Any:
        """The draws for ArviZ, with the coefficients named."""
        return export.to_arviz(self.draws, {"beta": ["coefficient"]}, {"coefficient": self.names})

    def save(self, path: FilePath) -> None:
        """Write the draws, data, settings and seed to one file, which `load` opens."""
        from bayesideal_rs.storage import archive

        archive.write(path, self.kind, self.to_parts())

    def to_parts(self) -> dict[str, Any]:
        """The fit as arrays, frames and JSON values."""
        own = {name: getattr(self, name) for name in ("beta", "rhat", "ess", "settings")}
        marginal = None if self.marginal is None else list(self.marginal)
        return own | {"marginal": marginal} | to_parts(self.design, self.prior)

    @classmethod
    def from_parts(cls, parts: Mapping[str, Any]) -> Self:
        """The inverse of `to_parts`. Nothing in `parts` is run as code."""
        design, prior = from_parts(parts)
        marginal = None if parts["marginal"] is None else Marginal(*parts["marginal"])
        beta, rhat, ess = parts["beta"], parts["rhat"], parts["ess"]
        return cls(design, prior, beta, rhat, ess, marginal, parts["settings"])
