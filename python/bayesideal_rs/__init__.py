"""Exact, fast Bayesian probit regression and hierarchical ideal points."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from bayesideal_rs import datasets as datasets
    from bayesideal_rs.many import fit_many as fit_many
    from bayesideal_rs.models.bloc_regression import bloc_regression as bloc_regression
    from bayesideal_rs.models.ideal import ideal as ideal
    from bayesideal_rs.models.probit.sampler import bayes_probit as bayes_probit
    from bayesideal_rs.models.probit.sampler import probit as probit
    from bayesideal_rs.priors import Blocs as Blocs
    from bayesideal_rs.priors import Normal as Normal
    from bayesideal_rs.priors import RandomWalk as RandomWalk
    from bayesideal_rs.readers.read import read_votes as read_votes
    from bayesideal_rs.results.bloc_fit import BlocFit as BlocFit
    from bayesideal_rs.results.diagnostics import ConvergenceWarning as ConvergenceWarning
    from bayesideal_rs.results.goodness import compare_dimensions as compare_dimensions
    from bayesideal_rs.results.ideal_fit import IdealFit as IdealFit
    from bayesideal_rs.results.probit.compare import compare as compare
    from bayesideal_rs.results.probit.fit import ProbitFit as ProbitFit
    from bayesideal_rs.results.saving.loading import load as load
    from bayesideal_rs.simulation import Simulation as Simulation
    from bayesideal_rs.simulation import simulate as simulate
    from bayesideal_rs.votes.rollcall import RollCall as RollCall

# Each public name and its module. They load on first use, so importing the package is instant.
_HOMES = {
    "ideal": "models.ideal",
    "bloc_regression": "models.bloc_regression",
    "Blocs": "priors",
    "Normal": "priors",
    "RandomWalk": "priors",
    "simulate": "simulation",
    "Simulation": "simulation",
    "probit": "models.probit.sampler",
    "bayes_probit": "models.probit.sampler",
    "compare": "results.probit.compare",
    "ProbitFit": "results.probit.fit",
    "ConvergenceWarning": "results.diagnostics",
    "RollCall": "votes.rollcall",
    "read_votes": "readers.read",
    "IdealFit": "results.ideal_fit",
    "BlocFit": "results.bloc_fit",
    "load": "results.saving.loading",
    "compare_dimensions": "results.goodness",
    "fit_many": "many",
}
_SUBMODULES = ("datasets", "plots", "reference")

__all__ = [*_HOMES, *_SUBMODULES]


def __getattr__(name: str) -> Any:
    if name in _SUBMODULES:
        return import_module(f"{__name__}.{name}")
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(__all__)
