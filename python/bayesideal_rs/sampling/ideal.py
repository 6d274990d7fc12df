"""The ideal-point model, under any of its priors."""

from dataclasses import asdict, replace
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd

from bayesideal_rs import _core
from bayesideal_rs.arrays import Floats
from bayesideal_rs.design.covariates import Covariates, build_covariates
from bayesideal_rs.machine import require_memory
from bayesideal_rs.priors import Blocs, Prior, RandomWalk, with_floor
from bayesideal_rs.rollcalls.links import merged
from bayesideal_rs.rollcalls.prepare import prepare
from bayesideal_rs.rollcalls.rollcall import RollCall
from bayesideal_rs.sampling import blocs, informative, paths, recurring
from bayesideal_rs.sampling.bridges import require_firm_bridges
from bayesideal_rs.sampling.convergence import Advice
from bayesideal_rs.sampling.groups import group_column, has_first_priors, spread_is_steady
from bayesideal_rs.sampling.identify import Frames
from bayesideal_rs.sampling.model import Model, Parameter, Schema
from bayesideal_rs.sampling.orientation import (
    Orientation,
    find_fitted,
    prior_fixes_sign,
    read_orientation,
)
from bayesideal_rs.sampling.posterior import Posterior, Rows, roll_call
from bayesideal_rs.sampling.selection import least_minority
from bayesideal_rs.sampling.settings import RunSettings
from bayesideal_rs.spec import BlocSpec, Chains, Draws, Engine, ItemSpec, PathSpec, VotesSpec
from bayesideal_rs.votes.answers import ranks
from bayesideal_rs.votes.periods import period_times
from bayesideal_rs.votes.recurring import first_roll_calls, item_numbers

_PILOT_WARMUP, _PILOT_DRAWS = 120, 20
_ITEM_SETTINGS = ("link", "dims", "alpha_sd", "beta_sd")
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
        """`covariates` are those of the blocs, or else of one regression."""
        has_blocs = settings["prior"] == "Blocs"
        self.data = {"votes": votes, "rows": rows}
        self.data["covariates" if has_blocs else "regressors"] = covariates
        self.settings = settings
        n_rows, n_items, dims = len(rows.member), len(votes.items), settings["dims"]
        newcomers = settings.get("newcomers", 0)
        least = None if settings["literal"] else least_minority(votes, newcomers)
        outsiders = int((rows.member >= len(votes.members) - newcomers).sum())
        cast = (rows.of_votes(votes), votes.item_index, ranks(votes))
        self._items = item_numbers(votes)
        by_roll_call = VotesSpec(*cast, n_rows, n_items, least, outsiders)
        self._cast = recurring.by_item(by_roll_call, self._items, votes)
        self._orientation = Orientation(votes, rows, settings)
        self.labels: dict[str, list[str]] = {
            "x": _labels(votes, rows, dims),
            "log_likelihood": ["the log likelihood"],
        }
        self.advice = blocs.SEVERAL_MODES if has_blocs else _SEVERAL_MODES
        self.has_reserve = has_blocs
        self.work = float(dims * (len(votes.answer) + 100 * (n_items + n_rows)))
        self._points: PathSpec | BlocSpec
        if has_blocs and covariates is not None:
            self._points = blocs.bloc_spec(covariates, settings)
            self.work += blocs.bloc_work(self._points)
        else:
            self._points = paths.path_spec(votes, rows, self._items, settings)
            if covariates is not None:
                self._points = replace(self._points, covariates=covariates.standardised)
                self.labels["coefficients"] = _by_dimension(covariates.names, dims)

    @classmethod
    def of(cls, posterior: Posterior, **changes: Any) -> Self:
        """With `changes` to its settings."""
        covariates = posterior.covariates or posterior.regressors
        return cls(*roll_call(posterior), covariates, posterior.settings | changes)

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
        *,
        member_priors: Any = None,
        item_priors: Any = None,
        standardise: bool = True,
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
        rows, design = paths.static_rows(votes), None
        settings: dict[str, Any] = {"prior": type(prior).__name__, "prior_settings": {}}
        if isinstance(prior, Blocs) or covariates is not None:
            design = build_covariates(covariates, given.members, kept)
            if isinstance(prior, Blocs):
                prior = with_floor(prior, latent=True, literal=literal)
            settings["prior_settings"] = asdict(prior)
            if not (design.names or isinstance(prior, Blocs)):
                raise ValueError("The covariates have no column that varies between members.")
        elif isinstance(prior, RandomWalk):
            rows = paths.dynamic_rows(votes, prior.period)
            walk = settings["prior_settings"] = paths.walk_settings(prior, given, kept)
            walk["groups"] = group_column(prior.groups, votes, walk)
            settings["period_times"] = period_times(votes.items[prior.period]).tolist()
        settings |= {"literal": literal} | ({"newcomers": newcomers} if newcomers else {})
        settings |= {name: getattr(items, name) for name in _ITEM_SETTINGS}
        settings |= {} if standardise else {"standardise": False}
        if member_priors is not None:
            find = partial(find_fitted, votes)
            settings["member_priors"] = informative.member_entries(member_priors, find, items.dims)
        if item_priors is not None:
            settings["item_priors"] = informative.item_entries(item_priors, votes, items.dims)
        fixed = prior_fixes_sign(settings)
        require_firm_bridges(merged(votes), items.dims)
        settings |= read_orientation(votes, rows, items.dims, right, anchors, fixed)
        model = cls(votes, rows, design, settings)
        if isinstance(prior, RandomWalk) and prior.groups is None and "party" in votes.members:
            may_group = not (literal or prior.persistence or has_first_priors(walk))
            if may_group and spread_is_steady(model._pilot, votes, rows, "party"):
                walk["groups"] = "party"
                return cls(votes, rows, design, settings)
        return model

    def _pilot(self) -> Floats:
        """A few raw draws × rows of x. No seed enters, so the same votes always get one model."""
        chain = self.start(_core.Sampler, RunSettings.checked(chains=1, seed=0, threads=1), None)
        chain.warm_up(_PILOT_WARMUP, None)
        return np.asarray(chain.sample(_PILOT_DRAWS, 3, None)["x"][0, :, :, 0])

    def start(self, engine: Engine, run: RunSettings, state: bytes | None) -> Chains:
        cast, items = self._cast, item_spec(self.settings)
        if entries := self.settings.get("item_priors"):
            sds = [items.alpha_sd] + [items.beta_sd] * items.dims
            laws = informative.laws_of(entries, len(self._items), sds)
            items = replace(items, laws=laws[first_roll_calls(self._items)])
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
        for name, parameter in declared.items():
            if parameter.axes[:1] == ("item",):
                declared[name] = parameter._replace(shape=(len(self._items), *parameter.shape[1:]))
        count = blocs.BLOC_COUNT if "bloc" in declared else {}
        return declared | count | (_RAW_SCALE if self.settings["dims"] == 1 else {})

    def complete(self, draws: Draws, schema: Schema, seed: tuple[int, int]) -> Draws:
        for name, values in draws.items():
            if schema[name].axes[:1] == ("item",) and values.shape[2] < len(self._items):
                draws[name] = values.take(self._items, axis=2)
        if "coefficients" in schema:
            draws["coefficients"] /= self.data["regressors"].scale[:, None]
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
            notes += blocs.ideal_floor_notes(draws, self._points)
        return notes


def item_spec(settings: dict[str, Any]) -> ItemSpec:
    return ItemSpec(**{name: settings[name] for name in _ITEM_SETTINGS})


def _labels(votes: RollCall, rows: Rows, dims: int) -> list[str]:
    """A name for each entry of a draw of x."""
    labels: list[str] = votes.members["name"].iloc[rows.member].tolist()
    if rows.periods is not None:
        periods = rows.periods.iloc[rows.period]
        return [f"{name} ({period})" for name, period in zip(labels, periods, strict=True)]
    return _by_dimension(labels, dims)


def _by_dimension(labels: list[str], dims: int) -> list[str]:
    if dims > 1:
        return [f"{name} (dimension {k + 1})" for name in labels for k in range(dims)]
    return labels
