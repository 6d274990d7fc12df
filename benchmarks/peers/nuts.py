"""What the NumPyro models share: the probit likelihood, and a run timed after compiling."""

from collections.abc import Callable
from time import perf_counter
from typing import Any

import jax
import jax.numpy as jnp
import numpyro
from numpyro.distributions import Normal
from numpyro.infer import NUTS, init_to_value

import exchange


def log_phi(t: jax.Array) -> jax.Array:
    """log Φ(t), faster than `log_ndtr`. The floor keeps erfc above float32's underflow."""
    return jnp.log(0.5 * jax.lax.erfc(jnp.maximum(t, -12.0) * -(0.5**0.5)))


def observe_votes(x: jax.Array, signs: jax.Array) -> None:
    """The items and the dense likelihood. A missing vote has sign 0, so it adds a constant."""
    prior = Normal(0, exchange.ITEM_SD).expand([signs.shape[1]])
    alpha, beta = numpyro.sample("alpha", prior), numpyro.sample("beta", prior)
    numpyro.factor("votes", log_phi(signs * (alpha + beta * x[:, None])).sum(axis=1))


def sample(
    model: Callable[[], None], site: str, starts: dict[str, Any], **options: Any
) -> tuple[float, jax.Array]:
    """The seconds that one chain takes, and its draws of `site`."""
    values = {name: jnp.asarray(value) for name, value in starts.items()}
    kernel = NUTS(model, init_strategy=init_to_value(values=values), **options)
    first = kernel.init(jax.random.key(exchange.SEED), exchange.WARMUP)

    def step(state: Any, _: None) -> tuple[Any, jax.Array]:
        state = kernel.sample(state, (), {})
        return state, state.z[site]

    def chain(state: Any) -> jax.Array:
        return jax.lax.scan(step, state, length=exchange.WARMUP + exchange.ITERATIONS)[1]

    compiled = jax.jit(chain).lower(first).compile()
    began = perf_counter()
    draws = compiled(first).block_until_ready()
    return perf_counter() - began, draws[exchange.WARMUP :]
