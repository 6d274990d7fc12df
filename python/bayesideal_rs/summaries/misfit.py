"""Signs that one dimension misplaces members, as when both ends vote against the middle."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bayesideal_rs.arrays import Floats, spaced, sums
from bayesideal_rs.sampling.posterior import Posterior, cached, roll_call
from bayesideal_rs.summaries import chamber
from bayesideal_rs.summaries.frames import is_dynamic, row_details, who
from bayesideal_rs.summaries.parties import groups
from bayesideal_rs.summaries.prediction import at_posterior_means

# A misfit's errors are this many times those expected, and significant at this rate.
_EXCESS, _FALSE_DISCOVERY = 2.5, 0.05
# A party has a range, from this quantile to its opposite, if it has this many members.
_EDGE, _PARTY = 0.1, 5
_SURE = 0.975
# An item sets both ends against the middle if a parabola in x explains this share of its variance
# beyond the model, with this χ².
_CURVED, _CHI_SQUARED = 0.2, 8.0


class Misfit(NamedTuple):
    """For each row of x, its `errors`, those `expected`, whether they are `excessive`, and whether
    it is `beyond` the rival party. For each item, whether it sets the `ends` against the middle."""

    errors: NDArray[np.intp]
    expected: Floats
    excessive: NDArray[np.bool_]
    beyond: NDArray[np.bool_]
    ends: NDArray[np.bool_]


@cached
def misfit(posterior: Posterior) -> Misfit:
    from scipy.special import pdtrc

    votes, rows = roll_call(posterior)
    row, count, x = rows.of_votes(votes), len(rows.member), chamber.axis(posterior, 1)
    chance = at_posterior_means(posterior)
    errors = np.bincount(row[chance < 0.5], minlength=count)
    expected = sums(row, np.minimum(chance, 1 - chance), count)
    # Errors are independent, so the Poisson tail overstates their chance.
    many = (errors >= _EXCESS * expected) & (errors > 1)
    excessive = _discoveries(np.where(many, pdtrc(np.maximum(errors - 1, 0), expected), 1))
    residual = np.where(votes.yea, 1 - chance, chance - 1)
    ends = _ends_against_the_middle(posterior, x.mean(axis=0)[row], residual)
    return Misfit(errors, expected, excessive, _beyond_rivals(posterior, x), ends)


def _discoveries(p_values: Floats) -> NDArray[np.bool_]:
    """Benjamini and Hochberg's procedure."""
    ordered = np.sort(p_values)
    passing = ordered <= _FALSE_DISCOVERY * np.arange(1, len(ordered) + 1) / len(ordered)
    return np.asarray(p_values <= ordered[passing].max(initial=-1))


def misfits(posterior: Posterior) -> pd.DataFrame:
    """The members who are badly placed, for voting with the far side against their own.

    `errors` counts their votes with a probability under a half, where the model `expected` fewer.
    `beyond_rivals` marks those of the two largest parties who lie past the far end of the other.
    """
    found, (votes, rows) = misfit(posterior), roll_call(posterior)
    table = who(posterior).assign(
        votes=rows.votes_cast(votes),
        errors=found.errors,
        expected=found.expected,
        beyond_rivals=found.beyond,
    )
    worst = np.lexsort((found.expected - found.errors, ~found.beyond))
    return table.iloc[worst[(found.excessive | found.beyond)[worst]]].reset_index(drop=True)


def _beyond_rivals(posterior: Posterior, x: Floats) -> NDArray[np.bool_]:
    """A horseshoe can fit every vote, by putting one party's extreme wing outside its opponents."""
    beyond, party = np.zeros(x.shape[1], dtype=bool), row_details(posterior).get("party")
    if party is None or party.nunique() < 2 or is_dynamic(posterior):
        return beyond
    first, second, *_ = groups(posterior, "party", np.arange(len(beyond))).values()
    if len(second) < _PARTY or posterior.settings["dims"] > 1:
        return beyond
    x = x[spaced(len(x), 400)]
    mean = x.mean(axis=0)
    for own, rivals in (first, second), (second, first):
        towards = np.sign(np.median(mean[rivals]) - np.median(mean[own]))
        near, far = np.quantile(towards * x[:, rivals], [_EDGE, 1 - _EDGE], axis=1)
        # Parties that overlap have no sides to cross.
        if towards * np.median(mean[own]) < near.mean():
            beyond[own] = (towards * x[:, own] > far[:, None]).mean(axis=0) >= _SURE
    return beyond


def _ends_against_the_middle(
    posterior: Posterior, x: Floats, residual: Floats
) -> NDArray[np.bool_]:
    """Regresses each item's residuals on the part of x² that x does not explain."""
    votes = roll_call(posterior)[0]
    item, (yeas, nays) = votes.item_index, votes.tallies()
    voters = np.maximum(yeas + nays, 1)

    def mean(values: Floats) -> Floats:
        return np.asarray(sums(item, values, len(voters)) / voters)

    x = x - mean(x)[item]
    spread = mean(x * x) + 1e-12
    curve = x * x - spread[item] - (mean(x * x * x) / spread)[item] * x
    explained = mean(residual * curve) ** 2 / (mean(curve * curve) + 1e-12)
    share = explained * voters**2 / np.maximum(yeas * nays, 1)
    return np.asarray((share >= _CURVED) & (share * voters >= _CHI_SQUARED))
