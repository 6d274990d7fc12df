"""A `Posterior` as the flat parts that the saved format holds, and back."""

from collections.abc import Mapping
from typing import Any

from bayesideal_rs.design.covariates import Covariates
from bayesideal_rs.sampling.posterior import Convergence, Posterior, Rows
from bayesideal_rs.votes.rollcall import RollCall


def to_parts(posterior: Posterior) -> dict[str, Any]:
    parts: dict[str, Any] = {"settings": posterior.settings, "notes": posterior.notes}
    groups: dict[str, Mapping[str, Any]] = {
        "draws": posterior.draws,
        "latent": posterior.latent,
        "convergence": vars(posterior.convergence),
    }
    if posterior.votes is not None:
        groups["votes"] = posterior.votes.to_parts()
    if (rows := posterior.rows) is not None:
        periods = None if rows.periods is None else rows.periods.to_frame("period")
        groups["rows"] = vars(rows) | {"periods": periods}
    if posterior.response is not None:
        parts["response"] = posterior.response.to_frame("response")
    if posterior.covariates is not None:
        groups["covariates"] = vars(posterior.covariates)
    for group, fields in groups.items():
        parts |= {f"{group}/{name}": value for name, value in fields.items()}
    return parts


def from_parts(parts: Mapping[str, Any]) -> Posterior:
    groups: dict[str, dict[str, Any]] = {}
    for name, value in parts.items():
        group, _, field = name.rpartition("/")
        groups.setdefault(group, {})[field] = value
    if (rows := groups.get("rows")) and rows["periods"] is not None:
        rows["periods"] = rows["periods"]["period"]
    return Posterior(
        draws=groups["draws"],
        latent=groups.get("latent", {}),
        settings=parts["settings"],
        notes=parts["notes"],
        convergence=Convergence(**groups["convergence"]),
        votes=RollCall.from_parts(groups["votes"]) if "votes" in groups else None,
        rows=Rows(**rows) if rows else None,
        response=parts["response"]["response"] if "response" in parts else None,
        covariates=Covariates(**groups["covariates"]) if "covariates" in groups else None,
    )
