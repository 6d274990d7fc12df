"""Chambers that share few members or roll calls."""

import numpy as np
import pytest
from models.quick import fit, short_runs

pytestmark = short_runs
SEATS = np.linspace(-1.7, 1.7, 30)


def chambers(members=(), items=(), count=2):
    """Each has 30 members in order and 80 items. The first two also share `members`, by position,
    and `items`, by α and β. Any third shares five well spread members with the second."""
    rng = np.random.default_rng(0)
    links = np.linspace(-1.5, 1.5, 5 * (count > 2))
    x = np.concatenate([np.tile(SEATS, count), members, links])
    theta = np.vstack([rng.normal(0, [1, 1.5], (80 * count, 2)), np.reshape(items, (-1, 2))])
    sits = np.zeros((len(x), count), dtype=bool)
    sits[: 30 * count] = np.eye(count).repeat(30, axis=0)
    sits[30 * count :, 1] = True
    sits[30 * count :, 0], sits[len(x) - len(links) :, 0] = True, False
    sits[len(x) - len(links) :, -1] = True
    shared = sits[:, :2].any(axis=1, keepdims=True).repeat(len(items), axis=1)
    yea = theta[:, 0] + np.outer(x, theta[:, 1]) + rng.normal(size=(len(x), len(theta))) > 0
    return np.where(np.hstack([sits.repeat(80, axis=1), shared]), yea, np.nan)


@pytest.mark.parametrize(
    ("shared", "named"),
    [
        ({"members": [0]}, r"1 member \(60\)"),
        ({"members": [0, 0, 0]}, "3 members"),
        ({"items": [(1.3, 0)] * 2}, r"2 roll calls \(160, 161\)"),
        ({"members": [0, 0], "count": 3}, r"2 members \(90, 91\)"),
    ],
)
def test_parts_that_could_be_mirrored_are_refused(shared, named):
    with pytest.raises(ValueError, match=f"share only {named}.*mirror"):
        fit(chambers(**shared))


@pytest.mark.parametrize("shared", [{"members": [-1, 1]}, {"items": [(0, 2), (0.5, -2)]}])
def test_bridges_that_span_the_scale_put_both_chambers_on_it(shared):
    x = fit(chambers(**shared), right=29, chains=4, warmup=100).draws["x"].mean(axis=1)
    for chain in x:
        assert np.corrcoef(chain[:60], np.tile(SEATS, 2))[0, 1] > 0.9


def test_two_members_cannot_bridge_a_plane():
    with pytest.raises(ValueError, match="in 2 dimensions"):
        fit(chambers(members=[-1, 1]), dims=2)
