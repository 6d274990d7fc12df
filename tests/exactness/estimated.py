"""Small chambers whose normal priors have estimated parts, held values or recurring items."""

from dataclasses import replace

import numpy as np
from exactness.chambers import Chamber

# The model of `chambers.MODELS` that each is a variant of.
ESTIMATED = {
    "shared step": "random walk",
    "own steps, recurring items": "random walk",
    "given step, drifting groups": "random walk",
    "regression": "normal",
    "regression in two dimensions": "two dimensions",
    "held members and items": "two dimensions",
}


def estimated_chamber(model, members, items):
    base = Chamber.of(ESTIMATED[model], members, items)
    spec, paths, cast = base.items, base.points, base.cast
    group = paths.member % 2 - 0.5
    laws = np.tile([[0, spec.alpha_sd]] + [[0, spec.beta_sd]] * spec.dims, (items, 1, 1))
    if "regression" in model:
        paths = replace(paths, covariates=0.1 * np.column_stack([group, np.sin(paths.member)]))
    elif "held" in model:
        mean, sd = np.zeros((members, 2)), np.ones((members, 2))
        mean[0], sd[0], mean[1, 1], sd[1, 1] = (0.8, 0.0), 0.04, -0.5, 0.5
        laws[0, 1], laws[1, 2], laws[2, 0] = (0.0, 0.01), (1.0, 0.04), (0.5, 0.3)
        paths, spec = replace(paths, mean=mean, precision=sd**-2), replace(spec, laws=laws)
    else:
        later = np.diff(paths.member, prepend=-1) == 0
        paths = replace(paths, scaled_items=np.arange(items) != 1)
        if "own" not in model:
            paths = replace(paths, drift=2 * later[:, None] * np.column_stack([group, -group]))
        if "shared" in model:
            entries = ~later[:, None] * np.column_stack([group > 0, group < 0])
            paths = replace(paths, drift=paths.drift + entries, mean=0 * paths.mean)
        if "given" not in model:
            step = "by_member" if "own" in model else "shared"
            paths = replace(paths, step=step, precision=paths.precision * np.where(later, 0.1, 1))
        if "recurring" in model:
            last = np.where(np.arange(items) == 0, 1, paths.item_period).astype(np.int32)
            paths, cast = replace(paths, item_last=last), cast.copy()
            cast[:, 0] |= (paths.row_period == 1) & (paths.member < members - 2)
    return EstimatedChamber(replace(spec, laws=laws), paths, cast)


class EstimatedChamber(Chamber):
    def draw_prior(self, shape, rng):
        paths, dims = self.points, self.items.dims
        rows, later = len(paths.member), np.diff(paths.member, prepend=-1) == 0
        draws = {}

        def log_normal(median, sd, count):
            return median * np.exp(rng.normal(0, sd, (*shape, count)))

        steps = rng.normal(size=(*shape, rows, dims)) * paths.precision.reshape(rows, -1) ** -0.5
        if paths.step != "given":
            sds = draws["step_sd"] = log_normal(0.1, 1.5, 1)
            if paths.step == "by_member":
                draws["member_step_sd"] = sds * log_normal(1, 0.7, len(paths.mean))
                sds = draws["member_step_sd"][..., paths.member]
            steps[..., 0] *= np.where(later, sds, 1)
        if paths.drift is not None:
            draws["group_step_sd"] = log_normal(0.1, 1.5, 1)
            drifts = rng.normal(size=(*shape, 3, 3, 2))
            own = drifts[..., np.where(later, np.roll(paths.row_period, 1), 2), paths.row_period, :]
            sds = np.where(later, draws["group_step_sd"], 1)
            steps[..., 0] += sds * (own * paths.drift).sum(axis=-1)
        if paths.covariates is not None:
            sigma = log_normal(1, 1.5, dims)[..., None, :]
            coefficients = sigma * rng.normal(0, 10, (*shape, 2, dims))
            steps = sigma * steps + paths.covariates @ coefficients
            draws["coefficients"] = coefficients.reshape(*shape, -1)
        x = np.tril(np.equal.outer(paths.member, paths.member)) @ steps
        x += paths.mean.reshape(len(paths.mean), -1)[paths.member]
        scales = np.ones((*shape, 3))
        if paths.scaled_items is not None:
            scales = np.exp(rng.normal(0, [2, 0.5, 0.5], (*shape, 3)).cumsum(axis=-1))
            draws["sharpness"] = scales / np.exp(np.log(scales).mean(axis=-1, keepdims=True))
        return draws | {"x": x.reshape(*shape, -1), "scales": scales} | self.draw_items(scales, rng)

    def draw_items(self, scales, rng):
        paths, laws = self.points, self.items.laws
        theta = rng.normal(laws[..., 0], laws[..., 1], (*scales.shape[:-1], *laws.shape[:2]))
        if paths.scaled_items is not None:
            theta[..., 1] *= np.where(paths.scaled_items, scales[..., paths.item_period], 1)
        return {"alpha": theta[..., 0], "beta": theta[..., 1:].reshape(*scales.shape[:-1], -1)}

    def other_items(self, draws, at, rng):
        return self.draw_items(draws["scales"][at][None], rng)

    def watch(self, draws, yea):
        watched = super().watch(draws, yea)
        if not self.points.mean.any():
            # Nothing tells left from right, and a chain need not cross between them.
            watched = {k: v for k, v in watched.items() if k not in ("x", "beta", "period's mean")}
        for name in ("step_sd", "member_step_sd", "group_step_sd", "sharpness"):
            watched |= {name: np.log(draws[name][..., :3])} if name in draws else {}
        if "coefficients" in draws:
            x, coefficients = self.vectors(draws["x"]), self.vectors(draws["coefficients"])
            watched["coefficients"] = np.log((coefficients**2).sum(axis=-1))
            watched["coefficients·x"] = np.arcsinh((coefficients * x[:, :, :1]).sum(axis=-1))
        # The hyperpriors have long tails.
        return {name: np.arcsinh(values) for name, values in watched.items()}
