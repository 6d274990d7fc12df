"""The result of `ideal`."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import pandas as pd

from bayesideal_rs.fits.base import Fit
from bayesideal_rs.plots import items as item_plots
from bayesideal_rs.plots import paths, points, space
from bayesideal_rs.summaries import goodness, order, parameters, parties, prediction
from bayesideal_rs.summaries.frames import is_dynamic, roll_call
from bayesideal_rs.votes.rollcall import RollCall

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class IdealFit(Fit):
    """Ideal points fitted to roll-call votes."""

    kind = "ideal"

    @property
    def votes(self) -> RollCall:
        """The votes that were fitted."""
        return roll_call(self.posterior)[0]

    @property
    def dropped(self) -> pd.DataFrame:
        """The members and items that were left out, and why."""
        return self.votes.dropped

    @cached_property
    def members(self) -> pd.DataFrame:
        """`member_table()`: a row for each row of `draws["x"]`, with 95% intervals."""
        return self.member_table()

    @cached_property
    def items(self) -> pd.DataFrame:
        """`item_table()`: a row for each item of `draws["alpha"]`, with 95% intervals."""
        return self.item_table()

    _pointwise = cached_property(prediction.of_votes_cast)

    member_table = parameters.member_table
    item_table = parameters.item_table

    ranks = order.ranks
    left_of = order.left_of
    median = order.median
    median_position = order.median_position
    pivot = order.pivot
    pivot_position = order.pivot_position
    period_medians = order.period_medians
    party_medians = parties.party_medians
    party_gap = parties.party_gap

    predict = prediction.predict
    surprises = prediction.surprises
    fit_statistics = goodness.fit_statistics
    waic = goodness.waic

    plot_points = points.plot_points
    plot_ranks = points.plot_ranks
    plot_densities = points.plot_densities
    plot_item = item_plots.plot_item
    plot_map = space.plot_map
    plot_trajectories = paths.plot_trajectories

    def score(self, votes: Any, *, level: float = 0.95, **run: Any) -> pd.DataFrame:
        """The ideal points, on this fit's scale, of outsiders such as a candidate or a lobby.

        `votes` is a dict or a Series from item id to vote, a vote for each row of `fit.items`, or
        for several people a `RollCall` or a frame with the item ids as its columns. The chamber is
        fitted again with them and without covariates; `run` is `draws`, `seed` and so on.
        """
        # Models import results, so this one way back has to wait until it is called.
        from bayesideal_rs.summaries.scoring import score

        return score(self, votes, level, run)

    def plot(self, **options: Any) -> "Axes":
        """The plot that suits the model: `plot_points`, `plot_map` or `plot_trajectories`."""
        if is_dynamic(self.posterior):
            return self.plot_trajectories(**options)
        if self.settings["dims"] > 1:
            return self.plot_map(**options)
        return self.plot_points(**options)
