"""The files that options ask for: quantities of interest, checks, and tables for a paper."""

from argparse import Namespace
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

import bayesideal_rs as bi
from bayesideal_rs.cli.arguments import number_or_name
from bayesideal_rs.cli.output import Writers, write_csv
from bayesideal_rs.plots.picture import Picture
from bayesideal_rs.summaries.changes import values_over_range
from bayesideal_rs.summaries.scenarios import Scenario
from bayesideal_rs.text import need_column

if TYPE_CHECKING:
    from bayesideal_rs.fits.ideal import IdealFit
    from bayesideal_rs.fits.probit import ProbitFit


def require_a_quantity(options: Namespace) -> None:
    if (options.at or options.by) and not (
        options.effects or options.difference or options.predict
    ):
        raise ValueError("--at and --by go with --effects, --difference or --predict.")


def quantities(result: "ProbitFit", data: pd.DataFrame, options: Namespace) -> Writers:
    fitted, writers = Scenario.fitted(result.design), {}
    at, by = _typed(fitted, options.at, "--at"), column(data, options.by)
    if "select" in result.settings:
        models = result.models(100)
        models["columns"] = models["columns"].map(" + ".join)
        writers["models.csv"] = _csv(models)
    tables = {"effects": result.marginal_effects(at=at, by=by)} if options.effects else {}
    if changes := _typed(fitted, options.difference, "--difference"):
        tables["differences"] = result.first_differences(changes, at=at, by=by)
        writers["differences.png"] = picture(
            partial(result.plot_differences, changes, at=at, by=by)
        )
    for name, table in tables.items():
        writers |= {f"{name}.csv": _csv(table.reset_index()), **_for_a_paper(name, table, options)}
    if name := options.predict:
        at = {name: values_over_range(fitted, name), **at}
        writers["predictions.csv"] = _csv(result.predict(at=at, by=by))
        writers["predictions.png"] = picture(partial(result.plot_predictions, name, at=at, by=by))
    return writers


def checks(result: "IdealFit | ProbitFit", held: Any, by: Any, options: Namespace) -> Writers:
    writers = dict(_for_a_paper("table", result, options))
    if options.loo:
        writers["loo.csv"] = _csv(result.loo())
    if options.holdout:
        writers["holdout.csv"] = _csv(result.holdout(held))
    if options.check or options.check_by:
        writers["check.csv"] = _csv(result.predictive_check(by))
        writers["check.png"] = picture(partial(result.plot_check, by))
    return writers


def column(data: pd.DataFrame, name: str | None) -> Any:
    return None if name is None else data[need_column(data, name, "the file")]


def picture(draw: Callable[[], Any]) -> Callable[[Path], object]:
    return lambda path: path.write_bytes(Picture("", draw).png())


def _csv(table: pd.DataFrame) -> Callable[[Path], object]:
    return partial(write_csv, table)


def _for_a_paper(name: str, results: Any, options: Namespace) -> Writers:
    if options.table is None:
        return {}
    end, typeset = ("tex", bi.to_latex) if options.table == "latex" else ("md", bi.to_markdown)
    return {f"{name}.{end}": lambda path: path.write_text(typeset(results), encoding="utf-8")}


def _typed(fitted: Scenario, pairs: Any, option: str) -> dict[str, list[Any]]:
    """Each variable's values, as numbers if it holds numbers."""
    found = {}
    for name, words in pairs or []:
        if name in found:
            raise ValueError(f"{option} names {name!r} twice.")
        is_number = fitted.column(name).dtype.kind == "f"
        found[name] = [number_or_name(word) if is_number else word for word in words]
    return found
