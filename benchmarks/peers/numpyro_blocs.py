"""The default `Blocs` prior in NumPyro, as nearly as a gradient sampler can have it.

The labels and the number of blocs are summed out exactly. The spike is a narrow normal.
"""

import jax
import jax.numpy as jnp
import numpyro
from numpyro import distributions as dist

import exchange
import nuts

MAX_BLOCS = 10
SPIKE_SD = 0.1

signs = jnp.asarray(exchange.signed_votes())
covariates = jnp.asarray(exchange.read("covariates")).reshape(len(signs), -1)
slab, spike = dist.StudentT(3.0), dist.Normal(0, SPIKE_SD)


def free(name: str, *shape: int) -> jax.Array:
    return numpyro.sample(name, dist.ImproperUniform(dist.constraints.real, (), shape))


def model() -> None:
    sigma = numpyro.sample("sigma", dist.HalfCauchy(1.0))
    intercept = numpyro.sample("intercept", slab.expand([MAX_BLOCS]))
    omega = numpyro.sample("omega", dist.Uniform().expand([MAX_BLOCS]))
    gamma = free("gamma", covariates.shape[1], MAX_BLOCS)
    spiked = jnp.log(omega) + spike.log_prob(gamma)
    numpyro.factor("coefficients", jnp.logaddexp(spiked, jnp.log1p(-omega) + slab.log_prob(gamma)))

    # The first G of these, normalised, are Dirichlet(1, ..., 1) for every G.
    weight = numpyro.sample("weight", dist.Exponential().expand([MAX_BLOCS]))
    x = free("x", len(signs))
    in_bloc = dist.Normal(intercept + covariates @ gamma, sigma).log_prob(x[:, None])
    given_count = jax.lax.cumlogsumexp(in_bloc + jnp.log(weight), axis=1) - jnp.log(weight.cumsum())
    numpyro.factor("blocs", jax.nn.logsumexp(given_count.sum(axis=0)))
    nuts.observe_votes(x, signs)


starts = exchange.starts()
spread = starts["x"].std()
starts |= {
    "sigma": spread / 3,
    "intercept": spread * (-1.0) ** jnp.arange(MAX_BLOCS),
    "gamma": jnp.zeros((covariates.shape[1], MAX_BLOCS)),
}
exchange.write(*nuts.sample(model, "x", starts, max_tree_depth=(6, 10)))
