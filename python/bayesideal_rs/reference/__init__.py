"""The samplers again in plain Python and float64: slow, and written to be read beside the maths."""

from bayesideal_rs.reference.probit import probit as probit
