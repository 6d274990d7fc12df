"""Standard normal ideal points in NumPyro."""

import jax.numpy as jnp
import numpyro
from numpyro.distributions import Normal

import exchange
import nuts

signs = jnp.asarray(exchange.signed_votes())


def model() -> None:
    nuts.observe_votes(numpyro.sample("x", Normal().expand([len(signs)])), signs)


# Deep trees are wasted before the metric has adapted.
exchange.write(*nuts.sample(model, "x", exchange.starts(), max_tree_depth=(6, 10)))
