"""Refuses votes whose parts are joined too weakly to face the same way.

The votes within a part cannot see a reflection of it. If those between two parts cannot either, the
posterior has two modes that no chain crosses, and every chain may well start in the same one.
"""

from typing import NamedTuple

import numpy as np

from bayesideal_rs import _core
from bayesideal_rs.arrays import Floats
from bayesideal_rs.rollcalls.rollcall import RollCall
from bayesideal_rs.sampling import paths
from bayesideal_rs.sampling.cuts import Cut, Part, thin_cuts
from bayesideal_rs.spec import ItemSpec, VotesSpec
from bayesideal_rs.text import count_of, listing
from bayesideal_rs.votes.answers import dichotomised

# Chains reflect a part with fewer votes than this by themselves.
_RIGID = 60
# The log likelihood ratio that settles a direction, and its least ratio to its own sd over draws.
_DECISIVE, _STEADY = 7.0, 2.5
# A first draw with this much needs no others.
_OVERWHELMING = 60.0
_PILOT_WARMUP, _PILOT_DRAWS, _PILOT_THIN = 60, 16, 3
# Weak priors on one part's shift and log scale against the other's.
_SHIFT_SD, _LOG_SCALE_SD = 3.0, 0.7


class _Pilot(NamedTuple):
    """Draws of one part alone, standardised, with zeros for all members and items outside it."""

    x: Floats
    alpha: Floats
    beta: Floats


def require_firm_bridges(votes: RollCall, dims: int) -> None:
    """No seed enters, so the same votes are always refused or always fitted."""
    votes = dichotomised(votes)
    for cut in thin_cuts(votes):
        if min(part.holds(votes).sum() for part in cut.parts) < _RIGID:
            continue
        # An affine map has dims · (dims + 1) numbers. A member fixes dims, and an item one more.
        fixed = dims * cut.bridges.members.sum() + (dims + 1) * cut.bridges.items.sum()
        if fixed < dims * (dims + 1) or not _direction_is_settled(votes, cut):
            raise ValueError(_refusal(votes, cut, dims))


def _direction_is_settled(votes: RollCall, cut: Cut) -> bool:
    """Whether the crossing votes clearly favour one way of facing, on the leading dimension."""
    first, second = (_pilot(votes, _near_the_cut(votes, part, cut)) for part in cut.parts)
    ratios = []
    for draw in range(_PILOT_DRAWS):
        pilots = [_Pilot(*(values[draw] for values in pilot)) for pilot in (first, second)]
        same, mirrored = (_best_fit(votes, cut, pilots, sign) for sign in (1, -1))
        ratios.append(same - mirrored)
        if abs(ratios[0]) > _OVERWHELMING:
            return True
    return bool(abs(np.mean(ratios)) >= max(_DECISIVE, _STEADY * np.std(ratios)))


def _near_the_cut(votes: RollCall, part: Part, cut: Cut) -> Part:
    """As much of a part as places the ends of the crossing votes. Distant periods do not."""
    member, item, own = votes.member_index, votes.item_index, part.holds(votes)
    ends = np.append(member[cut.cross], member[own & np.isin(item, item[cut.cross])])
    items = np.bincount(item[own & np.isin(member, ends)], minlength=len(part.items)) > 0
    return Part(part.members & (votes.votes_cast(items) > 0), items)


def _pilot(votes: RollCall, part: Part) -> _Pilot:
    (members, items), own = part, votes.subset(*part)
    cast = VotesSpec(own.member_index, own.item_index, own.answer, *own.shape)
    prior = paths.standard_paths(paths.static_rows(own))
    chain = _core.Sampler.ideal(cast, ItemSpec("probit", 1, 5.0, 5.0), prior, 0, 1, 1)
    chain.warm_up(_PILOT_WARMUP, None)
    draws = chain.sample(_PILOT_DRAWS, _PILOT_THIN, None)
    x, alpha, beta = (draws[name].reshape(_PILOT_DRAWS, -1) for name in _Pilot._fields)
    centre = x.mean(axis=1, keepdims=True)
    scale = x.std(axis=1, keepdims=True) * np.sign((x - centre) @ x[0])[:, None]
    pilot = _Pilot(*(np.zeros((_PILOT_DRAWS, votes.shape[axis])) for axis in (0, 1, 1)))
    pilot.x[:, members] = (x - centre) / scale
    pilot.alpha[:, items], pilot.beta[:, items] = alpha + beta * centre, beta * scale
    return pilot


def _best_fit(votes: RollCall, cut: Cut, pilots: list[_Pilot], sign: int) -> float:
    """The crossing votes' greatest log posterior over maps shift + sign · scale · x of the second
    part onto the first."""
    from scipy.optimize import minimize
    from scipy.special import log_ndtr

    member, item = votes.member_index[cut.cross], votes.item_index[cut.cross]
    x, alpha, beta = (np.add(*both) for both in zip(*pilots, strict=True))
    x, alpha, beta = x[member], alpha[item], beta[item]
    from_second, vote = cut.parts[1].members[member], np.where(votes.yea[cut.cross], 1, -1)

    def loss(point: Floats) -> float:
        shift, scale = point[0], sign * np.exp(point[1])
        position = np.where(from_second, shift + scale * x, (x - shift) / scale)
        prior = ((point / [_SHIFT_SD, _LOG_SCALE_SD]) ** 2).sum() / 2
        return float(prior - log_ndtr(vote * (alpha + beta * position)).sum())

    return -float(minimize(loss, np.zeros(2), bounds=[(-20, 20), (-4, 4)], tol=1e-5).fun)


def _refusal(votes: RollCall, cut: Cut, dims: int) -> str:
    def named(noun: str, labels: list[object]) -> str:
        return f"{count_of(len(labels), noun)} ({listing(labels, 3, quote=False)})"

    names, ids = votes.members["name"], votes.items["id"]
    first, second = (names[part.members & ~cut.bridges.members].tolist() for part in cut.parts)
    bridges = {"member": names[cut.bridges.members], "roll call": ids[cut.bridges.items]}
    shared = " and ".join(named(k, labels.tolist()) for k, labels in bridges.items() if len(labels))
    return (
        f"A group of {named('member', first)} and one of {named('member', second)} share only "
        f"{shared}. That cannot tell whether the groups face the same way or mirror each other"
        f"{f' in {dims} dimensions' * (dims > 1)}, so they have no common scale. Fit one group at "
        "a time, with votes.filter(members=mask); or add shared members from both ends of the "
        "scale, or shared roll calls that divide both groups."
    )
