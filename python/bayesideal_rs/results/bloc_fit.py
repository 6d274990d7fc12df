"""The result of `bloc_regression`."""

from bayesideal_rs.results.fit import Fit


class BlocFit(Fit):
    """A mixture of sparse regressions fitted to an observed response."""

    kind = "blocs"
