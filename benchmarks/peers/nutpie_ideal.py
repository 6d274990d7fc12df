"""Standard normal ideal points in PyMC, sampled by nutpie.

The likelihood is in float32 and compiled by JAX, which is faster here than the default, Numba.
"""

from time import perf_counter

import numpy as np
import nutpie
import pymc as pm
import pytensor.tensor as pt

import exchange

signs = exchange.signed_votes()

with pm.Model() as model:
    x = pm.Normal("x", shape=len(signs))
    alpha = pm.Normal("alpha", sigma=exchange.ITEM_SD, shape=signs.shape[1])
    beta = pm.Normal("beta", sigma=exchange.ITEM_SD, shape=signs.shape[1])
    # A missing vote has sign 0, so it adds a constant.
    x, alpha, beta = (values.astype("float32") for values in (x, alpha, beta))
    t = signs.astype("float32") * (alpha + beta * x[:, None])
    pm.Potential("votes", pt.log(0.5 * pt.erfc(t * np.float32(-(0.5**0.5)))).sum(axis=1))

compiled = nutpie.compile_pymc_model(
    model,
    backend="jax",
    gradient_backend="jax",
    initial_points=exchange.starts(),
    jitter_rvs=set(),
    var_names=["x"],
)
options = {"chains": 1, "cores": 1, "progress_bar": False, "save_warmup": False}
# The first call finishes compiling.
nutpie.sample(compiled, tune=2, draws=1, maxdepth=1, **options)
began = perf_counter()
trace = nutpie.sample(
    compiled, tune=exchange.WARMUP, draws=exchange.ITERATIONS, seed=exchange.SEED, **options
)
exchange.write(perf_counter() - began, trace.posterior["x"].to_numpy()[0])
