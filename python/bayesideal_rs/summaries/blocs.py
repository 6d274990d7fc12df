"""Tables about blocs and their coefficients, none of which depends on the sampler's labels."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bayesideal_rs.arrays import Floats, blocks, spaced
from bayesideal_rs.machine import require_memory
from bayesideal_rs.sampling.posterior import Posterior
from bayesideal_rs.summaries import partition
from bayesideal_rs.summaries.frames import beside, intervals, pooled, row_labels

# `terms` costs members × covariates for each draw, and uses fewer draws beyond this in all.
_TERM_WORK = 40_000_000


class BlocDraws:
    """The second level's draws, pooled over chains.

    Attributes:
        labels: (draw, member).
        gamma: (draw, label, 1 + covariate), on the standardised covariates.
        x: (draw, member), the ideal points or the observed response.
    """

    def __init__(self, posterior: Posterior) -> None:
        if posterior.covariates is None:
            raise ValueError(
                f"This fit has no blocs or covariates: its prior is {posterior.settings['prior']}. "
                "They come with prior=Blocs(), the default in one dimension."
            )
        self.posterior, self.covariates = posterior, posterior.covariates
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
        found = partition.best_partition(self.labels, self.n_labels)
        centres = np.bincount(found, self.position) / np.bincount(found)
        return np.argsort(np.argsort(centres, kind="stable"))[found]

    @cached_property
    def shared(self) -> NDArray[np.intp]:
        return partition.shared_counts(self.labels, self.n_labels, self.best)

    @cached_property
    def placement(self) -> pd.DataFrame:
        sure = partition.certainty(self.labels, self.best, self.shared)
        return pd.DataFrame({"bloc": self.best + 1, "certainty": sure})

    def coclustering(self) -> Floats:
        members = self.labels.shape[1]
        advice = "fit.blocs gives the partition and each member's certainty without it."
        require_memory(12 * members**2, f"The co-clustering of {members:,} members", advice)
        return partition.coclustering(self.labels, self.n_labels)

    def inclusion(self) -> pd.DataFrame:
        return self._member_means(self.gamma[:, :, 1:] != 0, self.covariates.names)

    def coefficients(self) -> pd.DataFrame:
        return self._member_means(self._in_user_units(self.gamma), self._coefficient_names)

    def bloc_coefficients(self, level: float) -> pd.DataFrame:
        tables = []
        for bloc in range(self.shared.shape[2]):
            shared = self.shared[:, :, bloc]
            largest = shared == shared.max(axis=1, keepdims=True)
            # A tie goes by the intercept, because going by the label would depend on it.
            match = np.where(largest, self.gamma[:, :, 0], -np.inf).argmax(axis=1)
            gamma = self.gamma[np.arange(len(match)), match]
            varies = np.ptp(self.covariates.standardised[self.best == bloc], axis=0) > 0
            draws = self._in_user_units(gamma)
            names = pd.DataFrame({"bloc": bloc + 1, "covariate": self._coefficient_names})
            table = beside(names.assign(median=np.median(draws, axis=0)), intervals(draws, level))
            table["inclusion"] = np.append(1.0, (gamma[:, 1:] != 0).mean(axis=0))
            table["identified"] = np.append(varies.all(), varies)
            tables.append(table)
        return pd.concat(tables, ignore_index=True)

    def terms(self, level: float) -> pd.DataFrame:
        z, terms = self.covariates.standardised, self.covariates.terms
        draws = spaced(len(self.labels), max(400, _TERM_WORK // max(z.size, 1)))
        explained = np.empty((len(draws), len(terms)))
        included = np.zeros(len(terms))
        for block in blocks(len(draws), z.size):
            at = draws[block]
            cell = self.labels[at] + self.n_labels * np.arange(len(at))[:, None]
            sizes = np.bincount(cell.ravel(), minlength=len(at) * self.n_labels)
            x = self.x[at]
            for k, columns in enumerate(terms.values()):
                gamma = self.gamma[at][:, :, 1:][:, :, columns].reshape(-1, len(columns))
                effect = np.einsum("snk,nk->sn", gamma[cell], z[:, columns])
                # What a term adds to a whole bloc cannot be told from that bloc's intercept.
                means = np.bincount(cell.ravel(), effect.ravel(), len(sizes)) / sizes.clip(1)
                effect -= means[cell]
                # As in Bayesian R², this denominator keeps every draw's share from 0 to 1.
                own = effect.var(axis=1)
                explained[block, k] = own / (own + (x - effect).var(axis=1))
                included[k] += sizes @ gamma.any(axis=1)
        table = intervals(explained, level).assign(inclusion=included / (len(draws) * len(z)))
        return table.set_axis(pd.Index(list(terms), name="term"))

    @property
    def _coefficient_names(self) -> list[str]:
        return ["Intercept", *self.covariates.names]

    def _in_user_units(self, gamma: NDArray[Any]) -> Floats:
        slopes = gamma[..., 1:] / self.covariates.scale
        intercept = gamma[..., 0] - slopes @ self.covariates.centre
        return np.concatenate([intercept[..., None], slopes], axis=-1)

    def _member_means(self, values: NDArray[Any], names: list[str]) -> pd.DataFrame:
        """The mean over draws of the values, (draw, label, column), of each member's bloc."""
        total = np.zeros((self.labels.shape[1], len(names)))
        for block in blocks(*self.labels.shape):
            seats = partition.membership(self.labels[block], self.n_labels)
            total += seats @ pooled(values[block])
        return pd.DataFrame(total / len(values), row_labels(self.posterior), names)
