"""What a summary says of a probit regression."""

import numpy as np
import pandas as pd

from bayesideal_rs.design.design import Design
from bayesideal_rs.display.document import Section
from bayesideal_rs.priors import SpikeSlab
from bayesideal_rs.sampling.posterior import Posterior, regression
from bayesideal_rs.sampling.probit.prior import Prior
from bayesideal_rs.sampling.probit.scaling import Scaling
from bayesideal_rs.summaries.regression import coefficient_table, likeliest_models
from bayesideal_rs.text import listing

_MAX_CANDIDATES = 40
_GIBBS = "Albert and Chib's truncated-normal Gibbs sampler"


def model(posterior: Posterior) -> list[str]:
    (design, prior), run = regression(posterior), posterior.settings
    formula = "" if design.encoder is None else f": {design.encoder.text}"
    lines = [
        f"{'Ordered probit' if design.response.levels else 'Probit'} regression{formula}",
        _outcomes(design),
        *design.notes,
        f"Prior: {'spike and slab' if isinstance(prior, SpikeSlab) else prior.describe()}.",
        *posterior.notes,
        f"Draws: {run['chains']} × {run['draws']:,} ({run['method']}), seed {run['seed']}.",
    ]
    if (marginal := posterior.marginal) is not None:
        bridge, error, chib = marginal
        line = f"Log marginal likelihood: {bridge:.3f} (standard error {error:.2g})"
        if chib is not None:
            caveat = ", which is too noisy to use here" * (abs(chib - bridge) > 1 + 4 * error)
            line += f"; Chib's estimate: {chib:.2f}{caveat}"
        lines.append(
            line + ", without binomial coefficients" * (design.response.trials is not None) + "."
        )
    return lines


def _outcomes(design: Design) -> str:
    response, cells = design.response, design.response.cells
    counts = np.bincount(cells.outcome, cells.counts, 2)
    rows = f"{len(response.y):,} rows"
    if cells.counts is not None:
        rows = f"{counts.sum():,.0f} observations in {rows}"
    rows += f"; {design.n_dropped:,} dropped for missing values" * (design.n_dropped > 0)
    if response.levels is not None:
        each = (f"{level} ({n:,.0f})" for level, n in zip(response.levels, counts, strict=True))
        return f"Outcomes of {response.name}, lowest first: {listing(each, 12, False)}; {rows}."
    event = f" = {response.event}" * (response.trials is None)
    return f"Event: {response.name}{event}, in {counts[1]:,.0f} of {rows}."


def sampler(posterior: Posterior) -> str:
    response = regression(posterior)[0].response
    if "select" in posterior.settings:
        return "the sticky Zig-Zag process, with reversible jumps between models"
    if response.cutpoints or response.cells.counts is not None:
        return "exact Metropolis moves, from a normal approximation to the posterior"
    return _GIBBS + ", with exact Metropolis moves" * bool(posterior.settings["method"] != "gibbs")


def priors(posterior: Posterior) -> tuple[list[str], pd.DataFrame | None]:
    design, prior = regression(posterior)
    offset = "" if design.offset is None else design.sources.get("offset", "offset")
    if design.response.cutpoints:
        lead = f"P(y ≤ k) = Φ(c_k − x'β{offset and f' − {offset}'})."
    else:
        lead = f"P(event) = Φ(x'β{offset and f' + {offset}'})."
    if isinstance(prior, SpikeSlab):
        return [f"{lead} {_spike_and_slab(design, prior)}"], None
    line, table = _weak(design, prior) if prior.is_centred else _normal(design, prior)
    lines = [f"{lead} {line}" if design.names else lead]
    if design.response.cutpoints:
        law = "have a flat prior"
        if prior.cutpoint_sd:
            law = (
                f"less the mean of x'β are sorted normal draws of mean {prior.cutpoint_mean:g} "
                f"and sd {prior.cutpoint_sd:g}"
            )
        lines.append(f"The cutpoints {law}.")
    return lines, table


def _weak(design: Design, prior: Prior) -> tuple[str, None]:
    scaling = Scaling.of(design)
    sds, at = scaling.scale / prior.scale, scaling.intercept
    is_centred = at is not None or design.response.cutpoints
    columns = "centred and scaled to sd 1" if is_centred else "scaled to a mean square of 1"
    parts = [
        f"each coefficient is normal with mean 0 and sd {sd:g}"
        for sd in np.delete(sds, [] if at is None else at)[:1]
    ]
    if at is not None:
        parts.append(f"the intercept is normal with mean {prior.mean[at]:zg} and sd {sds[at]:g}")
    return f"On columns {columns}, {', and '.join(parts)}.", None


def _normal(design: Design, prior: Prior) -> tuple[str, pd.DataFrame | None]:
    lead = "The prior on β, in the units of the columns, is"
    if prior.is_uniform:
        return f"{lead} {prior.describe()} for each coefficient.", None
    table = pd.DataFrame({"coefficient": design.names, "mean": prior.mean})
    if prior.axes is None:
        with np.errstate(divide="ignore"):
            table["sd"] = prior.precision**-0.5
        return f"{lead} independent and normal, as below; an infinite sd is flat.", table
    line = (
        f"{lead} multivariate {prior.describe()}. Its mean and the diagonal of its precision are "
        "below, and fit.prior.precision is the whole matrix."
    )
    return line, table.assign(precision=np.diagonal(prior.precision))


def _spike_and_slab(design: Design, prior: SpikeSlab) -> str:
    candidates = len(design.names) - len(prior.always)
    expected = candidates * prior.spike_b / (prior.spike_a + prior.spike_b)
    always = f" Never zero: {listing(prior.always, 20, False)}." * bool(prior.always)
    return (
        f"On standardised columns, a coefficient is zero with a probability that is "
        f"Beta({prior.spike_a:g}, {prior.spike_b:g}), and otherwise Student t with "
        f"{prior.slab_df:g} degrees of freedom and scale {prior.slab_scale:g}. So of "
        f"{candidates:,} columns, {expected:,.1f} are expected to matter.{always}"
    )


def estimates(posterior: Posterior, level: float, interval: str, rows: int) -> list[Section]:
    table, lines = coefficient_table(posterior, level).reset_index(), [f"Central {interval}."]
    if "select" not in posterior.settings:
        return [Section("Coefficients", lines, table, rows, any_scale=True)]
    lines.append("Each averages over models, with a zero where the column is left out.")
    if len(table) > _MAX_CANDIDATES:
        lines.append(
            f"These are the {_MAX_CANDIDATES} likeliest; fit.table() has all {len(table):,}."
        )
        table = table.nlargest(_MAX_CANDIDATES, "inclusion").sort_index()
    models = likeliest_models(posterior, 5)
    models["columns"] = [listing(names, quote=False) or "none" for names in models["columns"]]
    return [
        Section("Coefficients", lines, table, rows, any_scale=True),
        Section("The likeliest models", [], models[["probability", "size", "columns"]]),
    ]
