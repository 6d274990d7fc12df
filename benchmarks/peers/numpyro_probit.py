"""Probit regression in NumPyro, on orthonormal columns and with a dense metric."""

import jax.numpy as jnp
import numpy as np
import numpyro
from numpyro import distributions as dist

import exchange
import nuts

Q, R = np.linalg.qr(exchange.read("X"))
signed = jnp.asarray(Q.T * (2 * exchange.read("y") - 1))
to_beta = np.linalg.inv(R)
prior = dist.Normal(0, float(exchange.read("prior_sd")))


def model() -> None:
    theta = numpyro.sample("theta", dist.ImproperUniform(dist.constraints.real, (), (len(R),)))
    numpyro.factor("prior", prior.log_prob(jnp.asarray(to_beta) @ theta))
    numpyro.factor("y", nuts.log_phi(theta @ signed))


seconds, theta = nuts.sample(model, "theta", {"theta": np.zeros(len(R))}, dense_mass=True)
exchange.write(seconds, np.asarray(theta) @ to_beta.T)
