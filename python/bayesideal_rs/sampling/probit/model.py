"""A checked call to `probit`, which the compiled sampler and the reference both start from."""

import warnings
from dataclasses import dataclass, replace
from typing import Any

from bayesideal_rs.arrays import Floats
from bayesideal_rs.checks import one_of
from bayesideal_rs.design.design import Design, read_design
from bayesideal_rs.fits.probit import Marginal, ProbitFit
from bayesideal_rs.machine import require_memory
from bayesideal_rs.sampling.diagnostics import ConvergenceWarning, diagnose
from bayesideal_rs.sampling.probit.prior import Prior
from bayesideal_rs.sampling.probit.read_prior import read_prior
from bayesideal_rs.sampling.settings import RunSettings

DRAWS = 2500
WARMUP = {"accelerated": 200, "gibbs": 500}


@dataclass(frozen=True)
class Problem:
    design: Design
    prior: Prior
    method: str
    draws: int
    warmup: int
    run: RunSettings

    @classmethod
    def checked(
        cls,
        y: Any,
        X: Any,
        data: Any,
        event: object,
        prior_mean: Any,
        prior_precision: Any,
        method: str,
        run: RunSettings,
    ) -> "Problem":
        method = one_of("method", method, tuple(WARMUP))
        if data is not None and (X is not None or not isinstance(y, str)):
            raise ValueError("data= goes with a formula, and takes the place of X.")
        design = read_design(y, X if data is None else data, event)
        prior = read_prior(prior_mean, prior_precision, design.names)
        draws = DRAWS if run.draws is None else run.draws
        warmup = WARMUP[method] if run.warmup is None else run.warmup
        n, p = design.X.shape
        # Beside the draws: the records of the marginal likelihood, and the ranks of R-hat.
        per_draw = 8 * p + 64 + 16 * min(p, 16 * run.threads)
        require_memory(
            run.chains * draws * per_draw + n * (8 * p + 40), "This fit", "ask for fewer draws"
        )
        return cls(design, prior, method, draws, warmup, run)

    def finish(self, beta: Floats, marginal: tuple[float, float, float] | None) -> ProbitFit:
        """The fit, with a warning to the caller of the public function if it has not converged."""
        settings = {
            "method": self.method,
            "chains": self.run.chains,
            "draws": self.draws,
            "warmup": self.warmup,
            "seed": self.run.seed,
        }
        rhat, ess = diagnose(beta, self.run.threads)
        estimates = None if marginal is None else Marginal(*marginal)
        # The caller may go on to change the array that the sampler borrowed.
        design = (
            self.design if self.design.encoder else replace(self.design, X=self.design.X.copy())
        )
        fit = ProbitFit(design, self.prior, beta, rhat, ess, estimates, settings)
        if not fit.converged:
            warnings.warn(fit.verdict, ConvergenceWarning, stacklevel=3)
        return fit
