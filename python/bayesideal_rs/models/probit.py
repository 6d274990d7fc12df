"""The public functions `probit` and `bayes_probit`."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from bayesideal_rs.arrays import Floats
from bayesideal_rs.checks import one_of, whole_number
from bayesideal_rs.design.design import read_design
from bayesideal_rs.fits.probit import ProbitFit
from bayesideal_rs.machine import require_memory
from bayesideal_rs.sampling.probit.model import ProbitModel
from bayesideal_rs.sampling.probit.read_prior import read_prior
from bayesideal_rs.sampling.settings import MAX_DRAWS, USER, Caller, RunSettings

DRAWS = 2500
WARMUP = {"accelerated": 200, "gibbs": 500}


def probit(
    y: Any,
    X: Any = None,
    prior_mean: Any = 0.0,
    prior_precision: Any = 0.0,
    *,
    data: Any = None,
    event: object = None,
    method: str = "accelerated",
    draws: int | None = None,
    warmup: int | None = None,
    chains: int = 4,
    seed: int | None = None,
    threads: int | None = None,
    progress: bool | None = None,
    _caller: Caller = USER,
) -> ProbitFit:
    """Bayesian probit regression: P(y = 1) = Φ(x'β), with β ~ N(prior_mean, prior_precision⁻¹).

    Call it as `probit(y, X)`, which adds no intercept, or as `probit("low ~ age + C(race)", data)`.
    Rows with missing values are dropped and counted.

    Args:
        y: outcomes (0 and 1, booleans or two labels), or a formula.
        X: a matrix or a frame of numbers; with a formula, the data frame.
        prior_mean: a number, a vector, or a mapping from every coefficient's name.
        prior_precision: 1/sd², in the same forms or as a matrix. Zero is a flat prior.
        data: another name for `X`, with a formula.
        event: the value of the response whose probability is modelled. By default it is 1, True or
            Yes, or else the later of two labels.
        method: "accelerated", or "gibbs" for the truncated-normal Gibbs sampler alone.
        draws: draws kept per chain, 2,500 by default.
        warmup: draws discarded per chain: 200 by default, or 500 for "gibbs".
        chains, seed, threads: a seed gives the same draws for any number of threads.
        progress: whether to show a bar; by default, only on a terminal or in a notebook.

    Raises:
        ValueError: for bad input, and if the prior is flat and no posterior exists.
    """
    method = one_of("method", method, tuple(WARMUP))
    draws, warmup = DRAWS if draws is None else draws, WARMUP[method] if warmup is None else warmup
    run = RunSettings.checked(draws, warmup, None, chains, seed, threads, progress, _caller)
    if data is not None and (X is not None or not isinstance(y, str)):
        raise ValueError("data= goes with a formula, and takes the place of X.")
    model = _model(y, X if data is None else data, event, prior_mean, prior_precision, method)
    return ProbitFit._sampled(model, run)


@dataclass(frozen=True)
class BayesProbit:
    """What LearnBayes returns: `beta`, draws × coefficients, and `log_marg`, None if the prior is
    not proper. `fit` has everything else."""

    beta: Floats
    log_marg: float | None
    fit: ProbitFit


def bayes_probit(
    y: Any, X: Any, m: int, prior: Mapping[str, Any] | None = None, *, seed: int | None = None
) -> BayesProbit:
    """`probit` with the arguments of R's `LearnBayes::bayes.probit`: one chain of `m` draws.

    `prior` holds the mean "beta" and the precision "P". Warm-up comes before the `m` draws, so none
    of them need be discarded.
    """
    prior = {} if prior is None else prior
    if not isinstance(prior, Mapping) or not prior.keys() <= {"beta", "P"}:
        raise ValueError('prior must be a mapping such as {"beta": 0, "P": 0.04}.')
    draws = whole_number("m", m, 1, MAX_DRAWS)
    run = RunSettings.checked(draws, WARMUP["accelerated"], chains=1, seed=seed)
    model = _model(y, X, None, prior.get("beta", 0), prior.get("P", 0), "accelerated")
    fit = ProbitFit._sampled(model, run)
    return BayesProbit(fit.draws["beta"][0], fit.log_marginal, fit)


def _model(y: Any, X: Any, event: object, mean: Any, precision: Any, method: str) -> ProbitModel:
    design = read_design(y, X, event)
    if design.encoder is None:
        # The caller may go on to change the array that was passed.
        require_memory(design.X.nbytes, "A copy of X", "use fewer rows or columns")
        design = replace(design, X=design.X.copy(order="K"))
    return ProbitModel(design, read_prior(mean, precision, design.names), {"method": method})
