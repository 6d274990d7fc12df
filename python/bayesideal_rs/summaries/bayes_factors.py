"""Bayes factors and posterior probabilities of probit models."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from bayesideal_rs.design.design import Design
from bayesideal_rs.design.reals import real_array
from bayesideal_rs.sampling.posterior import Posterior, regression
from bayesideal_rs.summaries.goodness import same_votes


def bayes_factors(named: Mapping[Any, Posterior], prior: Any) -> pd.DataFrame:
    """The table of `compare`."""
    marginals = []
    for name, posterior in named.items():
        if "select" in posterior.settings:
            raise ValueError(
                f"Model {name!r} averages over models, and has no marginal likelihood; see its "
                "models(), or use compare_loo."
            )
        if posterior.marginal is None:
            raise ValueError(
                f"Model {name!r} has no marginal likelihood, since its prior is flat in some "
                'direction. Fit it with prior="weak", or use compare_loo.'
            )
        marginals.append(posterior.marginal)
    require_same_observations(named)
    logs = np.array([marginal.bridge for marginal in marginals])
    weights = np.ones(len(logs)) if prior is None else _weights(prior, list(named))
    scores = logs + np.log(weights)
    odds = np.exp(scores - scores.max())
    columns = {
        "log_marginal": logs,
        "se": [marginal.standard_error for marginal in marginals],
        "log_bayes_factor": logs - logs.max(),
        "bayes_factor": np.exp(logs - logs.max()),
        "probability": odds / odds.sum(),
        "converged": [posterior.convergence.converged for posterior in named.values()],
    }
    index = pd.Index(list(named), name="model", tupleize_cols=False)
    return pd.DataFrame(columns, index).iloc[np.argsort(-scores, kind="stable")]


def _weights(prior: Any, names: list[Any]) -> Any:
    if isinstance(prior, Mapping | pd.Series):
        prior = [prior.get(name) for name in names]
    weights = real_array(prior, "prior")
    if weights.shape != (len(names),) or not ((weights > 0) & np.isfinite(weights)).all():
        raise ValueError(f"prior must give a positive weight to each of the {len(names)} models.")
    return weights


def require_same_observations(named: Mapping[Any, Posterior]) -> None:
    (first, one), *others = named.items()
    for name, other in others:
        if one.kind != other.kind:
            raise ValueError(f"Models {first!r} and {name!r} are of different kinds of data.")
        if one.votes is not None and other.votes is not None:
            if not same_votes(one.votes, other.votes):
                raise ValueError(f"Models {first!r} and {name!r} were fitted to different votes.")
        elif cause := _difference(regression(one)[0], regression(other)[0]):
            raise ValueError(
                f"Models {first!r} and {name!r} were fitted to different observations ({cause}). "
                "Drop the rows with missing values in any model's variables before fitting."
            )


def _difference(one: Design, other: Design) -> str | None:
    """Why two designs are not of the same observations, if they are not."""
    count = len(one.rows)
    if count != len(other.rows):
        return f"{count:,} rows and {len(other.rows):,}"
    if not np.array_equal(one.response.sizes, other.response.sizes):
        return "their weights or trials differ"
    pairs = zip(one.response.cells, other.response.cells, strict=True)
    if not all(np.array_equal(np.asarray(a), np.asarray(b)) for a, b in pairs):
        return "their responses differ"
    # The labels 0, 1, 2, … of an array from which nothing was dropped identify nothing.
    labelled = all(d.n_dropped or not d.rows.equals(pd.RangeIndex(count)) for d in (one, other))
    if labelled and not one.rows.equals(other.rows):
        return (
            None if list(map(str, one.rows)) == list(map(str, other.rows)) else "their rows differ"
        )
    return None
