"""Tables about blocs and their coefficients, none of which depends on the sampler's labels."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bayesideal_rs.arrays import Floats, blocks
from bayesideal_rs.inputs import Members
from bayesideal_rs.machine import require_memory
from bayesideal_rs.sampling.blocs import member_sigmas
from bayesideal_rs.sampling.posterior import Posterior, cached
from bayesideal_rs.summaries import partition
from bayesideal_rs.summaries.frames import (
    beside,
    draw_index,
    intervals,
    pooled,
    row_details,
    row_labels,
    who,
)
from bayesideal_rs.votes.lookup import MemberFinder

_MAX_COEFFICIENTS = 40


class BlocDraws:
    """The second level's draws, pooled over chains.

    Attributes:
        members: a label for each member.
        labels: (draw, member).
        gamma: (draw, label, 1 + covariate), on the standardised covariates.
        x: (draw, member), the ideal points or the observed response.
    """

    def __init__(self, posterior: Posterior) -> None:
        if posterior.covariates is None:
            raise ValueError(
                f"This fit has no blocs or covariates: its prior is {posterior.settings['prior']}. "
                "Fit again with prior=Blocs(), or with covariates=, in one dimension."
            )
        self.members, self.covariates = row_labels(posterior), posterior.covariates
        self.labels = pooled(posterior.latent["bloc"])
        self.gamma = pooled(posterior.latent["gamma"])
        self.n_labels = self.gamma.shape[1]
        if posterior.response is None:
            self.x = pooled(posterior.draws["x"])
        else:
            self.x = np.broadcast_to(posterior.response.to_numpy(float), self.labels.shape)

    @cached_property
    def position(self) -> Floats:
        """Each member's mean x."""
        return np.asarray(self.x.mean(axis=0))

    @cached_property
    def best(self) -> NDArray[np.intp]:
        """The best partition, its blocs numbered from 0, left to right."""
        found = partition.reported_partition(self.labels, self.n_labels)
        centres = np.bincount(found, self.position) / np.bincount(found)
        return np.argsort(np.argsort(centres, kind="stable"))[found]

    @cached_property
    def shared(self) -> NDArray[np.intp]:
        return partition.shared_counts(self.labels, self.n_labels, self.best)

    @cached_property
    def placement(self) -> pd.DataFrame:
        sure = partition.certainty(self.labels, self.best, self.shared)
        return pd.DataFrame({"bloc": self.best + 1, "certainty": sure})

    def of_bloc(self, bloc: int) -> Floats:
        """(draw, coefficient) in the sampled bloc that holds most of one in the best partition."""
        shared = self.shared[:, :, bloc]
        largest = shared == shared.max(axis=1, keepdims=True)
        # A tie goes by the intercept, because going by the label would depend on it.
        return self.of_labels(np.where(largest, self.gamma[:, :, 0], -np.inf).argmax(axis=1))

    def of_labels(self, labels: NDArray[Any]) -> Floats:
        """(draw, coefficient) in the covariates' units, given a label for each draw."""
        return self.in_user_units(self.gamma[np.arange(len(labels)), labels])

    @property
    def coefficient_names(self) -> list[str]:
        return ["Intercept", *self.covariates.names]

    def in_user_units(self, gamma: NDArray[Any]) -> Floats:
        slopes = gamma[..., 1:] / self.covariates.scale
        intercept = gamma[..., 0] - slopes @ self.covariates.centre
        return np.concatenate([intercept[..., None], slopes], axis=-1)

    def member_means(self, values: NDArray[Any], names: list[str]) -> pd.DataFrame:
        """The mean over draws of the values, (draw, label, column), of each member's bloc."""
        total = np.zeros((self.labels.shape[1], len(names)))
        for block in blocks(*self.labels.shape):
            seats = partition.membership(self.labels[block], self.n_labels)
            total += seats @ pooled(values[block])
        return pd.DataFrame(total / len(values), self.members, names)


bloc_draws = cached(BlocDraws)


def best_blocs(posterior: Posterior) -> pd.DataFrame:
    """Who is in which bloc: the one partition that best stands for all those sampled.

    It has the least expected variation of information from them, with two amendments. A group whose
    members pair with each other 2.5 times as often as with the rest of their bloc is set apart. One
    or two members stand alone only if they pair with every bloc under a tenth of the time. It is
    found by a local search, judged on 50 to 1,000 evenly spaced draws.

    Returns:
        Each member's `bloc`, numbered from the left, and `certainty`: the mean probability of being
        with each bloc-mate, or for a bloc of one, of being alone.

    Examples:
        >>> fit.blocs.nsmallest(5, "certainty")  # whose place is least sure
    """
    return beside(who(posterior), bloc_draws(posterior).placement)


def own_sigma(posterior: Posterior) -> Floats:
    """For each member, the mean over draws of the sd about the bloc's regression."""
    levels = bloc_draws(posterior).covariates.levels
    return np.asarray(member_sigmas(posterior.draws | posterior.latent, levels).mean(axis=(0, 1)))


def level_widths(posterior: Posterior, level: float) -> pd.DataFrame:
    """By level of a factor, what it alone multiplies its members' sd by."""
    widths = np.hypot(1, pooled(posterior.latent["extra_spread"]))
    table = intervals(widths, level).assign(median=np.median(widths, axis=0))
    return table.set_axis(bloc_draws(posterior).covariates.level_names)


def coclustering(posterior: Posterior) -> Floats:
    """The probability that two members share a bloc.

    Returns:
        A members × members array. No other summary holds N² numbers.

    Examples:
        >>> fit.coclustering.shape
        (101, 101)
    """
    draws = bloc_draws(posterior)
    members = len(draws.members)
    advice = "fit.blocs gives the partition and each member's certainty without it."
    require_memory(12 * members**2, f"The co-clustering of {members:,} members", advice)
    return partition.coclustering(draws.labels, draws.n_labels)


def inclusion(posterior: Posterior) -> pd.DataFrame:
    """The probability that a covariate has a non-zero coefficient in each member's bloc.

    Returns:
        Members × covariates, in the order of `fit.members`. The index is the name, with the state
        or id for namesakes.

    Examples:
        >>> fit.inclusion.mean()
    """
    draws = bloc_draws(posterior)
    return draws.member_means(draws.gamma[:, :, 1:] != 0, draws.covariates.names)


def coefficients(posterior: Posterior) -> pd.DataFrame:
    """The intercept and coefficients of each member's bloc, in the covariates' own units.

    Returns:
        Members × (`Intercept`, covariates), indexed like `inclusion`: posterior means, with the
        zeros counted.

    Examples:
        >>> fit.coefficients.head()
    """
    draws = bloc_draws(posterior)
    return draws.member_means(draws.in_user_units(draws.gamma), draws.coefficient_names)


def coefficient_draws(posterior: Posterior, members: Members | None = None) -> pd.DataFrame:
    """The draws behind `bloc_coefficients`, or behind some members' `coefficients`.

    Args:
        members: those whose own blocs' coefficients are wanted.

    Returns:
        A row for each (chain, draw), and a column for each (bloc, covariate) or (member,
        covariate).

    Examples:
        >>> fit.coefficient_draws(["Chafee", "Snowe"]).median()
    """
    draws = bloc_draws(posterior)
    if members is None:
        owners = pd.Index(np.unique(draws.best) + 1, name="bloc")
        values = (draws.of_bloc(bloc) for bloc in range(len(owners)))
    else:
        rows = MemberFinder(row_details(posterior)).find(members)
        owners = draws.members[rows]
        values = (draws.of_labels(draws.labels[:, row]) for row in rows)
    names = pd.Index(draws.coefficient_names, name="covariate")
    size = 16 * len(draws.labels) * len(owners) * len(names)
    require_memory(size, "These draws", "name fewer members")
    columns = pd.MultiIndex.from_product([owners, names])
    return pd.DataFrame(np.hstack(list(values)), draw_index(posterior), columns)


def bloc_coefficients(posterior: Posterior, level: float = 0.95) -> pd.DataFrame:
    """Each bloc's coefficients, in the covariates' own units.

    In each draw, the sampled bloc that holds most of a bloc's members stands for it. A coefficient
    that the data do not reach in some draws, such as a state's in a bloc with nobody from it,
    follows the heavy-tailed prior there. Its mean and sd are then noisy: quote the median and the
    interval.

    Returns:
        For each `bloc` and `covariate`: `median`, `mean`, `sd`, `lower`, `upper`, and `inclusion`,
        the probability that it is not zero. `identified` is false where the covariate is constant
        in the bloc, so that it cannot be told from the intercept.

    Examples:
        >>> fit.bloc_coefficients().query("identified")
    """
    draws, tables = bloc_draws(posterior), []
    for bloc in range(draws.best.max() + 1):
        values = draws.of_bloc(bloc)
        varies = np.ptp(draws.covariates.standardised[draws.best == bloc], axis=0) > 0
        names = pd.DataFrame({"bloc": bloc + 1, "covariate": draws.coefficient_names})
        table = beside(names.assign(median=np.median(values, axis=0)), intervals(values, level))
        table["inclusion"] = np.append(1.0, (values[:, 1:] != 0).mean(axis=0))
        table["identified"] = np.append(varies.all(), varies)
        tables.append(table)
    return pd.concat(tables, ignore_index=True)


def likeliest_coefficients(posterior: Posterior, level: float) -> tuple[pd.DataFrame, int]:
    """At most 40 rows of `bloc_coefficients`, without intercepts; and how many there are in all."""
    table = bloc_coefficients(posterior, level).query("covariate != 'Intercept'")
    likeliest = table.sort_values(["identified", "inclusion"]).tail(_MAX_COEFFICIENTS)
    return likeliest.sort_index(), len(table)
