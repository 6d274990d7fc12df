"""Fits built from made-up draws, so that answers can be checked without running a sampler."""

import numpy as np
import pandas as pd
from bayesideal_rs import BlocFit, IdealFit, RollCall
from bayesideal_rs.sampling.diagnostics import diagnose
from bayesideal_rs.sampling.posterior import Convergence, Covariates, Posterior, Rows
from scipy.special import ndtr

CHAINS = 2
LABELS = 5


def chamber(members=12, items=30, dims=1, names=None, seed=0):
    """Votes and their true parameters.

    Member 0 is a president. Member 1 leaves after a third of the items, and member 2 takes over.
    """
    rng = np.random.default_rng(seed)
    right = np.arange(members) % 2 == 0
    x = rng.normal(0, 0.6, (members, dims))
    x[:, 0] += np.where(right, 0.7, -0.7)
    alpha, beta = rng.normal(0, 0.7, items), rng.normal(0, 1.5, (items, dims))
    codes = np.where(rng.random((members, items)) < ndtr(alpha + x @ beta.T), 1, 6)
    codes[3:][rng.random((members - 3, items)) < 0.05] = 9
    codes[1, items // 3 :] = codes[2, : items // 3] = 0
    people = {
        "id": 100 + np.arange(members),
        "name": names or [f"M{i}" for i in range(members)],
        "party": np.where(right, "R", "D"),
        "role": ["president"] + ["member"] * (members - 1),
        "party_code": np.where(right, 200, 100),
    }
    calls = {
        "id": [f"v{j}" for j in range(items)],
        "date": pd.date_range("2020-01-01", periods=items, freq="2D"),
        "term": 2000 + 3 * np.arange(items) // items,
    }
    votes = RollCall(codes, pd.DataFrame(people), pd.DataFrame(calls), codes="voteview")
    return votes, x, alpha, beta


def ideal_fit(prior="Blocs", draws=60, link="probit", seed=0, **shape):
    votes, x, alpha, beta = chamber(seed=seed, **shape)
    rng = np.random.default_rng(seed + 1)
    rows, dims = _rows(votes, prior == "RandomWalk"), x.shape[1]
    x = x[rows.member] + 0.3 * rng.normal(size=(len(rows.member), 1)) * rows.period[:, None]

    def around(centre, dtype):
        noisy = centre + rng.normal(0, 0.25, (CHAINS, draws, *centre.shape))
        return (noisy[..., 0] if dims == 1 and centre.ndim == 2 else noisy).astype(dtype)

    arrays = {"x": around(x, float), "alpha": around(alpha, "f4"), "beta": around(beta, "f4")}
    latent, covariates = {}, None
    if prior == "Blocs":
        more, latent, covariates = second_level(x[:, 0], draws, rng)
        arrays |= more
    settings = _settings(prior) | {"link": link, "dims": dims}
    verdict = _verdict(arrays["x"].reshape(CHAINS, draws, -1))
    notes = ["The sign is made up."]
    axes = {"x": ["row", "dimension"], "alpha": ["item"], "beta": ["item", "dimension"]}
    axes = {name: axes.get(name, [])[: values.ndim - 2] for name, values in arrays.items()}
    data = {"votes": votes, "rows": rows, "covariates": covariates}
    return IdealFit(Posterior(arrays, latent, settings, notes, verdict, axes=axes, **data))


def bloc_fit(members=15, draws=60, seed=0, noise=0.15):
    rng = np.random.default_rng(seed)
    response = pd.Series(rng.normal(size=members), [f"case {i}" for i in range(members)])
    arrays, latent, covariates = second_level(response.to_numpy(), draws, rng, noise)
    verdict = _verdict(arrays["sigma"][..., None])
    return BlocFit(
        Posterior(arrays, latent, _settings("Blocs"), [], verdict, None, None, response, covariates)
    )


def second_level(x, draws, rng, noise=0.15):
    """Two blocs, split at zero, under labels that change in each draw; some members stray."""
    members = len(x)
    stray = rng.random((CHAINS, draws, members)) < noise
    plain = np.where(stray, rng.integers(3, size=stray.shape), x > 0)
    renaming = rng.permuted(np.broadcast_to(np.arange(LABELS), (CHAINS, draws, LABELS)), axis=2)
    bloc = np.take_along_axis(renaming, plain, axis=2).astype(np.uint8)
    gamma = rng.normal(size=(CHAINS, draws, LABELS, 4))
    gamma[..., 1:] *= rng.random((CHAINS, draws, LABELS, 3)) < [0.9, 0.3, 0.1]
    region = np.arange(members) % 3
    z = np.column_stack([rng.normal(50, 10, members), region == 1, region == 2])
    covariates = Covariates(
        (z - z.mean(0)) / z.std(0),
        z.mean(0),
        z.std(0),
        ["age", "region[north]", "region[south]"],
        {"age": [0], "region": [1, 2]},
        {"region": "west"},
    )
    occupied = sum((bloc == label).any(axis=2).astype(int) for label in range(LABELS))
    arrays = {"sigma": rng.gamma(50, 0.01, (CHAINS, draws)), "n_blocs": occupied}
    return arrays, {"bloc": bloc, "gamma": gamma}, covariates


def _rows(votes, dynamic):
    members, items = votes.shape
    if not dynamic:
        return Rows(
            np.arange(members, dtype="i4"), np.zeros(members, "i4"), np.zeros(items, "i4"), None
        )
    item_period, periods = pd.factorize(votes.items["term"], sort=True)
    pairs = np.unique([votes.member_index, item_period[votes.item_index]], axis=1).astype("i4")
    return Rows(*pairs, item_period.astype("i4"), pd.Series(periods))


def _settings(prior):
    walk = {"period": "term", "step_sd": [0.3], "first_mean": [0.0], "first_sd": [1.0]}
    given = {"RandomWalk": walk, "Blocs": {"sigma_min": 0.1}}.get(prior, {})
    model = {"prior": prior, "prior_settings": given}
    run = {"chains": CHAINS, "seed": 7, "warmup": 0, "sweeps": 60, "thin": 1, "rule": "none"}
    return (
        model
        | run
        | {"alpha_sd": 5.0, "beta_sd": 5.0, "engine": "rust", "version": "0", "literal": False}
    )


def _verdict(draws):
    rhat, ess, _ = diagnose(draws, 1)
    table = pd.DataFrame({"quantity": "x", "label": "", "rhat": rhat, "ess": ess, "ok": True})
    return Convergence(True, table, "Converged: these draws are independent.")


def flat(fit, name):
    """Draws with the chains end to end."""
    return np.concatenate((fit.draws | fit.posterior.latent)[name])
