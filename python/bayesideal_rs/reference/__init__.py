"""The samplers again in plain Python and float64: slow, and written to be read beside the maths.

Each function is the package's own of that name, on one thread. Give `draws`, since they are slow.
"""

from functools import partial

from bayesideal_rs.models.bloc_regression import bloc_regression as _bloc_regression
from bayesideal_rs.models.ideal import ideal as _ideal
from bayesideal_rs.models.probit import probit as _probit
from bayesideal_rs.sampling.settings import Caller

ideal = partial(_ideal, _caller=Caller("reference"))
bloc_regression = partial(_bloc_regression, _caller=Caller("reference"))
probit = partial(_probit, _caller=Caller("reference"))
