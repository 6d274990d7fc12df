"""A regression's data and prior as the flat parts that the saved format holds, and back."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import pandas as pd

from bayesideal_rs.design.design import Design
from bayesideal_rs.design.formula import Encoder
from bayesideal_rs.design.response import Response
from bayesideal_rs.sampling.probit.prior import Prior


def to_parts(design: Design, prior: Prior) -> dict[str, Any]:
    rows = design.rows.to_flat_index()
    parts = {
        "X": design.X,
        "names": design.names,
        # Labels of mixed types, or tuples, are kept as text.
        "rows": pd.DataFrame({"row": rows.map(str) if rows.dtype == object else rows}),
        "n_dropped": design.n_dropped,
        **{f"response/{name}": value for name, value in vars(design.response).items()},
        **{f"prior/{name}": value for name, value in vars(prior).items()},
    }
    if (encoder := design.encoder) is not None:
        parts |= {"formula": encoder.text, "variables": encoder.columns, "frame": encoder.frame}
    return parts


def from_parts(parts: Mapping[str, Any]) -> tuple[Design, Prior]:
    response = Response(*(parts[f"response/{field.name}"] for field in fields(Response)))
    prior = Prior(*(parts[f"prior/{field.name}"] for field in fields(Prior)))
    rows = pd.Index(parts["rows"]["row"]).rename(None)
    encoder = None
    if "formula" in parts:
        # A table with no columns is saved without its length.
        frame = parts["frame"].reindex(pd.RangeIndex(len(rows)))
        encoder = Encoder(parts["formula"], parts["variables"], frame, trusted=False)
    return Design(response, parts["X"], parts["names"], rows, parts["n_dropped"], encoder), prior
