"""What a run needs to know of a model: how to start its chains, and what their draws are."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, NamedTuple, Self

from bayesideal_rs.sampling.convergence import Advice
from bayesideal_rs.sampling.identify import Frames
from bayesideal_rs.sampling.posterior import Posterior
from bayesideal_rs.sampling.settings import RunSettings
from bayesideal_rs.spec import Chains, Draws, Engine


class Parameter(NamedTuple):
    """An entry of `_core.SCHEMA` with its shape, or a quantity that a model derives from those."""

    axes: tuple[str, ...] = ()
    shape: tuple[int, ...] = ()
    dtype: str = "float64"
    transform: str = "none"
    watched: bool = False


Schema = dict[str, Parameter]


def transforms(schema: Schema) -> dict[str, str]:
    return {name: parameter.transform for name, parameter in schema.items()}


class Model(ABC):
    """Data and JSON settings. A `Posterior` holds both, so its model can always be built again.

    Attributes:
        data: the fields of the `Posterior` that hold the data.
        settings: the model's part of `Posterior.settings`.
        labels: the names of the entries of watched parameters, for the verdict.
        advice: what the verdict suggests if the chains do not converge.
        work: the cost of a sweep, in votes.
        first_draws: those of each chain before the first verdict, if the usual are too few.
        has_reserve: whether a long warm-up brings in costly moves for x.
    """

    data: dict[str, Any]
    settings: dict[str, Any]
    labels: Mapping[str, list[str]] = {}
    advice: Advice
    work: float
    first_draws = 0
    has_reserve = False

    @classmethod
    @abstractmethod
    def of(cls, posterior: Posterior) -> Self:
        """The model from which these draws came."""

    @abstractmethod
    def start(self, engine: Engine, run: RunSettings, state: bytes | None) -> Chains:
        """New chains, or those of `state`, if they fit in memory."""

    def schema(self, declared: Schema) -> Schema:
        """What `complete` returns, given what the chains declare."""
        return declared

    def complete(self, draws: Draws, schema: Schema, seed: tuple[int, int]) -> Draws:
        """New draws from the chains, with whatever is derived from each.

        `seed` is the run's, and the number of sweeps that came before these.
        """
        return draws

    def frames(self, draws: Draws) -> Frames | None:
        """The maps that identify all the draws so far, if any are needed."""
        return None

    def notes(self, draws: Draws) -> list[str]:
        """What the summary should say of the identified draws."""
        return []

    def results(self, chains: Chains) -> dict[str, Any]:
        """Any fields of the `Posterior` that the chains compute beside the draws."""
        return {}
