"""Ideal points from roll-call votes."""

from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from bayesideal_rs import _core
from bayesideal_rs.checks import number, one_of, whole_number
from bayesideal_rs.design.covariates import build_covariates
from bayesideal_rs.fits.ideal import IdealFit
from bayesideal_rs.models.bloc_regression import bloc_shapes, bloc_work, floor_notes
from bayesideal_rs.priors import Blocs, Normal, Prior, RandomWalk
from bayesideal_rs.sampling import paths
from bayesideal_rs.sampling.identify import well_measured
from bayesideal_rs.sampling.orientation import Orientation
from bayesideal_rs.sampling.posterior import Rows
from bayesideal_rs.sampling.run import Job, Run
from bayesideal_rs.sampling.settings import RunSettings
from bayesideal_rs.spec import BlocSpec, Draws, Engine, ItemSpec, PathSpec, VotesSpec
from bayesideal_rs.votes.prepare import prepare
from bayesideal_rs.votes.rollcall import RollCall

MAX_DIMS = 10


def ideal(
    votes: Any,
    covariates: Any = None,
    *,
    prior: Prior | None = None,
    link: str = "probit",
    dims: int = 1,
    alpha_sd: float = 5.0,
    beta_sd: float = 5.0,
    right: Any = None,
    anchors: Any = None,
    presidents: bool = False,
    draws: int | None = None,
    warmup: int | None = None,
    thin: int | None = None,
    chains: int = 4,
    seed: int | None = None,
    threads: int | None = None,
    progress: bool | None = None,
    _engine: Engine = _core.Sampler,
) -> IdealFit:
    """Fit P(yea) = F(α + β·x) to roll-call votes.

    Args:
        votes: a `RollCall`, or members × items of 1, 0 and missing values.
        covariates: for `Blocs`: a formula or a list of member columns, or an array or frame with a
            row for each member of `votes`.
        prior: `Blocs()`, the default in one dimension; `Normal()`, the default in more; or
            `RandomWalk(...)`.
        link: "probit" or "logit".
        dims: the number of dimensions.
        alpha_sd, beta_sd: the sds of the items' normal priors.
        right: who is on the right: an id, a name, or a dict such as `{"party": "R"}`.
        anchors: dims + 1 or more members and their positions, in place of standardising.
        presidents: whether to keep presidents, whom US files list among the members.
        draws: how many to keep from each chain. By default the chains run until they converge.
        warmup: the sweeps of tuning that are thrown away.
        thin: with `draws`, keep one sweep in this many.
        chains, seed, threads: one seed gives the same draws for any number of threads.
        progress: whether to show a bar. By default there is one on a terminal or in a notebook.
    """
    settings = RunSettings.checked(draws, warmup, chains, seed, threads, progress)
    items = ItemSpec(
        link=one_of("link", link, ("probit", "logit")),
        dims=whole_number("dims", dims, 1, MAX_DIMS),
        alpha_sd=number("alpha_sd", alpha_sd, 0.01, 1000),
        beta_sd=number("beta_sd", beta_sd, 0.01, 1000),
    )
    prior = _checked_prior(prior, items.dims, covariates)
    given = votes if isinstance(votes, RollCall) else RollCall(votes)
    votes = prepare(given, presidents)
    n_members, n_items = votes.shape
    if n_members <= items.dims or n_items < items.dims:
        raise ValueError(f"dims={dims} is too many for {n_members} members and {n_items} items.")
    kept = pd.Index(given.members["id"]).get_indexer(pd.Index(votes.members["id"]))

    points: PathSpec | BlocSpec
    rows, design, prior_settings = paths.static_rows(votes), None, {}
    if isinstance(prior, Blocs):
        design = build_covariates(covariates, given.members, kept)
        points, prior_settings = BlocSpec(prior, design.standardised), asdict(prior)
    elif isinstance(prior, RandomWalk):
        rows, walk = (
            paths.dynamic_rows(votes, prior.period),
            paths.walk_settings(prior, given, kept),
        )
        points = paths.walk_paths(rows, walk)
        prior_settings = {"period": prior.period} | {k: v.tolist() for k, v in walk.items()}
    else:
        points = paths.standard_paths(rows)

    cast = VotesSpec(rows.of_votes(votes), votes.item_index, votes.yea, len(rows.member), n_items)
    used = well_measured(np.bincount(cast.row), items.dims)
    fixed = isinstance(points, PathSpec) and bool(points.mean.any())
    orientation = Orientation(votes, rows, used, items.dims, right, anchors, fixed)

    def watched(draws: Draws) -> Draws:
        frames = orientation.frames(draws)
        scaled = {k: draws[k] * np.abs(frames.matrix[..., 0, 0]) for k in draws if k == "sigma"}
        return {"x": frames.points(draws["x"]), **scaled}

    def identify(draws: Draws) -> list[str]:
        orientation.frames(draws).apply(draws)
        if isinstance(prior, Blocs):
            return [orientation.note, *floor_notes(draws["sigma"] * draws["spread"], prior)]
        return [orientation.note]

    shapes = {"x": (cast.n_rows, items.dims), "alpha": (n_items,), "beta": (n_items, items.dims)}
    work = float(items.dims * (len(cast.yea) + 100 * (n_items + cast.n_rows)))
    if isinstance(points, BlocSpec):
        shapes, work = shapes | bloc_shapes(points, settings.chains), work + bloc_work(points)
    model = {"prior": type(prior).__name__, "prior_settings": prior_settings, **asdict(items)}
    if orientation.anchors is not None:
        pinned, targets = orientation.anchors
        model["anchors"] = {"rows": pinned.tolist(), "points": targets.tolist()}
    job = Job(
        start=lambda: _engine.ideal(
            cast, items, points, settings.seed, settings.chains, settings.threads
        ),
        shapes=shapes,
        watched=watched,
        labels=_labels(votes, rows, items.dims),
        identify=identify,
        work=work,
        fields={"votes": votes, "rows": rows, "covariates": design, "settings": model},
    )
    run = Run(job, settings, thin)
    return IdealFit(run.advance(settings.draws), run.advance)


def _checked_prior(prior: object, dims: int, covariates: Any) -> Prior:
    if prior is None:
        prior = Blocs() if dims == 1 else Normal()
    if not isinstance(prior, Prior):
        raise ValueError(f"prior must be Blocs(), Normal() or RandomWalk(...), not {prior!r}.")
    name = type(prior).__name__
    if dims > 1 and not isinstance(prior, Normal):
        raise ValueError(f"{name} has one dimension; for dims={dims}, use prior=Normal().")
    if covariates is not None and not isinstance(prior, Blocs):
        raise ValueError(
            f"covariates would be ignored under {name}; only Blocs(), in one dimension, uses them."
        )
    return prior


def _labels(votes: RollCall, rows: Rows, dims: int) -> list[str]:
    """A name for each entry of a draw of x."""
    labels: list[str] = votes.members["name"].iloc[rows.member].tolist()
    if rows.periods is not None:
        periods = rows.periods.iloc[rows.period]
        return [f"{name} ({period})" for name, period in zip(labels, periods, strict=True)]
    if dims > 1:
        return [f"{name} (dimension {k + 1})" for name in labels for k in range(dims)]
    return labels
