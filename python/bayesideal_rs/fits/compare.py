"""Tables that compare several fits."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from bayesideal_rs.fits.base import Fit
from bayesideal_rs.fits.ideal import IdealFit
from bayesideal_rs.fits.probit import ProbitFit
from bayesideal_rs.sampling.posterior import Posterior
from bayesideal_rs.summaries import goodness, validation
from bayesideal_rs.summaries.bayes_factors import bayes_factors


def compare_dimensions(*fits: IdealFit) -> pd.DataFrame:
    """Classification and WAIC of fits to the same votes, as with `dims=1`, 2 and 3.

    `difference` is the WAIC above the best fit's; its standard error pairs the votes.
    """
    if len(fits) < 2 or not all(isinstance(fit, IdealFit) for fit in fits):
        raise ValueError("Pass two or more results of ideal(): compare_dimensions(one, two).")
    return goodness.compare_dimensions([fit.posterior for fit in fits])


def compare(fits: Mapping[Any, ProbitFit] | Iterable[ProbitFit], prior: Any = None) -> pd.DataFrame:
    """Compare fits of the same observations, each under a proper prior, best first.

    Args:
        fits: a mapping from names to fits, or a list, which is named by formula or by position.
        prior: the models' prior weights, in the order of `fits` or by name; equal by default.

    Returns:
        `log_marginal` and its standard error `se`; `log_bayes_factor` and `bayes_factor` against
        the model with the highest marginal likelihood; posterior `probability`; and `converged`.
    """
    return bayes_factors(_named(fits, (ProbitFit,), "compare takes a list of probit fits"), prior)


def compare_loo(fits: Mapping[Any, Fit] | Iterable[Fit]) -> pd.DataFrame:
    """Compare fits of the same rows or votes by leave-one-out prediction, best first.

    `fits` is as in `compare`. Beside each fit's `loo()`, `difference` is its `elpd_loo` less the
    best one's, with a standard error that pairs the observations.
    """
    wanted = "compare_loo takes a list of probit or ideal-point fits"
    return validation.compare_loo(_named(fits, (ProbitFit, IdealFit), wanted))


def _named(fits: Any, kinds: tuple[type[Fit], ...], wanted: str) -> dict[Any, Posterior]:
    models = list(fits.values() if isinstance(fits, Mapping) else fits if np.iterable(fits) else [])
    if not models or not all(isinstance(fit, kinds) for fit in models):
        raise ValueError(f"{wanted}, or a mapping from names to fits.")
    posteriors = [fit.posterior for fit in models]
    if isinstance(fits, Mapping):
        return dict(zip(fits, posteriors, strict=True))
    by_formula = {p.design.encoder.text: p for p in posteriors if p.design and p.design.encoder}
    return by_formula if len(by_formula) == len(models) else dict(enumerate(posteriors))
