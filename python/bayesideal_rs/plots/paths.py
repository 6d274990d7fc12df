"""Ideal points over time."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from bayesideal_rs.arrays import Floats
from bayesideal_rs.plots.lettering import shortened
from bayesideal_rs.plots.style import (
    COLOURS,
    add_legend,
    finish,
    new_axes,
    public_plot,
    styled_groups,
)
from bayesideal_rs.sampling.posterior import Posterior, roll_call
from bayesideal_rs.summaries.chamber import rows_of
from bayesideal_rs.summaries.frames import intervals, pooled, who
from bayesideal_rs.summaries.order import period_medians

if TYPE_CHECKING:
    from matplotlib.axes import Axes


_NAMED = 60
_DASHES = ("-", "--", "-.")


@public_plot
def plot_trajectories(
    posterior: Posterior,
    members: Any = None,
    *,
    by: str | None = None,
    median: bool = True,
    level: float = 0.95,
    ax: "Axes | None" = None,
) -> "Axes":
    """The paths of these members, or of all, with each period's median dotted.

    Up to 60 members get bands and names; more are thin lines, coloured by party or by `by`.
    """
    all_rows = roll_call(posterior)[1]
    periods = all_rows.periods
    if periods is None:
        raise ValueError("Trajectories need prior=RandomWalk(...); use plot_points().")
    rows = rows_of(posterior, members)
    table = intervals(pooled(posterior.draws["x"]), level).iloc[rows]
    mean, lower, upper = table[["mean", "lower", "upper"]].to_numpy().T
    member, time = all_rows.member[rows], all_rows.period[rows]
    paths = np.split(np.arange(len(rows)), np.flatnonzero(np.diff(member)) + 1)
    found = styled_groups(posterior, by, rows)

    ax = new_axes(ax, 9, 6 if len(paths) <= 20 else 7)
    handles = []
    if len(paths) <= _NAMED:
        group_colour = {at: group.colour for group in found for at in group.at}
        names, labels = who(posterior)["name"].iloc[rows], []
        for k, path in enumerate(sorted(paths, key=lambda path: time[path[0]])):
            colour = group_colour[path[-1]] if found[0].name else COLOURS[k % len(COLOURS)]
            dash = _DASHES[k // len(COLOURS) % len(_DASHES)] if not found[0].name else "-"
            if len(path) == 1:
                ax.vlines(time[path], lower[path], upper[path], colour, alpha=0.2, linewidth=6)
            ax.fill_between(time[path], lower[path], upper[path], color=colour, alpha=0.13, lw=0)
            ax.plot(time[path], mean[path], dash, color=colour, marker="o", markevery=[-1], ms=3)
            labels.append((names.iloc[path[0]], path[-1], colour))
        _name_ends(ax, labels, time, mean, len(periods))
        for group in found:
            handles += ax.plot([], [], color=group.colour)
        ax.set_ylabel(f"Ideal point, with {100 * level:g}% band")
    else:
        for group in found:
            breaks = np.flatnonzero(np.diff(member[group.at])) + 1
            line = [np.insert(a[group.at].astype(float), breaks, np.nan) for a in (time, mean)]
            handles += ax.plot(*line, color=group.colour, lw=0.5, marker=".", ms=1.5, alpha=0.6)
        ax.set_ylabel("Ideal point")
    add_legend(ax, handles, found, None)
    if median:
        middle = period_medians(posterior)["mean"]
        ax.plot(np.unique(all_rows.item_period), middle, ":", color="black", linewidth=2)
        ax.set_title("The dotted line is the median", fontsize=9, loc="left")
    ticks = np.arange(0, len(periods), -(-len(periods) // 12))
    ax.set_xticks(ticks, [shortened(label, 10) for label in periods.iloc[ticks]])
    ax.set_xlabel(str(posterior.settings["prior_settings"]["period"]))
    return finish(ax)


def _name_ends(
    ax: "Axes",
    labels: list[tuple[str, int, str]],
    time: NDArray[Any],
    mean: Floats,
    n_periods: int,
) -> None:
    """Name each path at its end, nudging a name upwards until it is clear of the others."""
    line, length = np.ptp(ax.get_ylim()) / 55, n_periods / 11
    placed: list[tuple[float, float]] = []
    for name, end, colour in sorted(labels, key=lambda label: mean[label[1]]):
        near = [height + line for start, height in placed if abs(start - time[end]) < length]
        placed.append((time[end], max([mean[end], *near])))
        ax.annotate(
            shortened(name, 20),
            (time[end], mean[end]),
            (time[end] + n_periods / 100, placed[-1][1]),
            va="center",
            fontsize=7.5,
            color=colour,
        )
    ax.set_xlim(right=time.max() + length)
