"""Probit regression: its prior, whether a posterior exists, and its chains."""
