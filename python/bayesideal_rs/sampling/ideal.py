"""The ideal-point model, under any of its priors."""

from dataclasses import asdict, fields
from typing import Any, Self

import numpy as np
import pandas as pd

from bayesideal_rs.design.covariates import Covariates, build_covariates
from bayesideal_rs.machine import require_memory
from bayesideal_rs.priors import Blocs, Prior, RandomWalk
from bayesideal_rs.rollcalls.prepare import prepare
from bayesideal_rs.rollcalls.rollcall import RollCall
from bayesideal_rs.sampling import blocs, paths
from bayesideal_rs.sampling.bridges import require_firm_bridges
from bayesideal_rs.sampling.convergence import Advice
from bayesideal_rs.sampling.identify import Frames
from bayesideal_rs.sampling.model import Model, Parameter, Schema
from bayesideal_rs.sampling.orientation import Orientation, prior_fixes_sign, read_orientation
from bayesideal_rs.sampling.posterior import Posterior, Rows, roll_call
from bayesideal_rs.sampling.selection import least_minority
from bayesideal_rs.sampling.settings import RunSettings
from bayesideal_rs.spec import BlocSpec, Chains, Draws, Engine, ItemSpec, PathSpec, VotesSpec
from bayesideal_rs.votes.answers import ranks

# In one dimension, the mean and sd that x had before each draw was identified.
_RAW_SCALE = {"centre": Parameter(), "spread": Parameter()}
_SEVERAL_MODES = Advice(
    apart="While the chains disagree, do not report these quantities. Votes that divide members in "
    "more or fewer ways than the model has dimensions can cause this: try another dims=."
)


class IdealModel(Model):
    def __init__(
        self, votes: RollCall, rows: Rows, covariates: Covariates | None, settings: dict[str, Any]
    ) -> None:
        self.data = {"votes": votes, "rows": rows, "covariates": covariates}
        self.settings = settings
        n_rows, n_items, dims = len(rows.member), len(votes.items), settings["dims"]
        newcomers = settings.get("newcomers", 0)
        least = None if settings["literal"] else least_minority(votes, newcomers)
        outsiders = int((rows.member >= len(votes.members) - newcomers).sum())
        cast = (rows.of_votes(votes), votes.item_index, ranks(votes))
        self._cast = VotesSpec(*cast, n_rows, n_items, least, outsiders)
        self._orientation = Orientation(votes, rows, settings)
        self.labels = {"x": _labels(votes, rows, dims), "log_likelihood": ["the log likelihood"]}
        self.advice = _SEVERAL_MODES if covariates is None else blocs.SEVERAL_MODES
        self.work = float(dims * (len(votes.answer) + 100 * (n_items + n_rows)))
        self._points: PathSpec | BlocSpec
        if covariates is not None:
            self._points = blocs.bloc_spec(covariates, settings)
            self.work += blocs.bloc_work(self._points)
        elif rows.periods is not None:
            self._points = paths.walk_paths(rows, settings["prior_settings"])
        else:
            self._points = paths.standard_paths(rows)

    @classmethod
    def of(cls, posterior: Posterior) -> Self:
        return cls(*roll_call(posterior), posterior.covariates, posterior.settings)

    @classmethod
    def from_votes(
        cls,
        given: RollCall,
        items: ItemSpec,
        prior: Prior,
        literal: bool,
        covariates: Any = None,
        right: Any = None,
        anchors: Any = None,
        presidents: bool = False,
        newcomers: int = 0,
    ) -> Self:
        """Drop what cannot be fitted, and resolve the arguments of `ideal` that name members.

        The last `newcomers` members are being scored, and had no part in selecting the items.
        """
        votes = prepare(given, presidents)
        n_members, n_items = votes.shape
        if n_members <= items.dims or n_items < items.dims:
            raise ValueError(
                f"dims={items.dims} is too many for {n_members} members and {n_items} items."
            )
        kept = pd.Index(given.members["id"]).get_indexer(pd.Index(votes.members["id"]))
        rows, design, prior_settings = paths.static_rows(votes), None, {}
        if isinstance(prior, Blocs):
            design = build_covariates(covariates, given.members, kept)
            prior_settings = asdict(prior)
        elif isinstance(prior, RandomWalk):
            rows = paths.dynamic_rows(votes, prior.period)
            walk = paths.walk_settings(prior, given, kept)
            prior_settings = {"period": prior.period} | {k: v.tolist() for k, v in walk.items()}
        settings = {"prior": type(prior).__name__, "prior_settings": prior_settings} | asdict(items)
        settings |= {"literal": literal} | ({"newcomers": newcomers} if newcomers else {})
        fixed = prior_fixes_sign(settings)
        require_firm_bridges(votes, items.dims)
        settings |= read_orientation(votes, rows, items.dims, right, anchors, fixed)
        return cls(votes, rows, design, settings)

    def start(self, engine: Engine, run: RunSettings, state: bytes | None) -> Chains:
        cast, items = self._cast, item_spec(self.settings)
        per_chain = 8 * len(cast.answer) + 100 * (items.dims + 1) ** 2 * (
            cast.n_rows + cast.n_items
        )
        needed = 24 * len(cast.answer) + run.chains * per_chain
        what = f"{run.chains} chains on {len(cast.answer):,} votes"
        require_memory(needed, what, "use fewer chains or votes", run.threads)
        if isinstance(self._points, BlocSpec):
            blocs.require_bloc_memory(self._points, run, needed)
        return engine.ideal(cast, items, self._points, run.seed, run.chains, run.threads, state)

    def schema(self, declared: Schema) -> Schema:
        count = blocs.BLOC_COUNT if "bloc" in declared else {}
        return declared | count | (_RAW_SCALE if self.settings["dims"] == 1 else {})

    def complete(self, draws: Draws, schema: Schema, seed: tuple[int, int]) -> Draws:
        if "n_blocs" in schema:
            draws |= blocs.bloc_count(draws)
        if "spread" in schema:
            lead = draws["x"].shape[:2]
            draws |= {"centre": np.zeros(lead), "spread": np.ones(lead)}
        return draws

    def frames(self, draws: Draws) -> Frames:
        return self._orientation.frames(draws)

    def notes(self, draws: Draws) -> list[str]:
        notes = [self._orientation.note]
        if isinstance(self._points, BlocSpec):
            notes += blocs.floor_notes(draws["sigma"] * draws["spread"], self._points.prior)
        return notes


def item_spec(settings: dict[str, Any]) -> ItemSpec:
    return ItemSpec(**{field.name: settings[field.name] for field in fields(ItemSpec)})


def _labels(votes: RollCall, rows: Rows, dims: int) -> list[str]:
    """A name for each entry of a draw of x."""
    labels: list[str] = votes.members["name"].iloc[rows.member].tolist()
    if rows.periods is not None:
        periods = rows.periods.iloc[rows.period]
        return [f"{name} ({period})" for name, period in zip(labels, periods, strict=True)]
    if dims > 1:
        return [f"{name} (dimension {k + 1})" for name in labels for k in range(dims)]
    return labels
