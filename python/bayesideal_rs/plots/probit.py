"""Traces and histograms of a regression's coefficients."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import matplotlib.pyplot as plt
import numpy as np

from bayesideal_rs.data.text import as_list, listing, suggestion
from bayesideal_rs.plots.style import COLOURS, finish, shortened

if TYPE_CHECKING:
    from bayesideal_rs.results.probit import ProbitFit

_DEFAULT_PANELS = 12
_MAX_PANELS = 60


def plot_trace(fit: "ProbitFit", names: Sequence[str] | str | None = None) -> Any:
    """Each chain's draws in order: an array of axes, one for each coefficient."""
    columns, axes = _panels(fit, names)
    step = -(-fit.beta.shape[1] // 2500)
    for column, ax in zip(columns, axes, strict=True):
        ax.set_prop_cycle(color=COLOURS)
        draws = np.arange(fit.beta.shape[1])[::step]
        ax.plot(draws, fit.beta[:, ::step, column].T, linewidth=0.4, alpha=0.7)
        ax.set_xlabel(f"draw (R-hat {fit.rhat[column]:.3f})")
    return axes


def plot_posterior(fit: "ProbitFit", names: Sequence[str] | str | None = None) -> Any:
    """Histograms marking the mean and the median: an array of axes, one for each coefficient."""
    columns, axes = _panels(fit, names)
    for column, ax in zip(columns, axes, strict=True):
        draws = fit.beta[:, :, column].ravel()
        ax.hist(draws, bins=50, density=True, histtype="stepfilled", color=COLOURS[0], alpha=0.45)
        ax.axvline(draws.mean(), color=COLOURS[1], linewidth=2, label="mean")
        ax.axvline(np.median(draws), color="black", linestyle="--", linewidth=1, label="median")
        ax.set_yticks([])
        ax.locator_params(axis="x", nbins=4)
    axes[0].legend(frameon=False, fontsize="small")
    return axes


def _panels(fit: "ProbitFit", names: Sequence[str] | str | None) -> tuple[list[int], Any]:
    chosen = fit.names[:_DEFAULT_PANELS] if names is None else as_list(names)
    if not 0 < len(chosen) <= _MAX_PANELS:
        raise ValueError(f"Choose from 1 to {_MAX_PANELS} coefficients, not {len(chosen)}.")
    for name in chosen:
        if name not in fit.names:
            raise ValueError(
                f"There is no coefficient {name!r}; they are {listing(fit.names)}."
                + suggestion(name, fit.names)
            )
    width = min(3, len(chosen))
    height = -(-len(chosen) // width)
    figure = plt.figure(figsize=(3.4 * width, 2.2 * height), layout="constrained")
    axes = [figure.add_subplot(height, width, place + 1) for place in range(len(chosen))]
    for name, ax in zip(chosen, axes, strict=True):
        ax.set_title(shortened(name), fontsize="medium")
        finish(ax)
    if names is None and len(chosen) < len(fit.names):
        figure.suptitle(f"The first {len(chosen)} of {len(fit.names):,} coefficients")
    return [fit.names.index(name) for name in chosen], np.array(axes)
