"""The result of `bloc_regression`."""

from bayesideal_rs.fits.base import Fit


class BlocFit(Fit):
    """A mixture of sparse regressions fitted to an observed response."""

    kind = "blocs"
