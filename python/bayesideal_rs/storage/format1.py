"""The migration from format 1, which held no chains and left more to Arrow."""

import json
from collections.abc import Callable
from typing import Any

import pandas as pd
import pyarrow as pa
from pyarrow import feather

from bayesideal_rs.sampling.convergence import Advice, judge, rule
from bayesideal_rs.storage.records import Parts, index_parts

_RULE = "rank-normalised split R-hat ≤ 1.01 and bulk effective sample size ≥ 400 for every "
_BLOC_RULE = ", and R-hat ≤ 1.05 for the number of blocs"
_DESIGN = {name: name for name in ("X", "names", "n_dropped", "formula", "variables", "frame")} | {
    "response/y": "y",
    "response/name": "response",
    "response/event": "event",
}


def read_table(name: str, read: Callable[[str], bytes]) -> pd.DataFrame:
    """Arrow alone cannot open categories of intervals, and turns those of periods into numbers."""
    # With the key that names pandas' extension types misspelt, Arrow reads their plain storage.
    content = read(f"{name}.arrow").replace(b"ARROW:extension:name", b"ARROW:extension:none")
    table = feather.read_table(pa.BufferReader(content))
    restored = {}
    for at, field in enumerate(table.schema):
        if pa.types.is_dictionary(field.type) and (dtype := _category_dtype(field)) is not None:
            column = table[at].combine_chunks()
            categories = dtype.__from_arrow__(column.dictionary)
            codes = column.indices.fill_null(-1)
            restored[field.name] = pd.Categorical.from_codes(codes, categories, field.type.ordered)
            table = table.set_column(at, field.name, codes)
    frame: pd.DataFrame = table.to_pandas()
    for label, column in restored.items():
        if label in frame:
            frame[label] = column
        else:
            frame = _with_level(frame, table, label, column)
    return frame


def _with_level(frame: pd.DataFrame, table: Any, label: str, column: Any) -> pd.DataFrame:
    levels = [frame.index.get_level_values(k) for k in range(frame.index.nlevels)]
    levels[table.schema.pandas_metadata["index_columns"].index(label)] = pd.Index(column)
    changed = frame.set_index(levels)
    changed.index.names = frame.index.names
    return changed


def _category_dtype(field: Any) -> Any:
    values, metadata = field.type.value_type, field.metadata or {}
    details = json.loads(metadata.get(b"ARROW:extension:metadata") or "{}")
    if "freq" in details:
        return pd.PeriodDtype(details["freq"])
    if "closed" in details:
        return pd.IntervalDtype(values.field("left").type.to_pandas_dtype(), details["closed"])
    return None


def migrate(kind: str, parts: Parts) -> Parts:
    """The parts that format 2 would hold, but for the checkpoint."""
    parts = _probit(parts) if kind == "probit" else _ideal_or_blocs(parts)
    draws = next(array for name, array in parts.items() if name.startswith("draws/")).shape[1]
    defaults = {"draws": draws, "sweeps": draws, "thin": 1, "engine": None, "version": "0.1.0"}
    return parts | {"settings": defaults | parts["settings"]}


def _ideal_or_blocs(parts: Parts) -> Parts:
    parts = dict(parts)
    watched = [name for name in ("x", "sigma") if f"draws/{name}" in parts]
    asked = _RULE + " and ".join(watched) + _BLOC_RULE * ("sigma" in watched)
    dimension = ["dimension"] * (parts["settings"].get("dims", 1) > 1)
    axes = {"x": ["row", *dimension], "alpha": ["item"], "beta": ["item", *dimension]}
    axes |= {"bloc": ["member"], "gamma": ["bloc", "coefficient"]}
    arrays = [name.partition("/")[2] for name in parts if name.startswith(("draws/", "latent/"))]
    if (response := parts.pop("response", None)) is not None:
        moved = {"values": response["response"].to_numpy()} | index_parts(response.index)
        parts |= {f"response/{name}": part for name, part in moved.items()}
    settings = parts["settings"] | {"rule": asked, "literal": True}
    return parts | {"settings": settings, "axes": {name: axes.get(name, []) for name in arrays}}


def _probit(old: Parts) -> Parts:
    rows = pd.Index(old["rows"]["row"]).rename(None)
    design = index_parts(rows) | {new: old[name] for name, new in _DESIGN.items() if name in old}
    if "frame" in design:
        # A table with no columns was saved without its length.
        design["frame"] = design["frame"].reindex(pd.RangeIndex(len(rows)))
    verdict = judge({"beta": old["beta"]}, {"beta": old["names"]}, Advice(), 1)
    marginal = zip(("bridge", "standard_error", "chib"), old["marginal"] or (), strict=False)
    return {
        "settings": old["settings"] | {"rule": rule(["beta"])},
        "notes": [],
        "axes": {"beta": ["coefficient"]},
        "draws/beta": old["beta"],
        "convergence/converged": verdict.converged,
        "convergence/table": verdict.table,
        "convergence/message": verdict.message,
        **{f"design/{name}": part for name, part in design.items()},
        **{name: part for name, part in old.items() if name.startswith("prior/")},
        **{f"marginal/{name}": value for name, value in marginal},
    }
