"""What a fit says about itself, the verdict first."""

import numpy as np
import pandas as pd

from bayesideal_rs.checks import interval_level, whole_number
from bayesideal_rs.display import probit
from bayesideal_rs.display.caveats import misplaced, twins
from bayesideal_rs.display.document import Section
from bayesideal_rs.display.methods import methods
from bayesideal_rs.sampling.orientation import ends_of
from bayesideal_rs.sampling.posterior import Posterior
from bayesideal_rs.summaries.blocs import bloc_coefficients, bloc_draws, term_table
from bayesideal_rs.summaries.frames import beside, intervals, is_dynamic, pooled, who
from bayesideal_rs.summaries.order import period_medians
from bayesideal_rs.summaries.parameters import estimates
from bayesideal_rs.summaries.regression import coefficient_table
from bayesideal_rs.text import count_of, listing

_MAX_COEFFICIENTS = 40


def opening(posterior: Posterior) -> list[Section]:
    """The verdict and the model, which take no work."""
    model = probit.model(posterior) if posterior.kind == "probit" else _model(posterior)
    return [Section("Convergence", [posterior.convergence.message]), Section("Model", model)]


def sections(posterior: Posterior, level: float, rows: int) -> list[Section]:
    rows = whole_number("rows", rows, 2, 10**9)
    interval = f"{100 * interval_level(level):g}% intervals"
    found = [*opening(posterior), *misplaced(posterior), methods(posterior, rows)]
    if posterior.kind == "probit":
        table, lead = coefficient_table(posterior, level).reset_index(), f"Central {interval}."
        found.append(Section("Coefficients", [lead], table, rows, any_scale=True))
    if posterior.votes is not None:
        table, lead = _members(posterior, level), f"Posterior means and {interval}."
        order = "by period, " * is_dynamic(posterior) + ends_of(posterior).order
        found.append(Section(f"Members, {order}", [lead, *twins(posterior)], table, rows))
    if is_dynamic(posterior):
        table = period_medians(posterior, level=level).drop(columns=["id", "sd"])
        lead = f"The likeliest median member, and the median's position with {interval}."
        found.append(Section("Median of each period", [lead], table, rows))
    if (covariates := posterior.covariates) is not None:
        found.append(_blocs(posterior, level))
        if covariates.names:
            found += _covariates(posterior, level, interval, rows)
    return found


def _model(posterior: Posterior) -> list[str]:
    settings = posterior.settings
    prior = settings["prior"]
    chains, draws = next(iter(posterior.draws.values())).shape[:2]
    if (votes := posterior.votes) is None:
        data = f"Bloc regression of {len(who(posterior)):,} observations."
    else:
        data = (
            f"Ideal points of {len(votes.members):,} members from {len(votes.yea):,} votes on "
            f"{len(votes.items):,} roll calls; {count_of(settings['dims'], 'dimension')}, "
            f"{settings['link']} link, {prior} prior."
        )
    run = f"{count_of(chains, 'chain')} of {count_of(draws, 'draw')}, seed {settings['seed']}."
    version = (
        "This is the model as published (literal=True), without the default's corrections."
        if settings["literal"]
        else "This is the corrected model; literal=True gives it as published."
    )
    lines = [data, version, run, *posterior.notes]
    if votes is not None:
        lines += votes.notes
        for (kind, reason), gone in votes.dropped.groupby(["kind", "reason"], sort=False):
            names = f": {listing(gone['name'], 4, quote=False)}" if kind == "member" else ""
            lines.append(f"Dropped {count_of(len(gone), str(kind))} ({reason}){names}.")
    if posterior.covariates is not None and posterior.covariates.references:
        levels = [f"{term} = {level}" for term, level in posterior.covariates.references.items()]
        lines.append(f"Reference levels: {'; '.join(levels)}.")
    return lines


def _members(posterior: Posterior, level: float) -> pd.DataFrame:
    table = beside(who(posterior).drop(columns="id"), estimates(posterior, level))
    if posterior.covariates is not None:
        table = beside(table, bloc_draws(posterior).placement)
    position = table["mean" if "mean" in table else "mean_1"]
    assert posterior.rows is not None
    return table.iloc[np.lexsort((position, posterior.rows.period))]


def _blocs(posterior: Posterior, level: float) -> Section:
    draws = bloc_draws(posterior)
    members = beside(who(posterior), draws.placement).assign(position=draws.position)
    by_bloc = members.groupby("bloc")
    table = by_bloc.agg(
        members=("id", "size"), position=("position", "mean"), certainty=("certainty", "mean")
    )
    if "party" in members:
        table["parties"] = [_composition(parties) for _, parties in by_bloc["party"]]
    counts = pd.Series(pooled(posterior.draws["n_blocs"])).value_counts(normalize=True).sort_index()
    chances = [f"{n:g} ({share:.0%})" for n, share in counts.items() if share >= 0.01]
    sigma = intervals(pooled(posterior.draws["sigma"]), level).iloc[0]
    lines = [
        f"Probability of each number of blocs: {', '.join(chances)}.",
        f"Standard deviation within blocs: {sigma['mean']:.3f} "
        f"({sigma['lower']:.3f} to {sigma['upper']:.3f}).",
        "The best partition follows. Certainty is the probability of being with a bloc-mate.",
    ]
    if len(table) < counts.index[int(counts.argmax())]:
        lines.append(
            "It has fewer blocs than most draws, since these disagree on who is in the others. "
            "fit.coclustering and fit.inclusion show what it leaves out."
        )
    return Section("Blocs", lines, table.reset_index())


def _composition(parties: pd.Series) -> str:
    counts = parties.value_counts()
    return listing((f"{party} {n}" for party, n in counts.items() if n), 4, quote=False)


def _covariates(posterior: Posterior, level: float, interval: str, rows: int) -> list[Section]:
    table = bloc_coefficients(posterior, level)
    table = table[table["covariate"] != "Intercept"].drop(columns=["mean", "sd"])
    lines = [f"Each bloc's coefficients and {interval}; inclusion is P(coefficient ≠ 0)."]
    if len(table) > _MAX_COEFFICIENTS:
        lines.append(
            f"These are the {_MAX_COEFFICIENTS} likeliest of {len(table):,}; "
            "fit.bloc_coefficients() has them all."
        )
        table = table.sort_values(["identified", "inclusion"]).tail(_MAX_COEFFICIENTS).sort_index()
    identified = table.pop("identified")
    if not identified.all():
        table = table.assign(note=np.where(identified, "", "constant in this bloc"))
        lines.append(
            "Where a covariate is constant in a bloc, the data cannot tell its coefficient from "
            "the intercept, so that row is not evidence of an effect."
        )
    lead = f"The share of the variance that each term explains within blocs, with {interval}."
    return [
        Section("Covariates and inclusion probabilities", lines, table, rows, any_scale=True),
        Section("Terms", [lead], term_table(posterior, level).reset_index(), rows),
    ]
