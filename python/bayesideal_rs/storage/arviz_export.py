"""Handing draws to ArviZ."""

from importlib import import_module
from typing import Any

from bayesideal_rs.sampling.posterior import Posterior
from bayesideal_rs.summaries.frames import row_labels

# The schema's names for the axes that users know by another.
_RENAMED = {"row": "member"}


def to_arviz(posterior: Posterior) -> Any:
    """The draws with named axes: an `InferenceData` under ArviZ 0.x, or a `DataTree` under 1.x."""
    try:
        arviz, xarray = import_module("arviz"), import_module("xarray")
    except ImportError as error:
        raise ImportError("to_arviz needs ArviZ: pip install arviz") from error
    dims = {
        name: [_RENAMED.get(axis, axis) for axis in axes] for name, axes in posterior.axes.items()
    }
    draws = xarray.Dataset(
        {name: (("chain", "draw", *dims[name]), array) for name, array in posterior.draws.items()},
        attrs={"inference_library": "bayesideal_rs"},
    )
    labels = _labels(posterior)
    draws = draws.assign_coords({n: list(labels.get(n, range(k))) for n, k in draws.sizes.items()})
    if arviz.__version__.startswith("0."):
        return arviz.InferenceData(posterior=draws)
    return xarray.DataTree.from_dict({"posterior": draws})


def _labels(posterior: Posterior) -> dict[str, Any]:
    """An axis that is not here is numbered from 0."""
    if posterior.design is not None:
        return {"coefficient": posterior.design.names}
    labels: dict[str, Any] = {"member": row_labels(posterior)}
    if posterior.votes is not None:
        labels["item"] = posterior.votes.items["id"]
        labels["dimension"] = range(1, posterior.settings["dims"] + 1)
    return labels
