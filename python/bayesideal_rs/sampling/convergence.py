"""The convergence rule, and its verdict in words."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from bayesideal_rs.arrays import Floats
from bayesideal_rs.sampling.diagnostics import MAX_RHAT, MIN_ESS, diagnose
from bayesideal_rs.sampling.posterior import Convergence
from bayesideal_rs.text import listing

MAX_RHAT_BLOCS = 1.05

# Past this R-hat, chains with this many draws each are in different modes.
_APART = 1.1
_LONG = 200


def judge(watched: Mapping[str, Floats], labels: Sequence[str], threads: int) -> Convergence:
    """The verdict on (chain, draw, ...) draws of "x", "sigma" and "n_blocs"; `labels` name x."""
    columns = [diagnose(draws, threads) for draws in watched.values()]
    rhat, ess = (np.concatenate([np.ravel(pair[k]) for pair in columns]) for k in (0, 1))
    quantity = np.repeat(list(watched), [pair[0].size for pair in columns])
    label = [*labels, *(name for name in watched if name != "x")]
    counted = quantity != "n_blocs"
    ok = np.where(counted, (rhat <= MAX_RHAT) & (ess >= MIN_ESS), rhat <= MAX_RHAT_BLOCS)
    table = pd.DataFrame({"quantity": quantity, "label": label, "rhat": rhat, "ess": ess, "ok": ok})
    if np.isnan(rhat).any():
        return Convergence(False, table, "Not converged: there are too few draws to judge.")
    figures = (
        f"R-hat is at most {rhat[counted if ok.all() else slice(None)].max():.3f} "
        f"and the effective sample size at least {int(ess[counted].min()):,}"
    )
    if ok.all():
        return Convergence(True, table, f"Converged: {figures}.")
    failing = [label[i] for i in np.argsort(-rhat) if not ok[i]]
    advice = "Call fit.extend() to run the chains longer."
    if rhat.max() > _APART and next(iter(watched.values())).shape[1] >= _LONG:
        advice += (
            " If they still disagree, the posterior has several modes or a collapsing sigma: try "
            "prior=Normal(), fewer covariates or dims=2, and do not report these quantities."
        )
    return Convergence(
        False,
        table,
        f"Not converged for {listing(failing, 12, quote=False)}: {figures}, where the rule is "
        f"{MAX_RHAT} and {MIN_ESS}. {advice}",
    )


def shortfall(convergence: Convergence) -> float:
    """Roughly how many times as many sweeps convergence will take."""
    table = convergence.table
    counted = table["quantity"].to_numpy() != "n_blocs"
    excess = (table["rhat"].to_numpy() - 1) / (np.where(counted, MAX_RHAT, MAX_RHAT_BLOCS) - 1)
    return float(np.nan_to_num(max(excess.max(), MIN_ESS / table["ess"][counted].min()), nan=2))
