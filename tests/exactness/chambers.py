"""Small chambers under each model: draws from the prior, and the quantities that tests watch.

Everything here is raw: nothing is dropped or standardised, and no sampling code is used.
"""

from dataclasses import dataclass, replace
from math import inf

import numpy as np
from bayesideal_rs import Blocs
from bayesideal_rs.spec import BlocSpec, ItemSpec, PathSpec, VotesSpec
from exactness.blocs import draw_blocs, watch_blocs
from scipy import special

# The prior on x, the link and the number of dimensions.
MODELS = {
    "blocs": ("blocs", "probit", 1),
    "literal equal blocs, logit": ("literal equal blocs", "logit", 1),
    "normal": ("normal", "probit", 1),
    "logit": ("normal", "logit", 1),
    "two dimensions": ("normal", "probit", 2),
    "three dimensions, logit": ("normal", "logit", 3),
    "random walk": ("walk", "probit", 1),
    "autoregression": ("persistent walk", "probit", 1),
}
# The other bloc priors, which only the long tests run.
MORE_BLOCS = {
    "literal blocs": ("literal blocs", "probit", 1),
    "equal blocs, logit": ("equal blocs", "logit", 1),
}
# Some of those, with items of three, two and four answers in turn.
ORDERED = {
    f"{model}, ordered": model for model in ("blocs", "logit", "two dimensions", "random walk")
}

# Warm-up switches these on under the bloc priors, where the votes say little.
NONCENTRED = ["noncentred", "noncentred reversible jump"]


def votes_spec(cast, yea):
    item, row = np.array(np.nonzero(cast.T), dtype=np.int32, order="C")
    return VotesSpec(row, item, yea[row, item].astype(np.uint8), *cast.shape)


@dataclass(frozen=True)
class Chamber:
    """A model, and which votes are cast, as row × item. The rest is as in `VotesSpec`."""

    items: ItemSpec
    points: PathSpec | BlocSpec
    cast: np.ndarray
    least_minority: np.ndarray | None = None
    outsiders: int = 0

    @classmethod
    def of(cls, model, members, items):
        """The last member casts no vote, the one before one, and others miss one in seven."""
        kind, link, dims = (MODELS | MORE_BLOCS)[ORDERED.get(model, model)]
        rng = np.random.default_rng(0)
        present = np.add.outer(3 * np.arange(members), np.arange(items)) % 7 != 4
        present[-1], present[-2] = False, np.arange(items) == 0
        if "blocs" in kind:
            kappa = inf if "equal" in kind else 0.8
            prior = Blocs(4, kappa, 4.0, 0.7, 0.7, 1.6, sigma_scale=0.4, sigma_min=0.1)
            # A covariate with two values lets all the members with one of them move together.
            covariates = np.column_stack([rng.normal(size=members), np.arange(members) % 2 - 0.4])
            term = np.array([0, "equal" not in kind], dtype=np.int32)
            points = BlocSpec(prior, 0.7 * covariates, literal="literal" in kind, term=term)
            if not points.literal:
                # The second covariate is a dummy of the first factor.
                levels = np.arange(members)[:, None] % [2, 3] + [0, 2]
                points = replace(points, levels=levels.astype(np.int32))
        else:
            points = (_walks if "walk" in kind else _standard)(members, items)
            if "persistent" in kind:
                points = replace(points, persistence=np.resize([0.3, 0.7], len(points.member)))
            present = present[points.member] & np.equal.outer(points.row_period, points.item_period)
        cls = OrderedChamber if model in ORDERED else cls
        return cls(ItemSpec(link, dims, alpha_sd=0.7, beta_sd=1.2), points, present)

    def start(self, engine, yea, seed, chains):
        selection = {"least_minority": self.least_minority, "outsiders": self.outsiders}
        votes = replace(votes_spec(self.cast, yea), **selection)
        return engine.ideal(votes, self.items, self.points, seed, chains, 1)

    def minority(self, yea):
        """Each item's votes against its commonest answer, without the outsiders'."""
        counted = self.cast & (np.arange(len(self.cast)) < len(self.cast) - self.outsiders)[:, None]
        counts = np.array([((yea == k) & counted).sum(axis=-2) for k in range(4)])
        return counts.sum(axis=0) - counts.max(axis=0)

    def tries_until_kept(self, draws, rng):
        """For each draw's x, an unbiased estimate of 1 / P(every item is kept | x)."""
        tries = np.ones(draws["alpha"].shape)
        waiting = np.full(tries.shape, self.least_minority is not None)
        while (at := waiting.any(axis=-1)).any():
            fresh = self.other_items(draws, at, rng) | {"x": draws["x"][at][None]}
            waiting[at] &= self.minority(self.draw_votes(fresh, rng))[0] < self.least_minority
            tries += waiting
        return tries.prod(axis=-1)

    def other_items(self, draws, at, rng):
        """New items from their prior, for the draws of a mask."""
        return self.draw_items((1, at.sum()), rng)

    def draw_items(self, shape, rng):
        items, dims = self.cast.shape[1], self.items.dims
        return {
            "alpha": rng.normal(0, self.items.alpha_sd, (*shape, items)),
            "beta": rng.normal(0, self.items.beta_sd, (*shape, items * dims)),
        }

    def draw_prior(self, shape, rng):
        """Draws laid out as a sampler's are, with `shape` for (chain, draw)."""
        draws, rows, dims = self.draw_items(shape, rng), len(self.cast), self.items.dims
        if isinstance(self.points, BlocSpec):
            return draws | draw_blocs(self.points, shape, rng)
        paths = self.points
        steps = rng.normal(size=(*shape, dims, rows)) / np.sqrt(paths.precision)
        for row in np.flatnonzero(np.diff(paths.member) == 0) + 1:
            kept = 1 if paths.persistence is None else paths.persistence[row]
            steps[..., row] += kept * steps[..., row - 1]
        x = steps + paths.mean[paths.member]
        return draws | {"x": x.swapaxes(-1, -2).reshape(*shape, -1)}

    def draw_utilities(self, draws, rng):
        noise = rng.normal if self.items.link == "probit" else rng.logistic
        predictor = self.predictor(draws)
        return predictor + noise(size=predictor.shape)

    def draw_votes(self, draws, rng):
        return self.draw_utilities(draws, rng) > 0

    def is_possible(self, yea):
        return True

    def vectors(self, values):
        return values.reshape(*values.shape[:2], -1, self.items.dims).astype(np.float64)

    def predictor(self, draws):
        x, beta = self.vectors(draws["x"]), self.vectors(draws["beta"])
        return draws["alpha"][..., None, :] + x @ beta.swapaxes(-1, -2)

    def log_likelihood(self, draws, yea):
        predictor = self.predictor(draws)
        log_cdf = special.log_ndtr if self.items.link == "probit" else special.log_expit
        return log_cdf((predictor * np.where(yea, 1, -1))[..., self.cast]).sum(axis=-1)

    def watch(self, draws, yea):
        """Quantities with light tails, and blind to the symmetries that a chain need not cross."""
        x, beta, alpha = self.vectors(draws["x"]), self.vectors(draws["beta"]), draws["alpha"]
        predictor, few = self.predictor(draws), [0, 1, -2, -1]
        watched = {
            "log likelihood": np.log1p(-self.log_likelihood(draws, yea)),
            "sd(x)": np.log(x.var(axis=2).sum(axis=-1)),
            "mean(x)": _size(x.mean(axis=2)),
            "sum of beta²": np.log((beta**2).sum(axis=(2, 3))),
            "sum of alpha²": _size(alpha),
            "alpha·beta": _size((alpha[..., None] * beta).sum(axis=2)),
            "|x|": _size(x[:, :, few]),
            "x·x": np.arcsinh((x[:, :, few[1:]] * x[:, :, :1]).sum(axis=-1)),
            "alpha": alpha[..., :2],
            "|beta|": _size(beta[:, :, :2]),
            "predictor": np.arcsinh(predictor[:, :, few, :2]),
        }
        if self.items.dims > 1:
            for name, v in ("x", x), ("beta", beta):
                scatter = v.swapaxes(-1, -2) @ v + np.eye(self.items.dims)
                watched[f"volume of {name}"] = np.log(np.linalg.det(scatter))
        if isinstance(self.points, BlocSpec):
            return watched | watch_blocs(self.points, draws, x[..., 0])
        if self.points.row_period.any():
            watched |= _watch_walks(self.points, x[..., 0], beta[..., 0])
        return watched


class OrderedChamber(Chamber):
    @property
    def categories(self):
        return np.resize([3, 2, 4], self.cast.shape[1])

    def is_possible(self, answers):
        """A sampler counts an item's answers up to the highest that was given."""
        return ((answers * self.cast).max(axis=0).clip(1) + 1 == self.categories).all()

    def draw_items(self, shape, rng):
        count = self.categories[:, None] - 1
        gaps = rng.exponential(self.items.alpha_sd / count, (*shape, len(count), 2))
        gaps = (gaps * (count > [1, 2])).reshape(*shape, -1)
        return super().draw_items(shape, rng) | {"gaps": gaps}

    def cuts(self, draws):
        """(chain, draw, item, k): answer k has a utility between cuts k and k + 1."""
        gaps = draws["gaps"].reshape(*draws["alpha"].shape, 2).astype(np.float64)
        cuts = np.insert(gaps.cumsum(axis=-1), 0, 0, axis=-1)
        cuts[..., np.arange(3) >= self.categories[:, None] - 1] = np.nan
        cuts = np.nan_to_num(cuts - np.nanmean(cuts, axis=-1, keepdims=True), nan=inf)
        return np.insert(cuts, [0, 3], [-inf, inf], axis=-1)

    def draw_votes(self, draws, rng):
        utilities = self.draw_utilities(draws, rng)[..., None]
        return (utilities > self.cuts(draws)[:, :, None]).sum(axis=-1) - 1

    def log_likelihood(self, draws, answers):
        cdf, (row, item) = (
            special.ndtr if self.items.link == "probit" else special.expit,
            self.cast.nonzero(),
        )
        predictor, cuts = self.predictor(draws)[..., row, item], self.cuts(draws)
        low, high = (cuts[..., item, answers[row, item] + k] - predictor for k in (0, 1))
        chances = np.where(low > 0, cdf(-low) - cdf(-high), cdf(high) - cdf(low))
        return np.log(chances.clip(1e-300)).sum(axis=-1)

    def watch(self, draws, answers):
        gaps = np.log(draws["gaps"][..., [0, 4, 5]])
        sizes = _size(self.vectors(draws["beta"])[:, :, [0, 2, 2]])
        return super().watch(draws, answers) | {"gaps": gaps, "gaps·|beta|": gaps * sizes}


def _size(vectors):
    return np.log1p((vectors.astype(np.float64) ** 2).sum(axis=-1))


def _standard(members, items):
    member, period = np.arange(members, dtype=np.int32), np.zeros(members, dtype=np.int32)
    return PathSpec(member, period, np.zeros(items, np.int32), np.zeros(members), np.ones(members))


def _walks(members, items):
    """Over three periods, members serve throughout, skip the middle, join late or leave early."""
    served = np.array([[1, 1, 1], [1, 0, 1], [0, 1, 1], [1, 1, 0]])[np.arange(members) % 4]
    member, period = np.array(np.nonzero(served), dtype=np.int32, order="C")
    first = np.diff(member, prepend=-1) > 0
    variance = np.where(first, 0.6 + member % 3 * 0.3, np.diff(period, prepend=0) * 0.3)
    mean = np.array([0.8, -0.5, 0.0])[np.arange(members) % 3]
    return PathSpec(member, period, np.arange(items, dtype=np.int32) % 3, mean, 1 / variance)


def _watch_walks(paths, x, beta):
    steps = np.diff(x)[..., np.diff(paths.member) == 0]
    periods = [x[..., paths.row_period == period] for period in range(3)]
    return {
        "x": x[..., [0, 2, 3, 4, -1]],
        "beta": beta[..., :3],
        "steps": _size(steps),
        "period's mean": np.stack([x.mean(axis=-1) for x in periods], axis=-1),
        "period's size": np.stack([_size(x) for x in periods], axis=-1),
        "drift of scale": (_size(periods[0]) - _size(periods[2])) ** 2,
    }
