"""The public functions `to_latex` and `to_markdown`."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from bayesideal_rs.display import paper
from bayesideal_rs.fits.base import Fit


def to_latex(
    results: Any,
    *,
    caption: str | None = None,
    labels: Mapping[Any, Any] | None = None,
    level: float = 0.95,
    digits: int = 2,
    spread: str = "interval",
) -> str:
    """A table for a paper, which needs the LaTeX package booktabs.

    Args:
        results: a fit; several, as a list or by name, to set side by side; or a frame of results,
            such as `first_differences` returns.
        caption: plain text, as is everything in the table.
        labels: new names for coefficients, variables and headings.
        level: that of a fit's intervals. A frame has its own.
        digits: decimals. An estimate gets more if its sd would round to nothing.
        spread: "interval" or "sd".
    """
    return _table(results, paper.Style(level, digits, spread, labels or {})).latex(caption)


def to_markdown(
    results: Any,
    *,
    caption: str | None = None,
    labels: Mapping[Any, Any] | None = None,
    level: float = 0.95,
    digits: int = 2,
    spread: str = "interval",
) -> str:
    """`to_latex`'s table as Markdown, which pandoc can turn into a Word table."""
    return _table(results, paper.Style(level, digits, spread, labels or {})).markdown(caption)


def _table(results: Any, style: paper.Style) -> paper.Table:
    if isinstance(results, pd.DataFrame | pd.Series):
        return paper.of_frame(pd.DataFrame(results), style)
    if isinstance(results, Fit):
        results = {"Estimate": results}
    elif isinstance(results, list | tuple):
        results = {f"({number})": fit for number, fit in enumerate(results, 1)}
    fits = list(results.values()) if isinstance(results, Mapping) else []
    if not fits or not all(isinstance(fit, Fit) for fit in fits):
        raise ValueError("A table is made of a fit, a list or mapping of fits, or a data frame.")
    return paper.of_fits({name: fit.posterior for name, fit in results.items()}, style)
