"""Bloc summaries, against the member × member matrix and every possible partition."""

import re
import tracemalloc
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
from bayesideal_rs import IdealFit
from bayesideal_rs.summaries.partition import best_partition, n_log_n, reported_partition
from numpy.testing import assert_allclose
from results.made_up import CHAINS, LABELS, bloc_fit, flat
from scipy.special import poch
from scipy.stats import zscore


def own_gamma(fit):
    """(draw, member, 1 + covariate)."""
    return np.array([g[b] for g, b in zip(flat(fit, "gamma"), flat(fit, "bloc"), strict=True)])


def all_partitions(n):
    found = [[0]]
    for _ in range(n - 1):
        found = [[*p, k] for p in found for k in range(max(p) + 2)]
    return np.array(found)


def expected_vi(partition, labels):
    own, sampled = partition[:, None] == partition, labels[:, :, None] == labels[:, None]
    return np.log(own.sum(1) * sampled.sum(2) / (own & sampled).sum(2) ** 2).mean()


def test_coclustering_and_certainty(fit):
    labels = flat(fit, "bloc")
    together = (labels[:, :, None] == labels[:, None]).mean(0)
    assert_allclose(fit.coclustering, together)
    bloc = fit.blocs["bloc"].to_numpy()
    assert bloc.tolist() == (1 + (flat(fit, "x").mean(0) > 0)).tolist()
    mates = (bloc[:, None] == bloc) & ~np.eye(len(bloc), dtype=bool)
    assert_allclose(fit.blocs["certainty"], (together * mates).sum(1) / mates.sum(1))


def test_a_loner_is_as_certain_as_being_alone():
    fit = bloc_fit(members=6)
    labels = fit.posterior.latent["bloc"]
    labels[:] = 0
    labels[:, :57, 3] = 1
    assert (fit.blocs["bloc"] == fit.blocs["bloc"][3]).sum() == 1
    assert fit.blocs["certainty"][3] == 0.95


@pytest.mark.parametrize("noise", [0.1, 0.3, 0.45, 0.9])
@pytest.mark.parametrize("seed", range(3))
def test_the_best_partition_beats_every_other(noise, seed):
    labels = flat(bloc_fit(members=7, draws=20, seed=seed, noise=noise), "bloc")
    least = min(expected_vi(partition, labels) for partition in all_partitions(7))
    found = best_partition(labels, LABELS, n_log_n)
    assert expected_vi(found, labels) == pytest.approx(least, abs=1e-6)


def with_labels(labels):
    fit = bloc_fit(members=labels.shape[1], draws=len(labels) // CHAINS)
    fit.posterior.latent["bloc"][:] = labels.reshape(CHAINS, -1, labels.shape[1])
    return fit


def test_a_small_group_that_least_vi_would_hide_is_reported_and_named():
    rng = np.random.default_rng(0)
    labels = (rng.random((200, 300)) < np.where(np.arange(300) < 12, 0.96, 0.1)).astype(np.uint8)
    assert not best_partition(labels, LABELS, n_log_n).any()
    fit = with_labels(labels)
    bloc = fit.blocs["bloc"]
    assert np.flatnonzero(bloc == bloc[0]).tolist() == list(range(12))
    fit.posterior.latent["gamma"][:, :, 1, 1:] = [0.5 * fit.posterior.covariates.scale[0], 0, 0]
    words = " ".join(fit.summary().split())
    named = re.search(rf"Bloc {bloc[0]}: (.*?)\. Its likely coefficients: age 0.5 ", words)[1]
    assert set(named.split(", ")) == {f"case {k}" for k in range(12)}


def test_a_smooth_spread_and_an_extremist_who_is_often_alone_make_no_blocs():
    rng = np.random.default_rng(0)
    labels = np.zeros((200, 40), dtype=np.uint8)
    labels[:140, 0] = 1
    assert best_partition(labels, LABELS, n_log_n).any()
    assert not reported_partition(labels, LABELS).any()
    spread = np.linspace(-1, 1, 40) + rng.normal(size=(200, 40))
    assert not reported_partition(np.digitize(spread, [-1, 0, 1]), LABELS).any()


@pytest.mark.parametrize("concentration", [0.3, 1, np.inf])
@pytest.mark.parametrize("literal", [False, True])
def test_the_prior_of_the_number_of_blocs_sums_over_every_labelling(concentration, literal):
    members, expected = 5, np.zeros(4)
    of_count = np.full(4, 1 / 4) if literal else np.array([24, 12, 4, 1]) / 41
    for count in range(1, 5):
        for labels in product(range(count), repeat=members):
            sizes, chance = np.bincount(labels), float(count) ** -members
            if concentration < np.inf:
                chance = poch(concentration, sizes).prod() / poch(count * concentration, members)
            expected[np.count_nonzero(sizes) - 1] += chance * of_count[count - 1]
    fit = bloc_fit(members=members)
    fit.settings["prior_settings"] |= {"max_blocs": 4, "concentration": concentration}
    fit.settings["literal"] = literal
    assert_allclose(fit.bloc_counts["prior"], expected)
    assert fit.bloc_counts["posterior"][2] == (fit.draws["n_blocs"] == 2).mean()
    assert f"prior alone: 1 ({expected[0]:.0%})" in fit.summary()


def test_inclusion_and_coefficients_in_the_users_units(fit):
    gamma, covariates = own_gamma(fit), fit.posterior.covariates
    assert_allclose(fit.inclusion, (gamma[:, :, 1:] != 0).mean(0))
    assert fit.inclusion.columns.tolist() == covariates.names
    assert_allclose(fit.coefficients.iloc[:, 1:] * covariates.scale, gamma[:, :, 1:].mean(0))
    raw = covariates.standardised * covariates.scale + covariates.centre
    fitted = gamma[:, :, 0] + (gamma[:, :, 1:] * covariates.standardised).sum(2)
    from_table = fit.coefficients["Intercept"] + (fit.coefficients.iloc[:, 1:] * raw).sum(axis=1)
    assert_allclose(from_table, fitted.mean(0))


def test_a_blocs_coefficients_are_those_of_most_of_its_members(fit):
    members = np.flatnonzero(fit.blocs["bloc"] == 2)
    draws = []
    for gamma, labels in zip(flat(fit, "gamma"), flat(fit, "bloc")[:, members], strict=True):
        draws.append(gamma[max(labels, key=lambda k: ((labels == k).sum(), gamma[k, 0])), 1:])
    slopes = np.array(draws) / fit.posterior.covariates.scale
    table = fit.bloc_coefficients(0.5).query("bloc == 2").iloc[1:]
    assert_allclose(table["mean"], slopes.mean(0))
    assert_allclose(table["median"], np.median(slopes, axis=0))
    assert_allclose(table["upper"], np.quantile(slopes, 0.75, axis=0))
    assert_allclose(table["inclusion"], (slopes != 0).mean(0))
    assert table["identified"].all()


def test_a_covariate_that_is_constant_in_a_bloc_is_flagged_and_explains_nothing():
    fit = bloc_fit(noise=0)
    fit.posterior.covariates.standardised[:, 0] = np.sign(fit.posterior.response)
    assert not fit.bloc_coefficients().query("covariate == 'age'")["identified"].any()
    assert "constant in this bloc" in fit.summary()
    assert fit.terms.loc["age", "upper"] == pytest.approx(0)


def test_blocs_that_coincide_with_a_covariate_absorb_it_and_one_bloc_absorbs_nothing():
    for one_bloc in (False, True):
        fit = bloc_fit(noise=0)
        x = fit.posterior.response.to_numpy()
        fit.posterior.covariates.standardised[:, 0] = side = zscore(x > 0)
        fit.posterior.latent["bloc"] *= np.uint8(not one_bloc)
        adjusted = 1 - (1 - np.corrcoef(x, side)[0, 1] ** 2) * 14 / 13
        found = fit.terms.loc["age", ["alone", "absorbed"]]
        assert_allclose(found, [adjusted, not one_bloc], atol=1e-12)


def test_terms(fit):
    gamma, z = own_gamma(fit)[:, :, 2:], fit.posterior.covariates.standardised[:, 1:]
    shares = []
    for own, labels, x in zip(gamma, flat(fit, "bloc"), flat(fit, "x"), strict=True):
        effect = pd.Series((own * z).sum(1))
        effect -= effect.groupby(labels).transform("mean")
        shares.append(effect.var() / (effect.var() + (x - effect).var()))
    expected = [np.mean(shares), *np.quantile(shares, [0.025, 0.975]), gamma.any(axis=2).mean()]
    assert_allclose(fit.terms.loc["region", ["mean", "lower", "upper", "inclusion"]], expected)


def test_nothing_depends_on_the_labels(fit):
    labels, gamma = fit.posterior.latent["bloc"], fit.posterior.latent["gamma"]
    names = np.broadcast_to(np.arange(LABELS), (CHAINS, labels.shape[1], LABELS))
    renaming = np.random.default_rng(5).permuted(names, axis=2)
    latent = {
        "bloc": np.take_along_axis(renaming, labels, axis=2),
        "gamma": np.take_along_axis(gamma, renaming.argsort(axis=2)[..., None], axis=2),
    }
    other = IdealFit(replace(fit.posterior, latent=latent))
    for name in ("blocs", "inclusion", "coefficients", "terms"):
        pd.testing.assert_frame_equal(getattr(other, name), getattr(fit, name))
    pd.testing.assert_frame_equal(other.bloc_coefficients(), fit.bloc_coefficients())
    assert other.summary() == fit.summary()


def test_many_members_need_no_matrix_of_pairs():
    fit = bloc_fit(members=20_000, draws=15)
    tracemalloc.start()
    blocs = fit.blocs
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20_000**2 / 4
    assert (blocs["bloc"].to_numpy() == 1 + (fit.posterior.response.to_numpy() > 0)).all()


def test_other_priors_have_no_blocs(planar):
    with pytest.raises(ValueError, match="its prior is Normal"):
        _ = planar.inclusion
