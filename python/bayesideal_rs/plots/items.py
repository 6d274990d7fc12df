"""One roll call: the votes, and the curve through them."""

from typing import TYPE_CHECKING, Any

import numpy as np

from bayesideal_rs.plots.lettering import shortened
from bayesideal_rs.plots.style import add_legend, finish, new_axes, public_plot, styled_groups
from bayesideal_rs.rollcalls.item_lookup import find_item
from bayesideal_rs.sampling.posterior import Posterior, roll_call
from bayesideal_rs.summaries.frames import intervals, pooled
from bayesideal_rs.summaries.parameters import cut_points

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@public_plot
def plot_item(
    posterior: Posterior,
    item: Any,
    *,
    by: str | None = None,
    level: float = 0.95,
    ax: "Axes | None" = None,
) -> "Axes":
    """The probability of a yea with its band, the cut point, and the yeas above and nays below."""
    from scipy.special import expit, ndtr

    if posterior.settings["dims"] > 1:
        raise ValueError("In several dimensions a roll call is a line: use plot_map(items=...).")
    votes, all_rows = roll_call(posterior)
    at = find_item(votes, item)
    cast = votes.item_index == at
    rows, yea = all_rows.of_votes(votes)[cast].astype(np.intp), votes.yea[cast]
    x = posterior.draws["x"].mean(axis=(0, 1))[rows]
    alpha, beta = (pooled(posterior.draws[name])[:, [at]] for name in ("alpha", "beta"))
    grid = np.linspace(x.min() - 0.2, x.max() + 0.2, 160)
    link = ndtr if posterior.settings["link"] == "probit" else expit
    curve = intervals(link(alpha + beta * grid), level)
    found = styled_groups(posterior, by, rows)

    ax = new_axes(ax, 7.5, 4.2)
    ax.fill_between(grid, curve["lower"], curve["upper"], color="black", alpha=0.12, linewidth=0)
    ax.plot(grid, curve["mean"], color="black")
    cut = cut_points(alpha, beta, level)["cut_point"].iloc[0]
    if grid[0] < cut < grid[-1]:
        ax.axvline(cut, color="black", linestyle=":", linewidth=1)
    # Neighbours are staggered, so that like-minded members do not hide one another.
    stagger = 0.04 + 0.02 * (x.argsort().argsort() % 5)
    height = np.where(yea, 1 + stagger, -stagger)
    handles = []
    for group in found:
        handles += ax.plot(x[group.at], height[group.at], group.marker, color=group.colour, ms=3.5)
    add_legend(ax, handles, found, None)
    ticks = {-0.08: f"{(~yea).sum()} nay", 0: "0", 0.5: "0.5", 1: "1", 1.08: f"{yea.sum()} yea"}
    ax.set_yticks(list(ticks), ticks.values())
    ax.set(xlabel="Ideal point", ylabel=f"P(yea), with {100 * level:g}% band")
    details = votes.items.iloc[at].dropna()
    words = [details[c] for c in ("name", "description", "vote_desc") if c in details][:1]
    ax.set_title(
        shortened(": ".join(map(str, [f"Roll call {details['id']}", *words])), 80), size=10
    )
    return finish(ax)
