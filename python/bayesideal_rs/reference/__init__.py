"""The samplers again in plain Python and float64: slow, and written to be read beside the maths."""

from bayesideal_rs.reference.probit import probit as probit
from bayesideal_rs.reference.sampler import bloc_regression as bloc_regression
from bayesideal_rs.reference.sampler import ideal as ideal
