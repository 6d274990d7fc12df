"""The result of a probit regression, and what is computed from it."""
