"""Ordered probit in NumPyro under a flat prior, on orthogonal columns and with a dense metric."""

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
from numpyro import distributions as dist

import exchange
import nuts

X, y = exchange.read("X"), exchange.read("y").astype(int)
Q, R = np.linalg.qr(X / np.sqrt(len(X)))
columns, P, K = jnp.asarray(Q.T * np.sqrt(len(X))), X.shape[1], y.max()
# Each row's cutpoints, as products: their gradient is faster than that of indexing.
above, below = (jnp.asarray(np.eye(K + 2, dtype=np.float32)[y + step].T) for step in (1, 0))


def cutpoints(theta: jax.Array) -> jax.Array:
    """From the first, and the logs of the gaps."""
    return jnp.cumsum(jnp.concatenate([theta[P : P + 1], jnp.exp(theta[P + 1 :])]))


def model() -> None:
    theta = numpyro.sample("theta", dist.ImproperUniform(dist.constraints.real, (), (P + K,)))
    ends = jnp.pad(cutpoints(theta), 1, constant_values=(-12.0, 12.0))
    linear = theta[:P] @ columns
    a, b = ends @ above - linear, ends @ below - linear
    near, far = (jax.lax.erfc(jnp.minimum(s, -t) * -(0.5**0.5)) for s, t in ((a, b), (b, a)))
    numpyro.factor("y", jnp.log(jnp.maximum(near - far, 1e-30)).sum() + theta[P + 1 :].sum())


start = np.concatenate([np.zeros(P), [-1], np.full(K - 1, np.log(2 / (K - 1)))])
seconds, theta = nuts.sample(model, "theta", {"theta": start}, dense_mass=True)
beta = np.asarray(theta[:, :P]) @ np.linalg.inv(R).T
exchange.write(seconds, np.hstack([beta, jax.vmap(cutpoints)(theta)]))
