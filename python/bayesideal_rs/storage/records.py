"""A `Posterior` as the named parts of docs/saved-format.md, and back.

Each part is an array, a frame, bytes or a JSON value. Every name is spelled out here, so that
changing a class cannot change the format unnoticed.
"""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from bayesideal_rs.design.covariates import Covariates
from bayesideal_rs.design.design import Design
from bayesideal_rs.design.formula import Encoder
from bayesideal_rs.design.response import Response
from bayesideal_rs.rollcalls.rollcall import RollCall
from bayesideal_rs.sampling.posterior import Checkpoint, Convergence, Marginal, Posterior, Rows
from bayesideal_rs.sampling.probit.prior import Prior
from bayesideal_rs.storage.tables import as_index, from_json, to_json

Parts = dict[str, Any]

_COVARIATES = (Covariates, ("standardised", "centre", "scale", "names", "terms", "references"))
# The groups that are a class's attributes, stored under their own names.
_RECORDS: dict[str, tuple[type, tuple[str, ...]]] = {
    "convergence": (Convergence, ("converged", "table", "message")),
    "checkpoint": (Checkpoint, ("state", "moves")),
    "prior": (
        Prior,
        (
            *("mean", "precision", "scale", "axes", "roots"),
            *("is_centred", "cutpoint_mean", "cutpoint_sd"),
        ),
    ),
    "covariates": _COVARIATES,
    "regressors": _COVARIATES,
    "marginal": (Marginal, ("bridge", "standard_error", "chib")),
}


def to_parts(posterior: Posterior) -> Parts:
    groups: dict[str, Mapping[str, Any]] = {"draws": posterior.draws, "latent": posterior.latent}
    for group, (_, names) in _RECORDS.items():
        if (record := getattr(posterior, group)) is not None:
            groups[group] = {name: getattr(record, name) for name in names}
    if posterior.votes is not None:
        groups["votes"] = posterior.votes.to_parts()
    if (rows := posterior.rows) is not None:
        groups["rows"] = {
            "member": rows.member,
            "period": rows.period,
            "item_period": rows.item_period,
            "periods": None if rows.periods is None else rows.periods.to_frame("period"),
        }
    if (response := posterior.response) is not None:
        groups["response"] = {"values": response.to_numpy()} | index_parts(response.index)
    if posterior.design is not None:
        groups["design"] = _design_parts(posterior.design)
    parts = {f"{group}/{k}": v for group, named in groups.items() for k, v in named.items()}
    return {
        "settings": posterior.settings,
        "notes": posterior.notes,
        "axes": posterior.axes,
    } | parts


def from_parts(parts: Parts) -> Posterior:
    """Nothing in `parts` is run as code."""
    groups: dict[str, Parts] = {}
    for path, value in parts.items():
        group, _, name = path.rpartition("/")
        groups.setdefault(group, {})[name] = value
    fields = {
        group: record(**{name: groups[group][name] for name in names if name in groups[group]})
        for group, (record, names) in _RECORDS.items()
        if group in groups
    }
    if votes := groups.get("votes"):
        rows = groups["rows"]
        periods = None if rows["periods"] is None else rows["periods"]["period"]
        fields["rows"] = Rows(rows["member"], rows["period"], rows["item_period"], periods)
        fields["votes"] = RollCall.from_parts(votes)
    elif response := groups.get("response"):
        fields["response"] = pd.Series(response["values"], _index(response))
    else:
        fields["design"] = _design(groups["design"])
    draws, latent = groups["draws"], groups.get("latent", {})
    return Posterior(draws, latent, parts["settings"], parts["notes"], axes=parts["axes"], **fields)


def index_parts(index: pd.Index) -> Parts:
    levels = [index.get_level_values(level) for level in range(index.nlevels)]
    columns = {str(at): pd.Series(level, dtype=level.dtype) for at, level in enumerate(levels)}
    return {"index": pd.DataFrame(columns), "index_names": to_json(list(index.names))}


def _index(parts: Parts) -> pd.Index:
    levels = [as_index(column) for _, column in parts["index"].items()]
    index = levels[0] if len(levels) == 1 else pd.MultiIndex.from_arrays(levels)
    return index.set_names(list(from_json(parts["index_names"])))


def _design_parts(design: Design) -> Parts:
    parts = index_parts(design.rows) | {
        "X": design.X,
        "names": design.names,
        "n_dropped": design.n_dropped,
        "y": design.response.y,
        "response": design.response.name,
        "event": design.response.event,
        "notes": list(design.notes),
        "levels": design.response.levels,
        "trials": design.response.trials,
        "weights": design.response.weights,
        "offset": design.offset,
        "sources": dict(design.sources),
    }
    if (encoder := design.encoder) is not None:
        parts |= {"formula": encoder.text, "variables": encoder.columns, "frame": encoder.frame}
    return parts


def _design(parts: Parts) -> Design:
    kinds = map(parts.get, ("levels", "trials", "weights"))
    response, encoder = Response(parts["y"], parts["response"], parts["event"], *kinds), None
    if "formula" in parts:
        encoder = Encoder(
            parts["formula"], parts["variables"], parts["frame"], False, not response.cutpoints
        )
    fields = parts["X"], parts["names"], _index(parts), parts["n_dropped"]
    return Design(
        response,
        *fields,
        encoder,
        parts.get("notes", ()),
        parts.get("offset"),
        parts.get("sources", {}),
    )
