import matplotlib
import pytest
from results.made_up import ideal_fit

matplotlib.use("agg")


@pytest.fixture(scope="session")
def fit():
    return ideal_fit()


@pytest.fixture(scope="session")
def planar():
    return ideal_fit("Normal", dims=2)


@pytest.fixture(scope="session")
def dynamic():
    return ideal_fit("RandomWalk")
