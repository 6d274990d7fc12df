"""The one picture that suits an ideal-point model."""

from typing import TYPE_CHECKING, Any

from bayesideal_rs.plots.paths import plot_trajectories
from bayesideal_rs.plots.points import plot_points
from bayesideal_rs.plots.space import plot_map
from bayesideal_rs.sampling.posterior import Posterior
from bayesideal_rs.summaries.frames import is_dynamic

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def plot(posterior: Posterior, /, **options: Any) -> "Axes":
    """The plot that suits the model: `plot_points`, `plot_map` or `plot_trajectories`."""
    if is_dynamic(posterior):
        return plot_trajectories(posterior, **options)
    if posterior.settings["dims"] > 1:
        return plot_map(posterior, **options)
    return plot_points(posterior, **options)
