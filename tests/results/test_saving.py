"""Saving, loading, extending and exporting."""

import json
import pickle
import warnings
import zipfile
from pathlib import Path

import bayesideal_rs as bi
import numpy as np
import pandas as pd
import pytest
from bayesideal_rs.sampling.diagnostics import diagnose
from bayesideal_rs.storage import archive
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


def test_a_stored_format_1_file_opens():
    """Every release must open this file, so it is never made again."""
    fit = bi.load(Path(__file__).parents[1] / "storage/format1/dated.bayesideal")
    assert (fit.settings["seed"], fit.settings["prior"]) == (1, "Blocs")
    assert fit.draws["x"].shape == (2, 40, 12)
    assert fit.members["mean"].corr(fit.members["truth"]) > 0.9
    assert fit.members["rhat"].to_numpy() == pytest.approx(diagnose(fit.draws["x"])[0])
    assert fit.inclusion.shape == (12, 2)
    assert fit.median(on="2020-01-05")["probability"].sum() == pytest.approx(2)
    assert fit.fit_statistics()["classification"][0] > 0.75
    assert "Reference levels: party" in fit.summary()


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


def test_a_failed_save_leaves_the_old_file_alone(saved):
    before = saved.read_bytes()
    with pytest.raises(ValueError, match="Cannot save the table"):
        archive.write(saved, "ideal", {"mixed": pd.DataFrame({"a": [1, "x"]})})
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]


def test_other_files_are_not_overwritten(fit, tmp_path):
    votes = tmp_path / "votes.csv"
    votes.write_text("1,0")
    for write, message in ((fit.save, "not a saved fit"), (fit.report, "must end in .html")):
        with pytest.raises(ValueError, match=message):
            write(votes)
    assert votes.read_text() == "1,0"
    with pytest.raises(ValueError, match="no folder"):
        fit.save(tmp_path / "nowhere" / "fit")


def test_extending_replaces_the_draws_and_the_tables(fit):
    longer, asked = ideal_fit(draws=80), []
    own = bi.IdealFit(fit.posterior, lambda draws: asked.append(draws) or longer.posterior)
    assert not own.members.equals(longer.members)
    assert not own.blocs.equals(longer.blocs)
    assert own.extend(20) is own
    assert asked == [20]
    assert own.members.equals(longer.members)
    assert own.blocs.equals(longer.blocs)
    with pytest.raises(ValueError, match=r"cannot be continued.*seed was 7"):
        pickle.loads(pickle.dumps(own)).extend()


def test_arviz_has_named_coordinates(planar, dynamic):
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        pytest.importorskip("arviz")
    beta = planar.to_arviz().posterior["beta"].sel(item="v3", dimension=2)
    assert_array_equal(beta, planar.draws["beta"][:, :, 3, 1])
    x = dynamic.to_arviz().posterior["x"].sel(member="M0, 2001")
    assert_array_equal(x, dynamic.draws["x"][:, :, 1])
    namesakes = ideal_fit(members=4, names=["A", "B", "B", "C"]).to_arviz()
    assert list(namesakes.posterior["member"].values) == ["A", "B [101]", "B [102]", "C"]
