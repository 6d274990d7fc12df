"""A parameter that is declared in the schema, and nowhere in Python, is handled like the others."""

from types import SimpleNamespace

import bayesideal_rs as bi
import numpy as np
from bayesideal_rs import _core
from bayesideal_rs.reference.sweeps import IdealChain
from models.quick import SHORT, matrix, short_runs
from numpy.testing import assert_allclose


@short_runs
def test_a_new_parameter_is_identified_watched_and_saved(monkeypatch, tmp_path):
    gaps = SimpleNamespace(
        name="gap", axes=["pair"], dtype="float64", transform="scale", watched=True
    )
    record = IdealChain.record
    monkeypatch.setitem(_core.SCHEMA, "ideal", [*_core.SCHEMA["ideal"], gaps])
    monkeypatch.setattr(
        IdealChain, "record", lambda chain: record(chain) | {"gap": abs(np.diff(chain.x[:3, 0]))}
    )
    bi.reference.ideal(matrix(8, 20), prior=bi.Normal(), **SHORT).save(tmp_path / "fit")
    fit = bi.load(tmp_path / "fit").extend(2)
    assert_allclose(fit.draws["gap"], abs(np.diff(fit.draws["x"][..., :3])))
    assert fit.diagnostics["label"].tolist()[-2:] == ["gap[0]", "gap[1]"]
    assert fit.posterior.axes["gap"] == ["pair"]
