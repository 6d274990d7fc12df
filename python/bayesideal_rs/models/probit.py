"""The public functions `probit` and `bayes_probit`."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from bayesideal_rs import _core
from bayesideal_rs.arrays import Floats
from bayesideal_rs.checks import whole_number
from bayesideal_rs.fits.probit import ProbitFit
from bayesideal_rs.sampling.probit.existence import require_posterior
from bayesideal_rs.sampling.probit.model import Problem
from bayesideal_rs.sampling.probit.waiting import interruptibly
from bayesideal_rs.sampling.probit.wide import Reduction
from bayesideal_rs.sampling.settings import MAX_DRAWS, RunSettings, progress_bar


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
    run = RunSettings.checked(draws, warmup, chains, seed, threads, progress)
    problem = Problem.checked(y, X, data, event, prior_mean, prior_precision, method, run)
    return problem.finish(*_sample(problem))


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
    run = RunSettings.checked(whole_number("m", m, 1, MAX_DRAWS), None, 1, seed, None, None)
    mean, precision = prior.get("beta", 0), prior.get("P", 0)
    problem = Problem.checked(y, X, None, None, mean, precision, "accelerated", run)
    fit = problem.finish(*_sample(problem))
    return BayesProbit(fit.draws["beta"][0], fit.log_marginal, fit)


def _sample(problem: Problem) -> tuple[Floats, tuple[float, float, float] | None]:
    design, run = problem.design, problem.run
    X, prior = design.X, problem.prior
    exists, reduction = False, None
    if X.shape[1] > len(X):
        require_posterior(design, prior)
        exists = True
        if (prior.roots > 0).sum() > len(X):
            reduction = interruptibly(Reduction, X, prior)
            X, prior = reduction.X, reduction.prior
    start = partial(
        _core.Sampler.probit,
        design.response.y,
        X,
        prior_mean=prior.mean.tolist(),
        prior_root=prior.root(),
        prior_log_determinant=prior.log_root_determinant(),
        accelerate=problem.method == "accelerated",
        seed=run.seed,
        chains=run.chains,
        threads=run.threads,
    )
    # The mode nearly always proves that the posterior exists. If not, a linear program decides.
    chains = start(exists=exists)
    if not isinstance(chains, _core.Sampler):
        require_posterior(design, prior, suspect=chains)
        chains = start(exists=True)
    assert isinstance(chains, _core.Sampler)
    with progress_bar(run.progress, run.chains * problem.draws, "probit") as report:
        chains.warm_up(problem.warmup, None)
        beta, marginal = chains.sample(problem.draws, 1, report)["beta"], chains.marginal()
    return beta if reduction is None else reduction.expand(beta, run.seed), marginal
