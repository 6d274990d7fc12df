"""The result of `ideal`."""

from bayesideal_rs.results.fit import Fit


class IdealFit(Fit):
    """Ideal points fitted to roll-call votes."""

    kind = "ideal"
