"""Probit regression: checks of the data and the prior, and the call to the core."""
