"""Opening a saved fit."""

from typing import Any

from bayesideal_rs.checks import FilePath
from bayesideal_rs.fits.blocs import BlocFit
from bayesideal_rs.fits.ideal import IdealFit
from bayesideal_rs.fits.probit import ProbitFit
from bayesideal_rs.storage import archive

_FITS = {fit.kind: fit for fit in (IdealFit, BlocFit, ProbitFit)}


def load(path: FilePath) -> Any:
    """The `IdealFit`, `BlocFit` or `ProbitFit` that `fit.save(path)` wrote."""
    posterior = archive.read(path)
    return _FITS[posterior.kind](posterior)
