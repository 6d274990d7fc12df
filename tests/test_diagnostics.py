import numpy as np
import pytest
from arviz_stats.base import array_stats
from bayesideal_rs.sampling.diagnostics import describe, diagnose


@pytest.mark.parametrize("length", [8, 51, 400])
@pytest.mark.parametrize("memory", [-0.7, 0.0, 0.95])
def test_rhat_and_ess_match_arviz(length, memory):
    rng = np.random.default_rng(length)
    draws = rng.normal(size=(4, length, 20))
    for t in range(1, length):
        draws[:, t] += memory * draws[:, t - 1]
    draws[..., :5] = draws[..., :5].round()
    draws[0, :, 5:10] *= 3
    draws[0, 0, 10:15] = 1e9
    rhat, ess, tail = diagnose(draws)
    axes = {"chain_axis": 0, "draw_axis": 1}
    np.testing.assert_allclose(rhat, array_stats.rhat(draws, **axes), rtol=1e-9)
    np.testing.assert_allclose(ess, array_stats.ess(draws, **axes), rtol=1e-9)
    expected = array_stats.ess(draws, method="tail", prob=0.05, **axes)
    np.testing.assert_allclose(tail, expected, rtol=1e-9)


def test_one_constant_passes_and_different_constants_do_not():
    draws = np.ones((4, 100, 2))
    draws[0, :, 1] = 2
    rhat, ess, tail = diagnose(draws)
    assert rhat.tolist() == [1, np.inf]
    assert ess[0] == tail[0] == 400


def test_too_few_draws_give_nan():
    assert np.isnan(diagnose(np.arange(12.0).reshape(4, 3))).all()


def test_describe_matches_numpy():
    draws = np.random.default_rng(0).gamma(2, size=(3, 41, 5))
    table = describe(draws, 0.9)
    expected = np.quantile(draws, [0.05, 0.95], axis=(0, 1)).T
    np.testing.assert_allclose(table[["lower", "upper"]], expected)
    np.testing.assert_allclose(table["sd"], draws.std(axis=(0, 1), ddof=1))
