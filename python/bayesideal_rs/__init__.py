"""Exact, fast Bayesian probit regression and hierarchical ideal points."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from bayesideal_rs import datasets as datasets
    from bayesideal_rs.fits.base import Fit as Fit
    from bayesideal_rs.fits.blocs import BlocFit as BlocFit
    from bayesideal_rs.fits.compare import compare as compare
    from bayesideal_rs.fits.compare import compare_dimensions as compare_dimensions
    from bayesideal_rs.fits.compare import compare_loo as compare_loo
    from bayesideal_rs.fits.ideal import IdealFit as IdealFit
    from bayesideal_rs.fits.loading import load as load
    from bayesideal_rs.fits.paper import to_latex as to_latex
    from bayesideal_rs.fits.paper import to_markdown as to_markdown
    from bayesideal_rs.fits.probit import ProbitFit as ProbitFit
    from bayesideal_rs.models.bloc_regression import bloc_regression as bloc_regression
    from bayesideal_rs.models.ideal import ideal as ideal
    from bayesideal_rs.models.many import fit_many as fit_many
    from bayesideal_rs.models.probit import bayes_probit as bayes_probit
    from bayesideal_rs.models.probit import probit as probit
    from bayesideal_rs.priors import Blocs as Blocs
    from bayesideal_rs.priors import Normal as Normal
    from bayesideal_rs.priors import RandomWalk as RandomWalk
    from bayesideal_rs.priors import SpikeSlab as SpikeSlab
    from bayesideal_rs.priors import Weak as Weak
    from bayesideal_rs.rollcalls.combine import combine as combine
    from bayesideal_rs.rollcalls.read import read_votes as read_votes
    from bayesideal_rs.rollcalls.rollcall import RollCall as RollCall
    from bayesideal_rs.rollcalls.split import split_votes as split_votes
    from bayesideal_rs.sampling.convergence import ConvergenceWarning as ConvergenceWarning
    from bayesideal_rs.sampling.probit.conflict import PriorWarning as PriorWarning
    from bayesideal_rs.simulation import Simulation as Simulation
    from bayesideal_rs.simulation import simulate as simulate

# Each public name and its module. They load on first use, so importing the package is instant.
_HOMES = {
    "ideal": "models.ideal",
    "bloc_regression": "models.bloc_regression",
    "Blocs": "priors",
    "Normal": "priors",
    "RandomWalk": "priors",
    "simulate": "simulation",
    "Simulation": "simulation",
    "probit": "models.probit",
    "bayes_probit": "models.probit",
    "compare": "fits.compare",
    "SpikeSlab": "priors",
    "Weak": "priors",
    "compare_loo": "fits.compare",
    "to_latex": "fits.paper",
    "to_markdown": "fits.paper",
    "PriorWarning": "sampling.probit.conflict",
    "split_votes": "rollcalls.split",
    "ProbitFit": "fits.probit",
    "ConvergenceWarning": "sampling.convergence",
    "RollCall": "rollcalls.rollcall",
    "combine": "rollcalls.combine",
    "read_votes": "rollcalls.read",
    "Fit": "fits.base",
    "IdealFit": "fits.ideal",
    "BlocFit": "fits.blocs",
    "load": "fits.loading",
    "compare_dimensions": "fits.compare",
    "fit_many": "models.many",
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
