"""The second level alone: a mixture of sparse regressions for an observed response."""

from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from bayesideal_rs import _core
from bayesideal_rs.design.covariates import build_covariates
from bayesideal_rs.design.reals import is_constant, is_unusable, real_array
from bayesideal_rs.fits.blocs import BlocFit
from bayesideal_rs.machine import require_memory
from bayesideal_rs.priors import Blocs
from bayesideal_rs.sampling.run import Job, Run
from bayesideal_rs.sampling.settings import RunSettings
from bayesideal_rs.spec import BlocSpec, Draws, Engine
from bayesideal_rs.text import listing


def bloc_regression(
    x: Any,
    Z: Any = None,
    *,
    prior: Blocs | None = None,
    draws: int | None = None,
    warmup: int | None = None,
    thin: int | None = None,
    chains: int = 4,
    seed: int | None = None,
    threads: int | None = None,
    progress: bool | None = None,
    _engine: Engine = _core.Sampler,
) -> BlocFit:
    """Find blocs, and the covariates `Z` that matter in each, for the response `x`.

    `x` and each column of `Z` are standardised before the prior applies, and results come back in
    their own units. `Z` is an array or a frame. The other arguments are those of `ideal`.
    """
    settings = RunSettings.checked(draws, warmup, chains, seed, threads, progress)
    prior = Blocs() if prior is None else prior
    if not isinstance(prior, Blocs):
        raise ValueError(f"bloc_regression takes prior=Blocs(...), not {prior!r}.")
    response = _checked_response(x)
    members = pd.DataFrame({"id": response.index, "name": response.index.map(str)})
    covariates = build_covariates(Z, members, np.arange(len(members)))
    spec = BlocSpec(prior, covariates.standardised)
    centre, spread = float(response.mean()), float(response.std(ddof=0))
    standardised = (response.to_numpy() - centre) / spread

    def watched(draws: Draws) -> Draws:
        return {"sigma": draws["sigma"] * (spread / draws["spread"])}

    def identify(draws: Draws) -> list[str]:
        # Draws from before an extension are in the response's units already.
        factor = spread / draws["spread"]
        draws["sigma"] = draws["sigma"] * factor
        draws["gamma"] *= factor[..., None, None]
        draws["gamma"][..., 0] += (centre - draws["centre"])[..., None]
        draws["centre"], draws["spread"] = (
            np.full_like(factor, centre),
            np.full_like(factor, spread),
        )
        return floor_notes(draws["sigma"] / spread, prior)

    job = Job(
        start=lambda: _engine.bloc_regression(
            standardised, spec, settings.seed, settings.chains, settings.threads
        ),
        shapes=bloc_shapes(spec, settings.chains),
        watched=watched,
        labels=[],
        identify=identify,
        work=bloc_work(spec),
        fields={
            "response": response,
            "covariates": covariates,
            "settings": {"prior": "Blocs", "prior_settings": asdict(prior)},
        },
    )
    run = Run(job, settings, thin)
    return BlocFit(run.advance(settings.draws), run.advance)


def bloc_shapes(spec: BlocSpec, chains: int) -> dict[str, tuple[int, ...]]:
    """The shapes of the second level's draws, if its state fits in memory."""
    members, covariates = spec.covariates.shape
    require_memory(
        8 * chains * spec.prior.max_blocs * (covariates + 1) ** 2,
        f"{covariates:,} covariates",
        "use fewer covariates, blocs or chains",
    )
    return {"sigma": (), "bloc": (members,), "gamma": (spec.prior.max_blocs, covariates + 1)}


def bloc_work(spec: BlocSpec) -> float:
    """What the second level costs in a sweep, in votes."""
    members, covariates = spec.covariates.shape
    return float(members * (200 + 10 * covariates + covariates**2 / 20))


def floor_notes(raw_sigma: Any, prior: Blocs) -> list[str]:
    """A note if σ, on the scale where its prior applies, has piled up at its floor."""
    share = np.mean(raw_sigma < 2 * prior.sigma_min)
    note = (
        f"In {share:.0%} of draws sigma is within a factor of two of sigma_min: members of a bloc "
        "cannot be told apart, and the results depend on that floor."
    )
    return [note] if share > 0.05 else []


def _checked_response(x: Any) -> pd.Series:
    values = real_array(x, "x")
    if values.ndim != 1 or len(values) < 2:
        raise ValueError(f"x must be a vector of two or more numbers, not of shape {values.shape}.")
    response = pd.Series(values, x.index if isinstance(x, pd.Series) else None, copy=True)
    if (bad := is_unusable(values)).any():
        raise ValueError(f"x is missing or not finite at {listing(response.index[bad])}.")
    if is_constant(values):
        raise ValueError("x is constant, so there is nothing to explain.")
    return response
