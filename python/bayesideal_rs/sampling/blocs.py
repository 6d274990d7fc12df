"""The second level: what models with blocs share, and `bloc_regression`, which is only that."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bayesideal_rs.arrays import Floats
from bayesideal_rs.design.covariates import Covariates
from bayesideal_rs.machine import require_memory
from bayesideal_rs.priors import Blocs, sigma_floor
from bayesideal_rs.sampling.convergence import Advice
from bayesideal_rs.sampling.identify import Frames
from bayesideal_rs.sampling.model import Model, Parameter, Schema, transforms
from bayesideal_rs.sampling.posterior import Posterior
from bayesideal_rs.sampling.settings import RunSettings
from bayesideal_rs.spec import BlocSpec, Chains, Draws, Engine

BLOC_COUNT = {"n_blocs": Parameter(dtype="int64", watched=True)}
SEVERAL_MODES = Advice(
    apart="While the chains disagree, do not report these quantities. A simpler model may have "
    "one answer: try prior=Normal() or fewer covariates."
)
# The floor of ideal points is only loosely tied to their sd, so a σ may lie on either side of it.
_NEAR_FLOOR = 1.2


class BlocModel(Model):
    """The response is standardised for the chains, and their draws return to its units."""

    advice = SEVERAL_MODES

    def __init__(self, response: pd.Series, covariates: Covariates, settings: dict[str, Any]):
        self.data, self.settings = {"response": response, "covariates": covariates}, settings
        self._spec = bloc_spec(covariates, settings)
        self._centre, self._spread = float(response.mean()), float(response.std(ddof=0))
        self._standardised = (response.to_numpy() - self._centre) / self._spread
        self.work = bloc_work(self._spec)

    @classmethod
    def of(cls, posterior: Posterior) -> Self:
        assert posterior.response is not None
        assert posterior.covariates is not None
        return cls(posterior.response, posterior.covariates, posterior.settings)

    def start(self, engine: Engine, run: RunSettings, state: bytes | None) -> Chains:
        require_bloc_memory(self._spec, run)
        chains = (run.seed, run.chains, run.threads, state)
        return engine.bloc_regression(self._standardised, self._spec, *chains)

    def schema(self, declared: Schema) -> Schema:
        return declared | BLOC_COUNT

    def complete(self, draws: Draws, schema: Schema, seed: tuple[int, int]) -> Draws:
        lead = draws["sigma"].shape
        centre = np.full((*lead, 1), -self._centre / self._spread)
        Frames(centre, np.full((*lead, 1, 1), self._spread)).apply(draws, transforms(schema))
        return draws | bloc_count(draws)

    def notes(self, draws: Draws) -> list[str]:
        sigmas = member_sigmas(draws, self._spec.levels)
        return floor_notes(sigmas / self._spread, self._spec.prior)


def bloc_spec(covariates: Covariates, settings: dict[str, Any]) -> BlocSpec:
    term = np.empty(len(covariates.names), dtype=np.int32)
    for index, columns in enumerate(covariates.terms.values()):
        term[columns] = index
    prior = Blocs(**settings["prior_settings"])
    levels = None if settings["literal"] else covariates.levels
    return BlocSpec(prior, covariates.standardised, None, settings["literal"], term, levels)


def bloc_count(draws: Draws) -> Draws:
    """The number of blocs that have a member."""
    occupied = np.bitwise_or.reduce(np.uint64(1) << draws["bloc"], axis=2)
    return {"n_blocs": np.bitwise_count(occupied).astype(np.int64)}


def require_bloc_memory(spec: BlocSpec, run: RunSettings, beside: float = 0) -> None:
    """Each bloc of a chain keeps a matrix of the covariates' products, which `state()` copies."""
    members, covariates = spec.covariates.shape
    products = 40 * spec.prior.max_blocs * (covariates + 1) ** 2
    require_memory(
        beside + run.chains * (products + 200 * members) + 16 * spec.covariates.size,
        f"{run.chains} chains with {members:,} members and {covariates:,} covariates",
        "use fewer covariates, blocs or chains",
        run.threads,
    )


def bloc_work(spec: BlocSpec) -> float:
    """What the second level costs in a sweep, in votes."""
    members, covariates = spec.covariates.shape
    return float(members * (200 + 10 * covariates + covariates**2 / 20))


def member_sigmas(draws: Draws, levels: NDArray[np.int32] | None) -> Floats:
    """(chain, draw, member): each member's sd about the regression of the member's bloc."""
    if "bloc_sigma" not in draws:
        return np.broadcast_to(draws["sigma"][..., None], draws["bloc"].shape)
    sigmas: Floats = np.take_along_axis(draws["bloc_sigma"], draws["bloc"], axis=2)
    if levels is not None and "extra_spread" in draws:
        inside = np.zeros((draws["extra_spread"].shape[2], len(levels)))
        inside[levels.T, np.arange(len(levels))] = 1
        for own, extras in zip(sigmas, draws["extra_spread"], strict=True):
            own *= np.sqrt(1 + extras**2 @ inside)
    return sigmas


def floor_notes(raw_sigma: Floats, prior: Blocs) -> list[str]:
    """A note if σ, on the scale where its prior applies, has piled up at its floor."""
    share = np.mean(raw_sigma < 2 * sigma_floor(prior))
    note = (
        f"In {share:.0%} of members' draws the sd within their bloc is within a factor of two of "
        "sigma_min: members of such a bloc cannot be told apart, and the results depend on that "
        "floor."
    )
    return [note] if share > 0.05 else []


def ideal_floor_notes(draws: Draws, spec: BlocSpec) -> list[str]:
    """The same for identified ideal points, whose floor is relative to their sd unless literal."""
    if spec.literal:
        return floor_notes(draws["sigma"] * draws["spread"], spec.prior)
    floor = sigma_floor(spec.prior)
    relative = member_sigmas(draws, spec.levels) / draws["x"].std(axis=2)
    at_floor = (relative < _NEAR_FLOOR * floor).mean(axis=(0, 1)) > 0.5
    note = (
        f"{at_floor.sum():,} of the {len(at_floor):,} members are in blocs whose sd is at its "
        f"floor (sigma_min = {floor:g} of the sd of x, to which it is only loosely tied). Members "
        "of such a bloc who vote alike cannot be told apart: the width of their intervals is the "
        "prior's, not the votes'."
    )
    return [note] if at_floor.mean() > 0.05 else []
