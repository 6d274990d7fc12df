"""What a fit says about itself, the verdict first."""

import numpy as np
import pandas as pd

from bayesideal_rs.checks import interval_level, whole_number
from bayesideal_rs.design.covariates import Covariates
from bayesideal_rs.display import probit
from bayesideal_rs.display.blocs import bloc_sections
from bayesideal_rs.display.caveats import gap_caveat, misplaced, twins
from bayesideal_rs.display.document import Section
from bayesideal_rs.display.methods import methods
from bayesideal_rs.sampling.orientation import ends_of
from bayesideal_rs.sampling.posterior import Posterior
from bayesideal_rs.summaries.blocs import bloc_draws
from bayesideal_rs.summaries.change import gap_series, has_gaps
from bayesideal_rs.summaries.cohesion import party_table
from bayesideal_rs.summaries.covariates import regression
from bayesideal_rs.summaries.frames import beside, is_dynamic, who
from bayesideal_rs.summaries.order import period_medians
from bayesideal_rs.summaries.parameters import estimates
from bayesideal_rs.summaries.parties import has_parties
from bayesideal_rs.text import count_of, listing


def opening(posterior: Posterior) -> list[Section]:
    """The verdict and the model, which take no work."""
    model = probit.model(posterior) if posterior.kind == "probit" else _model(posterior)
    return [Section("Convergence", [posterior.convergence.message]), Section("Model", model)]


def sections(posterior: Posterior, level: float, rows: int) -> list[Section]:
    rows = whole_number("rows", rows, 2, 10**9)
    interval = f"{100 * interval_level(level):g}% intervals"
    found = [*opening(posterior), *misplaced(posterior), methods(posterior, rows)]
    if posterior.kind == "probit":
        found += probit.estimates(posterior, level, interval, rows)
    if posterior.votes is not None:
        table, lead = _members(posterior, level), f"Posterior means and {interval}."
        order = "by period, " * is_dynamic(posterior) + ends_of(posterior).order
        found.append(Section(f"Members, {order}", [lead, *twins(posterior)], table, rows))
    if is_dynamic(posterior):
        table = period_medians(posterior, level=level).drop(columns=["id", "sd"])
        lead = f"The likeliest median member, and the median's position with {interval}."
        found.append(Section("Median of each period", [lead], table, rows))
        if has_gaps(posterior):
            table = gap_series(posterior, level=level).drop(columns=["sd", "change_sd"])
            lead = f"The gap between the largest parties' medians, and its change, with {interval}."
            lines = [lead, gap_caveat(posterior)]
            found.append(Section("Party gap in each period", lines, table, rows))
    elif has_parties(posterior):
        found.insert(-1, _parties(posterior, level, interval, rows))
    if posterior.covariates is not None:
        found += bloc_sections(posterior, level, interval, rows)
    if posterior.regressors is not None:
        lead = f"The change in the ideal point for one unit of each covariate, with {interval}."
        lines = [lead, *_references(posterior.regressors)]
        found.append(
            Section("Regression", lines, regression(posterior, level), rows, any_scale=True)
        )
    return found


def _references(covariates: Covariates | None) -> list[str]:
    levels = [f"{k} = {v}" for k, v in (covariates.references if covariates else {}).items()]
    return [f"Reference levels: {'; '.join(levels)}."] * bool(levels)


def _model(posterior: Posterior) -> list[str]:
    settings = posterior.settings
    prior = settings["prior"]
    chains, draws = next(iter(posterior.draws.values())).shape[:2]
    if (votes := posterior.votes) is None:
        data = f"Bloc regression of {len(who(posterior)):,} observations."
    else:
        data = (
            f"Ideal points of {len(votes.members):,} members from {len(votes.answer):,} votes on "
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
    return lines + _references(posterior.covariates)


def _members(posterior: Posterior, level: float) -> pd.DataFrame:
    table = beside(who(posterior).drop(columns="id"), estimates(posterior, level))
    if posterior.covariates is not None:
        table = beside(table, bloc_draws(posterior).placement)
    position = table["mean" if "mean" in table else "mean_1"]
    assert posterior.rows is not None
    return table.iloc[np.lexsort((position, posterior.rows.period))]


def _parties(posterior: Posterior, level: float, interval: str, rows: int) -> Section:
    axis = " on the first dimension" * (posterior.settings["dims"] > 1)
    table = party_table(posterior, level=level).drop(columns="sd")
    index, line = (
        ("Rice's", "majority") if "rice" in table else ("The agreement", "commonest answer")
    )
    table = table.drop(columns="agreement") if "rice" in table else table
    lead = (
        f"Each party's median, with {interval}, and the sd of its members about their mean. "
        f"{index} index runs from 0, for a party that always splits evenly, to 1. Rebellions are "
        f"votes against the party's {line}; fit.rebellions() has each member's."
    )
    return Section(f"Party medians{axis}, and cohesion", [lead], table, rows)
