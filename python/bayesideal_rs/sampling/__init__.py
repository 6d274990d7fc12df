"""From a model's data and settings to a `Posterior`: runs, convergence and identification."""
