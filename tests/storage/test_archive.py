"""Saving, loading and exporting."""

import json
import os
import warnings
import zipfile

import bayesideal_rs as bi
import numpy as np
import pandas as pd
import pytest
from bayesideal_rs.storage import archive, tables
from numpy.testing import assert_array_equal
from results.made_up import bloc_fit, ideal_fit


@pytest.fixture
def saved(tmp_path):
    path = tmp_path / "small.bayesideal"
    ideal_fit(members=5, items=6, draws=8).save(path)
    return path


def test_every_kind_of_fit_comes_back_the_same(fit, planar, dynamic, tmp_path):
    for original in (fit, planar, dynamic, bloc_fit()):
        original.save(tmp_path / "fit")
        loaded = bi.load(tmp_path / "fit")
        assert type(loaded) is type(original)
        assert (loaded.settings, loaded.summary()) == (original.settings, original.summary())
        for name, draws in original.draws.items():
            assert_array_equal(loaded.draws[name], draws, strict=True)
        if isinstance(original, bi.IdealFit):
            pd.testing.assert_frame_equal(loaded.members, original.members)
            pd.testing.assert_frame_equal(loaded.items, original.items)
            assert loaded.median(on="v1").equals(original.median(on="v1"))


def test_a_changed_byte_is_refused_or_harmless(saved):
    whole, expected = saved.read_bytes(), bi.load(saved).summary()
    refusals = 0
    for at in np.random.default_rng(0).choice(len(whole), 150, replace=False):
        saved.write_bytes(whole[:at] + bytes([whole[at] ^ 0x55]) + whole[at + 1 :])
        try:
            assert bi.load(saved).summary() == expected
        except ValueError as error:
            refusals += "damaged" in str(error)
    assert refusals > 120


@pytest.mark.parametrize("share", [0, 0.001, 0.5, 0.999])
def test_a_truncated_file_is_refused(saved, share):
    saved.write_bytes(saved.read_bytes()[: int(share * saved.stat().st_size)])
    with pytest.raises(ValueError, match="damaged"):
        bi.load(saved)


def test_a_newer_format_asks_for_an_upgrade(saved):
    with zipfile.ZipFile(saved, "w") as file:
        file.writestr("bayesideal.json", json.dumps({"format": archive.FORMAT_VERSION + 1}))
    with pytest.raises(ValueError, match="newer"):
        bi.load(saved)


def test_a_pickled_array_is_refused(saved):
    manifest = {"format": 1, "kind": "ideal", "arrays": ["x"], "tables": [], "values": {}}
    with zipfile.ZipFile(saved, "w") as file:
        file.writestr("bayesideal.json", json.dumps(manifest))
        with file.open("x.npy", "w") as entry:
            np.save(entry, np.array([{}]), allow_pickle=True)
    with pytest.raises(ValueError, match="allow_pickle"):
        bi.load(saved)


def test_a_file_that_cannot_be_read_back_replaces_nothing(saved, fit, monkeypatch):
    before = saved.read_bytes()
    monkeypatch.setattr(tables, "write_table", lambda name, _: [(f"{name}.arrow", b"nonsense")])
    with pytest.raises(ValueError, match="could not be read back"):
        fit.save(saved)
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]


@pytest.mark.skipif(os.name != "posix", reason="needs Unix permissions")
@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_saving_again_keeps_the_mode(saved, fit, mode):
    saved.chmod(mode)
    fit.save(saved)
    assert saved.stat().st_mode & 0o777 == mode


def test_other_files_are_not_overwritten(fit, tmp_path):
    votes = tmp_path / "votes.csv"
    votes.write_text("1,0")
    for write, message in ((fit.save, "not a saved fit"), (fit.report, "must end in .html")):
        with pytest.raises(ValueError, match=message):
            write(votes)
    assert votes.read_text() == "1,0"
    with pytest.raises(ValueError, match="no folder"):
        fit.save(tmp_path / "nowhere" / "fit")


def test_arviz_has_named_coordinates(planar, dynamic):
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        pytest.importorskip("arviz")
    beta = planar.to_arviz().posterior["beta"].sel(item="v3", dimension=2)
    assert_array_equal(beta, planar.draws["beta"][:, :, 3, 1])
    x = dynamic.to_arviz().posterior["x"].sel(member="M0, 2001")
    assert_array_equal(x, dynamic.draws["x"][:, :, 1])
    namesakes = ideal_fit(members=4, names=["A", "B", "B", "C"]).to_arviz()
    assert list(namesakes.posterior["member"].values) == ["A", "B [101]", "B [102]", "C"]
