"""A probit regression's coefficients."""

import pandas as pd

from bayesideal_rs.sampling.diagnostics import describe
from bayesideal_rs.sampling.posterior import Posterior, regression
from bayesideal_rs.summaries.frames import draw_index, pooled


def coefficient_table(posterior: Posterior, level: float = 0.95) -> pd.DataFrame:
    """By coefficient: `mean`, `sd`, the central interval (`lower`, `upper`), `p_positive`, `rhat`
    and `ess`."""
    beta, checks = posterior.draws["beta"], posterior.convergence.table
    table = describe(beta, level).assign(p_positive=(beta > 0).mean(axis=(0, 1)))
    return table.join(checks[["rhat", "ess"]]).set_axis(_names(posterior))


def coefficient_draws(posterior: Posterior) -> pd.DataFrame:
    """The draws, with a row for each (chain, draw) and a column for each coefficient."""
    beta = pooled(posterior.draws["beta"])
    return pd.DataFrame(beta, draw_index(posterior), _names(posterior), copy=True)


def _names(posterior: Posterior) -> pd.Index:
    return pd.Index(regression(posterior)[0].names, name="coefficient")
