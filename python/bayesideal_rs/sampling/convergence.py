"""The convergence rule of every model, and its verdict in words."""

import warnings
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from bayesideal_rs.arrays import Floats
from bayesideal_rs.sampling.diagnostics import diagnose
from bayesideal_rs.sampling.posterior import Convergence
from bayesideal_rs.text import listing

MAX_RHAT = 1.01
MIN_ESS = 400
MAX_RHAT_BLOCS = 1.05

# Past this R-hat, chains with this many draws each are in different modes.
_APART = 1.1
_LONG = 200


class ConvergenceWarning(UserWarning):
    """The chains of a fit do not yet agree, or hold too few effective draws."""


class Advice(NamedTuple):
    """What a model suggests beside a longer run: `always`, and when long chains are far `apart`."""

    always: str = ""
    apart: str = ""


def rule(watched: Sequence[str]) -> str:
    """What `judge` asks of these parameters, for a methods section."""
    names = " and ".join(name for name in watched if name != "n_blocs")
    blocs = f", and R-hat ≤ {MAX_RHAT_BLOCS} for the number of blocs" * ("n_blocs" in watched)
    return (
        f"rank-normalised split R-hat ≤ {MAX_RHAT} and bulk effective sample size ≥ {MIN_ESS} "
        f"for every {names}{blocs}"
    )


def judge(
    watched: Mapping[str, Floats], labels: Mapping[str, Sequence[str]], advice: Advice, threads: int
) -> Convergence:
    """The verdict on (chain, draw, ...) draws. `labels` name the entries of some of them."""
    columns = [diagnose(draws, threads) for draws in watched.values()]
    rhat, ess = (np.concatenate([np.ravel(pair[k]) for pair in columns]) for k in (0, 1))
    quantity = np.repeat(list(watched), [pair[0].size for pair in columns])
    label = [entry for k, v in watched.items() for entry in labels.get(k) or _numbered(k, v)]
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
    apart = rhat.max() > _APART and next(iter(watched.values())).shape[1] >= _LONG
    sentences = [
        f"Not converged for {listing(failing, 12, quote=False)}: {figures}, where the rule is "
        f"{MAX_RHAT} and {MIN_ESS}. Call fit.extend() to run the chains longer.",
        advice.always,
        advice.apart if apart else "",
    ]
    return Convergence(False, table, " ".join(filter(None, sentences)))


def _numbered(name: str, draws: Floats) -> list[str]:
    return [f"{name}{list(at) or ''}" for at in np.ndindex(draws.shape[2:])]


def warn_unless_converged(convergence: Convergence, stacklevel: int) -> None:
    """`stacklevel` counts from the caller, as in `warnings.warn`."""
    if not convergence.converged:
        warnings.warn(convergence.message, ConvergenceWarning, stacklevel=stacklevel + 1)


def shortfall(convergence: Convergence) -> float:
    """Roughly how many times as many sweeps convergence will take."""
    table = convergence.table
    counted = table["quantity"].to_numpy() != "n_blocs"
    excess = (table["rhat"].to_numpy() - 1) / (np.where(counted, MAX_RHAT, MAX_RHAT_BLOCS) - 1)
    return float(np.nan_to_num(max(excess.max(), MIN_ESS / table["ess"][counted].min()), nan=2))
