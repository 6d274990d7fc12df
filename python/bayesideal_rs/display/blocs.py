"""The summary's sections on blocs and their covariates."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from bayesideal_rs.display.document import Section
from bayesideal_rs.sampling.posterior import Posterior
from bayesideal_rs.summaries.bloc_count import bloc_counts
from bayesideal_rs.summaries.blocs import (
    bloc_coefficients,
    bloc_draws,
    level_widths,
    likeliest_coefficients,
    own_sigma,
)
from bayesideal_rs.summaries.frames import beside, intervals, pooled, who
from bayesideal_rs.summaries.terms import term_table
from bayesideal_rs.text import listing

# A bloc's members are named if they are no more than this many, and this share of all.
_SMALL, _SMALL_SHARE = 30, 0.2
# A level is named if its members' sd is likelier than not to be this many times their bloc's.
_WIDE = 1.5


def bloc_sections(
    posterior: Posterior, level: float, interval: str, rows: int
) -> Iterator[Section]:
    yield _partition(posterior, level)
    if not bloc_draws(posterior).covariates.names:
        return
    yield _coefficients(posterior, level, interval, rows)
    lead = (
        f"The share of the variance that each term explains within blocs, with {interval}. Alone "
        "is its share with no blocs or other terms, and absorbed the part of that which the blocs "
        "carry: near 1, the term matters by sorting members into blocs."
    )
    yield Section("Terms", [lead], term_table(posterior, level).reset_index(), rows)


def _partition(posterior: Posterior, level: float) -> Section:
    draws, counts = bloc_draws(posterior), bloc_counts(posterior)
    members = beside(who(posterior), draws.placement).assign(position=draws.position)
    by_bloc = members.groupby("bloc")
    table = by_bloc.agg(
        members=("id", "size"), position=("position", "mean"), certainty=("certainty", "mean")
    )
    literal = posterior.settings["literal"]
    if not literal:
        table.insert(2, "sigma", pd.Series(own_sigma(posterior)).groupby(draws.best + 1).mean())
    if "party" in members:
        table["parties"] = [_composition(parties) for _, parties in by_bloc["party"]]
    sigma = intervals(pooled(posterior.draws["sigma"]), level).iloc[0]
    about = ", about" * (posterior.kind == "ideal" and not literal)
    over = "" if literal else ", as a root mean square over members"
    lines = [
        f"Probability of each number of blocs: {_chances(counts['posterior'])}.",
        f"Under the prior alone{about}: {_chances(counts['prior'])}. Where the two are alike, the "
        "data have not counted the blocs.",
        f"Standard deviation within blocs{over}: {sigma['mean']:.3f} "
        f"({sigma['lower']:.3f} to {sigma['upper']:.3f}).",
        *_wide_levels(posterior, level),
        "The best partition follows. Certainty is the probability of being with a bloc-mate."
        + " Sigma is the members' mean sd about their bloc's regression." * (not literal),
    ]
    if len(table) < 1 + counts["posterior"].to_numpy().argmax():
        lines.append(
            "It has fewer blocs than most draws, since these disagree on who is in the others. "
            "fit.coclustering and fit.inclusion show what it leaves out."
        )
    return Section("Blocs", [*lines, *_small_blocs(posterior, members, level)], table.reset_index())


def _wide_levels(posterior: Posterior, level: float) -> Iterator[str]:
    if "extra_spread" not in posterior.latent:
        return
    table = level_widths(posterior, level).sort_values("median", ascending=False)
    wide = [
        f"{row.Index} {row.median:.1f} ({row.lower:.1f} to {row.upper:.1f})"
        for row in table[table["median"] > _WIDE].itertuples()
    ]
    if wide:
        yield f"Spread wider than their bloc, by a factor of: {listing(wide, quote=False)}."


def _chances(probability: pd.Series) -> str:
    chances = ", ".join(f"{n} ({share:.0%})" for n, share in probability.items() if share >= 0.01)
    return f"{chances}; mean {probability.to_numpy() @ probability.index.to_numpy():.1f}"


def _composition(parties: pd.Series) -> str:
    counts = parties.value_counts()
    return listing((f"{party} {n}" for party, n in counts.items() if n), 4, quote=False)


def _small_blocs(posterior: Posterior, members: pd.DataFrame, level: float) -> Iterator[str]:
    """Each one's members, the surest first, and the coefficients that it likely has."""
    table = bloc_coefficients(posterior, level).query("covariate != 'Intercept'")
    for bloc, own in members.groupby("bloc"):
        if len(own) > min(_SMALL, _SMALL_SHARE * len(members)):
            continue
        names = own.sort_values("certainty", ascending=False, kind="stable")["name"]
        likely = table[(table["bloc"] == bloc) & table["identified"] & (table["inclusion"] > 0.5)]
        effects = [
            f"{row.covariate} {row.median:.3g} ({row.lower:.3g} to {row.upper:.3g})"
            for row in likely.itertuples()
        ]
        words = f" Its likely coefficients: {listing(effects, quote=False)}."
        if not effects:
            words = " No covariate is likely to matter within it." * (len(table) > 0)
        yield f"Bloc {bloc}: {listing(names, _SMALL, quote=False)}.{words}"


def _coefficients(posterior: Posterior, level: float, interval: str, rows: int) -> Section:
    table, count = likeliest_coefficients(posterior, level)
    lines = [f"Each bloc's coefficients and {interval}; inclusion is P(coefficient ≠ 0)."]
    if count > len(table):
        lines.append(
            f"These are the {len(table)} likeliest of {count:,}; "
            "fit.bloc_coefficients() has them all."
        )
    identified, table = table["identified"], table.drop(columns=["mean", "sd", "identified"])
    if not identified.all():
        table = table.assign(note=np.where(identified, "", "constant in this bloc"))
        lines.append(
            "Where a covariate is constant in a bloc, the data cannot tell its coefficient from "
            "the intercept, so that row is not evidence of an effect."
        )
    return Section("Covariates and inclusion probabilities", lines, table, rows, any_scale=True)
