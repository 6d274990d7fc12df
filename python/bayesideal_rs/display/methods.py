"""Every prior and setting of a fit, in words that a methods section can use."""

import math
from collections.abc import Iterator

import pandas as pd

from bayesideal_rs.display import normal_priors, probit
from bayesideal_rs.display.document import Section
from bayesideal_rs.priors import Blocs
from bayesideal_rs.sampling.identify import MIN_VOTES, well_measured
from bayesideal_rs.sampling.posterior import Posterior, roll_call
from bayesideal_rs.summaries.frames import who
from bayesideal_rs.text import count_of, listing

TITLE = "Priors and settings"

_MULTIPLIER = (
    ", times a multiplier for its term that the blocs share. The multiplier's log is normal with "
    "mean −½ log(the term's number of columns) and sd 0.75."
)
_TIE = (
    "Scale: the blocs describe only the shape of x. The mixture is weighted by a normal density, "
    "of mean 0 and variance 1/(50 + 2N), in the log of its members' sd, so that its scales are "
    "relative to that sd. It is then shifted and scaled to a mean that is N(0, 1/N), and an sd s "
    "that is uniform up to 1 and beyond that falls off as exp(-N (s^2 - 1 - log s^2)/2)."
)


def methods(posterior: Posterior, rows: int) -> Section:
    """A prior that differs between coefficients or members is listed in a table."""
    if posterior.kind == "probit":
        lines, table = probit.priors(posterior)
    elif posterior.kind == "ideal":
        lines, table = _ideal(posterior)
    else:
        lines = ["The priors apply to the response standardised to mean 0 and sd 1."]
        lines, table = [*lines, *_blocs(posterior, "the response")], None
    return Section(TITLE, [*lines, *_run(posterior)], table, rows, any_scale=True)


def _run(posterior: Posterior) -> list[str]:
    run = posterior.settings
    if posterior.kind == "probit":
        sampler = probit.sampler(posterior)
    else:
        sampler = "the Zig-Zag process, with exact Gibbs and Metropolis moves"
    kept = "all kept" if run["thin"] == 1 else f"one in {run['thin']:,} kept"
    engine = " (its reference sampler, in Python)" * (run["engine"] == "reference")
    return [
        f"Sampler: {sampler}. Each of {count_of(run['chains'], 'chain')} ran {run['warmup']:,} "
        f"sweeps of warm-up and then {run['sweeps']:,}, {kept}; seed {run['seed']}.",
        f"Convergence rule: {run['rule']}.",
        f"Software: bayesideal_rs {run['version']}{engine}.",
    ]


def _ideal(posterior: Posterior) -> tuple[list[str], pd.DataFrame | None]:
    settings, table = posterior.settings, None
    link = "Φ" if settings["link"] == "probit" else "logistic"
    lines = [
        f"Roll calls: P(yea) = {link}(α + β·x), with independent normal priors of mean 0, and sd "
        f"{settings['alpha_sd']:g} for α and {settings['beta_sd']:g} for β.",
        _selection(posterior),
    ]
    if (votes := roll_call(posterior)[0]).is_ordered:
        lines[0] = (
            f"Answers, lowest first: {listing(votes.scale, len(votes.scale))}. Each item has the K "
            f"that someone gave, and P(answer ≥ k) = {link}(α_k + β·x). The mean of the α_k, and "
            f"β, have independent normal priors of mean 0, and sd {settings['alpha_sd']:g} and "
            f"{settings['beta_sd']:g}. The gaps between the α_k are exponential with mean "
            f"{settings['alpha_sd']:g}/(K − 1)."
        )
    if settings["prior"] == "Blocs":
        lines += _blocs(posterior, "x")
    elif settings["prior"] == "RandomWalk":
        own, table = normal_priors.random_walk(posterior)
        lines += own
    else:
        lines.append(normal_priors.normal(posterior))
    lines += normal_priors.exceptions(posterior)
    return [*lines, _identification(posterior)], table


def _selection(posterior: Posterior) -> str:
    votes, _ = roll_call(posterior)
    rule = "two different answers" if votes.is_ordered else "both a yea and a nay"
    rule = f"a minority of at least {100 * votes.lopsided:g}%" if votes.lopsided else rule
    effect = "ignores" if posterior.settings["literal"] else "is conditional on"
    return f"Selection: only roll calls with {rule} are fitted, and the likelihood {effect} that."


def _blocs(posterior: Posterior, response: str) -> Iterator[str]:
    prior, covariates = Blocs(**posterior.settings["prior_settings"]), posterior.covariates
    assert covariates is not None
    shares = f"Dirichlet({prior.concentration:g})" if prior.concentration < math.inf else "equal"
    slab = f"Student t with {prior.slab_df:g} degrees of freedom and scale {prior.slab_scale:g}"
    literal = posterior.settings["literal"]
    count = "is uniform" if literal else "G has chances in proportion to 1/G!"
    sd = "The sd within blocs is half-Cauchy" if literal else "Each bloc's own sd is half-normal"
    yield (
        f"Blocs: {response} is a mixture of normal regressions, whose number {count} on 1 to "
        f"{prior.max_blocs} and whose shares are {shares}. Intercepts are {slab}. {sd} with scale "
        f"{prior.sigma_scale:g}, and at least {prior.sigma_min:g}."
    )
    if covariates.names:
        terms = listing(covariates.terms, len(covariates.terms), quote=False)
        yield (
            f"Covariates: {terms}, in {count_of(len(covariates.names), 'column')} standardised to "
            f"mean 0 and sd 1. A coefficient is zero with a probability that is "
            f"Beta({prior.spike_a:g}, {prior.spike_b:g}) in each bloc, and otherwise {slab}"
            + ("." if literal else _MULTIPLIER)
        )
    if "extra_spread" in posterior.latent:
        levels = posterior.latent["extra_spread"].shape[2]
        yield (
            f"Levels: each of the {levels:,} levels of the factors adds η² times its bloc's "
            f"variance to a member's, where log η is normal with mean −½ log {levels} and sd 1."
        )
    if posterior.kind == "ideal" and not literal:
        yield _TIE


def _identification(posterior: Posterior) -> str:
    votes, rows = roll_call(posterior)
    settings, lead = posterior.settings, "Identification: the priors apply before each draw is"
    if anchors := settings.get("anchors"):
        names = who(posterior)["name"].iloc[anchors["rows"]]
        points = [", ".join(f"{value:g}" for value in point) for point in anchors["points"]]
        pins = "; ".join(f"{name} at {point}" for name, point in zip(names, points, strict=True))
        fitted = ", by least squares," * (len(names) > settings["dims"] + 1)
        return f"{lead} mapped{fitted} to put {pins}."
    if not settings.get("standardise", True):
        return "Identification: the priors alone set the origin and the scale of the draws."
    used = well_measured(rows.votes_cast(votes), settings["dims"])
    unit = "members" if rows.periods is None else "member-periods"
    whom = f"all {len(used):,} {unit}"
    if not used.all():
        whom = f"the {used.sum():,} {unit} with at least {MIN_VOTES} votes"
    turned = ", and rotated to common, uncorrelated axes" * (settings["dims"] > 1)
    return f"{lead} standardised to mean 0 and sd 1 (dividing by N) over {whom}{turned}."
