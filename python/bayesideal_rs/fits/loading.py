"""Opening a saved fit."""

from typing import Any

from bayesideal_rs.checks import FilePath
from bayesideal_rs.fits.blocs import BlocFit
from bayesideal_rs.fits.ideal import IdealFit
from bayesideal_rs.fits.probit import ProbitFit
from bayesideal_rs.storage import archive
from bayesideal_rs.storage.records import from_parts


def load(path: FilePath) -> Any:
    """The `IdealFit`, `BlocFit` or `ProbitFit` that `fit.save(path)` wrote."""
    kind, parts = archive.read(path)
    try:
        if kind == "probit":
            return ProbitFit.from_parts(parts)
        return {fit.kind: fit for fit in (IdealFit, BlocFit)}[kind](from_parts(parts))
    except (KeyError, TypeError) as error:
        raise ValueError(f"{path} is damaged: it is not a whole fit ({error}).") from error
