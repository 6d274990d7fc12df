"""The convergence rule of every model, and its verdict in words."""

import warnings
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from bayesideal_rs.arrays import Floats, Positions
from bayesideal_rs.sampling.diagnostics import Diagnostics, diagnose
from bayesideal_rs.sampling.posterior import Convergence
from bayesideal_rs.text import listing

MAX_RHAT = 1.01
MIN_ESS = 400
MAX_RHAT_BLOCS = 1.05

# Past this R-hat, chains with this many draws each may be in different modes. So many entries of
# each parameter, the worst, are then examined.
_APART = 1.1
_LONG = 200
_SUSPECTS = 8
_CHAINS_SHOWN = 8


class ConvergenceWarning(UserWarning):
    """The chains of a fit do not yet agree, or hold too few effective draws."""


class Advice(NamedTuple):
    """What a model suggests beside a longer run: `always`, and when long chains are far `apart`."""

    always: str = ""
    apart: str = ""


def rule(watched: Sequence[str]) -> str:
    """What `judge` asks of these parameters, for a methods section."""
    names = " and ".join(name for name in watched if name not in ("n_blocs", "log_likelihood"))
    likelihood = " and the log likelihood" * ("log_likelihood" in watched)
    blocs = f", and R-hat ≤ {MAX_RHAT_BLOCS} for the number of blocs" * ("n_blocs" in watched)
    return (
        f"rank-normalised split R-hat ≤ {MAX_RHAT} and bulk and tail effective sample sizes ≥ "
        f"{MIN_ESS} for every {names}{likelihood}{blocs}"
    )


def judge(
    watched: Mapping[str, Floats], labels: Mapping[str, Sequence[str]], advice: Advice, threads: int
) -> Convergence:
    """The verdict on (chain, draw, ...) draws. `labels` name the entries of some of them."""
    found = [diagnose(draws, threads) for draws in watched.values()]
    rhat, ess, tail = (np.concatenate(column, axis=None) for column in zip(*found, strict=True))
    quantity = np.repeat(list(watched), [each.rhat.size for each in found])
    label = [entry for k, v in watched.items() for entry in labels.get(k) or _numbered(k, v)]
    counted = quantity != "n_blocs"
    agree = rhat <= np.where(counted, MAX_RHAT, MAX_RHAT_BLOCS)
    ok = agree & (~counted | (np.minimum(ess, tail) >= MIN_ESS))
    table = pd.DataFrame(
        {"quantity": quantity, "label": label, "rhat": rhat, "ess": ess, "ess_tail": tail, "ok": ok}
    )
    if np.isnan(rhat).any():
        return Convergence(False, table, "Not converged: there are too few draws to judge.")
    figures = (
        f"R-hat is at most {rhat[counted if ok.all() else slice(None)].max():.3f} and the "
        f"effective sample size at least {int(ess[counted].min()):,} "
        f"(tails: {int(tail[counted].min()):,})"
    )
    if ok.all():
        return Convergence(True, table, f"Converged: {figures}.")
    failing = [label[i] for i in np.argsort(-rhat) if not ok[i]]
    apart = rhat.max() > _APART and next(iter(watched.values())).shape[1] >= _LONG
    modes = _modes(watched, found, label) if apart else ""
    sentences = [
        f"Not converged for {listing(failing, 12, quote=False)}: {figures}, where the rule is "
        f"{MAX_RHAT} and {MIN_ESS}.",
        "" if agree.all() else _likelihood_by_chain(watched),
        modes or "Call fit.extend() to run the chains longer.",
        advice.always,
        advice.apart if apart else "",
    ]
    return Convergence(False, table, " ".join(filter(None, sentences)))


def _likelihood_by_chain(watched: Mapping[str, Floats]) -> str:
    if (values := watched.get("log_likelihood")) is None or len(values) == 1:
        return ""
    means = "; ".join(f"{chain.mean():,.1f}" for chain in values[:_CHAINS_SHOWN])
    return f"The mean log likelihood by chain is {means}{'; …' * (len(values) > _CHAINS_SHOWN)}."


def _modes(watched: Mapping[str, Floats], found: Sequence[Diagnostics], label: list[str]) -> str:
    """Words for chains that have each settled, in places that do not overlap; or nothing.

    Chains that merely mix slowly also disagree, but each of those disagrees with itself too.
    """
    first, widest = 0, (0.0, "")
    for draws, diagnostics in zip(watched.values(), found, strict=True):
        columns = draws.reshape(*draws.shape[:2], -1)
        for at in np.argsort(-diagnostics.rhat, axis=None)[:_SUSPECTS]:
            chains = columns[:, :, at]
            low, high = np.quantile(chains, [0.05, 0.95], axis=1)
            settled = diagnose(chains.T[np.newaxis], 1).rhat <= _APART
            if not settled.any():
                continue
            below = np.flatnonzero(settled & (high < low[settled].max()))
            above = np.flatnonzero(settled & (low > high[below].max(initial=-np.inf)))
            if len(below) and (gap := (low[above].min() - high[below].max()) / chains.std()) > 0:
                places = [f"near {chains[k].mean():,.2f} in {_chains(k)}" for k in (below, above)]
                widest = max(widest, (gap, f"{label[first + at]} is {' and '.join(places)}"))
        first += columns.shape[2]
    if not widest[1]:
        return ""
    return (
        f"The posterior has several modes, which are different accounts of the data: {widest[1]}. "
        "A longer run is unlikely to join them, and the pooled draws do not weigh them rightly."
    )


def _chains(positions: Positions) -> str:
    return f"chain{'s' * (len(positions) > 1)} {listing(positions + 1, _CHAINS_SHOWN)}"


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
    ess = table[["ess", "ess_tail"]].to_numpy()[counted].min()
    return float(np.nan_to_num(max(excess.max(), MIN_ESS / ess), nan=2))
