"""Handing draws to ArviZ."""

from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import Any

from numpy.typing import NDArray

from bayesideal_rs.sampling.posterior import Posterior
from bayesideal_rs.summaries.frames import row_labels


def to_arviz(
    draws: Mapping[str, NDArray[Any]],
    dims: Mapping[str, Sequence[str]],
    coords: Mapping[str, Any],
) -> Any:
    """An `InferenceData` under ArviZ 0.x, or a `DataTree` under 1.x.

    `dims` names each array's axes after (chain, draw), and `coords` labels each axis.
    """
    try:
        arviz, xarray = import_module("arviz"), import_module("xarray")
    except ImportError as error:
        raise ImportError("to_arviz needs ArviZ: pip install arviz") from error
    posterior = xarray.Dataset(
        {name: (("chain", "draw", *dims.get(name, ())), array) for name, array in draws.items()},
        coords={name: list(labels) for name, labels in coords.items()},
        attrs={"inference_library": "bayesideal_rs"},
    )
    posterior = posterior.assign_coords({n: range(posterior.sizes[n]) for n in ("chain", "draw")})
    if arviz.__version__.startswith("0."):
        return arviz.InferenceData(posterior=posterior)
    return xarray.DataTree.from_dict({"posterior": posterior})


def axes_of(posterior: Posterior) -> tuple[dict[str, list[str]], dict[str, Any]]:
    """The `dims` and `coords` of an ideal-point or bloc fit's draws."""
    if posterior.votes is None:
        return {}, {}
    dims = {"x": ["member"], "alpha": ["item"], "beta": ["item"]}
    coords: dict[str, Any] = {"member": row_labels(posterior), "item": posterior.votes.items["id"]}
    if posterior.draws["x"].ndim == 4:
        coords["dimension"] = range(1, posterior.draws["x"].shape[3] + 1)
        dims["x"].append("dimension")
        dims["beta"].append("dimension")
    return dims, coords
