"""Probit regression: checks of the prior and that a posterior exists, and the call to the core."""
