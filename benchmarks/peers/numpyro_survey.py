"""Standard normal ideal points from ordered answers, in NumPyro."""

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
from numpyro.distributions import Exponential, Normal

import exchange
import nuts

ranks = np.nan_to_num(exchange.read("votes"), nan=-1).astype(int)
count = ranks.max(axis=0)[:, None]
exists = np.arange(ranks.max()) < count
# Products with these pick each answer's two thresholds, which is faster than gathering them.
passed, failed = (
    jnp.asarray(ranks[..., None] == np.arange(ranks.max()) + k, float) for k in (1, 0)
)
OPEN = 1e3


def model() -> None:
    x = numpyro.sample("x", Normal().expand([len(ranks)]))
    prior = Normal(0, exchange.ITEM_SD).expand([len(count)])
    alpha, beta = numpyro.sample("alpha", prior), numpyro.sample("beta", prior)
    gaps = numpyro.sample("gaps", Exponential(count / exchange.ITEM_SD).expand(exists[:, 1:].shape))
    depths = jnp.pad(gaps.cumsum(axis=1), [(0, 0), (1, 0)])
    offsets = (depths * exists).sum(axis=1, keepdims=True) / count - depths
    linear = alpha + beta * x[:, None]
    upper = linear + jnp.where(ranks <= 0, OPEN, (passed * offsets).sum(axis=2))
    lower = linear + jnp.where(
        (ranks == count.T) | (ranks < 0), -OPEN, (failed * offsets).sum(axis=2)
    )
    # Reflected into the lower tail, where erfc keeps its precision.
    near, far = jnp.minimum(upper, -lower), jnp.minimum(lower, -upper)
    twice = jax.lax.erfc(near * -(0.5**0.5)) - jax.lax.erfc(far * -(0.5**0.5))
    numpyro.factor("answers", jnp.log(twice + 1e-30).sum(axis=1))


gaps = exchange.read("gaps").reshape(len(count), -1)
starts = exchange.starts() | {"gaps": np.where(gaps > 0, gaps, 1.0)}
exchange.write(*nuts.sample(model, "x", starts, max_tree_depth=(6, 10)))
