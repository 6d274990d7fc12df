"""What the samplers are told of how the items were chosen."""

import bayesideal_rs as bi
import numpy as np
import pytest
from bayesideal_rs.sampling.selection import least_minority
from models.quick import chamber, fit, short_runs

pytestmark = short_runs


@pytest.mark.parametrize("share", [0, 0.025, 0.07, 0.1, 1 / 3, 0.5])
def test_the_least_minority_is_the_least_that_the_filter_keeps(share):
    sizes = [(voters, nays) for voters in range(2, 101) for nays in range(1, voters // 2 + 1)]
    voters, nays = np.transpose(sizes)
    seat = np.arange(100)[:, None]
    items = {"id": range(len(sizes)), "voters": voters, "minority": nays}
    votes = bi.RollCall(np.where(seat < voters, seat >= nays, np.nan), items=items)
    votes = votes.filter(lopsided=share)
    least = votes.items.groupby("voters")["minority"].transform("min")
    assert least_minority(votes).tolist() == least.tolist()


def test_an_item_is_never_asked_for_more_dissent_than_it_has():
    votes = bi.RollCall((np.arange(10)[:, None] >= [3, 5]).astype(int)).filter(lopsided=0.3)
    assert least_minority(votes.subset(members=np.arange(10) >= 2)).tolist() == [1, 3]


def test_the_version_of_the_model_is_stated_and_saved(tmp_path):
    votes = chamber().filter(lopsided=0.1)
    for literal, words in ((True, "likelihood ignores"), (False, "likelihood is conditional on")):
        fit(votes, literal=literal).save(tmp_path / "fit")
        again = bi.load(tmp_path / "fit").extend(2)
        assert again.settings["literal"] is literal
        assert f"at least 10% are fitted, and the {words}" in " ".join(again.summary().split())
    with pytest.raises(ValueError, match="literal must be True or False"):
        fit(votes, literal="no")


def test_only_covariates_bring_blocs_by_default():
    assert fit(chamber(), "age").settings["prior"] == "Blocs"
    with pytest.raises(ValueError, match=r"prior=Blocs\(\)"):
        _ = fit(chamber()).blocs
